"""Replays recent conversations under each setting that Hermes has, and writes the chosen ones as one change."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from ...engine.cost.report import DAY_S
from ...engine.display import dollars, plural
from ...engine.errors import RefusedError, WorkbenchError, explain, plain_reason
from ...engine.prompt.cuts import LOCAL_PLATFORMS, difference
from ...engine.prompt.switches import defer_edits, unused_tools
from ...engine.tune import proposals as tune
from ...engine.tune.proposals import CACHE, DEFER, HELPER, IDLE, TRIGGER, Effect, Option, Proposal, Tuner
from ...engine.tune.replay import trigger_under
from ...storage.predictions import TuningPrediction, record_tuning
from ..config_edits import StagedConfig, apply_staged, config_changes, stage_edits, stage_undo
from ..context import Workbench
from ..cost.spend import DAYS
from ..limits import ENGINES_THAT_FOLLOW_CONFIG
from ..probe import NoHermesError
from ..prompt.breakdown import read_usage
from ..prompt.sources import PLATFORMS, PromptQuestion, PromptSources
from ..tokenizer import count_tokens
from .helper_models import helper_named
from .outcome import TITLE, TuningOutcome, last_outcome
from .sample import History
from .support import Support, ask_support, guess_support, present_policy

_NEEDS_HERMES = "It needs Hermes, to be tried."
_FAR_FROM_THE_BILL = 0.15
_CURRENT_FOR_S = 300


@dataclass(frozen=True)
class TuningQuestion:
    """The period to replay, and any values that the user has picked."""

    days: int = DAYS
    trigger: int | None = None
    helper_model: str | None = None


@dataclass(frozen=True)
class Tuning:
    """What each setting would have done in the period."""

    days: int
    history: History
    support: Support
    tuner: Tuner
    proposals: Sequence[Proposal]
    unavailable: Mapping[str, str]
    """Why each of the other settings is not proposed, by id."""
    outcome: TuningOutcome | None
    notes: Sequence[str]
    problems: Mapping[str, str]

    @property
    def recommended(self) -> list[Option]:
        return [proposal.option for proposal in self.proposals if proposal.recommended]

    @property
    def now(self) -> Effect:
        """The effect of changing nothing."""
        return self.tuner.effect()

    def is_current(self) -> bool:
        """Whether it is recent, and config.yaml has not changed since."""
        history = self.history
        is_recent = history.workbench.now() - history.accounts.since - self.days * DAY_S < _CURRENT_FOR_S
        return bool(self.tuner.sample) and is_recent and history.workbench.config().text == history.config.text


@dataclass(frozen=True)
class TuningPlan:
    """Some settings, their effect together, and the staged edit that makes them."""

    options: Sequence[Option]
    effect: Effect
    staged: StagedConfig
    prediction: TuningPrediction


def read_tuning(workbench: Workbench, question: TuningQuestion) -> Tuning:
    *_, last = read_tuning_in_stages(workbench, question)
    assert isinstance(last, Tuning)
    return last


def read_tuning_in_stages(workbench: Workbench, question: TuningQuestion) -> Iterator[str | Tuning]:
    """Says what it is doing at each step, and ends with the result."""
    config = workbench.config()
    if config.error:
        raise config.error
    history, notes = History(workbench, config, question.days), list[str]()
    support = guess_support(history.limits, history.routes)
    if history.all:
        yield "Asking Hermes which settings it has…"
        try:
            support = ask_support(workbench, history.routes)
        except (WorkbenchError, OSError) as error:
            if not isinstance(error, NoHermesError):
                history.accounts.problems["Hermes"] = explain(error)
            notes.append("Hermes was not asked, so which settings it has is judged from the format of its store.")
    notes += (f"Hermes could not be asked about {part}: {plain_reason(why)}" for part, why in support.failed.items())
    chosen, sample = history.sample(history.all), []
    for each in history.recordings(chosen, support):
        sample.append(each)
        yield f"Reading conversation {len(sample)} of {len(chosen)}…"
    tuner = Tuner(sample, present_policy(config, history.limits, support), history.rates)
    offered: dict[str, Sequence[Option] | str] = {}
    if sample:
        yield "Weighing the tools that you never call…"
        offered = _offers(history, support, tuner, question)
        yield f"Replaying {plural(len(sample), 'conversation')} under each setting…"
    picked = [name for name, value in ((TRIGGER, question.trigger), (HELPER, question.helper_model)) if value]
    proposals = tuner.propose([each for each in offered.values() if not isinstance(each, str)], picked)
    outcome = history.accounts.problems.attempt("last tuning", lambda: last_outcome(history, support, tuner.present))
    yield Tuning(
        days=question.days,
        history=history,
        support=support,
        tuner=tuner,
        proposals=proposals,
        unavailable={name: reason for name, reason in offered.items() if isinstance(reason, str)},
        outcome=outcome,
        notes=[*_notes(history, tuner), *notes] if sample else [],
        problems={source: str(problem) for source, problem in history.accounts.problems.items()},
    )


def _offers(
    history: History, support: Support, tuner: Tuner, question: TuningQuestion
) -> dict[str, Sequence[Option] | str]:
    """Each setting's options, or why it has none. Those without a risk come first, and are judged first."""
    helper = "Pick one to see what it saves."
    offers: dict[str, Sequence[Option] | str] = {
        HELPER: [helper_named(history, support, question.helper_model)] if question.helper_model else helper,
        DEFER: _deferral(history),
        TRIGGER: _why_not_compacting(history) or _triggers(history, support, tuner, question.trigger),
        CACHE: _lifetimes(support, tuner),
        IDLE: _why_not_compacting(history) or _idle(support, tuner),
    }
    if question.trigger and isinstance(reason := offers[TRIGGER], str):
        raise RefusedError(f"The trigger cannot be set to {question.trigger:,}.", reason)
    return offers


def _why_not_compacting(history: History) -> str | None:
    if (engine := history.config.get("context.engine") or "compressor") not in ENGINES_THAT_FOLLOW_CONFIG:
        return f"The context engine {engine} decides when to compact."
    return None if history.limits.settings.enabled else "compression.enabled is off."


def _triggers(history: History, support: Support, tuner: Tuner, wanted: int | None) -> list[Option] | str:
    if not (support.cap or support.share):
        return _NEEDS_HERMES if support.cap is None else "This Hermes heeds no setting that lowers its trigger."
    terms = history.terms(support)
    largest = max(each.requests[0].fixed + sum(each.sizes) if each.requests else 0 for each, _ in tuner.sample)
    if options := list(tune.trigger_options(tuner.present, terms, largest, by_cap=bool(support.cap), wanted=wanted)):
        return options
    if not support.cap:
        return "This Hermes has no compression.threshold_tokens, and heeds a lower share only in a larger window."
    return f"Hermes already compacts at {trigger_under(tuner.present, terms):,.0f}."


def _idle(support: Support, tuner: Tuner) -> list[Option] | str:
    if not support.idle:
        return _NEEDS_HERMES if support.idle is None else "This Hermes does not compact after a pause. It was tried."
    return list(tune.idle_options(tuner.present)) or "It is already on."


def _lifetimes(support: Support, tuner: Tuner) -> list[Option] | str:
    if not any(recording.terms.lifetimes for recording, _ in tuner.sample):
        return "Hermes does not set how long this model's cache lasts."
    return list(tune.cache_options(tuner.present, support.cache_values))


def _deferral(history: History) -> list[Option] | str:
    """Hermes builds its first request with and without the change, on the platform that costs most."""
    workbench, config, spent = history.workbench, history.config, Counter[str]()
    for account in history.all:
        spent[account.owner.source] += round(account.spend.tokens)
    platform = next((name for name, _ in spent.most_common() if name in PLATFORMS), LOCAL_PLATFORMS[0])
    sources = PromptSources(workbench, PromptQuestion(fresh=True, platform=platform, start_servers=False))
    try:
        before = sources.ask(config.text)
        if before.defer_list is None:
            return "This Hermes cannot load its own tools on demand."
        if (usage := read_usage(sources)) is None or not (tools := unused_tools(before, usage)):
            return "No tool that is sent in full is known to go unused."
        edits = defer_edits(tools, (), config.data, before)
        after = sources.ask(stage_edits(workbench, edits, TITLE).after)
    except NoHermesError:
        return _NEEDS_HERMES
    except (WorkbenchError, OSError) as error:
        return f"It could not be tried: {plain_reason(explain(error).message)}"
    saved = difference(before.texts, after.texts, partial(count_tokens, workbench)).value
    if saved <= 0 or before.tool_names != after.tool_names:
        return "It would save nothing, as tools.tool_search is set."
    return [tune.defer_option(tools, saved, edits)]


def _notes(history: History, tuner: Tuner) -> Iterator[str]:
    now, recorded, count = tuner.replayed(tuner.present, charges_misses=False), tuner.recorded_cost, len(history.all)
    if now.requests < tune.LEAST_REQUESTS:
        yield f"{plural(round(now.requests), 'request')} are too few to recommend anything."
    if len(tuner.sample) < count:
        yield f"{len(tuner.sample)} of {count:,} conversations were replayed, chosen by cost to stand for all."
    if not history.is_priced:
        yield "No model has a price, so tokens are weighed as providers usually price them."
    elif left_out := len(history.accounts.all) - count:
        yield f"Left out: {plural(left_out, 'conversation')} with no price or no request."
    is_far = abs(now.cost - recorded) > _FAR_FROM_THE_BILL * recorded
    why = " Settings have changed since, or the replay is a poor fit." if is_far else ""
    if history.is_priced:
        replayed, with_misses = dollars(now.cost), dollars(tuner.replayed(tuner.present).cost)
        fetching = f", or {with_misses} with what it had to fetch again" * (with_misses != replayed)
        yield f"As Hermes is set now, the replay comes to {replayed}{fetching}. It recorded {dollars(recorded)}.{why}"
    elif is_far and recorded:
        yield f"As Hermes is set now, the replay comes to {now.cost / recorded:.0%} of what it recorded.{why}"


def with_helper(tuning: Tuning, model: str) -> Tuning:
    """The same, with a proposal to use this model. Nothing is read again."""
    [proposal] = tuning.tuner.propose([[helper_named(tuning.history, tuning.support, model)]], [HELPER])
    unavailable = {name: reason for name, reason in tuning.unavailable.items() if name != HELPER}
    others = [each for each in tuning.proposals if each.id != HELPER]
    return replace(tuning, proposals=[*others, proposal], unavailable=unavailable)


def plan_tuning(workbench: Workbench, tuning: Tuning, options: Sequence[Option]) -> TuningPlan:
    tuner = tuning.tuner
    effect, title = tuner.effect(options), TITLE + "; ".join(option.message for option in options)
    staged = stage_edits(workbench, [edit for option in options for edit in option.edits], title)
    if staged.before != tuning.history.config.text:
        raise RefusedError("config.yaml has changed since the replay.", "Nothing was written. Replay again.")
    before = replace(tuner.present, fixed_cut=-tuner.policy_with(options).fixed_cut)
    return TuningPlan(options, effect, staged, TuningPrediction(effect.saved_share, effect.missed_share, before))


def apply_tuning(workbench: Workbench, plan: TuningPlan) -> Path | None:
    """Write the settings and keep the prediction. Returns the backup, or None if there was nothing to write."""
    if backup := apply_staged(workbench, plan.staged):
        change = next(change for change in config_changes(workbench) if change.title == plan.staged.title)
        record_tuning(workbench.home.our_folder, change.number, plan.prediction)
    return backup


def stage_undo_of_tuning(workbench: Workbench) -> StagedConfig:
    return stage_undo(workbench, TITLE)
