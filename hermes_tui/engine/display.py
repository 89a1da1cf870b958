"""How text, figures and times are worded, the same in the app, the commands and the plugin."""

import re
from collections.abc import Callable
from datetime import datetime

from .tokens import Basis, Tokens

UNKNOWN = "unknown"

# Controls could drive the terminal, direction overrides reorder a line, and surrogates cannot be encoded.
UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufeff]")

Tidy = Callable[[str], str]
"""Makes stored text fit to show: masked, on one line, and short."""


def visible(text: str) -> str:
    """Spell out the characters that a terminal would act on. Newlines and tabs stay."""
    return UNSAFE.sub(_spell, text.replace("\r\n", "\n"))


def _spell(match: re.Match[str]) -> str:
    code = ord(match[0])
    return f"\\x{code:02x}" if code < 0x100 else f"\\u{code:04x}"


def hanging_indent(line: str, width: int) -> int:
    """Where a wrapped line goes on: after its bullet, or under the last column that starts near its beginning."""
    start = line[: width // 3]
    if "  " in start:
        return start.rfind("  ") + 2
    return 2 if start.startswith(("• ", "! ", "- ", "+ ")) else 0


def one_line(text: str, limit: int = 200) -> str:
    """Fold white space and cut to `limit` characters. Mask secrets first: half of one is not recognised."""
    folded = " ".join(text[: limit * 8].split())
    return folded if len(folded) <= limit and len(text) <= limit * 8 else folded[: limit - 1].rstrip() + "…"


def dollars(usd: float) -> str:
    """To the cent, or finer where that would hide it."""
    size = abs(usd)
    if 0 < size < 0.0005:
        return "<$0.001"
    return "-" * (usd < 0) + (f"${size:,.2f}" if size >= 0.1 or not size else f"${size:.3f}")


def short_number(value: float) -> str:
    """A number in few characters: 950, 9.1k, 72k, 1.2M."""
    size = abs(value)
    if size < 1000:
        return str(round(value))
    scaled, unit = (value / 1000, "k") if size < 999_500 else (value / 1_000_000, "M")
    return f"{scaled:.{0 if abs(scaled) >= 100 else 1}f}".removesuffix(".0") + unit


def token_figure(tokens: Tokens | None, *, exact: bool = False) -> str:
    """A token count as 72k, or 72,013 with `exact`. An estimate starts with ~."""
    if tokens is None:
        return UNKNOWN
    figure = f"{tokens.value:,}" if exact else short_number(tokens.value)
    return f"~{figure}" if tokens.basis is Basis.ESTIMATED else figure


def byte_size(size: float) -> str:
    for unit in ("bytes", "KB", "MB"):
        if abs(size) < 1000:
            return f"{size:.0f} {unit}"
        size /= 1000
    return f"{size:.1f} GB"


def plural(count: int, noun: str, many: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else many or noun + 's'}"


def duration(seconds: float) -> str:
    """A length of time in its largest unit: 0.4s, 12s, 5m, 3h, 26d."""
    for size, unit in ((86400, "d"), (3600, "h"), (60, "m"), (10, "s")):
        if seconds >= size:
            return f"{int(seconds if unit == 's' else seconds // size)}{unit}"
    return f"{max(seconds, 0):.1f}".removesuffix(".0") + "s"


def ago(time: float | None, now: float) -> str:
    return "never" if time is None else f"{duration(int(now - time))} ago"


def local_time(time: float | None, form: str) -> str:
    """Format a time, or give "unknown": a store can hold any number as one."""
    try:
        return UNKNOWN if time is None else format(datetime.fromtimestamp(time), form)
    except (OverflowError, OSError, ValueError):
        return UNKNOWN


def when(time: float | None, now: float) -> str:
    """Local time, with as much of the date as is needed to place it."""
    if local_time(time, "%Y") != local_time(now, "%Y"):
        return local_time(time, "%d %b %Y")
    return local_time(time, "%H:%M" if local_time(time, "%j") == local_time(now, "%j") else "%d %b %H:%M")
