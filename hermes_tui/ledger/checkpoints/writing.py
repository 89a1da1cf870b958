"""Writes checkpoints, `active_session` and the daily log, for any number of conversations and processes."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ...engine.checkpoints.model import Checkpoint, Turn, active_session_bytes, checkpoint_bytes, daily_line, iso
from ...files import locked, private_file, write_atomically
from .fingerprints import fingerprint
from .folder import CheckpointFolder, is_alive, key_of, name_of, readable

_LOCK_WAIT_S = 2.0
_DAY_S = 86400


def save(folder: CheckpointFolder, state: Checkpoint) -> Checkpoint:
    checkpoint = replace(_fingerprinted(state), id=name_of(state))
    write_atomically(folder.saved / f"{checkpoint.id}.json", checkpoint_bytes(checkpoint))
    note_turn(folder, checkpoint)
    point_active_session(folder, checkpoint)
    with private_file(folder.daily / f"{iso(checkpoint.time)[:10]}.md").open("ab") as log:
        log.write(daily_line(checkpoint))
    return checkpoint


def note_turn(folder: CheckpointFolder, state: Checkpoint) -> None:
    """Record the open turn's state, so that a kill between two checkpoints, or before the first, loses nothing."""
    if state.turn is Turn.WORKING:
        write_atomically(folder.open_turn(state.conversation), checkpoint_bytes(_fingerprinted(state)))
    else:
        folder.open_turn(state.conversation).unlink(missing_ok=True)


def point_active_session(folder: CheckpointFolder, state: Checkpoint) -> None:
    """Write `active_session`.

    The file has room for one conversation. It never says `completed` while another is at work.
    """
    with locked(folder.running.with_name("active_session.lock"), _LOCK_WAIT_S):
        working = (turn for turn in folder.open_turns() if is_alive(folder.running, turn.process))
        shown = max(working, key=lambda turn: turn.time, default=state)
        last = readable(folder.ours().get(key_of(shown.conversation), [])[-1:])
        write_atomically(folder.active_session, active_session_bytes(shown, last[0].time if last else None))


def prune(folder: CheckpointFolder, now: float, keep: int, keep_days: float) -> None:
    """Delete old and surplus checkpoints.

    A file goes only if both its name and its content say that it is ours. A limit of 0 is no limit.
    """
    oldest = now - keep_days * _DAY_S if keep_days else 0
    first_kept = name_of(Checkpoint(max(oldest, 0), ""))
    for paths in folder.ours().values():
        surplus = paths[:-keep] if keep else []
        _remove_ours({*surplus, *(path for path in paths if path.name < first_kept)})
    for turn in folder.open_turns():
        if turn.time < oldest:
            folder.open_turn(turn.conversation).unlink(missing_ok=True)
    for lock in folder.running.glob("*.lock"):
        with suppress(FileNotFoundError):
            # A new one may not have been taken yet.
            if lock.stat().st_mtime < now - 60 and is_alive(folder.running, lock.stem) is False:
                lock.unlink()


def _remove_ours(paths: Iterable[Path]) -> None:
    for path in paths:
        if any(checkpoint.is_ours for checkpoint in readable([path])):
            path.unlink(missing_ok=True)


def _fingerprinted(state: Checkpoint) -> Checkpoint:
    return replace(state, fingerprints={path: fingerprint(path) for path in state.files_modified})
