"""What the installed Hermes last said about this home, for readers that cannot wait for it to be asked.

The probe's own cache has to find Hermes and walk the home before it can answer. Here it takes one small file and a
`stat` of the paths that change when Hermes is updated.
"""

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .. import __version__
from ..engine.values import digest, json_object
from ..files import file_stamp, read_file, write_atomically
from .home import Home

CHECK_SCRIPT, COMPRESSOR_SCRIPT = "config_check", "compressor"
_MOST_KEPT = 12
_unwritten: dict[Path, dict[str, Any]] = {}


@dataclass(frozen=True)
class Answers:
    """The saved answers of one probe script. They hold figures and verdicts, never the user's text."""

    home: Home
    script: str
    hermes_path: Path | None = None
    """The Hermes that the user named. Another's answers are then not used."""

    @property
    def path(self) -> Path:
        return self.home.our_folder / "cache" / f"{self.script}.json"

    def to(self, question: object) -> Any:
        """The answer to a question, or None if Hermes has not been asked it since it was last updated."""
        return self._current().get(_name(question))

    def latest(self) -> Any:
        return next(reversed(self._current().values()), None)

    def stamp(self) -> object:
        return file_stamp(self.path), self.path in _unwritten and id(_unwritten[self.path])

    def keep(self, question: object, answer: object, depends_on: Iterable[Path], *, on_disk: bool) -> None:
        """Save an answer. All answers are dropped when one of the paths in `depends_on` changes."""
        stamps = {str(path): repr(file_stamp(path)) for path in depends_on}
        earlier = self._current() if self._record().get("stamps") == stamps else {}
        answers = dict([*earlier.items(), (_name(question), answer)][-_MOST_KEPT:])
        record = {"version": __version__, "named": str(self.hermes_path), "stamps": stamps, "answers": answers}
        if record == self._record():
            return
        _unwritten[self.path] = record
        if on_disk:
            with suppress(OSError):
                write_cached(self.path, json.dumps(record))
                del _unwritten[self.path]

    def _record(self) -> dict[str, Any]:
        with suppress(OSError):
            if self.path in _unwritten:
                return _unwritten[self.path]
            return json_object(read_cached(self.path))
        return {}

    def _current(self) -> dict[str, Any]:
        record = self._record()
        if record.get("version") != __version__ or (self.hermes_path and record["named"] != str(self.hermes_path)):
            return {}
        unchanged = all(repr(file_stamp(Path(path))) == stamp for path, stamp in record["stamps"].items())
        return dict(record["answers"]) if unchanged else {}


def answers_stamp(home: Home) -> object:
    """A value that changes when Hermes gives a new answer, which can change the config in force and the trigger."""
    return [Answers(home, script).stamp() for script in (CHECK_SCRIPT, COMPRESSOR_SCRIPT)]


def write_cached(path: Path, text: str) -> None:
    """Save an answer with its digest."""
    write_atomically(path, json.dumps({"text": text, "digest": digest(text)}).encode())


def read_cached(path: Path) -> str | None:
    """A saved answer, or None if it is damaged. A damaged one may still be JSON, and its readers trust its shape."""
    saved = json_object(read_file(path))
    return text if isinstance(text := saved.get("text"), str) and saved.get("digest") == digest(text) else None


def _name(question: object) -> str:
    return digest(json.dumps(question, sort_keys=True, default=str))
