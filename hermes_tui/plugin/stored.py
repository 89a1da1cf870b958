"""A conversation's stored past, read through Hermes' own connection. It never reaches beyond that conversation."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ..engine.conversation import model
from ..engine.conversation.messages import Message, message_from_dict
from ..engine.conversation.rebuild import rebuild
from ..engine.conversation.sessions import Session, lineage, with_origin
from ..engine.errors import WorkbenchError
from ..engine.values import json_object
from ..engine.words.matching import PromptMemory
from .conversations import RunningConversation
from .host.names import lacking


def lineage_ids(conversation: RunningConversation) -> list[str]:
    """Its session and those that it continues by rotation, oldest first. A subagent's does not hold its parent."""
    return [session.id for session in _lineage(conversation)]


def session_exists(conversation: RunningConversation, session_id: str) -> bool | None:
    """Whether any session is still in the store that this conversation uses. None if there is no store to ask."""
    return _record(conversation, session_id) is not None if is_stored(conversation) else None


def is_stored(conversation: RunningConversation) -> bool:
    return conversation.store is not None and not lacking("recall")


def stored(conversation: RunningConversation) -> model.Conversation:
    if not is_stored(conversation):
        raise WorkbenchError("This conversation is not open in Hermes' store.", "Send a message first.")
    sessions = _lineage(conversation)
    rows = (row for session in sessions for row in conversation.store.get_messages(session.id, include_inactive=True))
    return rebuild(sessions, [_message(row) for row in rows if row.get("role") != "session_meta"])


def memory_in_prompt(conversation: RunningConversation) -> PromptMemory:
    """The memory that this conversation's model was really given."""
    return PromptMemory.of((_record(conversation, conversation.session_id) or {}).get("system_prompt"))


def _record(conversation: RunningConversation, session_id: str | None) -> Mapping[str, Any] | None:
    return conversation.store.get_session(session_id) if session_id and is_stored(conversation) else None


def _lineage(conversation: RunningConversation) -> list[Session]:
    def find(session_id: str | None) -> Session | None:
        if (record := _record(conversation, session_id)) is None:
            return None
        parent = _record(conversation, record.get("parent_session_id"))
        return with_origin(_session(record), _session(parent) if parent else None)

    return lineage(find(conversation.session_id) or Session(conversation.session_id), find)


def _session(record: Mapping[str, Any]) -> Session:
    return Session(
        id=record["id"],
        platform=record.get("source") or "",
        parent_id=record.get("parent_session_id"),
        started_at=record.get("started_at") or 0.0,
        ended_at=record.get("ended_at"),
        end_reason=record.get("end_reason"),
        model_config=json_object(record.get("model_config")),
    )


def _message(row: Mapping[str, Any]) -> Message:
    return replace(
        message_from_dict(row),
        row_id=row["id"],
        session_id=row["session_id"],
        time=row.get("timestamp"),
        active=row.get("active") != 0,
        compacted=bool(row.get("compacted")),
        uid=row.get("message_uid"),
    )
