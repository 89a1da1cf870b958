"""How to read a tool call and its result: which belong together, what was asked for, and whether it failed."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ..values import json_value
from .messages import Message, ToolCall

WRITING_TOOLS = frozenset({"write_file", "patch"})
TODO_TOOLS = frozenset({"todo", "todo_list"})

_BRIDGE = "tool_call"
_SUBJECT_ARGUMENTS = ("command", "pattern", "query", "path", "url", "urls", "goal", "name", "code")
_DECODER = json.JSONDecoder()


def calls_in(call: ToolCall) -> list[ToolCall]:
    """The tools that really ran. Deferred ones are reached through `tool_call`, alone or in a batch."""
    if call.name != _BRIDGE:
        return [call]
    asked = call.parsed_arguments()
    batch = asked.get("calls", asked)
    batch = json_value(batch) if isinstance(batch, str) else batch
    calls = []
    for inner in batch if isinstance(batch, list) else [batch]:
        if isinstance(inner, dict) and isinstance(name := inner.get("name"), str) and name.strip():
            arguments = inner.get("arguments") or {}
            text = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
            calls.append(ToolCall(call.id, name.strip(), text))
    return calls or [call]


def called(call: ToolCall) -> ToolCall:
    """The one tool that really ran. A batch of several stays as it is."""
    calls = calls_in(call)
    return calls[0] if len(calls) == 1 else call


def with_calls(messages: Iterable[Message]) -> Iterator[tuple[Message, ToolCall | None]]:
    """Each message, with the call that it answers. Some providers use an id again, so the latest call has it."""
    calls: dict[str | None, ToolCall] = {}
    for message in messages:
        calls.update((call.id, called(call)) for call in message.tool_calls)
        yield message, calls.get(message.tool_call_id) if message.role == "tool" else None


def subject_of(arguments: Mapping[str, Any], *, or_any: bool = False) -> str:
    """The command, path or the like, unmasked. `or_any` settles for another argument, which is not fit to store."""
    values = list(map(arguments.get, _SUBJECT_ARGUMENTS))
    if or_any:
        values += [arguments.get("action"), *arguments.values()]
    return next(filter(None, map(_words, values)), "")


def _words(value: object) -> str:
    return " ".join(part for part in (value if isinstance(value, list) else [value]) if isinstance(part, str))


def split_result(result: str) -> tuple[dict[str, Any] | None, str]:
    """The JSON object that a result opens with, if any, and the hints and warnings that Hermes has appended."""
    try:
        fields, end = _DECODER.raw_decode(result) if result.startswith("{") else (None, 0)
    except (ValueError, RecursionError):
        return None, ""
    # A second object makes it a file of JSON lines.
    return (None, "") if fields is None or result[end:].lstrip().startswith("{") else (fields, result[end:])


def fields_of(result: str) -> dict[str, Any]:
    return split_result(result)[0] or {}


def has_failed(result: str, fields: Mapping[str, Any] | None) -> bool:
    """Whether a tool's result reports a failure.

    As in Hermes' log, any exit code but 0 counts. `fields` are the result's own.
    """
    if not fields:
        return result.startswith("Error")
    status, success = fields.get("status"), fields.get("success")
    return bool(
        fields.get("exit_code")
        or fields.get("error")
        or success is False
        or status in ("error", "timeout", "interrupted")
    )


def is_harmless_exit(fields: Mapping[str, Any]) -> bool:
    """Whether Hermes says that the exit code is no error, like grep's 1.

    Hermes explains other codes too, like those of a curl or a `git push` that really failed.
    """
    return "not an error" in str(fields.get("exit_code_meaning")) and not fields.get("error")
