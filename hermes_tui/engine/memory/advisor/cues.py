"""Looks for a kind of cue in every language at once, because entries mix them."""

import re
from functools import cache

from ...values import Span
from .languages.chinese import CHINESE
from .languages.english import ENGLISH
from .languages.french import FRENCH
from .languages.german import GERMAN
from .languages.portuguese import PORTUGUESE
from .languages.russian import RUSSIAN
from .languages.spanish import SPANISH

SPACED = (ENGLISH, GERMAN, SPANISH, PORTUGUESE, FRENCH, RUSSIAN)
UNSPACED = (CHINESE,)
IDEOGRAPHS = "\u3400-\u9fff"
_LETTER = rf"[^\W{IDEOGRAPHS}]"


@cache
def cue_pattern(name: str, ascii_only: bool = False) -> re.Pattern[str]:
    spaced = "|".join(getattr(language, name) for language in SPACED if not (ascii_only and language is RUSSIAN))
    pattern = f"(?<!{_LETTER})(?:{spaced})(?!{_LETTER})".replace("~", r"\w*")
    return re.compile(
        pattern if ascii_only else "|".join((pattern, *(getattr(language, name) for language in UNSPACED)))
    )


def find_cues(name: str, lower: str) -> tuple[Span, ...]:
    """Where the text has a cue of one kind. `name` is a field of Language."""
    return tuple(match.span() for match in cue_pattern(name, lower.isascii()).finditer(lower))
