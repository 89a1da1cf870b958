"""The advisor's cues in German."""

from .language import AdvisorCues

GERMAN = AdvisorCues(
    fillers="der die das den dem des ein eine einen einem einer eines und oder aber von vom im am an auf aus bei "
    "beim mit nach zu zum zur für fürs über unter um als ist sind war wird werden wurde hat haben sein seine "
    "seiner ihr ihre er sie es ich wir man sich nutzer nutzerin benutzer benutzerin nicht kein keine keinen nie "
    "niemals ohne immer stets alle jede jeden jeder jedes jeweils nur auch noch sehr bitte soll sollen muss müssen "
    "kann darf dürfen möchte mag will bevorzugt lieber nutzt nutzen verwendet verwenden benutzt wenn dass dann so "
    "wie per jetzt mehr liegt liegen heißt beträgt gilt läuft gibt ins erfolgt ausschließlich sondern",
    months="januar februar märz april mai juni juli august september okt(?:ober)? november dez(?:ember)?",
    negation="nicht|kein~|nie|niemals|ohne|vermeid~|verboten|hasst",
    lasting="immer|nie|niemals|stets|jede[nrsm]?|jeweils|grundsätzlich|muss|müssen|soll|sollen|bevorzugt|wenn|falls"
    "|sonst|jährlich|monatlich|wöchentlich|täglich|regel|werden|wird|weil|geschäftsjahr",
    historical="seit|geboren|geburtstag|hochzeitstag|gegründet|gekauft|war|waren|wurden?|jährlich|jedes jahr|vor dem"
    "|ab dem|gearbeitet|bestanden|eröffnet|geheiratet|diagnostiziert|nach dem|ab|vor",
    agreed="vereinbart|festgelegt|beschlossen|absprache|abgesprochen|bestätigt|entschieden|geprüft|laut",
    deadline=r"bis|\w*frist~|fällig|gültig|läuft|endet|spätestens|abgabe~|befristet",
    passing="komm(?:t|en) am|"
    r"vorübergehend|vorerst|derzeit|zurzeit|solange|\w*urlaub|\w*ferien|\w*reise|\w*termin|geschlossen"
    r"|gesperrt|\w*messe|\w*prüfung|klausur|konferenz|tagung|\w*wartung|geplant|\w*aktion|rabatt|besuch~|flug|fliegt"
    "|vertret~|krank~|abwesend|findet|baustelle|defekt",
    replacing=r"jetzt|nun|nicht mehr|kein~ \w+ mehr|inzwischen|mittlerweile|umgezogen|umgestellt|gewechselt|ersetzt"
    "|abgelöst|geändert|neue[rsn]?|erhöht|gesenkt|ab sofort|übernommen|früher|verlegt|alte[rn]?"
    r"|verkauft(?=[,;.] \w)|gekündigt|aufgehört|abgeschaltet|ist weg|neuerdings",
    former="von|vom|statt|anstatt|nicht mehr|ersetzt|alte[rn]?|früher",
    obsolete=r"^\W*(?:veraltet|alt|abgelaufen)(?=\s*[:\])])|nicht mehr (?:relevant|aktuell)",
    done=r"erledigt|fertig\w*|behoben|abgeschlossen|erstellt|verschickt|versendet|korrigiert|aktualisiert|sortiert"
    "|repariert|bestellt|bezahlt|überarbeitet|übersetzt|installiert|exportiert|importiert|erfolgreich|(?:ab|an|auf"
    "|aus|ein|hoch|nach|um|durch)?ge[a-zäöü]{3,}(?:t|en)(?=[.,;]| und|$)",
    past_opening="habe|haben wir|wir haben",
    progress=r"in arbeit|in bearbeitung|nächster schritt|als nächstes|(?:offen|stand|zwischenstand|status)(?=\s*:)"
    r"|noch offen|warten? auf|wartet auf|fehlt noch|fehlen noch|es fehl\w+ noch|steht noch aus|stehen noch aus"
    "|(?:erledigt|fertig|abgeschlossen)(?=[.!]?$)|weiter (?:mit|bei|ab)|arbeite~ gerade|noch nicht|muss noch"
    "|müssen noch|bleibt noch|halb fertig|angefangen|begonnen",
    moment="heute|gestern|(?<!jeden )(?<!am )morgen|vorhin|gerade|soeben|eben",
    work_item=r"entwurf|\d+ von \d+|(?:rechnung|ticket|auftrag|kapitel|kunde|angebot) (?:nr\. )?\d+|alle \d+|die \d+"
    "|rest|noch",
    hedge="irgend~|etwas|dinge?n?|sachen?|zeug|manchmal|manche~|verschiedene~|gewisse~|bestimmte~|vielleicht"
    "|eventuell|wohl|scheint|komisch|seltsam|aufpassen|wichtig~|wie immer|wie besprochen|wie üblich|so eine"
    "|ein bisschen|probleme|schwierig|ordentlich|allgemein|besser|einiges|vieles|beachten|achten|im auge|ab und zu"
    "|gelegentlich|so ähnlich|das übliche|themen?|anders",
    leftover=r"unbekannt|keine angabe|k\. ?a|leer|notizen|sonstiges|allgemeines|vorlieben|siehe (?:oben|unten)"
    "|importiert aus .{1,50}",
    template="hier (?:eintragen|ausfüllen|einfügen)|bitte ausfüllen|falls vorhanden",
)
