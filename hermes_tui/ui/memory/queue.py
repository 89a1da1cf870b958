"""The review of pending writes: each is shown as a diff, and one key approves or rejects it."""

from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.content import Content

from ...engine.display import duration, plural
from ...engine.errors import WorkbenchError
from ...engine.memory.threats import ThreatScan
from ...workbench.context import Workbench
from ...workbench.memory.proposals import Pending
from ...workbench.memory.queue import Queue, QueuedWrite, WriteState, approve, read_queue, reject, undo_decision
from ..background import Background
from ..dialogs import Reader, RevealingDialog
from ..keys import key
from ..text import Part, dotted, lines, styled
from ..widgets.row_list import Column, RowList
from ..widgets.text_view import TextView
from .wording import Wording, key_hints

_COLOURS = {WriteState.READY: "$success", WriteState.BLOCKED: "$warning", WriteState.DEAD: "$error"}
_COLUMNS = (Column("age", 4, right=True), Column("state", 7), Column("file", 6, needs=70), Column("change"))


class QueueScreen(RevealingDialog[Pending]):
    """A decision is written at once, and the list shows its result before that. It closes with a write to edit."""

    BINDINGS: ClassVar[list[BindingType]] = [
        key("a", "queue.approve", "approve", "Make this change now"),
        key("d,delete", "queue.reject", "reject", "Take it out of the queue, and change nothing"),
        key("D", "queue.reject_dead", "reject dead", "Reject every write that can never be approved"),
        key("u", "queue.undo", "undo", "Take back the last decision"),
        key("e", "queue.edit", "edit", "Change it in the batch editor first"),
    ]
    LARGE = True

    def __init__(self, workbench: Workbench, queue: Queue, writer: Background) -> None:
        """`writer` outlives this screen, so a write that fails after it has closed is still reported."""
        super().__init__("Waiting for approval")
        self._workbench, self._queue, self._writer = workbench, queue, writer
        self._decisions: deque[Callable[[], object]] = deque()
        self._unfinished = 0
        self._list: RowList[QueuedWrite] = RowList(
            _COLUMNS,
            self._cells,
            key=lambda write: write.pending.id,
            empty="u takes a decision back, and esc closes this.",
        )
        self._detail = TextView(classes="box")

    def compose_body(self) -> ComposeResult:
        yield self._list
        yield self._detail

    def on_mount(self) -> None:
        self._show(self._queue)
        self._read(None)

    def _read(self, known: ThreatScan | None) -> None:
        self.background.load("queue", partial(read_queue, self._workbench, known), self._show)

    def reload(self) -> None:
        self._show(self._queue)

    def _show(self, queue: Queue, cursor: int | None = None) -> None:
        self._queue, dead = queue, len(queue.dead)
        waiting = plural(len(queue.writes), "write waits", "writes wait") if queue.writes else "Nothing waits"
        writing = (f"writing {self._unfinished}…", "$warning") if self._unfinished else None
        self.frame.border_title = dotted(f"{waiting} for approval", f"{dead} dead" if dead else None, writing)
        self.frame.border_subtitle = key_hints(("D", "reject the dead")) if dead else None
        self._list.show(queue.writes, cursor)
        self._show_detail()

    def _cells(self, write: QueuedWrite) -> list[Part]:
        pending, wording = write.pending, Wording(self.shell.revealed)
        age = "?" if pending.time is None else duration(int(self._workbench.now() - pending.time))
        group = [each.pending for each in self._queue.writes if write.group and each.group == write.group]
        brace = "" if not group else "┌ " if pending is group[0] else "└ " if pending is group[-1] else "├ "
        what = wording.gist(write.checked) if write.checked else styled(wording.line(write.reason))
        store = pending.batch.target.name if pending.batch else ""
        return [
            (age, "$muted"),
            (write.state, _COLOURS[write.state]),
            (store, "$muted"),
            styled((brace, "$accent"), what),
        ]

    @on(RowList.Highlighted)
    def _show_detail(self) -> None:
        write = self._list.selected
        rivals = f"one of {write.group_size} for this entry" if write and write.group else None
        self._detail.border_title = dotted(f"Write {write.pending.id}", rivals) if write else None
        self._detail.display = write is not None
        self._detail.show(self._diff(write) if write else "")
        self.refresh_bindings()

    def _diff(self, write: QueuedWrite) -> Content:
        wording = Wording(self.shell.revealed)
        why = [styled((f"{write.state.capitalize()}  ", f"bold {_COLOURS[write.state]}"), wording.line(write.reason))]
        if not write.checked:
            return lines(*why)
        lost = wording.losses(self._queue.lost_by(write))
        return lines(*(why if write.reason else ()), *wording.proposed(write.checked), *lost)

    @on(RowList.Opened)
    def _open(self, event: RowList.Opened[QueuedWrite]) -> None:
        self.app.push_screen(Reader(f"Pending write {event.row.pending.id}", self._diff(event.row)))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        write = self._list.selected
        applies = {"approve": write, "reject": write, "edit": write and write.checked, "reject_dead": self._queue.dead}
        return bool(applies.get(action, True))

    def action_approve(self) -> None:
        write = self._list.rows[self._list.cursor]
        if write.state is WriteState.READY:
            self._decide(partial(approve, self._workbench, write), [write], approved=True)
        else:
            self.notify(f"{Wording(self.shell.revealed).line(write.reason)} d rejects it.", severity="warning")

    def action_reject(self) -> None:
        self._reject([self._list.rows[self._list.cursor]])

    def action_reject_dead(self) -> None:
        self._reject(self._queue.dead)

    def _reject(self, writes: Sequence[QueuedWrite]) -> None:
        self._decide(partial(reject, self._workbench, [write.pending for write in writes]), writes)

    def action_undo(self) -> None:
        self._decide(partial(undo_decision, self._workbench), [])

    def action_edit(self) -> None:
        self.close(self._list.rows[self._list.cursor].pending)

    def _decide(self, work: Callable[[], object], settled: Sequence[QueuedWrite], *, approved: bool = False) -> None:
        self.background.cancel("queue")
        # The cursor stays with the writes that were below it, though those may have moved.
        later = [write.pending for write in self._list.rows[self._list.cursor :] if write not in settled]
        queue = self._queue.after(settled, approved=approved)
        alive = [at for at, write in enumerate(queue.writes) if write.pending in later]
        self._unfinished += 1
        self._show(queue, min(alive, default=0))
        self._decisions.append(work)
        self._writer.write(self._make_oldest_decision, self._finished, self._failed)

    def _make_oldest_decision(self) -> None:
        """Threads take their turns in any order, so each turn makes the oldest decision that is left."""
        try:
            if self._decisions:
                self._decisions.popleft()()
        except WorkbenchError:
            # The later ones counted on this one: the rivals of a write that failed are not dead after all.
            self._decisions.clear()
            raise

    def _finished(self, _: object = None) -> None:
        self._unfinished -= 1
        if self.is_attached:
            self.reload()
            if not self._unfinished:
                self._read(self._queue.scan)

    def _failed(self, error: WorkbenchError) -> None:
        later = " The decisions after it were not made." if self._unfinished > 1 else ""
        self.app.notify(f"{error}{later}", title="Not written", severity="error", timeout=15)
        self._finished()
