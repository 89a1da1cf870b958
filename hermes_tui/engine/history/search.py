"""Finds literal text in a conversation: once for each message that holds it, however often that was copied."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from ..conversation import markers
from ..conversation.copies import is_undone
from ..conversation.messages import Message
from ..conversation.model import Compaction, Conversation, MessageOutcome
from .reading import excerpt, readable, speaker, without_summary

_LONGEST_LEAD, _LONGEST_REST = 200, 300
_SENTENCE_END = re.compile(r"\n|[.!?](?=\s)|[。！？]")

_End = tuple[Message, Compaction | None]
"""The last copy that holds the text, and the compaction that ended it."""


class Sight(StrEnum):
    """Where the model can see the text now."""

    MESSAGE = "in this message"
    OTHER = "in another message"
    SUMMARY = "in the summary"
    PROMPT = "in the system prompt"
    NOWHERE = "nowhere"


@dataclass(frozen=True, slots=True)
class TextSpan:
    """A text, and where in it the match lies."""

    text: str
    start: int
    end: int

    def sentence(self, reveal: bool) -> str:
        lead_from = max(0, self.start - _LONGEST_LEAD)
        stops = [stop.end() for stop in _SENTENCE_END.finditer(self.text, lead_from, self.start + 1)]
        start = max((stop for stop in stops if stop <= self.start), default=lead_from)
        stop = _SENTENCE_END.search(self.text, self.end - 1, self.end + _LONGEST_REST)
        return excerpt(self.text, start, stop.end() if stop else self.end + _LONGEST_REST, reveal).strip()


@dataclass(frozen=True, slots=True)
class SearchMatch:
    """A message that holds the text, and whether the model still sees it."""

    message: Message
    found: TextSpan
    sight: Sight
    seen: TextSpan | None
    """Where the model sees the text, if not in this message."""
    whole: bool
    """The model sees the whole sentence, and not only the words that were sought."""
    removed_by: Compaction | None
    """The compaction that summarized the message, or trimmed the text out of it."""
    undone: bool
    masked: bool = False
    """The message is in context, but our plugin's mask keeps the text out of requests."""


def pattern_for(text: str) -> re.Pattern[str]:
    return re.compile(re.escape(text), re.IGNORECASE)


def find_matches(
    conversation: Conversation, pattern: re.Pattern[str], system_prompt: str = "", sent: Sequence[Message] | None = None
) -> list[SearchMatch]:
    """The messages that match. What a compaction wrote is listed only where it holds words that no original has.

    `sent` is the context with its masks, if it has any.
    """
    outcomes = {o.message.row_id: (c, o) for c in conversation.compactions for o in c.outcomes if o.saved}
    made = {row.row_id for compaction in conversation.compactions for row in compaction.after}
    holders = [row for row in sent or conversation.live if _model_sees(row, pattern)]
    live, visible = {row.row_id for row in holders}, _visible_spans(holders, pattern, system_prompt)
    masked = {row.row_id for row in conversation.live if _model_sees(row, pattern)} - live if sent else set()

    ends: dict[int | None, _End] = {}

    def match(row: Message, found: TextSpan) -> SearchMatch:
        last, removed_by = _follow(row, outcomes, pattern, ends)
        undone = removed_by is None and is_undone(last)
        if last.row_id in live and speaker(row) != "summary":
            return SearchMatch(row, found, Sight.MESSAGE, None, True, removed_by, undone)
        return replace(_seen_elsewhere(row, found, visible, removed_by, undone), masked=last.row_id in masked)

    originals = (without_summary(row) if row.row_id in made else row for row in conversation.originals())
    matches = [match(row, found) for row in originals if (found := _search(row, pattern))]
    if matches:
        return matches
    written = [match(row, found) for row in conversation.rows if (found := _search(row, pattern))]
    return list({match.found.sentence(reveal=True): match for match in written}.values())


def find_in_original(
    conversation: Conversation, pattern: re.Pattern[str], system_prompt: str, pruned: Message, original: str
) -> SearchMatch | None:
    """A match in the text that was cut from a tool result before it was ever stored."""
    if any(row.tool_call_id == pruned.tool_call_id and _search(row, pattern) for row in conversation.rows):
        return None
    whole = replace(pruned, text=original, api_text=None)
    if (found := _search(whole, pattern)) is None:
        return None
    holders = [row for row in conversation.live if _model_sees(row, pattern)]
    return _seen_elsewhere(whole, found, _visible_spans(holders, pattern, system_prompt), None, False)


def _seen_elsewhere(
    row: Message, found: TextSpan, visible: list[tuple[Sight, TextSpan]], removed_by: Compaction | None, undone: bool
) -> SearchMatch:
    sentence = found.sentence(reveal=True).rstrip(".")
    whole = next((place for place in visible if sentence in place[1].text), None)
    sight, seen = whole or next(iter(visible), (Sight.NOWHERE, None))
    return SearchMatch(row, found, sight, seen, whole is not None, removed_by, undone)


def _search(row: Message, pattern: re.Pattern[str]) -> TextSpan | None:
    return _span(readable(row), pattern) or _span(row.text, pattern) or _span(row.sent_text, pattern)


def _span(text: str, pattern: re.Pattern[str]) -> TextSpan | None:
    found = pattern.search(text)
    return TextSpan(text, found.start(), found.end()) if found else None


def _model_sees(row: Message, pattern: re.Pattern[str]) -> TextSpan | None:
    return _search(row, pattern) if row.api_text is None else _span(row.sent_text, pattern)


def _visible_spans(
    holders: Sequence[Message], pattern: re.Pattern[str], system_prompt: str
) -> list[tuple[Sight, TextSpan]]:
    found = [(Sight.OTHER, _model_sees(without_summary(row), pattern)) for row in holders]
    found += [(Sight.SUMMARY, _model_sees(row, pattern)) for row in holders if markers.summary_in(row)]
    found.append((Sight.PROMPT, _span(system_prompt, pattern)))
    return [(sight, span) for sight, span in found if span]


def _follow(
    row: Message,
    outcomes: dict[int | None, tuple[Compaction, MessageOutcome]],
    pattern: re.Pattern[str],
    ends: dict[int | None, _End],
) -> _End:
    """The last copy that holds the text, and the compaction that ended it.

    `ends` remembers each answer, since messages that were joined share the rest of their way.
    """
    way, removed_by = [], None
    while row.row_id in outcomes and row.row_id not in ends:
        way.append(row.row_id)
        compaction, outcome = outcomes[row.row_id]
        copy = outcome.copy
        if copy is None or not (
            outcome.merged or _reads_the_same(row, copy) or _search(without_summary(copy), pattern)
        ):
            removed_by = compaction
            break
        row = copy
    end = ends.get(row.row_id, (row, removed_by))
    ends.update(dict.fromkeys(way, end))
    return end


def _reads_the_same(row: Message, copy: Message) -> bool:
    return (row.text, row.api_text, row.tool_calls) == (copy.text, copy.api_text, copy.tool_calls)
