"""An invented Hermes home, with one conversation that keeps moving."""

import json
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from random import Random
from typing import Any

from ..engine.checkpoints import progress
from ..engine.checkpoints.model import WRITER, Checkpoint, Turn
from ..engine.conversation.messages import Message
from ..ledger.checkpoints import writing
from ..ledger.checkpoints.folder import CheckpointFolder
from .conversation import ConversationWriter
from .files import setup_for, write_files
from .outputs import Outputs
from .rows import ScriptedCall
from .store_writer import StoreWriter
from .story import Story
from .texts import texts

_SCHEMA = 31
"""New enough to store the tool schemas, so the Prompt pane needs no Hermes."""
_LATEST_EVENTS_S = (11, 4)
_KEPT = 20
_AFTER_S = 0.01


class Demo:
    """A built demo home, whose newest conversation can be moved on."""

    def __init__(self, story: Story) -> None:
        self._conversation = story.conversation
        self._conversation.pace = 0
        self._events = story.events()
        self.home: Path = self._conversation.store.home.path

    def step(self, now: float) -> None:
        """Write the moving conversation's next event. Any thread may call this, one at a time."""
        self._conversation.time = max(now, self._conversation.time)
        with self._conversation.store.transaction():
            next(self._events)
        if (last := self._conversation.live[-1]).role == "assistant" and not last.tool_calls:
            save_checkpoint(self._conversation, Turn.ANSWERED)


def build_demo(folder: Path, now: float) -> Demo:
    """Write the demo home.

    `folder` becomes the home, and must not hold one already. The same `now` gives the same home.
    """
    store = _new_home(folder, "default", now)
    _new_home(folder / "profiles" / "research", "research", now)
    moving = texts("stories")["moving"]
    with store.transaction():
        story = _play(store, moving, now - moving["minutes"] * 60 - 30, now)
        save_checkpoint(story.conversation, Turn.ANSWERED)
        demo = Demo(story)
        for seconds_ago in _LATEST_EVENTS_S:
            demo.step(now - seconds_ago)
    return demo


def _new_home(folder: Path, profile: str, now: float) -> StoreWriter:
    store = StoreWriter(folder, _SCHEMA)
    write_files(store.home, profile, now)
    with store.transaction():
        for script in texts("stories")["story"]:
            if script.get("profile", "default") != profile:
                continue
            for days_earlier in reversed(range(script.get("runs", 1))):
                start = now - (script["hours_ago"] + 24 * days_earlier) * 3600
                conversation = _play(store, script, start, now).conversation
                if "interrupted" in script:
                    interrupt(conversation, script["interrupted"])
                elif not script.get("open"):
                    conversation.end()
    return store


def _play(store: StoreWriter, script: dict[str, Any], start: float, now: float) -> Story:
    setup = setup_for(script.get("profile", "default"), script["platform"], script.get("project", "shop"), start, now)
    names = {"title": script["title"]}
    if script["platform"] == "cron":
        began, job = datetime.fromtimestamp(start), texts("files")["cron_job"]["id"]
        names = {"title": f"{script['title']} · {began:%b %d %H:%M}", "id": f"cron_{job}_{began:%Y%m%d_%H%M%S}"}
    story = Story(script | names, ConversationWriter(store, setup, start, **names))
    story.play_until_now()
    return story


def save_checkpoint(conversation: ConversationWriter, turn: Turn) -> None:
    first, setup = conversation.session_ids[0], conversation.setup
    state = Checkpoint(conversation.time + _AFTER_S, conversation.id, 0, turn=turn, writer=WRITER, origin_id=first)
    state = replace(state, platform=setup.platform, folder=setup.cwd, process="ended")
    for row in conversation.live:
        if row.call:
            state = progress.counted(progress.after_call(state, row.call.name, row.call.arguments, row.call.result))
        elif row.role == "user" and not row.is_summary:
            state = progress.after_request(state, Message("user", row.content))
    snapshot = progress.snapshot(state, conversation.context_tokens, "")
    folder = CheckpointFolder(conversation.store.home.path)
    writing.save(folder, replace(state, memory_snapshot=snapshot, reason="interval" if turn is Turn.WORKING else "end"))
    writing.prune(folder, conversation.time, _KEPT, 0)


def interrupt(conversation: ConversationWriter, script: dict[str, list[str]]) -> None:
    """Write a last turn, in the middle of which Hermes was killed."""
    todos = [{"content": step, "status": status} for status in ("completed", "pending") for step in script[status]]
    conversation.user(*script["prompt"]).tools(ScriptedCall("todo", {"todos": todos}, json.dumps({"todos": todos})))
    for name in script["calls"]:
        conversation.tools(Outputs(Random(name)).named(name))
    save_checkpoint(conversation, Turn.WORKING)
