"""Choose the plugin's features, see the change to config.yaml, and install or remove it."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.content import Content
from textual.widgets import Static

from ..engine.display import plural
from ..engine.doctor.plugin import PluginFacts, plugin_findings
from ..engine.errors import WorkbenchError
from ..engine.plugin_settings import FEATURES
from ..workbench.config_edits import StagedConfig
from ..workbench.context import Workbench
from ..workbench.plugin import install as installer
from ..workbench.plugin.install import FeatureSupport, feature_support
from ..workbench.plugin.status import plugin_status
from .dialogs import Confirm, Dialog
from .keys import key
from .text import Part, diff_content, dotted, lines, styled
from .widgets.row_list import Column, RowList

_STATE_STYLES = {"active": "bold $success", "stale": "bold $warning", "fallback": "bold $error"}
_COLUMNS = (Column("", 3), Column("feature", 11), Column("what it does"))
_ABOUT = "It audits every compaction. With nothing ticked, it adds only a skill."


class PluginDialog(Dialog[None]):
    """Shows the plugin's state and features, and installs or removes it."""

    BINDINGS: ClassVar[list[BindingType]] = [
        key("space", "plugin.tick", "toggle", "Turn this feature on or off"),
        key("enter,w", "plugin.install", "install", "Review and install, with the ticked features", priority=True),
        key("d", "plugin.remove", "uninstall", "Review and uninstall, keeping the records"),
    ]

    def __init__(self, workbench: Workbench) -> None:
        super().__init__("The Hermes plugin")
        self.workbench = workbench
        self.facts: PluginFacts | None = None
        self.ticked: set[str] = set()
        self.unavailable: dict[str, str] = {}
        """Why a feature cannot work in this Hermes."""
        self._state = Static(styled(("Looking…", "$muted")), id="state")
        self._features: RowList[str] = RowList(_COLUMNS, self._cells)
        self._note = Static(styled(_ABOUT), classes="hint")

    def compose_body(self) -> ComposeResult:
        yield from (self._state, self._features, self._note)

    def on_mount(self) -> None:
        self._features.show(list(FEATURES), 0)
        self._look()

    def _cells(self, name: str) -> list[Part]:
        if name in self.unavailable:
            return [("[-]", "$warning"), name, (f"Off: {self.unavailable[name]}", "$warning")]
        return [
            ("[x]", "bold $success") if name in self.ticked else ("[ ]", "$muted"),
            name,
            (FEATURES[name], "$muted"),
        ]

    def _look(self) -> None:
        def looks() -> Iterator[PluginFacts | list[FeatureSupport]]:
            yield plugin_status(self.workbench, probe=False)
            yield plugin_status(self.workbench)
            yield feature_support(self.workbench)

        self.background.stream("status", looks, self._show, self._failed)

    def _show(self, found: PluginFacts | list[FeatureSupport]) -> None:
        if isinstance(found, list):
            self.unavailable = {each.feature: each.reason or "" for each in found if each.ok is False}
            self._tick(self.ticked)
            return
        if self.facts is None:
            self._tick(set(found.features))
        self.facts = found
        self._state.update(_state_text(found))
        self.refresh_bindings()

    def _tick(self, names: set[str]) -> None:
        self.ticked = names - self.unavailable.keys()
        self._features.show(list(FEATURES), self._features.cursor)

    def _say(self, text: str, style: str = "") -> None:
        self._note.update(styled((text, style)))

    def _failed(self, error: WorkbenchError) -> None:
        self._say(str(error), "$error")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "remove" or bool(self.facts and (self.facts.installed or self.facts.wanted))

    def action_tick(self) -> None:
        name = self._features.selected or ""
        if name in self.unavailable:
            self._say(f"{name} cannot be turned on: {self.unavailable[name]}.", "$warning")
        elif name in self.ticked:
            self._tick(self.ticked - {name, "prune" if name == "tool" else name})
        else:
            self._tick(self.ticked | {name, "tool" if name == "prune" else name})

    def action_install(self) -> None:
        if self.facts is None:
            # Nothing is ticked yet, so every feature that is on would go.
            return
        features = set(self.ticked)

        def plan() -> installer.InstallPlan:
            self.workbench.require_writable()
            # The review that follows names any engine that would be displaced, and asks.
            return installer.plan_install(self.workbench, features, replace_engine=True)

        self._say("Trying it out in a copy of this home…", "$accent")
        self.background.load("plan", plan, self._review_install, self._failed)

    def _review_install(self, plan: installer.InstallPlan) -> None:
        notes: list[Part] = [("Hermes loads it.", "$success")] if plan.check else []
        notes += [(warning, "$warning") for warning in plan.warnings]
        if plan.turned_off:
            notes.insert(0, (f"This turns off: {', '.join(plan.turned_off)}.", "bold $warning"))
        if plan.replaced:
            notes.insert(
                0, (f"This replaces the context engine {plan.replaced}, until you uninstall.", "bold $warning")
            )
        write = partial(installer.install, self.workbench, plan)
        self._review(plan.config, notes, "replace it" if plan.replaced else "install", write, "Installed.")

    def action_remove(self) -> None:
        def review(staged: StagedConfig) -> None:
            write = partial(installer.uninstall, self.workbench, staged)
            self._review(staged, ["What it recorded stays."], "uninstall", write, "Removed.")

        self.background.load("plan", lambda: installer.plan_uninstall(self.workbench), review, self._failed)

    def _review(
        self, staged: StagedConfig, notes: list[Part], verb: str, write: Callable[[], object], done: str
    ) -> None:
        def written(_: object) -> None:
            self.facts = None
            self._say(f"{done} Restart Hermes and its gateway.", "bold $success")
            self._look()

        def answered(agreed: bool | None) -> None:
            if agreed:
                self.background.write(write, written, self._failed)

        self._say(_ABOUT)
        body = lines(
            *notes, "", diff_content(staged.diff(self.shell.revealed) or "config.yaml is already as it should be.")
        )
        self.app.push_screen(Confirm(staged.title, body, verb), answered)


def _state_text(facts: PluginFacts) -> Content:
    heading = dotted(
        (facts.state.replace("_", " "), _STATE_STYLES.get(facts.state, "bold")),
        facts.version and f"version {facts.version}",
        "verified in Hermes" if facts.check and not facts.fallback else None,
        f"{plural(facts.audits, 'attempt')} audited" if facts.audits else None,
    )
    return lines(heading, *((finding.message, "$warning") for finding in plugin_findings(facts)))
