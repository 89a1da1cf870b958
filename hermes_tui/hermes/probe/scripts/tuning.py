"""Which of the settings that save money take effect in this Hermes. Each is found by trying it.

Argument: `routes`, each a model, provider and address, for which the cache's lifetimes are tried.
"""

import json
import os
import ssl
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from ....engine.lookup import find, require
from .compressor import build_agent, leave_out_plugins
from .parts import Parts

_WINDOW, _CAP, _SHARE, _IDLE_S = 1_000_000, 70_001, 0.125, 60
_TRIAL_ROUTE = ("trial", "custom", "https://provider.invalid/v1")


def run(arguments: dict[str, Any]) -> dict[str, Any]:
    parts = Parts()
    leave_out_plugins()
    # Loading certificates, which are never used here, is a third of what it costs to build an agent.
    ssl.create_default_context = cache(ssl.create_default_context)  # type: ignore[assignment]
    unattended = find("agent.prompt_caching:MACHINE_PACED_SOURCES")
    return {
        "cap": parts.attempt("compression.threshold_tokens", lambda: _trigger(threshold_tokens=_CAP) == _CAP),
        "share": parts.attempt("compression.threshold", lambda: _trigger(threshold=_SHARE) == _WINDOW * _SHARE),
        "idle": parts.attempt("compaction when idle", _compacts_when_idle),
        "long_cache": [parts.attempt("the cache", lambda: _keeps_an_hour(route)) for route in arguments["routes"]],  # noqa: B023
        "unattended": None if unattended is None else sorted(unattended),
        "tasks": parts.attempt("its auxiliary tasks", _tasks, []),
        "failed": parts.failed,
    }


def _configure(**settings: Any) -> None:
    model = dict(zip(("default", "provider", "base_url"), _TRIAL_ROUTE, strict=True))
    quiet = {"agent": {"environment_probe": False}, "auxiliary": {"title_generation": {"enabled": False}}}
    config = {"model": {**model, "context_length": _WINDOW}, **quiet, **settings}
    Path(os.environ["HERMES_HOME"], "config.yaml").write_text(json.dumps(config))


def _trigger(**compression: float) -> int:
    _configure(compression=compression)
    return int(build_agent(*_TRIAL_ROUTE)[0].context_compressor.threshold_tokens)


def _keeps_an_hour(route: list[str]) -> bool:
    """Whether Hermes marks this route's requests for the cache, and would ask for an hour."""
    _configure(prompt_caching={"cache_ttl": "1h"})
    agent = build_agent(*route)[0]
    clamp = find("agent.prompt_caching:effective_cache_ttl") or (lambda ttl, **_: ttl)
    return bool(agent._use_prompt_caching and clamp(agent._cache_ttl, model=route[0], provider=route[1]) == "1h")


def _tasks() -> list[str]:
    known = require("hermes_cli.config:DEFAULT_CONFIG")["auxiliary"]
    return [task for task in ("background_review", "compression") if task in known]


def _compacts_when_idle() -> bool:
    """Start a turn after a long pause, and see whether it compacts before it builds a request.

    Some builds have the setting, and restart their clock before they read it.
    """
    if "idle_compact_after_seconds" not in require("hermes_cli.config:DEFAULT_CONFIG")["compression"]:
        return False
    require("run_agent:AIAgent._compress_context")
    require("run_agent:AIAgent._build_api_kwargs")
    _configure(compression={"idle_compact_after_seconds": _IDLE_S, "threshold_tokens": _CAP})
    agent, reached = build_agent(*_TRIAL_ROUTE, session_db=require("hermes_state:SessionDB")())[0], []

    def stop_at(name: str) -> None:
        def stop(*_args: Any, **_options: Any) -> None:
            reached.append(name)
            raise KeyboardInterrupt  # Hermes answers any ordinary error with retries.

        setattr(agent, name, stop)

    stop_at("_compress_context")
    stop_at("_build_api_kwargs")
    history = [{"role": role, "content": "and so on " * 400} for role in ("user", "assistant") * 15]
    agent._last_activity_ts = time.time() - 10 * _IDLE_S
    with suppress(KeyboardInterrupt):
        agent.run_conversation("Go on.", conversation_history=history)
    if not reached:
        raise LookupError("the turn that was tried never got as far as a request")
    return reached[0] == "_compress_context"
