"""What a compaction did, as rebuilt from the rows that Hermes stored."""

from dataclasses import dataclass
from enum import StrEnum

from ..messages import Message
from ..sessions import Session
from .markers import Summary, is_from_user


class Fate(StrEnum):
    KEPT = "kept"
    TRIMMED = "trimmed"
    SUMMARIZED = "summarized"


class Status(StrEnum):
    OK = "ok"
    SUMMARY_FAILED = "summary_failed"
    """Messages were dropped with only Hermes' stand-in for a summary."""
    PRUNED = "pruned"
    """Messages were shortened, and none was dropped."""
    UNMARKED = "unmarked"
    """Messages were dropped by an engine that does not mark its summary."""
    NO_EFFECT = "no_effect"
    FAILED = "failed"
    UNFINISHED = "unfinished"
    NOT_STORED = "not_stored"
    """The log says that it finished, and the store has no rows to show for it."""


@dataclass(frozen=True, slots=True)
class Outcome:
    """What became of one message that was in context."""

    message: Message
    fate: Fate
    copy: Message | None = None
    """The row that stands for it afterwards."""
    saved: bool = True
    """False if Hermes compacted before saving the original. `message` is then the copy."""


@dataclass(frozen=True, slots=True)
class Compaction:
    id: str
    """Names the summary's row, so it is the same wherever and whenever it is worked out."""
    number: int
    """1 for the conversation's first."""
    session_id: str
    """The session that was compacted."""
    continues_in: str
    """The same session, or its child after a rotation."""
    time: float
    outcomes: tuple[Outcome, ...]
    after: tuple[Message, ...]
    """The context straight afterwards, the summary included."""
    summary: Summary | None
    summary_row: Message | None
    lost_rows: int | None = 0
    """How many more messages were in context and never saved at all. None if there may have been some."""

    @property
    def before(self) -> tuple[Message, ...]:
        return tuple(outcome.message for outcome in self.outcomes)

    def count(self, fate: Fate) -> int:
        return sum(outcome.fate is fate for outcome in self.outcomes)

    @property
    def status(self) -> Status:
        if self.summary:
            return Status.SUMMARY_FAILED if self.summary.failed else Status.OK
        if self.count(Fate.SUMMARIZED):
            return Status.UNMARKED
        return Status.PRUNED if self.count(Fate.TRIMMED) else Status.NO_EFFECT


@dataclass(frozen=True, slots=True)
class Conversation:
    """One session, or several joined by rotation."""

    sessions: tuple[Session, ...]
    rows: tuple[Message, ...]
    """Every stored row, oldest first, with copies and undone rows."""
    compactions: tuple[Compaction, ...]
    live: tuple[Message, ...]
    """What the model can see now."""

    @property
    def id(self) -> str:
        return self.sessions[0].id

    def originals(self) -> list[Message]:
        """Each message once, as first stored: no copies, and no summaries."""
        made = {m.row_id for compaction in self.compactions for m in compaction.after}
        unsaved = {o.message.row_id for compaction in self.compactions for o in compaction.outcomes if not o.saved}
        return [row for row in self.rows if row.row_id not in made or row.row_id in unsaved]

    def said(self) -> list[Message]:
        """The originals, without what the user undid."""
        in_force = {message.row_id for message in self.live}
        in_force |= {message.row_id for past in self.compactions for message in past.before}
        return [message for message in self.originals() if message.row_id in in_force]

    def turn_of(self, row_id: int | None) -> list[Message]:
        """The request and the replies around a row, as first stored. A summary is a turn by itself."""
        first = self.original_rows().get(row_id)
        turn: list[Message] = []
        found = False
        for row in self.originals():
            if is_from_user(row):
                if found:
                    break
                turn = []
            turn.append(row)
            found = found or row.row_id == (first.row_id if first else row_id)
        return turn if found else [row for row in self.rows if row.row_id == row_id]

    def original_rows(self) -> dict[int | None, Message]:
        """For each copy's row id, the message as it was first stored."""
        first: dict[int | None, Message] = {}
        for compaction in self.compactions:
            for outcome in compaction.outcomes:
                if outcome.copy and outcome.saved:
                    first[outcome.copy.row_id] = first.get(outcome.message.row_id, outcome.message)
        return first


def compaction_id(row_id: int | None) -> str:
    return f"c{row_id}"


def row_named_by(name: str) -> int | None:
    digits = name.strip().lower().removeprefix("c")
    return int(digits) if digits.isascii() and digits.isdigit() and len(digits) < 19 else None
