"""A conversation reduced to what no setting changes: what was said and when, and what the provider's cache did."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import mean

from ..compaction.trigger import CompressionSettings, Formula, Route
from ..conversation.messages import Message
from ..conversation.model import Conversation, RewriteKind
from ..conversation.requests import CACHE_LIFETIME_S
from ..cost import causes
from ..cost.charges import Bill, Charge
from ..cost.prices import USUAL
from ..cost.steps import Step
from ..cost.usage import MAIN, REVIEW, SUMMARY
from ..plugin_settings import PluginSettings
from ..pruning.aging.sweep import sweep
from ..yielding import yield_to_ui
from .needs import Need, needs_of

_UNPROMPTED_BELOW = 0.7
"""Without a log, a compaction below this share of the trigger is taken to have been asked for."""
_STUCK_ABOVE = 0.7
_FORCED_CAUSES = ("manual", "hygiene", "overflow", "error")
_LEAST_JUDGED_TOKENS = 1024
_REVIEW_OPENING, _REVIEW_GROWTH, _MOST_OPENING = 2500, 800, 6000
_SWEEP_EVERY, _SWEEP_SPAN = 6, 42


@dataclass(frozen=True)
class ModelTerms:
    """What decides when one model's conversations are compacted, and how long their cache lasts."""

    route: Route
    settings: CompressionSettings
    formula: Formula
    window: int | None
    trigger: int | None
    """This and the next are as config.yaml stands."""
    cache_ttl: str
    lifetimes: Mapping[str, int] = field(default_factory=dict)
    """The seconds that each `cache_ttl` gives this conversation. Empty where that setting has no effect."""


@dataclass(frozen=True, slots=True)
class Review:
    """A background review, apart from the conversation that it is given."""

    requests: float
    opening: float
    """The tokens of its instructions."""
    growth: float
    output: float


@dataclass(frozen=True, slots=True)
class RecordedRequest:
    """One request. Messages are named by their place in the recording."""

    model: str
    fixed: float
    output: float
    added: range
    waited: float
    starts_turn: bool
    cache_hits: tuple[float, float]
    """The shares of the fixed prompt, and of the last request's messages, that the cache still had."""
    is_counted: bool
    """False before the period. Such a request only builds up the context."""
    resized: Mapping[int, float]
    """The sizes that an undo, a prune or a micro pass had just left. 0 for a message that went."""
    is_forced: bool
    """A compaction came before it that no trigger explains, such as `/compress`."""
    review: Review | None
    needs: Collection[Need] = ()
    maskable: Mapping[int, float] = field(default_factory=dict)
    """The results that the plugin may mask from here on, each with the share of it that would stay."""


@dataclass(frozen=True)
class Recording:
    """One conversation, ready to be replayed. Costs are dollars, or usual units where nothing has a price."""

    terms: ModelTerms
    messages: Sequence[Message]
    sizes: Sequence[float]
    requests: Sequence[RecordedRequest]
    caches: bool
    charges_writes: bool
    """Whether its provider charged for writing to its cache."""
    summary_output: float | None
    summary_size: float | None
    """In context, with what Hermes adds. This and the one above are None if it had no summary."""
    least_left: float
    """What its compactions left of the messages, if none freed much. Otherwise 0."""
    task_models: Mapping[str, str]
    """The model that really did each task."""
    cost: float
    other_cost: float
    """The part of `cost` that a replay leaves as it is, such as titles."""
    written_tokens: float


def recording_of(
    conversation: Conversation,
    bill: Bill,
    terms: ModelTerms,
    system_prompt: str,
    since: float,
    *,
    priced: bool,
    plugin: PluginSettings | None,
) -> Recording:
    """`plugin` has the plugin's settings if it prunes."""
    context, steps = _Context(conversation.undone()), bill.steps
    model = next((row.model for row in bill.prices.rows if row.task == MAIN), terms.route.model)
    reviews, caches = _reviews(bill), any(row.use.read or row.use.written for row in bill.prices.rows)
    openings = {each.after[0].row_id: n for n, each in enumerate(conversation.compactions, 1)}
    triggers = {each.id: each.trigger for each in bill.record.rewrites}
    requests, shrunk, passed = [], [], 0
    for before, step in zip([None, *steps], steps, strict=False):
        yield_to_ui()
        # The rows say which rewrites a request came after. Their times may not.
        first = step.added[0].message if step.restarted and step.added else None
        earlier, passed = passed, max(passed, openings.get(first.row_id, 0) if first else 0)
        rewrites = conversation.compactions[earlier:passed]
        causes_of = [triggers.get(each.id) for each in rewrites if each.kind is RewriteKind.SUMMARY]
        added, resized = context.follow(step, is_compacted=bool(causes_of), is_rewritten=bool(rewrites))
        request = RecordedRequest(
            model=step.request.logged.model or model,
            fixed=step.fixed,
            output=step.use.output,
            added=added,
            waited=step.waited,
            starts_turn=any(context.messages[at].role == "user" for at in added),
            cache_hits=_cache_hits(step, before, caches, is_masked=plugin is not None),
            is_counted=step.request.time >= since,
            resized=resized,
            is_forced=bool(before and causes_of and _is_forced(causes_of[-1], before, step, terms)),
            review=reviews.get(step.number),
        )
        requests.append(request)
        if before and causes_of and not request.is_forced:
            shrunk.append((step.use.input - step.fixed, before.use.input - step.fixed))
    messages = [*context.messages, *filter(None, [steps[-1].reply if steps else None])]
    needs, places = needs_of(messages, system_prompt), {message.row_id: at for at, message in enumerate(messages)}
    masks = dict(_maskable(requests, messages, plugin)) if plugin else {}
    for at, step in enumerate(steps):
        needed = needs.get(places.get(step.reply.row_id, -1), ()) if step.reply else ()
        requests[at] = replace(requests[at], needs=needed, maskable=masks.get(at, {}))

    def cost_of(charge: Charge) -> float:
        return (charge.spend.usd or 0) if priced else USUAL.price(charge.use)

    charges, rows = [charge for charge in bill.charges if charge.time >= since], bill.prices.rows
    summaries = [row for row in rows if row.task == SUMMARY and row.calls]
    replayed = {MAIN, REVIEW, SUMMARY} if steps else set()
    return Recording(
        terms=terms,
        messages=context.messages,
        sizes=context.sizes,
        requests=requests,
        caches=caches,
        charges_writes=any(row.use.written for row in rows),
        summary_output=mean(row.use.output / row.calls for row in summaries) if summaries else None,
        summary_size=mean(context.summaries) if context.summaries else None,
        least_left=min(left for left, _ in shrunk) if shrunk and all(a > _STUCK_ABOVE * b for a, b in shrunk) else 0,
        task_models={row.task: row.model for row in sorted(rows, key=lambda row: row.calls)},
        cost=sum(map(cost_of, charges)),
        other_cost=sum(cost_of(charge) for charge in charges if charge.row.task not in replayed),
        written_tokens=sum(charge.use.written for charge in charges),
    )


class _Context:
    """Lists each message once as the requests go by, and follows which of them the real context held."""

    def __init__(self, undone: Collection[int | None]) -> None:
        self._undone = undone
        self.messages: list[Message] = []
        self.sizes: list[float] = []
        self.summaries: list[float] = []
        self._places: dict[int | None, int] = {}
        self._held: dict[int, float] = {}

    def follow(self, step: Step, *, is_compacted: bool, is_rewritten: bool) -> tuple[range, dict[int, float]]:
        """The messages that are new in this request, and those that anything but a compaction has resized."""
        start, sent, summary = len(self.messages), defaultdict[int, float](float), 0.0
        for piece in step.added:
            if piece.cause == causes.SUMMARIES and is_compacted:
                summary += piece.tokens
            elif piece.message:
                if piece.origin not in self._places:
                    self._places[piece.origin] = len(self.messages)
                    self.messages.append(piece.message)
                sent[self._places[piece.origin]] += piece.tokens
            elif sent:  # reasoning, which goes with the reply
                sent[min(sent)] += piece.tokens
        self.sizes += (sent[at] for at in range(start, len(self.messages)))
        self.summaries += [summary] if summary else []
        resized = {
            at: sent.get(at, 0)
            for at, size in (self._held.items() if step.restarted and not is_compacted else ())
            if sent.get(at, 0) < size and (is_rewritten or self.messages[at].row_id in self._undone)
        }
        if step.restarted:
            self._held.clear()
        self._held |= sent
        return range(start, len(self.messages)), resized


def _is_forced(cause: str | None, before: Step, step: Step, terms: ModelTerms) -> bool:
    if cause:
        return any(word in cause for word in _FORCED_CAUSES)
    size = before.request.tokens + sum(piece.tokens for piece in step.added if piece.is_new)
    return terms.trigger is None or size < _UNPROMPTED_BELOW * terms.trigger


def _cache_hits(step: Step, before: Step | None, caches: bool, *, is_masked: bool) -> tuple[float, float]:
    """As the provider reported, so that its own lifetime and lapses are kept. Where that cannot tell, by the pause."""
    usual = float(caches and before is not None and step.waited <= CACHE_LIFETIME_S)
    if not step.is_logged or not step.fixed:
        return usual, usual
    of_fixed = min(step.use.read / step.fixed, 1)
    repeated = before.use.input - step.fixed if before else 0
    if step.restarted or repeated < _LEAST_JUDGED_TOKENS:
        return of_fixed, usual
    of_messages = min(max(step.use.read - step.fixed, 0) / repeated, 1)
    # A replay places the breaks that masks cause by itself.
    return of_fixed, max(of_messages, usual) if is_masked else of_messages


def _reviews(bill: Bill) -> dict[int, Review]:
    """The reviews, by the number of the request that each followed."""
    by_request = defaultdict[int, list[Charge]](list)
    for charge in bill.charges:
        if charge.row.task == REVIEW and bill.steps:
            by_request[max(charge.number, 1)].append(charge)
    reviews = {}
    for number, charges in by_request.items():
        step, requests = bill.steps[number - 1], sum(charge.calls for charge in charges)
        opening: float = _REVIEW_OPENING
        growth = _REVIEW_GROWTH * max(requests - 1, 0)
        if all(charge.is_logged for charge in charges):
            growth = max(charges[-1].use.input - charges[0].use.input, 0)
            if 0 < (beyond := charges[0].use.input - step.use.input) < _MOST_OPENING:
                opening = beyond
        reviews[number] = Review(requests, opening, growth, sum(charge.use.output for charge in charges))
    return reviews


def _maskable(
    requests: Sequence[RecordedRequest], messages: Sequence[Message], plugin: PluginSettings
) -> Iterator[tuple[int, dict[int, float]]]:
    """What the plugin's own sweep would mask, tried on the recent messages every few requests."""
    done: set[int] = set()
    for at in range(_SWEEP_EVERY, len(requests), _SWEEP_EVERY):
        yield_to_ui()
        start, end = requests[max(at - _SWEEP_SPAN, 0)].added.start, requests[at].added.stop
        changes = sweep(messages[start:end], plugin, {place - start for place in range(start, end) if place in done})
        shares = {start + each.result.position: len(each.text) / len(each.result.message.text) for each in changes}
        done.update(shares)
        yield at - _SWEEP_EVERY // 2, shares
