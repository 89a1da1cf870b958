"""The record of our changes to config.yaml. Backups are plain files, so they can be restored without us."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from ..engine.errors import WorkbenchError
from ..engine.values import json_object
from ..files import read_file, write_atomically

FORMAT = 1
_KINDS = (("title", str), ("time", int | float), ("undoes", int | None))


@dataclass(frozen=True)
class ConfigChange:
    """One numbered change that we made to config.yaml."""

    number: int
    title: str
    time: float
    created_file: bool = False
    undoes: int | None = None
    undone: bool = False


@dataclass(frozen=True)
class ChangeRecord:
    """The folder of those changes, with the file as it was before and after each."""

    folder: Path

    def changes(self) -> list[ConfigChange]:
        """Every recorded change, newest first."""
        written = [self._read(path) for path in self.folder.glob("*.json") if path.stem.isdecimal()]
        undone = {change.undoes for change in written}
        marked = (ConfigChange(**{**asdict(change), "undone": change.number in undone}) for change in written)
        return sorted(marked, key=lambda change: -change.number)

    def next_number(self) -> int:
        return 1 + max((int(path.stem) for path in self.folder.glob("*.json") if path.stem.isdecimal()), default=0)

    def add(self, change: ConfigChange, before: str, after: str) -> None:
        write_atomically(self.backup(change), before.encode())
        write_atomically(self._file(change, "after.yaml"), after.encode())
        fields = {name: value for name, value in asdict(change).items() if name != "undone"}
        write_atomically(self._file(change, "json"), json.dumps({"format": FORMAT, **fields}).encode())

    def forget(self, change: ConfigChange) -> None:
        for ending in ("json", "before.yaml", "after.yaml"):
            self._file(change, ending).unlink(missing_ok=True)

    def backup(self, change: ConfigChange) -> Path:
        return self._file(change, "before.yaml")

    def texts(self, change: ConfigChange) -> tuple[str, str]:
        return _text_of(self.backup(change)), _text_of(self._file(change, "after.yaml"))

    def _file(self, change: ConfigChange, ending: str) -> Path:
        return self.folder / f"{change.number:04}.{ending}"

    def _read(self, path: Path) -> ConfigChange:
        fields = json_object(read_file(path))
        if fields.get("format") != FORMAT or not all(isinstance(fields.get(key), kind) for key, kind in _KINDS):
            raise _damaged(path)
        created = bool(fields.get("created_file"))
        return ConfigChange(int(path.stem), str(fields["title"]), fields["time"], created, fields.get("undoes"))


def _text_of(path: Path) -> str:
    try:
        return read_file(path).decode()
    except UnicodeDecodeError as error:
        raise _damaged(path) from error


def _damaged(path: Path) -> WorkbenchError:
    return WorkbenchError(f"{path} is damaged, or from a newer hermes-tui.", "Upgrade, or move it aside.")
