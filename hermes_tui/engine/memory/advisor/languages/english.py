"""The advisor's cues in English."""

from .language import AdvisorCues

ENGLISH = AdvisorCues(
    fillers="a an the and or but of in on at to for from by with as is are was were be been being am has have had "
    "do does did it its this that these those he she they him her his their them i my me we our you your user "
    "users s t so if then than there here when while which who what will would should must can could may also very "
    "just only always all any each every per into via up out about over please not no never don doesn dont isn "
    "without use uses used using prefer prefers preferred preference like likes want wants need needs keep keeps "
    "make makes get gets go goes through even now currently rather instead ever both such own set give gives take "
    "takes put called named located lives allowed sure note remember stored kept more most some because once later "
    "single",
    months="jan(?:uary)? feb(?:ruary)? mar(?:ch)? apr(?:il)? may june? july? aug(?:ust)? sep(?:t|tember)? "
    "oct(?:ober)? nov(?:ember)? dec(?:ember)?",
    negation=r"not|no(?! (?:later|more|less|fewer))|never|\w+n['’]t|without|avoid~|dislike~|hates?|forbidden|banned"
    "|cannot|off-limits",
    lasting="always|never|every|each|whenever|usually|must|should|prefers?|by default|annual~|yearly|weekly|daily"
    "|monthly|if|when|unless|otherwise|do not|don't|because|rule|convention|lesson|workaround|requires?|means"
    "|so that|(?:fiscal|tax|school|financial) year|in order to|to avoid|is fixed by|caused by|tends? to|(?<=, )so",
    historical="since|born|birthday|anniversary|married|founded|joined|graduated|diagnosed|bought|started|hired"
    "|worked|lived|was|were|had|used to|created before|prior to|older than|every year|each year|annual~|as of|died"
    "|adopted|onwards?|first|passed|won|certified|qualified|established|opened|released|acquired|before|after"
    r"|from(?= \d)|began|moved|retired|effective",
    agreed="agreed|decided|decision|confirmed|approved|stated|said|told|asked|requested|noted|learn(?:ed|t)|lesson"
    "|verified|checked|tested|tried|observed|caught|corrected|clarified|set(?: up)?|added|updated|per|rule|policy",
    deadline="until|till|til|due|deadline|expire~|expiry|valid|ends?|ending|closes?|no later than"
    r"|(?:by|through|thru)(?=(?: the| end| of| early| mid| late| noon| eod| on| \w+day,?)*[ -]"
    r"(?:q?\d|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\w*\.? \d|(?:mon|tue|wed|thu|fri|sat|sun)\b))",
    passing="temporar~|for now|for the time being|this (?:week|month|term|sprint|quarter)|away|out of office|ooo"
    "|on leave|vacation|holidays?|trip|travell?ing|flight|flies|flying|visit~|staying|conference|appointment"
    "|meeting|interview|exam|freeze|frozen|closed|outage|maintenance|scheduled|planned|booked|upcoming|will|trial"
    "|promo~|sale|discount|offer|coupon|workshop|party|race|marathon|preparing|training for|launch|demo|remind~"
    "|during|covering|unavailable|recital|concert|festival|inspection|audit|submit|wedding|surgery|delivery"
    "|arrives?|down|paused|hearing|deadline|offsite|retreat|on call|loan|sabbatical",
    replacing="now|no longer|any ?more|moved|switched|migrated|changed|replac(?:ed|es)|supersed~|upgraded|renamed"
    "|relocated|took over|taken over|stopped|quit|dropped|retired|decommissioned|sold|raised|increased|reduced"
    "|lowered|went up|as of|correction|update(?=:)|previously|formerly|the old|new|has left|left (?:the|her|his)"
    "|these days|gave up|cancell?ed|shut down|no more|from now on",
    former="from|instead of|no longer|replac(?:ed|es|ing)|not|old|was|stopped|dropped|sold|left|quit|previously"
    "|formerly|off",
    obsolete=r"^\W*(?:outdated|obsolete|deprecated|expired|old)(?=\s*[:\])])|no longer (?:relevant|applies|needed"
    "|valid)",
    done="fixed|finished|completed|done|merged|deployed|shipped|sent|submitted|resolved|closed|implemented|added"
    "|wrote|written|drafted|created|updated|uploaded|ran|reran|refactored|reviewed|cleaned|booked|ordered|paid"
    "|filed|emailed|generated|exported|imported|migrated|debugged|helped|asked|delivered|pushed|restarted|installed"
    "|sorted|graded|processed|translated|converted|prepared|published|posted|called|checked|verified|confirmed"
    "|removed|deleted|renewed|replaced|rebuilt|reconciled|edited|spent|found|discussed|successfully|went"
    "|shared|gave|explained|showed|answered|provided|summari[sz]ed|compiled|recommended|suggested|built|configured"
    "|patched|reverted|rewrote|signed off|set up|saved|downloaded|launched|rolled back|informed|notified",
    past_opening="(?:i |we |just )?(?:[a-z]{3,}ed|sent|wrote|ran|built|made|spent|found|took|did|put"
    r"|set up)(?= (?:the|a|an|all|\d+|up|out|user|her|his|this|both|two|three|four|five|six|ten)\b)"
    "|user (?:asked|requested|wanted)",
    progress="in progress|wip|next steps?|next up|next(?=:)|still (?:need|have|has|to|waiting|open)~|waiting (?:for"
    r"|on)|awaiting|halfway|left off|stopped at|to-?do(?=\s*:)|(?:status|pending|remaining|progress"
    r"|done)(?=\s*:)|(?:currently|now) (?:working|debugging|fixing|drafting|writing|editing|migrating|investigating)"
    "|^(?:working on|fixing|debugging|investigating|drafting)|task (?:is )?(?:complete|done|finished)~|(?:done"
    r"|completed?|finished|resolved)(?=[.!]?$)|left to (?:do|go)|to go(?=\.?$)|resume (?:at|from|with)|(?:step"
    r"|phase) \d+ (?:of|done|complete)|\d+ (?:of|out of) \d+ \w* ?(?:done|left)|not \w* ?yet|yet to|(?:session"
    "|task) (?:summary|log|notes?)|need to (?:finish|follow up)|blocked on|^blocked by|underway|pick (?:this "
    "|it )?up (?:at|from|tomorrow)|(?:will|to) (?:continue|finish|retry)|(?:last|current) task|half done|partway"
    "|^looking (?:into|at)"
    r"|(?:skeleton|scaffold~|boilerplate|set-?up|draft|prototype|mvp|migration|backfill)(?: is| was| now)* (?:complete~"
    "|done|ready|finished|created|in place)|scaffolded|check back"
    r"|(?:finished|completed?|done)(?=:)|^session (?:of |on )?\d+|not (?:yet )?started",
    moment="today|yesterday|tomorrow|tonight|this (?:morning|afternoon|evening|session)|last (?:night|session)"
    "|just now|earlier|right now|when last checked",
    work_item=r"(?:pr|mr|issue|ticket|order|invoice|commit|draft|version|build|chapter|batch) #?\w*\d\w*|#\d+"
    r"|tests? (?:pass~|green)|lines? \d+|all \d+|\d+ (?:of|out of) \d+|the rest|remaining|remains?|pending|bug"
    r"|all (?:good|healthy)|works now|so far(?!\s*:)|back to normal|^[a-z]+-\d+|job (?:id )?\d+",
    hedge="things?|stuff|something|somehow|somewhere|someone|sometimes|somewhat|various|certain|several|some|maybe"
    "|perhaps|probably|possibly|might|seems?|seemed|kind of|sort of|a bit|weird|odd|tricky|careful|important"
    "|interesting|issues|problems|etc|whatever|the usual|as usual|as discussed|what we (?:discussed|said|talked about)"
    "|as before|like last time"
    "|the other (?:one|way)|that one|properly|appropriate~|in general|generally|nice|good|better|right way"
    "|mentioned|opinions|preferences|matters?|in mind|misc~|complicated|depends|particular|at some point|or so"
    "|a lot|lots|an issue|a problem|some kind|a few|a while|that (?:project|file|script|tool|guy|place)"
    "|the (?:project|situation)|attention|aware|relevant|useful|helpful|quality|best|normal~|differently|approach"
    "|okay|fine|feel right",
    leftover="n/?a|none|null|nil|undefined|unknown|tbd|tba|todo|empty|not (?:set|specified|provided)|placeholder"
    "|test|see (?:above|below)|notes?|misc|general|preferences|memory|memories|user profile|context|other"
    "|fill (?:this )?in|lorem ipsum.*|imported from .{1,50}|continued",
    template="fill (?:this|it|these|me)(?: \\w+)? (?:in|out)|to fill (?:in|out)"
    "|(?:update|add to|build|edit|extend) (?:this|it)"
    "(?: \\w+)? (?:as you|over time|gradually|when(?:ever)? you learn)"
    "|as you (?:go|learn|get to know)|replace this|your \\w+ (?:here|below)"
    "|goes here|make (?:it|this) yours|to be filled",
)
