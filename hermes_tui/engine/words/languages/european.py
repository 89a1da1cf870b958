"""Cues for Spanish, Portuguese, French, Italian, German and Russian."""

from .cues import Cues, RuleCues, openers

SPANISH = RuleCues(
    name="Spanish",
    common="""el la los las un una unos de del al a en y o que qué por para con es son está están se su sus mi mis
        me lo le les este esta esto eso ese como cómo pero muy más ya hay siempre hasta desde ahora partir favor
        recuerda debe deben todo todos todas nuestro nuestra usuario he ha han hemos hoy ayer bien antes
        después sin sobre gracias cuando usa usar""",
    fillers=openers(
        """vale, ok, bueno, bien, y, pero, ahora, luego, también, por favor, por cierto, oye, hola, gracias, sí,
        perfecto, ah, ojo"""
    ),
    lasting=Cues(
        """a partir de ahora, de ahora en adelante, en adelante, desde ahora, ^recuerda, recuérdalo, ten en cuenta,
        ^importante, ^regla, la próxima vez"""
    ),
    rules=Cues(
        """^nunca, ^jamás, ^siempre, ^usa, ^utiliza, ^evita, ^mantén, no toques, no uses, no vuelvas a, no me, no
        hace falta que, ^nada de, ^llámame, ^trátame, ^háblame, tutéame, ^responde en, ^respóndeme, cada
        vez que, cuando te, antes de cada, prefiero, no quiero, no me gusta*, prohibido, por defecto, sin
        preguntar*, sin avisar*"""
    ),
    idioms=Cues(
        """no sé, no entiendo, no te preocupes, no importa, no pasa nada, no funciona, no veo, no creo,
        no hay problema, como siempre, no me acuerdo, no está mal, siempre igual, no me ha, no me va, no me sale"""
    ),
    exceptions=Cues("sin, salvo, excepto, más de, menos de"),
    negations="no nunca jamás ni nada nadie evita evitar prohibido tampoco",
)

PORTUGUESE = RuleCues(
    name="Portuguese",
    common="""o a os as um uma de do da dos das no na nos nas em e ou que por para com é são está estão se seu sua
        meu minha me este esta isto isso esse essa como mas muito mais já há sempre até desde agora partir favor
        lembre-se deve devem ao à todo todos todas nosso nossa você usuário obrigado obrigada quando use usar""",
    fillers=openers(
        """ok, bom, bem, e, mas, agora, depois, também, por favor, aliás, olá, oi, obrigado, obrigada, sim,
        perfeito, ah, então"""
    ),
    lasting=Cues(
        """a partir de agora, de agora em diante, daqui em diante, daqui para a frente, daqui pra frente, lembre-se,
        ^importante, ^regra, da próxima vez"""
    ),
    rules=Cues(
        """^nunca, ^jamais, ^sempre, ^use, ^usa, ^utilize, ^evit*, ^mantenha, ^mantém, não mex*, não use, não usa,
        não precisa, ^nada de, ^me chame, ^me chama, ^responda em, ^responde em, toda vez que, quando eu,
        antes de cada, prefiro, não quero, não gosto, proibido, por padrão, sem me"""
    ),
    idioms=Cues(
        """não sei, não entendi, não percebi, não se preocupe, não faz mal, não importa, não funciona, não vejo,
        não acho, como sempre, não tem problema"""
    ),
    exceptions=Cues("sem, salvo, exceto, mais de, menos de"),
    negations="não nunca jamais nem nada ninguém evite evita evitar proibido",
)

FRENCH = RuleCues(
    name="French",
    common="""le la les un une des de du au aux à en et ou que qui pour par avec dans sur est sont se son sa ses
        mon ma mes moi ce cet cette ça c'est je tu vous nous on il elle mais très plus toujours jusqu'à jusqu'en
        jusqu'au désormais partir maintenant plaît d'accord doit doivent tout tous toutes notre nos utilisateur
        avant après sans chez merci quand utilise utiliser""",
    fillers=openers(
        """ok, d'accord, très bien, bon, bien, et, mais, maintenant, ensuite, puis, aussi, s'il te plaît,
        s'il vous plaît, stp, au fait, salut, bonjour, merci, oui, parfait, super, alors"""
    ),
    lasting=Cues(
        """désormais, dorénavant, à partir de maintenant, à l'avenir, souviens-toi, rappelle-toi, ^retiens,
        ^important, ^règle, la prochaine fois"""
    ),
    rules=Cues(
        """^toujours, ^jamais, il faut toujours, ne faut jamais, ^plus de, ^utilise*, ^évite*, ^garde*,
        ^arrête de, ne touche jamais, ne modifie, n'utilise*, pas besoin de, pas la peine de,
        ^appelle-moi, tutoie*, ^réponds en, ^réponds-moi, chaque fois que, quand je te, quand je dis,
        avant chaque, je préfère, je ne veux, je veux pas, je n'aime pas, j'aime pas, interdit*, par
        défaut, sans me"""
    ),
    idioms=Cues(
        """sais pas, comprends pas, t'inquiète, pas de souci*, pas de problème, pas grave, marche pas,
        fonctionne pas, vois pas, comme toujours, jamais vu, toujours pas"""
    ),
    exceptions=Cues("sans, sauf, plus de, moins de"),
    negations="ne pas jamais aucun aucune rien ni évite évitez éviter interdit interdite",
)

ITALIAN = RuleCues(
    name="Italian",
    common="""il lo la i gli le un una di del della dei delle al alla nel nella in e o che per con è sono si mio
        mia questo questa come ma molto più già sempre fino da ora poi favore ricorda deve devono tutto tutti
        grazie quando usa sul""",
    fillers=openers("ok, bene, e, ma, ora, adesso, poi, anche, per favore, ciao, grazie, sì, perfetto, allora"),
    lasting=Cues("d'ora in poi, da ora in poi, d'ora in avanti, ricorda*, non dimenticare, ^importante, ^regola"),
    rules=Cues(
        """^sempre, ^mai, non toccare, non usare, ^usa, ^evita, ^mantieni, ^rispondi in, ogni volta che, preferisco,
        non voglio, vietato"""
    ),
    idioms=Cues("non so, non lo so, non capisco, non importa, non funziona, non ti preoccupare, come sempre"),
    exceptions=Cues("senza, tranne, più di, meno di"),
    negations="non mai né niente nessun nessuno evita evitare vietato",
)

GERMAN = RuleCues(
    name="German",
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
        """^immer, ^nie, ^niemals, stets, bitte immer, bitte nie, bitte kein*, musst du, darfst, ^kein*, ^verwende,
        ^benutze, ^nutze, ^vermeide, ^behalte, ^hör auf, ^nenn mich, duz*, ^antworte, ^finger weg, in
        ruhe, auf keinen fall, brauchst du, wenn ich dir, vor jedem, vor jeder, bevorzuge, lieber, will
        ich nicht, möchte ich nicht, mag ich nicht, verboten, tabu, standardmäßig, grundsätzlich, ohne
        mich"""
    ),
    idioms=Cues(
        """weiß nicht, verstehe nicht, keine ahnung, kein problem, keine sorge, nicht schlecht, funktioniert nicht,
        wie immer, noch nie, immer noch, ^soll ich, ^muss ich"""
    ),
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
        """^всегда, ^никогда, нельзя, не трогай*, не используй*, не надо, не нужно, больше не, ^никаких, ^давай без,
        ^используй*, ^избегай*, ^держи*, ^называй*, ^обращайся, ^отвечай*, ^пиши*, когда я, перед каждым,
        предпочитаю, не хочу, запрещ*, по умолчанию, ни в коем случае, без моего"""
    ),
    idioms=Cues(
        """не знаю, не понимаю, не понял*, не важно, не волнуйся, не переживай, не работает, не вижу, не уверен*,
        как всегда, не страшно, никогда ещё"""
    ),
    exceptions=Cues("без, кроме, больше, более, меньше, менее"),
    negations="не нет никогда нельзя ни никаких избегай избегать запрещено вместо",
)
