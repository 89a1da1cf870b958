"""The advisor's cues in Portuguese."""

from .language import AdvisorCues

PORTUGUESE = AdvisorCues(
    fillers="os um uma uns umas ou mas da dos na nos nas em ao aos com sem pelo pela seu sua são estão tem "
    "têm utilizador usuário ele ela não sempre só muito mais também deve devem pode prefere quer quando já",
    months="janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
    negation="não|nunca|sem|nem|proibid~",
    lasting="sempre|nunca|todos os|todas as|devem?|prefere|quando|costuma|mensal~|regra|é preciso",
    historical="nasceu|aniversário|fundad[oa]|comprou|foi|a partir",
    agreed="combinad[oa]|decidid[oa]|definid[oa]|confirmou|pediu|verificad[oa]",
    deadline="até|prazo|expira",
    passing="temporári~|por agora|férias|viagem|voo|consulta|reunião|fechad[oa]|encerrad[oa]|promoção|desconto",
    replacing="agora|já não|não mais|mudou|migrou|substitu[ií]~|passou a|deixou de|atualizad[oa] para",
    former="já não|em vez de|antig[oa]",
    obsolete=r"^\W*(?:desatualizado|expirado)(?=\s*[:\])])|já não se aplica",
    done="conclu[ií]~|corrigid[oa]s?|corrigi|(?:envi|termin|atualiz|cri|instal|configur|migr)(?:ei|ou|ámos)"
    "|feit[oa]s?|fiz",
    past_opening=r"[a-zç]{3,}ei(?= (?:os?|as?|um|uma|\d+)\b)|já [a-zç]{3,}i",
    progress=r"em curso|em andamento|próximo passo|faltam? (?:\w+r|os?|as?|\d+)"
    "|à espera|aguardando|ainda (?:não|falta)",
    moment="hoje|ontem|amanhã|agora mesmo",
    work_item=r"rascunho|(?:fatura|encomenda) \d+",
    hedge="coisas?|às vezes|talvez|algum~|mais ou menos",
    leftover="desconhecido|a definir|por preencher|nenhum|vazio",
    template="preench[ae]r? (?:aqui|isto|este)|seu nome|se houver",
)
