"""English: its common words, and the signs by which a sentence reads as a standing rule."""

from .cues import Cues, RuleCues, word_set

_AGENT_DEEDS = (
    "ever|touch|use|push|commit|merge|run|edit|change|modify|rewrite|overwrite|delete|remove|send|e?mail|ask|mention"
    "|share|order|buy|book|install|create|make|write|open|close|deploy|publish|post|restart|start|tell|call|say|assume"
    "|guess|invent|repeat|explain|apologi.e|suggest|save|store|log|do|be|give|show|let"
)
_VERBS_OF_CHAT = "worry|know|understand|see|think|get|remember|mind|care|bother|panic|laugh|have|believe|feel|forget"
_BAN = (
    r"\| (?:you )?(?:dont|do not|try not to|lets not|can we not) "
    r"(?!\w+ (?:it|that|them|him|her) (?!when|unless|until|without)|\w+ \|)"
)
# Weights and patterns. Each is looked for in one clause, without capitals or apostrophes, and with | at either end.
SIGNS = (
    # It says that it is to last.
    (4, r" (?:from (?:now|here|today) on|(?:going|moving) forward|in (?:the )?future|henceforth|for the rest of) "),
    (4, r"\| (?:remember(?! when| what| the time)|(?:keep|bear) in mind|important|rule|as a rule|next time) "),
    (4, r" (?:remember (?:that|this) \||until i say|unless i|under no circ\w+|at all times|(?:house|ground) rule)"),
    (
        4,
        r"\| (?:always|never(?! mind| thought| seen| heard| knew| had| been| got)) (?!(?:\w+ )?\||\w+(?:ed"
        r"|ing) |the |an? |it |i |happy)",
    ),
    (
        4,
        r"\| (?:(?:you can )?call me|address me|"
        r"(?:answer|reply|respond|speak|talk to me|write to me) in|(?:stop|quit) \w+ing) ",
    ),
    (4, r" (?:when(?:ever)? i (?:say|ask|tell|send|give)|(?:any|every|each) ?time (?:i|you)|by default|in general) "),
    # It forbids.
    (2, rf"{_BAN}(?!{_VERBS_OF_CHAT})"),
    (1, rf"{_BAN}(?:{_AGENT_DEEDS}) "),
    (
        3,
        r"\| (?:avoid|no more|hands off|hold off|no (?:need|point)|no \w+ing|(?:you )?stick (?:to|with)"
        r"|can we (?:leave|keep|stop|avoid)|no \w+s please \|)",
    ),
    (3, r" (?:you (?:dont (?:have|need) to|shouldnt|should not|mustnt|may not|are not to)|off[ -]limits|not allowed) "),
    (3, r" (?:without (?:asking|my|me|telling)|(?:ask|tell|check with|warn) me (?:before|first)|heads up before) "),
    (
        3,
        r" (?:(?:must|should|to|we) (?:always|never)(?! have| admit)|must not|(?:stays?|keep \w+) out of"
        r"|doesnt belong) ",
    ),
    (
        2,
        r"\| (?:nothing|anything|whatever|anyone|everything|only (?:use|ever|when|if|for)|any) (?!else|is "
        r"|was |more|the |\d|\||odd|wrong|new|weird|strange|unusual|interesting|useful|good|in |from |on )",
    ),
    # It obliges.
    (2, r" (?:(?<! i )must(?! have| be a| be the| say| admit)|(?:has|have|needs|need) to be|has to) "),
    (3, r" (?:(?:is|are)(?:nt| not)? to be|(?:is|are) never|(?:anything|everything|whatever) (?:that|we|you)) "),
    (2, r"\| (?:keep(?! going| it up| \w+ing)|leave(?! it \|)|use|stay|treat|assume|prefer|ignore(?! that| my)) "),
    (1, r" (?:should|shouldnt|cant|cannot|stays?|remains?|belongs?|go(?:es)? (?:by|through|in|to)|means|alone) "),
    # It states a taste.
    (3, r" (?:i|we|id|wed) (?:\w+ )?(?:prefer|rather|hate|dont (?:want|like|need)|do not (?:want|like)|never want) "),
    (3, r" (?:not a fan|no good to me|(?:like|want) (?:\w+ ){0,3}(?:fewer|less)|(?:i|we) want (?:all|every)) "),
    (
        2,
        r"\| (?:we (?:only|always|never)|(?:we|i) (?:dont|do not))(?! know| think| see| understand| remember"
        r"| have| get| mind) ",
    ),
    (1, r" (?:(?:i|we) (?:want|like|need)|for me|(?:is|are) (?:mine|my job)) "),
    (2, r" (?:i want you to|better to|rather than|in anything|as it is) "),
    # It covers many cases.
    (3, r"\| when(?:ever)? you (?!get|have|can|finish|are|said|did|were|\w+ed )|\| no new "),
    (1, r"\| (?:keep|leave) .* (?:at|out|as|under|short|off) |\| for (?:the |any |all )?\w+ (?:i|use|always) "),
    (2, r" before you (?!go|start|finish|continue)"),
    (2, r"\| (?:if|when|before|after) (?:you|ever|a|an|any\w*|some\w+|it|theres|one) "),
    (1, r" (?:until|till?|unless|for now|for the (?:moment|time being)|anymore|yet|before (?:you|they|an?|any\w*)) "),
    (1, r" (?:every|each|any|anything|all(?! the| of the| good| right)|always|never|ever|whenever|wherever) "),
    (1, r" (?:not|no|none|only|instead|isnt|doesnt) "),
    (1, r" (?:we|our|\w{3,6}days) "),
    # It tells of the past or of the moment, or complains.
    (
        -1,
        r" (?:should(?:nt)? have|was|were|wasnt|did|didnt|had|got|went|said|came|took|ive|(?:i|you|it|we|he"
        r"|she|they) \w{2,}ed) ",
    ),
    (
        -1,
        r" (?:today|tomorrow|tonight|yesterday|th(?:is|at) (?:time|once|one|morning|week|\w*day)|the \d+\w\w"
        r"|says|right now|just now|again|still) ",
    ),
    (-1, r"\| (?:it|its|that|thats|this|he|she|they|hes|shes|there|theres) (?!has to|must|should|needs|doesnt belong)"),
    (
        -1,
        r" (?:(?:you|it|he|she|they|that|this) (?:always|never|keeps?)|as always|should be (?:fine|good|ok)"
        r"|lol|thanks) ",
    ),
)
ENOUGH_SIGNS = 3
"""A sentence whose signs add up to this is a likely rule."""
FILLERS = word_set(
    """ok okay alright so and an but also then now please pls plz oh ah hey well yes yeah actually anyway btw fyi
    just hmm sorry maybe really"""
)

ENGLISH = RuleCues(
    name="English",
    common="""a about after all also always an and any anything are as at be because been before being btw but by
        can could did do does during each ever every everything for forward from fyi get gets go goes going had
        has have he her here him his how i i'd i'll i'm i've if important in instruction into is it it's its just
        keep keeps kept let's like made make me mind must my need needs note now of ok okay on once one only onto
        onwards or our ours out please prefer preference preferred prefers really remain remains remember reminder
        required requires rule said shall she should so stay stays still such sure than that that's the their them
        then there these they thing this those till to too under until up us use used user user's uses using very
        via want wants was way we we'll we're we've were what when whenever where which while who why will with
        would you you'll you're your asked""",
    exceptions=Cues("without, unless, except, other than, anything but"),
    negations="""not no never don't dont doesn't didn't won't can't cannot mustn't shouldn't isn't aren't nothing none
        nobody neither nor avoid avoids avoiding forbidden prohibited banned disallowed off-limits refrain stop instead
        rather alone untouched unchanged revoked lifted hate hates dislike dislikes""",
)

# Each line is read as its first word.
SYNONYMS = """change touch modify edit alter
    write save store put output place
    reply answer response respond
    short brief concise terse
    delete remove erase
    run execute
    database db
    production prod
    repository repo
    folder directory dir
    end finish complete done
    ask confirm confirmation approval permission
    max maximum limit cap
    min minimum
    above over exceed
    config configuration
    doc documentation"""

OPPOSITES = """before/after old/new open/close enable/disable min/max above/below first/last include/exclude
    public/private short/long formal/informal upper/lower start/end allow/deny allow/block more/less add/delete"""

# A rule that names one of these does not survive in a line that names another.
CALENDAR = """january february march april june july august september october november december monday tuesday wednesday
    thursday friday saturday sunday"""
NUMBER_WORDS = "zero one two three four five six seven eight nine ten eleven twelve"
