"""What the model was sent in one request of a conversation."""

from dataclasses import dataclass

from ...engine.conversation.messages import Message
from ...engine.conversation.requests import ModelRequest, replies_to, rows_in_context
from ...engine.display import plural
from ...engine.errors import WorkbenchError
from ..context import Workbench
from ..cost.prices import read_prices
from ..roster import chosen_conversation
from .explore import history_of


@dataclass(frozen=True)
class RequestContext:
    """One request, with the stored rows that it held."""

    title: str
    number: int
    """From 1."""
    requests: int
    request: ModelRequest
    cost_usd: float | None
    messages: tuple[Message, ...]


def read_context(workbench: Workbench, session: str | None = None, number: int | None = None) -> RequestContext:
    """What request `number` held, or without one the last request."""
    history = history_of(workbench, chosen_conversation(workbench, session))
    conversation, requests = history.conversation, history.record.requests
    if not requests:
        raise WorkbenchError(f"Conversation {conversation.id} has made no request.", "Name another with --session.")
    number = len(requests) if number is None else number
    if not 1 <= number <= len(requests):
        raise WorkbenchError(
            f"There is no request {number}.", f"The conversation has {plural(len(requests), 'request')}."
        )
    request, reply = requests[number - 1], replies_to(requests, conversation)[number - 1]
    messages = tuple(rows_in_context(request, reply, conversation))
    cost = read_prices(workbench, [session.id for session in conversation.sessions]).cost_of(request.logged)
    return RequestContext(conversation.title, number, len(requests), request, cost, messages)
