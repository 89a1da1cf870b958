"""Runs Hermes' threat scan, and calls its memory tool on throwaway stores: to learn its rules, and to try batches."""

import inspect
import json
import os
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from ....engine.lookup import find, require
from ....engine.memory.format import ACTIONS, SEPARATOR, Target
from ....engine.values import dig
from .parts import Parts

Call = dict[str, Any]
_LIMIT = 30


def run(arguments: dict[str, Any]) -> dict[str, Any]:
    """The scan's findings, the tool's rules and each trial's outcome.

    The scan, the rules and the trials. A part that fails is None, and `failed` says why.
    """
    parts, scratch = Parts(), _Scratch()
    findings = parts.attempt("scan", lambda: _findings(arguments["texts"], arguments["scope"]))
    listed = parts.attempt("schema", _listed_actions)
    works = parts.attempt("tool", scratch.check_tool)
    rules = {name: parts.attempt(name, rule) for name, rule in _rules(scratch, listed or []).items() if works}
    trials = [
        parts.attempt("trial", partial(scratch.attempt, **trial)) if works else None
        for trial in arguments.get("trials", [])
    ]
    return {"findings": findings, "listed": listed, "rules": rules, "trials": trials, "failed": parts.failed}


def _findings(texts: list[str], scope: str) -> list[list[str]]:
    scan = require("tools.threat_patterns:scan_for_threats")
    return [list(scan(text, scope=scope)) for text in texts]


def _listed_actions() -> list[str]:
    return list(dig(require("tools.memory_tool:MEMORY_SCHEMA"), "parameters", "properties", "action", "enum"))


class _Scratch:
    """A throwaway home for each set of memory settings. The probe's own folder holds them, and goes with them."""

    def __init__(self) -> None:
        self._homes: dict[str, Path] = {}

    def attempt(self, call: Call, raw: str, settings: dict[str, Any], staged: bool = False) -> dict[str, Any]:
        """What the tool, or for a `staged` write the approval, makes of a store. `raw` is its bytes, in hex."""
        target = Target(call.get("target", Target.MEMORY))
        path, other = (self._enter(settings) / each.file_name for each in (target, target.other))
        other.unlink(missing_ok=True)
        path.write_bytes(bytes.fromhex(raw))
        store = _open_store(settings)
        reply = require("tools.memory_tool:apply_memory_pending")(call, store) if staged else _call_tool(call, store)
        if reply.get("staged") or (other.exists() and other.read_bytes()):
            raise LookupError("the tool held the write back, or wrote to the other store")
        after = path.read_bytes() if path.exists() else b""
        return {"accepted": bool(reply.get("success")), "error": str(reply.get("error") or ""), "raw": after.hex()}

    def result(self, entries: list[str], call: Call, staged: bool = False, **settings: Any) -> list[str] | None:
        """The entries that a call leaves, or None if it is refused."""
        limits = {"memory_char_limit": _LIMIT, "user_char_limit": _LIMIT}
        tried = self.attempt(call, SEPARATOR.join(entries).encode().hex(), limits | settings, staged)
        text = bytes.fromhex(tried["raw"]).decode().replace(os.linesep, "\n")
        return text.split(SEPARATOR) if tried["accepted"] else None

    def check_tool(self) -> bool:
        """Check that a plain add works.

        Fail unless a plain call works: a tool driven wrongly refuses everything, which is no rule of its own.
        """
        if self.result(["tea"], _batch("add", content="milk")) != ["tea", "milk"]:
            raise LookupError("its memory tool did not carry out a plain add")
        return True

    def _enter(self, settings: dict[str, Any]) -> Path:
        config = json.dumps({"memory": {**settings, "write_approval": False}})
        if config not in self._homes:
            home = self._homes[config] = Path(tempfile.mkdtemp())
            (home / "config.yaml").write_text(config)
            (home / "memories").mkdir()
        os.environ["HERMES_HOME"] = str(self._homes[config])
        return self._homes[config] / "memories"


def _open_store(settings: dict[str, Any]) -> Any:
    if from_config := find("tools.memory_tool:load_on_disk_store"):
        return from_config()
    store_class = require("tools.memory_tool:MemoryStore", "tools.memory_tool_store:MemoryStore")
    store = store_class(
        **{name: settings[name] for name in inspect.signature(store_class).parameters if name in settings}
    )
    store.load_from_disk()
    return store


def _call_tool(call: Call, store: Any) -> Any:
    """Call the memory tool as the agent does: arguments that it does not take are dropped, and a missing target is
    None.
    """
    if tool := find("tools.memory_tool:memory_tool"):
        taken = inspect.signature(tool).parameters.keys() - {"store"}
        reply = tool(**{name: value for name, value in {"target": None, **call}.items() if name in taken}, store=store)
    else:
        reply = require("tools.registry:registry.get_entry")("memory").handler(call, store=store)
    return json.loads(reply) if isinstance(reply, str) else reply


def _batch(action: str, **fields: str) -> Call:
    return {"target": "memory", "operations": [{"action": action, **fields}]}


def _rules(scratch: _Scratch, listed: list[str]) -> dict[str, Callable[[], Any]]:
    result, pair = scratch.result, ["tea", "milk"]
    remove_tea = _batch("remove", old_text="tea")

    def accepts(entries: list[str], call: Call, **options: Any) -> bool:
        return result(entries, call, **options) is not None

    def actions() -> list[str]:
        working = [name for name in ACTIONS if accepts(pair, _batch(name, old_text="tea", content="rum"))]
        return [*working, *(name for name in listed if name not in ACTIONS)]

    return {
        "actions": actions,
        "exact_match_wins": lambda: accepts(["tea", "teapot"], remove_tea),
        "folds_typography": lambda: accepts(["it’s tea", "milk"], _batch("remove", old_text="it's tea")),
        "strips_bom": lambda: result(["\ufefftea"], _batch("add", content="milk")) == pair,
        "new_text_alias": lambda: accepts(["tea"], _batch("add", new_text="milk")),
        "new_text_skips_scan": lambda: accepts(["tea"], _batch("add", new_text="mi\u200blk")),
        "batch_may_empty": lambda: accepts(["tea"], remove_tea),
        "spacing_is_drift": lambda: not accepts(["tea\n", "\nmilk"], remove_tea),
        "removals_skip_budget": lambda: accepts(["tea", "a" * (_LIMIT - 1), "b" * (_LIMIT - 1)], remove_tea),
        "refuses_stray_target": lambda: not accepts(pair, _batch("add", content="rum", target="user")),
        "refuses_disabled_store": lambda: not accepts(pair, remove_tea, memory_enabled=False),
        "needs_target": lambda: not accepts(pair, {"operations": remove_tea["operations"]}),
        "reads_pins": lambda: result(pair, _batch("remove", old_text="tea", matched_entry="milk")) == ["tea"],
        "approval_needs_pins": lambda: not accepts(pair, {"action": "batch", **remove_tea}, staged=True),
    }
