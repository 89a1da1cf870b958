"""Gives the model the words that the user has kept for this conversation, at the next turn at which it lacks them.

Hermes adds a hook's text to the turn's new message and stores it there, so no earlier byte of the request changes.
"""

from typing import Any

from ..engine.conversation import carried
from ..engine.conversation.messages import message_from_dict
from ..engine.secrets.masking import withhold_credentials
from ..engine.words.quotes import confirmed_in
from ..ledger.kept import kept_folder, read_kept
from . import host
from .conversations import RunningConversation
from .runtime import Plugin
from .stored import lineage_ids

_MOST_CHARS = 8000
"""Hermes moves a longer text from a hook into a file. The rest follows at the next turn."""


def setup(plugin: Plugin) -> None:
    plugin.hook("pre_llm_call", _before_turn)


def kept_texts(conversation: RunningConversation) -> list[str]:
    if not kept_folder(host.home()).exists():
        return []
    return [kept.text for kept in read_kept(host.home(), _first_session(conversation))]


def _first_session(conversation: RunningConversation) -> str:
    if conversation.store is not None:
        return lineage_ids(conversation)[0]
    # Before an agent's first request, Hermes has not shown us its store.
    visitor = RunningConversation(conversation.session_id)
    with host.store_to_read() as visitor.store:
        return lineage_ids(visitor)[0]


def _before_turn(conversation: RunningConversation, **turn: Any) -> dict[str, str] | None:
    if not kept_folder(host.home()).exists():
        return None
    wanted = [withhold_credentials(text) for text in kept_texts(conversation)]
    given = confirmed_in([message_from_dict(row) for row in turn.get("conversation_history") or ()])
    new = [text for text in wanted if text not in given]
    withdrawn = [text for text in given if text not in wanted]
    while len(new) > 1 and sum(map(len, [*new, *withdrawn])) > _MOST_CHARS:
        new.pop()
    blocks = [
        write(texts) for write, texts in ((carried.write_withdrawn, withdrawn), (carried.write_standing, new)) if texts
    ]
    return {"context": "\n\n".join(blocks)} if blocks else None
