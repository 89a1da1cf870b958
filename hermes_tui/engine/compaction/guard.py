"""Chooses the instructions to carry across a compaction."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ..conversation import carried, markers
from ..conversation.messages import Message
from ..secrets.masking import MASK, WITHHELD, withhold_credentials
from ..tokens import TokenCounter, estimate_tokens
from ..words.instructions import Instruction, instructions_in, is_explicit_rule
from ..words.matching import Context, Place
from ..words.terms import terms_of

# A rule that quoted one of these would break the summary row apart, for Hermes or for us.
_MARKERS = (markers.SUMMARY_END, markers.MERGED_DIVIDER, carried.BLOCK_OPENING, carried.BLOCK_END)
_FILED_REQUEST = re.compile(r"^User asked \(deterministic, .*", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Carried:
    """The instructions that the guard puts after a summary."""

    rules: tuple[str, ...] = ()
    """In the user's words and order, with any credential withheld."""
    left_out: int = 0
    """How many more were missing, and did not fit the budget."""

    @property
    def block(self) -> str:
        return carried.write_block(self.rules, self.left_out) if self.rules else ""


def carry_rules(
    said: Sequence[Message],
    after: Sequence[Message],
    budget_tokens: int,
    memory: str = "",
    *,
    carried_before: Sequence[str] = (),
    count: TokenCounter = estimate_tokens,
) -> Carried:
    """Choose the missing instructions that fit the budget.

    `said` is the conversation so far, each message once, and `after` the compacted context.

    `carried_before` stands in for any messages that are no longer stored. The budget covers the whole block.
    """
    rules = _by_last_mention(said, carried_before)
    wanted = [withhold_credentials(rule) for rule in _to_carry(rules, _binding_messages(after), memory)]
    room = budget_tokens - count(carried.write_block([], len(wanted)))
    chosen = []
    # An order outranks a remark, and then the newer outranks the older.
    for at in sorted(range(len(wanted)), key=lambda at: (not is_explicit_rule(wanted[at]), -at)):
        if (cost := count(wanted[at]) + 2) <= room:
            room -= cost
            chosen.append(at)
    return Carried(tuple(wanted[at] for at in sorted(chosen)), len(wanted) - len(chosen))


def _by_last_mention(said: Sequence[Message], carried_before: Sequence[str]) -> list[str]:
    """The rules in the order of their last mention. Someone who says A, then B, then A again means A."""
    rules: dict[str, str] = {}
    spoken = [found.text for message in said for found in instructions_in(message)]
    # Earlier releases carried stars. The words are taken again from the message, or else the gap is named.
    unstored = (rule for rule in carried_before if not any(carried.stands_for(rule, text) for text in spoken))
    for text in [*(rule.replace(MASK, WITHHELD) for rule in unstored), *spoken]:
        key = Instruction(withhold_credentials(text)).key
        rules.pop(key, None)
        rules[key] = text
    return [text for text in rules.values() if not any(marker in text for marker in _MARKERS)]


def _binding_messages(context: Sequence[Message]) -> list[Message]:
    """The context without its quotations.

    A rule does not bind where it is only quoted: by a tool, or in the request that Hermes files as history.
    """
    spoken = (message for message in context if message.role != "tool")
    return [replace(message, text=_FILED_REQUEST.sub("", message.text), tool_calls=()) for message in spoken]


def _to_carry(rules: Sequence[str], after: Sequence[Message], memory: str) -> Iterator[str]:
    """The missing rules, and any later one on the same subject that is found only above the block.

    Without those, a rule would seem to override its own correction.
    """
    below = max((at + 1 for at, message in enumerate(after) if markers.summary_in(message)), default=0)
    anywhere, in_tail = Context(after, memory).locate(rules), Context(after[below:]).locate(rules)
    subjects: set[str] = set()
    for rule, found, found_below in zip(rules, anywhere, in_tail, strict=True):
        terms = terms_of(rule).present
        if found.place is Place.MISSING or (found_below.place is Place.MISSING and terms & subjects):
            subjects |= terms
            yield rule
