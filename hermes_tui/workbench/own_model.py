"""Sends a question to the user's own Hermes model, and only to the destination that they agreed to."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ..engine.errors import RefusedError, WorkbenchError
from .context import Workbench
from .probe import probe_of

_LEAST_WAIT_S = 300


@dataclass(frozen=True)
class Destination:
    """The model and host that a question is sent to."""

    provider: str
    model: str
    host: str

    def notice(self, what: str) -> str:
        """Where `what`, such as "The entries", will go."""
        return (
            f"{what} will go to {self.model} at {self.host} (provider {self.provider}) word for word, passwords "
            "included. Only credentials of a known shape, such as API keys, are withheld."
        )


def find_destination(workbench: Workbench, *, refresh: bool = True) -> Destination:
    """Where a question would go. Nothing is sent."""
    if workbench.read_only:
        raise RefusedError("Asking your model may have to save a refreshed login, which --read-only forbids.")
    return destination_in(probe_of(workbench).run("ask_model", refresh=refresh))


def destination_in(route: Mapping[str, str]) -> Destination:
    destination = Destination(**route)
    if not (destination.model and destination.host):
        raise WorkbenchError("Hermes has no model to ask.", "Choose one with `hermes model`.")
    return destination


def ask_own_model(workbench: Workbench, messages: Sequence[Mapping[str, str]], agreed: Destination) -> str:
    """The model's whole answer."""
    question = {
        "messages": messages,
        "model": agreed.model,
        "host": agreed.host,
        "shared_logins": str(workbench.home.root / "shared"),
    }
    probe = probe_of(workbench)
    answer = replace(probe, seconds=max(probe.seconds, _LEAST_WAIT_S)).run_online("ask_model", question)
    if "refused" in answer:
        raise RefusedError(answer["refused"], "Nothing was sent.")
    if answer["is_cut_off"]:
        raise WorkbenchError("The model's answer was cut off.", "Nothing was changed; try again.")
    return str(answer["text"])
