"""The windows that Hermes records only in passing: in its log, in a cache that expires, or nowhere at all."""

import json
from contextlib import suppress
from itertools import islice

from ..engine.compaction.trigger import Route, Window, WindowSource
from ..engine.conversation.logs.windows import WORDS, logged_window
from ..engine.errors import WorkbenchError
from ..engine.values import digest, json_object, positive_integer
from ..files import read_file, write_atomically
from ..hermes.log import Log, lines_with
from .context import Workbench

_LOG_BLOCKS = 40
_MOST_ROUTES = 100


def last_known_window(workbench: Workbench, route: Route) -> Window | None:
    """A route's window as Hermes last logged its look-up, or else as we last knew it."""
    with suppress(OSError):
        blocks = islice(Log(workbench.home.log_file).blocks(), _LOG_BLOCKS)
        texts = (lines_with(block, WORDS).decode("utf-8", "replace") for block in blocks)
        lines = (line for text in texts for line in reversed(text.splitlines()))
        if route.model and (found := logged_window(lines, route.model, route.base_url)):
            return Window(found[0], WindowSource.GUESSED if found[1] else WindowSource.LOG)
    tokens = positive_integer(_remembered(workbench).get(_key(route)))
    return Window(tokens, WindowSource.REMEMBERED) if tokens else None


def was_switched_in_place(workbench: Workbench, model: str) -> bool | None:
    """Whether the agent that `/model` turned to this model is the one at work. None if the log has no such switch.

    The terminal and a gateway build a new agent before the next turn.
    """
    mark, later = f") -> {model} (".encode(errors="replace"), b""
    with suppress(OSError):
        for block in islice(Log(workbench.home.log_file).blocks(), _LOG_BLOCKS):
            _, found, after = block.rpartition(mark)
            later = after + later
            if found:
                return b"(agent_init" not in later.partition(b"conversation turn: ")[0]
            later = b"".join(later.partition(b"conversation turn: ")[:2])
    return None


def remember_window(workbench: Workbench, route: Route, tokens: int) -> None:
    """Keeps a route's window for when its source has gone. Failing to only leaves it unknown then."""
    known = _remembered(workbench)
    if known.get(_key(route)) != tokens and not workbench.read_only:
        kept = dict([*known.items()][-_MOST_ROUTES:]) | {_key(route): tokens}
        with suppress(OSError):
            write_atomically(workbench.home.windows_file, json.dumps(kept).encode())


def ask_endpoint(workbench: Workbench, route: Route) -> int:
    """Has the installed Hermes ask a route's endpoint for its window, and remembers it. This uses the network."""
    from .probe import probe_of

    if workbench.read_only:
        raise WorkbenchError("The endpoint was not asked: its answer could not be kept.", "Leave out --read-only.")
    asked = {"routes": [[route.model, route.provider, route.base_url]], "with_key": True}
    if not (tokens := positive_integer(probe_of(workbench).run_online("model_windows", asked)[0])):
        hint = "Check that its server is running, or set model.context_length in config.yaml."
        raise WorkbenchError(f"The endpoint did not give the window of {route.model}.", hint)
    remember_window(workbench, route, tokens)
    return tokens


def _remembered(workbench: Workbench) -> dict[str, object]:
    try:
        return dict(json_object(read_file(workbench.home.windows_file)))
    except OSError:
        return {}


def _key(route: Route) -> str:
    # An address can hold a password.
    return digest(f"{route.model}@{route.base_url.rstrip('/')}")
