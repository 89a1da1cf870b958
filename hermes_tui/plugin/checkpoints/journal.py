"""What one conversation has done so far, and when that is written down."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ...engine.checkpoints import progress
from ...engine.checkpoints.brief import pasted_task, resumed_in
from ...engine.checkpoints.model import Checkpoint, Turn
from ...engine.conversation.messages import Message, message_from_dict
from ...engine.plugin_settings import PluginSettings
from ...ledger.checkpoints import writing
from ...ledger.checkpoints.fingerprints import touched_between
from ...ledger.checkpoints.folder import CheckpointFolder, hold_process_lock, readable
from .. import host


class CheckpointState:
    """One conversation's state. Its methods run on the writing thread."""

    def __init__(self, folder: CheckpointFolder, state: Checkpoint, settings: PluginSettings) -> None:
        self.folder, self.state, self._settings = folder, state, settings
        self._session_id = state.session_id
        self._context_tokens: int | None = None
        self.reply = ""
        self._shell_folder = state.folder

    def follow(self, session_id: str, context_tokens: int | None) -> None:
        self._session_id, self._context_tokens = session_id, context_tokens

    def catch_up(self, history: Sequence[host.Row] = ()) -> None:
        """Take up the state on disk if it is newer, or else rebuild it from the history.

        Another process may have had the conversation since we last did.
        """
        name = self.state.conversation
        known = [*self.folder.of(name)[-1:], *readable([self.folder.open_turn(name)])]
        last = max(known, key=lambda state: state.time, default=None)
        if last and last.time > self.state.time + 0.001:
            turn = Turn.ANSWERED if last.turn is Turn.ANSWERED else Turn.CUT_SHORT
            self.state = replace(last, folder=self.state.folder, turn=turn)
        elif not self.state.time:
            self.state = progress.replayed(self.state, [message_from_dict(row) for row in history])

    def begin(self, request: str, history: Sequence[host.Row], platform: str) -> None:
        self.catch_up(history)
        state = progress.after_request(self.state, Message("user", pasted_task(request) or request))
        resumes = tuple(dict.fromkeys((*state.resumes, *resumed_in(request))))
        self.state, self.reply = replace(state, turn=Turn.WORKING, platform=platform, resumes=resumes), ""
        writing.note_turn(self.folder, self._stamped("turn"))
        writing.point_active_session(self.folder, self.state)

    def take(self, tool: str, arguments: Mapping[str, Any], result: str, span: tuple[float, float]) -> None:
        self.state = progress.after_call(self.state, tool, arguments, result)
        if tool == "terminal":
            start = str(arguments.get("workdir") or self._shell_folder)
            named, end = progress.paths_named(str(arguments.get("command")), start)
            self._shell_folder = self._shell_folder if arguments.get("workdir") else end
            self.state = progress.with_files(self.state, (path for path in named if touched_between(path, *span)))

    def count(self) -> None:
        self.state = progress.counted(self.state)
        every = self._settings.checkpoint_every
        if every and (self.state.tool_count or 0) % every == 0:
            self.save("interval")
        else:
            writing.note_turn(self.folder, self._stamped("turn"))

    def end(self, turn: Turn) -> None:
        self.state = replace(self.state, turn=turn)
        self.save("end")

    def save(self, reason: str, note: str = "") -> Checkpoint:
        if self.state.turn is not Turn.WORKING and reason != "end":
            self.catch_up()
        self.state = progress.with_decisions(self.state, [f"Note: {note}"] if note else [])
        return writing.save(self.folder, self._stamped(reason))

    def _stamped(self, reason: str) -> Checkpoint:
        self.state = replace(
            self.state,
            # A file is named by its millisecond.
            time=max(time.time(), self.state.time + 0.002),
            session_id=self._session_id,
            reason=reason,
            process=hold_process_lock(self.folder.running),
            memory_snapshot=progress.snapshot(self.state, self._context_tokens, self.reply),
        )
        return self.state
