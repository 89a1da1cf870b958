"""What went wrong in a conversation's compactions, from its rows and its part of the log."""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from ..compaction.trigger import Route
from ..conversation.logs.events import (
    CompactionDone,
    CompactionSkipped,
    CompactionTelemetry,
    LogEvent,
    Request,
    SummarizerChosen,
    SummarizerFellBack,
    SummaryFailed,
)
from ..conversation.model import Conversation, Fate, Status
from ..display import one_line, plural, when
from ..secrets.masking import mask_secrets
from .findings import Finding, Remedy, Severity, downgraded_if_old

LOOP_LENGTH = 3
LOOP_MESSAGES = 4
"""Compactions with no more new messages than this between them follow each other at once."""
LOOP_REQUESTS = 2
SHOWN = 5


def quote(text: str, limit: int = 160) -> str:
    return one_line(mask_secrets(text[:4000]), limit)


def name_of(conversation: Conversation) -> str:
    has_name = conversation.title != conversation.id
    return f"“{one_line(conversation.title, 40)}”" if has_name else conversation.id or "an unknown conversation"


def failed_summaries(conversation: Conversation, events: Sequence[LogEvent], now: float) -> Iterator[Finding]:
    stored = [c for c in conversation.compactions if c.status is Status.SUMMARY_FAILED]
    logged = [event for event in events if isinstance(event, SummaryFailed)]
    if not stored and not logged:
        return
    dropped = sum(compaction.count(Fate.SUMMARIZED) for compaction in stored)
    effect = f", dropping {plural(dropped, 'message')}," if stored else ""
    fix = "Check the key, quota and window of the summarizer (auxiliary.compression)."
    if stored:
        fix += f" `hermes-tui history show {stored[-1].id}` lists what was lost."
        fix += " compression.abort_on_summary_failure: true keeps the messages next time."
    evidence = [
        *(f"{when(c.time, now)}  compaction {c.id} has Hermes' stand-in for a summary" for c in stored[-SHOWN:]),
        *(f"{when(event.time, now)}  {quote(event.reason)}" for event in logged[-SHOWN:]),
    ]
    yield Finding(
        "summary-failed",
        Severity.WARNING,
        f"{plural(max(len(stored), len(logged)), 'summary', 'summaries')} failed{effect} in {name_of(conversation)}.",
        fix,
        tuple(evidence),
        conversation.id,
        action=Remedy.OPEN_COMPACTION if stored else None,
        target=stored[-1].id if stored else "",
    )


def compaction_loop(conversation: Conversation, events: Sequence[LogEvent], now: float) -> Iterator[Finding]:
    full = conversation.full_compactions
    stored = _longest_run([len(b.outcomes) - len(a.after) <= LOOP_MESSAGES for a, b in pairwise(full)])
    steps = [e for e in events if isinstance(e, Request | CompactionDone) and not e.background]
    # A pruning pass is logged like any compaction, and is known by the size that it left.
    passes = {len(c.after) for c in conversation.compactions if c.status is Status.PRUNED}
    done = [at for at, e in enumerate(steps) if isinstance(e, CompactionDone) and not _is_pass(e, passes)]
    logged = _longest_run([b - a - 1 <= LOOP_REQUESTS for a, b in pairwise(done)])
    skipped = [e for e in events if isinstance(e, CompactionSkipped) and e.cause in {"gave_up", "no_progress"}]
    run = max(stored, logged) + 1
    if run < LOOP_LENGTH and len(skipped) < LOOP_LENGTH and not any(e.cause == "gave_up" for e in skipped):
        return
    evidence = [f"{run} compactions in a row, with almost nothing said between them."] if run >= LOOP_LENGTH else []
    evidence += [f"{when(event.time, now)}  {quote(event.message)}" for event in skipped[-SHOWN:]]
    session = conversation.sessions[-1].id
    yield Finding(
        "compaction-loop",
        Severity.WARNING,
        f"Compaction loops in {name_of(conversation)}: it frees too little room to last.",
        f"Start afresh with `hermes-tui handoff --session {session}`, then cut the prompt or use a larger window.",
        tuple(evidence),
        conversation.id,
        action=Remedy.HANDOFF,
        target=session,
    )


def _is_pass(event: CompactionDone, sizes: set[int]) -> bool:
    return event.messages_after in sizes and (event.messages_after or 0) >= (event.messages_before or 0)


def _longest_run(flags: Sequence[bool]) -> int:
    return max((len(list(run)) for flag, run in groupby(flags) if flag), default=0)


def past_window(
    conversation: Conversation, events: Sequence[LogEvent], window: int, trigger: int | None, now: float
) -> Iterator[Finding]:
    steps = [e for e in events if isinstance(e, Request | CompactionDone) and not e.background]
    sized = [e for e in steps if isinstance(e, CompactionDone) or (isinstance(e, Request) and e.input_tokens)]
    session = conversation.sessions[-1]
    if sized and isinstance(last := sized[-1], Request):
        tokens, source = last.input_tokens, f"The provider reported it for the request at {when(last.time, now)}."
    elif not sized and isinstance(anchor := session.model_config.get("_usage_anchor"), dict):
        tokens, source = anchor.get("prompt_tokens"), "Hermes stored it as the size of the last request."
    else:
        return
    if isinstance(tokens, int) and tokens > window:
        # Before 0.18 the trigger can be the window itself. Passing it is then how every compaction starts.
        expected = (trigger or 0) >= window and not any(
            isinstance(e, SummaryFailed | CompactionSkipped) for e in events
        )
        serious = Severity.WARNING if session.ended_at else Severity.ERROR
        yield Finding(
            "past-window",
            Severity.INFO if expected else serious,
            f"The context is past its window: {tokens:,} of {window:,} tokens in {name_of(conversation)}.",
            f"Carry on in a fresh conversation: `hermes-tui handoff --session {session.id}` writes the brief.",
            (source, "A provider refuses such a request, or silently drops part of it."),
            conversation.id,
            action=Remedy.HANDOFF,
            target=session.id,
        )


def summarizer_fallback(
    events: Sequence[LogEvent], main: Route, summarizer: Route, configured_at: float, latest_use: float, now: float
) -> Iterator[Finding]:
    """Which model was chosen shows a fallback only since the config last changed."""
    fallbacks = []
    separate = summarizer.model and summarizer.model != main.model
    for event in events:
        chosen = event.model if isinstance(event, SummarizerChosen) else None
        if isinstance(event, CompactionTelemetry):
            chosen = event.fields.get("aux_model")
        if isinstance(event, SummarizerFellBack):
            fallbacks.append((event.time, event.message))
        elif separate and chosen == main.model and event.time > configured_at:
            fallbacks.append((event.time, f"{main.model} was asked instead of {summarizer.model}"))
    if fallbacks:
        finding = Finding(
            "summarizer-fallback",
            Severity.WARNING,
            "Summaries fell back to the main model, at its price and speed.",
            "Check the provider, model name, key and timeout in auxiliary.compression.",
            tuple(f"{when(time, now)}  {quote(what)}" for time, what in fallbacks[-SHOWN:]),
        )
        yield downgraded_if_old(finding, fallbacks[-1][0], latest_use)
