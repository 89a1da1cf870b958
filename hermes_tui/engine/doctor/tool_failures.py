"""Finds a tool call that the model repeats although it keeps failing in the same way."""

import json
from collections import Counter
from collections.abc import Iterator

from ..history.markers import is_from_user
from ..history.model import Conversation
from ..messages import ToolCall
from .findings import Finding, Severity
from .history import SHOWN, name_of, quote

REPEATS = 3
_Failure = tuple[str, str, str]


def repeated_failures(conversation: Conversation) -> Iterator[Finding]:
    """Within one turn, or across turns with no other call in between: the same error hours apart is no loop."""
    calls: dict[str | None, ToolCall] = {}
    streaks: Counter[_Failure] = Counter()
    worst: Counter[_Failure] = Counter()
    latest: _Failure | None = None
    for message in conversation.originals():
        calls.update((call.id, call) for call in message.tool_calls)
        if is_from_user(message):
            streaks = Counter({latest: streaks[latest]} if latest else {})
        elif message.role == "tool" and (call := calls.get(message.tool_call_id)):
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
    """Hermes appends a warning with a count to a repeated failure, so only the leading JSON is compared."""
    try:
        fields, _ = json.JSONDecoder().raw_decode(result)
    except (ValueError, RecursionError):
        return result.partition("\n")[0] if result.startswith("Error") else None
    if not isinstance(fields, dict):
        return None
    if fields.get("error") or fields.get("exit_code") or fields.get("success") is False:
        return str(fields.get("error") or fields.get("output") or f"exit code {fields.get('exit_code')}")
    return None
