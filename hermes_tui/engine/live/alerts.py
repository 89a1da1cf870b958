"""What deserves the user's attention. An alert's id stays the same for as long as its cause does."""

import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ..conversation.logs.events import ToolFinished
from ..conversation.model import RewriteKind
from ..conversation.notes import MemoryWrite
from ..conversation.record import ConversationRecord
from ..conversation.timeline import TimelineEntry
from ..display import Tidy, plural, short_number
from ..secrets.masking import Words
from ..values import NOT_IN_JSON

if TYPE_CHECKING:
    from ..conversation.troubles import Trouble
    from ..words.loss import Rule
    from ..words.skills import DroppedSkill

_MOST_URGENT = (
    *("rule_missing", "summary_failed", "compaction_looping", "memory_removed", "tool_failing"),
    *("work_interrupted", "rules_withheld", "compaction_stalled", "recompaction", "cache_stopped"),
    *("skill_dropped", "summarizer_fallback"),
)
_FAILURES_IN_A_ROW = 3
_RECENT_EVENTS = 300


@dataclass(frozen=True, slots=True)
class Alert:
    """Something that needs the user's attention, with advice."""

    id: str
    kind: str
    message: str
    detail: str = ""
    advice: str = ""
    quotes: tuple[str, ...] = ()
    """Sentences in full, as shown."""
    session_id: str | None = None
    compaction_id: str | None = None
    checkpoint_id: str | None = None
    lasting: bool = True
    """Stays until it is seen. Otherwise it also goes when it stops being true."""
    words: tuple[Words, ...] = field(default=(), metadata=NOT_IN_JSON)
    """The quotes without masks, to copy or pin."""
    said_in: tuple[int, ...] = field(default=(), metadata=NOT_IN_JSON)
    """For likely rules, the row of the message that gave each."""


def by_urgency(alerts: Iterable[Alert]) -> list[Alert]:
    order = {kind: rank for rank, kind in enumerate(_MOST_URGENT)}
    return sorted(alerts, key=lambda alert: order.get(alert.kind, len(order)))


def alert_id(kind: str, *about: object) -> str:
    return f"{kind}:{zlib.crc32(ascii(about).encode()):08x}"


def missing_rules(
    conversation: str, rules: "Sequence[Rule]", rewrites: Sequence[TimelineEntry], show: Tidy
) -> Iterator[Alert]:
    """An alert for the likely rules that the context no longer quotes. Revealing secrets does not change its id."""
    if rules and rewrites:
        texts = [rule.text for rule in rules]
        quotes = tuple(map(show, reversed(texts)))
        yield Alert(
            alert_id("rule_missing", conversation, *texts),
            "rule_missing",
            f"{plural(len(texts), 'likely rule')} no longer quoted",
            f'"{" ".join(quotes[0].split())}"',
            "A paraphrase may have survived. Keep the words, or paste the reminder into Hermes.",
            quotes,
            compaction_id=next(
                (rewrite.stored_id for rewrite in reversed(rewrites) if rewrite.kind is not RewriteKind.PRUNE), None
            ),
            lasting=False,
            words=tuple(map(Words, reversed(texts))),
            said_in=tuple(rule.row_id or 0 for rule in reversed(rules)),
        )


def dropped_skills(record: ConversationRecord, skills: "Sequence[DroppedSkill]") -> Iterator[Alert]:
    """An alert for the skills that the last compaction dropped, until they are loaded again."""
    if skills and record.full_compactions:
        names, last = ", ".join(skill.name for skill in skills), record.full_compactions[-1]
        yield Alert(
            alert_id("skill_dropped", record.sessions[0].id, last.number, names),
            "skill_dropped",
            f"{plural(len(skills), 'skill')} dropped and not loaded again",
            names,
            "If the work still needs it, paste the reminder into Hermes to have it loaded again.",
            tuple(skill.reminder for skill in skills),
            compaction_id=last.stored_id,
            lasting=False,
            words=(Words("\n".join(skill.reminder for skill in skills)),),
        )


def failed_summary(record: ConversationRecord, tidy: Tidy) -> Iterator[Alert]:
    """An alert if the newest attempt at a summary failed. The earlier ones are in History."""
    for failure in record.failed_summaries()[-1:]:
        if all(rewrite.time <= failure.time for rewrite in record.full_compactions):
            logged, rewrite = failure.logged, failure.rewrite
            about = round(logged.time) if logged else rewrite and rewrite.id
            yield Alert(
                alert_id("summary_failed", record.sessions[0].id, about),
                "summary_failed",
                "The summary failed",
                tidy(logged.reason) if logged else "Messages were dropped with only a stand-in for a summary.",
                f"{'Restate what matters' if rewrite else 'No message has been dropped'}. "
                "The Doctor pane checks the summarizer's settings.",
                compaction_id=rewrite.stored_id if rewrite else None,
            )


def near_compaction(record: ConversationRecord, size: int, trigger: int, percent: int, exposed: int) -> Iterator[Alert]:
    if size * 100 >= trigger * percent:
        stake = f", with {plural(exposed, 'rule')} only in this conversation" if exposed else ""
        yield Alert(
            alert_id("compaction_near", record.sessions[0].id, len(record.full_compactions)),
            "compaction_near",
            "Compaction is due" if size >= trigger else "Compaction is near",
            f"{short_number(size)} of ~{short_number(trigger)}{stake}",
            "Keep what must survive. `hermes-tui history plan` shows what the compaction will drop.",
            lasting=False,
        )


def near_message_limit(record: ConversationRecord, limit: int, percent: int) -> Iterator[Alert]:
    if (count := len(record.transcript.context)) * 100 >= limit * percent:
        yield Alert(
            alert_id("compaction_near", record.sessions[0].id, len(record.full_compactions)),
            "compaction_near",
            "Compaction is due" if count >= limit else "Compaction is near",
            f"{count:,} of {limit:,} messages",
            "A gateway compacts at compression.hygiene_hard_message_limit messages, whatever their size. Raise that, "
            "or keep what must survive.",
            lasting=False,
        )


def looping(record: ConversationRecord, trigger: int | None) -> Iterator[Alert]:
    """An alert if the newest compaction is part of a loop."""
    compactions = record.full_compactions
    for loop in record.loops(trigger)[-1:]:
        if not compactions or loop.time >= compactions[-1].time:
            yield Alert(
                alert_id("compaction_looping", record.sessions[0].id, len(compactions)),
                "compaction_looping",
                "Compaction is looping",
                loop.detail,
                "Start afresh with `hermes-tui handoff`, or cut the fixed part in the Prompt pane.",
            )


def ongoing(record: ConversationRecord, troubles: "Iterable[Trouble]", show: Tidy) -> Iterator[Alert]:
    """An alert for each trouble that has not passed."""
    for trouble in troubles:
        if trouble.ongoing:
            yield Alert(
                alert_id(trouble.kind, record.sessions[0].id, trouble.episode),
                trouble.kind,
                trouble.label[0].upper() + trouble.label[1:],
                show(trouble.message),
                show("\n".join([*trouble.evidence, "", trouble.fix])),
                lasting=False,
            )


def failing_tools(record: ConversationRecord, described: Mapping[float, str]) -> Iterator[Alert]:
    """An alert for each tool whose last calls all failed. `described` has the feed's words for a failure, by time."""
    streaks: dict[str, list[ToolFinished]] = {}
    for event in record.events[-_RECENT_EVENTS:]:
        if isinstance(event, ToolFinished) and not event.background:
            streaks[event.name] = [] if event.error is None else [*streaks.get(event.name, ()), event]
    for name, streak in streaks.items():
        if len(streak) >= _FAILURES_IN_A_ROW:
            yield Alert(
                alert_id("tool_failing", record.sessions[0].id, name, streak[0].time),
                "tool_failing",
                f"{name} failed {len(streak)} times in a row",
                described.get(streak[-1].time, ""),
                "Each try adds to the context. Interrupt Hermes if it is stuck.",
            )


def removed_entry(write: MemoryWrite, text: str, time: float, show: Tidy) -> Alert:
    """The alert for a removed entry. `text` is the whole entry if we saw it go. The call itself quotes only a part."""
    return Alert(
        alert_id("memory_removed", write.file, time, write.text),
        "memory_removed",
        f"The agent removed an entry from {write.file}",
        f'"{" ".join(show(text).split())}"',
        "Pin it to put it back. The Memory pane keeps earlier versions.",
        (show(text),),
        words=(Words(text),),
    )


def removed_part(write: MemoryWrite, clauses: Sequence[str], exact: Sequence[str], time: float) -> Alert:
    """The alert for clauses that a rewrite dropped.

    `clauses` are fit to show, and `exact` are the same without masks.
    """
    return Alert(
        alert_id("memory_removed", write.file, time, write.text),
        "memory_removed",
        f"The agent removed part of an entry from {write.file}",
        f'"{" ".join(" ".join(clauses).split())}"',
        "Pin it to put it back. The Memory pane keeps the entry as it was.",
        tuple(clauses),
        words=tuple(map(Words, exact)),
    )
