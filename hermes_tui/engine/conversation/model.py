"""What a compaction did, as rebuilt from the rows that Hermes stored."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from .markers import Summary, has_micro_layout, is_from_user, is_trimmed_result, own_text, summary_in
from .messages import Message
from .sessions import Session, title_of


class Fate(StrEnum):
    """What a compaction did to a message."""

    KEPT = "kept"
    TRIMMED = "trimmed"
    SUMMARIZED = "summarized"


class RewriteKind(StrEnum):
    """The ways in which Hermes rewrites a context."""

    SUMMARY = "summary"
    """The middle of the conversation was replaced, whatever set that off."""
    MICRO = "micro"
    """One turn's replies and results were folded into a rolling summary."""
    PRUNE = "prune"
    """Old results were shortened, and nothing was summarized."""


class Status(StrEnum):
    """How a compaction, or an attempt at one, ended."""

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
class MessageOutcome:
    """What became of one message that was in context."""

    message: Message
    fate: Fate
    copy: Message | None = None
    """The row that stands for it afterwards."""
    saved: bool = True
    """False if Hermes compacted before saving the original. `message` is then the copy."""
    merged: bool = False
    """Kept word for word, in a row that it now shares with its neighbours."""

    @property
    def word(self) -> str:
        return "merged" if self.merged else self.fate.value


@dataclass(frozen=True, slots=True)
class Compaction:
    """One rewrite of the context: each message's fate, and the rows that were left."""

    id: str
    """Names the summary's row, so it is the same wherever and whenever it is worked out."""
    number: int
    """1 for the conversation's first."""
    session_id: str
    """The session that was compacted."""
    continues_in: str
    """The same session, or its child after a rotation."""
    time: float
    outcomes: tuple[MessageOutcome, ...]
    after: tuple[Message, ...]
    """The context straight afterwards, the summary included."""
    summary: Summary | None
    summary_row: Message | None
    lost_rows: int | None = 0
    """How many more messages were in context and never saved at all. None if there may have been some."""
    inferred: bool = False
    """Nothing records whether the next request was already in context, so that was judged from timing."""
    passes: int = 1
    """More for a run of micro passes that is read as one. `number` is then the last one's."""

    @property
    def kind(self) -> RewriteKind:
        if self.summary_row is None:
            # A pass that rewrites the rolling summary can come out with the same words.
            if self.status is Status.NO_EFFECT and any(map(has_micro_layout, self.after)):
                return RewriteKind.MICRO
            return RewriteKind.PRUNE if self.status is Status.PRUNED else RewriteKind.SUMMARY
        if not has_micro_layout(self.summary_row):
            return RewriteKind.SUMMARY
        # A pass drops a request only along with an older summary that was merged into it.
        dropped = (outcome.message for outcome in self.outcomes if outcome.fate is Fate.SUMMARIZED)
        return (
            RewriteKind.SUMMARY
            if any(is_from_user(row) and not summary_in(row) for row in dropped)
            else RewriteKind.MICRO
        )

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


@dataclass(frozen=True, slots=True, weakref_slot=True)
class Conversation:
    """What the store holds of one session, or of several joined by rotation."""

    sessions: tuple[Session, ...]
    rows: tuple[Message, ...]
    """Every stored row, oldest first, with copies and undone rows."""
    compactions: tuple[Compaction, ...]
    live: tuple[Message, ...]
    """What the model can see now."""

    @property
    def title(self) -> str:
        first_words = next((own_text(row) for row in self.rows if is_from_user(row)), "")
        return title_of(self.sessions, first_words) or self.id

    @property
    def id(self) -> str:
        return self.sessions[0].id

    @property
    def needs_log(self) -> bool:
        """Whether its rows leave the extent of some compaction open."""
        return any(compaction.lost_rows is None or compaction.inferred for compaction in self.compactions)

    @property
    def full_compactions(self) -> list[Compaction]:
        """The compactions without micro passes and prunes, which are small and frequent by design."""
        return [compaction for compaction in self.compactions if compaction.kind is RewriteKind.SUMMARY]

    def originals(self) -> list[Message]:
        """Each message once, as first stored: no copies, and no summaries."""
        made = {m.row_id for compaction in self.compactions for m in compaction.after}
        unsaved = {o.message.row_id for compaction in self.compactions for o in compaction.outcomes if not o.saved}
        return [row for row in self.rows if row.row_id not in made or row.row_id in unsaved]

    def said(self) -> list[Message]:
        """The originals, without what the user undid."""
        undone = self.undone()
        return [message for message in self.originals() if message.row_id not in undone]

    def undone(self) -> set[int | None]:
        """The ids of the rows that the user took back, and of those that they were copied from."""
        in_force = {message.row_id for message in self.live}
        in_force |= {outcome.message.row_id for past in self.compactions for outcome in past.outcomes if outcome.saved}
        gone = {row.row_id for row in self.rows if row.row_id not in in_force and not row.active}
        for past in reversed(self.compactions):
            gone.update([o.message.row_id for o in past.outcomes if o.copy and o.copy.row_id in gone])
        return gone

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
        """For each copy's row id, the message as it was first stored. A joined row is a message of its own."""
        first: dict[int | None, Message] = {}
        for compaction in self.compactions:
            for outcome in compaction.outcomes:
                if outcome.copy and outcome.saved and not outcome.merged:
                    first[outcome.copy.row_id] = first.get(outcome.message.row_id, outcome.message)
        return first


def compaction_from(
    before: Sequence[Message],
    rows: Sequence[Message],
    outcomes: Sequence[MessageOutcome],
    summary_row: Message | None,
    *,
    inferred: bool = False,
) -> Compaction:
    """The rewrite that turned `before` into `rows`, not yet numbered."""
    return Compaction(
        id=compaction_id((summary_row or rows[0]).row_id),
        number=0,
        session_id=before[-1].session_id or "",
        continues_in=rows[0].session_id or "",
        time=max(row.time or 0.0 for row in (*before, *rows)),
        outcomes=tuple(outcomes),
        after=tuple(rows),
        summary=summary_in(summary_row) if summary_row else None,
        summary_row=summary_row,
        inferred=inferred,
    )


def unsaved_outcome(copy: Message) -> MessageOutcome:
    trimmed = copy.role == "tool" and is_trimmed_result(copy.text)
    return MessageOutcome(copy, Fate.TRIMMED if trimmed else Fate.KEPT, copy, saved=False)


def compaction_id(row_id: int | None) -> str:
    return f"c{row_id}"


def row_named_by(name: str) -> int | None:
    digits = name.strip().lower().removeprefix("c")
    return int(digits) if digits.isascii() and digits.isdigit() and len(digits) < 19 else None
