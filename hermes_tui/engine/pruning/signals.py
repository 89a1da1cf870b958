"""Which lines report an error or a warning, and which only say that all is going well."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate

# "errors=0", '"error": null' and "0 failed" report that nothing went wrong.
_NOT_COUNTED_OUT = r"""(?![a-z_]{0,8}["']?(?: ?[:=] ?| )(?:(?:0|null|none|false|nil)(?![\w.:/%-])|\[\]|\{\}|""))"""


def _words(words: str) -> list[re.Pattern[bytes]]:
    """Compile a pattern for each word: a search that starts with a literal is many times faster than an alternation."""
    return [
        re.compile(rf"{word}(?<!\b0 {word})(?<!\bno {word}){_NOT_COUNTED_OUT}.*".encode()) for word in words.split(",")
    ]


def _patterns(*patterns: str) -> list[re.Pattern[bytes]]:
    return [re.compile(f"{pattern}.*".encode()) for pattern in patterns]


_ERRORS = _words("error,fail,fatal,panic,exception,traceback,critical,severe,segmentation fault,core dump") + _patterns(
    r"not ok\b", r"\ne(?:   |: |\d{4} |/)", r"\n(?:____+ |> {3})", r"err\b(?<![a-z_]err)", r"\*\*\* ", "✗", "✖", "✕",
    "❌", "● ", r'" 5\d\d ', "assertion", "undefined reference", "conflict ",
)  # fmt: skip
# A linter gives a place in a file, and often no word such as "warning".
_WARNINGS = _words("warn,deprecat") + _patterns(
    r"\nw(?:: |\d{4} |/)", "⚠", r"\.[a-z]++:\d++:\d++: ", r"--> \S{1,300}:\d"
)
_TROUBLE = _words(
    "denied,refused,rejected,timed out,timeout,cannot,can't,could not,couldn't,unable,missing,not found,no such,"
    "invalid,killed,abort,corrupt,mismatch,unexpected,exceed,out of memory,crash,vulnerab,unhealthy,skip,truncated"
)
# A failure that only a number tells of: an HTTP status, an exit code, or a level as pino and bunyan give it.
_FAILURES = _patterns(
    *(
        rf'{method} +(?:"?\S*/\S* +(?:http/[\d.]+"? )?(?:[-=]>? )?)?[45]\d\d\b'
        for method in ("get", "post", "put", "patch", "delete", "head", "options")
    ),
    r'status(?:_?code)?"?[=: ]+"?[45]\d\d\b',
    r'exit(?:ed)?(?: with)?[ _]?(?:code|status)?"?[=: ]+-?[1-9]',
    r'code(?:(?<![a-z_]code)|(?<=returncode)|(?<=return_code))"?[=: ]+"?(?:[45]\d\d|-?[1-9]\d?)\b',
    r"rc=-?[1-9]",
    r'"level": ?[456]0\b',
)

_ROUTINE = re.compile(
    r"""[ \t]{0,16}(?:
      (?:[^\s:]++::.+\ PASSED|(?:\S+\.py\ )?\.++)\ *+(?:\[[ \d]+%\])?
    | (?:\[gw\d+\]\ \[[ \d]+%\]\ )?PASSED\ \S+::\S+
    | ok\ \d+\ -\ [^\#]+ | \#\ Subtest:\ .+ | duration_ms:\ [\d.]+ | type:\ 'test'
    | [✓✔√]\ .+ | PASS\ \S+(?:\ \(.{1,20}\))?
    | ===\ (?:RUN|PAUSE|CONT)\ +\S+ | ---\ PASS:\ \S+\ \(.{1,20}\)
    | (?:Compiling|Checking|Downloaded|Downloading|Fresh|Documenting)\ \S+\ v\d\S*(?:\ \(.+\))?
    | (?:Collecting|Requirement\ already\ satisfied:)\ [\w.\[\],<>=!~-]+(?:\ (?:in|\(from)\ .+)?
    | (?:Downloading|Using\ cached|Processing)\ \S+\.(?:whl|gz|zip|metadata)(?:\ \(.+\))?
    | (?:Get|Hit):\d+\ .+ | (?:Inst|Conf)\ \S+\ [(\[].+ | \(Reading\ database\ .+ | go:\ downloading\ .+
    | (?:Selecting\ previously|Preparing\ to\ unpack|Unpacking|Setting\ up|Processing\ triggers)
      \ .+(?:\)\ \.\.|\.deb\ \.\.|:\w+)\.
    | (?:\[INFO\]\ )?Download(?:ing|ed)\ from\ \S+:\ .+ | Progress\ \(\d\):\ .+ | npm\ http\ fetch\ GET\ [23].+
    | \[[ \d]+(?:%|/\d+)\]\ (?:Building|Compiling|Linking|Built\ target)\ .+
    | (?:remote:\ )?(?:Counting|Compressing|Receiving|Resolving|Writing)\ \w+:\ +\d+%.*
    | [0-9a-f]{12}:\ (?:Pull|Waiting|Download|Verifying|Extracting|Already).*
    | (?:transforming|copying|creating|adding|byte-compiling)\ \S+/\S*(?:\ (?:->|to)\ \S+)?
    | ━+\ .+ | Compiling\ '.+'\.\.\. | make\[\d+\]:\ (?:Entering|Leaving)\ directory\ .+ | (?:CC|CXX|AR|LD)\ +\S+
    | (?:cc|gcc|[gc]\+\+|clang(?:\+\+)?)\ +-.*
    | \[\ +(?:RUN|OK|PASS)\ +\]\ .+ | (?:\[PASS\]|PASS:)\ .+ | Start\ +\d+:\ \S+ | \d+/\d+\ Test\ .+\ Passed\ +\S+\ sec
    | \[INFO\]\ (?:Running\ \S+|Tests\ run:\ \d+,\ Failures:\ 0,\ Errors:\ 0,\ Skipped:\ 0,\ Time\ .+)
    )\s{0,4}""",
    re.VERBOSE,
)
_LONGEST_ROUTINE = 400


def is_routine(line: str) -> bool:
    """Whether a line is a passing test or a step of a download or build, whatever words its name holds."""
    return len(line) <= _LONGEST_ROUTINE and (
        line.endswith(("... ok", "... OK")) or _ROUTINE.fullmatch(line) is not None
    )


class Signals:
    """The lines that report errors and warnings, by number from 0. No line may hold a newline."""

    def __init__(self, lines: Sequence[str]) -> None:
        self._lines = lines
        self._text = "\n".join(["", *lines]).encode(errors="replace").lower()
        self._starts: list[int] = []
        self.errors = self._found(_ERRORS)
        self.warnings = self._found(_WARNINGS) - self.errors

    def failures(self) -> set[int]:
        """Lines that give a failing status or code, often at the level INFO."""
        return self._found(_FAILURES)

    def trouble(self) -> set[int]:
        """Lines with a word that often means a fault, and often does not."""
        return self._found(_TROUBLE)

    def _found(self, patterns: Sequence[re.Pattern[bytes]]) -> set[int]:
        ends = [match.end() for pattern in patterns for match in pattern.finditer(self._text)]
        if ends and not self._starts:
            self._starts = list(accumulate(len(line) + 1 for line in self._text.split(b"\n")))
        numbers = {bisect_right(self._starts, end) - 1 for end in ends}
        return {number for number in numbers if not is_routine(self._lines[number])}


def has_error(text: str) -> bool:
    return bool(Signals(text.split("\n")).errors)


def signals_within(line: str) -> Iterator[int]:
    """Where a huge line reports something, by character."""
    lowered = line.encode("ascii", errors="replace").lower()
    for word in (b"error", b"fail", b"fatal", b"panic", b"exception", b"traceback", b"critical", b"warn"):
        yield from (match.start() for match in re.finditer(word + _NOT_COUNTED_OUT.encode(), lowered))
