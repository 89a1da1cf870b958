"""The time that the plugin's hooks add to each request of real Hermes, with 100,000 tokens of history."""

import statistics
from collections.abc import Iterator

from hermes_tui.engine.plugin_settings import FEATURES

from .support.lab import Figure, Lab, at_most, percentile

CONTEXT_TOKENS = 100_000
TURNS = 20
SETUPS = {"observing": {}, "every feature": dict.fromkeys(FEATURES, True)}


def time_the_hooks() -> None:
    """Inside Hermes. Adds up the time in our callbacks from one request to the next, less the request itself."""
    import time
    from typing import Any

    import harness_agent
    from hermes_cli.plugins import get_plugin_manager

    spent = harness_agent.spent = [0.0]

    def timed(callback: Any, sign: int = 1) -> Any:
        def call(*args: Any, **options: Any) -> Any:
            if "next_call" in options:
                options["next_call"] = timed(options["next_call"], -1)
            start = time.perf_counter()
            try:
                return callback(*args, **options)
            finally:
                spent[-1] += sign * (time.perf_counter() - start)

        return call

    def next_request(request: Any, next_call: Any, **_: Any) -> Any:
        response = next_call(request)
        spent.append(0.0)
        return response

    manager, engine = get_plugin_manager(), harness_agent.current.agent.context_compressor
    for callbacks in (*manager._hooks.values(), *manager._middleware.values()):
        callbacks[:] = [timed(callback) if "hermes_tui" in callback.__module__ else callback for callback in callbacks]
    manager._middleware["llm_execution"].insert(0, next_request)
    engine.should_compress = timed(engine.should_compress)


def times_so_far() -> list[float]:
    import harness_agent

    return list(harness_agent.spent[:-1])


def milliseconds(lab: Lab, settings: dict[str, bool]) -> tuple[list[float], int]:
    """For each request, and the size of the smallest. A turn is a file read, a search and a reply."""
    from tests.support.hermes import Hermes
    from tests.support.plugin import install_plugin, plugin_warnings
    from tests.support.scripted_model import ScriptedModel, call

    hermes = Hermes(lab.scratch("plugin"))
    install_plugin(hermes, **settings)

    def turn(number: int, lines: int) -> tuple[object, ...]:
        path = hermes.project / f"part_{number}.py"
        path.write_text("".join(f"total_{number}_{line} = fold(items, {line})\n" for line in range(lines)))
        search = call("search_files", pattern=f"total_{number}_1 ", path=str(path))
        return f"Review {path.name}.", call("read_file", path=str(path)), search, "It adds up the totals."

    with ScriptedModel(context_length=400_000) as model, hermes.agent(model) as agent:
        # By Hermes' own history, since masks keep the requests smaller.
        while (
            sum(len(row["content"] or "") for row in agent.say(*turn(len(model.turns), 500))["messages"])
            < 4 * CONTEXT_TOKENS
        ):
            pass
        agent.run(time_the_hooks)
        first = len(model.turns)
        for _ in range(TURNS):
            agent.say(*turn(len(model.turns), 40))
        times = [seconds * 1000 for seconds in agent.run(times_so_far)]
    if warnings := plugin_warnings(hermes):
        raise RuntimeError(warnings[0])
    return times, min(request.prompt_tokens for request in model.turns[first:])


def run(lab: Lab) -> Iterator[Figure]:
    for name, settings in SETUPS.items():
        times, tokens = milliseconds(lab, settings)
        yield at_most(f"Hooks per request, {name}: median", statistics.median(times), 2, " ms", 2)
        yield Figure(f"p95 of those {len(times)} requests, from {tokens:,} tokens", f"{percentile(times, 95):.2f} ms")
