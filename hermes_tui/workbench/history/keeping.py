"""Makes the user's words a standing instruction of their conversation, or takes that back."""

import re
from dataclasses import dataclass
from pathlib import Path

from ...engine.compaction.guard import BREAKING_MARKERS
from ...engine.conversation.model import Conversation
from ...engine.conversation.sessions import Session
from ...engine.errors import RefusedError, WorkbenchError
from ...engine.secrets.masking import Words
from ...engine.words.speech import own_words
from ...hermes.plugin_copy import PluginCopy
from ...hermes.store.messages import messages_by_id
from ...hermes.store.sessions import session_by_id
from ...ledger.kept import KeptWords, change_kept, read_kept
from ..context import Workbench
from ..conversations import read_conversation
from ..plugin.status import is_enabled, is_isolated

MOST_CHARS = 2000
DELIVERY = "Kept. The plugin gives it to the model at its next turn, and again after every compaction."
RULES_FILE_DELIVERY = "New conversations in that folder get it, and a running one after its next compaction."


@dataclass(frozen=True)
class Saying:
    """Some words of the user's, and where they were said."""

    conversation: Conversation
    row_id: int
    """The message as it was first stored."""
    words: Words

    @property
    def folder(self) -> Path | None:
        """The conversation's working folder, if Hermes recorded one."""
        recorded = (session.cwd for session in reversed(self.conversation.sessions))
        return next((Path(folder) for folder in recorded if folder and "\0" not in folder), None)


def find_saying(workbench: Workbench, row_id: int, text: str | None = None) -> Saying:
    """What the user typed in a message, or the part of it that reads `text`, whatever its spacing."""
    rows = messages_by_id(workbench.store, [row_id]) if 0 < row_id < 2**63 else []
    if not rows:
        raise WorkbenchError(f"There is no message {row_id}.", "`hermes-tui history words` lists their rows.")
    session_id = rows[0].session_id or ""
    conversation = read_conversation(workbench, session_by_id(workbench.store, session_id) or Session(session_id))
    original = conversation.original_rows().get(row_id, rows[0])
    if not (typed := own_words(original)):
        raise RefusedError(
            f"Message {row_id} holds no words that you typed.", "`hermes-tui history words` lists those."
        )
    if text is not None:
        part = re.search(r"\s+".join(map(re.escape, text.split())), typed) if text.strip() else None
        if part is None:
            raise RefusedError(f"Message {row_id} does not hold that text.", "Give part of what you typed, exactly.")
        typed = part[0]
    return Saying(conversation, original.row_id or row_id, Words(typed))


def keep(workbench: Workbench, saying: Saying) -> None:
    workbench.require_writable()
    text = re.sub(r"\n\s*\n", "\n", saying.words.exact).strip()
    if len(text) > MOST_CHARS:
        raise RefusedError(f"That is {len(text):,} characters, and {MOST_CHARS:,} can be kept.", "Keep a part of it.")
    if any(marker in text for marker in BREAKING_MARKERS):
        raise RefusedError("That text quotes one of the markers around a summary.", "Keep a part without it.")
    new = KeptWords(saying.row_id, text, workbench.now())

    def with_it(kept: list[KeptWords]) -> list[KeptWords]:
        others = [each for each in kept if each.row_id != new.row_id or each.text not in text]
        return [*others, new]

    change_kept(workbench.home.path, saying.conversation.id, with_it)


def is_kept(workbench: Workbench, saying: Saying) -> bool:
    return any(each.row_id == saying.row_id for each in read_kept(workbench.home.path, saying.conversation.id))


def unkeep(workbench: Workbench, saying: Saying) -> list[str]:
    """Takes back all that was kept of the message, and gives those texts."""
    workbench.require_writable()
    home, name = workbench.home.path, saying.conversation.id
    if texts := [each.text for each in read_kept(home, name) if each.row_id == saying.row_id]:
        change_kept(home, name, lambda kept: [each for each in kept if each.row_id != saying.row_id])
    return texts


def why_not_delivered(workbench: Workbench) -> str | None:
    """Why kept words will not reach the model by themselves. None if the plugin will pass them on."""
    copy, config = PluginCopy(workbench.home), workbench.config()
    if not (copy.exists and is_enabled(config)):
        return "The plugin is not installed"
    if is_isolated(config):
        return "The plugin is isolated from conversations"
    return None if (copy.folder / "plugin" / "keep.py").exists() else "The installed plugin is too old for this"
