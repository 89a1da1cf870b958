"""Reads checkpoints, ours and those that scripts, people and models wrote by hand."""

import ast
import json
import re
import warnings
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any

from ..errors import WorkbenchError
from ..values import decode_text, json_value
from .model import STATE_KEYS, WRITER, Checkpoint, Turn

MOST_BYTES = 2_000_000
_LONGEST_LITERAL = 100_000
_LATEST_TIME = 32_000_000_000
_FENCED = re.compile(r"^[ \t]*```[^\n]*\n(.*?)(?:^[ \t]*```|\Z)", re.DOTALL | re.MULTILINE)
_STRING = r'("(?:[^"\\]|\\.)*+"?)'
_COMMENT = re.compile(_STRING + r"|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_LAST_COMMA = re.compile(_STRING + r"|,(?=\s*+[\]}])", re.DOTALL)
_TEXT_KEYS = ("path", "file", "content", "text", "description", "task", "decision", "message", "error", "title")
_FINISHED = frozenset({"completed", "complete", "done", "finished", "cancelled"})
_TURNS = dict.fromkeys(_FINISHED, Turn.ANSWERED) | dict.fromkeys(("active", "in_progress", "running"), Turn.WORKING)


def read_checkpoint(raw: bytes, name: str, modified: float) -> Checkpoint:
    """Parse a checkpoint's file. `modified` is the file's time, which stands in for a timestamp that cannot be read."""
    top = _keyed(_document(text := _decoded(raw)))
    fields = top | _keyed(json_value(state) if isinstance(state := top.get("state"), str) else state)
    if not any(_key(key) in fields for key in ("current_task", *STATE_KEYS)):
        raise WorkbenchError("It has no current_task or state, so it is not a checkpoint.")
    ours, written = _keyed(top.get(_key(WRITER))), top.get("timestamp")
    time, prints = read_time(written), ours.get("fingerprints")
    notes = (
        [] if time else [f"Its timestamp ({_text(written)[:40] or 'missing'}) is not ISO, so the file's time is used."]
    )
    if "\ufffd" in text and not ours:
        notes.append("It has characters that are not UTF-8, shown as \ufffd. Save it as UTF-8.")
    if state and not isinstance(state, Mapping) and fields == top:
        notes.append(f"Its state is not an object: {_text(state)[:200]}")
    return Checkpoint(
        time=time or modified,
        session_id=_text(top.get("sessionid")),
        tool_count=_count(top.get("toolcount")),
        current_task=_text(fields.get("currenttask")),
        files_modified=_items(fields.get("filesmodified")),
        decisions_made=_items(fields.get("decisionsmade")),
        pending_work=_items(fields.get("pendingwork"), only_open=True),
        errors_encountered=_items(fields.get("errorsencountered")),
        memory_snapshot=_text(fields.get("memorysnapshot")),
        turn=next((turn for turn in Turn if turn == ours.get("turn")), _turn(fields.get("status"))),
        writer=WRITER if ours else "",
        reason=_text(ours.get("reason")),
        origin_id=_text(ours.get("originid")),
        started=read_time(ours.get("started")),
        platform=_text(ours.get("platform")),
        folder=_text(ours.get("folder")),
        process=_text(ours.get("process")),
        fingerprints={str(path): _text(mark) for path, mark in prints.items()} if isinstance(prints, dict) else {},
        resumes=_items(ours.get("resumes")),
        id=name,
        notes=tuple(notes),
    )


def read_active_session(raw: bytes, modified: float) -> Checkpoint:
    """Parse the `active_session` file, as a checkpoint with no state."""
    pairs = (re.split("[=:]", line.strip().removeprefix("export "), maxsplit=1) for line in _decoded(raw).splitlines())
    fields = {_key(pair[0]): _unquoted(pair[1].strip()) for pair in pairs if len(pair) == 2 and pair[0][:1] != "#"}
    turn = _turn(fields.get("status"))
    if not (fields.get("sessionid") and turn):
        raise WorkbenchError("It needs a line SESSION_ID=…, and a line STATUS=active or STATUS=completed.")
    started = read_time(fields.get("started"))
    time = read_time(fields.get("lastcheckpoint")) or started or modified
    task = fields.get("currenttask", "")
    return Checkpoint(time, fields["sessionid"], None, task, turn=turn, started=started, id="active_session")


def read_time(value: object) -> float | None:
    """Parse a time: ISO 8601, local without an offset, or seconds or milliseconds since 1970."""
    text = re.sub(r" ?(?:UTC|GMT|Z)$", "+00:00", _text(value)[:60].upper())
    with suppress(ValueError, OverflowError, OSError):
        if re.fullmatch(r"\d{9,10}(\.\d+)?|\d{12,13}(\.\d+)?", text):
            time = float(text) / (1000 if float(text) > _LATEST_TIME else 1)
        else:
            time = datetime.fromisoformat(re.sub(r" (?=[+-]\d)", "", text.replace("/", "-"))).timestamp()
        return time if 86400 < time < _LATEST_TIME else None
    return None


def _decoded(raw: bytes) -> str:
    if len(raw) > MOST_BYTES:
        raise WorkbenchError("It is over 2 MB, too large for a checkpoint.")
    return decode_text(raw, "replace")


def _document(text: str) -> object:
    if not text.strip():
        raise WorkbenchError("It is empty.")
    if not text.lstrip().startswith(("{", "[")) and (fenced := _FENCED.search(text)):
        text = fenced[1]
    try:
        value = json.loads(text, strict=False)
    except (ValueError, RecursionError) as error:
        if (value := _loosely(text)) is None:
            raise WorkbenchError(f"It is not JSON: {error}.") from error
    if isinstance(value, list):
        if len(value) > 1:
            raise WorkbenchError(f"It is a list of {len(value)}. Keep one checkpoint in each file.")
        return value[0] if value else None
    return json_value(value) if isinstance(value, str) else value


def _loosely(text: str) -> object:
    """Parse JSON with comments or last commas, or a dictionary as Python prints it."""
    plain = _LAST_COMMA.sub(lambda found: found[1] or "", _COMMENT.sub(lambda found: found[1] or "", text))
    with suppress(ValueError, RecursionError):
        return json.loads(plain, strict=False)
    with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return ast.literal_eval(text.strip()) if len(text) < _LONGEST_LITERAL else None
    return None


def _key(name: object) -> str:
    return re.sub(r"[\W_]", "", str(name).lower())


def _keyed(value: object) -> dict[str, Any]:
    return {_key(name): item for name, item in value.items()} if isinstance(value, Mapping) else {}


def _text(value: object) -> str:
    if value is None or isinstance(value, str):
        return (value or "").strip()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    with suppress(TypeError, ValueError, RecursionError):
        return json.dumps(value, ensure_ascii=False, default=str)
    return ""


def _count(value: object) -> int | None:
    found = re.fullmatch(r"(\d{1,12})(?:\.0+)?", re.sub(r",(?=\d{3})", "", _text(value)))
    return int(found[1]) if found else None


def _items(value: object, *, only_open: bool = False) -> tuple[str, ...]:
    if isinstance(value, str):
        listed = json_value(value)
        value = listed if isinstance(listed, list) else [line.strip().removeprefix("- ") for line in value.splitlines()]
    items = value if isinstance(value, list | tuple) else [value] if value else []
    wanted = (item for item in items if not (only_open and _text(_keyed(item).get("status")).lower() in _FINISHED))
    return tuple(filter(None, map(_item, wanted)))


def _item(item: object) -> str:
    fields = _keyed(item)
    return _text(next((fields[key] for key in _TEXT_KEYS if fields.get(key)), item))


def _turn(status: object) -> Turn | None:
    return _TURNS.get(_text(status).lower().partition("#")[0].strip())


def _unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'" else text
