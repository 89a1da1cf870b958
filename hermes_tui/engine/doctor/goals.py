"""Finds a /goal that holds the label of a paste instead of the pasted text."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from .findings import Finding, Remedy, Severity
from .history import quote

_LABEL = re.compile(r"\[\[[^\n]{0,200}?\[[\d.,]{1,9}[kKmM]? lines?\][^\n]{0,200}?\]\]")
_SAVED_PASTE = re.compile(r"\[Pasted text #\d{1,9}: \d{1,9} lines → ([^\]\n]{1,1000})\]")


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
