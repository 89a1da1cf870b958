"""Cues for Spanish, Portuguese, French, Italian, German and Russian."""

from .cues import Cues, RuleCues, openers

SPANISH = RuleCues(
    name="Spanish",
    articles="el la los las un una este esta estos estas",
    common="""el la los las un una unos de del al a en y o que qué por para con es son está están se su sus mi mis
        me lo le les este esta esto eso ese como cómo pero muy más ya hay siempre hasta desde ahora partir favor
        recuerda debe deben todo todos todas nuestro nuestra usuario he ha han hemos hoy ayer bien antes
        después sin sobre gracias cuando usa usar""",
    fillers=openers(
        """vale, ok, bueno, bien, y, pero, ahora, luego, también, por favor, por cierto, oye, hola, gracias, sí,
        perfecto, ah, ojo"""
    ),
    lasting=Cues(
        """a partir de ahora, de ahora en adelante, en adelante, desde ahora, recuerd*, ten en cuenta, no olvides,
        ^importante, ^regla, ^siempre"""
    ),
    rules=Cues(
        """siempre, nunca, jamás, debe*, ^no, ^usa, ^utiliza, ^evita, ^mantén, ^deja, ^solo, ^sólo, ^llámame,
        ^trátame, ^háblame, ^responde en, ^respóndeme, cada vez, antes de cada, prefiero, prohibido, tiene que,
        tienen que, por defecto, obligatorio"""
    ),
    idioms=Cues(
        """no sé, no entiendo, no te preocupes, no importa, no pasa nada, no funciona, no veo, no creo,
        no hay problema, como siempre, no me acuerdo, no está mal"""
    ),
    requests=openers(
        """revisa*, mira, dime, dame, haz*, muéstra*, muestra, explica*, explíca*, busca, lee, abre, escribe,
        escríbe*, crea, añade, agrega, arregla, corrige, ejecuta, corre, prueba, traduce, resume, resúme*, calcula,
        compara, actualiza, cambia, borra, elimina, envía, manda, prepara, genera, comprueba, analiza, ayúda*,
        sigue, continúa, redacta, lista, pon, puedes, podrías, necesito, quiero que, vamos"""
    ),
    passing=Cues(
        """^qué, ^cómo, ^por qué, ^dónde, ^cuál, ^eso, ^esto, ^creo, ^me, ^buen*, ^aquí, ^voy, ^ya, gracias, parece,
        falla, falló, genial, perfecto, hoy, ayer, anoche, esta mañana, ^he, ^hemos, ^muy, acabo de, un error, quedó"""
    ),
    states=Cues("es, son, está, están, queda*, sigue*, mantiene*, va, van, cuesta*, escucha"),
    spans=Cues("hasta, cada, los lunes, los martes, los miércoles, los jueves, los viernes, sábados, domingos"),
    exceptions=Cues("sin, salvo, excepto, más de, menos de"),
    negations="no nunca jamás ni nada nadie evita evitar prohibido tampoco",
)

PORTUGUESE = RuleCues(
    name="Portuguese",
    articles="o a os as um uma este esta esse essa",
    common="""o a os as um uma de do da dos das no na nos nas em e ou que por para com é são está estão se seu sua
        meu minha me este esta isto isso esse essa como mas muito mais já há sempre até desde agora partir favor
        lembre-se deve devem ao à todo todos todas nosso nossa você usuário obrigado obrigada quando use usar""",
    fillers=openers(
        """ok, bom, bem, e, mas, agora, depois, também, por favor, aliás, olá, oi, obrigado, obrigada, sim,
        perfeito, ah, então"""
    ),
    lasting=Cues(
        """a partir de agora, de agora em diante, daqui em diante, daqui para a frente, daqui pra frente, ^lembr*,
        lembre-se, não esqueça, não se esqueça, não te esqueças, ^importante, ^regra, ^sempre"""
    ),
    rules=Cues(
        """sempre, nunca, jamais, deve*, ^não, ^use, ^usa, ^utilize, ^evit*, ^mantenha, ^mantém, ^deix*, ^só,
        ^apenas, ^me chame, ^responda em, ^responde em, toda vez, cada vez, antes de cada, prefiro, proibido,
        tem que, tem de, têm de, por padrão"""
    ),
    idioms=Cues(
        """não sei, não entendi, não percebi, não se preocupe, não faz mal, não importa, não funciona, não vejo,
        não acho, como sempre, não tem problema"""
    ),
    requests=openers(
        """revis*, revê, reveja, veja, vê, olh*, diga*, diz*, me diga, me mostr*, me ajud*, me dê, dá*, faça, faz,
        mostr*, expli*, procur*, busque, leia, lê, abra, abre, escrev*, crie, cria, adicion*, corrij*, corrig*,
        conserte, execut*, rode, roda, teste, traduz*, resum*, calcul*, compar*, atualiz*, mude, apag*, remov*,
        envi*, mand*, prepar*, gere, verifi*, analis*, ajud*, continu*, liste, pode, podes, poderia, você pode,
        preciso, quero que, vamos"""
    ),
    passing=Cues(
        """^o que, ^como, ^por que, ^onde, ^qual, ^isso, ^isto, ^acho, ^gostei, ^adorei, ^boa, ^aqui, ^vou, ^já,
        obrigad*, valeu, parece, falha, falhou, ótimo, perfeito, hoje, ontem, acabei de, um erro, ficou"""
    ),
    states=Cues("é, são, está, estão, fica*, continua*, vai, vão, custa*, escuta"),
    spans=Cues("até, cada, segundas, terças, quartas, quintas, sextas, sábados, domingos"),
    exceptions=Cues("sem, salvo, exceto, mais de, menos de"),
    negations="não nunca jamais nem nada ninguém evite evita evitar proibido",
)

FRENCH = RuleCues(
    name="French",
    articles="le la les un une ce cet cette ces",
    common="""le la les un une des de du au aux à en et ou que qui pour par avec dans sur est sont se son sa ses
        mon ma mes moi ce cet cette ça c'est je tu vous nous on il elle mais très plus toujours jusqu'à jusqu'en
        jusqu'au désormais partir maintenant plaît d'accord doit doivent tout tous toutes notre nos utilisateur
        avant après sans chez merci quand utilise utiliser""",
    fillers=openers(
        """ok, d'accord, très bien, bon, bien, et, mais, maintenant, ensuite, puis, aussi, s'il te plaît,
        s'il vous plaît, stp, au fait, salut, bonjour, merci, oui, parfait, super, alors"""
    ),
    lasting=Cues(
        """désormais, dorénavant, à partir de maintenant, à l'avenir, souviens-toi, rappelle-toi, retiens,
        n'oublie*, ^important, ^règle, ^toujours"""
    ),
    rules=Cues(
        """toujours, jamais, doit, doivent, dois, il faut, ne faut, ^ne, ^n'*, ^pas de, ^utilise*, ^évite*, ^garde*,
        ^laisse*, ^appelle-moi, ^tutoie*, ^réponds en, ^réponds-moi, chaque fois, avant chaque, je préfère,
        interdit*, par défaut, obligatoire"""
    ),
    idioms=Cues(
        """sais pas, comprends pas, t'inquiète, pas de souci*, pas de problème, pas grave, marche pas,
        fonctionne pas, vois pas, comme toujours, jamais vu, toujours pas"""
    ),
    requests=openers(
        """relis*, regarde*, dis*, donne*, fais*, montre*, explique*, cherche*, trouve*, lis, ouvre*, écris*, crée*,
        ajoute*, corrige*, répare*, lance*, relance*, exécute*, teste*, traduis*, résume*, calcule*, compare*,
        mets, change*, supprime*, envoie*, prépare*, génère*, vérifie*, analyse*, aide*, continue*, rédige*, liste,
        examine*, peux-tu, tu peux, pouvez-vous, pourrais-tu, j'ai besoin, je voudrais, j'aimerais"""
    ),
    passing=Cues(
        """^pourquoi, ^comment, ^où, ^quel*, ^qu'est*, ^est-ce, ^ça, ^c'est, ^je pense, ^je crois, ^j'adore, ^j'ai,
        ^on continue, ^voici, ^voilà, ^je vais, ^bonne, merci, semble, l'air, échoue, échoué, plante, génial,
        parfait, aujourd'hui, ce matin, hier, viens de, une erreur"""
    ),
    states=Cues("est, sont, reste*, va, vont, coûte*, écoute"),
    spans=Cues("jusqu'*, chaque, tous les, toutes les, le week-end"),
    exceptions=Cues("sans, sauf, plus de, moins de"),
    negations="ne pas jamais aucun aucune rien ni évite évitez éviter interdit interdite",
)

ITALIAN = RuleCues(
    name="Italian",
    articles="il lo la i gli le un una questo questa",
    common="""il lo la i gli le un una di del della dei delle al alla nel nella in e o che per con è sono si mio
        mia questo questa come ma molto più già sempre fino da ora poi favore ricorda deve devono tutto tutti
        grazie quando usa sul""",
    fillers=openers("ok, bene, e, ma, ora, adesso, poi, anche, per favore, ciao, grazie, sì, perfetto, allora"),
    lasting=Cues("d'ora in poi, da ora in poi, d'ora in avanti, ricorda*, non dimenticare, ^importante, ^regola"),
    rules=Cues(
        """sempre, mai, deve, devono, devi, ^non, ^usa, ^evita, ^mantieni, ^lascia, ^rispondi in, ogni volta,
        preferisco, vietato"""
    ),
    idioms=Cues("non so, non lo so, non capisco, non importa, non funziona, non ti preoccupare, come sempre"),
    requests=openers(
        """controlla, guarda, dimmi, dammi, fai, fammi, mostra*, spiega*, cerca, trova, leggi, apri, scrivi*, crea,
        aggiungi, correggi, esegui, prova, traduci, riassumi, calcola, confronta, aggiorna, cambia, elimina, invia,
        prepara, continua, puoi"""
    ),
    passing=Cues(
        """^perché, ^come, ^dove, ^cosa, ^questo, ^penso, ^credo, ^ecco, ^buon*, grazie, sembra, ottimo, perfetto,
        oggi, stamattina, ieri, un errore"""
    ),
    spans=Cues("fino, ogni, tutti i, tutte le"),
    exceptions=Cues("senza, tranne, più di, meno di"),
    negations="non mai né niente nessun nessuno evita evitare vietato",
)

GERMAN = RuleCues(
    name="German",
    articles="den einen diesen mir mal bitte",
    common="""der die das den dem des ein eine einen einem einer und oder zu zum zur im in am an auf aus bei mit
        nach von vom für ist sind wird werden ich du wir sie es mir mich mein meine unser unsere diese dieser dass
        wie was aber sehr auch nur noch schon immer bis ab jetzt sofort bitte muss müssen soll sollen alle
        vor ohne über per benutzer nutzer danke wenn mal bleibt bleiben verwende verwenden benutze nutze darf dürfen""",
    fillers=openers(
        """ok, okay, gut, und, aber, jetzt, dann, auch, bitte, übrigens, hallo, danke, ja, super, perfekt, also,
        ach, ach so, noch was"""
    ),
    lasting=Cues(
        """ab jetzt, ab sofort, von nun an, in zukunft, künftig, zukünftig, merk dir, merke dir, denk daran,
        denk dran, vergiss nicht, ^wichtig, ^regel"""
    ),
    rules=Cues(
        """immer, nie, niemals, stets, muss, müssen, musst, darf, dürfen, darfst, soll, sollen, ^kein*, ^nicht,
        ^verwende, ^benutze, ^nutze, ^vermeide, ^halte, ^behalte, ^nur, ^nenn mich, ^duz*, ^antworte, ^finger weg,
        nicht an$, in ruhe, auf keinen fall, jedes mal, vor jedem, vor jeder, bevorzuge, verboten, tabu,
        standardmäßig, grundsätzlich"""
    ),
    idioms=Cues(
        """weiß nicht, verstehe nicht, keine ahnung, kein problem, keine sorge, nicht schlecht, funktioniert nicht,
        wie immer, noch nie, immer noch, ^soll ich, ^muss ich"""
    ),
    requests=openers(
        """prüf*, überprüf*, schau*, sieh, sag*, gib, mach*, zeig*, erklär*, such, suche, find*, lies, öffne,
        schreib*, erstell*, füg*, korrigier*, reparier*, beheb*, führ*, starte, teste, übersetz*, fass*, berechne,
        vergleich*, aktualisier*, änder*, lösch*, entfern*, schick*, sende, bereite, generier*, analysier*, hilf,
        weiter, liste, lass uns, kannst du, könntest du, können sie, ich brauche, ich möchte"""
    ),
    passing=Cues(
        """^warum, ^wie, ^wo, ^was, ^welche*, ^das ist, ^das war, ^das sieht, ^das klingt, ^es, ^ich glaube,
        ^ich denke, ^hier, ^ich habe, ^guten, ^gute, ^sieht, ^klingt, danke, dank, scheint, fehlgeschlagen,
        schlägt fehl, kaputt, toll, prima, heute, vorhin, sieht, wusste, dachte, gestern, gerade, war,
        einen fehler, geklappt"""
    ),
    states=Cues("ist, sind, bleibt, bleiben, liegt, liegen, läuft, kostet, kosten, gilt, gelten"),
    spans=Cues("bis, jede*, *tags, mittwochs, täglich, wöchentlich, monatlich"),
    exceptions=Cues("ohne, außer, mehr als, weniger als"),
    negations="""nicht nie niemals kein keine keinen keinem keiner keinesfalls nichts vermeide vermeiden verboten
        tabu statt""",
)

RUSSIAN = RuleCues(
    name="Russian",
    common="""и в во на с со к по за из у о от до для что как это этот эта эти я ты мы вы он она они мне мой моя
        наш наша но а или же бы все всё всегда только уже ещё теперь пожалуйста запомни должен должна должны нужно
        надо пользователь спасибо когда используй использовать""",
    fillers=openers(
        """ок, ага, понял, поняла, хорошо, ладно, и, а, но, теперь, потом, ещё, еще, также, пожалуйста, кстати,
        привет, спасибо, да, отлично, так, ну"""
    ),
    lasting=Cues(
        """отныне, впредь, с этого момента, в дальнейшем, на будущее, запомни*, помни*, учти*, имей в виду,
        не забывай*, не забудь*, ^важно, ^правило"""
    ),
    rules=Cues(
        """всегда, никогда, долж*, нельзя, ^не, не трогай*, ^никаких, ^используй*, ^избегай*, ^держи*, ^оставь*,
        ^только, ^называй*, ^обращайся, ^отвечай*, ^пиши*, каждый раз, перед каждым, предпочитаю, запрещ*,
        по умолчанию, обязательно, ни в коем случае"""
    ),
    idioms=Cues(
        """не знаю, не понимаю, не понял*, не важно, не волнуйся, не переживай, не работает, не вижу, не уверен*,
        как всегда, не страшно, должно быть$"""
    ),
    requests=openers(
        """провер*, посмотри*, глянь*, скажи*, расскажи*, дай*, сделай*, покажи*, объясни*, найди*, прочитай*,
        прочти*, открой*, напиши*, создай*, добавь*, исправь*, почини*, запусти*, выполни*, переведи*, посчитай*,
        сравни*, обнови*, измени*, удали*, отправь*, подготовь*, составь*, сгенерируй*, проанализируй*, помоги*,
        продолж*, собери*, выведи*, убери*, поправь*, поменяй*, замени*, скачай*, загрузи*, установи*, сократи*,
        опиши*, оформи*, отсортируй*, перезапусти*, попробуй*, предложи*, идём, идем, дальше, перепиши*, давай*,
        можешь, можете, мне нужно"""
    ),
    passing=Cues(
        """^почему, ^как, ^где, ^что, ^како*, ^это, ^думаю, ^вот, лучше$, ^добр*, спасибо, кажется, похоже,
        выглядит, упал*, падает, сломал*, отлично, супер, сегодня, вчера, только что, опять, ошибк*, получилось"""
    ),
    states=Cues("остаётся, остается, остаются, лежит, лежат, стоит, стоят, работает, слушает"),
    spans=Cues("до, кажд*, по выходным, по будням, *ельникам, *рникам, средам, *ергам, *ницам, *ботам, *сеньям"),
    exceptions=Cues("без, кроме, больше, более, меньше, менее"),
    negations="не нет никогда нельзя ни никаких избегай избегать запрещено вместо",
)
