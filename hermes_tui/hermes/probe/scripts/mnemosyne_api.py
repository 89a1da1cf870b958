"""Measures what Mnemosyne adds to a request, or changes one memory through its API."""

import importlib.util
import json
import os
from itertools import pairwise
from pathlib import Path
from typing import Any

from ....engine.lookup import require
from .parts import Parts


def run(arguments: dict[str, Any]) -> dict[str, Any]:
    parts = Parts()
    parts.attempt("environment", lambda: require("hermes_cli.env_loader:load_hermes_dotenv")())
    if "database" not in arguments:
        os.environ["MNEMOSYNE_DATA_DIR"] = str(Path(os.environ["HERMES_HOME"], "mnemosyne", "data"))
    # Its plugin folder may be what puts the package on the path.
    provider = parts.attempt("provider", lambda: require("plugins.memory:load_memory_provider")("mnemosyne"))
    if importlib.util.find_spec("mnemosyne") is None:
        return {"refused": "Mnemosyne is not installed in Hermes' Python."}
    if arguments.get("rehearse"):
        return _rehearse(provider) or {"is_loaded": provider is not None}
    return _change(**arguments) if arguments else _cost(provider)


def _rehearse(provider: Any) -> dict[str, Any]:
    """Try all that we ask of Mnemosyne, on a bank in the mirror."""
    _cost(provider)
    database = str(Path(os.environ["MNEMOSYNE_DATA_DIR"], "rehearsal.db"))
    row = {"id": "rehearsal", "session_id": "hermes-tui", "source": "conversation", "timestamp": "2026-01-01T00:00:00"}
    texts = [None, "The kiln is fired on Fridays.", "The kiln is fired on Mondays.", None]
    return next(filter(None, (_change(database, "working", row, *pair) for pair in pairwise(texts))), {})


def _cost(provider: Any) -> dict[str, Any]:
    provider = provider or importlib.import_module("mnemosyne_hermes").MnemosyneMemoryProvider()
    provider.initialize("hermes-tui", hermes_home=os.environ["HERMES_HOME"], platform="cli")
    tools = [json.dumps({"type": "function", "function": schema}) for schema in provider.get_tool_schemas()]
    return {"block": provider.system_prompt_block(), "tools": tools}


def _change(database: str, layer: str, row: dict[str, Any], before: str | None, after: str | None) -> dict[str, Any]:
    """Change one memory. None stands for a memory that is not there."""
    from mnemosyne.core.memory import Mnemosyne

    # The API only sees the rows of its own session, and global ones.
    memory = Mnemosyne(session_id=row["session_id"], db_path=Path(database))

    def stored() -> str | None:
        found = memory.conn.execute(f"SELECT content FROM {layer}_memory WHERE id = ?", [row["id"]]).fetchone()
        return found[0] if found else None

    if stored() != before:
        return {"refused": "That memory has changed in the meantime."}
    if before is None:
        memory.beam.import_from_dict({f"{layer}_memory": [{**row, "content": after}]})
    if after is None:
        memory.forget(row["id"]) if layer == "working" else memory.beam.forget_episodic(row["id"])
    elif layer == "working":
        # After an import too, since this is what makes the embedding.
        memory.update(row["id"], content=after)
    return (
        {} if stored() == after else {"refused": "Mnemosyne declined the change; its write filter may forbid the text."}
    )
