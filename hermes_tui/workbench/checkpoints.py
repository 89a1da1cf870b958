"""Checkpoints: listing them, judging what was abandoned, and the brief to resume from."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from ..engine.checkpoints.brief import FileChange, masked, resume_brief
from ..engine.checkpoints.model import Checkpoint, Turn
from ..engine.checkpoints.reading import read_active_session
from ..engine.checkpoints.status import QUIET_MINUTES, Liveness, WorkStatus, work_status
from ..engine.errors import WorkbenchError, explain
from ..engine.secrets.masking import withhold_credentials
from ..engine.values import digest
from ..files import private_file
from ..hermes.store.activity import last_row
from ..hermes.store.sessions import lineage_of, session_by_id
from ..ledger.checkpoints.fingerprints import change_since
from ..ledger.checkpoints.folder import CheckpointFolder, bytes_of, is_alive, load
from .context import Workbench

HOW_TO_START = "Run `hermes-tui plugin enable checkpoints` to have Hermes write them."


@dataclass(frozen=True)
class Work:
    """One conversation, as far as it got."""

    saved: Checkpoint
    """Its last checkpoint, or `latest` if it has none."""
    latest: Checkpoint
    status: WorkStatus
    why: str


@dataclass(frozen=True)
class Unreadable:
    path: Path
    reason: str


@dataclass(frozen=True)
class CheckpointListing:
    """A home's checkpoints and the work that they record, newest first, and not masked."""

    checkpoints: tuple[Checkpoint, ...]
    work: tuple[Work, ...]
    unreadable: tuple[Unreadable, ...]

    @property
    def abandoned(self) -> list[Work]:
        return [work for work in self.work if work.status is WorkStatus.ABANDONED]


@dataclass(frozen=True)
class Resumption:
    checkpoint: Checkpoint
    status: WorkStatus
    why: str
    changes: Mapping[str, FileChange]
    brief: str


def list_checkpoints(
    workbench: Workbench, *, every: bool = True, quiet_minutes: float = QUIET_MINUTES
) -> CheckpointListing:
    """Read the checkpoints, and judge each conversation's work.

    Without `every`, only the last of each conversation's own checkpoints is read.
    """
    folder = CheckpointFolder(workbench.home.path)
    unreadable: list[Unreadable] = []
    # First, because a turn that ends meanwhile writes its checkpoint before it closes.
    turns = folder.open_turns()
    found = []
    for paths in (*folder.ours().values(), *([path] for path in folder.others())):
        for path in reversed(paths):
            with _noting_unreadable(path, unreadable):
                found.append(load(path))
                if not every:
                    break
    found.sort(key=_time_order)
    saved = {checkpoint.conversation: checkpoint for checkpoint in found}
    latest = {state.conversation: state for state in sorted([*turns, *found], key=lambda state: state.time)}
    with _noting_unreadable(folder.active_session, unreadable):
        _apply_active_session(
            read_active_session(bytes_of(folder.active_session), folder.active_session.stat().st_mtime), latest
        )
    resumed = {name: state.time for state in sorted(latest.values(), key=_time_order) for name in state.resumes}
    work = (
        _with_status(workbench, saved.get(name, state), state, resumed.get(name, 0), quiet_minutes)
        for name, state in latest.items()
    )
    newest = sorted(work, key=lambda each: _time_order(each.latest), reverse=True)
    return CheckpointListing(tuple(reversed(found)), tuple(newest), tuple(unreadable))


def find(workbench: Workbench, name: str | None, *, abandoned_first: bool = False) -> Work:
    """The work that a name stands for. `name` is a checkpoint, a session, the start of either, or a file."""
    if name and (Path(name).name != name or name.lower().endswith(".json")) and Path(name).exists():
        try:
            checkpoint = load(Path(name))
        except WorkbenchError as error:
            raise WorkbenchError(f"{name} cannot be read.", str(error)) from error
        return _with_status(workbench, checkpoint, checkpoint, 0, QUIET_MINUTES)
    found = list_checkpoints(workbench)
    if name:
        return _named(found, name.removesuffix(".json"))
    if candidates := (abandoned_first and found.abandoned) or found.work:
        return candidates[0]
    raise _not_found(found.unreadable, "There are no checkpoints.", HOW_TO_START)


def resume(workbench: Workbench, name: str | None, *, reveal: bool = False) -> Resumption:
    work = find(workbench, name, abandoned_first=True)
    hide: Callable[[str], str] = str if reveal else withhold_credentials
    saved, latest = work.saved, masked(work.latest, hide)
    changes = {hide(path): change_since(saved, path) for path in work.latest.files_modified}
    return Resumption(
        replace(latest, id=saved.id), work.status, work.why, changes, resume_brief(saved, latest, changes)
    )


def dismiss(workbench: Workbench, name: str) -> Work:
    """Stop reporting some work as abandoned.

    It counts as abandoned again only if the conversation goes on and is interrupted anew.
    """
    workbench.require_writable()
    work = find(workbench, name)
    private_file(_dismissal(workbench, work.latest))
    return work


def checkpoints_of(workbench: Workbench, found: CheckpointListing, session_ids: list[str]) -> list[Checkpoint]:
    """The checkpoints of one conversation, given its sessions from the first on."""
    others = [c for c in found.checkpoints if not c.is_ours and c.session_id in session_ids]
    return [*CheckpointFolder(workbench.home.path).of(session_ids[0]), *others]


def _time_order(checkpoint: Checkpoint) -> tuple[float, int, str]:
    return checkpoint.time, checkpoint.tool_count or 0, checkpoint.id


@contextmanager
def _noting_unreadable(path: Path, unreadable: list[Unreadable]) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        return
    except (OSError, WorkbenchError) as error:
        unreadable.append(Unreadable(path, explain(error).message))


def _apply_active_session(marker: Checkpoint, latest: dict[str, Checkpoint]) -> None:
    """Add the status in `active_session` to `latest`. Other writers keep it only there."""
    known = next((state for state in latest.values() if marker.session_id in (state.session_id, state.origin_id)), None)
    if known is None:
        latest[marker.conversation] = marker
    elif not known.is_ours and (known.turn is None or marker.time >= known.time):
        latest[known.conversation] = replace(known, turn=marker.turn, time=max(known.time, marker.time))


def _with_status(workbench: Workbench, saved: Checkpoint, latest: Checkpoint, resumed: float, quiet: float) -> Work:
    liveness = Liveness() if latest.turn is Turn.ANSWERED else _liveness(workbench, latest)
    status, why = work_status(latest, liveness, workbench.now(), quiet)
    if status is WorkStatus.ABANDONED and resumed > latest.time:
        status, why = WorkStatus.RESUMED, "Its brief was given to another conversation."
    elif status is WorkStatus.ABANDONED and _dismissal(workbench, latest).exists():
        status = WorkStatus.DISMISSED
    return Work(saved, latest, status, why)


def _liveness(workbench: Workbench, state: Checkpoint) -> Liveness:
    alive = is_alive(CheckpointFolder(workbench.home.path).running, state.process)
    # The checkpoint stands on its own where the store cannot be read.
    with suppress(WorkbenchError, UnicodeError):
        if not alive and (session := session_by_id(workbench.store, state.session_id)):
            return Liveness(alive, *last_row(workbench.store, lineage_of(workbench.store, session)[-1].id))
    return Liveness(alive)


def _dismissal(workbench: Workbench, state: Checkpoint) -> Path:
    return workbench.home.our_folder / "dismissed" / digest(f"{state.conversation} {state.time}")


def _named(found: CheckpointListing, name: str) -> Work:
    by_conversation = {work.latest.conversation: work for work in found.work}
    states = [*found.checkpoints, *(work.latest for work in found.work)]
    for matches in (str.__eq__, str.startswith):
        sessions = {s.conversation for s in states if matches(s.session_id, name) or matches(s.conversation, name)}
        files = {s.id: s for s in reversed(states) if matches(s.id, name)}
        if len(sessions) == 1:
            return by_conversation[sessions.pop()]
        if len(files) == 1 and not sessions:
            checkpoint = files.popitem()[1]
            work = by_conversation[checkpoint.conversation]
            return work if checkpoint == work.saved else replace(work, saved=checkpoint, latest=checkpoint)
        if sessions or files:
            raise WorkbenchError(f"More than one checkpoint or session starts with {name!r}.", "Give more of the id.")
    broken = (file for file in found.unreadable if file.path.stem == name)
    raise _not_found(broken, f"There is no checkpoint or session {name!r}.", "`hermes-tui checkpoint list` names them.")


def _not_found(unreadable: Iterable[Unreadable], message: str, hint: str) -> WorkbenchError:
    if file := next(iter(unreadable), None):
        return WorkbenchError(f"{file.path} cannot be read.", file.reason)
    return WorkbenchError(message, hint)
