"""A pass over one text in search of secrets, with a limit on the work that it may take."""

import re
from collections.abc import Callable, Iterator
from functools import cache, partial

MASK = "********"
Found = tuple[int, int, str]

WIDE = "\u3000-\u9fff\uac00-\ud7af\uff00-\uffef"
"""The scripts that are written without spaces, for a character class."""

# A step is a few microseconds. Counting steps rather than time keeps the result the same on every run.
MOST_STEPS = 1_000_000
_LONGEST_LITERAL = 40


class TooMuchWorkError(Exception):
    """The text has more possible secrets than can be looked at in a few seconds."""


class SecretScan:
    """One text under search. Detectors take their leads from `start:end`, and may read on either side of it."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.lower = lower_case(text)
        self.start = self.end = 0
        self.vocabulary = ""
        """The words of the block, each once. Words repeat, so this rules a literal out sooner than the text."""
        self._steps_left = MOST_STEPS

    def move_to(self, start: int, end: int) -> None:
        self.start, self.end = start, end
        self.vocabulary = " ".join(set(self.text[start : end + _LONGEST_LITERAL].split()))

    def spend(self, steps: int) -> None:
        self._steps_left -= steps
        if self._steps_left < 0:
            raise TooMuchWorkError

    def occurrences(self, literal: str, within: str) -> Iterator[int]:
        """Each position of a literal in the block. `within` is `text` or `lower`."""
        stop = self.end + len(literal) - 1
        position = within.find(literal, self.start, stop)
        while position >= 0:
            self.spend(1)
            yield position
            position = within.find(literal, position + len(literal), stop)


def lazy(pattern: str, flags: int = 0) -> Callable[[], re.Pattern[str]]:
    """A pattern that is compiled on first use. Most texts need few of them, and wide ranges compile slowly."""
    return cache(partial(re.compile, pattern, flags))


def lower_case(text: str) -> str:
    """The text in lower case, at the same length: İ is the one letter whose lower case is longer."""
    return text.replace("İ", "i").lower()


def text_before(text: str, position: int, length: int) -> str:
    return text[max(0, position - length) : position]
