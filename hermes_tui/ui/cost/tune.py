"""The Tune tab: each of Hermes' settings beside what it would have saved and risked. The good ones start ticked."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal

from ...engine.cost.wording import period
from ...engine.display import short_number
from ...engine.errors import WorkbenchError
from ...engine.tune import wording
from ...engine.tune.proposals import HELPER, Effect, Option
from ...workbench.config_edits import StagedConfig, apply_staged
from ...workbench.context import Workbench
from ...workbench.cost.spend import DAYS
from ...workbench.probe import stop_probes
from ...workbench.tune.helper_models import HelperModel, cheaper_models
from ...workbench.tune.tuning import (
    Tuning,
    TuningPlan,
    TuningQuestion,
    apply_tuning,
    plan_tuning,
    read_tuning_in_stages,
    stage_undo_of_tuning,
    with_helper,
)
from ..dialogs import Choose, Confirm, Reader
from ..keys import key
from ..pane import Pane
from ..text import Part, diff_content, staged_status
from ..widgets.drawing import Drawing
from ..widgets.row_list import Column, RowList
from ..widgets.text_view import TextView
from . import tune_view as view
from .periods import next_period
from .tune_view import SettingRow

_MODEL_COLUMNS = (Column("model"), *(Column(title, 7, right=True) for title in ("input", "output", "window")))
_WHAT_IS_TRIED = f"Each is priced on your own history: {', '.join(wording.NAMES.values())}. Nothing is changed."


class TunePane(Pane):
    """The Tune tab of Cost."""

    ABOUT = (
        "Your own conversations, replayed with their real pauses and prices under each setting that your Hermes has. "
        "A request would miss something if its reply used a name or a line that would have left the context. "
        "The recommended settings start ticked, and w writes the ticked ones to config.yaml as one change."
    )
    LOADING = "Replaying your conversations…"
    BINDINGS: ClassVar[list[BindingType]] = [
        key("space", "tune.toggle_row", "toggle", "Take this setting or leave it"),
        key("right,l", "tune.next_value", "other value", "Try the next value, or choose a cheaper model"),
        key("left,h", "tune.previous_value", "previous value", "Try the value before", show=False),
        key("w", "tune.write", "write", "Review the ticked settings and write them"),
        key("u", "tune.undo", "undo", "Take back the last written tuning"),
        key("f", "tune.period", "period", "Replay the last 30, 90 or 365 days, the last day or the last week"),
        key("exclamation_mark", "tune.notes", "notes", "Read what the replay rests on"),
        key("r", "tune.replay", "refresh", "Replay again", show=False),
    ]

    def __init__(self, workbench: Workbench) -> None:
        super().__init__(workbench)
        self.tuning: Tuning | None = None
        self._days, self._is_reading = DAYS, False
        self._values: dict[str, Option] = {}
        self._ticked: set[str] = set()
        self._headline = Drawing(id="headline", classes="box")
        self._settings = RowList[SettingRow](
            view.COLUMNS, self._cells, key=lambda row: row.id, title="Settings", id="settings", classes="box"
        )
        self._detail = Drawing(id="detail", classes="box")
        self._notes = TextView(title="The replay", id="notes", classes="box")
        self._notes.can_focus = False

    def compose_body(self) -> ComposeResult:
        yield self._headline
        yield self._settings
        yield Horizontal(self._detail, self._notes, id="below")

    def on_unmount(self) -> None:
        stop_probes()

    @property
    def chosen(self) -> list[Option]:
        return [option for name, option in self._values.items() if name in self._ticked]

    def reload(self) -> None:
        """A replay takes seconds, so a recent one stands."""
        if not self._is_reading:
            self._read(self.tuning)

    def action_replay(self) -> None:
        self._read(None)

    def _read(self, shown: Tuning | None) -> None:
        question, self._is_reading = TuningQuestion(self._days), True

        def stages() -> Iterator[str | Tuning]:
            if not (shown and shown.is_current()):
                yield from read_tuning_in_stages(self.workbench, question)

        def finished() -> None:
            self._is_reading = False
            self.refresh_bindings()

        def failed(error: WorkbenchError) -> None:
            finished()
            self.show_status("")
            self.show_failure(error)

        self.background.stream("read", stages, self._show, failed, finished, stoppable=True)

    def _show(self, news: str | Tuning) -> None:
        if isinstance(news, str):
            self.show_status(news)
            self.show_progress(news, "", _WHAT_IS_TRIED)
            return
        before, self.tuning = self.tuning, news
        self.show_problems(news.problems)
        if not news.tuner.sample:
            self._values, self._ticked = {}, set()
            self.show_status("")
            self.show_empty("Nothing to replay", f"{period(self._days)}: no conversation. Press f for a longer period.")
            return
        # What the user ticked stands, unless config.yaml has changed under it.
        kept = self._values if before and before.history.config.text == news.history.config.text else {}
        self._ticked = {
            each.id for each in news.proposals if (each.id in self._ticked if each.id in kept else each.recommended)
        }
        self._values = {
            each.id: kept[each.id] if kept.get(each.id) in each.effects else each.option for each in news.proposals
        }
        self._headline.border_title = f"{period(news.days)}, replayed"
        self._notes.show(view.notes(news))
        self._settings.show(view.rows_of(news))
        self.ready()
        self._changed()

    def _cells(self, row: SettingRow) -> Sequence[Part]:
        assert self.tuning
        return view.cells(self.tuning, row, self._values.get(row.id), row.id in self._ticked)

    def _changed(self) -> None:
        """Settings overlap, so the ticked ones are replayed together."""
        assert self.tuning
        tuning, chosen = self.tuning, self.chosen

        def show(effect: Effect) -> None:
            self._headline.show(partial(view.headline, tuning, effect if chosen else None))

        self.background.load("together", partial(tuning.tuner.effect, chosen), show, stoppable=True)
        self.show_status(staged_status(len(chosen)) if chosen else "")
        self._settings.refresh()
        self.describe()

    @on(RowList.Highlighted, "#settings")
    def describe(self) -> None:
        if self.tuning and (row := self._settings.selected):
            self._detail.border_title = wording.NAMES[row.id].capitalize()
            self._detail.show(partial(view.detail, self.tuning, row, self._values.get(row.id)))
        self.refresh_bindings()

    @on(RowList.Opened, "#settings")
    def open_row(self, event: RowList.Opened[SettingRow]) -> None:
        assert self.tuning
        row = event.row
        if row.id == HELPER and not row.proposal:
            self._choose_helper()
        else:
            about = view.detail(self.tuning, row, self._values.get(row.id), self.size.width - 8, 0)
            self.app.push_screen(Reader(wording.NAMES[row.id].capitalize(), about))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        row = self._settings.selected if self.tuning and self.tuning.tuner.sample else None
        has_values = bool(row and (row.id == HELPER or (row.proposal and len(row.proposal.effects) > 1)))
        return {
            "toggle_row": bool(row and (row.proposal or row.id == HELPER)),
            "next_value": has_values,
            "previous_value": has_values,
            "write": bool(self.chosen),
            "undo": bool(self.tuning and self.tuning.outcome),
            "notes": bool(row),
        }.get(action, True)

    def action_toggle_row(self) -> None:
        if (row := self._settings.selected) and row.proposal:
            self._ticked ^= {row.id}
            self._changed()
        else:
            self._choose_helper()

    def action_next_value(self, step: int = 1) -> None:
        if (row := self._settings.selected) and row.proposal and row.id != HELPER:
            options = list(row.proposal.effects)
            self._values[row.id] = options[(options.index(self._values[row.id]) + step) % len(options)]
            self._changed()
        else:
            self._choose_helper()

    def action_previous_value(self) -> None:
        self.action_next_value(-1)

    def _choose_helper(self) -> None:
        assert self.tuning
        tuning = self.tuning

        def use(model: HelperModel) -> None:
            self._values.pop(HELPER, None)
            self.background.load("helper", partial(with_helper, tuning, model.name), self._show)

        def offer(models: list[HelperModel]) -> None:
            if models:
                self.ask(Choose("Dollars for a million tokens", models, _MODEL_COLUMNS, _model_cells), use)
            else:
                self.notify("No cheaper model's price is known. Give one under [prices] in settings.toml.")

        self.background.load("helper", partial(cheaper_models, tuning.history), offer)

    def action_write(self) -> None:
        assert self.tuning
        tuning = self.tuning

        def written(_: object) -> None:
            self._ticked.clear()
            self._changed()
            self.notify("Written, for new conversations. u takes it back.")
            self.action_replay()

        def review(plan: TuningPlan) -> None:
            dialog = Confirm("Write config.yaml", view.review(tuning, plan, self.shell.revealed), "write")
            self.ask(dialog, lambda _: self.background.write(partial(apply_tuning, self.workbench, plan), written))

        self.background.load("review", partial(plan_tuning, self.workbench, tuning, self.chosen), review)

    def action_undo(self) -> None:
        def offer(staged: StagedConfig) -> None:
            dialog = Confirm("Undo the last tuning", diff_content(staged.diff(self.shell.revealed)), "undo")
            write = partial(apply_staged, self.workbench, staged)
            self.ask(dialog, lambda _: self.background.write(write, lambda _: self.action_replay()))

        self.background.load("review", partial(stage_undo_of_tuning, self.workbench), offer)

    def action_period(self) -> None:
        self._days = next_period(self._days)
        self.action_replay()

    def action_notes(self) -> None:
        if self.tuning:
            self.app.push_screen(Reader("The replay", view.notes(self.tuning)))


def _model_cells(model: HelperModel) -> Sequence[Part]:
    window = short_number(model.window) if model.window else ""
    return [model.name, f"{model.rates.input:.2f}", f"{model.rates.output:.2f}", window]
