"""Secrets in a written note, where a made-up word stands out as it would not among the names in source code."""

import re

from ..values import Span
from . import words
from .prose import Cue
from .scan import MASK, behind, lazy
from .values import ORDINARY, is_placeholder, is_technical
from .words import CODE, KEY, PASSWORD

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
_ABOUT = lazy(words.ABOUT)
_USER_NAMED = lazy(r"(?:user|login|benutzer|usuario|логин)\w{0,4}:? \S+, ?\Z")


def told_in_a_note(cue: Cue) -> Span | None:
    if cue.kind not in (PASSWORD, KEY) and not (cue.kind == CODE and cue.word.endswith("授权码")):
        return None
    text = cue.scan.text
    lead = behind(text, cue.start, _LINE_CHARS).rpartition("\n")[2]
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
