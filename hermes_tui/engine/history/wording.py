"""How a timeline entry is put into words, the same in the app and in the commands."""

from collections import Counter

from ..conversation.model import RewriteKind, Status
from ..conversation.timeline import TimelineEntry
from ..display import duration, plural, short_number, token_figure

STATUS_WORDS = {
    Status.OK: "ok",
    Status.SUMMARY_FAILED: "summary failed",
    Status.PRUNED: "pruned",
    Status.UNMARKED: "unmarked",
    Status.NO_EFFECT: "no effect",
    Status.FAILED: "failed",
    Status.UNFINISHED: "unfinished",
    Status.NOT_STORED: "not stored",
}
STATUS_MEANINGS = {
    Status.OK: "Another plugin recorded this compaction. The store has no rows for it.",
    Status.SUMMARY_FAILED: "No summary could be had, so Hermes dropped the messages and wrote a stand-in.",
    Status.PRUNED: "Messages were shortened, and none was dropped.",
    Status.UNMARKED: "Messages were dropped by an engine that does not mark its summary.",
    Status.NO_EFFECT: "Hermes tried to compact, and nothing changed.",
    Status.FAILED: "Hermes tried to compact and gave up. No message was lost.",
    Status.UNFINISHED: "A compaction began, and its end was never recorded.",
    Status.NOT_STORED: "The log says that it finished, but its rows were deleted, rewritten by a retry or never saved.",
}


def result(entry: TimelineEntry) -> str:
    if entry.kind is not RewriteKind.MICRO:
        return STATUS_WORDS[entry.status]
    if entry.took_effect:
        return "micro pass" if entry.passes == 1 else f"{entry.passes:,} micro passes"
    return f"micro {STATUS_WORDS[entry.status]}" + (f" ×{entry.passes:,}" if entry.passes > 1 else "")


def meaning(entry: TimelineEntry) -> str | None:
    """What the result means, unless that is plain."""
    if entry.kind is RewriteKind.MICRO and entry.took_effect:
        return "A micro pass folds one turn's replies and results into a rolling summary, and drops the one before."
    return None if entry.status is Status.OK and entry.is_stored else STATUS_MEANINGS[entry.status]


def tally(counts: Counter[RewriteKind]) -> list[str]:
    """Counts in words, as in "2 compactions", "28 micro passes". A kind that has not happened is left out."""
    names = {
        RewriteKind.SUMMARY: ("compaction", "compactions"),
        RewriteKind.MICRO: ("micro pass", "micro passes"),
        RewriteKind.PRUNE: ("prune", "prunes"),
    }
    return [plural(counts[kind], *words) for kind, words in names.items() if counts[kind]]


def token_change(entry: TimelineEntry) -> str:
    """Sizes before and after: whole requests where they are known, and else an estimate of the messages alone."""
    if entry.tokens_before and entry.tokens_after:
        return f"{token_figure(entry.tokens_before)} → {token_figure(entry.tokens_after)}"
    if entry.message_tokens_before is not None and entry.message_tokens_after is not None:
        return f"~{short_number(entry.message_tokens_before)} → ~{short_number(entry.message_tokens_after)}"
    return token_figure(entry.tokens_before)


def message_change(entry: TimelineEntry) -> str:
    counts = [str(count) for count in (entry.messages_before, entry.messages_after) if count is not None]
    return " → ".join(counts) or "unknown"


def logged_facts(entry: TimelineEntry) -> list[str]:
    trigger = entry.trigger_tokens and f"trigger {short_number(entry.trigger_tokens)}"
    facts = [
        entry.trigger not in {None, "threshold"} and f"{entry.trigger}".replace("_", " "),
        entry.kind is not RewriteKind.MICRO and trigger,
        entry.seconds is not None and f"took {duration(entry.seconds)}",
        entry.summarizer and f"summarizer {entry.summarizer}",
        entry.is_stored and not (entry.tokens_before and entry.tokens_after) and "tokens count the messages only",
    ]
    return [fact for fact in facts if isinstance(fact, str) and fact]


def numbered(number: int | None, passes: int) -> str:
    """A compaction's number: 7, or 3–30 for a run of micro passes."""
    return "" if number is None else str(number) if passes == 1 else f"{number - passes + 1}–{number}"
