"""The profile switcher."""

from ..workbench.context import Workbench
from .dialogs import Choose
from .text import Part
from .widgets.row_list import Column


class ProfileChooser(Choose[Workbench]):
    def __init__(self, current: Workbench) -> None:
        columns = [Column("profile", 18), Column("", 4), Column("home")]
        super().__init__("Profiles", [current], columns, self._cells)
        self._current = current

    def _cells(self, workbench: Workbench) -> list[Part]:
        home = workbench.home
        return [(home.profile, "bold"), ("open" if home == self._current.home else "", "$success"), str(home.path)]

    def on_mount(self) -> None:
        self.background.load("profiles", self._current.profiles, self._list)

    def _list(self, profiles: list[Workbench]) -> None:
        self.choices.show(profiles, [profile.home for profile in profiles].index(self._current.home))
