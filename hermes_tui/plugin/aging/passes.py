"""Masks old results in each request on its way out, and adds to the masks whenever a pass pays."""

import json
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from ...engine.compaction.warm import Body, Mode
from ...engine.conversation.messages import Message, rough_size
from ...engine.display import plural
from ...engine.errors import RefusedError
from ...engine.pruning.aging.arguments import writes_a_placeholder
from ...engine.pruning.aging.masks import Mask, kind_of, originals_in, parts_in, with_masks
from ...engine.pruning.aging.planning import PlannedMask, freed_tokens, plan_pass
from ...engine.pruning.aging.sweep import AgeStrategy
from ...engine.pruning.aging.timing import CacheMeter, CacheTerms, masks_that_pay, prompt_tokens
from ...engine.pruning.aging.wire import SentContext, bound_thinking, without_thinking
from ...engine.tokens import rough_tokens
from ..captures import UnsentTokens
from ..conversations import RunningConversation
from ..host import agent as host_agent
from ..host import billing as host_billing
from ..host import in_background_review, log_for
from ..pruning import reads
from ..pruning.cuts import PrunedResult, is_manual, offers_our_tool, sent_savings
from ..runtime import Action, ActionCall, Plugin, log, safely
from ..stored import is_stored, stored
from . import state as masking
from . import trigger
from .state import Masking

_LOOK_EVERY = 3
"""Requests between two looks at whether a pass pays on a warm cache."""
_TOKENS_PER_MESSAGE = 12
_MOST_TOKENS_PER_ESTIMATE = 1.3
_REPEATS = frozenset({AgeStrategy.DUPLICATE, AgeStrategy.NEAR_DUPLICATE, AgeStrategy.SUPERSEDED_READ})
_REFUSAL = (
    "Nothing was written: this holds a placeholder for masked text, not the text itself. "
    "Write the real content. workbench(action=original) with the placeholder's id gives what it stands for."
)


@dataclass(frozen=True)
class _Outgoing:
    """A request with its masks, and who is to be told the usage that the reply reports."""

    request: Body
    observe: Callable[[Any], None] | None = None


def setup(plugin: Plugin) -> None:
    def middleware(request: dict[str, Any], next_call: Callable[[Any], Any], **route: Any) -> Any:
        outgoing = safely("masking a request", _outgoing, plugin, request, route) or _Outgoing(request)
        response = next_call(outgoing.request)
        if outgoing.observe:
            safely("a reply's usage", outgoing.observe, response)
        return response

    plugin.ctx.register_middleware("llm_execution", middleware)
    plugin.hook("on_session_end", partial(masking.end_turn, plugin))
    plugin.before_compaction.insert(0, lambda attempt: trigger.restore(attempt.engine))
    plugin.actions["sweep"] = Action(partial(queue, plugin), "Prune old tool results now", "prune old results")
    plugin.status_lines.append(_status)
    if plugin.settings.prune_edit_arguments:
        # A background review sees the placeholders too, and writes skills and memory.
        plugin.ctx.register_hook("pre_tool_call", _refuse_placeholders)


def _refuse_placeholders(tool_name: str = "", args: object = None, **_: Any) -> dict[str, str] | None:
    refused = isinstance(args, dict) and writes_a_placeholder(tool_name, args)
    return {"action": "block", "message": _REFUSAL} if refused else None


def _outgoing(plugin: Plugin, request: Body, route: dict[str, Any]) -> _Outgoing | None:
    # A mixture of agents sends a request that it prepared earlier.
    if not route.get("session_id") or route.get("api_mode") not in list(Mode) or route.get("provider") == "moa":
        return None
    mode, conversation = Mode(route["api_mode"]), plugin.conversations.get(route["session_id"])
    state = conversation.state(Masking)
    if in_background_review():
        # It shares the conversation's cache, and keeps it alive.
        if state.meter.model == str(request.get("model")):
            state.meter.sent_at = time.time()
        if not state.applies:
            return None
        sent = SentContext(mode, request)
        return _Outgoing(_masked_request(mode, sent, with_masks(sent.messages, state.masks), state))
    # Without the tool there would be no way back to an original.
    state.applies = offers_our_tool(conversation)
    return _MainRequest(plugin, conversation, mode, request).outgoing() if state.applies else None


def _masked_request(mode: Mode, sent: SentContext, shown: Sequence[Message], state: Masking) -> Body:
    request, dropped = sent.request_with(shown), {key for key in state.masks if kind_of(key) == "thinking"}
    return without_thinking(mode, request, dropped) if dropped else request


class _MainRequest:
    """One request of a conversation's own agent, on its way out."""

    def __init__(self, plugin: Plugin, conversation: RunningConversation, mode: Mode, request: Body) -> None:
        self._plugin, self._conversation, self._mode, self._request = plugin, conversation, mode, request
        self._state, self._now = conversation.state(Masking), time.time()
        self._sent = SentContext(mode, request)
        self._messages, self._is_cold = self._sent.messages, False

    def outgoing(self) -> _Outgoing:
        state, messages = self._state, self._messages
        if not state.in_turn:
            state.in_turn, state.fixed_tokens = True, self._fixed_tokens()
            safely("the stored masks", masking.load, self._plugin, self._conversation)
        terms = self._follow_cache()
        safely("lifting masks", self._lift)
        safely("a pass", self._pass_if_due, terms)
        if state.masks and not state.turn_is_recorded:
            state.turn_is_recorded = True
            safely("a masked turn", masking.record_turn, self._plugin, self._conversation, self._now)
        shown = with_masks(messages, state.masks)
        changed = [(old, new) for old, new in zip(messages, shown, strict=True) if new is not old]
        masked_chars = sum(len(old.sent_text) - len(new.sent_text) for old, new in changed)
        state.masked_tokens = int(masked_chars * state.tokens_per_char)
        if not host_billing.compacts_by_reported_size():
            self._conversation.state(UnsentTokens).count = state.masked_tokens
        elif not (self._plugin.settings.prune_postpones_summaries or "context_management" in self._options()):
            safely("the trigger", trigger.lower, self._conversation.engine, state.masked_tokens)
        repeated = state.prefixes.intact if state.meter.sent_at else 0
        observe = partial(self._observe, self._now - state.meter.sent_at, shown, repeated)
        state.prefixes.sent(len(messages), self._now)
        state.meter.sent_at = self._now
        state.requests += 1
        return _Outgoing(_masked_request(self._mode, self._sent, shown, state), observe)

    def _options(self) -> Body:
        return {**self._request, **(self._request.get("extra_body") or {})}

    def _follow_cache(self) -> CacheTerms:
        """Work out how much of the last request the provider still has, and give its cache's terms."""
        state, model = self._state, str(self._request.get("model"))
        if model != state.meter.model:
            state.meter, state.requests, state.read_price = CacheMeter(model), 0, None
        if state.requests == 1:
            # Hermes has priced the first reply, so it has the prices at hand.
            state.read_price = safely("the model's prices", host_billing.read_price, host_agent.calling_agent())
        state.prefixes.follow(self._messages)
        terms = state.meter.terms(self._mode, self._options(), state.read_price)
        self._is_cold = self._now - state.meter.sent_at > terms.lifetime_s
        return terms

    def _observe(self, pause_s: float, shown: Sequence[Message], repeated: int, response: Any) -> None:
        state, usage = self._state, host_billing.usage_of(response)
        state.meter.observe(usage, pause_s, rough_size(shown[:repeated]), state.fixed_tokens)
        if reported := prompt_tokens(usage):
            # Images and reasoning are in the provider's figure and not in ours, so it is only followed so far.
            share = reported / (state.fixed_tokens + rough_size(shown) or 1)
            state.tokens_per_char = min(max(share, 1), _MOST_TOKENS_PER_ESTIMATE) / 4

    def _fixed_tokens(self) -> int:
        request = self._request
        leading = [item for item in request[self._mode.list_key][:1] if item.get("role") in ("system", "developer")]
        return rough_tokens(json.dumps([leading, *map(request.get, ("system", "instructions", "tools"))], default=str))

    def _lift(self) -> None:
        """Lift the masks of arguments once that setting is off, and any whose key a new call or result has."""
        masks, messages = self._state.masks, self._messages
        keys = [] if self._plugin.settings.prune_edit_arguments else [k for k in masks if kind_of(k) == "arguments"]
        newest = max((at for at, message in enumerate(messages) if message.role == "assistant"), default=0)
        while newest and messages[newest - 1].role == "assistant":
            newest -= 1
        if masks and any(parts_in(messages[newest:], masks)):
            keys += [part.key for part in parts_in(messages, masks) if part.position >= newest and part.key in masks]
        if keys:
            masking.add(self._plugin, self._conversation, [Mask(key, None, self._now) for key in keys], [])

    def _pass_if_due(self, terms: CacheTerms) -> None:
        state, messages = self._state, self._messages
        was_rewritten = state.prefixes.intact < state.prefixes.last_count
        if not (state.sweep_queued or self._is_cold or was_rewritten or state.requests % _LOOK_EVERY == 0):
            return
        if not state.sweep_queued and is_manual(self._plugin, self._conversation):
            return
        # A pass has to drop such thinking, and the provider wants that of a turn in progress back.
        bound = [key for key in bound_thinking(self._mode, self._request) if key not in state.masks]
        if bound and next((m.role for m in reversed(messages) if m.role != "user"), "") == "tool":
            return
        planned: Sequence[PlannedMask] = plan_pass(messages, state.masks, self._plugin.settings)
        reason = "sweep" if state.sweep_queued else "cold" if self._is_cold else "paid"
        if not state.sweep_queued:
            sizes = [rough_tokens(m.sent_text) + _TOKENS_PER_MESSAGE for m in with_masks(messages, state.masks)]
            planned = masks_that_pay(planned, sizes, terms, partial(self._reusable, terms, bool(bound)))
        state.sweep_queued = False
        if planned:
            self._make(planned, bound)
            line = f"pruning pass: reason={reason} results={len(planned)} freed_tokens=~{freed_tokens(planned)}"
            log_for(self._conversation.session_id, log, line)

    def _reusable(self, terms: CacheTerms, drops_thinking: bool, position: int) -> int:
        """How many messages the cache would still serve, were the one at this position masked."""
        if self._is_cold or (drops_thinking and position < len(self._messages)):
            return 0
        return self._state.prefixes.reusable(position, terms, self._now)

    def _make(self, planned: Sequence[PlannedMask], thinking: Sequence[str]) -> None:
        """Put the masks in force. Raises if Hermes cannot be told or they cannot be recorded, and then none is."""
        state, messages = self._state, self._messages
        masks = [Mask(each.part.key, each.text, self._now, each.strategy) for each in planned]
        before = with_masks(messages, state.masks)
        after = with_masks(messages, state.masks | {mask.key: mask for mask in masks})
        agent = host_agent.calling_agent()
        # Hermes' loop guard has to go on seeing a call that only repeats itself.
        reads.shortened(self._conversation, agent, before, after, any(m.strategy not in _REPEATS for m in masks))
        cuts = [
            PrunedResult(
                m.call.id, m.call.name, m.call.parsed_arguments(), m.before, m.text, {m.strategy: m.saved_chars}, "age"
            )
            for m in planned
        ]
        dropped = [Mask(key, "", self._now, "thinking") for key in thinking]
        masking.add(self._plugin, self._conversation, masks + dropped, sent_savings(self._conversation, cuts))
        state.originals |= originals_in(messages, {mask.key for mask in masks})
        state.prefixes.changed_at(0 if thinking else planned[0].part.position)


def queue(plugin: Plugin, call: ActionCall) -> str:
    """The `sweep` action. It queues a pass for the next request, whatever that costs."""
    conversation = call.own_conversation()
    state = conversation.state(Masking)
    if state.requests and not state.applies:
        raise RefusedError("This agent has no workbench tool, so it could not get a masked result back.")
    if not is_stored(conversation):
        state.sweep_queued = True
        return "A pass is queued for the next request."
    masks = masking.masks_in_force(plugin, conversation)
    if not (planned := plan_pass(stored(conversation).live, masks, plugin.settings)):
        recent = plural(plugin.settings.prune_keep_requests, "request")
        return f"Nothing to sweep. Results of the last {recent}, and those still in use, are always left whole."
    state.sweep_queued = True
    counts = Counter(mask.strategy.replace("_", " ") for mask in planned)
    return (
        f"A pass is queued for the next request. It will free ~{freed_tokens(planned):,} tokens from "
        f"{plural(len(planned), 'old result')} ({', '.join(f'{name}: {count}' for name, count in counts.items())}), "
        "and break the provider's cache once."
    )


def _status(call: ActionCall) -> str:
    state = call.conversation.state(Masking) if call.conversation else Masking()
    masked = f"Masks kept ~{state.masked_tokens:,} tokens out of the last request." if state.masked_tokens else ""
    return f"{masked} {'A sweep is queued for the next request.' if state.sweep_queued else ''}".strip()
