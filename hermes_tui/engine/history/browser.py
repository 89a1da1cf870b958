"""A conversation request by request: what each one held, what had changed, and what filled the window."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from ..conversation.markers import summary_in
from ..conversation.messages import Message, ToolCall, added_text
from ..conversation.model import Compaction, Conversation, Fate, RewriteKind
from ..conversation.requests import CLOCK_SLACK_S, ModelRequest, replies_to, rows_in_context
from ..conversation.tools import with_calls
from ..pruning.aging.masks import MaskRecord, with_masks
from ..tokens import estimate_tokens
from ..yielding import yielding_to_ui
from .reading import speaker, without_summary

MASKED, SUMMARY = "masked", "summary"
RECALLED = "recalled"
"""The label of text that a memory provider or a plugin added to a message of the user's."""


class RowState(StrEnum):
    """How a message stands in one request, against an earlier request."""

    SAME = "same"
    NEW = "new"
    REMOVED = "removed"
    LATER = "later"
    """Not said yet. Only the transcript has these."""


@dataclass(frozen=True, slots=True)
class ContextRow:
    """One line of the browser: a message, or the summary or the recalled text that was added to one."""

    message: Message
    """As the model was sent it."""
    original: Message
    """As it was first stored."""
    call: ToolCall | None
    """The call that it answers."""
    label: str
    tokens: int
    state: RowState = RowState.SAME
    note: str = ""
    """Such as "trimmed at ▲1"."""
    compaction: Compaction | None = None
    """For a summary, the compaction that wrote it."""
    masked_tokens: int | None = None
    """What our plugin's mask kept out of it, if it has one."""

    @property
    def key(self) -> tuple[int | None, str]:
        """What stays the same from request to request."""
        return self.original.row_id, self.label if self.label in {RECALLED, SUMMARY} else ""


def shares_of(rows: Sequence[ContextRow]) -> list[tuple[str, int]]:
    """The tokens of one request's messages by kind: the summary, each tool from the largest, then the rest."""
    tools, others = Counter[str](), dict.fromkeys((SUMMARY, RECALLED, "calls", "talk"), 0)
    for row in rows:
        if row.state in {RowState.REMOVED, RowState.LATER}:
            continue
        if row.message.role == "tool":
            tools[row.label] += row.tokens
        else:
            others[row.label if row.label in others else "calls" if row.message.tool_calls else "talk"] += row.tokens
    summary, *rest = others.items()
    return [share for share in (summary, *tools.most_common(), *rest) if share[1]]


_Form = tuple[int | None, int]


def _form(message: Message) -> _Form:
    """Tells a row from its masked forms, each of which is shorter than the last."""
    return message.row_id, len(message.sent_text)


class RequestBrowser:
    """Answers for any request of one conversation. Requests are indexed from 0 here."""

    def __init__(
        self, conversation: Conversation, requests: Sequence[ModelRequest], masks: MaskRecord | None = None
    ) -> None:
        self.conversation, self.requests, self._masks = conversation, requests, masks
        self._replies = replies_to(requests, conversation)
        self._originals = conversation.original_rows()
        self._tokens: dict[_Form, int] = {}
        self._unmasked: dict[_Form, Message] = {}
        self._wrote = {past.summary_row.row_id: past for past in conversation.compactions if past.summary_row}
        self._by_text = {past.summary.body: past for past in conversation.compactions if past.summary}
        self._removed_by: dict[int | None, int] = {}
        self._notes: dict[int | None, str] = {}
        for past in yielding_to_ui(conversation.compactions):
            for outcome in past.outcomes:
                if outcome.copy is None or outcome.merged:
                    self._removed_by[self._original(outcome.message).row_id] = past.number
                if outcome.copy:
                    self._notes[outcome.copy.row_id] = self._note(past, outcome.message, outcome.fate, outcome.merged)

    def _note(self, past: Compaction, old: Message, fate: Fate, merged: bool) -> str:
        if merged or fate is Fate.TRIMMED:
            return f"{'merged' if merged else 'trimmed'} at ▲{past.number}"
        return self._notes.get(old.row_id) or ("kept" if past.kind is RewriteKind.SUMMARY else "")

    def _original(self, message: Message) -> Message:
        stored = self._unmasked.get(_form(message), message) if self._unmasked else message
        return self._originals.get(message.row_id, stored)

    def messages(self, index: int) -> list[Message]:
        """The messages of a request as they were sent, masks included."""
        request = self.requests[index]
        stored = rows_in_context(request, self._replies[index], self.conversation)
        if self._masks is None:
            return stored
        sent = with_masks(stored, self._masks.at(request.time))
        self._unmasked.update((_form(new), old) for old, new in zip(stored, sent, strict=True) if new is not old)
        return sent

    def _size(self, message: Message) -> int:
        if (tokens := self._tokens.get(form := _form(message))) is None:
            tokens = self._tokens[form] = estimate_tokens(message.text if added_text(message) else message.sent_text)
        return tokens

    def _masked_tokens(self, message: Message) -> int | None:
        stored = self._unmasked.get(_form(message))
        return max(0, self._size(stored) - self._size(message)) if stored else None

    def reply(self, index: int) -> Message | None:
        return self._replies[index]

    def rows(self, index: int, against: int | None = None, *, with_removed: bool = False) -> list[ContextRow]:
        """What request `index` held. Rows that request `against` lacked are new, and those that only it had removed."""
        earlier = self.messages(against) if against is not None else []
        known = {self._original(message).row_id for message in earlier}
        known |= {summary.row_id for _, summary in filter(None, map(self._merged_summary, earlier))}
        rows = list(self._rows(self.messages(index), known))
        if not with_removed:
            return rows
        held = {row.original.row_id for row in rows}
        gone = [self._as_absent(row) for row in self._rows(earlier, known) if row.original.row_id not in held]
        # They stood after the messages that both requests open with.
        first = {row.original.row_id for row in gone[:1]}
        before = next((at for at, each in enumerate(earlier) if self._original(each).row_id in first), 0)
        opening = {self._original(message).row_id for message in earlier[:before]}
        split = next((at for at, row in enumerate(rows) if row.original.row_id not in opening), len(rows))
        return [*rows[:split], *gone, *rows[split:]]

    def transcript(self, index: int) -> list[ContextRow]:
        """Every message once, in the order said, with each compaction's summary where it happened."""
        held = {row.key: row for row in self.rows(index, index - 1 if index else None)}
        newest = max((row.original.row_id or 0 for row in held.values()), default=0)
        return [
            held.get(row.key) or self._as_absent(row, (row.original.row_id or 0) > newest) for row in self._everything
        ]

    @cached_property
    def _everything(self) -> list[ContextRow]:
        full = [past.summary_row for past in self.conversation.full_compactions if past.summary_row]
        said = {row.row_id: row for row in (*self.conversation.originals(), *full)}
        rows = yielding_to_ui(self._rows([said[row_id] for row_id in sorted(said, key=lambda n: n or 0)], set()))
        # A message that a summary was merged into is listed where it was said.
        return [row for row in rows if row.label == SUMMARY or row.original.row_id == row.message.row_id]

    @cached_property
    def _undone(self) -> set[int | None]:
        return self.conversation.undone()

    def _as_absent(self, row: ContextRow, is_later: bool = False) -> ContextRow:
        number = self._removed_by.get(row.original.row_id)
        note = (
            "undone" if row.original.row_id in self._undone else "" if is_later else number and f"removed at ▲{number}"
        )
        state = RowState.LATER if is_later else RowState.REMOVED
        return ContextRow(row.message, row.original, row.call, row.label, row.tokens, state, note or "", row.compaction)

    def _merged_summary(self, message: Message) -> tuple[Compaction, Message] | None:
        """If a summary was merged into this message: its compaction, and the row that first held it."""
        summary = summary_in(message)
        past = self._by_text.get(summary.body) if summary and speaker(message) != SUMMARY else None
        return (past, past.summary_row) if past and past.summary_row else None

    def _rows(self, messages: Sequence[Message], known: set[int | None]) -> Iterator[ContextRow]:
        for message, call in with_calls(messages):
            original, added = self._original(message), added_text(message)
            state = RowState.SAME if original.row_id in known else RowState.NEW
            label, masked = call.name if call else speaker(message), self._masked_tokens(message)
            note = self._notes.get(message.row_id, "") if masked is None else MASKED
            tokens, wrote = self._size(message), self._wrote.get(original.row_id)
            if merged := self._merged_summary(message):
                (past, first), own = merged, min(tokens, estimate_tokens(without_summary(message).sent_text))
                standing = RowState.SAME if first.row_id in known else RowState.NEW
                yield ContextRow(message, first, None, SUMMARY, tokens - own, standing, compaction=past)
                tokens, wrote = own, None
            yield ContextRow(message, original, call, label, tokens, state, note, wrote, masked)
            if added:
                yield ContextRow(message, original, None, RECALLED, estimate_tokens(added), state)

    @cached_property
    def landmarks(self) -> list[int]:
        """The requests that follow a full compaction, a prune or a pruning pass, or at which the cache broke."""
        kinds = [past.kind for past in self.conversation.compactions]
        return [
            index
            for index, (before, request) in enumerate(zip(self.requests, self.requests[1:], strict=False), 1)
            if (between := set(kinds[before.compactions_before : request.compactions_before])) - {RewriteKind.MICRO}
            or (request.cache_break and not between)
            or request.freed_tokens
        ]

    def at_time(self, time: float) -> int:
        """The request that was answered at a time, or next after it."""
        return min(bisect_left(self.requests, time - CLOCK_SLACK_S, key=lambda each: each.time), len(self.requests) - 1)

    def first_with(self, row_id: int | None) -> int:
        """The first request that held a message, or else the last one."""
        row_id = self._originals[row_id].row_id if row_id in self._originals else row_id
        later = (at for at, reply in enumerate(self._replies) if reply and (reply.row_id or 0) > (row_id or 0))
        return next(later, len(self.requests) - 1)
