"""The record of our changes to Mnemosyne: one plain file each, holding the whole row as it was."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from ..engine.errors import WorkbenchError
from ..engine.values import json_object
from ..files import read_file, write_atomically

FORMAT = 1


@dataclass(frozen=True)
class SavedChange:
    """One edit or deletion, with the row as it was."""

    time: float
    bank: str
    layer: str
    row: dict[str, object]
    after: str | None
    """None for a deletion."""


@dataclass(frozen=True)
class ChangeFiles:
    """The folder of numbered changes."""

    folder: Path

    def add(self, change: SavedChange) -> Path:
        path = self.folder / f"{1 + max(map(_number, self.folder.glob('[0-9]*')), default=0):04}.json"
        write_atomically(path, json.dumps({"format": FORMAT, **asdict(change)}).encode())
        return path

    def newest_first(self) -> list[Path]:
        return sorted(self.folder.glob("[0-9]*.json"), key=_number, reverse=True)

    def read(self, path: Path) -> SavedChange:
        fields = dict(json_object(read_file(path)))
        if fields.pop("format", None) != FORMAT or fields.keys() != SavedChange.__dataclass_fields__.keys():
            raise WorkbenchError(f"{path} is damaged, or from a newer hermes-tui.", "Upgrade, or move it aside.")
        return SavedChange(**fields)

    def mark_undone(self, path: Path) -> None:
        path.rename(path.with_suffix(".undone"))


def _number(path: Path) -> int:
    return int(path.stem) if path.stem.isdecimal() else 0
