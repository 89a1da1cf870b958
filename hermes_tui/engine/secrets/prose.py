"""Reads the sentence around a cue such as "password" for the value that it gives."""

import re
from itertools import islice
from typing import NamedTuple

from ..values import Span
from . import words
from .scan import MASK, WIDE, SecretScan, lazy, text_before
from .values import (
    ORDINARY,
    QUOTED,
    STRONG_LENGTH,
    is_password,
    is_placeholder,
    is_random,
    is_strong,
    is_technical,
    stands_for_a_value,
)
from .words import CODE, KEY, LOCK, LOGIN, OPENER, PASSWORD, PHRASE

# How far from its cue a value may stand.
_SENTENCE_CHARS = 160
_PAIR_CHARS = 100
_BEFORE_CHARS = 70
_LOCK_CHARS = 50
_MOST_WORDS = 12
_SENTENCE_STEPS = 3
_WORD_STEPS = 2
_CHARS_PER_STEP = 30

_SHORTEST_CODE = 4
_SHORTEST_WORD = 5
_SHORTEST_DISTANT_NUMBER = 6
_SHORTEST_QUALIFIED_WORD = 7
_SHORTEST_KEY = 12
_SEED_WORDS = 12
_APP_PASSWORD_VOWELS = 4

_GRAMMAR = frozenset(words.GRAMMAR.split())
_FILLERS = frozenset(words.FILLERS.split())
_PARTICIPLES = tuple(words.PARTICIPLES.split())
_VALUE_INTRODUCERS = (": ", " is ", " are ", " ist ", " es ", "：")
_WEAK_LINKS = frozenset(("", *words.WEAK_LINKS.split()))

_WORD = lazy(
    rf"(?<![a-z]){QUOTED}"
    rf"|(?P<link>{words.LINK_SIGNS}|\b(?:{words.LINKS})(?=[\s:]))"  # is, lautet, :
    rf"""|(?P<bare>[^\s"`\\,;:=()“”«»{WIDE}]++(?::(?=\S)[^\s"`\\,;(){WIDE}]*+)?)"""  # hunter2, 123:abc
)
# A line break after a colon ends nothing, unless indented code follows. The leading class lets the search skip ahead.
_SENTENCE_END = lazy(r"[\n。；;\\.?](?:(?<=[。；;])|(?<=[.?])(?=\s|$)|(?<=\\)n|(?<=\n)(?:(?<![:：]\n)|(?= {4}|\t)))")
_CLAUSE_END = lazy(r"""[.!]?["']?(?:[ \t]*(?:$|[\r\n(（。，；#—]|\\n)|[,;.] )""")
_DIGITS = lazy(
    r"[#*]?[A-ZА-Я]?\d(?:[\dA-ZА-Я#*]|[ -](?=\d\d)){2,40}+"  # 4821#, 47K1290, 882 041
    r"(?:, \d[\d-]{5,20}+){0,12}(?![a-zа-я%]|[.,:/]\d)"
)
_DATE = lazy(r"\d{4}-\d\d-\d\d")
_YEAR = lazy(r"20\d\d")
_LOCK_CODE = lazy(  # "is 4821" or ": 12-45-33", but no year and no "2100 mm"
    rf"(?:[:：—是为]|\b(?:{words.LOCK_LINKS})) ?(?!20[0-3]\d\b)"
    rf"(\d{{4,8}}#?|\d\d?-\d\d?-\d\d?)(?![\w/-]|[.,:]\d| (?:{words.UNITS})\b)"
)
_ONE_CODE = r"(?=[a-zA-Z-]{0,9}\d)(?:\w{4,6}-\w{4,6}|\w{8,12})\b"
_CODE_LIST = lazy(rf"{_ONE_CODE}(?:(?:, ?| | / ){_ONE_CODE}){{1,15}}", re.ASCII)  # a8f3-k2m9, 77bd-01xq
_PHRASE = lazy(r"[^\W\d_]{2,14}(?:,?[ -][^\W\d_]{2,14}){2,23}")  # correct horse battery
_PAIR = lazy(  # ann / hunter2, ann:Hunter2, ann with Hunter2
    rf"(?<![\w.@+-])[\w.@+-]{{2,40}}+(?P<joint> / |[/:]| (?:{words.PAIR_LINKS}) )"
    rf"(?P<value>[^\s/,;\"'`()\\{WIDE}]{{5,60}}+)(?!/)"
)
_VALUE_THEN_CUE = lazy(  # "4821 is the door " before "code"
    rf"(?<![!-~])([!-~]{{4,40}}+) ?(?:{words.BEFORE_CUE})[^\W\d_]{{0,6}}(?: [\w'-]+){{0,3}} ?$"
)
_MEANS = lazy(  # "with 4821", "takes hunter2"
    rf"(?: (?:{words.MEANS}) |[用和] ?)(?:(?P<code>(?!(?:19|20)\d\d\b)\d{{4,8}}#?)(?!\w)"
    rf"|(?P<word>[A-Za-z]{{4,20}}+[\d!#$@&%*][\w!#$@&%*]{{0,20}}+)(?![(/=-]|\.\w))"
)
_IN_CODE = lazy(r"\w{0,8}?[_(=\[]")  # account_id, unlock()
_APP_PASSWORD = lazy(r"[a-z]{4}(?: [a-z]{4}){3}\b")  # abcd efgh ijkl mnop
_DIGIT_OR_BANG = lazy(r"[\d!]")
_ABOUT = lazy(words.ABOUT)
_LINE_CHARS = 300
_STEPS = 6
_LONG_WORD = 10
_MOST_WORDS_BETWEEN = 2

_CODE_LINE = lazy(r"\A(?:\s|\d+\|)|[(){}\[\]<>\"\\]")
# Up to five words, and then the one that ends the clause: " for the registrar: JBSWY3DP".
_LAST_WORD = lazy(
    r"(?P<gap>(?: [^\s,;:=]{1,30}+){0,5}?)"
    r"(?:(?P<link> ?[:=：—] ?| (?:is|ist|lautet|es) |[是为])| )"
    r"(?P<value>[^\s,;，。；]{6,80}?)(?:[.!]?(?:\Z|[,;，。；])|\. | for )"
)
_NAMES_A_PLACE = lazy(
    r"[~./-].*|\w+://.*|.*@.*\..*|.*\.(?:com|org|net|io|pem|key|json|txt|env|ya?ml|kdbx|py|md|pub)"  # ~/a.pem
    r"|[A-Z][A-Z\d]*(?:_[A-Z\d]+)+|(?:self|os|env|config|settings)\..*"  # DB_PASSWORD, self.token
)
_MANY_PARTS = lazy(
    r"(?!\w+-(?:of|to|and|per|by|the|in|a)-\w+\Z|.*(?:ed|ing|ly)\Z)"  # not out-of-date or single-user-only
    r"[^\W_]+(?:[-./][^\W_]+){2,}|[^\W_]+(?:_[^\W_]+){3,}"
)
_SCRAMBLED = lazy(r"(?=.{8})(?=.*\d).*[^\W\d_].*|(?:[a-z]+_)[A-Z]{4,}|[A-Z]{7,}")  # 0f0f0f0f, hook_WORD, QWERTYU
_USER_NAMED = lazy(r"(?:user|login|benutzer|usuario|логин)\w{0,4}:? \S+, ?\Z")


class Cue(NamedTuple):
    """A word that may announce a secret, and where it stands."""

    scan: SecretScan
    word: str
    kind: str
    start: int
    end: int


class _Candidate(NamedTuple):
    value: str
    span: Span
    is_quoted: bool
    link: str
    """The "is" or colon straight before it, if any."""
    is_adjacent: bool
    """It follows the cue or a link."""


def value_after(cue: Cue) -> Span | None:
    limit = _end_of_sentence(cue)
    if limit == cue.end:
        return None
    if cue.kind == LOCK:
        return _lock_code(cue, limit)
    if cue.kind == LOGIN:
        is_network = cue.word in words.NETWORKS
        return _pair(cue, limit) or (_first_value(cue, limit) if is_network else means_of_access(cue))
    return _first_value(cue, limit)


def means_of_access(cue: Cue) -> Span | None:
    """In a sentence about getting in, what that is done with: "the till unlocks if you type 4821"."""
    text = cue.scan.text
    if _IN_CODE().match(text, cue.end):
        return None
    for match in _MEANS().finditer(text, cue.end, _end_of_sentence(cue)):
        cue.scan.spend(_WORD_STEPS)
        is_code = match["code"] and _ends_clause(text, match.span("code"))
        if is_code or (match["word"] and is_password(match["word"])):
            return match.span("code" if is_code else "word")
    return None


def _end_of_sentence(cue: Cue) -> int:
    stop = _SENTENCE_END().search(cue.scan.text, cue.end, cue.end + _SENTENCE_CHARS)
    end = stop.start() if stop else cue.end + _SENTENCE_CHARS
    cue.scan.spend(_SENTENCE_STEPS + (end - cue.end) // _CHARS_PER_STEP)
    return end


def value_before(cue: Cue) -> Span | None:
    """The value that comes before its cue, as in: 4821 is the door code."""
    text, start = cue.scan.text, max(0, cue.start - _BEFORE_CHARS)
    if cue.kind not in (PASSWORD, CODE, KEY) or not _DIGIT_OR_BANG().search(text, start, cue.start):
        return None
    cue.scan.spend(_SENTENCE_STEPS)
    match = _VALUE_THEN_CUE().search(text, start, cue.start)
    if not match:
        return None
    is_secret = match[1][0].isalnum() and _is_key(match[1]) if cue.kind == KEY else is_password(match[1])
    return match.span(1) if is_secret else None


def _lock_code(cue: Cue, limit: int) -> Span | None:
    lower = cue.scan.lower
    match = _LOCK_CODE().search(lower, cue.end, min(limit, cue.end + _LOCK_CHARS))
    return match.span(1) if match and not any(sign in lower[cue.end : match.start()] for sign in "=({*") else None


def _pair(cue: Cue, limit: int) -> Span | None:
    """The password in a pair of a name and a password."""
    text = cue.scan.text
    cue.scan.spend(_SENTENCE_STEPS)
    for match in _PAIR().finditer(text, cue.end, min(limit, cue.end + _PAIR_CHARS)):
        cue.scan.spend(_WORD_STEPS)
        value, is_spaced = match["value"].rstrip("."), match["joint"] == " / "
        is_in_path = text[match.start() - 1] in "/~.:\"'"
        is_mixed = not (value.islower() or value.isupper()) and value[0].isalpha()
        span = match.start("value"), match.start("value") + len(value)
        if is_password(value) and (is_spaced or (is_mixed and not is_in_path)):
            return span
        is_announced = text[cue.end : match.start()].endswith(_VALUE_INTRODUCERS)
        if is_spaced and is_announced and _is_plain_password(text, _Candidate(value, span, False, "/", True)):
            return span
    return None


def _first_value(cue: Cue, limit: int) -> Span | None:
    """The value that the sentence goes on to give: straight after the cue, or after "is", a colon or the like."""
    link = ""
    for number, word in enumerate(islice(_WORD().finditer(cue.scan.text, cue.end, limit), _MOST_WORDS)):
        cue.scan.spend(_WORD_STEPS)
        if word["link"] or (link and word[0] in _FILLERS):
            link = word["link"] or link
            continue
        gap = cue.scan.lower[cue.end : word.start()]
        if MASK in word[0] or word[0].lower() == cue.word or any(sign in gap for sign in "[{<|"):
            return None
        if link == "=" and not gap.startswith(" ") and number > 1:
            return None
        group = "quoted" if word["quoted"] else "bare"
        value, start = word[group].rstrip(".'"), word.start(group)
        candidate = _Candidate(value, (start, start + len(value)), group == "quoted", link, not number or bool(link))
        if (span := _secret_span(cue, candidate)) and not _is_only_about_secrets(cue, gap, candidate):
            return span
        link = ""
    return None


def _is_only_about_secrets(cue: Cue, gap: str, word: _Candidate) -> bool:
    """Whether the sentence only talks about a secret.

    "The password is stored in vault2" does, and "password (never share it): Plum8Pear9" does not.
    """
    cue.scan.spend(_SENTENCE_STEPS)
    is_spelt_out = cue.kind == PASSWORD and word.link in (":", "：") and is_strong(word.value)
    return not is_spelt_out and bool(_ABOUT().search(gap))


def _secret_span(cue: Cue, word: _Candidate) -> Span | None:
    text, value = cue.scan.text, word.value
    if cue.kind == KEY:
        return word.span if (word.is_adjacent or not value.islower()) and _is_key(value) else None
    if cue.kind == OPENER:
        is_secret = _is_plain_password(text, word) if word.is_quoted else is_password(value) and not value.isdigit()
        return word.span if word.is_adjacent and is_secret else None
    if (cue.kind == CODE or (cue.word == "passcode" and word.is_adjacent)) and (code := _code(cue, word)):
        return code
    if cue.kind == CODE and word.link and value.isupper() and value.isalpha() and len(value) >= _SHORTEST_KEY:
        return word.span
    if cue.kind in (CODE, LOGIN):
        return word.span if (word.link or cue.word == "clave") and _is_mixed_password(value) else None
    if cue.word in ("pass", "pwd") and not (text[cue.end : word.span[0]] == " is " and _names_a_password(cue)):
        return word.span if word.is_adjacent and _is_mixed_password(value) else None
    if word.is_adjacent and (phrase := _phrase(cue, word)):
        return phrase
    if (groups := _APP_PASSWORD().match(text, word.span[0])) and _is_app_password(text, groups):
        return groups.span()
    if is_password(value) and (word.is_adjacent or _stands_out(text, word)):
        return word.span
    return word.span if word.link not in _WEAK_LINKS and _is_plain_password(text, word) else None


def _is_app_password(text: str, groups: re.Match[str]) -> bool:
    """Whether four groups of four letters are a password. They are prose unless they are short of vowels."""
    return sum(map(groups[0].count, "aeiouy")) <= _APP_PASSWORD_VOWELS and _ends_clause(text, groups.span())


def _names_a_password(cue: Cue) -> bool:
    """Whether "pass" means a password, as in "user is ann, pass is…", but not "the second pass is…"."""
    return cue.scan.text.endswith(", ", 0, cue.start)


def _is_key(value: str) -> bool:
    return len(value) >= _SHORTEST_KEY and is_random(value)


def _is_mixed_password(value: str) -> bool:
    return not value.isdigit() and (len(value) >= STRONG_LENGTH or not value.islower()) and is_password(value)


def _stands_out(text: str, word: _Candidate) -> bool:
    """Whether a word is unusual enough to be the password though other words come between it and the cue."""
    if word.value.isdigit():
        return len(word.value) >= _SHORTEST_DISTANT_NUMBER and _ends_clause(text, word.span)
    return not word.value.islower() or _ends_clause(text, word.span)


def _code(cue: Cue, word: _Candidate) -> Span | None:
    text, start = cue.scan.text, word.span[0]
    if cue.kind == CODE and word.is_adjacent and (codes := _CODE_LIST().match(text, start)):
        return codes.span()
    match = _DIGITS().match(text, start)
    may_be_short = cue.word in ("cvv", "cvc", "安全码") or "combina" in cue.word
    if not match or _DATE().fullmatch(match[0]) or (len(match[0]) < _SHORTEST_CODE and not may_be_short):
        return None
    is_last = cue.word != "pin" and not _YEAR().fullmatch(match[0]) and _ends_clause(text, match.span())
    return match.span() if word.is_adjacent or is_last else None


def _is_plain_password(text: str, word: _Candidate) -> bool:
    """Whether a word is a password of letters only, as in: the password is sunflower."""
    value, lower, end = word.value, word.value.lower(), word.span[1]
    if lower in ORDINARY or "pass" in lower or stands_for_a_value(value) or is_technical(value):
        return False
    if word.is_quoted:
        return not (" " in value and value[0].isupper())
    is_word = len(value) >= _SHORTEST_WORD and value.replace("-", "").isalpha() and not lower.endswith(_PARTICIPLES)
    is_qualified = len(value) >= _SHORTEST_QUALIFIED_WORD and text.startswith((" on ", " for ", " at "), end)
    is_last = not text.startswith("(", end) and _ends_clause(text, word.span)
    return is_word and (is_last or is_qualified)


def _phrase(cue: Cue, word: _Candidate) -> Span | None:
    """A passphrase: several words with no grammar between them."""
    match = _PHRASE().match(cue.scan.text, word.span[0])
    if not match:
        return None
    cue.scan.spend(_SENTENCE_STEPS)
    parts = match[0].lower().replace(",", "").replace("-", " ").split()
    if _GRAMMAR.intersection(parts[:_SEED_WORDS]) or (parts[0] in ORDINARY and parts[0] != "correct"):
        return None
    if cue.kind == PHRASE:
        return match.span() if word.link or len(parts) >= _SEED_WORDS else None
    is_plain = match[0].islower() and "," not in match[0] and not parts[0].endswith(_PARTICIPLES)
    is_told = word.link not in _WEAK_LINKS and _ends_clause(cue.scan.text, match.span())
    return match.span() if is_plain and is_told else None


def _ends_clause(text: str, span: Span) -> bool:
    return bool(_CLAUSE_END().match(text, span[1]))


def value_in_note(cue: Cue) -> Span | None:
    """The made-up word that ends a cue's clause.

    In a written note, a made-up word stands out as it would not among the names in source code.
    """
    if cue.kind not in (PASSWORD, KEY) and not (cue.kind == CODE and cue.word.endswith("授权码")):
        return None
    text = cue.scan.text
    lead = text_before(text, cue.start, _LINE_CHARS).rpartition("\n")[2]
    rest = text[cue.end : cue.end + _LINE_CHARS].partition("\n")[0]
    cue.scan.spend(_STEPS)
    if len(lead + rest) >= _LINE_CHARS or _CODE_LINE().search(f"{lead}{cue.word}{rest}"):
        return None
    match = _LAST_WORD().match(rest)
    if not match or _ABOUT().search(match["gap"].lower()) or not _could_be_a_value(match["value"]):
        return None
    return (cue.end + match.start("value"), cue.end + match.end("value")) if _is_made_up(cue, match, lead) else None


def _is_made_up(cue: Cue, match: re.Match[str], lead: str) -> bool:
    value = match["value"]
    is_scrambled, is_long = bool(_SCRAMBLED().fullmatch(value)), len(value) >= _LONG_WORD
    if match["link"]:
        return (
            is_scrambled or bool(_MANY_PARTS().fullmatch(value)) or (cue.kind == CODE and is_long and value.isascii())
        )
    if cue.kind == PASSWORD:
        return not match["gap"] and bool(_USER_NAMED().search(lead.lower()))
    return is_scrambled and is_long and len(match["gap"].split()) <= _MOST_WORDS_BETWEEN


def _could_be_a_value(value: str) -> bool:
    if MASK in value or value.lower() in ORDINARY:
        return False
    return not (is_placeholder(value) or is_technical(value) or _NAMES_A_PLACE().fullmatch(value))
