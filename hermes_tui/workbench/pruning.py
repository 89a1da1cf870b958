"""Recorded tool results, run through the pruner that the plugin uses."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..engine.errors import EncodingError, WorkbenchError
from ..engine.pruning.arrival import prune
from ..engine.pruning.wrapping import dump
from ..engine.values import decode_text, json_object
from ..files import read_named

MOST_BYTES = 200_000_000
_FORM = 'Each line must be an object such as {"tool": "terminal", "args": {"command": "ls"}, "result": "..."}.'


@dataclass(frozen=True)
class PrunedRecord:
    record: Mapping[str, Any]
    chars: int
    """The length of its result before pruning."""
    saved: Mapping[str, int]


def prune_file(path: Path) -> list[PrunedRecord]:
    return prune_records(read_named(path, MOST_BYTES), "<stdin>" if str(path) == "-" else str(path))


def prune_records(data: bytes, name: str) -> list[PrunedRecord]:
    """Prune each line of JSON.

    Blank lines and code fences are passed over. A bad line fails the whole file, before anything is printed.
    """
    try:
        text = decode_text(data)
    except UnicodeDecodeError as error:
        raise EncodingError(name, error) from error
    lines = enumerate(text.split("\n"), 1)
    return [_pruned(_record(line, f"{name}, line {n}")) for n, line in lines if line.strip() and line[:3] != "```"]


def _record(line: str, place: str) -> dict[str, Any]:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise WorkbenchError(f"{place} is not JSON: {getattr(error, 'msg', error)}.", _FORM) from error
    if not isinstance(record, dict):
        raise WorkbenchError(f"{place} is not an object.", _FORM)
    if lacking := [key for key in ("tool", "result") if key not in record]:
        raise WorkbenchError(f"{place} has no {' and no '.join(lacking)}.", _FORM)
    return record


def _pruned(record: dict[str, Any]) -> PrunedRecord:
    """Prune one record.

    Arguments may be given as JSON text, as providers send them, and a result as the object itself.
    """
    args, result = record.get("args"), record["result"]
    text = result if isinstance(result, str) else dump(result)
    pruned = prune(str(record["tool"]), args if isinstance(args, dict) else json_object(args), text)
    if pruned.saved:
        result = pruned.result if isinstance(result, str) else json.loads(pruned.result)
    return PrunedRecord(record | {"result": result}, len(text), pruned.saved)
