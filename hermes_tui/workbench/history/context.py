"""What the model was sent in one request of a conversation."""

from collections.abc import Iterator
from dataclasses import dataclass

from ...engine.conversation.messages import Message
from ...engine.conversation.requests import ModelRequest
from ...engine.display import plural, short_number
from ...engine.errors import WorkbenchError
from ...engine.history.browser import ContextRow, shares_of
from ..context import Workbench
from ..roster import chosen_conversation
from .explore import ConversationHistory, history_of


@dataclass(frozen=True)
class RequestContext:
    """One request, with the stored rows that it held."""

    title: str
    number: int
    """From 1."""
    requests: int
    request: ModelRequest
    pause_seconds: float | None
    """How long the conversation was idle before it."""
    cost_usd: float | None
    messages: tuple[Message, ...]
    rows: tuple[ContextRow, ...]
    """The messages as the browser lists them, set against request `against`."""
    against: int | None
    growth: int | None
    """In tokens, since that request."""
    shares: tuple[tuple[str, int], ...]
    """What fills the window, in estimated tokens."""
    reconstructed: tuple[str, ...]
    """What Hermes no longer has of it, so that it is inferred or left out."""

    @property
    def masked(self) -> dict[int | None, int]:
        """The tokens that our plugin's masks kept out of it, by row."""
        return {row.message.row_id: row.masked_tokens for row in self.rows if row.masked_tokens is not None}

    @property
    def masked_note(self) -> str:
        masked = self.masked
        return f"{len(masked):,} masked (-{short_number(sum(masked.values()))})" if masked else ""


def read_context(workbench: Workbench, session: str | None = None, number: int | None = None) -> RequestContext:
    """Without a `number`, the last request."""
    return context_at(history_of(workbench, chosen_conversation(workbench, session)), number)


def context_at(history: ConversationHistory, number: int | None = None, against: int | None = None) -> RequestContext:
    """A request against the one before it. If `against` names another, the rows that only that one held are listed."""
    conversation, browser = history.conversation, history.browser
    if not (requests := browser.requests):
        raise WorkbenchError(f"Conversation {conversation.id} has made no request.", "Name another with --session.")
    number = len(requests) if number is None else number
    if not 1 <= number <= len(requests):
        made = plural(len(requests), "request")
        raise WorkbenchError(f"There is no request {number}.", f"The conversation has {made}.")
    request, base = requests[number - 1], against or number - 1 or None
    rows = browser.rows(number - 1, base and base - 1, with_removed=against is not None)
    return RequestContext(
        title=conversation.title,
        number=number,
        requests=len(requests),
        request=request,
        pause_seconds=request.time - (request.seconds or 0) - requests[number - 2].time if number > 1 else None,
        cost_usd=history.prices.cost_of(request.logged),
        messages=tuple(browser.messages(number - 1)),
        rows=tuple(rows),
        against=base,
        growth=request.tokens - requests[base - 1].tokens if base else None,
        shares=(*_fixed_shares(history), *shares_of(rows)),
        reconstructed=tuple(_reconstructed(history, number - 1)),
    )


def _fixed_shares(history: ConversationHistory) -> Iterator[tuple[str, int]]:
    record = history.record
    if record.counts_tool_schemas and record.fixed_tokens > record.system_prompt_tokens:
        yield "tools" if record.system_prompt_tokens else "fixed", record.fixed_tokens - record.system_prompt_tokens
    if record.system_prompt_tokens:
        yield "system", record.system_prompt_tokens


def _reconstructed(history: ConversationHistory, index: int) -> Iterator[str]:
    request, compactions = history.browser.requests[index], history.conversation.full_compactions
    if request.estimated:
        yield "size estimated: the log lacks it"
    if history.browser.reply(index) is None:
        yield "no reply was stored, so its messages are inferred from times"
    if not history.system_prompt:
        yield "Hermes kept no system prompt"
    elif compactions and request.time < compactions[-1].time:
        yield "only the latest system prompt was kept"
