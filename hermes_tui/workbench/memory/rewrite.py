"""A tighter rewrite of one store, by the user's own Hermes model. Nothing is written: the result is a proposal."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date

from ...engine.errors import RefusedError, WorkbenchError
from ...engine.memory.format import Target
from ...engine.memory.rewrite import hide_credentials, read_rewrite, rewrite_messages
from ..context import Workbench
from ..probe import probe_of

_LEAST_WAIT_S = 300


@dataclass(frozen=True)
class Destination:
    """The model and host that a rewrite is sent to."""

    provider: str
    model: str
    host: str

    @property
    def sentence(self) -> str:
        return (
            f"The entries will go to {self.model} at {self.host} (provider {self.provider}) word for word, passwords "
            "included. Only credentials of a known shape, such as API keys, are withheld."
        )


@dataclass(frozen=True)
class Rewrite:
    """The entries that the model proposes, and notes for the user."""

    entries: tuple[str, ...]
    notes: tuple[str, ...]


def rewrite_destination(workbench: Workbench, *, refresh: bool = True) -> Destination:
    """Where the text would go. Nothing is sent."""
    if workbench.read_only:
        raise RefusedError("A rewrite may have to save a refreshed login, which --read-only forbids.")
    return destination_in(probe_of(workbench).run("ask_model", refresh=refresh))


def destination_in(route: Mapping[str, str]) -> Destination:
    destination = Destination(**route)
    if not (destination.model and destination.host):
        raise WorkbenchError("Hermes has no model to ask.", "Choose one with `hermes model`.")
    return destination


def request_rewrite(
    workbench: Workbench, target: str, entries: Sequence[str], limit: int, agreed: Destination | None = None
) -> Rewrite:
    """Send the entries to the agreed destination, by default the one last announced, and to no other."""
    if not entries:
        raise RefusedError(f"{Target(target).file_name} has no entries to rewrite.")
    agreed = agreed or rewrite_destination(workbench, refresh=False)
    store = hide_credentials(entries)
    question = {
        "messages": rewrite_messages(store, limit, date.fromtimestamp(workbench.now())),
        "model": agreed.model,
        "host": agreed.host,
        "shared_logins": str(workbench.home.root / "shared"),
    }
    probe = probe_of(workbench)
    answer = replace(probe, seconds=max(probe.seconds, _LEAST_WAIT_S)).run_online("ask_model", question)
    if "refused" in answer:
        raise RefusedError(answer["refused"], "Nothing was sent.")
    if answer["is_cut_off"]:
        raise WorkbenchError("The model's answer was cut off.", "Nothing was staged; try again.")
    return Rewrite(*read_rewrite(answer["text"], store))
