"""When a pass pays: what the provider's cache costs, and what has been spent on re-reading text that could go.

Prices are in uncached input tokens.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, takewhile

from ...compaction.warm import Body, Mode
from ...conversation.messages import Message
from ...values import dig
from .planning import PlannedMask

LEAST_FREED_TOKENS = 500
_LOOK_BACK = 20
"""A marked cache looks this many blocks back for the end of an earlier request."""
_MINUTE, _HOUR, _DAY = 60, 3600, 86_400
_USUAL_READ_PRICE = 0.1
_MISSES_THAT_MEAN_NO_CACHE = 3
_LEAST_CACHED_TOKENS = 4096
"""No provider needs a longer prompt than this before it caches."""
_READ = (
    *(("cache_read_input_tokens",), ("prompt_cache_hit_tokens",)),
    *(("prompt_tokens_details", "cached_tokens"), ("input_tokens_details", "cached_tokens")),
)
_WRITTEN = (
    ("cache_creation_input_tokens",),
    *(("prompt_tokens_details", "cache_write_tokens"), ("input_tokens_details", "cache_write_tokens")),
)


@dataclass(frozen=True)
class CacheTerms:
    """What a provider's prefix cache charges for a token, and how long it keeps one."""

    read: float
    write: float
    lifetime_s: float
    marked: bool = False
    """It can only resume where a recent request ended, so a change to older text loses the whole conversation."""


@dataclass
class CachedPrefixes:
    """The recent requests of a conversation whose text the context still starts with."""

    fingerprints: list[int] | None = None
    """Of the last request's messages, before any mask. None if another process sent it."""
    ends: list[tuple[int, float]] = field(default_factory=list)
    """Each request's number of messages, and when it was sent."""
    last_count: int = 0
    intact: int = 0
    """How many messages of the last request are still as they were sent."""

    def follow(self, messages: Sequence[Message]) -> None:
        """Take account of what Hermes has rewritten or undone since the last request."""
        now = [hash((message.role, message.text, message.tool_call_id)) for message in messages]
        if self.fingerprints is None:
            # A pass that is wrongly taken to be free costs more than one that waits.
            self.intact = self.last_count = len(now)
        else:
            pairs = zip(now, self.fingerprints, strict=False)
            self.changed_at(sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs)))
        self.fingerprints = now

    def changed_at(self, position: int) -> None:
        self.intact = min(self.intact, position)
        self.ends = [end for end in self.ends if end[0] <= position]

    def sent(self, count: int, time: float) -> None:
        self.intact = self.last_count = count
        self.ends = [*self.ends[-_LOOK_BACK:], (count, time)]

    def reusable(self, position: int, terms: CacheTerms, now: float) -> int:
        """How many messages would still be read from the cache, were the one at this position changed."""
        position = min(position, self.intact)
        if not terms.marked or position == self.last_count:
            return position
        reach = len(self.fingerprints or ()) - _LOOK_BACK
        return max((n for n, time in self.ends if reach <= n <= position and now - time < terms.lifetime_s), default=0)


def masks_that_pay(
    planned: Sequence[PlannedMask], sizes: Sequence[int], terms: CacheTerms, reusable: Callable[[int], int]
) -> Sequence[PlannedMask]:
    """The newest so many of the planned masks, once re-reading their text has cost as much as their break would.

    `sizes` are the messages' tokens as they are sent now. `reusable` is as in `CachedPrefixes`. A change to recent
    text breaks only the end of the cache, so a large result may pay long before a whole pass does.
    """
    after = list(sizes)
    for mask in planned:
        after[mask.part.position] -= mask.saved_chars // 4
    before_each = [0, *accumulate(after)]
    cached = before_each[reusable(len(sizes))]
    best, best_gain, paid, freed = len(planned), 0.0, 0.0, 0
    for first, mask in reversed(list(enumerate(planned))):
        freed += mask.saved_chars // 4
        paid += terms.read * max(1, mask.idle) * mask.saved_chars / 4
        price = (terms.write - terms.read) * (cached - before_each[reusable(mask.part.position)])
        if freed >= LEAST_FREED_TOKENS and paid - price >= best_gain:
            best, best_gain = first, paid - price
    return planned[best:]


@dataclass
class CacheMeter:
    """What one conversation has shown of its model's cache."""

    model: str = ""
    sent_at: float = 0.0
    charges_writes: bool = False
    misses: int = 0
    """Requests in a row that should have found a cached prefix, and were reported to have found none."""
    longest_kept_s: float = 0.0

    def terms(self, mode: Mode, request: Body, read_price: float | None = None) -> CacheTerms:
        """The terms that this request will get. A server that says nothing of a cache is taken to have one."""
        read, marks = read_price or _USUAL_READ_PRICE, list(_cache_marks(mode, request))
        if self.misses >= _MISSES_THAT_MEAN_NO_CACHE:
            return CacheTerms(1.0, 1.0, _DAY)
        if marks:
            is_long = any(mark.get("ttl") == "1h" for mark in marks)
            write, lifetime = (2.0, _HOUR) if is_long else (1.25, 5 * _MINUTE)
        else:
            write, lifetime = (1.25, 5 * _MINUTE) if self.charges_writes else (1.0, 10 * _MINUTE)
            lifetime = _DAY if request.get("prompt_cache_retention") == "24h" else lifetime
        return CacheTerms(read, write, max(lifetime, self.longest_kept_s), bool(marks) or self.charges_writes)

    def observe(self, usage: Mapping[str, object], pause_s: float, repeated_tokens: int, fixed_tokens: int) -> None:
        """Learn from a reply's usage. Its request repeated so many tokens of the one before, the fixed prompt aside."""
        read, written = _count(usage, _READ), _count(usage, _WRITTEN)
        self.charges_writes |= bool(written)
        if read or written:
            self.misses = 0
        elif read == 0 and pause_s < 5 * _MINUTE and repeated_tokens >= _LEAST_CACHED_TOKENS:
            self.misses += 1
        # Other conversations keep the fixed prompt cached, and its size is only an estimate.
        if read and repeated_tokens and pause_s > 5 * _MINUTE and read > 1.5 * fixed_tokens:
            self.longest_kept_s = max(self.longest_kept_s, min(pause_s, _DAY))


def has_surely_expired(mode: Mode, request: Body, age_s: float) -> bool:
    """Whether the cache has dropped a request of this age. Only Claude's marks have a fixed lifetime."""
    terms = CacheMeter().terms(mode, request)
    return terms.marked and "claude" in str(request.get("model")).lower() and age_s > terms.lifetime_s


def prompt_tokens(usage: Mapping[str, object]) -> int:
    """A request's whole size. Anthropic's `input_tokens` leave out what its cache read and wrote."""
    names = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
    return _count(usage, (("prompt_tokens",),)) or sum(_count(usage, ((name,),)) or 0 for name in names)


def _count(usage: Mapping[str, object], places: tuple[tuple[str, ...], ...]) -> int | None:
    return max((count for place in places if isinstance(count := dig(usage, *place), int)), default=None)


def _cache_marks(mode: Mode, request: Body) -> Iterator[Mapping[str, object]]:
    """The request's `cache_control` marks. Hermes always puts one on the system prompt or on the last messages."""
    items, system = request[mode.list_key], request.get("system")
    for item in [*items[:1], *items[-4:], {"content": system}]:
        content = item.get("content")
        for holder in [item, *(content if isinstance(content, list) else ())]:
            if isinstance(mark := dig(holder, "cache_control"), Mapping):
                yield mark
