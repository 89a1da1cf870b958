"""The ways to read a memory file that is not UTF-8, for a repair to choose from."""

import re
from contextlib import suppress

MIXED = "UTF-8 mixed with cp1252"
"""Hermes' own file, into which another program has pasted or appended a few bytes."""
# What editors and shells save. A store is too short to tell these from all the others that chardet knows.
_SAVED_BY_EDITORS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
    *(f"cp{page}" for page in (874, 932, 949, *range(1250, 1259))),
    *("gb18030", "big5", "euc-jp", "mac-roman"),
)
_STRAY_BYTES = re.compile("[\udc80-\udcff]+")
_SEPARATOR_LINE = re.compile(r"^§\s*$", re.MULTILINE)


def likely_encodings(raw: bytes) -> list[str]:
    """The encodings that can read all of it, likeliest first. Only a reader of the language can be sure."""
    import chardet  # Slow to import, and a sound file never comes here.

    guesses = chardet.detect_all(raw, ignore_threshold=True, compat_names=False, include_encodings=_SAVED_BY_EDITORS)
    names = [name for guess in guesses if (name := guess["encoding"])]
    readable = []
    for name in (MIXED, *names) if _is_damaged_utf8(raw) else names:
        with suppress(UnicodeError):
            decode(raw, name)
            readable.append(name)
    return readable


def decode(raw: bytes, encoding: str) -> str:
    """Like `bytes.decode`, which does not know MIXED."""
    if encoding != MIXED:
        return raw.decode(encoding)
    text = raw.decode("utf-8", "surrogateescape")
    return _STRAY_BYTES.sub(lambda stray: stray[0].encode("utf-8", "surrogateescape").decode("cp1252"), text)


def _is_damaged_utf8(raw: bytes) -> bool:
    """Whether UTF-8 holds stray bytes. chardet names one encoding for a whole file, which would garble the rest."""
    sound = raw.decode("utf-8", "ignore")
    strays, non_ascii = len(raw) - len(sound.encode()), sum(not character.isascii() for character in sound)
    return strays > 0 and b"\0" not in raw and (non_ascii >= strays or bool(_SEPARATOR_LINE.search(sound)))
