"""Takes what was pasted out of a message: terminal sessions, logs, code, data and other people's text.

Where a line could be either, it is kept. A pasted line in the record costs a few tokens, and a typed one that is
dropped may be a rule.
"""

import re
from enum import Enum, auto

from .languages.cues import word_set
from .terms import without_bullet

_FENCED = re.compile(
    r"(```|~~~|\"\"\").*?(?:\1|\Z)|"
    r"<(memory-context|context|document|file|email|article|log)\b[^<>]{0,200}>.*?(?:</\2>|\Z)",
    re.DOTALL,
)
_PROMPT = re.compile(
    r"""\s*(?:(?:\(\S{1,40}\)\ ?)?\[?[\w.-]{1,40}@[\w.-]{1,60}(?:[:\ ]\S{0,200}?)?\]?\ ?[$#%](?:\s|$)
    | (?:PS\ )?[A-Z]:\\[^>]{0,200}> | (?:\(\S{1,40}\)\ )?(?:[~/]\S{0,200}\ ?)?[$%❯➜λ]\s | >>>\s
    | [\w-]{1,30}(?:\(\S{1,30}\))?=?[#>]\ ?[A-Za-z\\])""",
    re.VERBOSE,
)
_INLINE_PROMPT = re.compile(r"(?<=\s)[\w.-]{1,40}@[\w.-]{1,60}:\S{0,200}[$#] ")
_MACHINE = re.compile(
    r"""\s*(?:[>\#]\s | //|/\*|\#!|\#include|@@|\+\+\+|---|===|[{}|│├└●]|<[/!?a-zA-Z]|"[^"]{1,60}":\s|\^+$)
    | \W{0,3}(?:\d{4}[-/]\d\d[-/]\d\d[\ T]\d\d:\d\d:|\d\d:\d\d:\d\d|[A-Z][a-z]{2}\ +\d+\ \d\d:\d\d:|\ *\d+\.\d{4,}\])
    | \W{0,3}(?:ERROR|WARN|WARNING|INFO|DEBUG|FATAL|TRACE|FAILED|FAIL\b|Traceback|npm\ (?:ERR|WARN)|E\ \ |[EW]:\ )
    | \s*(?:[\w.]{0,60}(?:Error|Exception|Warning)|error|warning|fatal|hint|remote|panic|-?bash|zsh)(?:\[\w+\])?:
    | \S{1,200}:\d+(?::\d+)?:\s | \s*(?:export\ )?[\w.\[\]]{1,60}\ ?[-+:]?=\ ?\S+$
    | \s+(?:File\ ".*",\ line|at\ \S+.*[(:]) | [-dl][-r][-w][-xs][-rwxst]{6}
    | \s*(?:def|class|import|const|let|var|func|fn|function|return|SELECT|INSERT|UPDATE)\ (?:\S+$|\S+\ ?[(=*{])
    | --\  | (?:WHERE|FROM|JOIN|(?:GROUP|ORDER)\ BY)\ [a-z\d] | [\w.+-]{1,40}(?:\[\d+\])?:\ (?:error:|warning:|\*\*\*)
    | (?:\w+=\S+\ ?){3,}$ | from\ \S+\ import\  | .*(?:[{}]|\);)\s*$""",
    re.VERBOSE,
)
_COMMAND = re.compile(
    r"""\s*(?:\./\S+|sudo|apt(?:-get)?|dnf|yum|brew|pacman|systemctl|journalctl|docker(?:-compose)?|podman|kubectl|helm|git|gh
    |npm|npx|pnpm|yarn|pip3?|uv|python3?|node|cargo|ssh|scp|rsync|curl|wget|cd|ls|ll|cat|tail|grep|rm|mv|cp|mkdir|chmod
    |chown|dd|df|du|lsblk|mount|umount|mkfs\S*|fdisk|tar|sed|awk|echo|ping|ps|nano|vim|psql|terraform)\ """,
    re.VERBOSE,
)
_OPTION = re.compile(r" --?[a-zA-Z]| \| | && |\w=\S| [~/]")
_PLAIN_WORD = re.compile(r"[(\"'“¿¡*_]*[^\W\d_]+(?:['’-][^\W\d_]+)*[)\"'”*_.,;:!?…]*")
_UNSPACED = re.compile(r"[^\x00-\u0dff\u2000-\u303f\U0001f000-\U0001ffff]")
_COLUMNS = re.compile(r"\S(?: {3,}|\t)\S")
_TAG = re.compile(r"\[[^\[\]]{1,40}\] ")
# Words that a program rarely prints, and words that a command never has.
_PERSONAL = word_set(
    """i i'm im i've ive i'd i'll me my we our us pls please dont don't ok okay so but btw thanks why what yo mi
    ich mir mich wir bitte je j'ai moi nous eu meu я мне мы"""
)
_GLUE = word_set(
    """the a an is are was it this that to of and or not no never always should for with without on in only when if
    you el la que de es der die das ist nicht und le les pas est não не"""
)
_DOCUMENT_LEAD = re.compile(
    r"\b(?:e-?mail|mail|message|letter|readme|article|text|page|post|review|transcript|excerpt|paragraph|draft|docs?|"
    r"wrote|says|said|sent|replied|reply|forwarded|translate|summari[sz]e|proofread|rewrite|correo|texto|mensaje|"
    r"mensagem|texte|courriel|nachricht|schreibt|письмо|текст)\b|邮件|翻译|这段|メール|文章",
    re.IGNORECASE,
)
_RULES_LEAD = re.compile(
    r"\brules?\b|remember|instructions|always|never|\bevery\b|when(?:ever)? |from now|convention|guideline|preference|"
    r"constraint|requirement|in mind|regla|regra|règle|consigne|regel|правил|规则|要求|记住|ルール",
    re.IGNORECASE,
)
_MAIL_HEADER = re.compile(r"(?:From|To|Subject|Date|Sent|Cc|Von|Betreff|De|Objet|Asunto): |-+ ?(?:Forwarded|Original)")
_GREETING = re.compile(
    r"(?:Dear|Estimad[oa]s?|Sehr geehrte|Liebe|Ch[eè]re?s?|Madame|Monsieur|Prezad[oa]|Gentile|Уважаем\w+)"
    r"\b.{0,50}[,:!]$"
)
_FAREWELL = re.compile(
    r"(?:(?:kind|best|warm) )?regards|yours|sincerely|atentamente|saludos|mit freundlichen|cordialement|с уважением",
    re.IGNORECASE,
)
_SOURCE_LEAD = re.compile(
    r"\b(?:says?|said|reads|wrote|sent|replied|messaged|received|copied|documentation"
    r"|(?:this|latest|came) from|left this)\b",
    re.IGNORECASE,
)
_POLISHED = re.compile(r"\W{0,6}(?:[A-ZÀ-ÞА-Я]{2,} [A-ZÀ-ÞА-Я]{2}|(?:[A-ZÀ-ÞА-Я]|[^\x00-\u303f]).*[.!?。！？])")
_LONGEST_LEAD = 80


class _Line(Enum):
    BLANK = auto()
    PASTED = auto()
    DOUBTFUL = auto()
    """Too few plain words to tell. It goes with its neighbours."""
    PROSE = auto()
    PERSONAL = auto()


def without_pastes(text: str) -> str:
    """The lines that a person typed, with a blank line for each stretch that they pasted."""
    lines = _without_document(_without_letter(_FENCED.sub("\n\n", text).splitlines()))
    lines = [_INLINE_PROMPT.split(line[:2000])[0] if _INLINE_PROMPT.search(line[:2000]) else line for line in lines]
    tagged = sum(bool(_TAG.match(line)) for line in lines) > 1
    kinds = [_kind(line[:400], tagged) for line in lines]
    start = 0
    for end in (at for at, kind in enumerate([*kinds, _Line.BLANK]) if kind is _Line.BLANK):
        kinds[start:end] = _in_their_paragraph(lines[start:end], kinds[start:end])
        start = end + 1
    typed = "\n".join("" if kind is _Line.PASTED else line.rstrip() for line, kind in zip(lines, kinds, strict=True))
    return re.sub(r"\n{3,}", "\n\n", typed).strip()


def surely_typed(words: str) -> str:
    """The words without those that may be someone else's: what follows a line such as "this came from the hotel".

    That is all of it if the line says so, and otherwise the sentences that are more polished than the line is.
    """
    lead, *rest = words.split("\n") if words else [""]
    last = re.split(r"[.!?] ", lead)[-1]
    if len(last) > _LONGEST_LEAD or lead.endswith((".", "!", "。", "！")) or introduces_rules(last):
        return words
    if _SOURCE_LEAD.search(last):
        return "\n".join([lead, *(line if line.startswith(("- ", "* ")) else "" for line in rest)])
    return "\n".join([lead, *("" if _POLISHED.match(line) else line for line in rest)])


def introduces_rules(line: str) -> bool:
    return bool(_RULES_LEAD.search(line))


def _kind(line: str, tagged: bool) -> _Line:
    if not line.strip():
        return _Line.BLANK
    if re.match(r"#{1,3} .{1,40}$", line) and introduces_rules(line):
        return _Line.PROSE
    if _PROMPT.match(line) or _MACHINE.match(line):
        return _Line.PASTED
    words = without_bullet(line).split()
    lowered = {word.strip(".,!?").lower().replace("’", "'") for word in words}
    talk = len(lowered & _GLUE) + len(lowered & _PERSONAL)
    if _COMMAND.match(without_bullet(line)) and talk < (2 if _OPTION.search(line) else 1):
        return _Line.PASTED
    plain = sum(bool(_PLAIN_WORD.fullmatch(word)) for word in words)
    if not line.isascii() and len(_UNSPACED.findall(line)) > 3:
        return _Line.PERSONAL
    if lowered & _PERSONAL and plain * 2 >= len(words) > 1 and not _COLUMNS.search(line):
        return _Line.PERSONAL
    is_laid_out = line.startswith(("  ", "\t")) or _COLUMNS.search(line) or (tagged and _TAG.match(line))
    if line.startswith(("    ", "\t")) and without_bullet(line) == line and talk < 2:
        return _Line.PASTED
    if without_bullet(line) != line or (not is_laid_out and len(words) > 2 and plain * 3 >= len(words) * 2):
        return _Line.PROSE
    return _Line.PROSE if talk > 1 and not is_laid_out else _Line.DOUBTFUL


def _in_their_paragraph(lines: list[str], kinds: list[_Line]) -> list[_Line]:
    """Marks as pasted what lies within a paste. A person types before one and after it."""
    odd = [at for at, kind in enumerate(kinds) if kind in {_Line.PASTED, _Line.DOUBTFUL}]
    if _Line.PASTED not in kinds and len(odd) < max(3, len(kinds) / 2):
        return kinds
    # A few words before the first certain line introduce it: "new output", "ran this".
    first = odd[0] + (odd[0] == 0 and kinds[0] is _Line.DOUBTFUL and all(map(_PLAIN_WORD.fullmatch, lines[0].split())))
    last = odd[-1]
    # What a command printed can read like prose. Only the last line may be the user again, unless a program signs it.
    if commands := " ".join(filter(_PROMPT.match, lines)).split():
        last = max(last, len(lines) - 1 - (lines[-1].partition(": ")[0] not in commands))
    return [
        _Line.PASTED if first <= at <= last and kind is not _Line.PERSONAL else kind for at, kind in enumerate(kinds)
    ]


def _without_letter(lines: list[str]) -> list[str]:
    """Drops a formal letter, from its greeting to its signature."""
    start = next((at for at, line in enumerate(lines) if _GREETING.match(line)), len(lines))
    end = next((at for at in range(start, len(lines)) if _FAREWELL.match(lines[at])), None)
    if end is None:
        return lines
    return [*lines[:start], "", *lines[end + 1 + lines[end].rstrip().endswith(",") :]]


def _without_document(lines: list[str]) -> list[str]:
    """Drops what follows "Here is their email:". A last paragraph after it is the user again."""
    for at, line in enumerate(lines):
        lead, colon, rest = line.replace("：", ":").partition(":")
        lead = re.split(r"[.!?。] ?(?=[^a-z]|$)", lead[-200:])[-1]
        is_mail = _MAIL_HEADER.match(line) and any(map(_MAIL_HEADER.match, lines[at + 1 : at + 2]))
        opens_quote = not rest.strip() or rest.lstrip()[0] in '"“«「'
        if not (is_mail or (colon and opens_quote and _DOCUMENT_LEAD.search(lead) and not introduces_rules(lead))):
            continue
        if rest.strip() and not is_mail:
            lines[at] = re.sub(r'["“«「][^"”»」]*.?', "", line, count=1)
            continue
        following = "\n".join(lines[at + 1 :]).strip()
        first = following.partition("\n")[0][:400]
        if not is_mail and (without_bullet(first) != first or _kind(first, False) is _Line.PASTED):
            continue  # The user's own list, or a program's output, which its lines give away.
        _, gap, ending = following.rpartition("\n\n" if "\n\n" in following else "\n")
        if gap != "\n\n" and not (gap and (ending[:1].islower() or ending.endswith("?"))):
            ending = ""
        return [*lines[: at + (not is_mail)], "", *ending.splitlines()]
    return lines
