"""The messages that a compaction replaced, as Markdown."""

import re
from itertools import takewhile

from ..conversation.model import Compaction, Conversation, Fate
from ..display import local_time, plural
from ..secrets.masking import shown
from .reading import readable, speaker
from .wording import numbered


def as_markdown(conversation: Conversation, compaction: Compaction, reveal: bool) -> str:
    """A compaction as a document. Each message is as it was first stored, before any earlier compaction trimmed it."""
    first = conversation.original_rows()
    counts = ", ".join(f"{compaction.count(fate)} {fate}" for fate in Fate)
    parts = [
        f"# Compaction {numbered(compaction.number, compaction.passes)} of {_inline(conversation.title)}",
        f"- Id: {compaction.id}\n- Session: {_inline(compaction.session_id)}\n- Time: {_moment(compaction.time)}\n"
        f"- Status: {compaction.status}\n- {plural(len(compaction.outcomes), 'message')}: {counts}",
    ]
    if note := unsaved_note(compaction):
        parts.append(note)
    parts.append("## Messages")
    for outcome in compaction.outcomes:
        message = first.get(outcome.message.row_id, outcome.message)
        copy = "" if outcome.saved else " · from its copy"
        heading = f"### {_inline(speaker(message))} · {outcome.word} · {_moment(message.time)} · row {message.row_id}"
        parts += [heading + copy, _fenced(shown(readable(message), reveal))]
    if compaction.summary:
        parts += ["## The summary that replaced them", _fenced(shown(compaction.summary.body, reveal))]
    return "\n\n".join(parts) + "\n"


def unsaved_note(compaction: Compaction) -> str | None:
    """Says what the store cannot show."""
    copied, lost = sum(not outcome.saved for outcome in compaction.outcomes), compaction.lost_rows
    left = takewhile(lambda outcome: outcome.copy is None, reversed(compaction.outcomes))
    held_back = sum(1 for _ in left) if compaction.summary and _carries_a_tail(compaction) else 0
    notes = [
        held_back
        and f"The last {plural(held_back, 'message')} had no copy saved. After `/compress here`, the running agent "
        "still has them, and a resumed one does not.",
        compaction.inferred
        and "Nothing records whether the next request was in context yet: the counts may be one off.",
        lost is None and "Hermes may not have saved the turn that was under way, so the counts may be too low.",
        lost and f"Hermes never saved {plural(lost, 'more message')} that it summarized.",
        copied and f"Hermes compacted before saving {plural(copied, 'message')}, known only from the copy.",
    ]
    return " ".join(note for note in notes if isinstance(note, str)) or None


def _carries_a_tail(compaction: Compaction) -> bool:
    return any(outcome.copy is compaction.after[-1] for outcome in compaction.outcomes)


def _fenced(text: str) -> str:
    fence = "`" * max(3, max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence}text\n{text}\n{fence}"


def _inline(text: str) -> str:
    return re.sub(r"[\\`*\[\]<>]", r"\\\g<0>", " ".join(text.split()))


def _moment(time: float | None) -> str:
    return local_time(time, "%Y-%m-%d %H:%M:%S")
