"""A conversation's stored side, kept small and cheap to extend as rows arrive."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from .messages import Message
from .model import Conversation
from .notes import CallInfo, MessageInfo, take_notes
from .timeline import TimelineEntry, entries_of
from .tools import called

MOST_NOTES = 1500


@dataclass(frozen=True)
class Transcript:
    """Notes of a conversation's messages, and its stored compactions."""

    notes: tuple[MessageInfo, ...] = ()
    """The newest messages, each once."""
    context: tuple[MessageInfo, ...] = ()
    """What the model can see now."""
    entries: tuple[TimelineEntry, ...] = ()
    undone: tuple[MessageInfo, ...] = ()
    """The newest messages that `/undo` took back. They are not among the notes."""

    @property
    def tokens(self) -> int:
        return self.context[-1].tokens_before + self.context[-1].tokens if self.context else 0

    def open_calls(self) -> list[CallInfo]:
        """The last request's calls that have no result yet."""
        answered = set()
        for note in reversed(self.context):
            if note.role != "tool":
                return [call for call in note.calls if call.id not in answered]
            answered.add(note.calls[0].id)
        return []

    def extended(self, messages: Sequence[Message]) -> "Transcript":
        new = take_notes(_as_run(messages), self.tokens, self.open_calls())
        return replace(self, notes=(*self.notes, *new)[-MOST_NOTES:], context=(*self.context, *new))


def transcript_of(conversation: Conversation, earlier: Transcript, most_notes: int = MOST_NOTES) -> Transcript:
    """Notes a conversation. Those of an `earlier` reading are used again, since a stored row's text does not change."""
    originals = conversation.originals()[-most_notes:]
    gone = conversation.undone() if any(session.rewinds for session in conversation.sessions) else set()
    undone = take_notes(_as_run([row for row in originals if row.row_id in gone]))
    originals = [row for row in originals if row.row_id not in gone]
    context = take_notes(_as_run(conversation.live))
    notes = {note.row_id: note for note in (*earlier.notes, *context)}
    wanted = {row.row_id for row in originals} - notes.keys()
    for compaction in conversation.compactions:
        if any(outcome.message.row_id in wanted for outcome in compaction.outcomes):
            notes |= {note.row_id: note for note in take_notes(_as_run(compaction.before))}
    return Transcript(
        notes=tuple(notes[row.row_id] for row in originals if row.row_id in notes),
        context=tuple(context),
        entries=tuple(entries_of(conversation)),
        undone=tuple(undone),
    )


def continued(earlier: Transcript, recent: Conversation, start: int) -> Transcript:
    """`earlier`, extended with `recent`.

    `recent` was rebuilt from the last generation of `earlier` on, whose copies end at row `start`.
    """
    later, passed = transcript_of(recent, earlier), len(earlier.entries)
    newest_known = max((note.row_id or 0 for note in earlier.notes), default=0)
    new = [note for note in later.notes if (note.row_id or 0) > max(newest_known, start)]
    entries = [replace(entry, number=passed + n) for n, entry in enumerate(later.entries, 1)]
    return Transcript((*earlier.notes, *new)[-MOST_NOTES:], later.context, (*earlier.entries, *entries), earlier.undone)


def _as_run(messages: Sequence[Message]) -> list[Message]:
    """The messages, with each call that went through `tool_call` under the name that the log gives it."""
    return [replace(m, tool_calls=tuple(map(called, m.tool_calls))) if m.tool_calls else m for m in messages]
