"""Completed work: when it is worth summarizing ahead of time, and whether that summary still fits the context."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...compaction.audit import pointer_to
from ...compaction.trigger import TAIL_SLACK
from ...conversation.markers import is_from_user, summary_in
from ...conversation.messages import Message, rough_size
from ...tokens import rough_tokens
from ...values import digest

_LEAST_FREED_SHARE = 0.1
"""Hermes takes a compaction that frees less than this to have failed."""
_USUAL_SUMMARY_TOKENS = 2000


@dataclass(frozen=True)
class ContextBudget:
    """A context's size against its trigger, in tokens."""

    used: int
    """The whole request, with its system prompt and tool schemas."""
    trigger: int
    tail: int
    enough: float

    @property
    def to_come(self) -> int:
        return max(0, self.trigger - self.used)

    def is_enough(self, freed: int) -> bool:
        """Whether freeing so much, once a compaction is due, is enough."""
        due = self.used + self.to_come
        return due - freed < self.enough * self.trigger and freed >= _LEAST_FREED_SHARE * due

    def suits_summary(self, messages: Sequence[Message], end: int, tokens: int) -> bool:
        """Whether a summary of `tokens` in place of `messages[:end]` frees enough.

        Where the fixed prompt leaves no hope of enough, it need only do as well as Hermes would.
        """
        rest = rough_size(messages[end:])
        freed = rough_size(messages) - rest - tokens
        return self.is_enough(freed) or (freed > 0 and rest + self.to_come <= TAIL_SLACK * self.tail)


@dataclass(frozen=True)
class BackgroundSummary:
    """A summary, written ahead of time, of the first `messages` of a context."""

    session_id: str
    time: float
    model: str
    messages: int
    turns: int
    tokens: int
    """The size of those messages."""
    digest: str
    text: str
    id: int = 0
    used_at: float | None = None

    @property
    def topic(self) -> str:
        return next((line.strip() for line in self.text.split("\n") if line.strip() and line[0] != "#"), "")

    def fits(self, messages: Sequence[Message]) -> bool:
        """Whether the context still starts with the messages that it summarizes.

        An undo, a retry or another compaction makes it a summary of something else.
        """
        return self.messages < len(messages) and digest_of(messages[: self.messages]) == self.digest


def digest_of(messages: Sequence[Message]) -> str:
    """A digest of the messages, which shortening a result does not change."""
    return digest(" ".join(map(pointer_to, messages)))


def work_to_summarize(messages: Sequence[Message], room: ContextBudget, ready: BackgroundSummary | None = None) -> int:
    """How many of the first messages to summarize now. 0 if the summary that is ready will do."""
    # What is still to come will push that much out of the tail.
    tail = max(0, room.tail - room.to_come)
    if ready and room.suits_summary(messages, ready.messages, rough_tokens(ready.text)):
        return 0
    end = _turn_before(messages, tail)
    if (ready and end <= ready.messages) or rough_size(messages[:end]) < 2 * _USUAL_SUMMARY_TOKENS:
        return 0
    return end if room.suits_summary(messages, end, _USUAL_SUMMARY_TOKENS) else 0


def _turn_before(messages: Sequence[Message], tail: int) -> int:
    """The start of the oldest turn that fits in the tail, or else of the turn that is under way."""
    start = used = 0
    for at in reversed(range(len(messages))):
        used += rough_tokens(messages[at].sent_text)
        if start and used > tail:
            break
        if is_from_user(messages[at]) and not summary_in(messages[at]):
            start = at
    return start
