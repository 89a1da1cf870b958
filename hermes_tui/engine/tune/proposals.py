"""The settings worth trying, what each would have saved and risked, and which are recommended."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ..compaction.trigger import MINIMUM_WINDOW
from ..config_edits import ConfigEdit, SetValue
from ..cost.prices import Rates
from ..display import duration, plural, short_number
from .recording import ModelTerms, Recording
from .replay import Policy, Replayed, replay, trigger_under

TRIGGER, DEFER, IDLE, CACHE, HELPER = "trigger", "defer_tools", "idle", "cache_ttl", "helper_model"
IDS = (TRIGGER, DEFER, IDLE, CACHE, HELPER)
LEAST_REQUESTS = 50
"""With fewer requests to replay, nothing is recommended."""
LEAST_SAVING = 0.01
MOST_ADDED_MISSES = 0.05
"""The share of requests by which the recommended settings, together, may miss more often."""
_CLOSE_SAVING = 0.01
"""Savings this close differ by where the conversations happened to end, so the milder setting is taken."""
_TRIGGERS = (400_000, 256_000, 200_000, 160_000, 128_000, 96_000, 80_000, MINIMUM_WINDOW, 48_000)
_IDLE_SECONDS = (3600, 300)
_LIFETIMES = {
    "5m": "keep the cache for 5 minutes",
    "auto": "keep the cache for an hour, except in unattended runs",
    "1h": "keep the cache for an hour",
}


@dataclass(frozen=True)
class Option:
    """One value of one setting."""

    id: str
    value: str
    message: str
    changes: Mapping[str, Any] = field(hash=False)
    """To the fields of a `Policy`."""
    edits: Sequence[ConfigEdit] = field(hash=False)
    names: tuple[str, ...] = ()
    """The tools or tasks that it concerns."""


@dataclass(frozen=True)
class Effect:
    """How a replay differs from the one under the present settings. Negative savings are losses."""

    saved_share: float
    saved_usd: float | None
    missed_share: float
    compactions: int


@dataclass(frozen=True)
class Proposal:
    """One setting: the effect of each value alone, the mildest first, and the value that is put forward."""

    id: str
    effects: Mapping[Option, Effect]
    option: Option
    recommended: bool = False

    @property
    def effect(self) -> Effect:
        return self.effects[self.option]


class Tuner:
    """Replays some conversations, each of which may stand for several."""

    def __init__(
        self, sample: Sequence[tuple[Recording, float]], present: Policy, rates: Mapping[str, Rates] | None
    ) -> None:
        self.sample, self.present, self.rates = sample, present, rates
        self._replayed: dict[tuple[Policy, bool], Replayed] = {}

    @property
    def recorded_cost(self) -> float:
        return sum(weight * recording.cost for recording, weight in self.sample)

    def replayed(self, policy: Policy, *, charges_misses: bool = True) -> Replayed:
        if (key := (policy, charges_misses)) not in self._replayed:
            total = Replayed()
            for recording, weight in self.sample:
                total = total.plus(replay(recording, policy, self.rates, charges_misses=charges_misses), weight)
            self._replayed[key] = total
        return self._replayed[key]

    def policy_with(self, options: Iterable[Option]) -> Policy:
        return replace(self.present, **{name: value for option in options for name, value in option.changes.items()})

    def effect(self, options: Iterable[Option] = ()) -> Effect:
        now, then = self.replayed(self.present), self.replayed(self.policy_with(options))
        saved = now.cost - then.cost
        return Effect(
            saved_share=saved / now.cost if now.cost else 0,
            saved_usd=None if self.rates is None else saved,
            missed_share=then.missed / then.requests if then.requests else 0,
            compactions=round(then.compactions),
        )

    def propose(self, offered: Iterable[Sequence[Option]], picked: Collection[str] = ()) -> list[Proposal]:
        """A proposal for each setting's options. Each is judged on top of those recommended before it.

        The settings in `picked` have the one value that the user asked for, and count as recommended.
        """
        has_enough = self.replayed(self.present).requests >= LEAST_REQUESTS
        most_missed = self.effect().missed_share + MOST_ADDED_MISSES
        proposals, taken = [], list[Option]()
        for options in filter(None, offered):
            alone, before = {option: self.effect([option]) for option in options}, self.effect(taken)
            allowed = [
                option
                for option, effect in alone.items()
                if effect.saved_share >= LEAST_SAVING and effect.missed_share <= most_missed
                if (option.changes.get("cap") or MINIMUM_WINDOW) >= MINIMUM_WINDOW
            ]
            together = {option: self.effect([*taken, option]) for option in allowed}
            paying = {
                option: effect
                for option, effect in together.items()
                if effect.saved_share - before.saved_share >= LEAST_SAVING and effect.missed_share <= most_missed
            }
            option = _mildest_of_the_best(paying or alone)
            recommended = option.id in picked or bool(paying and has_enough)
            taken += [option] * recommended
            proposals.append(Proposal(option.id, alone, option, recommended))
        return sorted(proposals, key=lambda each: (not each.recommended, -each.effect.saved_share))


def _mildest_of_the_best(effects: Mapping[Option, Effect]) -> Option:
    best = max(effect.saved_share for effect in effects.values())
    near = best - min(_CLOSE_SAVING, abs(best) / 5)
    return next(option for option, effect in effects.items() if effect.saved_share >= near)


def trigger_options(
    present: Policy, terms: ModelTerms, largest: float, *, by_cap: bool, wanted: int | None = None
) -> Iterator[Option]:
    """Earlier triggers, down from the `largest` context there has been. `terms` are those of the main model.

    Without `compression.threshold_tokens` the share has to do, which Hermes heeds only in a large window.
    """
    now = trigger_under(present, terms)
    lower = [tokens for tokens in _TRIGGERS if tokens < 0.9 * now]
    for tokens in [wanted] if wanted else [tokens for tokens in lower if tokens < largest] or lower[-2:-1]:
        share = round(tokens / (terms.window or tokens), 3)
        changes, key = ({"cap": tokens}, "threshold_tokens") if by_cap else ({"share": share}, "threshold")
        if abs(trigger_under(replace(present, **changes), terms) - tokens) < 0.1 * tokens:
            instead = f", not {short_number(now)}" if terms.trigger or present.cap else ""
            edit = SetValue(("compression", key), *changes.values())
            yield Option(TRIGGER, short_number(tokens), f"compact at {short_number(tokens)}{instead}", changes, [edit])


def defer_option(tools: Sequence[str], saved_tokens: int, edits: Sequence[ConfigEdit]) -> Option:
    count = plural(len(tools), "tool")
    return Option(
        DEFER, count, f"load {count} that you never call on demand", {"fixed_cut": saved_tokens}, edits, tuple(tools)
    )


def idle_options(present: Policy) -> Iterator[Option]:
    for seconds in _IDLE_SECONDS:
        if not present.idle_s or seconds < present.idle_s:
            edit = SetValue(("compression", "idle_compact_after_seconds"), seconds)
            yield Option(
                IDLE, duration(seconds), f"compact after {duration(seconds)} idle", {"idle_s": seconds}, [edit]
            )


def cache_options(present: Policy, values: Collection[str]) -> Iterator[Option]:
    for value, message in _LIFETIMES.items():
        if value in values and value != present.cache_ttl:
            edit = SetValue(("prompt_caching", "cache_ttl"), value)
            yield Option(CACHE, value, message, {"cache_ttl": value}, [edit])


def helper_option(model: str, provider: str, window: int | None, tasks: Sequence[str]) -> Option:
    """Route some of `background_review` and `compression` to another model of the same provider."""
    changes: dict[str, Any] = {}
    if "background_review" in tasks:
        changes["review_model"] = model
    if "compression" in tasks:
        changes |= {"summary_model": model, "summary_window": window}
    route = {"provider": provider, "model": model}
    edits = [SetValue(("auxiliary", task, key), value) for task in tasks for key, value in route.items()]
    work = " and ".join("summaries" if task == "compression" else "reviews" for task in tasks)
    return Option(HELPER, model, f"use {model} for {work}", changes, edits, tuple(tasks))


def sample_of(costs: Sequence[float], count: int) -> dict[int, float]:
    """Choose about `count` places, each as likely as it is dear, with how many like it each stands for.

    `costs` are in falling order. The dearest are all taken, and stand only for themselves.
    """
    chosen, left = dict[int, float](), sum(costs)
    while (at := len(chosen)) < len(costs) and (len(costs) <= count or costs[at] * (count - at) >= left > 0):
        chosen[at], left = 1, left - costs[at]
    step = left / max(count - len(chosen), 1)
    due = step / 2
    for at in range(len(chosen), len(costs)) if step > 0 else ():
        if (due := due - costs[at]) <= 0:
            chosen[at], due = step / costs[at], due + step
    return chosen
