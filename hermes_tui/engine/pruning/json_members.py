"""Drops members of long arrays and maps in JSON. What stays is cut from the original text, so no value is rewritten."""

import json
import re
from collections.abc import Callable

from .lines import OutputLines, with_marks

_FEWEST_MEMBERS = 20
_SMALL = 1000
_DEEPEST = 6
_BETWEEN = re.compile(r"[\s,:]*")
_LINE_BREAK = re.compile(r"\n\s*")
_DECODER = json.JSONDecoder()


def is_json(text: str) -> bool:
    try:
        return text.lstrip().startswith(("[", "{")) and json.loads(text) is not None
    except (ValueError, RecursionError):
        return False


def without_members(text: str, choose: Callable[[OutputLines], set[int]]) -> str:
    """`text` is valid JSON, and so is the result, on one line. `choose` names the members of a collection to drop."""
    # A raw line break cannot be inside a JSON string.
    flat = _LINE_BREAK.sub("", text.strip().replace("\r", "").replace(",\n", ", \n"))
    return _fold(flat, choose, _DEEPEST)


def _fold(text: str, choose: Callable[[OutputLines], set[int]], depth: int) -> str:
    if len(text) < _SMALL or text[0] not in "[{" or not depth:
        return text
    is_map = text[0] == "{"
    members = [key + _fold(value, choose, depth - 1) for key, value in _members(text, is_map)]
    if len(members) >= _FEWEST_MEMBERS:
        members = with_marks(members, choose(OutputLines(members, separate=True)), "item", '"')
        if is_map:
            members = [
                f'"…{n}": {m}' if m.startswith('"[… ') and m.endswith(']"') else m for n, m in enumerate(members)
            ]
    return f"{text[0]}{', '.join(members)}{text[-1]}"


def _members(text: str, is_map: bool) -> list[tuple[str, str]]:
    """Each member's key with its colon, which is empty in an array, and its value."""
    members = []
    position = _skip(text, 1)
    while position < len(text) - 1:
        start = _skip(text, _DECODER.raw_decode(text, position)[1]) if is_map else position
        end = _DECODER.raw_decode(text, start)[1]
        members.append((text[position:start], text[start:end]))
        position = _skip(text, end)
    return members


def _skip(text: str, position: int) -> int:
    between = _BETWEEN.match(text, position)
    return between.end() if between else position
