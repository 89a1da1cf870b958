"""Which lines of a run or a log may go at all. Any other line could be data, and stays whatever printed it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from .commands import FEW_LINES, OutputKind

_LEAST_PROGRAM_LOG = 6000
"""Characters. A script may well give its results through a logger, and a short list of them is wanted whole."""
_LOOKED_AT = 300
_LONGEST_MESSAGE = 1000

_TEST_RUNNER = re.compile(
    r"^(?:=+ test session starts|=* ?\d+ (?:passed|failed)\b.* in [\d.]+s|test result: |Ran \d+ tests? in "
    r"|[#ℹ] tests \d| *Test(?:s| Suites| Files):? +\d+ (?:passed|failed)| *\d+ pass(?:ing|ed) \(|--- (?:PASS|FAIL): "
    r"|Running migrations:)",
    re.MULTILINE,
)
_RUNNER = re.compile(
    rf"{_TEST_RUNNER.pattern}|^(?:\[INFO\] BUILD |make(?:\[\d+\])?: "
    r"| *Finished .*target\(s\)|Successfully (?:installed|built) |Reading package lists|Preparing to unpack )",
    re.MULTILINE,
)
_TICK = re.compile(r"\s*(?:[✓✔√]|\[PASS\]|PASS:) |.*\.\.\. (?:ok|OK)$")
_VALUE = re.compile(r"\d\D+\d|://")
# A second number on a line that ends in "ok" is a value.
_STEP = re.compile(
    r"(?!.*\d\D+\d)(?:[^\s,|]+ ){1,6}(?:ok|OK|done|passed)\.?$"
    r"|\S+\.(?:m?js|css|map|html|wasm) +[\d.,]+ ?[kKM]?i?B\b|#\d+ (?:DONE|CACHED|sha256:|extracting |transferring )"
)
_FRAME = re.compile(r"\s+at \S.*:\d+\)?$")

_TIME = r"(?:(?:\d{4}[-/]\d\d[-/]\d\d[T ]|(?:\w{3} )?[A-Z][a-z]{2} [ \d]\d |[IWEF]\d{4} )?\d\d:\d\d:\d\d[\d.,:+Z-]*+)"
_LEVEL = r"(?:TRACE|DEBUG|INFO|NOTICE|LOG|WARN|WARNING|ERROR|CRITICAL|FATAL)\b"
_SERVICE = r"(?:[\w.-]+ +\| )?"
_REQUEST = r'.{0,120}"(?:GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS) \S+ HTTP/[\d.]+" \d{3}'
# A comma or a tab after the time makes it a row of a table.
_SURELY_LOGGED = re.compile(
    rf"{_SERVICE}(?:\[?{_TIME}\]? [^\t,]{{0,40}}?\b(?i:{_LEVEL})[\]: ]|\[?{_LEVEL}[\]: ])|{_REQUEST}"
)
_LOGGED = re.compile(
    rf"{_SURELY_LOGGED.pattern}|{_SERVICE}(?:\[?{_TIME}\]?|\[ *\d+\.\d{{6}}\]) "
    r"(?:[^\t]*? )?[A-Za-z]{2,}:? [^\t]*[A-Za-z]{2}"
    rf'|{_SERVICE}(?=.*\b(?:level|severity|lvl)"?[=:]).*\b(?:msg|message|event)"?[=:]'
)
_TABLE_RULE = re.compile(r"^[ +|]?-{2,}(?:[ +|]+-{2,})+[+|]? *$", re.MULTILINE)

_DURATION = r"\d[\d.]* ?(?:[mµun]?s|secs?|seconds)\b"
_TOOK = re.compile(rf"\({_DURATION}\)")
# When, how long, and in which process or request: a log gives these whatever happened.
_INCIDENTAL = re.compile(
    rf"{_TIME}|^\[ *\d+\.\d{{6}}\]|{_DURATION}|\[\d+\]:|\b(?i:worker|thread|process|pool|exec)[-_]?\d+"
    r"|\b(?i:time|timestamp|ts|pid|duration\w*|elapsed\w*|latency\w*|response_?time|(?:req|request|trace|span)_?id|req)"
    r'"?[=:] ?"?[\w.:+-]+'
)
_SERVED = re.compile(r'\b(?:GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS) /\S* (?:HTTP/[\d.]+"? )?(\d{3})\b')
_NUMBER = re.compile(r"(?<![\w/.])(\d{1,18})(?![\w/]|\.\w)")
_MOST_KINDS = 5


def is_run(kind: OutputKind, text: str) -> bool:
    """Whether the output is of a test, build or install run.

    A script, or a log, can hold a run too: a runner's own words show it.
    """
    return kind is OutputKind.RUN or _RUNNER.search(text) is not None


def ticked_data(lines: Sequence[str], text: str, runs_tests: bool) -> set[int]:
    """Lines with a tick that are not known to be tests. Any script can tick off what it has found."""
    if _TEST_RUNNER.search(text):
        return set()
    ticked = ((number, line) for number, line in enumerate(lines) if _TICK.match(line))
    return {number for number, line in ticked if not runs_tests or _VALUE.search(_TOOK.sub("", line[:_LOOKED_AT]))}


def steps_in(lines: Sequence[str]) -> set[int]:
    """Lines of a run that say only that one more thing is done."""
    return {number for number, line in enumerate(lines) if len(line) <= _LOOKED_AT and _STEP.match(line)}


def repeated_frames(lines: Sequence[str]) -> set[int]:
    """The stack of a recursion."""
    again = (number for number in range(1, len(lines)) if lines[number] == lines[number - 1])
    return {number for number in again if _FRAME.match(lines[number][:_LOOKED_AT])}


def logged_lines(kind: OutputKind, lines: Sequence[str]) -> set[int]:
    """Lines of a log that say the same over and over, if most do. Outside a log, a time alone does not make one."""
    if kind is OutputKind.SCRIPT or len(lines) <= FEW_LINES:
        return set()
    form = _LOGGED if kind is OutputKind.LOG else _SURELY_LOGGED
    logged, in_table = set(), False
    for number, line in enumerate(lines):
        start = line[:_LOOKED_AT]
        in_table = bool(start.strip()) and (in_table or ("--" in start and _TABLE_RULE.match(start) is not None))
        if not in_table and form.match(start):
            logged.add(number)
    is_short = kind is not OutputKind.LOG and sum(len(lines[number]) for number in logged) < _LEAST_PROGRAM_LOG
    if is_short or len(logged) <= FEW_LINES:
        return set()
    alike = {n for same in _same_messages(lines, logged) if len(same) * _MOST_KINDS >= len(logged) for n in same}
    return alike if len(alike) * 2 > len(logged) else set()


def _same_messages(lines: Sequence[str], logged: set[int]) -> Iterator[list[int]]:
    """Of each wording, the lines with its usual numbers. A count that goes up by one is no value of the line's own."""
    wordings: dict[tuple[str, ...], dict[int, list[str]]] = defaultdict(dict)
    for number in sorted(logged):
        line = lines[number]
        if len(line) <= _LONGEST_MESSAGE:
            served = _SERVED.search(line)
            parts = ["", served[1]] if served else _NUMBER.split(_INCIDENTAL.sub("", line))
            wordings[tuple(parts[::2])][number] = parts[1::2]
    for rows in wordings.values():
        columns = [column for column in zip(*rows.values(), strict=True) if not _counts_up(column)]
        values = list(zip(*columns, strict=True)) or [()] * len(rows)
        usual = Counter(values).most_common(1)[0][0]
        yield [number for number, its in zip(rows, values, strict=True) if its == usual]


def _counts_up(column: Sequence[str]) -> bool:
    return sum(after - before == 1 for before, after in pairwise(map(int, column))) >= 0.8 * len(column)
