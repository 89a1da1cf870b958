"""Everything that the monitor shows at one moment. Its text is already masked."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ..compaction.trigger import FigureSource
from ..conversation.model import RewriteKind
from ..conversation.requests import ModelRequest
from ..conversation.timeline import TimelineEntry
from ..errors import WorkbenchError
from ..secrets.masking import Words
from ..tokens import Tokens
from ..values import NOT_IN_JSON
from .alerts import Alert
from .gauge import Activity

if TYPE_CHECKING:
    from .feed import FeedEvent
    from .running import RunningRow
    from .timing import LatencyBand, TurnTime


@dataclass(frozen=True, slots=True)
class ConversationRow:
    """A conversation or a subagent, as the list of them shows it."""

    session_id: str
    profile: str
    title: str
    platform: str
    model: str
    last_active: float
    parent_id: str | None = None
    """Set for a subagent."""


@dataclass(frozen=True, slots=True)
class LargeMessage:
    """One of the largest messages in context."""

    row_id: int | None
    label: str
    text: str
    tokens: int


@dataclass(frozen=True, slots=True)
class LocalRule:
    """A rule that no memory file holds."""

    text: str
    place: str
    row_id: int | None
    time: float | None
    words: Words = field(metadata=NOT_IN_JSON)
    """The text without masks, to copy or pin."""


@dataclass(frozen=True)
class LiveFigures:
    """The figures and lists of the conversation on show."""

    conversation: ConversationRow
    origin_id: str
    """Its first session, which stays the same when it rotates."""
    context: Tokens | None
    window_tokens: int | None
    trigger_tokens: int | None
    trigger_reason: str
    trigger_source: FigureSource | None
    fixed_tokens: int | None
    turns_left: int | None
    compactions: int | None
    """None while a long conversation is still being read."""
    cache_rate: float | None
    cost_usd: float | None
    activity: Activity | None
    note: str | None
    """Why the size is an estimate."""
    requests: tuple[ModelRequest, ...]
    rewrites: tuple[TimelineEntry, ...]
    messages: int = 0
    """How many are in context."""
    message_limit: int | None = None
    """Set where a gateway will compact by the count of messages before it does by size."""
    can_ask_window: bool = False
    """Whether the window is one that only the endpoint can give, or confirm."""
    has_details: bool = False
    """False while the lists below have not been worked out, so that their being empty says nothing."""
    feed: tuple["FeedEvent", ...] = ()
    largest: tuple[LargeMessage, ...] = ()
    rules: tuple[LocalRule, ...] = ()
    turns: tuple["TurnTime", ...] = ()
    latency: tuple["LatencyBand", ...] = ()

    @property
    def kinds(self) -> Counter[RewriteKind]:
        """How `compactions` divides."""
        if self.compactions is None:
            return Counter()
        stored = [rewrite for rewrite in self.rewrites if rewrite.is_stored]
        return Counter(rewrite.kind for rewrite in (stored if len(stored) == self.compactions else self.rewrites))

    @property
    def cache_breaks(self) -> int:
        return sum(request.cache_break is not None for request in self.requests)


@dataclass(frozen=True)
class Snapshot:
    """The monitor's state at one moment."""

    number: int
    """Rises with each one, for a reader that may get them out of order."""
    time: float
    reading: LiveFigures | None
    held: bool = False
    idle: bool = False
    alerts: tuple[Alert, ...] = ()
    others: tuple[ConversationRow, ...] = ()
    """The other conversations and subagents that are active now, in any profile."""
    running: tuple["RunningRow", ...] = ()
    """All that is running or has just run, with the conversation on show. A first screen comes without it."""
    memory_share: float | None = None
    """How full the fuller memory store is."""
    problems: Mapping[str, WorkbenchError] = field(default_factory=dict)
