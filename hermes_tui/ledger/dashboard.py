"""How the plugin and `serve` find a home's running dashboard.

A lock says that it is alive, and removing its address asks it to stop. So no process id is trusted or signalled.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from ..engine.errors import BusyError
from ..files import locked, our_folder, read_file, write_atomically

COMMAND_FILE = ".command.json"
"""In the plugin's folder: the words that run the hermes-tui which installed it."""
_POLL_S, _CLAIM_S, _STOP_S = 0.05, 0.5, 5.0


@dataclass(frozen=True)
class DashboardRecord:
    """The lock and the address file of one home's dashboard."""

    home: Path

    @property
    def _address(self) -> Path:
        return our_folder(self.home) / "dashboard.url"

    @property
    def _lock(self) -> Path:
        return self._address.with_suffix(".lock")

    @property
    def wanted(self) -> bool:
        return self._address.exists()

    @contextmanager
    def claim(self, url: str) -> Iterator[bool]:
        """Register as the home's dashboard for the length of the block. Gives False if it has one already."""
        with ExitStack() as held:
            ours = False
            with suppress(BusyError):
                held.enter_context(locked(self._lock, _CLAIM_S))
                held.callback(self._address.unlink, missing_ok=True)
                write_atomically(self._address, url.encode())
                ours = True
            yield ours

    def url(self) -> str | None:
        """The address, or None unless it is running.

        That of one that was killed is cleared by the next `stop` or `claim`.
        """
        with suppress(FileNotFoundError):
            if self.wanted and not self._is_free(_POLL_S):
                return read_file(self._address).decode("utf-8", "replace")
        return None

    def stop(self) -> bool:
        """Ask it to stop, and wait. False if none was running."""
        was_running = self.url() is not None
        self._address.unlink(missing_ok=True)
        if was_running and not self._is_free(_STOP_S):
            raise BusyError("The dashboard has been asked to stop, and has not yet.", "Check again in a moment.")
        return was_running

    def _is_free(self, wait_s: float) -> bool:
        with suppress(BusyError), locked(self._lock, wait_s):
            return True
        return False
