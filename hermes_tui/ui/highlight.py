"""Lays out and colours what tools speak: calls, JSON, diffs and source. Give it text that is already masked."""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import PurePath
from typing import ClassVar

from pygments.lexers import find_lexer_class_for_filename
from pygments.token import Token
from textual.content import Content
from textual.highlight import HighlightTheme, TokenType, highlight

from ..engine.conversation.tools import split_result
from ..engine.display import visible
from ..engine.values import json_value
from .text import Part, diff_content, lines, styled

_MOST_COLOURED = 20_000
_GUTTER = re.compile(r" *\d+\|")
_DIFF = re.compile(r"^(?:--- .*\n\+\+\+ |@@ .*@@|\*\*\* Begin Patch)", re.MULTILINE)
_LANGUAGES = {"command": "bash", "code": "python"}
_FILE_TEXT = frozenset({"content", "old_string", "new_string"})


class _Theme(HighlightTheme):
    STYLES: ClassVar[dict[TokenType, str]] = {  # type: ignore[misc]
        Token.Comment: "italic $muted",
        Token.Keyword: "$secondary",
        Token.Operator.Word: "$secondary",
        Token.Literal.Number: "$warning",
        Token.Literal.String: "$success",
        Token.Name.Builtin: "$primary",
        Token.Name.Class: "bold $accent",
        Token.Name.Function: "$accent",
        Token.Name.Tag: "$primary",
        Token.Generic.Heading: "bold $primary",
        Token.Generic.Subheading: "bold $primary",
    }


def code_content(code: str, language: str) -> Content:
    """Only the start of a long text is coloured."""
    head, rest = visible(code[:_MOST_COLOURED]), code[_MOST_COLOURED:]
    coloured = highlight(head, language=language, theme=_Theme, tab_size=0)
    return styled(coloured if coloured.plain == head.removesuffix("\n") else head.removesuffix("\n"), rest)


def json_content(text: str) -> Content:
    """JSON with one key to a line. Any other text stays as it is."""
    value = json_value(text)
    if not isinstance(value, dict | list):
        return styled(text)
    return code_content(json.dumps(value, indent=2, ensure_ascii=False), "json")


def call_content(name: str, arguments: str) -> Content:
    asked = json_value(arguments)
    body = _fields(asked, str(asked.get("path", ""))) if isinstance(asked, dict) else iter([styled(arguments)])
    return lines((f"→ {name}", "bold $accent"), *body)


def result_content(result: str, path: str = "") -> Content:
    """A tool's result. `path` is the file that the call named, which tells the language of its text."""
    fields, rest = split_result(result)
    return lines(*_fields(fields, path), *[rest.strip()] * bool(rest.strip())) if fields else _text(result, "", path)


def markdown_content(text: str) -> Content:
    return code_content(text, "markdown")


def _fields(fields: Mapping[str, object], path: str) -> Iterator[Part]:
    """The long texts, each under its name, and then the short values."""
    long = {name: value for name, value in fields.items() if isinstance(value, str) and "\n" in value}
    short = [(name, value) for name, value in fields.items() if name not in long and value is not None]
    for name, value in short if "path" in fields or not long else ():
        yield _short(name, value, path)
    for name, text in long.items():
        yield from [(f"{name}:", "$muted")] * (len(long) > 1 or "path" in fields)
        yield _text(text, name, path)
    for name, value in () if "path" in fields or not long else short:
        yield _short(name, value, path)


def _short(name: str, value: object, path: str) -> Content:
    if isinstance(value, str):
        return styled((f"{name}: ", "$muted"), _text(value, name, path))
    return styled((f"{name}: ", "$muted"), code_content(json.dumps(value, indent=2, ensure_ascii=False), "json"))


def _text(text: str, name: str, path: str) -> Content:
    if _DIFF.search(text[:2000]):
        return diff_content(text)
    lexer = find_lexer_class_for_filename(PurePath(path).name) if path and name in _FILE_TEXT else None
    if (language := lexer.aliases[0] if lexer and lexer.aliases else _LANGUAGES.get(name)) is None:
        return json_content(text) if text.startswith(("{", "[")) else styled(text)
    rows = text.split("\n")
    gutters = [found[0] if (found := _GUTTER.match(row)) else "" for row in rows]
    if not gutters[0]:
        return code_content(text, language)
    code = code_content("\n".join(row[len(gutter) :] for row, gutter in zip(rows, gutters, strict=True)), language)
    coloured = code.split("\n", allow_blank=True)
    return lines(*(styled((gutter, "$muted"), row) for gutter, row in zip(gutters, coloured, strict=False)))
