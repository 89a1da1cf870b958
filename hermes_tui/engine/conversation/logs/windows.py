"""What the log says of a model's window as Hermes looks it up. These lines belong to no conversation."""

import re
from collections.abc import Iterable

WORDS = (b"ontext length", b"context_length=", b"(agent_init", b"context warmed")
"""A line that matters here holds one of these."""
_SIZE = r"(?P<size>\d[\d,]{0,14})"
_FOUND = (
    rf"Cached context length (?P<model>\S+)@(?P<url>\S*) -> {_SIZE}",
    rf"Using Codex OAuth context length {_SIZE} for model '(?P<model>[^']+)' \(.* at (?P<url>\S+)\)",
    rf"Context compressor initialized: model=(?P<model>\S+) context_length={_SIZE} .*base_url=(?P<url>\S+)",
    rf"Model context warmed: (?P<model>\S+) -> {_SIZE} tokens \(detected\)",
)
_GUESSED = (
    rf"Using hardcoded context length {_SIZE} for model '(?P<model>[^']+)'",
    rf"Could not detect context length for model '(?P<model>[^']+)' at (?P<url>\S+) — defaulting to {_SIZE}",
    rf"Could not determine context length for model '(?P<model>[^']+)' \(base_url=(?P<url>\S+)\) — \D*{_SIZE}",
)


def logged_window(lines: Iterable[str], model: str, base_url: str) -> tuple[int, bool] | None:
    """The window that Hermes last found for a route, and whether it only guessed. `lines` are newest first.

    A look-up that works can leave no line, so a guess counts only if no agent has been set up since.
    """
    patterns: tuple[str, ...] = (*_FOUND, *_GUESSED)
    for line in (line.rstrip() for line in lines if model in line):
        if "(agent_init" in line and line.endswith(f" model={model}"):
            patterns = _FOUND
        for pattern in patterns:
            if (found := re.search(pattern, line)) and found["model"] == model:
                url = found.groupdict().get("url") or ""
                size = int(found["size"].replace(",", ""))
                if size and (not base_url or "://" not in url or url.rstrip("/") == base_url.rstrip("/")):
                    return size, pattern in _GUESSED
    return None
