"""Which lines of a run or a log may go at all. Any other line could be data, and stays whatever printed it."""

import re
from collections.abc import Sequence

from .commands import FEW_LINES, OutputKind

_LEAST_PROGRAM_LOG = 6000
"""Characters. A script may well give its results through a logger, and a short list of them is wanted whole."""
_LOOKED_AT = 300

_RUNNER = re.compile(
    r"^(?:=+ test session starts|=* ?\d+ (?:passed|failed)\b.* in [\d.]+s|test result: |Ran \d+ tests? in "
    r"|[#ℹ] tests \d|\[INFO\] BUILD |make(?:\[\d+\])?: "
    r"|Test(?:s| Suites| Files):? +\d+ (?:passed|failed)| *\d+ passing \(|--- (?:PASS|FAIL): |Running migrations:"
    r"| *Finished .*target\(s\)|Successfully (?:installed|built) |Reading package lists|Preparing to unpack )",
    re.MULTILINE,
)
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


def is_run(kind: OutputKind, text: str) -> bool:
    """A script, or a log, can hold a run too: a runner's own words show it."""
    return kind is OutputKind.RUN or _RUNNER.search(text) is not None


def steps_in(lines: Sequence[str]) -> set[int]:
    """Lines of a run that say only that one more thing is done."""
    return {number for number, line in enumerate(lines) if len(line) <= _LOOKED_AT and _STEP.match(line)}


def repeated_frames(lines: Sequence[str]) -> set[int]:
    """The stack of a recursion."""
    again = (number for number in range(1, len(lines)) if lines[number] == lines[number - 1])
    return {number for number in again if _FRAME.match(lines[number][:_LOOKED_AT])}


def logged_lines(kind: OutputKind, lines: Sequence[str]) -> set[int]:
    """Lines in the form of a log's, if there are many. Outside a log, a time alone does not make one."""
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
    return set() if is_short or len(logged) <= FEW_LINES else logged
