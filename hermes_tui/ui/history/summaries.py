"""The text of the Summary and Summary diff tabs."""

from difflib import unified_diff

from textual.content import Content

from ...engine.conversation.model import Compaction, Conversation
from ...engine.conversation.timeline import TimelineEntry
from ...engine.history.export import unsaved_note
from ...engine.history.wording import STATUS_MEANINGS, meaning
from ...engine.secrets.masking import shown
from ..text import Part, diff_content, lines, styled


def summary_text(compaction: Compaction, entry: TimelineEntry, reveal: bool) -> Content:
    notes: list[Part] = [
        (shown(n, reveal), "$warning") for n in (meaning(entry), *entry.notes, unsaved_note(compaction)) if n
    ]
    body = shown(compaction.summary.body, reveal) if compaction.summary else "There is no summary."
    rows = [(line, "bold $primary" if line.startswith("#") else "") for line in body.split("\n")]
    if carried := compaction.summary and compaction.summary.carried:
        rows += [("", ""), ("Put back by the hermes-tui plugin", "bold $success")]
        rows += [(f"- {shown(text, reveal)}", "") for text in carried]
    return lines(*notes, *[""] * bool(notes), *rows)


def summary_diff(conversation: Conversation, compaction: Compaction, reveal: bool) -> Content:
    earlier = [c for c in conversation.compactions[: compaction.number - compaction.passes] if c.summary]
    if not compaction.summary or not earlier:
        return styled(
            ("There is no earlier summary to compare with." if compaction.summary else "There is no summary.", "$muted")
        )
    old, new = (shown(c.summary.body, reveal).split("\n") if c.summary else [] for c in (earlier[-1], compaction))
    names = f"summary {earlier[-1].number}", f"summary {compaction.number}"
    diff = [line for line in unified_diff(old, new, *names, lineterm="", n=len(old)) if not line.startswith("@@")]
    return diff_content("\n".join(diff)) if diff else styled((f"Word for word the same as {names[0]}.", "$muted"))


def attempt_text(entry: TimelineEntry, reveal: bool) -> Content:
    """For an entry that left no rows."""
    notes = (shown(note, reveal) for note in entry.notes)
    source = f"Session {entry.session_id}, known from: {', '.join(entry.sources).replace('_', ' ')}"
    return lines((STATUS_MEANINGS[entry.status], "bold"), "", *notes, (source, "$muted"))
