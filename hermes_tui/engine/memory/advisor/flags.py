"""What the advisor is given, and what it gives back."""

from collections.abc import Iterable
from dataclasses import dataclass

from ...secrets.masking import MASK, find_secrets
from ...values import Span, digest

KINDS = ("secret", "stale", "duplicate", "contradiction", "task_note", "vague")
"""In the order in which an entry's flags are listed."""


@dataclass(frozen=True, slots=True)
class AdvisedEntry:
    """An entry to be judged, with the name of its store."""

    store: str
    text: str


@dataclass(frozen=True, slots=True)
class Reference:
    """A text that the model can read anyway, so that memory need not repeat it."""

    name: str
    text: str


@dataclass(frozen=True, slots=True)
class AdvisorFinding:
    """One rule's verdict on an entry. Its spans count characters of the masked text, which is all that rules see."""

    kind: str
    reason: str
    spans: tuple[Span, ...] = ()
    other: int | None = None
    other_spans: tuple[Span, ...] = ()
    source: str = ""
    quote: str = ""
    part: Span | None = None
    """What should go. None for all of the entry."""
    other_part: Span | None = None
    """What the verdict rests on in the other entry. None for all of it."""


@dataclass(frozen=True, slots=True)
class Flag:
    """One reason to drop an entry or a part of it, with its evidence."""

    kind: str
    reason: str
    """Never holds a secret."""
    spans: tuple[Span, ...]
    """The evidence, in the entry as it is stored."""
    other: int | None
    """The position of the entry that this one repeats, conflicts with or is replaced by."""
    other_spans: tuple[Span, ...]
    source: str
    """The reference text that this entry repeats."""
    quote: str
    chars_freed: int
    key: str
    """The same for as long as the texts involved are, wherever they move. It names a dismissal."""
    span: Span | None = None
    """The part of the entry that should go. None for all of it."""
    other_span: Span | None = None
    """The part of the other entry that this rests on. None for all of it."""


def flag_key(kind: str, *texts: str) -> str:
    return f"{kind}:" + digest("\0".join(sorted(texts)))


def masked_spans(text: str, spans: Iterable[Span]) -> tuple[Span, ...]:
    """Move spans of `text` onto `mask_secrets(text)`."""
    return _moved(spans, [(secret.start, secret.end, len(MASK)) for secret in find_secrets(text)])


def stored_spans(text: str, spans: Iterable[Span]) -> tuple[Span, ...]:
    """Move spans of `mask_secrets(text)` onto `text`."""
    edits, shift = [], 0
    for secret in find_secrets(text):
        edits.append((secret.start + shift, secret.start + shift + len(MASK), secret.end - secret.start))
        shift += len(MASK) - (secret.end - secret.start)
    return _moved(spans, edits)


def _moved(spans: Iterable[Span], edits: list[tuple[int, int, int]]) -> tuple[Span, ...]:
    """Spans, moved by edits to their text.

    Each edit is a start, an end and a new length. A span that touches one grows to cover it.
    """

    def move(position: int, is_end: bool) -> int:
        shift = 0
        for start, end, length in edits:
            if position <= start:
                break
            if position < end:
                return start + shift + (length if is_end else 0)
            shift += length - (end - start)
        return position + shift

    return tuple((move(start, False), move(end, True)) for start, end in spans)
