"""Each conversation's spend by time and cause, kept so that it is worked out once. It holds none of the user's text."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..engine.cost.report import Booking
from ..engine.values import digest, json_object
from ..files import read_file, write_atomically

FORMAT = 3


class Booked(NamedTuple):
    """One conversation's spend."""

    stamp: str
    """A digest of the totals that were shared out. Empty if its messages have not been read."""
    bookings: list[Booking]
    results: Mapping[str, Sequence[float]]
    """For each tool's cause, the dollars and tokens of its dearest result."""
    unrecorded: Sequence[Sequence[float]] = ()
    """The time, dollars and tokens of each request that only the log has."""


def read_bookings(folder: Path) -> dict[str, Booked]:
    """What was saved. A missing or damaged file is an empty one, since all of it can be worked out again."""
    with suppress(OSError, UnicodeDecodeError):
        head, _, body = read_file(_file(folder)).decode().partition("\n")
        if json_object(head) == {"format": FORMAT, "digest": digest(body)}:
            return {
                name: Booked(stamp, [Booking(*row) for row in rows], *rest)
                for name, (stamp, rows, *rest) in json.loads(body).items()
            }
    return {}


def write_bookings(folder: Path, saved: Mapping[str, Booked]) -> None:
    body = json.dumps(saved, separators=(",", ":"))
    with suppress(OSError):
        write_atomically(_file(folder), f"{json.dumps({'format': FORMAT, 'digest': digest(body)})}\n{body}".encode())


def _file(folder: Path) -> Path:
    return folder / "cache" / "cost.jsonl"
