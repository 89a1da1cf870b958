"""The likely rules and the loaded skills of a followed conversation, and whether its model still has them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ...engine.conversation.markers import is_from_user, sent_mid_turn
from ...engine.conversation.messages import Message
from ...engine.conversation.model import Conversation
from ...engine.words.skills import DroppedSkill, dropped_skills, loaded_skills

if TYPE_CHECKING:
    from ...engine.words.loss import Rule


class FollowedWords:
    """Holds the context and only those of the user's messages that matter, and looks again only when it must."""

    def __init__(self) -> None:
        self.system_prompt = ""
        self._context: list[Message] = []
        self._said: list[Message] = []
        self._unread: list[Message] = []
        self._idle: set[int] = set()
        """Hashes of the messages that cannot matter, since a compaction has them all read again."""
        self._rules: list[Rule] | None = None
        self._dropped: list[DroppedSkill] = []

    def start_over(self, conversation: Conversation, system_prompt: str) -> None:
        self.system_prompt, self._said, self._unread = system_prompt, [], []
        self.set_context(conversation.live)
        self.add_said(conversation.said())
        last = conversation.full_compactions[-1:]
        self._dropped = [skill for past in last for skill in dropped_skills(past.before, conversation.live)]

    def set_context(self, context: Sequence[Message]) -> None:
        self._context, self._rules = list(context), None

    def add_said(self, messages: Sequence[Message]) -> None:
        self._unread += (message for message in messages if is_from_user(message) or sent_mid_turn(message))

    def extend(self, messages: Sequence[Message]) -> None:
        self._context += messages
        self.add_said(messages)

    def dropped_skills(self) -> list[DroppedSkill]:
        """Those that the last full compaction dropped, and that have not been loaded again."""
        if self._dropped:
            again = loaded_skills(self._context)
            self._dropped = [skill for skill in self._dropped if skill.name not in again]
        return self._dropped

    def rules(self) -> "list[Rule]":
        """The likely rules, and where each is now. Memory counts as it stands in this conversation's own prompt."""
        # Slow to import, and neither a first screen nor most status lines need them.
        from ...engine.words.instructions import instructions_in, may_lift_a_hold
        from ...engine.words.loss import locate_rules
        from ...engine.words.matching import PromptMemory
        from ...engine.words.speech import own_words

        new, self._unread = self._unread, []
        unknown = (message for message in new if hash(message.text) not in self._idle)
        self._idle |= {
            hash(each.text) for each in unknown if not (instructions_in(each) or may_lift_a_hold(own_words(each)))
        }
        telling = [message for message in new if hash(message.text) not in self._idle]
        self._said += telling
        if self._rules is None or telling or (new and any(rule.place != "verbatim" for rule in self._rules)):
            memory = PromptMemory.of(self.system_prompt)
            self._rules = locate_rules(self._said, self._context, memory) if self._said else []
        return self._rules
