"""Secrets that have no shape of their own, and are known by the words beside them."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import islice

from . import secret_words as words
from .secret_words import CARD, CODE, KEY, LOCK, LOGIN, PASSWORD, PHRASE

MASK = "********"
Found = tuple[int, int, str]
Span = tuple[int, int]

_REACH = 160
# Each cue's highest character is looked for first: that is far quicker, and rules out whole scripts.
_CUES = [(max(cue), cue, kind) for kind, cues in words.CUES.items() for cue in cues.split("|")]
_ORDINARY = frozenset(words.ORDINARY.split())
_AMBIGUOUS = frozenset(words.AMBIGUOUS.split("|"))
_GRAMMAR = frozenset(words.GRAMMAR.split())
_PARTICIPLES = tuple(words.PARTICIPLES.split())
_WEAK_LINKS = frozenset(("", *words.WEAK_LINKS.split()))
_WIDE = "\u3000-\u9fff\uac00-\ud7af\uff00-\uffef"
_QUOTED = r"""\\?["'`“„«「‘](?P<quoted>[^\s"'`“”»」’\\][^\n"'`“”»」’\\]{2,300}+)\\?["'`“”»」’]"""


class _Patterns:
    def __init__(self) -> None:
        self.ending = re.compile(rf"[^\W\d_{_WIDE}]{{0,3}}+(?![^\W\d_{_WIDE}])")
        self.assigned = re.compile(
            rf"""(?:_\w{{1,12}})?\\?["'\]*]{{0,2}}"""
            rf"""(?P<sign>[ \t]{{0,20}}(?:=>|:=|[:=：](?![:=]))\*{{0,2}}(?!\*)[ \t]{{0,20}})"""
            rf"""(?:{_QUOTED}|(?P<bare>[^\s"'`\\,;{_WIDE}]{{3,2000}}+))"""
        )
        self.word = re.compile(
            rf"""(?<![a-z]){_QUOTED}|(?P<link>{words.LINK_SIGNS}|\b(?:{words.LINKS})(?=[\s:]))"""
            rf"""|(?P<bare>[^\s"`\\,;:=()“”«»{_WIDE}]++(?::(?=\S)[^\s"`\\,;(){_WIDE}]*+)?)"""
        )
        self.sentence_end = re.compile(r"(?<![:：])\n|\n(?= {4}|\t)|[。；;]|\\n|[.?](?=\s|$)")
        self.clause_end = re.compile(r"""[.!]?["']?(?:[ \t]*(?:$|[\r\n(（。，；#—]|\\n)|[,;.] )""")
        self.digits = re.compile(
            r"[#*]?[A-ZА-Я]?\d(?:[\dA-ZА-Я#*]|[ -](?=\d\d)){2,40}+(?:, \d[\d-]{5,20}+){0,12}(?![a-zа-я%]|[.,:/]\d)"
        )
        self.lock = re.compile(
            rf"(?:[:：—是为]|\b(?:{words.LOCK_LINKS})) ?(?!20[0-3]\d\b)"
            rf"(\d{{4,8}}#?|\d\d-\d\d-\d\d)(?![\w/-]|[.,:]\d| (?:{words.UNITS})\b)"
        )
        one_code = r"(?=[a-zA-Z-]{0,9}\d)(?:\w{4,6}-\w{4,6}|\w{8,12})\b"
        self.codes = re.compile(rf"{one_code}(?:(?:, ?| | / ){one_code}){{1,15}}", re.ASCII)
        self.phrase = re.compile(r"[^\W\d_]{2,14}(?:,?[ -][^\W\d_]{2,14}){2,23}")
        self.pair = re.compile(
            rf"[\w.@+-]{{2,40}}+(?: / |[/:]| (?:with|mit|con) )([^\s/,;\"'`()\\{_WIDE}]{{5,60}}+)(?!/)"
        )
        self.before = re.compile(
            rf"(?<![!-~])([!-~]{{4,40}}) ?(?:{words.BEFORE_CUE})[^\W\d_]{{0,6}}(?: [\w'-]+){{0,3}} ?$"
        )
        self.card = re.compile(r"(?<![\w.-])[3-6]\d{3}(?:[ -]?\d){11,15}(?![\w-])", re.ASCII)
        self.placeholder = re.compile(
            r"[$%]\(?[A-Za-z_]+\)?[s%]?|\$[A-Z_\d]+|\$\d|[$#]?[{<(\[].*|.*(?:\*\*\*|\.\.\.|…).*|[xX*•._-]+"
            r"|(?i:(?:your|my)[-_ ][a-z_ -]*|redacted|pass(?:word)?|secret|token)"
        )
        self.reference = re.compile(
            r"(?:~|\.{0,2})/[\w./~-]*|[A-Za-z]:\\.*|\w+://.*|[A-Z][A-Z\d]*(?:_[A-Z\d]+)*_[A-Z]+\d?|[\w.+-]+@[\w-]+\.[a-z.]+"
            r"|[A-Za-z_][\w-]{0,24}(?:[./][A-Za-z_][\w-]{0,24})*[./][A-Za-z_]+\d{0,3}|--?[a-z-]+|[\w.]*[(\[<{].*|.*[\]}>]"
            r"|_*[a-z]+\d{0,2}(?:_+[a-z]+\d{0,2})+"
        )
        self.technical = re.compile(words.TECHNICAL, re.IGNORECASE)
        self.about = re.compile(words.ABOUT)
        self.guarded = re.compile(words.GUARDED)
        self.public = re.compile(words.PUBLIC_CODES)
        self.key_kind = re.compile(words.KEY_KINDS)


_patterns = cache(_Patterns)


def occurrences(text: str, literal: str) -> Iterator[int]:
    position = text.find(literal)
    while position >= 0:
        yield position
        position = text.find(literal, position + len(literal))


def is_placeholder(value: str) -> bool:
    """$TOKEN, <password>, {key}, and whatever is masked already."""
    return bool(_patterns().placeholder.fullmatch(value[:200]))


def near_cues(text: str) -> Iterator[Found]:
    lower = text.replace("İ", "i").lower()  # The one letter whose lower case is longer.
    for rarest, cue, kind in _CUES:
        for start in occurrences(lower, cue) if rarest in lower and cue in lower else ():
            end = _end_of_cue(text, lower, start, cue)
            if end and (span := _value(text, lower, start, end, cue, kind)):
                yield *span, PASSWORD if kind == LOGIN or cue == "clave" else kind


def _end_of_cue(text: str, lower: str, start: int, cue: str) -> int | None:
    """None where the letters are only part of another word, or the word has its everyday meaning."""
    end = start + len(cue)
    if cue[0] >= "\u3000":
        return end
    patterns = _patterns()
    ending = patterns.ending.match(lower, end)
    if not ending or (cue.isascii() and ending[0] not in ("", "s", "n", "sdaten")):
        return None
    if ending[0] and cue in ("token", "key", "pass", "pin"):
        return None
    if cue in _AMBIGUOUS:
        before = lower[max(0, start - 40) : start].rpartition("\n")[2]
        around = before + lower[start : end + 40].partition("\n")[0]
        return ending.end() if patterns.guarded.search(around) and not patterns.public.search(before) else None
    joined = start and "a" <= lower[start - 1] < "\u3000" and lower[start - 1].isalpha() and not text[start].isupper()
    if joined and len(cue) <= 4 and cue != "card" and not patterns.key_kind.search(lower[max(0, start - 14) : start]):
        return None
    return ending.end()


def _value(text: str, lower: str, start: int, end: int, cue: str, kind: str) -> Span | None:
    patterns = _patterns()
    if kind == CARD:
        match = patterns.card.search(text, end, end + 60)
        return match.span() if match and _passes_luhn(match[0]) else None
    before = lower[max(0, start - 14) : start]
    plain_key = cue == "key" and not patterns.key_kind.search(before)
    if kind in (PASSWORD, KEY, PHRASE) and (match := patterns.assigned.match(text, end)):
        if plain_key and not (text[start:end] == "KEY" or before.endswith(("?", "&"))):
            return None
        if span := _assigned(text, match, KEY if cue in ("pass", "pwd") and not before.endswith("_") else kind, start):
            return span
    if text[end : end + 1] in "_.([\"')]" or (plain_key and not before.endswith(" ")):
        return _told_before(text, start, kind) if text[end : end + 2].strip() in ("", ".") else None
    stop = patterns.sentence_end.search(text, end, end + _REACH)
    limit = stop.start() if stop else end + _REACH
    if kind == LOCK:
        match = patterns.lock.search(lower, end, min(limit, end + 50))
        return match.span(1) if match and not any(sign in lower[end : match.start()] for sign in "=({*") else None
    if kind == LOGIN:
        return _pair(text, end, limit) or (_told(text, lower, end, limit, cue, kind) if cue[0] == "w" else None)
    return _told(text, lower, end, limit, cue, kind) or _told_before(text, start, kind)


def _assigned(text: str, match: re.Match[str], kind: str, start: int) -> Span | None:
    """NAME=value, "name": "value" and the like."""
    if value := match["quoted"]:
        if is_placeholder(value) or _patterns().reference.fullmatch(value) or value.lower() in _ORDINARY:
            return None
        is_label = " " in value and kind != PHRASE and (value[0].isupper() or "pass" in value.lower())
        return match.span("quoted") if (_is_random(value) if kind == KEY else not is_label) else None
    value = match["bare"]
    if "?" in text[max(0, start - 200) : start].rpartition(" ")[2]:
        value = value.partition("&")[0]
    value = value.rstrip(".):")
    span = match.start("bare"), match.start("bare") + len(value)
    if kind == KEY:
        return span if _is_random(value) else None
    is_setting = match["sign"] == "=" and text[start : match.start()].isupper()
    if is_setting and value.isalpha() and value.lower() not in _ORDINARY and not is_placeholder(value):
        return span
    return span if _is_password(value) and (kind != PHRASE or not value.isalpha()) else None


def _told(text: str, lower: str, end: int, limit: int, cue: str, kind: str) -> Span | None:
    """The value that the sentence goes on to give: straight after the cue, or after "is", a colon or the like."""
    patterns = _patterns()
    link = ""
    for number, word in enumerate(islice(patterns.word.finditer(text, end, limit), 12)):
        if word["link"]:
            link = word["link"]
            continue
        gap = lower[end : word.start()]
        if MASK in word[0] or word[0] == cue or any(sign in gap for sign in "[{<|"):
            return None
        if patterns.about.search(gap) and not (kind == PASSWORD and link in (":", "：") and _is_strong(word[0])):
            link = ""
            continue
        is_adjacent = number == 0 or bool(link)
        if link == "=" and not gap.startswith(" ") and number > 1:
            return None
        if span := _judge(text, word, cue, kind, link, is_adjacent):
            return span
        link = ""
    return None


def _judge(text: str, word: re.Match[str], cue: str, kind: str, link: str, is_adjacent: bool) -> Span | None:
    group = "quoted" if word["quoted"] else "bare"
    value, start = word[group].rstrip(".'"), word.start(group)
    span = start, start + len(value)
    if kind == CODE and is_adjacent and (codes := _patterns().codes.match(text, start)):
        return codes.span()
    if kind == KEY:
        return span if _is_random(value) and (is_adjacent or not value.islower()) and len(value) >= 12 else None
    if (kind == CODE or (cue == "passcode" and is_adjacent)) and (span_of_code := _code(text, start, cue, is_adjacent)):
        return span_of_code
    if kind in (CODE, LOGIN) or cue in ("pass", "pwd"):
        is_sure = bool(link) or cue == "clave" or (cue in ("pass", "pwd") and is_adjacent)
        is_mixed = not value.isdigit() and (len(value) >= 8 or not value.islower())
        return span if is_sure and is_mixed and _is_password(value) else None
    if is_adjacent and (phrase := _phrase(text, start, kind, link)):
        return phrase
    if _is_password(value) and (is_adjacent or not (value.isdigit() or value.islower()) or _ends_clause(text, span)):
        return span if is_adjacent or not (value.isdigit() and len(value) < 6) else None
    return span if link and _is_plain_password(text, span, link, group == "quoted") else None


def _code(text: str, start: int, cue: str, is_adjacent: bool) -> Span | None:
    match = _patterns().digits.match(text, start)
    if (
        not match
        or re.match(r"\d{4}-\d\d-\d\d$", match[0])
        or (len(match[0]) < 4 and cue not in ("cvv", "cvc", "安全码") and "combina" not in cue)
    ):
        return None
    is_year = len(match[0]) == 4 and match[0].startswith("20")
    return match.span() if is_adjacent or (cue != "pin" and not is_year and _ends_clause(text, match.span())) else None


def _is_plain_password(text: str, span: Span, link: str, is_quoted: bool) -> bool:
    """A password of letters only, as in: the password is sunflower."""
    value = text[span[0] : span[1]]
    lower = value.lower()
    if lower in _ORDINARY or "pass" in lower or is_placeholder(value) or _patterns().reference.fullmatch(value):
        return False
    if link in _WEAK_LINKS or _patterns().technical.fullmatch(value):
        return False
    if is_quoted:
        return not (" " in value and value[0].isupper())
    is_grammar = lower.endswith(_PARTICIPLES)
    is_word = len(value) >= 5 and value.replace("-", "").isalpha()
    is_qualified = len(value) >= 7 and text.startswith((" on ", " for ", " at "), span[1])
    is_last = text[span[1] : span[1] + 1] != "(" and _ends_clause(text, span)
    return is_word and not is_grammar and (is_last or is_qualified)


def _phrase(text: str, start: int, kind: str, link: str) -> Span | None:
    """Several words with no grammar between them."""
    match = _patterns().phrase.match(text, start)
    parts = re.split("[ ,-]+", match[0].lower()) if match else []
    if not match or _GRAMMAR.intersection(parts[:12]) or (parts[0] in _ORDINARY and parts[0] != "correct"):
        return None
    if kind == PHRASE:
        return match.span() if link or len(parts) >= 12 else None
    is_plain = match[0].islower() and "," not in match[0] and not parts[0].endswith(_PARTICIPLES)
    return match.span() if link not in _WEAK_LINKS and is_plain and _ends_clause(text, match.span()) else None


def _told_before(text: str, start: int, kind: str) -> Span | None:
    """As in: 4821 is the door code."""
    if kind not in (PASSWORD, CODE) or not re.search(r"[\d!]", text[max(0, start - 70) : start]):
        return None
    match = _patterns().before.search(text, max(0, start - 70), start)
    return match.span(1) if match and _is_password(match[1]) else None


def _pair(text: str, end: int, limit: int) -> Span | None:
    """A name and a password, with a slash or a colon between them."""
    match = _patterns().pair.search(text, end, min(limit, end + 100))
    value = match[1].rstrip(".") if match else ""
    if not match or not _is_password(value) or text[match.start() - 1] in "/~.:\"'":
        return None
    is_spaced = text[match.start(1) - 2 : match.start(1)] == "/ "
    is_strong = not (value.islower() or value.isupper()) and value[0].isalpha()
    return (match.start(1), match.start(1) + len(value)) if is_spaced or is_strong else None


def _ends_clause(text: str, span: Span) -> bool:
    return bool(_patterns().clause_end.match(text, span[1]))


def _is_password(value: str) -> bool:
    """Has a digit or a symbol, and is not a path, a variable, a date or a technical term."""
    patterns = _patterns()
    if len(value) < 4 or not re.search(r"\d|\w[!@#$%^&*+?]+\w|[a-z][A-Z].*!$", value):
        return False
    return not (is_placeholder(value) or patterns.reference.fullmatch(value) or patterns.technical.fullmatch(value))


def _is_strong(value: str) -> bool:
    return len(value) >= 8 and _is_password(value) and value not in (value.lower(), value.upper())


def _is_random(value: str) -> bool:
    if len(value) < 8 or not value.isascii() or " " in value or value.isdigit():
        return False
    if value.isalpha():
        return len(value) >= 20 and sum(map(str.isupper, value)) * 3 > len(value) > sum(map(str.isupper, value))
    return _is_password(value) and any(map(str.isalpha, value))


def _passes_luhn(number: str) -> bool:
    digits = [int(digit) for digit in reversed(number) if digit.isdigit()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0
