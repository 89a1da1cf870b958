"""What a write does besides changing the stores. Each is recorded with the write, so that one undo takes all back."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ...engine.config_edits import SetValue
from ...engine.errors import RefusedError
from ...engine.memory.format import LIMIT_KEYS, Target
from ...files import private_folder
from ...hermes.memory_files import pending_folder
from ...storage.memory import EffectRecord
from ..context import Workbench
from ..rules_file import Append, appends, undo_append, write_append

APPROVED, REJECTED = "approved", "rejected"
"""Also the folders of ours in which such records are kept."""


@dataclass(frozen=True)
class MoveOut:
    """Puts a fact in a rules file or a skill."""

    append: Append
    fact: str

    @property
    def summary(self) -> str:
        return f"moved to {'/'.join(self.append.path.parts[-2:])}"

    def preview(self, reveal: bool) -> str:
        return self.append.diff(reveal)

    def carry_out(self, workbench: Workbench) -> EffectRecord | None:
        if not (record := write_append(workbench, self.append, "memory")):
            return None
        return EffectRecord("append", str(record.number), f"The moved text leaves {record.path} again.")


@dataclass(frozen=True)
class SetLimit:
    """Changes a store's limit in config.yaml."""

    target: Target
    before: int
    limit: int

    @property
    def summary(self) -> str:
        return f"{self.target.file_name} limit {self.limit:,}"

    def preview(self, reveal: bool) -> str:
        key = LIMIT_KEYS[self.target]
        return f"+++ config.yaml\n memory:\n-  {key}: {self.before}\n+  {key}: {self.limit}"

    def carry_out(self, workbench: Workbench) -> EffectRecord | None:
        from ..config_edits import apply_staged, config_changes, stage_edits

        edit = SetValue(("memory", LIMIT_KEYS[self.target]), self.limit)
        if not apply_staged(workbench, stage_edits(workbench, [edit], f"memory: {self.summary}")):
            return None
        undoing = f"The limit of {self.target.file_name} goes back to {self.before:,}, unless it has changed since."
        return EffectRecord("config", str(config_changes(workbench)[0].number), undoing)


@dataclass(frozen=True)
class Settle:
    """Takes a pending write out of Hermes' queue, and keeps its record."""

    path: Path
    outcome: str
    """APPROVED or REJECTED."""

    @property
    def summary(self) -> str:
        return self.outcome

    def preview(self, reveal: bool) -> str:
        return f"Pending write {self.path.stem} is {self.outcome}, and leaves the queue."

    def carry_out(self, workbench: Workbench) -> EffectRecord | None:
        try:
            _move(self.path, workbench.home.our_folder / self.outcome)
        except FileNotFoundError:
            return None
        return EffectRecord(self.outcome, self.path.name, f"Pending write {self.path.stem} waits for approval again.")


@dataclass(frozen=True)
class Reverse:
    """Takes back an effect. What has been changed by others since then is left as it is."""

    record: EffectRecord

    @property
    def summary(self) -> str:
        return {"append": "move taken back", "config": "limit restored"}.get(self.record.kind, "queued again")

    def preview(self, reveal: bool) -> str:
        return self.record.undoing

    def carry_out(self, workbench: Workbench) -> EffectRecord:
        kind, name = self.record.kind, self.record.name
        if kind == "append":
            for record in (each for each in appends(workbench) if str(each.number) == name):
                undo_append(workbench, record)
        elif kind == "config":
            _undo_config_change(workbench, name)
        elif kind in (APPROVED, REJECTED):
            with suppress(FileNotFoundError):
                _move(workbench.home.our_folder / kind / Path(name).name, pending_folder(workbench.home))
        return EffectRecord("undo", name, "")


Effect = MoveOut | SetLimit | Settle | Reverse


def _move(path: Path, folder: Path) -> None:
    import shutil  # slow to import

    shutil.move(path, private_folder(folder) / path.name)


def _undo_config_change(workbench: Workbench, number: str) -> None:
    from ..config_edits import StagedConfig, apply_staged, config_changes, text_without

    for change in (each for each in config_changes(workbench) if str(each.number) == number and not each.undone):
        text = workbench.config().text
        try:
            restored = text_without(workbench, change, text)
        except RefusedError:
            continue
        apply_staged(workbench, StagedConfig(f"Undo: {change.title}", text, restored, change))
