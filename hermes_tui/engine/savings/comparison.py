"""A result before and after a cut, line by line."""

from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass

from ..pruning.wrapping import unwrap
from ..values import Span


@dataclass(frozen=True)
class Side:
    result: str
    """As Hermes sends it."""
    text: str
    """Out of its JSON wrapping."""
    tokens: int
    own: tuple[Span, ...]
    """The stretches of `text` that the other side lacks."""


@dataclass(frozen=True)
class BeforeAndAfter:
    id: str
    title: str
    before: Side
    after: Side


def readable(result: str) -> str:
    wrapped = unwrap(result)
    status = "" if wrapped.exit_code is None else f"\n[exit code {wrapped.exit_code}]"
    return wrapped.text.replace("\r\n", "\n") + status + wrapped.trailer


def differences(before: str, after: str) -> tuple[tuple[Span, ...], tuple[Span, ...]]:
    """The stretches that each side alone has.

    A cut keeps lines in their order, so one pass matches them. difflib is quadratic on repetitive logs.
    """
    old, new = before.split("\n"), after.split("\n")
    places = defaultdict(list)
    for number, line in enumerate(old):
        places[line].append(number)
    kept_old, kept_new, position = set(), set(), 0
    for number, line in enumerate(new):
        found = places.get(line, [])
        if (index := bisect_left(found, position)) < len(found):
            position = found[index] + 1
            kept_old.add(found[index])
            kept_new.add(number)
    return _spans_outside(old, kept_old), _spans_outside(new, kept_new)


def _spans_outside(lines: list[str], kept: set[int]) -> tuple[Span, ...]:
    spans: list[Span] = []
    offset = 0
    for number, line in enumerate(lines):
        if number not in kept:
            start = spans.pop()[0] if spans and spans[-1][1] == offset - 1 else offset
            spans.append((start, offset + len(line)))
        offset += len(line) + 1
    return tuple(spans)
