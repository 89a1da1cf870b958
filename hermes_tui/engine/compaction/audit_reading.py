"""Joins the plugin's audits to the compactions that History rebuilds from the store."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator

from ..conversation.attempts import Attempt
from ..conversation.model import Compaction, Status
from ..display import plural
from ..tokens import Basis, Tokens
from .audit import Audit, AuditedMessage, pointer_to
from .plan import FateReason

SOURCE = "plugin"
_STORED_WITHIN_S = 30


def audit_of(compaction: Compaction, audits: Iterable[Audit]) -> Audit | None:
    """The attempt that made a stored compaction. Hermes stores the result just after the attempt ends."""
    fitting = [a for a in audits if (a.session_id, a.continues_in) == (compaction.session_id, compaction.continues_in)]
    pointers = {pointer_to(message) for message in compaction.before} if fitting else set()

    def distance(audit: Audit) -> tuple[int, float]:
        return len(pointers ^ {message.pointer for message in audit.messages}), abs(audit.time - compaction.time)

    best = min(fitting, key=distance, default=None)
    return best if best and (distance(best)[0] == 0 or distance(best)[1] < _STORED_WITHIN_S) else None


def audited_rows(compaction: Compaction, audit: Audit | None) -> dict[int | None, AuditedMessage]:
    """The audit's entry for each row of a compaction, by row id. Messages that read the same are paired in order."""
    waiting: defaultdict[str, deque[AuditedMessage]] = defaultdict(deque)
    for message in audit.messages if audit else ():
        waiting[message.pointer].append(message)
    rows = compaction.before if audit else ()
    return {row.row_id: queue.popleft() for row in rows if (queue := waiting[pointer_to(row)])}


def explain_fate(message: AuditedMessage) -> str:
    """The reason for a message's fate, in words. A feature's own reason is shown as it named it."""
    words = next((known.words for known in FateReason if known == message.reason), message.reason.replace("_", " "))
    return words if message.planned in (None, message.fate) else f"{words}; planned as {message.planned}"


def describe(audit: Audit) -> Iterator[str]:
    """What only the audit knows, in a few words each."""
    if audit.path != "built-in" or audit.reason:
        yield audit.path + (f" ({audit.reason.replace('_', ' ')})" if audit.reason else "")
    if carried := int(audit.figures.get("rules_carried", 0)):
        yield f"{plural(carried, 'message')} of yours carried"
    if left_out := int(audit.figures.get("rules_left_out", 0)):
        yield f"{left_out:,} over the guard's budget"


def as_attempt(audit: Audit) -> Attempt:
    unstored = audit.continues_in is None and audit.status not in {Status.FAILED, Status.NO_EFFECT}
    facts = list(describe(audit))
    if audit.continues_in and audit.surprises and audit.path == "built-in":
        facts.append(f"{plural(audit.surprises, 'message')} not as planned")
    return Attempt(
        id=f"{SOURCE}-{audit.id}",
        session_id=audit.session_id,
        time=audit.time,
        status=Status.UNFINISHED if unstored else audit.status,
        source=SOURCE,
        continues_in=audit.continues_in,
        messages_before=len(audit.messages),
        messages_after=audit.messages_after,
        tokens_before=Tokens(audit.context_tokens, Basis.ESTIMATED) if audit.context_tokens else None,
        seconds=round(audit.seconds, 3) if audit.seconds else None,
        trigger="manual" if audit.manual else None,
        notes=(f"Plugin: {', '.join(facts)}.",) if facts else (),
    )
