"""Remembers a probe's answer for as long as nothing that it depends on has changed."""

import json
import re
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ...engine.secrets.masking import find_secrets
from ...engine.values import digest, json_object, strings_in
from ...files import file_stamp, read_file, write_atomically
from ..home import Home

LIFETIME_S = 24 * 3600
"""Some inputs cannot be watched, such as the tools that an MCP server offers."""
MOST_KEPT = 24
_CREDENTIAL = re.compile(r"(?:key|token|secret|password)\"?[ \t]{0,9}[=:][ \t]{0,9}[\"']?([^\s\"']{8,})", re.IGNORECASE)

_this_run: dict[Path, tuple[float, str]] = {}


def entry_for(home: Home, script: str, facts: object, files: Iterable[Path]) -> Path:
    stamps = [(str(path), file_stamp(path)) for path in files]
    name = digest(json.dumps([facts, stamps], sort_keys=True), 32)
    return home.our_folder / "cache" / "probe" / f"{script}-{name}.json"


def recall(entry: Path) -> str | None:
    with suppress(OSError, ValueError):
        saved_at, answer = _this_run.get(entry) or (entry.stat().st_mtime, _checked(json_object(read_file(entry))))
        if time.time() - saved_at < LIFETIME_S:
            return answer
    return None


def remember(home: Home, entry: Path, answer: str, *, on_disk: bool) -> None:
    """An answer that holds a secret is kept in memory only. A home that cannot be written just goes uncached."""
    _this_run[entry] = (time.time(), answer)
    for old in list(_this_run)[:-MOST_KEPT]:
        _this_run.pop(old, None)
    if on_disk and not _holds_secret(home, answer):
        with suppress(OSError):
            write_atomically(entry, json.dumps({"text": answer, "digest": digest(answer)}).encode())
            for old in sorted(entry.parent.glob("*.json"), key=lambda path: path.stat().st_mtime)[:-MOST_KEPT]:
                old.unlink()


def _checked(saved: dict[str, object]) -> str:
    """A damaged answer may still be JSON, and its readers trust its shape."""
    if not isinstance(text := saved.get("text"), str) or saved.get("digest") != digest(text):
        raise ValueError("the entry is damaged")
    return text


def _holds_secret(home: Home, answer: str) -> bool:
    text = "\n".join(dict.fromkeys(strings_in(json.loads(answer))))
    for name in (".env", "config.yaml", "auth.json"):
        with suppress(OSError):
            written = read_file(home.path / name).decode(errors="replace")
            if any(value in text for value in _CREDENTIAL.findall(written)):
                return True
    return bool(find_secrets(text))
