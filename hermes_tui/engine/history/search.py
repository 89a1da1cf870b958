"""Finds literal text in a conversation: once for each message that holds it, however often that was copied."""

import re
from dataclasses import dataclass
from enum import StrEnum

from ..messages import Message
from . import markers
from .copies import is_undone
from .model import Compaction, Conversation, Outcome
from .reading import excerpt, readable, speaker, without_summary

_LONGEST_LEAD, _LONGEST_REST = 200, 300
_SENTENCE_END = re.compile(r"\n|[.!?](?=\s)|[。！？]")


class Sight(StrEnum):
    """Where the model can see the text now."""

    MESSAGE = "in this message"
    OTHER = "in another message"
    SUMMARY = "in the summary"
    PROMPT = "in the system prompt"
    NOWHERE = "nowhere"


@dataclass(frozen=True, slots=True)
class Match:
    message: Message
    sight: Sight
    removed_by: Compaction | None
    """The compaction that summarized the message, or trimmed the text out of it."""
    undone: bool
    text: str
    """The form of the message in which it was found."""
    start: int
    end: int

    def sentence(self, reveal: bool) -> str:
        lead_from = max(0, self.start - _LONGEST_LEAD)
        stops = [stop.end() for stop in _SENTENCE_END.finditer(self.text, lead_from, self.start + 1)]
        start = max((stop for stop in stops if stop <= self.start), default=lead_from)
        stop = _SENTENCE_END.search(self.text, self.end - 1, self.end + _LONGEST_REST)
        return excerpt(self.text, start, stop.end() if stop else self.end + _LONGEST_REST, reveal).strip()


def pattern_for(text: str) -> re.Pattern[str]:
    return re.compile(re.escape(text), re.IGNORECASE)


def find_matches(conversation: Conversation, pattern: re.Pattern[str], system_prompt: str = "") -> list[Match]:
    """What a compaction wrote is listed only where it holds words that no original has."""
    outcomes = {o.message.row_id: (c, o) for c in conversation.compactions for o in c.outcomes if o.saved}
    made = {row.row_id for compaction in conversation.compactions for row in compaction.after}
    live = {row.row_id for row in conversation.live if _model_sees(row, pattern)}
    elsewhere = _sight_elsewhere(conversation, live, pattern, system_prompt)

    def match(row: Message, found: re.Match[str]) -> Match:
        last, removed_by = _follow(row, outcomes, pattern)
        sight = Sight.MESSAGE if last.row_id in live and speaker(row) != "summary" else elsewhere
        undone = removed_by is None and is_undone(last)
        return Match(row, sight, removed_by, undone, found.string, found.start(), found.end())

    originals = (without_summary(row) if row.row_id in made else row for row in conversation.originals())
    matches = [match(row, found) for row in originals if (found := _search(row, pattern))]
    if matches:
        return matches
    written = [match(row, found) for row in conversation.rows if (found := _search(row, pattern))]
    return list({found.sentence(True): found for found in written}.values())


def _search(row: Message, pattern: re.Pattern[str]) -> re.Match[str] | None:
    return pattern.search(readable(row)) or pattern.search(row.text) or pattern.search(row.sent_text)


def _model_sees(row: Message, pattern: re.Pattern[str]) -> bool:
    return bool(_search(row, pattern) if row.api_text is None else pattern.search(row.sent_text))


def _sight_elsewhere(
    conversation: Conversation, live: set[int | None], pattern: re.Pattern[str], system_prompt: str
) -> Sight:
    holders = [row for row in conversation.live if row.row_id in live]
    if any(not markers.summary_in(row) or _search(without_summary(row), pattern) for row in holders):
        return Sight.OTHER
    if holders:
        return Sight.SUMMARY
    return Sight.PROMPT if pattern.search(system_prompt) else Sight.NOWHERE


def _follow(
    row: Message, outcomes: dict[int | None, tuple[Compaction, Outcome]], pattern: re.Pattern[str]
) -> tuple[Message, Compaction | None]:
    """The last copy that holds the text, and the compaction that ended it."""
    while row.row_id in outcomes:
        compaction, outcome = outcomes[row.row_id]
        if outcome.copy is None or not _search(without_summary(outcome.copy), pattern):
            return row, compaction
        row = outcome.copy
    return row, None
