"""Changes to config.yaml: staged, shown as a diff, written atomically with a backup, and undone."""

import difflib
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ..engine.config_edits import ConfigEdit, DropShadowed, edits_between, reverted
from ..engine.errors import RefusedError
from ..files import locked, write_atomically
from ..hermes.config import Config, parse_config
from ..hermes.yaml_edit import edit_yaml, parses_to
from ..hermes.yaml_secrets import masked_lines
from ..hermes.yaml_text import DuplicateKeyError
from ..storage.config_changes import ChangeRecord, ConfigChange
from .context import Workbench


@dataclass(frozen=True)
class StagedConfig:
    """A change to config.yaml that has not been written yet."""

    title: str
    before: str
    after: str
    undoes: ConfigChange | None = None

    @property
    def changed(self) -> bool:
        return self.before != self.after

    def diff(self, reveal: bool = False) -> str:
        texts = [text.removeprefix("\ufeff") for text in (self.before, self.after)]
        lines = [text.splitlines() for text in texts]
        before, after = lines if reveal else map(masked_lines, texts)
        rows = []
        for hunk in difflib.SequenceMatcher(None, lines[0], lines[1]).get_grouped_opcodes(2):
            (_, old_start, _, new_start, _), (_, _, old_end, _, new_end) = hunk[0], hunk[-1]
            rows.append(f"@@ -{_line_range(old_start, old_end)} +{_line_range(new_start, new_end)} @@")
            for tag, old_start, old_end, new_start, new_end in hunk:
                rows += [f"{' ' if tag == 'equal' else '-'}{line}" for line in before[old_start:old_end]]
                rows += [f"+{line}" for line in after[new_start:new_end] if tag != "equal"]
        return "\n".join(["--- config.yaml", "+++ config.yaml", *rows] if rows else [])


def _line_range(start: int, end: int) -> str:
    """A range of lines, as a unified diff writes it."""
    return str(end) if end == start + 1 else f"{start + (end > start)},{end - start}"


def stage_edits(workbench: Workbench, edits: Iterable[ConfigEdit], title: str) -> StagedConfig:
    edits = list(edits)
    # Any other change to a file that Hermes rejects would seem to be in force, and not be.
    before = _valid_config(workbench, repairing=any(isinstance(edit, DropShadowed) for edit in edits)).text
    return StagedConfig(title, before, edit_yaml(before, edits))


def stage_undo(workbench: Workbench, title_prefix: str = "") -> StagedConfig:
    """Take back the newest change that is still in force. Other edits made since then stay."""
    candidates = (c for c in config_changes(workbench) if not c.undone and c.title.startswith(title_prefix))
    if (change := next(candidates, None)) is None:
        raise RefusedError("There is no change to config.yaml to undo.")
    current = _valid_config(workbench).text
    return StagedConfig(f"Undo: {change.title}", current, text_without(workbench, change, current), change)


def texts_of(workbench: Workbench, change: ConfigChange) -> tuple[str, str]:
    """config.yaml before and after a change."""
    return _record(workbench).texts(change)


def text_without(workbench: Workbench, change: ConfigChange, text: str) -> str:
    record, current = _record(workbench), parse_config(text)
    before, after = record.texts(change)
    try:
        wanted = reverted(parse_config(before).data, parse_config(after).data, current.data)
    except RefusedError as error:
        raise RefusedError(error.message, f"The file from before is {record.backup(change)}.") from error
    restored = _with_lines_restored(before, after, text)
    return restored if parses_to(restored, wanted) else edit_yaml(text, edits_between(current.data, wanted))


def apply_staged(workbench: Workbench, staged: StagedConfig) -> Path | None:
    """Write a staged change. Returns the backup, or None if there was nothing to write."""
    workbench.require_writable()
    if not staged.changed and not staged.undoes:
        return None
    path, record = workbench.home.config_file, _record(workbench)
    if path.exists() and not os.access(path, os.W_OK):
        raise RefusedError(f"{path} is read-only.", "Nothing was written. Change it where it is managed.")
    with locked(record.folder / "lock"):
        undoes = staged.undoes.number if staged.undoes else None
        change = ConfigChange(record.next_number(), staged.title, workbench.now(), not path.exists(), undoes)
        record.add(change, staged.before, staged.after)
        try:
            # Hermes takes no lock on this file, so look as late as possible.
            if _valid_config(workbench).text != staged.before:
                raise RefusedError("config.yaml changed after the diff was made.", "Nothing was written; try again.")
            if staged.undoes and staged.undoes.created_file and not staged.after:
                path.resolve().unlink(missing_ok=True)
            else:
                write_atomically(path, staged.after.encode())
        except (RefusedError, OSError):
            record.forget(change)
            raise
    return record.backup(change)


def config_changes(workbench: Workbench) -> list[ConfigChange]:
    """Our changes to config.yaml, newest first. An undo is not listed itself: it marks the change that it took back."""
    return [change for change in _record(workbench).changes() if change.undoes is None]


def _record(workbench: Workbench) -> ChangeRecord:
    return ChangeRecord(workbench.home.our_folder / "config-changes")


def _valid_config(workbench: Workbench, repairing: bool = True) -> Config:
    config = workbench.config()
    if config.error and not (repairing and isinstance(config.error, DuplicateKeyError)):
        raise RefusedError(config.error.message, f"Nothing was written. {config.error.hint}")
    return config


def _with_lines_restored(before: str, after: str, current: str) -> str:
    """Put back the very lines, comments and all, wherever ours still stand. The caller checks the result."""
    if current == after:
        return before
    old, ours, now = (text.splitlines(keepends=True) for text in (before, after, current))
    blocks = difflib.SequenceMatcher(None, ours, now, autojunk=False).get_matching_blocks()
    moved_to = {start + offset: place + offset for start, place, size in blocks for offset in range(size)}
    for tag, start, end, old_start, old_end in difflib.SequenceMatcher(None, ours, old, False).get_opcodes()[::-1]:
        place = moved_to.get(start) if end > start else moved_to.get(start - 1, -1) + 1
        if tag != "equal" and place is not None and now[place : place + end - start] == ours[start:end]:
            now[place : place + end - start] = old[old_start:old_end]
    return "".join(now)
