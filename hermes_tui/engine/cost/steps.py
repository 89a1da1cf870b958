"""A conversation as the requests that it made, each with what it added to the context.

A request's size is the provider's. How it divides among messages is an estimate: what arrived between two requests is
scaled to the growth between them.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ..conversation.logs.events import Request
from ..conversation.markers import summary_in
from ..conversation.messages import Message, added_text
from ..conversation.model import Conversation
from ..conversation.record import ConversationRecord
from ..conversation.requests import CACHE_LIFETIME_S, ModelRequest, replies_to, rows_in_context
from ..pruning.aging.masks import Mask, MaskRecord, with_masks
from ..tokens import estimate_tokens
from ..yielding import yield_to_ui
from . import causes
from .usage import TokenUse, use_of

_LEAST_SCALE, _MOST_SCALE = 0.5, 2.0


@dataclass(frozen=True, slots=True)
class Piece:
    """A message in context, or the part of it that has one cause."""

    cause: str
    tokens: float
    message: Message | None = None
    """None for what the store does not show, such as reasoning and images."""
    origin: int | None = None
    """The row in which the message was first stored."""
    is_new: bool = True
    """False for a summary, and for a message that an earlier request held."""


@dataclass(frozen=True, slots=True)
class Step:
    """One request of the conversation itself."""

    number: int
    request: ModelRequest
    reply: Message | None
    use: TokenUse
    """The log's, or else our estimate."""
    fixed: float
    added: Sequence[Piece]
    """After a rewrite, an undo or a pruning pass, the whole context."""
    restarted: bool
    waited: float
    """Seconds since the last request was answered."""

    @property
    def is_logged(self) -> bool:
        return type(self.request.logged) is Request


def steps_of(conversation: Conversation, record: ConversationRecord, masks: MaskRecord | None = None) -> list[Step]:
    requests, steps = record.requests, list[Step]()
    replies, pieces = replies_to(requests, conversation), _Pieces(conversation, record)
    caches = any(session.cache_read_tokens for session in conversation.sessions)
    writes = any(session.cache_write_tokens for session in conversation.sessions)
    for request, reply, (rows, restarted) in zip(
        requests, replies, _arrivals(requests, replies, conversation, masks), strict=True
    ):
        yield_to_ui()
        before = steps[-1].request if steps else None
        growth = request.tokens - before.tokens if before and before.estimated == request.estimated else None
        added = pieces.of(rows, None if restarted else growth)
        waited = max(request.time - (request.seconds or 0) - before.time, 0) if before else 0
        if type(request.logged) is Request:
            use = use_of(request.logged)
        else:
            is_warm = caches and before and not restarted and waited <= CACHE_LIFETIME_S
            read = min(before.tokens, request.tokens) if before and is_warm else 0
            rest, output = request.tokens - read, estimate_tokens(reply.sent_text) if reply else 0
            use = TokenUse(0, read, rest, output) if writes else TokenUse(rest, read, 0, output)
        fixed = min(record.fixed_tokens, request.tokens)
        steps.append(Step(len(steps) + 1, request, reply, use, fixed, added, restarted, waited))
    return steps


def _arrivals(
    requests: Sequence[ModelRequest],
    replies: Sequence[Message | None],
    conversation: Conversation,
    masks: MaskRecord | None,
) -> Iterator[tuple[Sequence[Message], bool]]:
    """The rows that each request had beyond the one before, or all of its rows if it did not build on that one."""
    contexts = [*(past.before for past in conversation.compactions), conversation.live]
    places = {row.row_id: (context, at) for context in reversed(contexts) for at, row in enumerate(context)}
    held, newest, applied = 0, None, dict[str, Mask]()
    for request, reply in zip(requests, replies, strict=True):
        context: Sequence[Message]
        if reply and reply.row_id in places:
            context, end = places[reply.row_id]
        else:
            context = rows_in_context(request, reply, conversation)
            end = len(context)
        builds_on = not held or (held <= end and context[held - 1].row_id == newest)
        earlier, applied = applied, masks.at(request.time) if masks else applied
        builds_on &= earlier == applied
        yield context[held:end] if builds_on else with_masks(context[:end], applied), not builds_on
        held, newest = end, context[end - 1].row_id if end else None


class _Pieces:
    """Makes pieces of rows. A message keeps its size for as long as its text stays the same."""

    def __init__(self, conversation: Conversation, record: ConversationRecord) -> None:
        self._originals = conversation.original_rows()
        self._notes = {note.row_id: note for note in record.transcript.notes}
        self._known: dict[int | None, tuple[int, list[Piece]]] = {}

    def of(self, rows: Sequence[Message], growth: int | None) -> list[Piece]:
        made = [self._estimated(row) for row in rows]
        estimate = sum(piece.tokens for own in made for piece in own)
        # A request that grew far less than its rows was shortened on its way, and says nothing of their size.
        scale = min(growth / estimate, _MOST_SCALE) if growth and 0 < estimate * _LEAST_SCALE <= growth else 1
        pieces = []
        for row, own in zip(rows, made, strict=True):
            scaled = [Piece(p.cause, p.tokens * scale, row, p.origin, p.is_new) for p in own]
            self._known[own[0].origin] = len(row.sent_text), scaled
            pieces += scaled
        unseen = (growth or 0) - estimate * scale
        return [*pieces, Piece(causes.TALK, unseen)] if unseen >= 1 else pieces

    def _estimated(self, row: Message) -> list[Piece]:
        origin, text = self._originals.get(row.row_id, row).row_id, row.sent_text
        chars, earlier = self._known.get(origin, (None, []))
        if chars == len(text):
            return [replace(piece, is_new=False) for piece in earlier]
        note, is_new = self._notes.get(origin), not earlier
        tokens = note.tokens if note and origin == row.row_id and is_new else estimate_tokens(text)
        if row.role == "tool":
            tool = note.calls[0].name if note and note.calls else row.tool_name or "tool"
            return [Piece(causes.results_of(tool), tokens, row, origin, is_new)]
        if summary_in(row):
            return [Piece(causes.SUMMARIES, tokens, row, origin, False)]
        if added := added_text(row):
            recalled = tokens * len(added) / len(text)
            return [
                Piece(causes.TALK, tokens - recalled, row, origin, is_new),
                Piece(causes.RECALLED, recalled, row, origin, is_new),
            ]
        if not row.tool_calls:
            return [Piece(causes.TALK, tokens, row, origin, is_new)]
        talk = tokens * min(len(row.text) / max(len(text), 1), 1)
        return [
            Piece(causes.TALK, talk, row, origin, is_new),
            Piece(causes.ARGUMENTS, tokens - talk, row, origin, is_new),
        ]
