"""Token figures, each of which says where it came from."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

TokenCounter = Callable[[str], int]


class Basis(StrEnum):
    REPORTED = "reported"
    COUNTED = "counted"
    ESTIMATED = "estimated"


@dataclass(frozen=True, slots=True)
class Tokens:
    value: int
    basis: Basis


_IDEOGRAPHS = re.compile("[\u2e80-\u9fff\uac00-\ud7af\uf900-\ufaff\uff00-\uffef]+")


def estimate_tokens(text: str) -> int:
    """Approximate o200k without its vocabulary. A character costs more in some scripts than in others."""
    if text.isascii():
        return rough_tokens(text)
    ascii_chars = len(text.encode("ascii", "ignore"))
    ideographs = sum(map(len, _IDEOGRAPHS.findall(text)))
    others = len(text) - ascii_chars - ideographs
    return max(1, round(ascii_chars / 4 + ideographs * 0.75 + others * 0.32))


def rough_tokens(text: str) -> int:
    """Hermes' own estimate, for predicting what Hermes will decide."""
    return (len(text) + 3) // 4
