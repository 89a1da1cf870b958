"""What a conversation is called."""

from collections.abc import Sequence
from contextlib import suppress

from ..engine.display import one_line
from ..engine.errors import WorkbenchError
from ..engine.secrets.masking import mask_secrets
from ..engine.sessions import Session, latest_title
from ..hermes.store.connection import Store
from ..hermes.store.messages import first_message

_READ_CHARS, _TITLE_CHARS = 4000, 80


def title_of(store: Store, lineage: Sequence[Session]) -> str | None:
    """The title from before any rotation numbered it, or else the user's first words."""
    if title := lineage[0].title or latest_title(lineage):
        return title
    with suppress(WorkbenchError):
        return one_line(mask_secrets(first_message(store, lineage[0].id)[:_READ_CHARS]), _TITLE_CHARS) or None
    return None
