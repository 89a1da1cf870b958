"""Secrets that have no shape of their own, and are known by the words beside them."""

import re
from collections.abc import Iterator

from ..values import Span
from . import words
from .prose import Cue, means_of_access, value_after, value_before, value_in_note
from .scan import WIDE, Found, SecretScan, lazy, lower_case, text_before
from .values import (
    ORDINARY,
    QUOTED,
    is_made_of_words,
    is_password,
    is_placeholder,
    is_random,
    passes_luhn,
    stands_for_a_value,
)
from .words import ACCESS, CARD, KEY, LOGIN, OPENER, PASSWORD, PHRASE

# Each cue's highest character is looked for first: that is far quicker, and rules out whole scripts.
_CUES = [
    (max(cue), max(cue.split(), key=len), cue, kind) for kind, cues in words.CUES.items() for cue in cues.split("|")
]
_AMBIGUOUS = frozenset(words.AMBIGUOUS.split("|"))
_ASCII_ENDINGS = ("", "s", "n", "sdaten")
_NEVER_INFLECTED = ("token", "key", "pass", "pin")
_FIRST_WIDE = "\u3000"
_SHORT_CUE = 4

# How many characters are read, for each purpose.
_QUALIFIER_CHARS = 14
_TOPIC_CHARS = 40
_CARD_CHARS = 60
_URL_CHARS = 200
_CHARS_PER_STEP = 8
_TOPIC_STEPS = 2

_ENDING = lazy(rf"[^\W\d_{WIDE}]{{0,3}}+(?![^\W\d_{WIDE}])")  # password[s], парол[ями]
_ASSIGNED = lazy(
    r"""(?:_\w{1,12})?\\?["'\]*]{0,2}"""  # the rest of the name: password[_2"]
    r"(?P<sign>[ \t]{0,20}(?:=>|:=|[:=：](?![:=]))\*{0,2}(?!\*)[ \t]{0,20})"
    rf"""(?:{QUOTED}|(?P<bare>[^\s"'`\\,;{WIDE}]{{3,2000}}+))"""
)
_CARD_NUMBER = lazy(r"(?<![\w.-])[3-6]\d{3}(?:[ -]?\d){11,15}(?![\w-])", re.ASCII)  # 4111 1111 1111 1111
_CODE_FOLLOWS = lazy(r"""[_.(\["')\]]|-[a-z\d]{1,12}[-_]| +# |\Z""")  # token.id, libsecret-1-0, pass  # later
_TEST_RESULT = lazy(r"(?:(?<![^\n])|(?<=\\n)|(?<=--- )|(?<=X))PASS:? ")  # PASS: test_2, --- PASS: TestV2
_GUARDED = lazy(words.GUARDED)
_PUBLIC_CODE = lazy(words.PUBLIC_CODES)
_KEY_KIND = lazy(words.KEY_KINDS)
_PUBLIC_KEY_KIND = lazy(words.PUBLIC_KEY_KINDS)
_SIGNING_KEY_KIND = lazy(words.SIGNING_KEY_KINDS)
_FINGERPRINT = lazy(r"(?:0x)?[\dA-Fa-f]{8,40}")
_NAMED = lazy(words.NAMED)


def near_cues(scan: SecretScan) -> Iterator[Found]:
    vocabulary = lower_case(scan.vocabulary)
    for rarest, longest, word, kind in _CUES:
        for start in scan.occurrences(word, scan.lower) if rarest in vocabulary and longest in vocabulary else ():
            end = start + len(word) if kind == ACCESS else _end_of_cue(scan, start, word)
            cue = Cue(scan, word, kind, start, end or 0)
            if end and (span := _value(cue)) and not (kind == KEY and _is_only_a_name(cue, span)):
                yield *span, PASSWORD if kind in (LOGIN, OPENER, ACCESS) or word == "clave" else kind


def _end_of_cue(scan: SecretScan, start: int, word: str) -> int | None:
    """Where a cue word ends.

    None where the letters are only part of another word, or the word has its everyday meaning.
    """
    if word[0] >= _FIRST_WIDE:
        return start + len(word)
    ending = _ENDING().match(scan.lower, start + len(word))
    if not ending or (ending[0] and word in _NEVER_INFLECTED) or (word.isascii() and ending[0] not in _ASCII_ENDINGS):
        return None
    if word in _AMBIGUOUS:
        return ending.end() if _guards_something(scan, start, ending.end()) else None
    previous = text_before(scan.lower, start, 1)
    ends_a_word = previous.isalpha() and previous < _FIRST_WIDE and not scan.text[start].isupper()
    # "apikey" and "mastercard" count; "monkey" and "spin" do not.
    if ends_a_word and len(word) <= _SHORT_CUE and word != "card" and not _names_a_credential(scan, start):
        return None
    return ending.end()


def _guards_something(scan: SecretScan, start: int, end: int) -> bool:
    """Whether the sentence is about access, as in "the door code", but not "exit code"."""
    scan.spend(_TOPIC_STEPS)
    before = text_before(scan.lower, start, _TOPIC_CHARS).rpartition("\n")[2]
    around = before + scan.lower[start : end + _TOPIC_CHARS].partition("\n")[0]
    return bool(_GUARDED().search(around)) and not _PUBLIC_CODE().search(before)


def _names_a_credential(scan: SecretScan, start: int) -> bool:
    return bool(_KEY_KIND().search(text_before(scan.lower, start, _QUALIFIER_CHARS)))


def _is_only_a_name(cue: Cue, span: Span) -> bool:
    """Whether the value only names a key or token.

    Most keys and tokens in technical talk open nothing, and a secret's name is not the secret.
    """
    scan, value = cue.scan, cue.scan.text[span[0] : span[1]]
    scan.spend(_TOPIC_STEPS)
    before, gap = text_before(scan.lower, cue.start, _TOPIC_CHARS).rpartition("\n")[2], scan.lower[cue.end : span[0]]
    if cue.word not in ("key", "token", "secret") or any(network in before for network in words.NETWORKS):
        return False
    if cue.word != "secret" and _PUBLIC_KEY_KIND().search(before):
        return True
    if _SIGNING_KEY_KIND().search(before) and _FINGERPRINT().fullmatch(value):
        return True
    # "The deploy token is X" gives the token. "Use the spacing token X" only says which one.
    says_which = _NAMED().search(gap) or (gap == " " and not _names_a_credential(scan, cue.start))
    is_any_key = cue.word == "key" and not _names_a_credential(scan, cue.start)
    return bool(says_which or is_any_key) and is_made_of_words(value)


def _value(cue: Cue) -> Span | None:
    text = cue.scan.text
    if cue.kind == CARD:
        cue.scan.spend(_CARD_CHARS // _CHARS_PER_STEP)
        match = _CARD_NUMBER().search(text, cue.end, cue.end + _CARD_CHARS)
        return match.span() if match and passes_luhn(match[0]) else None
    if cue.kind == ACCESS:
        return means_of_access(cue)
    if cue.word == "pass" and _TEST_RESULT().match(text, cue.start):
        return None
    previous = text_before(text, cue.start, 1)
    is_any_key = cue.word == "key" and not _names_a_credential(cue.scan, cue.start)
    if cue.kind in (PASSWORD, KEY, PHRASE) and (match := _ASSIGNED().match(text, cue.end)):
        cue.scan.spend(1 + len(match[0]) // _CHARS_PER_STEP)
        if is_any_key and not (text[cue.start : cue.end] == "KEY" or previous in ("?", "&")):
            return None
        # A bare "pass" or "pwd" is seldom a password, so its value must look random.
        if span := _assigned(cue, match, KEY if cue.word in ("pass", "pwd") and previous != "_" else cue.kind):
            return span
    if text.startswith(("'s ", "’s "), cue.end):
        return value_after(cue._replace(end=cue.end + len("'s")))
    if _CODE_FOLLOWS().match(text, cue.end) or (is_any_key and previous != " "):
        return value_before(cue) if text[cue.end : cue.end + 2].strip() in ("", ".") else None
    return value_after(cue) or value_before(cue) or (None if is_any_key else value_in_note(cue))


def _assigned(cue: Cue, match: re.Match[str], kind: str) -> Span | None:
    """The secret in NAME=value, "name": "value" and the like."""
    text = cue.scan.text
    if value := match["quoted"]:
        if stands_for_a_value(value) or value.lower() in ORDINARY:
            return None
        is_label = " " in value and kind != PHRASE and (value[0].isupper() or "pass" in value.lower())
        return match.span("quoted") if (is_random(value) if kind == KEY else not is_label) else None
    is_in_query = "?" in text_before(text, cue.start, _URL_CHARS).rpartition(" ")[2]
    value = (match["bare"].partition("&")[0] if is_in_query else match["bare"]).rstrip(".):")
    span = match.start("bare"), match.start("bare") + len(value)
    if kind == KEY:
        return span if is_random(value) else None
    is_setting = match["sign"] == "=" and text[cue.start : match.start()].isupper()
    if is_setting and value.isalpha() and value.lower() not in ORDINARY and not is_placeholder(value):
        return span
    return span if is_password(value) and (kind != PHRASE or not value.isalpha()) else None
