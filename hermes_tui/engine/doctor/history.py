"""What went wrong in a conversation's compactions, from its rows and its part of the log."""

from collections.abc import Iterator
from pathlib import PurePath

from ..config_edits import SetValue
from ..conversation.estimates import StoredRequest
from ..conversation.logs.events import CompactionSkipped, SummaryFailed
from ..conversation.model import Conversation
from ..conversation.record import ConversationRecord
from ..conversation.troubles import Trouble
from ..display import one_line, plural, when
from ..secrets.masking import mask_secrets
from .findings import Finding, Remedy, Severity

SHOWN = 5
RULES_KINDS = frozenset({"rules-withheld", "rules-cut"})


def quote(text: str, limit: int = 160) -> str:
    return one_line(mask_secrets(text[:4000]), limit)


def name_of(conversation: Conversation) -> str:
    has_name = conversation.title != conversation.id
    return f"“{one_line(conversation.title, 40)}”" if has_name else conversation.id or "an unknown conversation"


def failed_summaries(conversation: Conversation, record: ConversationRecord, now: float) -> Iterator[Finding]:
    if not (failures := record.failed_summaries()):
        return
    stored = [each.rewrite for each in failures if each.rewrite and each.rewrite.is_stored]
    logged = [each.logged for each in failures if each.logged]
    effect = f", dropping {plural(sum(each.summarized or 0 for each in stored), 'message')}," if stored else ""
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
        f"{plural(len(failures), 'summary', 'summaries')} failed{effect} in {name_of(conversation)}.",
        fix,
        tuple(evidence),
        conversation.id,
        action=Remedy.OPEN_COMPACTION if stored else None,
        target=stored[-1].id if stored else "",
    )


def compaction_loop(
    conversation: Conversation, record: ConversationRecord, trigger: int | None, now: float
) -> Iterator[Finding]:
    if not (loops := record.loops(trigger)):
        return
    skipped = [e for e in record.logged if isinstance(e, CompactionSkipped) and e.cause in {"gave_up", "no_progress"}]
    session = conversation.sessions[-1].id
    yield Finding(
        "compaction-loop",
        Severity.WARNING,
        f"Compaction loops in {name_of(conversation)}: it frees too little room to last.",
        f"Start afresh with `hermes-tui handoff --session {session}`, then cut the prompt or use a larger window.",
        (
            *(loop.detail for loop in loops[-SHOWN:]),
            *(f"{when(event.time, now)}  {quote(event.message)}" for event in skipped[-SHOWN:]),
        ),
        conversation.id,
        action=Remedy.HANDOFF,
        target=session,
    )


def past_window(
    conversation: Conversation, record: ConversationRecord, window: int, trigger: int | None, now: float
) -> Iterator[Finding]:
    request, session = record.reported_request, conversation.sessions[-1]
    if request is None or request.tokens <= window:
        return
    if isinstance(request.logged, StoredRequest):
        source = "Hermes stored it as the size of the last request."
    else:
        source = f"The provider reported it for the request at {when(request.time, now)}."
    # Before 0.18 the trigger can be the window itself. Passing it is then how every compaction starts.
    has_failed = any(isinstance(event, SummaryFailed | CompactionSkipped) for event in record.logged)
    serious = Severity.WARNING if session.ended_at else Severity.ERROR
    yield Finding(
        "past-window",
        Severity.INFO if (trigger or 0) >= window and not has_failed else serious,
        f"The context is past its window: {request.tokens:,} of {window:,} tokens in {name_of(conversation)}.",
        f"Carry on in a fresh conversation: `hermes-tui handoff --session {session.id}` writes the brief.",
        (source, "A provider refuses such a request, or silently drops part of it."),
        conversation.id,
        action=Remedy.HANDOFF,
        target=session.id,
    )


def trouble_finding(conversation: Conversation, trouble: Trouble, now: float) -> Finding:
    """A trouble as a finding. One that lies in a file or in the config is named for that, and not the conversation."""
    kind, session = trouble.kind.replace("_", "-"), conversation.sessions[-1]
    subject = "" if kind == "summarizer-fallback" else conversation.id
    if kind in RULES_KINDS:
        subject = str(PurePath(session.cwd or "", str(trouble.episode)))
    return Finding(
        kind,
        Severity.WARNING,
        f"{trouble.message}.",
        trouble.fix,
        (*(quote(line, 240) for line in trouble.evidence), f"In {name_of(conversation)}, {when(trouble.time, now)}."),
        subject,
        (SetValue(tuple(trouble.setting[0].split(".")), trouble.setting[1]),) if trouble.setting else (),
        Remedy.HANDOFF if kind in {"recompaction", "never-compacts"} else None,
        session.id,
    )
