"""Sets the saving that was predicted against the one that the provider then reported."""

from dataclasses import dataclass

from ...engine.conversation.sessions import Origin, Session
from ...engine.display import token_figure
from ...engine.prompt.model import Bucket, total_of
from ...engine.prompt.sections import split_prompt
from ...engine.tokens import Tokens
from ...hermes.log import open_log
from ...hermes.store.messages import first_message
from ...hermes.store.sessions import sessions_around, system_prompt_of
from ...storage.predictions import read_prediction
from ..config_edits import config_changes
from ..context import Workbench
from ..tokenizer import count_tokens
from .cuts import TITLE

# These differ from one conversation to the next whatever is cut.
_INCIDENTAL = frozenset({Bucket.IDENTITY, Bucket.RULES, Bucket.MEMORY, Bucket.PROFILE, Bucket.ENVIRONMENT})


@dataclass(frozen=True)
class CutOutcome:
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
    """Cuts with no conversation between them can only be measured together."""
    changes = [change for change in config_changes(workbench) if change.title.startswith(TITLE) and not change.undone]
    made = [(change, p) for change in changes if (p := read_prediction(workbench.home.our_folder, change.number))]
    if not made:
        return None
    time, platform = made[0][0].time, made[0][1].platform
    before, after = (_opener(workbench, platform, time, later) for later in (False, True))
    made = [(c, p) for c, p in made if p.platform == platform and c.time >= (before.started_at if before else 0)]
    costs = [_opening_cost(workbench, session) if session and after else None for session in (before, after)]
    return CutOutcome(
        cuts=", ".join(change.title.removeprefix(TITLE) for change, _ in reversed(made)),
        predicted=total_of([prediction.saved for _, prediction in made]),
        actual_tokens=None if costs[0] is None or costs[1] is None else costs[0] - costs[1],
        session_id=after.id if after else None,
    )


def _opener(workbench: Workbench, platform: str, time: float, later: bool) -> Session | None:
    found = sessions_around(workbench.store, platform, time, later=later)
    return next((session for session in found if session.origin is Origin.FRESH and session.api_calls), None)


def _opening_cost(workbench: Workbench, session: Session) -> int | None:
    request = open_log(workbench.home, workbench.store).first_request(session.id, session.started_at)
    if request is None or not request.input_tokens:
        return None
    sections = split_prompt(system_prompt_of(workbench.store, session.id) or "")
    incidental = [first_message(workbench.store, session.id), *(s.text for s in sections if s.bucket in _INCIDENTAL)]
    return request.input_tokens - count_tokens(workbench, incidental).total.value
