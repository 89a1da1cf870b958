"""The real result of the last tuning, beside what was predicted."""

from dataclasses import dataclass

from ...engine.conversation.requests import CACHE_LIFETIME_S
from ...engine.cost.prices import MILLION, USUAL, Rates
from ...engine.display import dollars, local_time, plural
from ...engine.tune.proposals import LEAST_REQUESTS, Tuner
from ...engine.tune.recording import Recording
from ...engine.tune.replay import LONG_WRITE_PRICE, Policy
from ...engine.tune.wording import percent
from ...storage.predictions import read_tuning_prediction
from ..config_edits import config_changes
from .sample import History
from .support import Support

TITLE = "Tune: "


@dataclass(frozen=True)
class TuningOutcome:
    """A prediction, and what the conversations begun since then really cost. The fields are JSON keys."""

    settings: str
    time: float
    predicted_share: float
    conversations: int
    requests: int
    actual_usd: float | None
    before_usd: float | None
    """The same conversations, replayed under the old settings."""
    actual_share: float | None

    @property
    def parts(self) -> list[str]:
        """The result in a few phrases, the most telling first."""
        predicted, tuned = f"Predicted {_less(self.predicted_share)}", f"tuned {local_time(self.time, '%d %b')}"
        if self.actual_share is None:
            return [predicted, "the result comes with your next conversation", tuned]
        said = [f"{predicted}, really ~{_less(self.actual_share)}"]
        said += ["too early to judge"] * (self.requests < LEAST_REQUESTS)
        if self.actual_usd is not None and self.before_usd is not None:
            said.append(f"{dollars(self.actual_usd)}, not ~{dollars(self.before_usd)}")
        return [*said, f"{plural(self.conversations, 'conversation')} since you {tuned}"]

    @property
    def sentence(self) -> str:
        return f"{'; '.join(self.parts)}."


def _less(share: float) -> str:
    return f"{percent(abs(share))} {'less' if share >= 0 else 'more'}"


def last_outcome(history: History, support: Support, present: Policy) -> TuningOutcome | None:
    """The outcome of the newest tuning that is in force.

    Weeks differ too much to be compared, so the real bill is set against a replay of the same conversations.
    """
    workbench = history.workbench
    change = next((c for c in config_changes(workbench) if c.title.startswith(TITLE) and not c.undone), None)
    if change is None or (prediction := read_tuning_prediction(workbench.home.our_folder, change.number)) is None:
        return None
    since = [account for account in history.all if account.sessions[0].started_at >= change.time]
    sample = list(history.recordings(history.sample(since), support))
    # What was fetched again is already in these conversations.
    before = Tuner(sample, present, history.rates).replayed(prediction.before, charges_misses=False)
    actual = sum(weight * (each.cost + _unrecorded(each, present, history.rates)) for each, weight in sample)
    in_dollars = bool(history.is_priced and before.cost)
    return TuningOutcome(
        settings=change.title.removeprefix(TITLE),
        time=change.time,
        predicted_share=prediction.saved_share,
        conversations=len(since),
        requests=round(before.requests),
        actual_usd=actual if in_dollars else None,
        before_usd=before.cost if in_dollars else None,
        actual_share=1 - actual / before.cost if before.cost else None,
    )


def _unrecorded(recording: Recording, present: Policy, rates: dict[str, Rates] | None) -> float:
    """What writes to a one-hour cache cost beyond Hermes' figure, which prices them as five-minute ones."""
    own = USUAL if rates is None else rates.get(recording.terms.route.model)
    if own is None or recording.terms.lifetimes.get(present.cache_ttl, 0) <= CACHE_LIFETIME_S:
        return 0
    return recording.written_tokens * max(LONG_WRITE_PRICE * own.input - own.cache_write, 0) / MILLION
