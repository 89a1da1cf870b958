"""A brief for carrying a conversation on in a fresh one."""

from dataclasses import dataclass

from ...engine.compaction.handoff import Brief, write_brief
from ...engine.errors import WorkbenchError
from ...hermes.store.health import stored_goals
from ..context import Workbench
from ..roster import chosen_conversation


@dataclass(frozen=True)
class Handoff:
    """A brief, and the session that it carries on."""

    session_id: str
    brief: Brief


def read_handoff(workbench: Workbench, session: str | None = None, *, reveal: bool = False) -> Handoff:
    conversation = chosen_conversation(workbench, session)
    newest = conversation.sessions[-1]
    if not conversation.live:
        raise WorkbenchError(f"Conversation {newest.id} has no messages.", "Name another with --session.")
    goal = stored_goals(workbench.store).get(newest.id, {})
    brief = write_brief(
        conversation.said(),
        conversation.live,
        [past.summary.body for past in conversation.compactions if past.summary and not past.summary.failed],
        goal=str(goal.get("goal") or "") if goal.get("status") in ("active", "paused") else None,
        title=next((session.title for session in conversation.sessions if session.title), None),
        reveal=reveal,
    )
    return Handoff(newest.id, brief)
