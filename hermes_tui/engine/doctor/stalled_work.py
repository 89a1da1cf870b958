"""Finds what stalls an agent: a call that keeps failing, and a /goal that holds only the label of a paste."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from ..conversation.markers import is_from_user
from ..conversation.model import Conversation
from ..conversation.tools import fields_of, has_failed, with_calls
from .findings import Finding, Remedy, Severity
from .history import SHOWN, name_of, quote

REPEATS = 3
_Failure = tuple[str, str, str]
_LABEL = re.compile(r"\[\[[^\n]{0,200}?\[[\d.,]{1,9}[kKmM]? lines?\][^\n]{0,200}?\]\]")
_SAVED_PASTE = re.compile(r"\[Pasted text #\d{1,9}: \d{1,9} lines → ([^\]\n]{1,1000})\]")


def repeated_failures(conversation: Conversation) -> Iterator[Finding]:
    """Find a call that keeps failing with one error.

    Only within one turn, or across turns with no other call in between: the same error hours apart is no loop.
    """
    streaks: Counter[_Failure] = Counter()
    worst: Counter[_Failure] = Counter()
    latest: _Failure | None = None
    for message, call in with_calls(conversation.originals()):
        if is_from_user(message):
            streaks = Counter({latest: streaks[latest]} if latest else {})
        elif call:
            error = _error_in(message.text)
            latest = (call.name, call.arguments, error) if error else None
            if latest:
                streaks[latest] += 1
                worst[latest] = max(worst[latest], streaks[latest])
    if repeated := [(failure, count) for failure, count in worst.most_common(SHOWN) if count >= REPEATS]:
        (tool, _, _), times = repeated[0]
        yield Finding(
            "repeated-tool-failure",
            Severity.WARNING,
            f"The same {tool} call failed {times} times with the same error in {name_of(conversation)}.",
            "Fix the cause, or tell the agent to stop trying. tool_loop_guardrails.hard_stop_enabled ends such loops.",
            tuple(
                line
                for (name, arguments, error), count in repeated
                for line in (f"{count} × {name} {quote(arguments, 120)}", f"    {quote(error)}")
            ),
            conversation.id,
        )


def _error_in(result: str) -> str | None:
    """A failed result's error, without the warning that Hermes appends to a repeated failure, which holds a count."""
    if not has_failed(result, fields := fields_of(result)):
        return None
    if not fields:
        return result.partition("\n")[0]
    return str(fields.get("error") or fields.get("output") or f"exit code {fields.get('exit_code')}")


def goal_placeholder(session_id: str, state: Mapping[str, Any]) -> Iterator[Finding]:
    goal = str(state.get("goal") or "")[:4000]
    saved = _SAVED_PASTE.search(goal)
    if not (saved or _LABEL.search(goal)) or state.get("status") == "cleared":
        return
    command = f"/goal Read {saved[1] if saved else '~/goal.md'} and complete everything that it asks for"
    first = "The text is still in that file. Enter" if saved else "Save the text in a file, ~/goal.md, then enter"
    yield Finding(
        "goal-placeholder",
        Severity.INFO if state.get("status") == "done" else Severity.WARNING,
        f"A /goal is only a display placeholder, so its judge never sees the pasted text, in {session_id}.",
        f"{first}: {command}",
        (f"Stored goal: {quote(goal)}", f"Status: {state.get('status') or 'unknown'}"),
        session_id,
        action=Remedy.COPY,
        target=command,
    )
