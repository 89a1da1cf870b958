"""Lines of output, those that must stay, and the text that is left when others go."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import filterfalse, pairwise

from ..display import plural
from .repetition import OFTEN, Repetition
from .signals import Signals, is_routine

_MOST_DETAIL = 25
_ERRORS_WITH_CONTEXT = 20
_WARNINGS_WITH_SOURCE = 2
_SMALLEST_GAP = 40
_SOURCE_QUOTE = re.compile(r" *+\d*+ *+\|(?: |$)| *+[\^~]++ *+$")


class OutputLines:
    """An output's lines, and what is worked out about them on demand."""

    def __init__(self, lines: Sequence[str], *, separate: bool = False) -> None:
        """With `separate`, the lines are whole records, so none is the context of another."""
        self.lines = lines
        self.separate = separate

    @cached_property
    def signals(self) -> Signals:
        return Signals(self.lines)

    @cached_property
    def repetition(self) -> Repetition:
        return Repetition(self.lines)

    @cached_property
    def faults(self) -> set[int]:
        return self.signals.errors | self.signals.warnings | self.signals.failures()

    @cached_property
    def essential(self) -> set[int]:
        """Every error, warning and failure, with the lines that explain it."""
        errors = self.signals.errors
        essential = self.faults - self._repeated_faults()
        if self.separate:
            return essential
        shown: set[str] = set()
        seen: Counter[bytes] = Counter()
        for number in sorted(n for n in essential if n - 1 not in essential or n + 1 not in essential):
            shape = self.repetition.shapes[number]
            seen[shape] += 1
            # In a log the lines around an error are other events. Elsewhere they often name the case that failed.
            if number in errors and seen[shape] <= (1 if b"\0" in shape else _ERRORS_WITH_CONTEXT):
                around = (n for n in (number - 1, number + 1, *self.block_around(number)) if 0 <= n < len(self.lines))
                essential.update(n for n in around if not is_routine(self.lines[n]))
            for detail in self.details_of(number):
                line = self.lines[detail]
                if line not in shown and (number in errors or not _SOURCE_QUOTE.match(line)):
                    shown.add(line)
                    essential.add(detail)
        return essential

    def _repeated_faults(self) -> set[int]:
        """Log lines that many others repeat word for word, but for the time. The first and the last stay."""
        same: dict[bytes, list[int]] = {}
        for number in sorted(self.faults):
            line, before = self.repetition.untimed[number], self.repetition.untimed[number - 1]
            if b"\0" in line or line == before:
                same.setdefault(line, []).append(number)
        return {number for group in same.values() if len(group) >= OFTEN for number in group[1:-1]}

    def quoted_source(self) -> set[int]:
        """The code that a compiler quotes under its later warnings. Each warning names its own line."""
        later = sorted(self.signals.warnings)[_WARNINGS_WITH_SOURCE:]
        return {n for number in later for n in self.details_of(number) if _SOURCE_QUOTE.match(self.lines[n])}

    def details_of(self, number: int) -> Iterator[int]:
        """The lines indented under this one."""
        depth = _indent(self.lines[number])
        for detail in range(number + 1, min(number + 1 + _MOST_DETAIL, len(self.lines))):
            line = self.lines[detail]
            if line.strip() and _indent(line) <= depth and not _SOURCE_QUOTE.match(line):
                return
            yield detail

    def block_around(self, number: int) -> range:
        """The record or section that an indented line is part of, if that is short."""
        depth = _indent(self.lines[number])
        above = range(number - 1, max(-1, number - _MOST_DETAIL), -1) if depth else ()
        start = next((n for n in above if self.lines[n].strip() and _indent(self.lines[n]) < depth), None)
        if start is None:
            return range(0)
        end = max(self.details_of(start), default=start)
        return range(start, end + 1 if end - start < _MOST_DETAIL else start + 1)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def gaps_in(lines: Sequence[str], dropped: Collection[int]) -> list[range]:
    """Runs of dropped lines, without those too short to be worth a mark."""
    kept = [-1, *filterfalse(dropped.__contains__, range(len(lines))), len(lines)]
    runs = (range(before + 1, after) for before, after in pairwise(kept) if after - before > 1)
    return [run for run in runs if len(run) + sum(map(len, lines[run.start : run.stop])) >= _SMALLEST_GAP]


def with_marks(
    lines: Sequence[str], dropped: Collection[int], noun: str = "line", quote: str = "", faults: Collection[int] = ()
) -> list[str]:
    """The lines that stay, with a mark for each gap.

    A mark counts the `faults` behind it, so that what is left does not look healthier than the whole.
    """
    kept: list[str] = []
    position = 0
    for gap in gaps_in(lines, dropped):
        hidden = sum(map(faults.__contains__, gap))
        among = f", {hidden:,} repeating a failure or warning above" if hidden else ""
        kept += [*lines[position : gap.start], f"{quote}[… {plural(len(gap), noun)}{among}]{quote}"]
        position = gap.stop
    return [*kept, *lines[position:]]
