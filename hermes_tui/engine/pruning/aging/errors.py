"""What is left of an old failure: still a failure, with the lines that name its cause."""

from ..signals import Signals

_MOST_LINES = 8
_LONGEST_LINE = 240


def gist(text: str) -> str:
    """The first and last lines that report an error, each once, and the closing line."""
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    telling = sorted(Signals(lines).errors or range(len(lines)))
    chosen = list(dict.fromkeys([*(lines[at] for at in telling), *lines[-1:]]))
    if (left_out := len(chosen) - _MOST_LINES) > 1:
        chosen[_MOST_LINES // 2 : -_MOST_LINES // 2] = [f"… {left_out} more lines like these"]
    half = _LONGEST_LINE // 2
    return "\n".join(line if len(line) <= _LONGEST_LINE else f"{line[:half]}…{line[-half:]}" for line in chosen)
