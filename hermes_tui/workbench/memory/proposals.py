"""Reads a batch as an agent or a person wrote it: JSON or YAML, bare or fenced, in a file or waiting for approval."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ...engine.errors import EncodingError, WorkbenchError, explain
from ...engine.memory.batch import Batch, Operation
from ...engine.memory.format import BOM, Target, unix_lines
from ...engine.secrets.masking import mask_secrets
from ...engine.values import decode_text, json_object, json_value
from ...files import read_named
from ...hermes.memory_files import pending_folder, read_bytes
from ...hermes.store.values import as_float
from ..context import Workbench

SHAPE = 'A batch looks like {"target": "memory", "operations": [{"action": "remove", "old_text": "…"}]}.'
_FIELDS = ("action", "content", "old_text", "new_text")
_WRAPPERS = ("payload", "function", "arguments", "parameters", "input")
_FENCE = re.compile(r"^[ \t]*(?:```|~~~).*$", re.MULTILINE)
_HASH_IN_TEXT = re.compile(r"^[ \t-]*+(?:content|old_text|new_text): ++[^\"'|>\n].*? #\S", re.MULTILINE)
_LAYOUT = re.compile(rf"^[ \t\u00a0-]*+(?:target|operations|{'|'.join(_FIELDS)}):[ \t\u00a0]*", re.MULTILINE)
_JSON_START = re.compile(r'\{\s{0,200}"|\[\s{0,200}\{')
_STRING_OR_COMMA = re.compile(r'("(?:[^"\\]|\\.)*+"?)|,(?=\s*+[\]}])')


@dataclass(frozen=True)
class Pending:
    """A write that Hermes is holding for approval."""

    id: str
    path: Path
    time: float | None
    batch: Batch | None
    problem: str | None = None


def read_text_file(path: Path) -> str:
    raw = read_bytes(path.expanduser())
    if raw is None:
        raise WorkbenchError(f"There is no file {path}.", "Check the path.")
    return text_of(raw, path.name)


def read_argument(path: Path) -> str:
    """Like `read_text_file`, for a command: a pipe will do, and - is standard input."""
    if str(path) == "-":
        return text_of(read_named(path), "The input")
    return text_of(read_named(path), path.name) if path.is_fifo() else read_text_file(path)


def text_of(raw: bytes, name: str) -> str:
    """A file's text, with Unix line endings. A code page is refused: a wrong guess would be saved into memory."""
    try:
        return unix_lines(decode_text(raw)).lstrip(BOM)
    except UnicodeDecodeError as error:
        raise EncodingError(name, error) from error


def parse_batch(text: str, name: str = "The batch", target: Target | None = None) -> Batch:
    """Read a batch from text. `target` applies where the batch names none."""
    text = unix_lines(text).strip(f"{BOM}\x1a\x00").strip("\n")
    if not text.strip():
        raise WorkbenchError(f"{name} is empty.", SHAPE)
    if json_value(text) is None and (blocks := [block for block in _FENCE.split(text)[1::2] if "action" in block]):
        if len(blocks) > 1:
            raise WorkbenchError(f"{name} holds {len(blocks)} batches.", "Hermes takes one at a time: split them.")
        text = blocks[0]
    return batch_from_value(_parse(text, name), name, target)


def _parse(text: str, name: str) -> Any:
    from ...hermes.yaml_text import YamlError

    if (value := json_value(_STRING_OR_COMMA.sub(lambda match: match[1] or "", text))) is not None:
        return value
    if re.search("[“”]\\s{0,9}(?:action|operations)[“”]", text):
        raise WorkbenchError(f"{name} has curly quotes around its keys.", 'Replace them with straight ones (").')
    if comment := _HASH_IN_TEXT.search(text):
        line = text.count("\n", 0, comment.end()) + 1
        raise WorkbenchError(f"{name}, line {line}: YAML would drop the text from # on.", "Put the value in quotes.")
    try:
        value = _parse_yaml(text, name)
    except YamlError as error:
        if (value := _json_in_prose(text, name)) is None:
            raise WorkbenchError(error.message, "It must be JSON or YAML.") from error
    return value if _looks_like_batch(value) else _json_in_prose(text, name) or value


def _parse_yaml(text: str, name: str) -> Any:
    """Parse YAML, allowing the tabs and no-break spaces that editors and web pages put in its layout."""
    from ...hermes.yaml_text import YamlError, parse_yaml

    text = _LAYOUT.sub(lambda layout: layout[0].replace("\u00a0", " "), text)
    try:
        return parse_yaml(text, name)
    except YamlError:
        return parse_yaml(_LAYOUT.sub(lambda layout: layout[0].replace("\t", "  "), text), name)


def _json_in_prose(text: str, name: str) -> Any:
    """The JSON value inside other text.

    Only the first opening counts: an inner one would give one operation of a damaged batch.
    """
    if start := _JSON_START.search(text):
        with suppress(ValueError, RecursionError):
            value, end = json.JSONDecoder(strict=False).raw_decode(text, start.start())
            if re.search(r"\b(?:action|target|operations)[\"']?\s?:", text[: start.start()] + text[end:]):
                raise WorkbenchError(f"{name} holds more than one batch, or a damaged one.", SHAPE)
            return value
    return None


def _looks_like_batch(value: Any) -> bool:
    return isinstance(value, list) or (isinstance(value, dict) and ("operations" in value or "action" in value))


def batch_from_value(value: Any, name: str = "The batch", target: Target | None = None) -> Batch:
    is_record = isinstance(value, dict) and {"subsystem", "payload"} <= value.keys()
    value = _unwrapped(value)
    if isinstance(value, list):
        value = _list_as_batch(value, name)
    if not _looks_like_batch(value):
        raise WorkbenchError(f"{name} has no `operations`.", SHAPE)
    chosen = _target(value, name, target)
    operations, named = value.get("operations"), bool(value.get("target") or target)
    if not operations and value.get("action") not in (None, "batch"):
        lone = _operation({key: field for key, field in value.items() if key not in ("target", "operations")}, chosen)
        # The tool reads no pin on a lone call: only the approval does.
        return Batch(chosen, (lone,), True, is_record or lone.matched_entry is not None, named)
    if isinstance(operations, str):
        operations = json_value(operations) or operations
    if not isinstance(operations or [], list):
        raise WorkbenchError(f"{name}: `operations` must be a list.", SHAPE)
    return Batch(chosen, tuple(_operation(each, chosen) for each in operations or []), False, is_record, named)


def _unwrapped(value: Any) -> Any:
    """The batch inside a pending record or a tool call, a level or two down and perhaps a JSON string."""
    value = json_value(value) if isinstance(value, str) else value
    for key in _WRAPPERS:
        if isinstance(value, dict) and "operations" not in value and key in value:
            value = json_value(value[key]) if isinstance(value[key], str) else value[key]
    calls = value.get("calls") if isinstance(value, dict) else None
    return _unwrapped(calls[0]) if isinstance(calls, list) and len(calls) == 1 else value


def _list_as_batch(items: list[Any], name: str) -> Any:
    mappings = [item for item in items if isinstance(item, dict)]
    targets = {str(item["target"]) for item in mappings if item.get("target")}
    if len(items) == 1 and mappings and "operations" in mappings[0]:
        return mappings[0]
    if len(targets) > 1 or any("operations" in item for item in mappings):
        raise WorkbenchError(f"{name} holds several batches.", "Hermes takes one, for one target: split them.")
    return {"target": next(iter(targets), None), "operations": items}


def _target(value: Mapping[Any, Any], name: str, given: Target | None) -> Target:
    if typo := next((key for key in value if key != "target" and str(key).strip().lower() == "target"), None):
        raise WorkbenchError(f"{name} has the key {typo!r}, which Hermes would ignore.", "Spell it `target`.")
    written = value.get("target")
    if written is None:
        return given or Target.MEMORY
    if written not in list(Target):
        raise WorkbenchError(f"{name} has the target {mask_secrets(str(written))[:30]!r}.", 'Use "memory" or "user".')
    if given and written != given:
        raise WorkbenchError(f"{name} is for the target {written}, not {given}.", "Leave out --target.")
    return Target(written)


def _operation(value: Any, target: Target) -> Operation:
    if not isinstance(value, dict):
        return Operation("", malformed="An operation must be an object with an `action`.")
    fields = {name: value.get(name) or "" for name in _FIELDS}
    pin = value.get("matched_entry")
    texts = fields | {"matched_entry": "" if pin is None else pin}
    if wrong := next((name for name, field in texts.items() if not isinstance(field, str)), None):
        return Operation("", malformed=f"{wrong} must be text: put it in quotes.")
    extras = tuple(
        (str(name), field)
        for name, field in value.items()
        if (field == "" if name in texts else isinstance(field, str | int | float))
    )
    return Operation(**fields, stray_target=value.get("target") not in (None, target), matched_entry=pin, extras=extras)


def pending_writes(workbench: Workbench) -> list[Pending]:
    """The writes that wait for approval, oldest first."""
    found = map(_read_pending, pending_folder(workbench.home).glob("*.json"))
    return sorted(found, key=lambda pending: (pending.time or 0, pending.id))


def pending_named(workbench: Workbench, name: str) -> Pending | None:
    """The pending write with this id or path."""
    return next(
        (each for each in pending_writes(workbench) if each.id == name or each.path == Path(name).absolute()), None
    )


def _read_pending(path: Path) -> Pending:
    try:
        text = read_text_file(path)
        batch = replace(parse_batch(text, path.name), staged=True)
        return Pending(path.stem, path, as_float(json_object(text).get("created_at")), batch)
    except (WorkbenchError, OSError) as error:
        return Pending(path.stem, path, None, None, explain(error).message)
