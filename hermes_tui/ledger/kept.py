"""The words that the user has confirmed as a conversation's standing instructions. The app writes, the plugin reads.

Each conversation has a JSON file. A table would change the ledger's format, which older copies of the plugin refuse.
"""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

from ..engine.errors import WorkbenchError
from ..engine.values import digest, json_object
from ..files import locked, our_folder, private_folder, read_file, write_atomically

FORMAT = 1


@dataclass(frozen=True, slots=True)
class KeptWords:
    """One standing instruction."""

    row_id: int
    """The message in which the user first said it."""
    text: str
    time: float
    """When it was kept."""


def kept_folder(home: Path) -> Path:
    return our_folder(home) / "kept"


def read_kept(home: Path, conversation_id: str) -> list[KeptWords]:
    """In the order in which they were said. `conversation_id` is the id of the conversation's first session."""
    path = _file(home, conversation_id)
    try:
        stored = json_object(read_file(path))
    except (FileNotFoundError, NotADirectoryError):
        return []
    if isinstance(stored.get("format"), int) and stored["format"] > FORMAT:
        raise WorkbenchError(f"{path} was written by a newer hermes-tui.", "Upgrade hermes-tui and its plugin.")
    try:
        return [KeptWords(int(each["row_id"]), each["text"].strip(), float(each["time"])) for each in stored["kept"]]
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise WorkbenchError(f"{path} is damaged.", "Move it away, and keep those words again.") from error


def change_kept(home: Path, conversation_id: str, change: Callable[[list[KeptWords]], list[KeptWords]]) -> None:
    """Replace a conversation's kept words. The file stays when none is left, so that the plugin withdraws them."""
    with locked(private_folder(kept_folder(home)) / ".lock"):
        kept = sorted(change(read_kept(home, conversation_id)), key=lambda each: each.row_id)
        stored = {"format": FORMAT, "conversation": conversation_id, "kept": [*map(asdict, kept)]}
        write_atomically(_file(home, conversation_id), json.dumps(stored, indent=1).encode())


def _file(home: Path, conversation_id: str) -> Path:
    # A session's id can hold any character.
    return kept_folder(home) / f"{digest(conversation_id)}.json"
