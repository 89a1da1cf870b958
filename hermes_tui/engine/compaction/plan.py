"""What Hermes' built-in compressor would do with a context: which messages it keeps, trims and summarizes.

Hermes works in two passes. It first shortens old tool output. It then keeps a head and a tail, sized on the
shortened messages, and summarizes what lies between.

`planned_by_hermes` reads what the installed Hermes did in a trial. `plan_compaction` is our copy of its rules, for
when it cannot be asked.
"""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from ..conversation.markers import summary_in
from ..conversation.messages import Message, ToolCall
from ..conversation.model import Fate
from ..values import json_value
from ..words.loss import Rule, locate_rules
from ..words.matching import NO_MEMORY, Context, Place, PromptMemory
from .trigger import LARGEST_TAIL_SHARE, MOST_PROTECTED_ROWS, TAIL_SLACK, CompressionSettings, tail_budget

OVERSIZED_CHARS = 6000
"""The summarizer is never shown more than this of one message."""
_LONG_RESULT = 200
_LONG_ARGUMENTS = 500
_ONE_LINER_CHARS, _SUBJECT_CHARS, _DUPLICATE_NOTE_CHARS = 42, 80, 60
_IMAGE_CHARS = 6400
_SMALLEST_TAIL = 3
_STALE_CHARS, _FRESH_ROUNDS = 1500, 6


class FateReason(StrEnum):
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
    UNANSWERED_CALL = "unanswered_call"

    @property
    def words(self) -> str:
        return _WORDS[self]


_WORDS = {
    FateReason.HEAD: "opens the conversation",
    FateReason.TAIL: "in the recent tail",
    FateReason.LAST_EXCHANGE: "part of the last exchange",
    FateReason.TOO_SHORT: "too little to compact",
    FateReason.MIDDLE: "older than the tail",
    FateReason.OLD_SUMMARY: "an earlier summary",
    FateReason.OLD_RESULT: "old result, cut to a line",
    FateReason.DUPLICATE: "repeats a later result",
    FateReason.LONG_ARGUMENTS: "long arguments are cut",
    FateReason.OLD_IMAGE: "its image is removed",
    FateReason.UNANSWERED_CALL: "unanswered call",
}


@dataclass(frozen=True, slots=True)
class Planned:
    """One message's fate in the next compaction, and the reason."""

    message: Message
    fate: Fate
    reason: FateReason

    @property
    def oversized(self) -> bool:
        return self.message.role == "tool" and len(self.message.text) > OVERSIZED_CHARS


def planned_by_hermes(ours: Sequence[Planned], changes: Sequence[str]) -> list[Planned]:
    """The plan that Hermes' trial showed.

    `changes` has, for each message, `kept`, `gone` or the reason for a trim. `ours` only helps to word the rest.
    """
    first_gone = changes.index("gone") if "gone" in changes else None

    def plan(at: int, guess: Planned, change: str) -> Planned:
        message = guess.message
        if change == "gone":
            return Planned(
                message, Fate.SUMMARIZED, FateReason.OLD_SUMMARY if summary_in(message) else FateReason.MIDDLE
            )
        if change != "kept":
            return Planned(message, Fate.TRIMMED, FateReason(change))
        if first_gone is None or at < first_gone:
            return Planned(message, Fate.KEPT, FateReason.TOO_SHORT if first_gone is None else FateReason.HEAD)
        return Planned(
            message, Fate.KEPT, guess.reason if guess.reason is FateReason.LAST_EXCHANGE else FateReason.TAIL
        )

    return [plan(at, *pair) for at, pair in enumerate(zip(ours, changes, strict=True))]


def plan_compaction(
    messages: Sequence[Message],
    settings: CompressionSettings,
    trigger_tokens: int,
    *,
    first: bool,
    window: int | None = None,
) -> list[Planned]:
    """One entry for each message but the system prompt. Only a process's `first` compaction keeps a head.

    With `window`, by the rules of releases after 0.19, which size the tail by it.
    """
    messages = [message for message in messages if message.role != "system"]
    head = max(0, settings.protect_first_n) if first else 0
    if len(messages) <= head + _SMALLEST_TAIL + 1:
        return [Planned(message, Fate.KEPT, FateReason.TOO_SHORT) for message in messages]
    budget = tail_budget(settings, trigger_tokens, window)
    head = _past_results(messages, head)
    calls = {call.id: call for message in messages for call in message.tool_calls}

    def size(at: int, trim: FateReason | None) -> int:
        return _size(messages[at], trim, calls.get(messages[at].tool_call_id or ""))

    if window is None:
        trims = _trims(messages, _recent(messages, budget, settings.protect_last_n))
        sizes = [size(at, trims.get(at)) for at in range(len(messages))]
        affordable = _group_start(messages, _tail_start(sizes, head, budget, settings.protect_last_n))
        tail = _past_results(messages, max(_with_last_exchange(messages, affordable, head), head + 1))
    else:
        trims, affordable, tail = _newer_cut(messages, settings, size, head, budget, window)
    newest_image = max((at for at, m in enumerate(messages) if m.role == "user" and m.images), default=0)

    def plan(at: int, message: Message) -> Planned:
        if head <= at < tail:
            return Planned(
                message, Fate.SUMMARIZED, FateReason.OLD_SUMMARY if summary_in(message) else FateReason.MIDDLE
            )
        if at in trims or (message.images and at < newest_image):
            return Planned(message, Fate.TRIMMED, trims.get(at, FateReason.OLD_IMAGE))
        reason = FateReason.HEAD if at < head else FateReason.LAST_EXCHANGE if at < affordable else FateReason.TAIL
        return Planned(message, Fate.KEPT, reason)

    return [plan(at, message) for at, message in enumerate(messages)]


def rules_at_risk(
    plan: Sequence[Planned], earlier: Sequence[Message] = (), memory: PromptMemory = NO_MEMORY, quoted: str = ""
) -> list[Rule]:
    """Rules that the model can see now, and will see afterwards only if the summarizer repeats them.

    `quoted` is what Hermes will add to the summary without asking a model.
    """
    context = [entry.message for entry in plan]
    rules = [rule for rule in locate_rules([*earlier, *context], context, memory) if rule.place is not Place.MISSING]
    kept = [entry.message for entry in plan if entry.fate is Fate.KEPT]
    after = Context([*kept, Message("user", quoted.replace("\n> ", "\n"))] if quoted else kept, memory)
    sightings = after.locate([rule.text for rule in rules])
    return [rule for rule, sighting in zip(rules, sightings, strict=True) if sighting.place is Place.MISSING]


def _newer_cut(
    messages: Sequence[Message],
    settings: CompressionSettings,
    size: Callable[[int, FateReason | None], int],
    head: int,
    budget: int,
    window: int,
) -> tuple[dict[int, FateReason], int, int]:
    """The trims, where the tail that fits the budget starts, and where the tail does."""
    count, most = len(messages), int(window * LARGEST_TAIL_SHARE)
    ceiling = max(budget, min(int(budget * TAIL_SLACK), most))
    # A round of results that the model has not read yet is spared, unless it is too large to keep.
    unread = _group_start([*messages, messages[-1]], count) if messages[-1].role == "tool" else count
    unread = unread if sum(size(at, None) for at in range(unread, count)) <= most else count
    recent = min(unread, _recent(messages, budget, min(settings.protect_last_n, MOST_PROTECTED_ROWS)))
    trims = {at: why for at, why in _trims(messages, recent).items() if messages[at].role == "tool"}
    sizes = [size(at, trims.get(at)) for at in range(count)]
    results = [at for at in range(recent, count) if messages[at].role == "tool"]
    older = [at for at in results if at < count - _SMALLEST_TAIL]
    # Under pressure the recent results go too: the older ones singly, then all but the newest, then that.
    for step in (*([at] for at in older), results[:-1], results[-1:]) if recent < count - _SMALLEST_TAIL else ():
        for at in step if sum(sizes[recent:]) > ceiling else ():
            if at < unread and at not in trims and len(messages[at].text) > _LONG_RESULT:
                trims[at], sizes[at] = FateReason.OLD_RESULT, size(at, FateReason.OLD_RESULT)
    at_least = _least_tail(count, head, settings.protect_last_n)
    start = _walk_back(sizes, head, ceiling, 0)
    if start <= head:
        start = _walk_back(sizes, head, budget, at_least) - 1
    start = min(start, count - 1)
    affordable = _group_start(messages, start if start > head else max(count - at_least, head + 1))
    tail = _with_last_exchange(messages, affordable, head)
    asked = [at for at in range(head, count) if messages[at].role == "user" and not summary_in(messages[at])]
    if tail < affordable and sum(sizes[tail:]) > ceiling and any(m.tool_calls for m in messages[tail:affordable]):
        # A turn that outgrows the tail is split, and Hermes restates its request after the summary.
        request_fits = asked and asked[-1] < affordable and sum(sizes[asked[-1] :]) <= ceiling
        tail = asked[-1] if request_fits else affordable
    if settings.tail_user_messages > 1 and asked:
        tail = min(tail, asked[-settings.tail_user_messages :][0])
    tail = _past_results(messages, max(tail, head + 1))
    if asked[-1:] == [tail]:
        # The last request must not be the row that the summary is merged into.
        bridge = _group_start(messages, tail) if messages[tail - 1].role == "tool" else tail - 1
        tail = bridge if bridge > head and messages[tail - 1].role != "user" else tail
    rounds = 0
    for at in (at for at in range(count - 1, tail - 1, -1) if messages[at].role == "tool" and settings.lean_tail):
        rounds += at + 1 == count or messages[at + 1].role != "tool"
        if rounds > _FRESH_ROUNDS and len(messages[at].text) >= _STALE_CHARS:
            trims.setdefault(at, FateReason.OLD_RESULT)
    return trims, affordable, tail


def _recent(messages: Sequence[Message], budget: int, protected: int) -> int:
    """Where the messages that are too new to be shortened start."""
    recent = _walk_back([_size(message) for message in messages], 0, budget, protected)
    # The message that overflows the budget is spared too.
    return max(0, min(recent - 1, len(messages) - protected))


def _trims(messages: Sequence[Message], recent: int) -> dict[int, FateReason]:
    trims, later_results = {}, set()
    for at, message in reversed(list(enumerate(messages))):
        if message.role == "tool" and message.images:
            reason = FateReason.OLD_IMAGE if at < recent else None
        elif message.role == "tool" and len(message.text) >= _LONG_RESULT and message.text in later_results:
            reason = FateReason.DUPLICATE
        elif message.role == "tool":
            later_results.add(message.text)
            reason = FateReason.OLD_RESULT if at < recent and len(message.text) > _LONG_RESULT else None
        else:
            is_cut = at < recent and any(_cut_arguments(call) != call.arguments for call in message.tool_calls)
            reason = FateReason.LONG_ARGUMENTS if is_cut else None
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


def _size(message: Message, trim: FateReason | None = None, asked_by: ToolCall | None = None) -> int:
    """A message's tokens by Hermes' rough count, which takes in the Python form of each call."""
    chars = len(message.text) + (0 if trim is FateReason.OLD_IMAGE else message.images * _IMAGE_CHARS)
    if trim is FateReason.DUPLICATE:
        chars = _DUPLICATE_NOTE_CHARS
    elif trim is FateReason.OLD_RESULT:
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


def _least_tail(count: int, head: int, protected: int) -> int:
    spare = max(0, count - head - 1)
    wanted = max(_SMALLEST_TAIL, min(protected, MOST_PROTECTED_ROWS))
    return min(wanted, max(_SMALLEST_TAIL, spare - 2), spare) if spare > 1 else 0


def _tail_start(sizes: Sequence[int], head: int, budget: int, protected: int) -> int:
    at_least = _least_tail(len(sizes), head, protected)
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
    """Move a cut that is in or just after a run of tool results back to the call that asked for them."""
    call = at - 1
    while call >= 0 and messages[call].role == "tool":
        call -= 1
    return call if at < len(messages) and call >= 0 and messages[call].tool_calls else at
