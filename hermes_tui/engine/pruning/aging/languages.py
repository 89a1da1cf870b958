"""What an outline needs to know of each language. Every pattern is linear, and none needs the file to parse."""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath


@dataclass(frozen=True)
class SourceSyntax:
    """The patterns by which one language's source is outlined."""

    prose: re.Pattern[str]
    """Comments and strings, whose content must not be taken for code. One left open runs to the end."""
    declaration: re.Pattern[str]
    """A line that opens a signature. It is kept however deep it lies."""
    container: re.Pattern[str]
    """A line that opens a block of names rather than of work."""
    member: re.Pattern[str] | None = None
    """Opens a signature directly inside a container, and a call anywhere else."""


def _quoted(quote: str, *, lines: bool = False) -> str:
    if lines:
        return rf"{quote}(?:\\.|(?!{quote}).)*+(?:{quote}|\Z)"
    return rf"{quote}(?:\\.|[^{quote}\\\n])*+{quote}?"


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.DOTALL)


_COMMENTS = (r"//[^\n]*", r"/\*.*?(?:\*/|\Z)")
_RUST_PREFIX = r"(?:(?:pub(?:\([\w: ]*\))?|default|const|async|unsafe|extern|\"+) +)*+"
_JS_PREFIX = r"(?:(?:export|default|declare|abstract|async|public|private|protected|static|override|get|set) +)*+"
_JS_NAME = r"(?!(?:if|for|while|switch|catch|with|return|function|await)\b)[*#]?[\w$]++"

PYTHON = SourceSyntax(
    prose=_any_of(r"#[^\n]*", _quoted('"""', lines=True), _quoted("'''", lines=True), _quoted('"'), _quoted("'")),
    declaration=_any_of(r"(?:async +)?def \w", r"class \w"),
    container=_any_of(r"(?:class|import|from|try|except|else|elif|if(?! __name__)|__all__)\b"),
)
RUST = SourceSyntax(
    prose=_any_of(
        *_COMMENTS, r'\bb?r(#{0,9})".*?(?:"\1|\Z)', _quoted('"', lines=True), r"'(?:\\.[^'\n]{0,8}|[^'\\\n])'"
    ),
    declaration=_any_of(rf"{_RUST_PREFIX}(?:fn|struct|enum|trait) +[\w$]", r"(?:unsafe )?impl[ <]"),
    container=_any_of(rf"{_RUST_PREFIX}(?:(?:use|mod|impl|trait|struct|enum|union|type)\b|\{{)", r"[A-Z]\w* *[{(]$"),
)
GO = SourceSyntax(
    prose=_any_of(*_COMMENTS, r"`[^`]*`?", _quoted('"'), _quoted("'")),
    declaration=_any_of(r"func (?:\w|\([^()]*\) *\w+[(\[])"),
    container=_any_of(r"(?:import|type)\b", r"(?:const|var) \($", r"[^=]*\b(?:struct|interface) \{$"),
)
JAVASCRIPT = SourceSyntax(
    prose=_any_of(
        *_COMMENTS,
        _quoted("`", lines=True),
        _quoted('"'),
        _quoted("'"),
        r"(?:(?<=[(=,:!&|?\[])|(?<=[=,:&|?] )|(?<=return ))/(?:\\.|\[[^\]\n]{0,80}\]|[^/\\\n]){1,200}+/",
    ),
    declaration=_any_of(
        rf"{_JS_PREFIX}(?:function\b[ *]*[\w$]|class [\w$]|default function\b)",
        rf"{_JS_PREFIX}{_JS_NAME}(?:<[^()]*>)?\([^()]*\)(?:: [^=;]+)? \{{$",
        r"(?:export )?(?:(?:const|let|var) )?[\w$.]++ ?[=:] (?:async )?(?:function\b|\([^()]*\)(?:: [^=]+)? => \{$)",
        r"(?:describe|it|test)(?:\.\w+)?\(\"",
    ),
    container=_any_of(
        rf"{_JS_PREFIX}(?:const +)?(?:import|class|interface|enum|namespace|module|global|type) ",
        r"export (?:type )?\{",
        r"(?:const|let|var) \{$",
        r"(?:readonly )?[\w$]+\??: \{$",
    ),
    member=_any_of(rf"{_JS_PREFIX}{_JS_NAME}\??[<(]", r"(?:export )?const [\w$]+(?:: [^=]+)? = (?:async )?\(\{?$"),
)

_BY_SUFFIX = {
    **dict.fromkeys((".py", ".pyi", ".pyw"), PYTHON),
    ".rs": RUST,
    ".go": GO,
    **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts"), JAVASCRIPT),
}


def language_of(path: str) -> SourceSyntax | None:
    return _BY_SUFFIX.get(PurePosixPath(path).suffix.lower())
