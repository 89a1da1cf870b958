"""Runs Hermes' threat scan on some texts, and finds its batch rules by trying them on a throwaway store."""

import os
import tempfile
from pathlib import Path
from typing import Any


def run(arguments: dict[str, Any]) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as home:
        os.environ["HERMES_HOME"] = home
        try:
            rules = _rules(Path(home))
        except (ImportError, AttributeError, TypeError):
            rules = {}  # A Hermes without batches, or with a store that we cannot drive, can still scan.
        return {"findings": _findings(arguments["texts"], arguments["scope"]), "rules": rules}


def _findings(texts: list[str], scope: str) -> list[list[str]] | None:
    try:
        from tools.threat_patterns import scan_for_threats
    except ImportError:
        return None
    return [list(scan_for_threats(text, scope=scope)) for text in texts]


def _rules(home: Path) -> dict[str, bool]:
    from tools.memory_tool import MemoryStore

    (home / "memories").mkdir(exist_ok=True)

    def store_of(text: str, limit: int = 100) -> Any:
        (home / "memories" / "MEMORY.md").write_text(text, encoding="utf-8")
        store = MemoryStore(memory_char_limit=limit)
        store.load_from_disk()
        return store

    def accepts(text: str, limit: int = 100, action: str = "remove", **fields: str) -> bool:
        return bool(store_of(text, limit).apply_batch("memory", [{"action": action, **fields}]).get("success"))

    return {
        "exact_match_wins": accepts("tea\n§\nteapot", old_text="tea"),
        "folds_typography": accepts("it’s tea\n§\nmilk", old_text="it's tea"),
        "strips_bom": store_of("\ufefftea").memory_entries == ["tea"],
        "new_text_alias": accepts("tea", action="add", new_text="milk"),
        "batch_may_empty": accepts("tea", old_text="tea"),
        "spacing_is_drift": not accepts("tea\n\n§\n\nmilk", old_text="tea"),
        "removals_skip_budget": accepts("tea\n§\nmilk\n§\nsugar", limit=6, old_text="tea"),
    }
