"""Works out the state of the work from tool calls, their results and the to-do list. No model is asked."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..conversation.markers import own_text
from ..conversation.messages import Message
from ..conversation.tools import (
    TODO_TOOLS,
    WRITING_TOOLS,
    fields_of,
    has_failed,
    is_harmless_exit,
    subject_of,
    with_calls,
)
from ..display import one_line, plural
from ..secrets.masking import withhold_credentials, withhold_secrets
from ..words.speech import own_words
from ..words.terms import terms_of
from .model import Checkpoint

_MOST_FILES, _MOST_LINES, _MOST_ERRORS, _MOST_WORDS = 200, 40, 10, 100
_LATER_SUCCEEDED = " (later succeeded)"
_SETTLED = {"completed": "Done", "cancelled": "Dropped"}
_RESULT_FILES = ("files_modified", "files_created", "files_deleted")
_COMMIT = re.compile(r"^\[[^\]\n]{1,100} [0-9a-f]{7,40}\] (.+)", re.MULTILINE)
_SHELL_WORD = re.compile(r"""'([^'\n]*)'|"([^"\n]*)"|([^\s'";&|<>()=]+)""")
_GO_ON = re.compile(r"(?:\W|ok(?:ay)?|yes|please|thanks?|you|go(?:ing)?|on|ahead|continue|keep|carry|proceed|do|it)*+")


def safe_line(text: object, limit: int = 240) -> str:
    """One short line with its secrets withheld.

    Everything but the user's request and a file's path enters a checkpoint through here.
    """
    return one_line(withhold_secrets(str(text)[: limit * 20]), limit)


def after_request(state: Checkpoint, message: Message) -> Checkpoint:
    """The state with the user's message as its task. A bare "go on" leaves the task as it was."""
    words = own_words(message)
    opening = words[:200].lower()
    is_new = not _GO_ON.fullmatch(opening) and len(terms_of(opening).present) > 1
    if state.current_task and not is_new:
        return state
    return replace(state, current_task=one_line(withhold_credentials((words or own_text(message))[:8000]), 400))


def after_call(state: Checkpoint, tool: str, arguments: Mapping[str, Any], result: str) -> Checkpoint:
    """The state after a tool call.

    It does not count the call: one made by a script or a subagent changes the state too.
    """
    fields = fields_of(result)
    subject = subject_of(arguments)
    call = f"{tool} `{safe_line(subject, 100)}`: " if subject else f"{tool}: "
    if (failure := _failure(fields, result)) is not None:
        return replace(state, errors_encountered=_appended(state.errors_encountered, [call + failure], _MOST_ERRORS))
    errors = (
        e.removesuffix(_LATER_SUCCEEDED) + _LATER_SUCCEEDED if e.startswith(call) else e
        for e in state.errors_encountered
    )
    state = replace(state, errors_encountered=_appended((), errors, _MOST_ERRORS))
    if tool in TODO_TOOLS and isinstance(tasks := fields.get("todos"), list):
        return _with_tasks(state, [task for task in tasks if isinstance(task, dict)])
    if tool in WRITING_TOOLS:
        return with_files(state, _written(arguments, fields))
    return with_decisions(state, _decisions(tool, arguments, fields))


def counted(state: Checkpoint) -> Checkpoint:
    return replace(state, tool_count=(state.tool_count or 0) + 1)


def with_files(state: Checkpoint, paths: Iterable[str]) -> Checkpoint:
    whole = (_path_in(state.folder, path) for path in paths)
    return replace(state, files_modified=_appended(state.files_modified, map(withhold_credentials, whole), _MOST_FILES))


def with_decisions(state: Checkpoint, decisions: Iterable[str]) -> Checkpoint:
    new = [line for line in (safe_line(text, 500) for text in decisions) if line not in state.decisions_made]
    return replace(state, decisions_made=_appended(state.decisions_made, new, _MOST_LINES))


def replayed(state: Checkpoint, history: Sequence[Message]) -> Checkpoint:
    """The state after a whole history, for a conversation that began before checkpoints were on."""
    for message, call in with_calls(history):
        if call:
            state = counted(after_call(state, call.name, call.parsed_arguments(), message.text))
        elif own_words(message):
            state = after_request(state, message)
    return state


def snapshot(state: Checkpoint, context_tokens: int | None, reply: str) -> str:
    """What the context holds, in brief."""
    size = f", {context_tokens:,} tokens in context" if context_tokens and context_tokens > 0 else ""
    work = f"{plural(state.tool_count or 0, 'tool call')}, {plural(len(state.files_modified), 'file')} modified{size}."
    return f"{work} Last reply: {safe_line(reply, 500)}" if reply.strip() else work


def paths_named(command: str, folder: str) -> tuple[list[str], str]:
    """Each word of a shell command as a path, and the folder in which the command leaves the shell."""
    paths, previous = [], ""
    for parts in _SHELL_WORD.findall(command[:10_000])[:_MOST_WORDS]:
        word = "".join(parts)
        path = _path_in(folder, word)
        if previous == "cd":
            folder = path
        else:
            paths.append(path)
        previous = word
    return paths, folder


def _path_in(folder: str, path: str) -> str:
    return os.path.normpath(Path(path).expanduser() if path.startswith("~/") else Path(folder, path))


def _failure(fields: Mapping[str, Any], result: str) -> str | None:
    if not has_failed(result, fields) or is_harmless_exit(fields):
        return None
    code = fields.get("exit_code")
    told = str(fields.get("error") or fields.get("output") or ("" if code else result))
    # Masked before a line is picked: the last line of a private key does not look like one.
    lines = withhold_secrets(told[-8000:]).strip().splitlines()
    telling = next((line for line in reversed(lines) if re.search(r"(?i)error\b|^FAILED|fatal|panic", line)), None)
    gist = safe_line(telling or (lines[0 if fields.get("error") else -1] if lines else ""))
    return f"exit {code}, {gist}".rstrip(", ") if code else gist


def _with_tasks(state: Checkpoint, tasks: Sequence[Mapping[str, Any]]) -> Checkpoint:
    """The state with this to-do list. The task in progress comes first."""
    open_tasks = [task for status in ("in_progress", "pending") for task in tasks if task.get("status") == status]
    pending = tuple(safe_line(task.get("content", "")) for task in open_tasks)
    reopened = {f"{word}: {task}" for task in pending for word in _SETTLED.values()}
    kept = tuple(line for line in state.decisions_made if line not in reopened)
    settled = (
        f"{word}: {safe_line(t.get('content', ''))}" for t in tasks if (word := _SETTLED.get(str(t.get("status"))))
    )
    return with_decisions(replace(state, pending_work=pending, decisions_made=kept), settled)


def _written(arguments: Mapping[str, Any], fields: Mapping[str, Any]) -> list[str]:
    listed = [path for key in _RESULT_FILES if isinstance(fields.get(key), list) for path in fields[key]]
    paths = listed or [fields.get("resolved_path") or arguments.get("path")]
    return [side for path in paths if isinstance(path, str) for side in path.split(" -> ") if side]


def _decisions(tool: str, arguments: Mapping[str, Any], fields: Mapping[str, Any]) -> Iterator[str]:
    if tool == "clarify" and fields.get("user_response"):
        yield f"Asked: {safe_line(fields.get('question', ''))} Answer: {safe_line(fields['user_response'])}"
    elif tool == "memory":
        batch = arguments.get("operations")
        for operation in batch if isinstance(batch, list) else [arguments]:
            if isinstance(operation, Mapping) and operation.get("content") and operation.get("action") != "remove":
                yield f"Saved to memory: {operation['content']}"
    elif tool == "terminal" and "commit" in str(arguments.get("command")):
        yield from (f"Committed: {subject}" for subject in _COMMIT.findall(str(fields.get("output"))[:20_000]))


def _appended(known: Sequence[str], new: Iterable[str], most: int) -> tuple[str, ...]:
    """The last `most` of the known and new items: each once, the latest last."""
    return tuple(reversed(dict.fromkeys(reversed([*known, *new]))))[-most:]
