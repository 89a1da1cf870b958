"""Token figures, each of which says where it came from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum

TokenCounter = Callable[[str], int]


class Basis(StrEnum):
    """Where a token figure came from."""

    REPORTED = "reported"
    COUNTED = "counted"
    ESTIMATED = "estimated"


@dataclass(frozen=True, slots=True)
class Tokens:
    value: int
    basis: Basis


@dataclass(frozen=True, slots=True)
class Counts:
    """The sizes of a batch of texts, in their order."""

    values: tuple[int, ...]
    basis: Basis

    def tokens(self, index: int) -> Tokens:
        return Tokens(self.values[index], self.basis)

    @property
    def total(self) -> Tokens:
        return Tokens(sum(self.values), self.basis)


# Each byte of UTF-8 is mapped to its kind. Beyond ASCII, a character's first byte tells its script.
_BYTES_OF_KIND: dict[str, Sequence[int]] = {
    "a": range(ord("a"), ord("z") + 1),
    "A": range(ord("A"), ord("Z") + 1),
    "0": b"0123456789",
    " ": b" \t",
    "\n": b"\r\n",
    "+": range(0x80, 0xC0),  # continuation bytes
    "L": range(0xC0, 0xCE),  # accented Latin
    "C": range(0xD0, 0xD4),  # Cyrillic
    "G": (0xCE, 0xCF, *range(0xD4, 0xE2)),  # Greek, Hebrew, Arabic, and the scripts of South and Southeast Asia
    "S": (0xE2,),  # punctuation, symbols and box drawing
    "K": (0xE3, 0xEF),  # kana and full-width forms
    "H": range(0xE4, 0xEA),  # Han
    "O": range(0xEA, 0xEF),  # Hangul
    "E": range(0xF0, 0x100),  # emoji
}
_KIND_OF_BYTE = {byte: ord(kind) for kind, members in _BYTES_OF_KIND.items() for byte in members}
_KINDS = bytes(_KIND_OF_BYTE.get(byte, ord(".")) for byte in range(256))
# Tokens per occurrence, fitted to o200k by least squares. Most tokens begin where one kind meets another.
_ASCII_COSTS = (
    *((b"a", 0.17), (b"A", 0.38), (b"0", 0.64), (b".", 0.17), (b"a ", 0.36), (b"aA", 0.47), (b"a0", 0.61)),
    *((b".a", 0.86), (b" .", 0.77), (b" 0", 1.63), (b"  a", 1.1), (b"  .", 0.84)),
)
_SCRIPT_COSTS = (
    *((b"L", 1.27), (b"C", 0.33), (b"G", 0.43), (b"K", 0.66), (b"H", 1.0), (b"O", 0.8), (b"E", 2.0), (b"S", 0.66)),
    (b"S++" * 8, -4.3),  # A ruled line is cheap.
)
_SAMPLES, _SAMPLE_CHARS = 32, 509


def estimate_tokens(text: str) -> int:
    """Approximate o200k without its vocabulary. A long text is judged by evenly spread samples."""
    step = len(text) // _SAMPLES
    sample = text if step <= _SAMPLE_CHARS else "".join(text[i : i + _SAMPLE_CHARS] for i in range(0, len(text), step))
    if not sample:
        return 0
    kinds = sample.encode("utf-8", "replace").translate(_KINDS)
    costs = _ASCII_COSTS if sample.isascii() else _ASCII_COSTS + _SCRIPT_COSTS
    tokens = sum(kinds.count(pattern) * cost for pattern, cost in costs)
    # Even white space costs something.
    return max(1, round(tokens * len(text) / len(sample)), len(text) // 64)


def rough_tokens(text: str) -> int:
    """Hermes' own estimate, for predicting what Hermes will decide."""
    return (len(text) + 3) // 4
