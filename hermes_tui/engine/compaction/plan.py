"""What Hermes' built-in compressor would do with a context: which messages it keeps, trims and summarizes.

Hermes works in two passes. It first shortens old tool output. It then keeps a head and a tail, sized on the
shortened messages, and summarizes what lies between.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from ..history.loss import Rule, locate_rules
from ..history.markers import summary_in
from ..history.matching import Context, Place
from ..history.model import Fate
from ..messages import Message, ToolCall
from ..values import json_value
from .trigger import MOST_PROTECTED_ROWS, TAIL_SLACK, CompressionSettings

OVERSIZED_CHARS = 6000
"""The summarizer is never shown more than this of one message."""
_LONG_RESULT = 200
_LONG_ARGUMENTS = 500
_ONE_LINER_CHARS, _SUBJECT_CHARS, _DUPLICATE_NOTE_CHARS = 42, 80, 60
_IMAGE_CHARS = 6400
_SMALLEST_TAIL = 3


class Reason(StrEnum):
    HEAD = "head"
    TAIL = "tail"
    LAST_EXCHANGE = "last_exchange"
    TOO_SHORT = "too_short"
    MIDDLE = "middle"
    OLD_SUMMARY = "old_summary"
    OLD_RESULT = "old_result"
    DUPLICATE = "duplicate"
    LONG_ARGUMENTS = "long_arguments"
    OLD_IMAGE = "old_image"

    @property
    def words(self) -> str:
        return _WORDS[self]


_WORDS = {
    Reason.HEAD: "opens the conversation",
    Reason.TAIL: "in the recent tail",
    Reason.LAST_EXCHANGE: "part of the last exchange",
    Reason.TOO_SHORT: "too little to compact",
    Reason.MIDDLE: "older than the tail",
    Reason.OLD_SUMMARY: "an earlier summary",
    Reason.OLD_RESULT: "old result, cut to a line",
    Reason.DUPLICATE: "repeats a later result",
    Reason.LONG_ARGUMENTS: "long arguments are cut",
    Reason.OLD_IMAGE: "its image is removed",
}


@dataclass(frozen=True, slots=True)
class Planned:
    message: Message
    fate: Fate
    reason: Reason

    @property
    def oversized(self) -> bool:
        return self.message.role == "tool" and len(self.message.text) > OVERSIZED_CHARS


def tail_budget(settings: CompressionSettings, trigger_tokens: int) -> int:
    return int(trigger_tokens * settings.target_ratio)


def plan_compaction(
    messages: Sequence[Message], settings: CompressionSettings, trigger_tokens: int, *, first: bool
) -> list[Planned]:
    """One entry for each message but the system prompt. Only a process's `first` compaction keeps a head."""
    messages = [message for message in messages if message.role != "system"]
    head = max(0, settings.protect_first_n) if first else 0
    if len(messages) <= head + _SMALLEST_TAIL + 1:
        return [Planned(message, Fate.KEPT, Reason.TOO_SHORT) for message in messages]
    budget = tail_budget(settings, trigger_tokens)
    trims = _trims(messages, budget, settings.protect_last_n)
    head = _past_results(messages, head)
    calls = {call.id: call for message in messages for call in message.tool_calls}
    sizes = [
        _size(message, trims.get(at), calls.get(message.tool_call_id or "")) for at, message in enumerate(messages)
    ]
    affordable = _group_start(messages, _tail_start(sizes, head, budget, settings.protect_last_n))
    tail = _past_results(messages, max(_with_last_exchange(messages, affordable, head), head + 1))
    newest_image = max((at for at, m in enumerate(messages) if m.role == "user" and m.images), default=0)

    def plan(at: int, message: Message) -> Planned:
        if head <= at < tail:
            return Planned(message, Fate.SUMMARIZED, Reason.OLD_SUMMARY if summary_in(message) else Reason.MIDDLE)
        if at in trims or (message.images and at < newest_image):
            return Planned(message, Fate.TRIMMED, trims.get(at, Reason.OLD_IMAGE))
        reason = Reason.HEAD if at < head else Reason.LAST_EXCHANGE if at < affordable else Reason.TAIL
        return Planned(message, Fate.KEPT, reason)

    return [plan(at, message) for at, message in enumerate(messages)]


def rules_at_risk(plan: Sequence[Planned], earlier: Sequence[Message] = (), memory: str = "") -> list[Rule]:
    """Rules that the model can see now, and will see afterwards only if the summarizer repeats them."""
    context = [entry.message for entry in plan]
    rules = [rule for rule in locate_rules([*earlier, *context], context, memory) if rule.place is not Place.MISSING]
    after = Context([entry.message for entry in plan if entry.fate is Fate.KEPT], memory)
    sightings = after.locate([rule.text for rule in rules])
    return [rule for rule, sighting in zip(rules, sightings, strict=True) if sighting.place is Place.MISSING]


def _trims(messages: Sequence[Message], budget: int, protected: int) -> dict[int, Reason]:
    recent = _walk_back([_size(message) for message in messages], 0, budget, protected)
    # The message that overflows the budget is spared too.
    recent = max(0, min(recent - 1, len(messages) - protected))
    trims, later_results = {}, set()
    for at, message in reversed(list(enumerate(messages))):
        if message.role == "tool" and message.images:
            reason = Reason.OLD_IMAGE if at < recent else None
        elif message.role == "tool" and len(message.text) >= _LONG_RESULT and message.text in later_results:
            reason = Reason.DUPLICATE
        elif message.role == "tool":
            later_results.add(message.text)
            reason = Reason.OLD_RESULT if at < recent and len(message.text) > _LONG_RESULT else None
        else:
            is_cut = at < recent and any(_cut_arguments(call) != call.arguments for call in message.tool_calls)
            reason = Reason.LONG_ARGUMENTS if is_cut else None
        if reason:
            trims[at] = reason
    return trims


def _cut_arguments(call: ToolCall) -> str:
    if len(call.arguments) <= _LONG_ARGUMENTS or (parsed := json_value(call.arguments)) is None:
        return call.arguments

    def cut(value: object, depth: int = 0) -> object:
        if isinstance(value, dict) and depth < 50:
            return {name: cut(item, depth + 1) for name, item in value.items()}
        if isinstance(value, list) and depth < 50:
            return [cut(item, depth + 1) for item in value]
        is_long = isinstance(value, str) and len(value) > _LONG_RESULT
        return f"{str(value)[:_LONG_RESULT]}...[truncated]" if is_long else value

    return json.dumps(cut(parsed), ensure_ascii=False)


def _size(message: Message, trim: Reason | None = None, asked_by: ToolCall | None = None) -> int:
    """Hermes' rough count, which takes in the Python form of each call."""
    chars = len(message.text) + (0 if trim is Reason.OLD_IMAGE else message.images * _IMAGE_CHARS)
    if trim is Reason.DUPLICATE:
        chars = _DUPLICATE_NOTE_CHARS
    elif trim is Reason.OLD_RESULT:
        # The line that is left names the path or the command, which is usually the first argument.
        subject = next(iter(asked_by.parsed_arguments().values()), "") if asked_by else ""
        chars = _ONE_LINER_CHARS + min(len(str(subject)), _SUBJECT_CHARS)
    tokens = 10 + chars // 4
    for call in message.tool_calls:
        function = {"name": call.name, "arguments": _cut_arguments(call) if trim else call.arguments}
        ids = {"id": call.id, "call_id": call.id, "response_item_id": call.id}
        tokens += len(str({**ids, "type": "function", "function": function})) // 4
    return tokens


def _walk_back(sizes: Sequence[int], limit: int, budget: int, at_least: int) -> int:
    """Where the newest messages that fit the budget start. `at_least` counts the one that does not fit."""
    total = 0
    for at in range(len(sizes) - 1, limit - 1, -1):
        total += sizes[at]
        if total > budget and len(sizes) - at >= at_least:
            return at + 1
    return limit


def _tail_start(sizes: Sequence[int], head: int, budget: int, protected: int) -> int:
    spare = max(0, len(sizes) - head - 1)
    wanted = max(_SMALLEST_TAIL, min(protected, MOST_PROTECTED_ROWS))
    at_least = min(wanted, max(_SMALLEST_TAIL, spare - 2), spare) if spare > 1 else 0
    start = _walk_back(sizes, head, int(budget * TAIL_SLACK), at_least)
    if start <= head:
        # Everything fits, so the slack is given up to leave something to summarize.
        start = _walk_back(sizes, head, budget, at_least) - 1
    shortest = len(sizes) - at_least
    start = min(start, shortest)
    return start if start > head else max(shortest, head + 1)


def _with_last_exchange(messages: Sequence[Message], start: int, head: int) -> int:
    """Stretch the tail back to the user's last message and the last reply."""
    newest_first = range(len(messages) - 1, head - 1, -1)
    asked = next((at for at in newest_first if messages[at].role == "user" and not summary_in(messages[at])), start)
    if asked == head < start:
        # It cannot be kept, since something must be summarized. Its first reply goes with it.
        replied = asked + 1 < len(messages) and messages[asked + 1].role == "assistant"
        start = _past_results(messages, asked + 2) if replied else asked + 1
    else:
        start = min(start, asked)
    replies = [at for at in newest_first if messages[at].role == "assistant"]
    reply = next((at for at in replies if messages[at].text.strip()), replies[0] if replies else start)
    return _group_start(messages, reply) if reply < start else start


def _past_results(messages: Sequence[Message], at: int) -> int:
    while at < len(messages) and messages[at].role == "tool":
        at += 1
    return at


def _group_start(messages: Sequence[Message], at: int) -> int:
    """A cut in or just after a run of tool results moves back to the call that asked for them."""
    call = at - 1
    while call >= 0 and messages[call].role == "tool":
        call -= 1
    return call if at < len(messages) and call >= 0 and messages[call].tool_calls else at
