"""A conversation's masks inside Hermes. The ledger has them too, so a restart sends the same requests."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from ...engine.pruning.aging.masks import Mask, in_force, original_of, stored_original
from ...engine.pruning.aging.timing import CachedPrefixes, CacheMeter
from ...ledger import masks as ledger_masks
from ...ledger.savings import Saving
from ..conversations import RunningConversation
from ..runtime import Plugin
from ..stored import is_stored, lineage_ids, stored


@dataclass
class Masking:
    """One conversation's masks, and what decides its next pass."""

    masks: dict[str, Mask] = field(default_factory=dict)
    """Those in force, by key. It is replaced and never changed, since a background review reads it."""
    meter: CacheMeter = field(default_factory=CacheMeter)
    prefixes: CachedPrefixes = field(default_factory=CachedPrefixes)
    read_price: float | None = None
    """Of a cached token, where Hermes knows it."""
    originals: dict[str, str] = field(default_factory=dict)
    """The masked texts by key: this turn's, or all of them where Hermes has no store."""
    requests: int = 0
    """Since this process first saw the conversation on its present model."""
    in_turn: bool = False
    turn_is_recorded: bool = False
    applies: bool = False
    """Whether the last main request could hold masks."""
    sweep_queued: bool = False
    fixed_tokens: int = 0
    """Of the system prompt and the tools, estimated."""
    tokens_per_char: float = 0.25
    masked_tokens: int = 0
    """What the masks kept out of the last request."""


def load(plugin: Plugin, conversation: RunningConversation) -> Masking:
    """The conversation's state, brought up to date with what any other process has recorded."""
    state, ids = conversation.state(Masking), lineage_ids(conversation)
    state.masks = in_force(ledger_masks.read_masks(plugin.ledger, ids))
    if (meter := ledger_masks.read_meter(plugin.ledger, ids)) and meter.sent_at > state.meter.sent_at:
        state.meter, state.prefixes = meter, CachedPrefixes()
    return state


def add(plugin: Plugin, conversation: RunningConversation, masks: Sequence[Mask], savings: Sequence[Saving]) -> None:
    """Put masks in force. If this raises they are not, since a restart would not know of them."""
    state = conversation.state(Masking)
    ledger_masks.add_masks(plugin.ledger, conversation.session_id, masks, savings)
    state.masks = in_force([*state.masks.values(), *masks])


def record_turn(plugin: Plugin, conversation: RunningConversation, began: float) -> None:
    ledger_masks.begin_turn(plugin.ledger, lineage_ids(conversation), conversation.session_id, began)


def end_turn(plugin: Plugin, conversation: RunningConversation, **_: object) -> None:
    state = conversation.state(Masking)
    was_in_turn, state.in_turn, state.turn_is_recorded = state.in_turn, False, False
    if is_stored(conversation):
        state.originals = {}
    if was_in_turn:
        ids = lineage_ids(conversation)
        ledger_masks.end_turn(plugin.ledger, ids, conversation.session_id, time.time(), state.meter)


def masks_in_force(plugin: Plugin, conversation: RunningConversation) -> dict[str, Mask]:
    state = conversation.state(Masking)
    return state.masks if state.in_turn else load(plugin, conversation).masks


def masked_original(plugin: Plugin, conversation: RunningConversation, name: str) -> str | None:
    """The text behind the mask with this id, if the conversation has one."""
    state, masks = conversation.state(Masking), masks_in_force(plugin, conversation)
    if (key := next((key for key in masks if original_of(key) == name), None)) is None:
        return None
    return state.originals.get(key) or stored_original(stored(conversation).rows, key)
