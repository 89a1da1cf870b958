"""Reduces source to its imports, signatures and docstrings.

Blocks are found by indentation, so part of a file, or one that does not parse, is read as well as a whole one.
Where the layout says nothing, the lines stay.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from .languages import PYTHON, SourceSyntax

GAP = "…"
_LONGEST_SIGNATURE = 80
_LONGEST_CODE = 400
"""Nothing beyond this many characters of a line bears on what kind of line it is."""
_GO_LABEL = re.compile(r"\w+:")
_DOCSTRING = re.compile(r'[rRuU]?"+')
_CONTINUES_HEAD = ("{", ")", ">", "where")


@dataclass(frozen=True, slots=True)
class _Line:
    code: str
    """Stripped, without comments, and with each string emptied."""
    indent: int
    blank: bool
    in_prose: bool
    """It starts inside a string or a comment."""


def outline(lines: Sequence[str], language: SourceSyntax, labels: Sequence[str] = (), *, partial: bool = False) -> str:
    """The outline of some source.

    `labels` go before the lines, as their numbers do. A `partial` text starts somewhere after the file's top.
    """
    scanned = _best_scan(lines, language) if partial else _scan(lines, language)
    kept = _Reader(scanned, language).kept(partial)
    shown = []
    for keep, run in groupby((at for at, line in enumerate(scanned) if not line.blank), kept.__contains__):
        places = list(run)
        if keep:
            shown += [f"{labels[at]}{lines[at]}" if labels else lines[at] for at in places]
        else:
            shown.append(f"{lines[places[0]][: scanned[places[0]].indent]}{GAP}")
    return "\n".join(shown)


def _best_scan(lines: Sequence[str], language: SourceSyntax) -> list[_Line]:
    """Scan a text that may start inside a string or comment. The reading that finds the most declarations is right."""
    ends = {'"""': '"""', "'''": "'''"} if language is PYTHON else {"*/": "/*", "`": "`", '"#': 'r#"'}
    text = "\n".join(lines)
    openings = ["", *(opening for end, opening in ends.items() if end in text)]
    scans = (_scan([opening, *lines], language)[1:] for opening in openings)
    return max(scans, key=lambda scan: sum(bool(language.declaration.match(line.code)) for line in scan))


def _scan(lines: Sequence[str], language: SourceSyntax) -> list[_Line]:
    def emptied(found: re.Match[str]) -> str:
        is_comment = found[0].startswith(("#", "//", "/*"))
        return ("" if is_comment else '""') + "\n\0" * found[0].count("\n")

    masked = language.prose.sub(emptied, "\n".join(lines).replace("\0", " ")).split("\n")
    return [
        _Line(_ends(code.strip("\0 \t\r\ufeff")), len(line) - len(line.lstrip()), not line.strip(), code[:1] == "\0")
        for line, code in zip(lines, masked, strict=False)
    ]


def _ends(code: str) -> str:
    return code if len(code) <= _LONGEST_CODE else code[: _LONGEST_CODE // 2] + code[-_LONGEST_CODE // 2 :]


class _Reader:
    """Walks the lines, and chooses those that the outline keeps."""

    def __init__(self, lines: Sequence[_Line], language: SourceSyntax) -> None:
        self._lines, self._language = lines, language
        self._kept: set[int] = set()
        self._body: int | None = None
        """While in a body, the indentation of the line that opened it."""
        self._heads: dict[int, str] = {}
        """By indentation, the last line that began a statement."""

    def kept(self, partial: bool) -> set[int]:
        self._body = 0 if partial else None
        at = 0
        while at < len(self._lines):
            at = self._read(at) + 1
        return self._kept

    def _read(self, at: int) -> int:
        """Deal with the statement at a line. Returns the last line that it dealt with."""
        line, language = self._lines[at], self._language
        if line.in_prose or not line.code:
            if self._is_kept_prose(at):
                self._kept.add(at)
            return at
        is_label = language is not PYTHON and _GO_LABEL.fullmatch(line.code)
        if self._body is not None and line.indent <= self._body and not is_label:
            self._body = None
        if language.declaration.match(line.code) or self._is_member(line):
            return self._declaration(at)
        if self._body is None:
            self._kept.add(at)
            self._open(line, line)
        return at

    def _is_kept_prose(self, at: int) -> bool:
        line = self._lines[at]
        if not line.in_prose:
            return self._body is None or (line.indent <= self._body and not line.blank)
        # A docstring or a comment goes on. A long string that is only a value does not.
        opening = self._lines[at - 1]
        return at - 1 in self._kept and (opening.in_prose or not opening.code or _is_docstring(opening))

    def _is_member(self, line: _Line) -> bool:
        member = self._language.member
        return bool(self._body is None and member and member.match(line.code))

    def _declaration(self, at: int) -> int:
        end = self._signature_end(at)
        self._kept.update(range(self._preamble_start(at), end + 1))
        if self._body is None or self._lines[at].indent <= self._body:
            self._open(self._lines[at], self._lines[end])
        following = next((i for i in range(end + 1, min(end + 9, len(self._lines))) if self._lines[i].code), end)
        if self._language is PYTHON and _is_docstring(self._lines[following]):
            self._kept.add(following)
        return end

    def _open(self, first: _Line, last: _Line) -> None:
        """Start a body if the statement opens a block that is not a container."""
        if not first.code.startswith(_CONTINUES_HEAD):
            self._heads[first.indent] = first.code
        opens = last.code.endswith((":", "{", "[", "(") if self._language is PYTHON else ("{", "[", "("))
        if opens and not self._language.container.match(self._heads.get(first.indent, first.code)):
            self._body = first.indent

    def _signature_end(self, start: int) -> int:
        depth = 0
        for at in range(start, min(start + _LONGEST_SIGNATURE, len(self._lines))):
            code = self._lines[at].code
            if at > start and self._language.declaration.match(code):
                break
            depth += code.count("(") + code.count("[") - code.count(")") - code.count("]")
            if depth <= 0 or code.endswith((") {", "){", "=> {")):
                return at
        return start

    def _preamble_start(self, at: int) -> int:
        """Where the doc comments, decorators and attributes above a declaration start."""
        while at > 0 and at - 1 not in self._kept:
            above = self._lines[at - 1]
            is_comment = not above.code and self._language is not PYTHON and (above.in_prose or not above.blank)
            if not (is_comment or above.code.startswith(("@", "#["))):
                break
            at -= 1
        return at


def _is_docstring(line: _Line) -> bool:
    return _DOCSTRING.fullmatch(line.code) is not None
