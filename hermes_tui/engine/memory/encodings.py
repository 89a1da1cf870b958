"""Works out how a text file that is not plain UTF-8 was saved."""

import codecs
import re
import unicodedata
from contextlib import suppress

from .format import split_entries

MIXED = "UTF-8 mixed with cp1252"
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
# On a tie the earlier one wins.
_LEGACY = ("cp1252", "cp1251", "gbk", "cp1250", "big5", "cp932", "cp949", "mac-roman", "gb18030")
# For each multi-byte encoding, the two-byte codes of its punctuation and its everyday characters.
_EVERYDAY = {
    "gbk": ((0xA1A1, 0xA3FE), (0xB0A1, 0xD7F9)),
    "gb18030": ((0xA1A1, 0xA3FE), (0xB0A1, 0xD7F9)),
    "big5": ((0xA140, 0xC67E),),
    "cp932": ((0x8140, 0x8396), (0x889F, 0x9872)),
    "cp949": ((0xA1A1, 0xA3FE), (0xB0A1, 0xC8FE)),
}
_SAMPLE_CHARS = 20_000
_SPACED_IDEOGRAPHS = re.compile("[\u4e00-\u9fff] [\u4e00-\u9fff]")
_SIGN_IN_WORD = re.compile(r"[§€£©][^\W\d]")
_ESCAPED_BYTES = re.compile("[\udc80-\udcff]+")


def unicode_encoding(raw: bytes) -> str | None:
    """UTF-16 or UTF-32, known by its mark or by where its zero bytes fall."""
    if marked := next((name for mark, name in _MARKS.items() if raw.startswith(mark)), None):
        return marked
    even, odd = raw[::2].count(0), raw[1::2].count(0)
    if len(raw) % 2 == 0 and max(even, odd) > max(2 * min(even, odd), len(raw) // 50, 1):
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def likely_encodings(raw: bytes) -> list[str]:
    """The encodings that can read all of it, likeliest first. Only a reader of the language can be sure."""
    wide = unicode_encoding(raw)
    readings = {}
    for name in (wide,) if wide else (*_LEGACY, MIXED):
        with suppress(UnicodeError):
            readings[name] = decode(raw, name)[:_SAMPLE_CHARS]
    if wide:
        return list(readings)
    return sorted(readings, key=lambda name: -_plausibility(readings[name], name))


def decode(raw: bytes, encoding: str) -> str:
    if encoding != MIXED:
        return raw.decode(encoding)
    text = raw.decode("utf-8", "surrogateescape")
    return _ESCAPED_BYTES.sub(lambda stray: stray[0].encode("utf-8", "surrogateescape").decode("cp1252"), text)


def _plausibility(text: str, encoding: str) -> float:
    """A separator that comes out right is strong evidence, as § has different bytes in most encodings."""
    if encoding in _EVERYDAY:
        marks = [_is_everyday(character, encoding) for character in text if not character.isascii()]
        # Korean reads as everyday Chinese too, but Chinese has no spaces between its words.
        marks += [False] * len(_SPACED_IDEOGRAPHS.findall(text))
    else:
        marks = [_is_natural(word) for word in text.split() if not word.isascii() and word != "§"]
    separators = len(split_entries(text))
    return (sum(marks) / len(marks) if marks else 1.0) + 2 * (1 - 1 / max(separators, 1))


def _is_everyday(character: str, encoding: str) -> bool:
    code = int.from_bytes(character.encode(encoding, "ignore"))
    return any(low <= code <= high for low, high in _EVERYDAY[encoding])


def _is_natural(word: str) -> bool:
    """Misread bytes give symbols inside words, mixed scripts and stray capitals."""
    letters = [character for character in word if character.isalpha()]
    scripts = {unicodedata.name(letter, "?").split()[0] for letter in letters}
    signs = [character for character in word if not character.isascii() and not character.isalpha()]
    spelling = "".join(letters)
    if len(scripts) > 1 or _SIGN_IN_WORD.search(word) or any(sign not in "§°€£«»¿¡‘’“”„–—…•·×№©®™" for sign in signs):
        return False
    if len(letters) > 1 and not (spelling[1:].islower() or spelling.isupper()):
        return False
    accented = sum(not letter.isascii() for letter in letters)
    return scripts != {"LATIN"} or accented <= max(1, len(letters) * 0.6)
