"""A row of Hermes' sessions table, and how it relates to its parent."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any

from ..display import one_line

HELPER_PLATFORMS = frozenset({"subagent", "tool"})
UNATTENDED_PLATFORMS = HELPER_PLATFORMS | {"cron", "webhook", "kanban", "batch", "curator"}
_OWN_PROCESS_PLATFORMS = UNATTENDED_PLATFORMS | {"", "cli", "tui", "desktop", "acp", "api_server", "oneshot", "webui"}
_TITLE_CHARS, _TITLE_READ_CHARS = 80, 4000
_RACE_S = 2.0
_CRON_RUN = re.compile(r"cron_(.+)_\d{8}_\d{6}")


class Origin(StrEnum):
    """How a session came from its parent."""

    FRESH = "fresh"
    ROTATION = "rotation"
    """Continues its parent after a compaction."""
    BRANCH = "branch"
    DELEGATION = "delegation"


@dataclass(frozen=True, slots=True)
class Session:
    """A row of Hermes' sessions table."""

    id: str
    platform: str = ""
    model: str = ""
    title: str | None = None
    cwd: str | None = None
    parent_id: str | None = None
    origin: Origin = Origin.FRESH
    started_at: float = 0.0
    ended_at: float | None = None
    end_reason: str | None = None
    provider: str | None = None
    base_url: str | None = None
    cost_usd: float | None = None
    """None where Hermes did not know the price."""
    api_calls: int = 0
    input_tokens: int = 0
    """A lifetime sum that leaves out cached tokens. It is not the size of the context."""
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    model_config: Mapping[str, Any] = field(default_factory=dict, hash=False)
    rewinds: int = 0
    """How often `/undo` was used."""

    @property
    def is_on_gateway(self) -> bool:
        """Whether it is a chat on a messaging platform. Plugins add those, so it is the others that are listed."""
        return self.platform not in _OWN_PROCESS_PLATFORMS


def with_origin(session: Session, parent: Session | None) -> Session:
    """The session, with how it came from its parent."""
    parent = parent or Session("")
    origin = _origin(session.parent_id, parent.end_reason, session.platform, session.model_config)
    if origin is Origin.ROTATION and _ran_under(session, parent.platform, parent.ended_at):
        origin = Origin.DELEGATION
    return session if origin is session.origin else replace(session, origin=origin)


def lineage(
    session: Session,
    find: Callable[[str], Session | None],
    children_of: Callable[[str], Iterable[Session]] = lambda _: (),
) -> list[Session]:
    """The sessions that rotation has joined with this one into a conversation, oldest first."""
    chain, seen = [session], {session.id}
    while chain[0].origin is Origin.ROTATION and chain[0].parent_id not in seen:
        if (parent := find(chain[0].parent_id or "")) is None:
            break
        chain.insert(0, parent)
        seen.add(parent.id)
    while chain[-1].end_reason == "compression":
        successors = [c for c in children_of(chain[-1].id) if c.origin is Origin.ROTATION and c.id not in seen]
        if not successors:
            break
        # As Hermes does, prefer a successor that rotated again or is still open to one that was closed unused.
        chain.append(max(successors, key=lambda c: (c.end_reason == "compression", c.ended_at is None, c.started_at)))
        seen.add(chain[-1].id)
    return chain


def _origin(
    parent_id: str | None, parent_end_reason: str | None, platform: str, model_config: Mapping[str, Any]
) -> Origin:
    # Rotation children inherit model_config, so a marker counts only when it names the direct parent.
    if parent_id is None or model_config.get("_reset_from") == parent_id:
        return Origin.FRESH
    if model_config.get("_delegate_from") == parent_id:
        return Origin.DELEGATION
    if model_config.get("_branched_from") == parent_id:
        return Origin.BRANCH
    if parent_end_reason == "compression":
        return Origin.ROTATION
    if platform in HELPER_PLATFORMS:
        return Origin.DELEGATION
    return Origin.BRANCH if parent_end_reason == "branched" else Origin.FRESH


def _ran_under(child: Session, parent_platform: str, parent_ended_at: float | None) -> bool:
    """Whether a seeming successor is a subagent that ran before its parent rotated. Older stores do not mark those.

    Starting a little early proves nothing: a gateway can store the successor before it ends the parent.
    """
    if child.platform in HELPER_PLATFORMS and child.platform != parent_platform:
        return True
    if parent_ended_at is None or child.started_at >= parent_ended_at:
        return False
    return (child.ended_at or parent_ended_at) < parent_ended_at or parent_ended_at - child.started_at > _RACE_S


def title_of(sessions: Sequence[Session], first_words: str = "") -> str:
    """What a conversation is called in every view, with secrets masked. Empty if it has no title and no words.

    A rotation numbers the title or drops it, so the earliest one counts.
    """
    from ..secrets.masking import mask_secrets

    title = next((session.title for session in sessions if session.title), first_words)
    return one_line(mask_secrets(title[:_TITLE_READ_CHARS]), _TITLE_CHARS)


def job_id(session_id: str) -> str | None:
    """The id of the cron job that a session is a run of."""
    return run[1] if (run := _CRON_RUN.fullmatch(session_id)) else None
