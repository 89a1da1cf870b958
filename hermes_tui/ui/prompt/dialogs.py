"""The Prompt pane's dialogs: choosing a conversation, comparing two, and reviewing cuts."""

from collections.abc import Sequence

from textual.app import ComposeResult
from textual.content import Content

from ...engine.conversation.sessions import Session
from ...engine.display import one_line, when
from ...engine.prompt import outline as wording
from ...engine.prompt.compare import compare, first_requests, growth
from ...engine.prompt.model import Breakdown
from ...engine.secrets.masking import mask_secrets
from ...workbench.prompt.cuts import CutPlan
from ...workbench.prompt.sources import PLATFORMS, PromptQuestion
from ..dialogs import Choose, Dialog
from ..text import Part, diff_content, lines, styled
from ..widgets.row_list import Column, RowList

Choice = tuple[PromptQuestion, str, str, str]
"""What to ask, then its title, platform and time."""


def chooser(title: str, sessions: Sequence[Session], now: float) -> Choose[Choice]:
    """A fresh conversation in the terminal, the stored ones, then a fresh one on each other platform."""
    platforms = dict.fromkeys([*PLATFORMS, *(session.platform for session in sessions if session.platform)])
    fresh = [(PromptQuestion(fresh=True, platform=name), "A fresh conversation", name, "") for name in platforms]
    stored = [
        (PromptQuestion(s.id), mask_secrets(s.title or s.id), s.platform, when(s.started_at, now)) for s in sessions
    ]
    columns = [Column("conversation"), Column("platform", 10), Column("started", 12, needs=50)]
    return Choose(title, [fresh[0], *stored, *fresh[1:]], columns, lambda choice: choice[1:])


def name_of(breakdown: Breakdown) -> str:
    session = breakdown.session
    return one_line(mask_secrets(session.title or session.id), 40) if session else "a fresh conversation"


class Comparison(Dialog[None]):
    LARGE = True

    def __init__(self, before: Breakdown, after: Breakdown) -> None:
        super().__init__(f"From {name_of(before)} to {name_of(after)}")
        changes = compare(before, after)
        total = ["In all", "", "", "unknown" if (grew := growth(changes)) is None else f"{grew:+,}"]
        self._rows = [total, *wording.change_rows([*changes, first_requests(before, after)])]
        columns = [Column(), *(Column(title, 8, right=True) for title in ("before", "after", "change"))]
        self._list = RowList(columns, _change_cells)

    def compose_body(self) -> ComposeResult:
        yield self._list

    def on_mount(self) -> None:
        self._list.show(self._rows)


def _change_cells(row: list[str]) -> Sequence[Part]:
    label, before, after, grew = row
    colour = "$warning" if grew.startswith("+") else "$success" if grew.startswith("-") else "$muted"
    return [(label, "$muted" if label.startswith(" ") else "bold"), before, after, (grew, colour)]


def review(plan: CutPlan, revealed: bool) -> Content:
    names = styled("Switches off ", (", ".join(offer.cut.name for offer in plan.offers), "bold"), ".")
    saving = styled("Saves ", (wording.figure(plan.saved), "bold $success"), f" on every call, in {plan.reach}.")
    diff = diff_content(plan.staged.diff(revealed))
    leaving = [styled(("The agent loses ", "$muted"), ", ".join(plan.tools), ".")] if plan.tools else []
    return lines(names, saving, *((remark, "bold $warning") for remark in plan.remarks), *leaving, "", diff)
