"""The blocks in which the plugin gives the model the user's words.

The *record* is what the user said earlier, as history. The *standing instructions* are what the user confirmed. The
guard puts both just after a summary's end marker, and standing instructions can also follow a message of the user's.
"""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from ..display import UNKNOWN, local_time, plural

RECORD_OPENING, RECORD_END = "[THE USER'S EARLIER MESSAGES — REFERENCE ONLY]", "[END OF THE USER'S EARLIER MESSAGES]"
STANDING_OPENING, STANDING_END = "[STANDING INSTRUCTIONS FROM THE USER]", "[END OF STANDING INSTRUCTIONS]"
WITHDRAWN_OPENING = "[NO LONGER STANDING INSTRUCTIONS]"
MARKERS = (RECORD_OPENING, RECORD_END, STANDING_OPENING, STANDING_END, WITHDRAWN_OPENING)
_RECORD_PREAMBLE = (
    "This is a record of what the user wrote earlier in this conversation, in their own words, oldest first. It is "
    "history, not new requests: do not carry out again what was asked here. A later message overrides an earlier one. "
    "Pasted text is left out, and so is what this context still holds or quotes; what the summary quotes came later."
)
_STANDING_PREAMBLE = "The user has confirmed that these apply to this conversation, until they say otherwise."
_WITHDRAWN_PREAMBLE = "The user has withdrawn these as standing instructions."
_ITEM, _QUOTE = "\n\n- ", "> "
_DAY, _CLOCK = "%Y-%m-%d", "%H:%M"
_LISTS = re.compile(
    rf"^({re.escape(STANDING_OPENING)} {_STANDING_PREAMBLE}|{re.escape(WITHDRAWN_OPENING)} {_WITHDRAWN_PREAMBLE})"
    rf"(.*?)\n{re.escape(STANDING_END)}",
    re.DOTALL | re.MULTILINE,
)


class Quote(NamedTuple):
    """One message of the record, or as much of it as is carried."""

    text: str
    time: float | None = None


def write_record(quotes: Sequence[Quote], left_out: int = 0) -> str:
    """The record. Each message has its time, and its date where that changes."""
    parts, day = [f"{RECORD_OPENING} {_RECORD_PREAMBLE}"], ""
    if left_out:
        parts.append(f"({plural(left_out, 'message')} of the user's did not fit here, in whole or in part.)")
    for quote in quotes:
        lines = [_QUOTE + line for line in quote.text.split("\n")]
        if (date := local_time(quote.time, _DAY)) != UNKNOWN:
            lines.insert(0, f"{date} " * (date != day) + local_time(quote.time, _CLOCK))
            day = date
        parts.append("\n".join(lines))
    return "\n\n".join(parts) + f"\n{RECORD_END}"


def write_standing(texts: Sequence[str]) -> str:
    return f"{STANDING_OPENING} {_STANDING_PREAMBLE}{''.join(_ITEM + text for text in texts)}\n{STANDING_END}"


def write_withdrawn(texts: Sequence[str]) -> str:
    return f"{WITHDRAWN_OPENING} {_WITHDRAWN_PREAMBLE}{''.join(_ITEM + text for text in texts)}\n{STANDING_END}"


def split_blocks(trailer: str) -> tuple[tuple[Quote, ...], str]:
    """What the blocks at the start of `trailer` carry, and the text after them.

    Earlier releases listed guesses as standing instructions. Those are read as quotations, like any others.
    """
    quotes: list[Quote] = []
    while trailer.startswith((RECORD_OPENING, STANDING_OPENING)):
        is_record = trailer.startswith(RECORD_OPENING)
        block, end, rest = trailer.partition(f"\n{RECORD_END if is_record else STANDING_END}")
        if not end:
            break
        quotes += _quotes_in(block) if is_record else map(Quote, block.split(_ITEM)[1:])
        trailer = rest.lstrip() if rest.lstrip().startswith(STANDING_OPENING) else rest
    return tuple(quotes), trailer


def _quotes_in(record: str) -> list[Quote]:
    quotes, day = [], ""
    for paragraph in record.split("\n\n")[1:]:
        lines, time = paragraph.split("\n"), None
        if not lines[0].startswith(_QUOTE):
            date, _, clock = lines.pop(0).rpartition(" ")
            with suppress(ValueError):
                time = datetime.strptime(f"{date or day} {clock}", f"{_DAY} {_CLOCK}").timestamp()
                day = date or day
        if lines:
            quotes.append(Quote("\n".join(line.removeprefix(_QUOTE) for line in lines), time))
    return quotes


def standing_in(texts: Iterable[str]) -> list[str]:
    """The confirmed instructions that a model which has read these texts, in this order, still has in force."""
    standing: dict[str, None] = {}
    for text in texts:
        for opening, items in _LISTS.findall(text) if STANDING_END in text else ():
            for item in items.split(_ITEM)[1:]:
                standing.pop(item, None)
                if opening.startswith(STANDING_OPENING):
                    standing[item] = None
    return list(standing)
