"""The advisor's cues in Spanish."""

from .language import AdvisorCues

SPANISH = AdvisorCues(
    fillers="el la los las un una unos unas y e o u pero de del en al con por para sin sobre como que se su sus le "
    "les lo es está están ser hay ha han tiene tienen usuario usuaria él ella yo mi siempre nunca jamás ni todo "
    "todos toda todas cada solo sólo muy más también debe deben puede prefiere quiere gusta gustan usa usar "
    "utiliza utilizar cuando si ya ahora este esta esto ese esa llama hace hacer hacen va van nada",
    months="enero febrero marzo abril mayo junio julio agosto sep?tiembre octubre noviembre diciembre",
    negation="no|nunca|jamás|sin|ni|evit~|odia|prohibid~|nada de",
    lasting="siempre|nunca|cada|todos los|todas las|deben?|prefiere|si|cuando|suele|anual~|mensual~|semanal~|regla"
    "|porque|hay que|año fiscal",
    historical="desde|nació|nacid[oa]|cumpleaños|aniversario|fundad[oa]|compró|trabajó|vivió|era|fue|cada año"
    "|anteriores|a partir|abrió|aprobó|se casó|se graduó|diagnostic~|después del?|posteriores",
    agreed="acordad[oa]|decidid[oa]|confirmad[oa]|pidió|dijo|comprobad[oa]|según",
    deadline="hasta|vence~|caduca~|plazo|fecha límite|válid[oa]|antes del?|termina|entrega~",
    passing="temporal~|provisional~|por ahora|de momento|vacaciones|viaj~|vuelo|cita|reunión|examen|congreso"
    "|conferencia|feria|cerrad[oa]|cierra|obras|de baja|oferta|promoción|descuento|rebajas|programad[oa]"
    "|señalad[oa]|previst[oa]|visita~|estará|será|fuera|durante|boda|entrevista|inspección",
    replacing="ahora|ya no|cambi(?:ó|ado|amos|aron)|mud(?:ó|ado)|migr(?:ó|ado|amos)|sustitu~|reemplaz~|en (?:vez"
    "|lugar) de|dej[óo] de|dejó|nuev[oa]|pas(?:ó|a) a|subió|bajó|vendió|traslad~|antigu[oa]|anterior|actualmente"
    "|a partir de ahora|cancel(?:ó|ado)|se fue",
    former="ya nol?|sustituye a|reemplaza a|dejó|antigu[oa]|vendió",
    obsolete=r"^\W*(?:obsoleto|caducado|antiguo)(?=\s*[:\])])|ya no (?:aplica|es relevante)",
    done="(?:termin|complet|envi|arregl|actualiz|revis|finaliz|entreg|prepar|redact|solucion|pag|export|import"
    "|instal|reserv|gener|mand|public|present|cre)(?:ad[oa]s?|é|ó|aron)|(?:correg|sub|ped|traduc|añad)(?:id[oa]s?|í"
    "|ió)|hech[oa]s?|resuelt[oa]|list[oa]s?|hice|(?:termin|complet|envi|arregl|actualiz|revis|prepar|redact)amos"
    "|corregimos|hicimos",
    past_opening=r"ya (?:se )?\w+[óé]|"
    r"(?:ya |se |he |hemos )?[a-zñ]{3,}(?:é|í|ad[oa]s?|id[oa]s?)(?= (?:el|la|los|las|un|una|\d+)\b)",
    progress=r"en curso|en progreso|en proceso|(?:siguiente|próximo) paso|pendiente(?=\s*:| de| \w+r\b)"
    r"|quedan? pendientes?|faltan? (?:por )?(?:\w+r|el|la|los|las|\d+)|esperando|a la espera|quedan? por|(?:hecho"
    "|listo|terminado|completado|resuelto)(?=[.!]?$)|tarea (?:completada|terminada)|trabajando en|vamos por"
    r"|a medias|quedan? \w+r(?:l[aoe]s?)?|(?:aún|todavía) (?:no|falta|hay)|sin terminar|por terminar|se retoma",
    moment="hoy|ayer|anoche|(?<!la )mañana|esta (?:tarde|noche)|ahora mismo|acabo de",
    work_item=r"borrador|\d+ de (?:l[oa]s )?\d+|(?:factura|pedido|capítulo|incidencia) (?:n.º? ?)?\d+|l[oa]s \d+"
    "|el resto",
    hedge="cosas?|algo|algun[oa]?s?|algún|a veces|vari[oa]s|ciert[oa]s?|quizás?|tal vez|parece|rar[oa]s?|cuidado|ojo"
    "|importantes?|lo de|lo del|como siempre|lo de siempre|un poco|más o menos|problemas|temas?|aquello|en general"
    "|bien|mejor|en cuenta|complicad[oa]|depende|atento|atención|lo otro|lo normal|detalles|asuntos?|eso"
    "|de vez en cuando",
    leftover="desconocido|sin (?:datos|especificar|definir)|ninguno|vacío|notas|otros|varios|preferencias"
    "|por definir|pendiente|ver arriba|importado de .{1,50}",
    template="(?:rellena|completa|escribe)r? (?:aquí|esto)|tu nombre|si l[oa] hay",
)
