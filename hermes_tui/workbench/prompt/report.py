"""Everything that the Prompt pane shows: the breakdown, and the last cut's predicted and actual saving.

It is read in two stages: what the store has at once, then what Hermes adds.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from ...engine.conversation.sessions import Origin, Session
from ...engine.display import plural, token_figure
from ...engine.prompt.cuts import quick_saving
from ...engine.prompt.model import Breakdown, Bucket, PromptCut, total_of
from ...engine.prompt.sections import split_prompt
from ...engine.tokens import Tokens
from ...hermes.log import open_log
from ...hermes.store.messages import first_message
from ...hermes.store.sessions import sessions_around, system_prompt_of
from ...storage.predictions import read_prediction
from ..config_edits import config_changes
from ..context import Workbench
from ..tokenizer import count_tokens, vocabulary_file
from .breakdown import breakdown_of
from .cuts import TITLE
from .sources import PromptQuestion, PromptSources

# These differ from one conversation to the next whatever is cut.
_INCIDENTAL = frozenset({Bucket.IDENTITY, Bucket.RULES, Bucket.MEMORY, Bucket.PROFILE, Bucket.ENVIRONMENT})


@dataclass(frozen=True)
class CutOutcome:
    """The saving that was predicted for a cut, and the one that the provider then reported."""

    cuts: str
    predicted: Tokens | None
    actual_tokens: int | None
    session_id: str | None
    """The first conversation after the cut."""

    @property
    def sentence(self) -> str:
        waiting = "actual unknown" if self.session_id else "actual after your next conversation"
        actual = waiting if self.actual_tokens is None else f"actual {self.actual_tokens:,} (reported)"
        return f"Last cut: predicted saving {token_figure(self.predicted, exact=True)}, {actual}. Cut: {self.cuts}."


def last_outcome(workbench: Workbench) -> CutOutcome | None:
    """The outcome of the latest cuts. Cuts with no conversation between them can only be measured together."""
    changes = [change for change in config_changes(workbench) if change.title.startswith(TITLE) and not change.undone]
    made = [(change, p) for change in changes if (p := read_prediction(workbench.home.our_folder, change.number))]
    if not made:
        return None
    time, platform = made[0][0].time, made[0][1].platform
    before, after = (_nearest_fresh_session(workbench, platform, time, later) for later in (False, True))
    made = [(c, p) for c, p in made if p.platform == platform and c.time >= (before.started_at if before else 0)]
    costs = [_opening_cost(workbench, session) if session and after else None for session in (before, after)]
    return CutOutcome(
        cuts=", ".join(change.title.removeprefix(TITLE) for change, _ in reversed(made)),
        predicted=total_of([prediction.saved for _, prediction in made]),
        actual_tokens=None if costs[0] is None or costs[1] is None else costs[0] - costs[1],
        session_id=after.id if after else None,
    )


def _nearest_fresh_session(workbench: Workbench, platform: str, time: float, later: bool) -> Session | None:
    found = sessions_around(workbench.store, platform, time, later=later)
    return next((session for session in found if session.origin is Origin.FRESH and session.api_calls), None)


def _opening_cost(workbench: Workbench, session: Session) -> int | None:
    request = open_log(workbench.home, workbench.store).first_request(session.id, session.started_at)
    if request is None or not request.input_tokens:
        return None
    sections = split_prompt(system_prompt_of(workbench.store, session.id) or "")
    incidental = [first_message(workbench.store, session.id), *(s.text for s in sections if s.bucket in _INCIDENTAL)]
    return request.input_tokens - count_tokens(workbench, incidental).total.value


@dataclass(frozen=True)
class PromptReport:
    sources: PromptSources
    breakdown: Breakdown
    outcome: CutOutcome | None
    has_tokenizer: bool

    @property
    def waiting(self) -> bool:
        """Whether Hermes has yet to answer."""
        return self.sources.question.quick

    @property
    def aside(self) -> str:
        """The one thing most worth saying."""
        if self.waiting:
            return "Asking Hermes for its tools…"
        session = self.breakdown.session
        if self.outcome and self.outcome.session_id in {None, session.id if session else None}:
            return self.outcome.sentence
        if not (unused := [offer.cut for offer in self.breakdown.offers if offer.recommended]):
            return "No cut to recommend." if self.breakdown.offers else ""
        saved = token_figure(quick_saving(self.breakdown.offers, unused), exact=True)
        return f"{saved} of it went unused: {plural(len(unused), 'part')} to cut."

    def without(self, cuts: Collection[PromptCut]) -> "PromptReport":
        """The report as it stands once these cuts are written, until Hermes has been asked again."""
        offers = tuple(offer for offer in self.breakdown.offers if offer.cut not in cuts)
        switches = tuple(switch for switch in self.breakdown.switches if switch.cut not in cuts)
        off = self.breakdown.switched_off.union(offer.cut for offer in self.breakdown.offers if offer.cut in cuts)
        off -= {cut.opposite for cut in cuts}
        return replace(self, breakdown=replace(self.breakdown, offers=offers, switches=switches, switched_off=off))

    @property
    def remarks(self) -> list[str]:
        estimated = "" if self.has_tokenizer else "Sizes are estimated until the tokenizer is fetched."
        return [self.outcome.sentence if self.outcome else "", estimated]


def read(workbench: Workbench, question: PromptQuestion) -> PromptReport:
    sources = PromptSources(workbench, question)
    outcome = sources.attempt("last cut", lambda: last_outcome(workbench))
    return PromptReport(sources, breakdown_of(sources), outcome, vocabulary_file(workbench) is not None)


def read_in_stages(workbench: Workbench, question: PromptQuestion, *, preview: bool) -> Iterator[PromptReport]:
    if preview and not workbench.is_demo:
        yield read(workbench, replace(question, quick=True))
    yield read(workbench, question)
