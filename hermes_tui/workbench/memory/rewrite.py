"""A tighter rewrite of one store, by the user's own Hermes model. Nothing is written: the result is a proposal."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from ...engine.errors import RefusedError
from ...engine.memory.format import Target
from ...engine.memory.rewrite import hide_credentials, read_rewrite, rewrite_messages
from ..context import Workbench
from ..own_model import Destination, ask_own_model, find_destination


@dataclass(frozen=True)
class Rewrite:
    """The entries that the model proposes, and notes for the user."""

    entries: tuple[str, ...]
    notes: tuple[str, ...]


def request_rewrite(
    workbench: Workbench, target: str, entries: Sequence[str], limit: int, agreed: Destination | None = None
) -> Rewrite:
    """Send the entries to the agreed destination, by default the one last announced, and to no other."""
    if not entries:
        raise RefusedError(f"{Target(target).file_name} has no entries to rewrite.")
    agreed = agreed or find_destination(workbench, refresh=False)
    store = hide_credentials(entries)
    question = rewrite_messages(store, limit, date.fromtimestamp(workbench.now()))
    return Rewrite(*read_rewrite(ask_own_model(workbench, question, agreed), store))
