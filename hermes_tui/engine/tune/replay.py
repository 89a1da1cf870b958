"""Plays a recorded conversation again under other settings, and prices each request.

The model is taken to say and do the same. Where it would lack a string that it used, it pays to fetch that again.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from math import inf

from ..compaction.plan import plan_compaction
from ..compaction.trigger import Formula, effective_trigger
from ..conversation.messages import Message
from ..conversation.model import Fate
from ..conversation.requests import CACHE_LIFETIME_S
from ..cost.prices import USUAL, Rates
from ..cost.usage import REVIEW, SUMMARY, TokenUse
from ..yielding import yield_to_ui
from .recording import ModelTerms, RecordedRequest, Recording, Review

LONG_WRITE_PRICE = 2
"""What writing to a one-hour cache costs, as a multiple of the input price."""
_FREE = Rates(0, 0, 0, 0)
_USUAL_WINDOW = 200_000
_ONE_LINER_TOKENS, _ONE_LINER_CHARS = 45, 120
_MOST_FETCHED_TOKENS, _FETCH_CALL_TOKENS = 1500, 60
# What Hermes sends its summarizer, asks of it, and adds to its answer.
_SUMMARY_PROMPT, _MOST_SUMMARY_INPUT, _MOST_OF_A_MESSAGE, _MOST_OF_A_CALL = 1500, 40_000, 1500, 400
_SUMMARY_SHARE, _LEAST_SUMMARY, _MOST_SUMMARY, _SUMMARY_EXTRAS = 0.2, 2000, 4000, 1500
# A review on another model gets the newest messages, and a line for each older one.
_DIGEST_TAIL, _DIGEST_LINE = 24, 30
_REVIEW_TAIL = 12_000


@dataclass(frozen=True)
class Policy:
    """The settings that a replay can vary."""

    cap: int | None = None
    """`compression.threshold_tokens`."""
    share: float = 0.5
    """`compression.threshold`."""
    idle_s: int = 0
    cache_ttl: str = "5m"
    review_model: str = ""
    summary_model: str = ""
    """This and the one above are empty for the conversation's own model."""
    summary_window: int | None = None
    fixed_cut: int = 0
    """Tokens taken off the fixed prompt. Negative for more."""


@dataclass(frozen=True, slots=True)
class Replayed:
    """What a replay came to."""

    cost: float = 0
    requests: float = 0
    missed: float = 0
    """Requests whose reply used a string that was no longer in context."""
    compactions: float = 0

    def plus(self, other: "Replayed", weight: float) -> "Replayed":
        return Replayed(
            self.cost + weight * other.cost,
            self.requests + weight * other.requests,
            self.missed + weight * other.missed,
            self.compactions + weight * other.compactions,
        )


def trigger_under(policy: Policy, terms: ModelTerms) -> float:
    """The size at which a conversation is compacted. Infinite if it never is, or if that is unknown."""
    settings, route = terms.settings, terms.route
    trigger = terms.trigger
    if terms.window and (policy.cap, policy.share) != (settings.threshold_tokens, settings.threshold):
        trigger = effective_trigger(
            replace(settings, threshold=policy.share, threshold_tokens=None),
            terms.window,
            model=route.model,
            provider=route.provider,
            base_url=route.base_url,
            formula=terms.formula,
        ).tokens
    return min(trigger or inf, policy.cap or inf, policy.summary_window or inf) if settings.enabled else inf


def replay(
    recording: Recording, policy: Policy, rates: Mapping[str, Rates] | None, *, charges_misses: bool = True
) -> Replayed:
    """Without `rates`, every model is priced by the usual ratios."""
    player = _Player(recording, policy, rates, charges_misses)
    total = Replayed(recording.other_cost)
    for request in recording.requests:
        played = player.play(request)
        total = total.plus(played, request.is_counted)
    return total


class _Player:
    """The context and the provider's cache, as they would have been."""

    def __init__(
        self, recording: Recording, policy: Policy, rates: Mapping[str, Rates] | None, charges_misses: bool
    ) -> None:
        self._recording, self._policy, self._rates, self._charges_misses = recording, policy, rates, charges_misses
        self._trigger = trigger_under(policy, recording.terms)
        settings = recording.terms.settings
        self._is_retimed = (policy.cap, policy.share) != (settings.threshold_tokens, settings.threshold)
        self._lifetime = recording.terms.lifetimes.get(policy.cache_ttl)
        self._sizes: dict[int, float] = {}
        self._trimmed: set[int] = set()
        self._masks: dict[int, float] = {}
        """The tokens that each mask keeps out."""
        self._due: dict[int, float] = {}
        self._tokens = 0.0
        """All but the fixed prompt, before masks."""
        self._masked = self._rent = self._cached = self._summary = self._last_compacted = 0.0

    def play(self, request: RecordedRequest) -> Replayed:
        fixed = max(request.fixed - self._policy.fixed_cut, request.fixed / 4)
        rates, (of_fixed, of_messages) = self._rates_of(request.model), self._hits(request)
        self._take_in(request)
        # A smaller prompt alone moves each compaction a little. Whether that helps is luck, which is left out.
        is_full = (fixed if self._is_retimed else request.fixed) + self._tokens >= self._trigger
        is_due = is_full or request.is_forced or self._is_idle(request, fixed)
        summary = self._compact(request, fixed) if is_due else None
        self._mask(request, rates, of_messages)
        sent = self._tokens - self._masked
        read = fixed * of_fixed + min(self._cached, sent) * of_messages
        cost = rates.price(TokenUse(0, read, fixed + sent - read, request.output)) + (summary or 0)
        missing = [need for need in request.needs if not any(map(self._is_whole, need))]
        if missing and self._charges_misses:
            fetched = min(max(self._recording.sizes[need[-1]] for need in missing), _MOST_FETCHED_TOKENS)
            cost += self._follow_up(rates, fixed + sent, fetched, _FETCH_CALL_TOKENS)
            self._tokens += fetched
        self._cached = self._tokens - self._masked
        if request.review:
            cost += self._review(request, request.review, fixed)
        return Replayed(cost, 1, bool(missing), summary is not None)

    def _is_whole(self, at: int) -> bool:
        return at in self._sizes and at not in self._trimmed and at not in self._masks

    def _rates_of(self, model: str) -> Rates:
        """A model's rates, with `cache_write` as the price of any token that the cache did not have."""
        rates = USUAL if self._rates is None else self._rates.get(model, _FREE)
        if self._lifetime and self._lifetime > CACHE_LIFETIME_S:
            return rates._replace(cache_write=LONG_WRITE_PRICE * rates.input)
        return rates if self._recording.charges_writes else rates._replace(cache_write=rates.input)

    def _task_rates(self, task: str, model: str, request: RecordedRequest) -> Rates:
        """A model without a price may be free, or never have been reached. What really did the task tells which."""
        if model and self._rates is not None and model not in self._rates:
            model = self._recording.task_models.get(task, "")
        return self._rates_of(model or request.model)

    def _hits(self, request: RecordedRequest) -> tuple[float, float]:
        terms = self._recording.terms
        is_as_it_was = self._lifetime == terms.lifetimes.get(terms.cache_ttl) == CACHE_LIFETIME_S
        if self._lifetime is None or is_as_it_was or request.waited <= CACHE_LIFETIME_S:
            return request.cache_hits
        if request.waited <= self._lifetime:
            return 1, 1
        # Other conversations may have kept the fixed prompt cached.
        of_fixed, of_messages = request.cache_hits
        return (0 if of_messages else of_fixed), 0

    def _take_in(self, request: RecordedRequest) -> None:
        for at, size in request.resized.items():
            if size < self._sizes.get(at, 0):
                self._tokens -= self._sizes[at] - size
                self._masked -= self._masks.pop(at, 0)
                self._due.pop(at, None)
                self._sizes[at] = size
                self._trimmed.add(at)
        if request.resized:
            self._sizes = {at: size for at, size in self._sizes.items() if size}
            first = min(request.resized)
            self._cached = min(self._cached, sum(size for at, size in self._sizes.items() if at < first))
        for at in request.added:
            self._sizes[at] = self._recording.sizes[at]
            self._tokens += self._sizes[at]

    def _is_idle(self, request: RecordedRequest, fixed: float) -> bool:
        if not (request.starts_turn and 0 < self._policy.idle_s <= request.waited):
            return False
        return fixed + self._tokens > self._last_compacted + self._trigger * self._recording.terms.settings.target_ratio

    def _compact(self, request: RecordedRequest, fixed: float) -> float | None:
        """Compact as Hermes would, and give the price of the summary. None if there is too little to summarize."""
        yield_to_ui()
        recording, terms = self._recording, self._recording.terms
        window = terms.window or _USUAL_WINDOW
        plan = plan_compaction(
            [self._message(at) for at in self._sizes],
            terms.settings,
            int(min(self._trigger, window)),
            first=not self._summary,
            window=window if terms.formula >= Formula.CAPPING else None,
        )
        fates = dict(zip(self._sizes, (planned.fate for planned in plan), strict=True))
        if not (gone := [at for at, fate in fates.items() if fate is Fate.SUMMARIZED]):
            return None
        price, self._summary = self._summarize(gone, request)
        for at, fate in fates.items():
            if fate is Fate.SUMMARIZED:
                del self._sizes[at]
            elif fate is Fate.TRIMMED:
                is_result = recording.messages[at].role == "tool"
                self._sizes[at] = min(self._sizes[at], _ONE_LINER_TOKENS if is_result else _MOST_OF_A_CALL)
                self._trimmed.add(at)
        self._masks, self._due = (
            {at: saved for at, saved in masks.items() if fates[at] is Fate.KEPT} for masks in (self._masks, self._due)
        )
        self._tokens = max(self._summary + sum(self._sizes.values()), min(recording.least_left, self._tokens))
        self._masked = sum(self._masks.values())
        self._cached, self._last_compacted = 0, fixed + self._tokens
        return price

    def _summarize(self, places: Iterable[int], request: RecordedRequest) -> tuple[float, float]:
        """The price of a summary of these messages, and its size in context."""
        recording = self._recording
        read = sum(min(self._sizes[at], _shown_to_summarizer(recording.messages[at])) for at in places)
        output = recording.summary_output or min(max(_SUMMARY_SHARE * read, _LEAST_SUMMARY), _MOST_SUMMARY)
        use = TokenUse(_SUMMARY_PROMPT + self._summary + min(read, _MOST_SUMMARY_INPUT), 0, 0, output)
        price = self._task_rates(SUMMARY, self._policy.summary_model, request).price(use)
        return price, recording.summary_size or output + _SUMMARY_EXTRAS

    def _message(self, at: int) -> Message:
        message = self._recording.messages[at]
        is_cut = at in self._trimmed and message.role == "tool"
        return replace(message, text=message.text[:_ONE_LINER_CHARS], images=0) if is_cut else message

    def _mask(self, request: RecordedRequest, rates: Rates, of_messages: float) -> None:
        """Mask as the plugin does: once re-reading what could go has cost as much as a break in the cache."""
        self._due |= {at: self._sizes[at] * (1 - kept) for at, kept in request.maskable.items() if self._is_whole(at)}
        if not self._due:
            return
        freed = sum(self._due.values())
        self._rent += freed * rates.cache_read
        if self._rent >= (rates.cache_write - rates.cache_read) * (self._cached - freed) * of_messages:
            self._masks |= self._due
            self._masked += freed
            self._due, self._rent, self._cached = {}, 0, 0

    def _follow_up(self, rates: Rates, known: float, new: float, output: float) -> float:
        """The price of requests that follow another at once, and so find what it sent in any cache."""
        read = known * self._recording.caches
        return rates.price(TokenUse(0, read, known + new - read, output))

    def _review(self, request: RecordedRequest, review: Review, fixed: float) -> float:
        model = self._policy.review_model or request.model
        rates, known, new = self._task_rates(REVIEW, model, request), fixed + self._cached, review.opening
        if model != request.model:
            sizes = list(self._sizes.values())
            known, new = 0, new + fixed + sum(sizes[-_DIGEST_TAIL:]) + _DIGEST_LINE * len(sizes[:-_DIGEST_TAIL])
        elif known + new >= self._trigger and review.requests > 1 and self._recording.terms.formula >= Formula.CAPPING:
            # A review that is over the trigger compacts its own copy, after its first request.
            price, summary = self._summarize(self._sizes, request)
            shorter = fixed + summary + min(self._cached, _REVIEW_TAIL)
            price += self._follow_up(rates, known + fixed, new + shorter - fixed + review.growth, review.output)
            return price + self._follow_up(rates, max(review.requests - 2, 0) * shorter, 0, 0)
        repeated = max(review.requests - 1, 0) * (known + new) + max(review.requests - 2, 0) * review.growth / 2
        first = min(review.requests, 1)
        return self._follow_up(rates, first * known + repeated, first * new + review.growth, review.output)


def _shown_to_summarizer(message: Message) -> int:
    """The most tokens of a message that the summarizer reads. Old results have been cut to a line by then."""
    if message.role == "tool":
        return _ONE_LINER_TOKENS
    return min(len(message.text) // 4, _MOST_OF_A_MESSAGE) + _MOST_OF_A_CALL * len(message.tool_calls) + 10
