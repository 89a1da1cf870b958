"""Records every attempt that our engine makes to compact. `observer` does so for any other engine."""

import time
from dataclasses import dataclass, field
from functools import partial

from ..engine.compaction.audit import Audit, AuditedMessage, audit_messages
from ..engine.compaction.plan import Planned, plan_compaction
from ..engine.conversation.messages import message_from_dict, rough_size
from ..engine.conversation.model import Fate, Status
from ..engine.plugin_settings import PLUGIN_NAME
from ..ledger.audits import add_audit, mark_committed
from .attempt import POSITION, PendingCompaction, paired
from .host import Row
from .host import compressor as host_compressor
from .runtime import Plugin


@dataclass
class _Pending:
    plan: list[Planned] = field(default_factory=list)
    audit_id: int | None = None


def setup(plugin: Plugin) -> None:
    plugin.before_compaction.append(_plan)
    plugin.after_attempt.append(partial(_record, plugin))
    plugin.after_commit.append(partial(_committed, plugin))


def _plan(attempt: PendingCompaction) -> None:
    engine, messages = attempt.engine, [message_from_dict(row) for row in attempt.messages]
    pending = attempt.conversation.state(_Pending)
    pending.audit_id, pending.plan = None, []
    # Our copy of the rules is right only for the compressor that it was written from.
    if engine.name != PLUGIN_NAME or host_compressor.unknown_arguments():
        return
    pending.plan = plan_compaction(
        messages, engine.compression_settings, engine.tail_trigger, first=host_compressor.keeps_head(engine)
    )


def _record(plugin: Plugin, attempt: PendingCompaction, result: list[Row]) -> None:
    pending = attempt.conversation.state(_Pending)
    plan, pending.plan = pending.plan, []
    after = [message_from_dict(row) for row in result if row.get("role") != "system"]
    before, copies = paired(attempt.messages, result)
    reasons = [attempt.reasons.get(row[POSITION]) for row in attempt.messages if row.get("role") != "system"]
    messages = audit_messages(before, copies, reasons, plan)
    audit = Audit(
        session_id=attempt.conversation.session_id,
        time=time.time(),
        seconds=time.time() - attempt.time,
        manual=attempt.manual,
        path=attempt.path,
        reason=attempt.reason,
        status=_status(attempt, result, messages),
        context_tokens=attempt.context_tokens,
        tokens_before=sum(message.tokens for message in messages),
        tokens_after=rough_size(after),
        messages_after=len(after),
        messages=messages,
        figures=attempt.figures,
    )
    pending.audit_id = add_audit(plugin.ledger, audit)


def _status(attempt: PendingCompaction, result: list[Row], messages: tuple[AuditedMessage, ...]) -> Status:
    if result is attempt.messages:
        return Status.FAILED if attempt.raised or host_compressor.was_aborted(attempt.engine) else Status.NO_EFFECT
    if all(message.fate is not Fate.SUMMARIZED for message in messages):
        return Status.PRUNED
    return Status.SUMMARY_FAILED if host_compressor.used_stand_in(attempt.engine) else Status.OK


def _committed(plugin: Plugin, attempt: PendingCompaction) -> None:
    if (audit_id := attempt.conversation.state(_Pending).audit_id) is not None:
        mark_committed(plugin.ledger, audit_id, attempt.conversation.session_id)
