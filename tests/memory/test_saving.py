"""Nothing is lost: not to a kill, a full disk, a symlink, or a write by Hermes."""

import errno
import os
import signal
import subprocess
import sys

import pytest

from hermes_tui.engine.memory.format import Target
from hermes_tui.engine.memory.threats import ThreatScan
from hermes_tui.workbench.context import open_workbench
from hermes_tui.workbench.memory.saving import StoreChangedError, plan_draft, write_reviewed
from hermes_tui.workbench.memory.stores import read_stores
from hermes_tui.workbench.memory.versions import draft_of

from .support import FACTS, add, batch, remove, swap

MOVE_AND_DIE = """
import os, pathlib, signal, sys
from tests.memory.test_saving import plan_to_move, write_reviewed

home, renames = pathlib.Path(sys.argv[1]), iter(range(int(sys.argv[2]), -1, -1))
rename = os.replace

def rename_or_die(*paths):
    if not next(renames):
        os.kill(os.getpid(), signal.SIGKILL)
    rename(*paths)

os.replace = rename_or_die
write_reviewed(*plan_to_move(home))
"""


def plan_to_move(path):
    bench = open_workbench(path)
    stores = read_stores(bench)
    draft = draft_of(stores)
    return bench, plan_draft(draft.transfer(draft.slots_of(Target.MEMORY)[0].key), stores, ThreatScan())


@pytest.mark.parametrize("renames", [0, 1])
def test_a_kill_in_mid_save_loses_nothing(home, memory, renames, request):
    child = subprocess.run([sys.executable, "-c", MOVE_AND_DIE, home.path, str(renames)], cwd=request.config.rootpath)
    assert child.returncode == -signal.SIGKILL
    assert home.entries() == FACTS
    assert len(home.entries("USER.md")) == 1 + renames
    ours = [version for version in memory("log", "--json").json["versions"] if version["source"] == "hermes-tui"]
    assert len(ours) == renames
    assert memory("undo").code == (0 if renames else 1)
    assert (home.entries(), home.entries("USER.md")) == (FACTS, ("Prefers metric units.",))


def test_a_disk_that_fills_between_two_files_leaves_both_as_they_were(home, memory, monkeypatch):
    flushes = iter([None, OSError(errno.ENOSPC, "No space left on device"), None])

    def flush(descriptor):
        if error := next(flushes):
            raise error

    monkeypatch.setattr(os, "fsync", flush)
    with pytest.raises(OSError, match="No space"):
        write_reviewed(*plan_to_move(home.path))
    assert (home.entries(), home.entries("USER.md")) == (FACTS, ("Prefers metric units.",))
    assert not list(home.file().parent.glob("*.tmp"))
    assert "nothing to undo" in memory("undo").err


def test_nothing_is_written_when_the_old_version_cannot_be_kept(home, memory):
    import resource

    command = [sys.executable, "-m", "hermes_tui", "--home", home.path, "memory", "apply", "-"]
    child = subprocess.run(
        command,
        input=batch(remove("kiln")),
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
    )
    assert child.returncode == 2 and "free space" in child.stderr and "Traceback" not in child.stderr
    assert home.entries() == FACTS
    assert memory("apply", "-", stdin=batch(remove("kiln"))).code == 0


def test_a_symlink_and_the_mode_of_its_file_are_kept(home, memory, tmp_path):
    real = home.file().rename(tmp_path / "synced.md")
    real.chmod(0o640)
    home.file().symlink_to(real)
    memory("apply", "-", stdin=batch(remove("kiln")))
    assert home.file().is_symlink() and "kiln" not in real.read_text() and real.stat().st_mode & 0o777 == 0o640
    memory("undo")
    assert home.file().is_symlink() and home.entries() == FACTS


def test_a_reviewed_diff_is_not_written_over_a_newer_file(home):
    bench, plan = plan_to_move(home.path)
    home.put(*FACTS, "From Hermes.")
    with pytest.raises(StoreChangedError):
        write_reviewed(bench, plan)
    assert (len(home.entries()), len(home.entries("USER.md"))) == (4, 1)


def test_undo_goes_back_byte_for_byte_one_save_at_a_time(home, memory):
    home.file().write_bytes(original := b"One.\r\n\xc2\xa7\r\nTwo.\r\n")
    memory("apply", "-", stdin=batch(remove("One")))
    memory("apply", "-", stdin=batch(add("Three.")))
    memory("undo")
    assert home.entries() == ("Two.",)
    memory("undo")
    assert home.file().read_bytes() == original
    assert memory("undo").code == 1


def test_undo_keeps_what_hermes_wrote_since(home, memory):
    memory("apply", "-", stdin=batch(remove("kiln"), swap("Shelves", "Shelves hold 60 kg at most."), add("Ours.")))
    home.put(*home.entries(), "From Hermes.")
    assert "changes are kept" in memory("undo").out
    assert home.entries() == (*FACTS, "From Hermes.")


def test_undoing_the_first_write_removes_the_file_again(home, memory):
    home.file().unlink()
    memory("apply", "-", stdin=batch(add("First.")))
    assert home.entries() == ("First.",)
    memory("undo")
    assert not home.file().exists()


def test_a_damaged_version_store_stops_writes_but_not_reading(home, memory):
    home.builder.file("hermes-tui/memory.db", "not a database" * 100)
    assert "memory.db is damaged" in memory("show").out
    refused = memory("apply", "-", stdin=batch(remove("kiln")))
    assert refused.code == 2 and "Move it aside" in refused.err and home.entries() == FACTS
