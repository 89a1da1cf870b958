"""The gauge's figures and the alerts of a followed conversation. A new kind of alert is added here."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from ...engine.compaction.trigger import WindowSource
from ...engine.conversation.model import RewriteKind, Status
from ...engine.conversation.record import ConversationRecord
from ...engine.conversation.sessions import UNATTENDED_PLATFORMS, Session, title_of
from ...engine.display import Tidy, one_line
from ...engine.live import alerts
from ...engine.live.alerts import Alert, alert_id
from ...engine.live.gauge import Approvals, activity_of, cache_rate, turns_left, turns_to_message_limit
from ...engine.live.memory_changes import memory_alerts
from ...engine.live.snapshot import ConversationRow, LiveFigures
from ...engine.secrets.masking import mask_secrets
from ...engine.tokens import Basis
from ...hermes.config import Config
from ..limits import ContextLimits
from ..roster import Roster
from .followed import Followed
from .line_cache import LastAnswer


class TextFilters(NamedTuple):
    """The two ways in which stored text is made fit to show."""

    show: Callable[[str], str]
    """Masks secrets, unless they are revealed."""
    tidy: Tidy


def text_filters(reveal: bool) -> TextFilters:
    show = str if reveal else lru_cache(maxsize=512)(mask_secrets)
    return TextFilters(show, lru_cache(maxsize=512)(lambda text: one_line(show(text), 160)))


def conversation_row(roster: Roster, session: Session, title: str = "") -> ConversationRow:
    return ConversationRow(
        session_id=session.id,
        profile=roster.workbench.home.profile,
        title=title or roster.title(session) or ("New conversation" if session.id in roster.opened else session.id),
        platform=session.platform,
        model=session.model,
        last_active=roster.last_used(session) or session.started_at,
        parent_id=roster.delegator_of(session),
    )


def figures_of(followed: Followed, record: ConversationRecord, filters: TextFilters) -> LiveFigures:
    """What the gauge, the chart and a status line show."""
    limits, size = followed.limits(record.logged_limits), record.size
    row = conversation_row(followed.profile.roster, followed.session, title_of(record.sessions))
    trigger, asks = limits.trigger_tokens, _approvals(followed.profile.config, followed.session)
    activity = activity_of(record.events, record.transcript, filters.tidy, asks)
    last_active = max(row.last_active, activity.since if activity else 0)
    left = turns_left(record.requests, record.rewrites, size.value, trigger) if size and trigger else None
    message_limit = _message_limit(record, limits, left)
    return LiveFigures(
        conversation=replace(row, model=limits.route.model, last_active=last_active),
        origin_id=record.sessions[0].id,
        context=size,
        window_tokens=limits.window_tokens,
        trigger_tokens=trigger,
        trigger_reason=limits.trigger.reason,
        trigger_source=limits.trigger.source if trigger else None,
        fixed_tokens=min(record.fixed_tokens, size.value) if size and record.counts_tool_schemas else None,
        turns_left=turns_to_message_limit(record.transcript, message_limit) if message_limit else left,
        compactions=_compaction_count(followed, record),
        cache_rate=cache_rate(record.requests),
        cost_usd=followed.cost_usd,
        activity=activity,
        note=_why_estimated(record),
        requests=tuple(record.requests),
        rewrites=tuple(record.rewrites),
        messages=len(record.transcript.context),
        message_limit=message_limit,
        can_ask_window=bool(limits.route.base_url)
        and (limits.window is None or limits.window.source is WindowSource.REMEMBERED),
    )


def _approvals(config: Config, session: Session) -> Approvals:
    if session.platform in UNATTENDED_PLATFORMS:
        return Approvals()
    # Away from the terminal a memory write is staged, and the turn goes on.
    memory = (
        str(config.get("memory.write_approval")).lower() in {"true", "on", "yes", "1"} and not session.is_on_gateway
    )
    return Approvals(memory, commands=config.get("approvals.mode") not in ("off", False))


def _message_limit(record: ConversationRecord, limits: ContextLimits, turns_by_size: int | None) -> int | None:
    """A gateway's limit on the count of messages, if the conversation will reach that first."""
    limit = limits.settings.message_limit
    if not (limits.settings.enabled and record.sessions[-1].is_on_gateway):
        return None
    if (turns := turns_to_message_limit(record.transcript, limit)) is None:
        return None
    is_first = 2 * len(record.transcript.context) >= limit if turns_by_size is None else turns < turns_by_size
    return limit if is_first else None


def _compaction_count(followed: Followed, record: ConversationRecord) -> int | None:
    """The store's count, as History gives it, unless only the log can tell."""
    if followed.is_complete:
        return sum(entry.status is not Status.NO_EFFECT for entry in record.transcript.entries)
    return len(record.rewrites) if "Store" in followed.profile.problems else None


def _why_estimated(record: ConversationRecord) -> str | None:
    if record.size is None or record.size.basis is Basis.REPORTED:
        return None
    if record.is_undone:
        return "Estimated after /undo, until the next request."
    if record.awaits_request:
        return "Estimated until the next request."
    requests, without = record.requests, "" if record.counts_tool_schemas else ", without tool schemas"
    if requests and requests[-1].seconds is not None:
        return f"Estimated{without}: the provider reports no usage."
    return f"Estimated{without}: " + ("the log lacks this request." if requests else "no request has finished.")


def alerts_of(
    followed: Followed, record: ConversationRecord, figures: LiveFigures, filters: TextFilters
) -> Iterator[Alert]:
    """Every alert but the one for missing rules, which takes longer."""
    profile, trigger = followed.profile, figures.trigger_tokens
    yield from alerts.failed_summary(record, filters.tidy)
    yield from alerts.dropped_skills(record, followed.words.dropped_skills())
    yield from alerts.looping(record, trigger)
    yield from alerts.failing_tools(record, {event.time: event.text for event in figures.feed if event.failed})
    percent = profile.workbench.settings.limits.near_compaction_percent
    if figures.message_limit:
        yield from alerts.near_message_limit(record, figures.message_limit, percent)
    if figures.context and trigger:
        exposed = sum(rule.place != "missing" for rule in figures.rules)
        yield from alerts.near_compaction(record, figures.context.value, trigger, percent, exposed)
    yield from memory_alerts(profile.memory_changes, profile.memory_tool_times, record.transcript.notes, filters.show)


def trouble_alerts(followed: Followed, record: ConversationRecord, filters: TextFilters) -> Iterator[Alert]:
    """The alerts that Doctor also gives as findings. A first screen does not wait for them."""
    from ...engine.conversation.troubles import troubles_of

    return alerts.ongoing(record, troubles_of(record, followed.circumstances(record)), filters.show)


def rule_alerts(followed: Followed, record: ConversationRecord, filters: TextFilters) -> list[Alert]:
    """The alert for rules that a compaction lost, if there are any."""
    if not record.rewrites:
        return []
    missing = [rule for rule in followed.words.rules() if rule.place == "missing"]
    likely = [rewrite for rewrite in record.rewrites if rewrite.kind is not RewriteKind.MICRO] or record.rewrites
    return list(alerts.missing_rules(record.sessions[0].id, missing, likely, filters.show))


def saved_rule_alerts(followed: Followed, record: ConversationRecord, filters: TextFilters) -> list[Alert]:
    """`rule_alerts` as the last status line found them, if they cannot have changed. The file holds no stored text."""
    if not record.rewrites:
        return []
    messages = [(note.row_id, note.chars) for note in record.transcript.context if note.role in {"user", "summary"}]
    key = alert_id(followed.session.id, followed.is_complete, followed.words.system_prompt)
    last = LastAnswer(followed.profile.workbench, "missing-rules.json", key)
    with suppress(TypeError, ValueError):
        count, stamp, saved = last.read()
        # A new message can restate a rule, but cannot lose one.
        if stamp == alert_id("", messages if saved else messages[:count]):
            return [Alert(str(id_), "rule_missing", str(message)) for id_, message in saved]
    found = rule_alerts(followed, record, filters)
    last.keep([len(messages), alert_id("", messages), [(alert.id, alert.message) for alert in found]])
    return found
