"""Masks: shorter texts that stand in for parts of a conversation in requests, while Hermes' store keeps the parts."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ...conversation.messages import Message, ToolCall
from ...conversation.notes import MessageInfo
from ...tokens import estimate_tokens
from ..arrival import original_id

_NOT_IN_ID = re.compile(r"[^A-Za-z0-9]")


@dataclass(frozen=True)
class Mask:
    """What requests hold in place of one part, from `time` until a later mask has the same key."""

    key: str
    """A `Part`'s key, or that of a thinking block."""
    text: str | None
    """None lifts the mask."""
    time: float
    strategy: str = ""


@dataclass(frozen=True)
class MaskedTurn:
    """A stretch of time in which a conversation's requests held its masks."""

    began: float
    ended: float | None
    """None while it is under way."""


@dataclass(frozen=True)
class MaskRecord:
    """A conversation's masks over time."""

    masks: tuple[Mask, ...] = ()
    turns: tuple[MaskedTurn, ...] = ()

    def at(self, time: float) -> dict[str, Mask]:
        """The masks in a request that was under way at that time. There are none while the plugin is off."""
        applied = any(turn.began <= time and (turn.ended is None or time <= turn.ended) for turn in self.turns)
        return in_force(self.masks, time) if applied else {}


class Part(NamedTuple):
    """A tool result, or the arguments of one call."""

    position: int
    call: ToolCall | None
    """The call, if the part is its arguments."""
    key: str
    """`kind:call:original:copy`. It is the same in the store and in a request of any API mode."""


def plain_call_id(call_id: object) -> str:
    """A call's id as it survives every API mode.

    Providers differ in the characters they allow, and Hermes may keep a second id after a bar.
    """
    return _NOT_IN_ID.sub("", str(call_id).partition("|")[0])


def result_text(message: Message) -> str:
    """A result as it is named and given back. Hermes strips what it sends."""
    return message.sent_text.strip()


def arguments_text(call: ToolCall) -> str:
    """A call's arguments as they are named and given back. Hermes writes them anew for each request."""
    return json.dumps(call.parsed_arguments(), ensure_ascii=False, sort_keys=True, separators=(",", ":"))


def kind_of(key: str) -> str:
    return key.partition(":")[0]


def original_of(key: str) -> str:
    """The id by which the model asks for the masked text."""
    return key.split(":")[2]


def parts_in(messages: Sequence[Message], among: Collection[str] | None = None) -> Iterator[Part]:
    """The results and arguments in a context. With `among`, only those of the calls that these keys name."""
    wanted = None if among is None else {key.rsplit(":", 2)[0] for key in among}
    # Some providers use one id for many calls, and a call may be repeated.
    copies: Counter[str] = Counter()
    for position, message in enumerate(messages):
        for call in [None] if message.role == "tool" else message.tool_calls:
            name = f"arguments:{plain_call_id(call.id)}" if call else f"result:{plain_call_id(message.tool_call_id)}"
            if wanted is None or name in wanted:
                name = f"{name}:{original_id(arguments_text(call) if call else result_text(message))}"
                yield Part(position, call, f"{name}:{copies[name]}")
                copies[name] += 1


def in_force(masks: Iterable[Mask], time: float = float("inf")) -> dict[str, Mask]:
    """The masks that applied at that time, by key. They are given oldest first."""
    latest = {mask.key: mask for mask in masks if mask.time <= time}
    return {key: mask for key, mask in latest.items() if mask.text is not None}


def with_masks(messages: Sequence[Message], masks: Mapping[str, Mask]) -> list[Message]:
    """The context as the model is sent it. A message that no mask applies to is the same object."""
    masked = list(messages)
    for position, call, key in parts_in(messages, masks) if masks else ():
        if key in masks and (text := masks[key].text) is not None:
            message = masked[position]
            if call:
                calls = tuple(replace(each, arguments=text) if each is call else each for each in message.tool_calls)
                masked[position] = replace(message, tool_calls=calls)
            else:
                masked[position] = replace(message, text=text, api_text=None)
    return masked


def masked_notes(notes: Sequence[MessageInfo], masks: Mapping[str, Mask]) -> tuple[MessageInfo, ...]:
    """The notes, with the sizes of masked results. A note lacks the text, so its call's id and its time have to do."""
    by_call = {key.rsplit(":", 2)[0]: mask for key, mask in masks.items()}

    def sized(note: MessageInfo) -> MessageInfo:
        mask = by_call.get(f"result:{plain_call_id(note.calls[0].id)}") if note.role == "tool" else None
        if mask is None or note.time > mask.time:
            return note
        return replace(note, tokens=min(note.tokens, estimate_tokens(mask.text or "")))

    return tuple(map(sized, notes))


def originals_in(messages: Sequence[Message], keys: Collection[str]) -> dict[str, str]:
    """The text of each part that these keys name, by key."""
    parts = [part for part in parts_in(messages, keys) if part.key in keys]
    return {key: arguments_text(call) if call else result_text(messages[at]) for at, call, key in parts}


def stored_original(rows: Sequence[Message], key: str) -> str | None:
    """The masked text, from all the stored rows of a conversation.

    Where Hermes changed a result on its way out, the first row that answers the call stands for it.
    """
    found = list(parts_in(rows, [key]))
    exact = [part for part in found if original_of(part.key) == original_of(key)]
    texts = (arguments_text(call) if call else result_text(rows[at]) for at, call, _ in exact or found)
    return next(texts, None)
