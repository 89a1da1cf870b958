import errno
import os
import stat

import pytest

from hermes_tui.engine.errors import BusyError
from hermes_tui.files import locked, private_file, write_atomically


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_new_files_and_folders_are_private(tmp_path):
    write_atomically(tmp_path / "a" / "b" / "note", b"text")
    private_file(tmp_path / "a" / "empty")
    assert [mode(tmp_path / name) for name in ("a", "a/b", "a/b/note", "a/empty")] == [0o700, 0o700, 0o600, 0o600]
    assert private_file(tmp_path / "a/b/note").read_bytes() == b"text"


def test_a_write_keeps_the_link_and_the_mode(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.write_bytes(b"old")
    real.chmod(0o640)
    link.symlink_to(real)
    write_atomically(link, b"new")
    assert (link.is_symlink(), real.read_bytes(), mode(real)) == (True, b"new", 0o640)


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_under_sudo_new_files_belong_to_the_owner_of_the_home(tmp_path):
    os.chown(tmp_path, 4321, 4321)
    write_atomically(tmp_path / "ours" / "note", b"text")
    private_file(tmp_path / "ours" / "lock")
    assert {path.stat().st_uid for path in tmp_path.rglob("*")} == {4321}


def test_a_full_disk_leaves_the_old_text_and_names_the_file(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    write_atomically(tmp_path / "note", b"old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"No space.*note'"):
        write_atomically(tmp_path / "note", b"new")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"note": b"old"}


def test_a_lock_excludes_others_until_it_is_left(tmp_path):
    lock = tmp_path / "note.lock"
    with locked(lock), pytest.raises(BusyError, match=r"note\.lock"), locked(lock, wait_s=0):
        pass
    with locked(lock, wait_s=0):
        assert lock.exists()
