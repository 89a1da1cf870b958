"""A short note of each stored message: its size, its opening words and its calls."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from ..memory.calls import CallOperation, edits_in
from ..tokens import estimate_tokens
from ..yielding import yielding_to_ui
from .markers import is_from_user, own_text, summary_in
from .messages import Message, ToolCall
from .tools import called, fields_of, has_failed, subject_of

KEPT_CHARS = 1000
"""How much of a text is noted: several times what is shown, so that a secret is whole when it is masked."""
_FIRST_STRING = re.compile(r'\{(?:"success": false, )?"(?:output|error)": "(?:\\n)*((?:[^"\\]|\\.)*)')


@dataclass(frozen=True, slots=True)
class MemoryWrite:
    """One change to an entry of a memory file."""

    action: str
    """add, remove or replace. A patch is a replace of the entry that it changed."""
    file: str
    text: str
    before: str = ""
    """What a replace overwrote, where that is known."""


@dataclass(frozen=True, slots=True)
class CallInfo:
    """A tool call's name and subject, and any edits of memory."""

    id: str
    name: str
    subject: str
    edits: tuple[CallOperation, ...] = ()
    """What it asks of the memory tool."""
    writes: tuple[MemoryWrite, ...] = ()
    """What came of that. Only a tool row has them."""


@dataclass(frozen=True, slots=True)
class MessageInfo:
    """A stored message's size, opening words and calls."""

    row_id: int | None
    time: float
    role: str
    """The message's role, or `summary`, or `hermes` for a user row that Hermes wrote itself."""
    tokens: int
    chars: int
    text: str
    calls: tuple[CallInfo, ...] = ()
    """An assistant's calls, or the one that a tool row answers."""
    failed: bool = False
    tokens_before: int = 0
    """Of the messages that were in context ahead of it."""


def take_notes(
    messages: Iterable[Message], tokens_before: int = 0, open_calls: Iterable[CallInfo] = ()
) -> list[MessageInfo]:
    """A note for each message. `open_calls` were made before these messages, and may be answered in them."""
    notes, calls = [], {call.id: call for call in open_calls}
    for message in yielding_to_ui(messages):
        notes.append(_note(message, calls, tokens_before))
        calls.update((call.id, call) for call in notes[-1].calls)
        tokens_before += notes[-1].tokens
    return notes


def _note(message: Message, known: Mapping[str, CallInfo], tokens_before: int) -> MessageInfo:
    role, text, failed = message.role, own_text(message), False
    calls = tuple(map(_call, message.tool_calls))
    if role == "tool":
        call_id, fields = message.tool_call_id or "", fields_of(text)
        call = known.get(call_id) or CallInfo(call_id, message.tool_name or "tool", "")
        calls = (_answered(call, fields),)
        failed = has_failed(text, fields)
        text = gist_of_failure(text) if failed else ""
    elif summary_in(message):
        role = "summary"
    elif role == "user" and not is_from_user(message):
        role = "hermes"
    tokens, time = estimate_tokens(message.sent_text), message.time or 0.0
    return MessageInfo(
        message.row_id, time, role, tokens, len(message.text), text[:KEPT_CHARS], calls, failed, tokens_before
    )


def _call(written: ToolCall) -> CallInfo:
    call = called(written)
    arguments = call.parsed_arguments()
    subject = subject_of(arguments, or_any=True)
    return CallInfo(call.id, call.name, subject[:KEPT_CHARS], edits_in(call))


def _answered(call: CallInfo, result: Mapping[str, Any]) -> CallInfo:
    if call.edits and result.get("staged"):
        return replace(call, subject="waits for your approval")
    return replace(call, writes=tuple(_write(edit, result) for edit in call.edits))


def _write(edit: CallOperation, result: Mapping[str, Any]) -> MemoryWrite:
    """The write that an edit made: with whole entries where the result has them, and else the call's own words."""
    file, before = edit.target.file_name, edit.entry_before(result)
    if edit.action == "remove":
        return MemoryWrite("remove", file, before or edit.old_text)
    text = edit.entry_after(result) or edit.content
    return (
        MemoryWrite("add", file, text)
        if edit.action == "add"
        else MemoryWrite("replace", file, text, before or (edit.old_text if edit.action == "patch" else ""))
    )


def gist_of_failure(result: str) -> str:
    """The line of a failed tool's result that says what went wrong."""
    fields = fields_of(result)
    output = next((fields[key] for key in ("error", "output") if fields.get(key) and isinstance(fields[key], str)), "")
    # A line of a key would not be recognised, and so not masked, without the rest.
    if output.strip() and "PRIVATE KEY" not in output:
        return output.strip().rpartition("\n")[2]
    return f"exit code {fields['exit_code']}" if "exit_code" in fields else _opening_words(result)


def _opening_words(result: str) -> str:
    """The first line of output in a result that was cut short.

    Until the turn is stored there is only the log, which quotes the start of the JSON.
    """
    opening = _FIRST_STRING.match(result)
    return opening[1].partition("\\n")[0].replace('\\"', '"') if opening else result
