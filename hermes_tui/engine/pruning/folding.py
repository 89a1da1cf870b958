"""Folds routine and repeated lines, and recognises a plain success."""

import re

from .lines import OutputLines, with_marks
from .repetition import OFTEN
from .signals import is_routine

_FEWEST_REPEATS = 20
_EDGE = 2
_FEW_UNUSUAL = 40

_PROGRESS = re.compile(r"\d ?%|\d/\d")
_VERDICT = re.compile(
    r"=* ?\d+ passed(?:, \d+ deselected)? in [\d.]+s.*|test result: ok\. .*|Ran \d+ tests? in .*|OK|PASS|ok\s+\S+\s.*"
    r"|[#ℹ] (?:tests|pass|fail) \d+|(?:Test Suites|Tests|Test Files):? +\d+ passed.*|\d+ passing .*"
    r"|Finished .*target\(s\).*|Successfully (?:installed|built) .*"
)
_PREAMBLE = re.compile(
    r"|-+|=+ test session starts =+|(?:platform|cachedir:|rootdir:|configfile:|plugins:|testpaths:|asyncio:) .*"
    r"|(?:collecting \.\.\. )?collected \d+ items?|running \d+ tests?|Running (?:unittests|tests/).*|Doc-tests \S+"
    r"|TAP version \d+|1\.\.\d+|[#ℹ] (?:suites \d+|(?:cancelled|skipped|todo) 0|duration_ms .*)|Ran all test suites\."
    r"|(?:Snapshots|Time): .*|Looking in \w+: .*|Installing collected packages: .*"
)


def without_redraws(text: str) -> str:
    """Fold progress that was redrawn.

    A line that was drawn over and over keeps its last state, and any earlier one that reported something.
    """
    lines = text.replace("\r\n", "\n").split("\n")
    for number, line in enumerate(lines):
        if "\r" in line:
            states = line.rstrip("\r").split("\r")
            redrawn = OutputLines(states)
            earlier = {n for n in range(len(states) - 1) if _PROGRESS.search(states[n][:200])}
            dropped = earlier - redrawn.signals.errors - redrawn.signals.warnings if len(earlier) >= OFTEN else set()
            lines[number] = "\n".join(with_marks(states, dropped))
    return "\n".join(lines)


def routine_lines(text: OutputLines) -> set[int]:
    return {number for number, line in enumerate(text.lines) if is_routine(line)}


def verdict(text: OutputLines, routine: set[int]) -> str | None:
    """A run's outcome on one line, if the output is only routine and the tool's own word that all went well."""
    if text.faults:
        return None
    verdicts = []
    for number, line in enumerate(text.lines):
        if number in routine:
            continue
        if len(line := line.strip()) < 2000 and _VERDICT.fullmatch(line):
            verdicts.append(line.strip("= "))
        elif not _PREAMBLE.fullmatch(line):
            return None
    return "; ".join(verdicts) or None


def foldable(text: OutputLines, routine: set[int], spare: set[int]) -> set[int]:
    """Those of the spare lines that can go without losing anything unusual."""
    count = len(text.lines)
    if len(text.essential) >= count:
        return set()
    repeated = text.repetition.repeated() & spare
    if len(repeated) < _FEWEST_REPEATS:
        repeated = set()
    dropped = repeated | (text.quoted_source() & spare)
    if len(routine) >= OFTEN:
        dropped |= routine - {min(routine), max(routine)}
    if not dropped:
        return dropped
    if count - len(dropped) <= max(_FEW_UNUSUAL, count // 10):
        dropped -= _context_of_unusual(text, dropped, routine) - routine
    return dropped - text.essential - {*range(_EDGE), *range(count - _EDGE, count)}


def _context_of_unusual(text: OutputLines, dropped: set[int], routine: set[int]) -> set[int]:
    """The lines to keep around the unusual ones.

    A rare line often makes sense only with its record, or with the line before it.
    """
    context: set[int] = set()
    for number in set(range(len(text.lines))) - dropped - routine:
        context.update(text.block_around(number))
        if text.repetition.frequency(number) < OFTEN:
            context.add(number - 1)
    return context
