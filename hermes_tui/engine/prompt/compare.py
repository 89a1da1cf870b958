"""What grew between two conversations."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from .model import Breakdown, Bucket, Part, PartKind


@dataclass(frozen=True)
class SizeChange:
    """The tokens of a bucket or part in two conversations."""

    id: str
    label: str
    before: int | None
    after: int | None
    grew: int | None
    parts: tuple["SizeChange", ...] = ()
    """Those that differ, the largest change first."""


def compare(before: Breakdown, after: Breakdown) -> list[SizeChange]:
    """Every bucket, the largest growth first."""
    changes = [_change(before.buckets[bucket], after.buckets[bucket]) for bucket in Bucket]
    return sorted(changes, key=lambda change: (not change.grew, -(change.grew or 0)))


def growth(changes: Sequence[SizeChange]) -> int | None:
    """The total growth of the buckets that are known on both sides."""
    known = [change.grew for change in changes if change.grew is not None]
    return sum(known) if known else None


def first_requests(before: Breakdown, after: Breakdown) -> SizeChange:
    """The change in the first request as the provider reported it, which also covers schemas that were not stored."""
    old, new = before.first_request_tokens, after.first_request_tokens
    return SizeChange("first_request", "First request (reported)", old, new, new - old if old and new else None)


def _change(before: Part, after: Part) -> SizeChange:
    old, new = (part.tokens.value if part.tokens else None for part in (before, after))
    if old is None or new is None:
        return SizeChange(after.name, after.label, old, new, None)
    was, now = _sizes(before), _sizes(after)
    parts = [SizeChange(name, name, was[name], now[name], now[name] - was[name]) for name in sorted({*was, *now})]
    differing = sorted((part for part in parts if part.grew), key=lambda part: -abs(part.grew or 0))
    return SizeChange(after.name, after.label, old, new, new - old, tuple(differing))


def _sizes(bucket: Part) -> Counter[str]:
    """The tokens of a bucket's parts, by name. Messages are grouped by who wrote them."""
    sizes: Counter[str] = Counter()
    for part in bucket.children:
        sizes[part.name.partition(":")[0] if part.kind is PartKind.MESSAGE else part.name] += part.size
    return sizes
