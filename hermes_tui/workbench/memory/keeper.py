"""Keeps Hermes' own memory edits while the app is open, whichever pane is showing."""

from ..context import Workbench
from .stores import stores_stamp


class MemoryKeeper:
    """Records a version whenever a store changes on disk."""

    def __init__(self) -> None:
        self._seen: object = None

    def look(self, workbench: Workbench) -> None:
        """Record the stores if they have changed.

        Costs a few `stat` calls while nothing changes. A failure is raised once for each change.
        """
        stamp = (workbench.home, stores_stamp(workbench))
        if stamp != self._seen:
            from .journal import record_versions  # Slow to import, and not needed for the first screen.

            self._seen = stamp
            record_versions(workbench)
