"""The list of all that is running: its rows, their order and their words."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ..display import ago, duration, short_number, token_figure
from ..tokens import Tokens
from ..values import NOT_IN_JSON
from .gauge import Activity
from .snapshot import ConversationRow


@dataclass(frozen=True, slots=True)
class RunningRow:
    """A chat, a subagent or a cron run, with its figures. None is unknown."""

    conversation: ConversationRow
    state: str
    """working, idle or done."""
    context: Tokens | None = None
    window_tokens: int | None = None
    trigger_tokens: int | None = None
    activity: Activity | None = None
    cost_usd: float | None = None
    alerts: tuple[str, ...] = ()
    is_shown: bool = field(default=False, metadata=NOT_IN_JSON)

    @property
    def fill(self) -> str:
        if self.context is None:
            return ""
        return token_figure(self.context) + (f"/{short_number(self.window_tokens)}" if self.window_tokens else "")

    def doing(self, now: float) -> str:
        last_active, activity = self.conversation.last_active, self.activity
        if self.state == "done":
            return f"done {ago(last_active, now)}"
        idle = f"idle {duration(int(now - last_active))}"
        if activity is None or activity.state == "waiting":
            return "your turn" if activity and self.state == "working" else idle
        tool = (activity.tool or "a tool").partition(":")[0]
        words = {"tool": tool, "approval": "needs approval", "maybe_approval": "approval?", "question": "asks you"}
        if self.state == "idle":
            # A long wait looks like a Hermes that was killed.
            return f"{idle}: {words.get(activity.state, activity.state)}"
        return f"{words.get(activity.state, activity.words)} {duration(int(now - activity.since))}"


def in_family_order(rows: Sequence[ConversationRow]) -> list[ConversationRow]:
    """The rows in their order, but each subagent after the conversation that it works for."""

    def family(head: ConversationRow) -> list[ConversationRow]:
        subagents = (each for each in rows if (each.profile, each.parent_id) == (head.profile, head.session_id))
        return [head, *(each for subagent in subagents for each in family(subagent))]

    ids = {(each.profile, each.session_id) for each in rows}
    return [member for each in rows if (each.profile, each.parent_id) not in ids for member in family(each)]
