"""Builds homes in the store formats that the real Hermes of the harness cannot write.

home = HomeBuilder(tmp_path, schema=31)
chat = home.chat("Billing").turn("Never push to main.").filler(5).compact("## Goal\\nBilling.")
"""

import dataclasses
import json
import os
import time

import pytest
import yaml

from hermes_tui.demo.conversation import ConversationWriter, Setup
from hermes_tui.demo.rows import ScriptedCall, WrittenRow
from hermes_tui.demo.store_writer import StoreWriter
from hermes_tui.workbench.context import open_workbench

START = 1_780_000_000.0
SCHEMAS = (11, 13, 14, 16, 17, 19, 22, 31, 33)
PIXEL = {"type": "image_url", "image_url": {"url": "data:image/png;base64,iVBORw0KGgo="}}
every_schema = pytest.mark.parametrize("schema", SCHEMAS)


class HomeBuilder(StoreWriter):
    """Each call is committed and logged at once. Wrap many in `with home.transaction():` for speed."""

    def __init__(self, folder, schema=22, *, journal=None, search_index=False):
        journal = journal or ("delete" if schema >= 31 else "wal")
        super().__init__(folder, schema, journal=journal, search_index=search_index)
        self.path = folder
        self.chats = []
        self.config({"model": {"default": Setup.model, "provider": Setup.provider, "context_length": Setup.window}})

    @property
    def now(self):
        """The time of the latest event."""
        return max((chat.time for chat in self.chats), default=START)

    def chat(self, title=None, *, at=None, **options):
        """Options are fields of `Setup`, or columns of the session."""
        setup = {field.name: options.pop(field.name) for field in dataclasses.fields(Setup) if field.name in options}
        return Chat(self, Setup(**setup), self.now + 60 if at is None else at, title, **options)

    def file(self, name, text):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_bytes(text.encode())
        return self

    def config(self, settings):
        """One that is written before any chat is dated before them, as it would be."""
        self.file("config.yaml", settings if isinstance(settings, str) else yaml.safe_dump(settings))
        if not self.chats:
            os.utime(self.path / "config.yaml", (START, START - 3600 + time.time() % 3600))
        return self

    def memory(self, *entries, name="MEMORY.md"):
        return self.file(f"memories/{name}", "\n§\n".join(entries))

    def upgrade(self):
        """As a newer Hermes opens an old store: every row gets a uid of its own, even a copy."""
        self.sql("ALTER TABLE messages ADD COLUMN message_uid TEXT")
        self.sql("ALTER TABLE messages ADD COLUMN _compressed_summary INTEGER DEFAULT 0")
        self.sql("UPDATE messages SET message_uid = 'minted' || id")
        return self

    def workbench(self, **options):
        """Its clock stands one second after the latest event."""
        return dataclasses.replace(open_workbench(self.path, **options), now=lambda: self.now + 1)


class Chat(ConversationWriter):
    def __init__(self, home, *args, **columns):
        super().__init__(home, *args, **columns)
        home.chats.append(self)

    def turn(self, prompt, reply="OK.", *, tokens=None):
        return self.user(prompt).assistant(reply, tokens=tokens)

    def tool(self, name, result="ok", /, *, failed=False, tokens=None, **arguments):
        return self.tools(ScriptedCall(name, arguments, result, failed), tokens=tokens)

    def terminal(self, command, output, exit_code=0):
        result = json.dumps({"output": output, "exit_code": exit_code, "error": None})
        return self.tool("terminal", result, failed=exit_code != 0, command=command)

    def image(self, text):
        return self.user([{"type": "text", "text": text}, PIXEL])

    def filler(self, turns, chars=400):
        """Turns of four messages that state no rule: a request, a call, its result and a reply."""
        with self.store.transaction():
            for _ in range(turns):
                name = f"part_{self.store.new_id(4)}"
                self.user(f"What does {name} do?")
                self.tool("read_file", (f"{name} adds up. " * chars)[:chars], path=f"{name}.py")
                self.assistant(f"{name} adds numbers.")
        return self

    def bookkeeping(self):
        self.store.insert("messages", session_id=self.id, role="session_meta", timestamp=self.time)
        return self

    def undo(self):
        """Take back the last turn. Stores without the `active` column delete it."""
        start = max(position for position, row in enumerate(self.live) if row.role == "user")
        undone, self.live = self.live[start:], self.live[:start]
        if "active" not in self.store.columns("messages"):
            self.store.sql("DELETE FROM messages WHERE session_id = ? AND id >= ?", self.id, undone[0].id)
            return self
        for row in undone:
            self.store.update("messages", row.id, active=0)
        self.store.sql("UPDATE sessions SET rewind_count = rewind_count + 1 WHERE id = ?", self.id)
        return self

    def compact_on_arrival(self, prompt, **options):
        """As on idle: the request is in context, and is first stored among the compaction's copies."""
        self.wait(self.pace).live.append(WrittenRow("user", prompt, time=self.time))
        return self.compact(**options)

    def anchor(self, tokens):
        """Store the size of the request that the last reply answered."""
        anchor = {"prompt_tokens": tokens, "base_count": len(self.live) - 1}
        self.store.update("sessions", self.id, model_config=json.dumps({"_usage_anchor": anchor}))
        return self

    def rewrite(self):
        """A gateway retry: every row goes, archives included, and the live ones are inserted again."""
        self.store.sql("DELETE FROM messages WHERE session_id = ?", self.id)
        self._restart_with(self.live, keep_times=True)
        return self

    def branch(self, title=None):
        """The new branch, which starts with copies of the live rows."""
        child = self.end("branched")._child(self.setup, title, "_branched_from", since=14)
        child._restart_with(self.live, keep_times=False)
        return child

    def raw(self, role, content, **columns):
        """A row with no log line."""
        return self.wait(self.pace).append(WrittenRow(role, content), **columns)
