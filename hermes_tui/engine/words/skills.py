"""Finds the skills that the model had loaded, and whose text a compaction has taken away."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ..conversation.markers import own_text
from ..conversation.messages import Message
from ..conversation.tools import fields_of, with_calls

_INVOKED = re.compile(r'\[IMPORTANT: The user has invoked the "([^"\n]{1,200})" skill')
_PRUNED = re.compile(r"\[SKILL_PRUNED:[^\]]{0,200}?skill_view\(name='([^']{1,200})'\)")


@dataclass(frozen=True, slots=True)
class DroppedSkill:
    """A skill that is no longer in context, with the message that loaded it."""

    name: str
    loaded_by: Message

    @property
    def reminder(self) -> str:
        return (
            f"The skill {self.name} was dropped from your context. Load it again with skill_view before you rely on it."
        )


def dropped_skills(before: Sequence[Message], after: Sequence[Message]) -> list[DroppedSkill]:
    """The skills that `before` holds and `after` does not. Newer Hermes also marks some in its summary."""
    loaded, marked_before = loaded_skills(before), _marked(before)
    loaded |= {name: row for name, row in _marked(after).items() if name not in loaded and name not in marked_before}
    still = loaded_skills(after)
    return [DroppedSkill(name, row) for name, row in loaded.items() if name not in still]


def loaded_skills(context: Sequence[Message]) -> dict[str, Message]:
    """By name, the message that holds each skill's text."""
    loaded = {}
    for message, call in with_calls(context):
        if call and call.name == "skill_view":
            asked, result = call.parsed_arguments(), fields_of(message.text)
            # With a file's path, it reads one of the skill's references.
            if result.get("content") and not asked.get("file_path"):
                loaded[str(result.get("name") or asked.get("name"))] = message
        elif message.role == "user" and (invoked := _INVOKED.match(own_text(message).lstrip())):
            loaded[invoked[1]] = message
    return loaded


def _marked(context: Sequence[Message]) -> dict[str, Message]:
    return {name: row for row in context if "[SKILL_PRUNED" in row.text for name in _PRUNED.findall(row.text)}
