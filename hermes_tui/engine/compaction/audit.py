"""What the plugin records of an attempt to compact. It points at messages, and holds none of their text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

from ..conversation.markers import own_text, summary_in, without_placeholders
from ..conversation.messages import Message
from ..conversation.model import Fate, Status
from ..tokens import rough_tokens
from ..values import digest
from .plan import FateReason, Planned


@dataclass(frozen=True, slots=True)
class AuditedMessage:
    """One message's planned and actual fate in an attempt."""

    pointer: str
    """See `pointer_to`."""
    role: str
    tokens: int
    planned: Fate | None
    planned_reason: str | None
    """Both are None where we do not know how the Hermes that ran plans a compaction."""
    fate: Fate
    reason: str


@dataclass(frozen=True, slots=True)
class Audit:
    """The record of one attempt to compact."""

    session_id: str
    time: float
    """When the attempt ended."""
    seconds: float
    """0 if the attempt was noticed only afterwards."""
    manual: bool
    path: str
    """What produced the result: `built-in`, or one of the plugin's features."""
    reason: str
    status: Status
    context_tokens: int | None
    """The size of the whole request, by Hermes' reckoning."""
    tokens_before: int
    tokens_after: int
    """Both are of the messages alone, at four characters to a token."""
    messages_after: int
    messages: tuple[AuditedMessage, ...]
    figures: Mapping[str, float] = field(default_factory=dict, hash=False)
    id: int = 0
    continues_in: str | None = None
    """Set once Hermes has taken the result."""

    def count(self, fate: Fate) -> int:
        return sum(message.fate is fate for message in self.messages)

    @property
    def surprises(self) -> int:
        """How many messages met another fate than the plan gave them."""
        return sum(message.planned not in (None, message.fate) for message in self.messages)


def pointer_to(message: Message) -> str:
    """A digest that names a message.

    It is the same for one in Hermes' memory and for its row in the store, which it may not have yet.
    """
    call_ids = message.tool_call_id or " ".join(call.id for call in message.tool_calls)
    return digest(f"{message.role} {call_ids or without_placeholders(own_text(message)).strip()}")


def audit_messages(
    messages: Sequence[Message],
    copies: Sequence[Message | None],
    reasons: Sequence[str | None] = (),
    plan: Sequence[Planned] = (),
) -> tuple[AuditedMessage, ...]:
    """Audit each message, given what stands for it afterwards and, if known, a feature's reason and the plan."""
    first_dropped = next((at for at, copy in enumerate(copies) if copy is None), None)
    audited = []
    for at, (message, copy, given, planned) in enumerate(zip_longest(messages, copies, reasons, plan)):
        fate, reason = _outcome(message, copy, None if first_dropped is None else at < first_dropped)
        if planned and (reason, planned.reason) == (FateReason.TAIL, FateReason.LAST_EXCHANGE):
            reason = planned.reason
        foretold, why = (planned.fate, planned.reason) if planned else (None, None)
        size = rough_tokens(message.sent_text)
        audited.append(AuditedMessage(pointer_to(message), message.role, size, foretold, why, fate, given or reason))
    return tuple(audited)


def _outcome(message: Message, copy: Message | None, in_head: bool | None) -> tuple[Fate, str]:
    if copy is None:
        return Fate.SUMMARIZED, FateReason.OLD_SUMMARY if summary_in(message) else FateReason.MIDDLE
    if copy.images < message.images:
        return Fate.TRIMMED, FateReason.OLD_IMAGE
    if copy.tool_calls != message.tool_calls:
        cut = len(copy.tool_calls) == len(message.tool_calls)
        return Fate.TRIMMED, FateReason.LONG_ARGUMENTS if cut else "unanswered_call"
    if own_text(copy).strip() != own_text(message).strip():
        return Fate.TRIMMED, FateReason.DUPLICATE if copy.text.startswith("[Duplicate") else FateReason.OLD_RESULT
    if in_head is None:
        return Fate.KEPT, "left_alone"
    return Fate.KEPT, FateReason.HEAD if in_head else FateReason.TAIL
