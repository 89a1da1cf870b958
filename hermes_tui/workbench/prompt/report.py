"""Everything that the Prompt pane shows, in two stages: what the store has at once, then what Hermes adds."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from ...engine.display import plural, token_figure
from ...engine.prompt.cuts import quick_saving
from ...engine.prompt.model import Breakdown, PromptCut
from ..context import Workbench
from ..tokenizer import vocabulary_file
from .breakdown import breakdown_of
from .outcome import CutOutcome, last_outcome
from .sources import PromptQuestion, PromptSources


@dataclass(frozen=True)
class PromptReport:
    subject: PromptSources
    breakdown: Breakdown
    outcome: CutOutcome | None
    has_tokenizer: bool

    @property
    def waiting(self) -> bool:
        """Hermes has yet to answer."""
        return self.subject.question.quick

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
        """As it stands once these are written, until Hermes has been asked again."""
        offers = tuple(offer for offer in self.breakdown.offers if offer.cut not in cuts)
        off = self.breakdown.switched_off.union(cuts)
        return replace(self, breakdown=replace(self.breakdown, offers=offers, switched_off=off))

    @property
    def remarks(self) -> list[str]:
        estimated = "" if self.has_tokenizer else "Sizes are estimated until the tokenizer is fetched."
        return [self.outcome.sentence if self.outcome else "", estimated]


def read(workbench: Workbench, question: PromptQuestion) -> PromptReport:
    subject = PromptSources(workbench, question)
    outcome = subject.attempt("last cut", lambda: last_outcome(workbench))
    return PromptReport(subject, breakdown_of(subject), outcome, vocabulary_file(workbench) is not None)


def read_in_stages(workbench: Workbench, question: PromptQuestion, *, preview: bool) -> Iterator[PromptReport]:
    if preview and not workbench.is_demo:
        yield read(workbench, replace(question, quick=True))
    yield read(workbench, question)
