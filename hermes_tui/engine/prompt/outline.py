"""A breakdown as rows and sentences, the same in the app and on the command line."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from ..cost.usage import Spend
from ..cost.wording import amount
from ..display import UNKNOWN, ago, plural, token_figure
from ..tokens import Basis, Tokens
from . import snapcompact
from .compare import SizeChange
from .model import ABOUT, Breakdown, Bucket, Need, Offer, Part, PartKind, PromptCut, Switch
from .parts import RECALLED, joined

RowKey = tuple[str, ...]
OPEN_AT_FIRST: frozenset[RowKey] = frozenset({(Bucket.TOOLS,), (Bucket.MCP,)})
SWITCHED_OFF = "Switched off"


@dataclass(frozen=True)
class OutlineRow:
    """One row of the tree of parts."""

    key: RowKey
    part: Part
    bucket: Bucket | None
    offer: Offer | None = None
    can_open: bool = False
    is_open: bool = False
    switched_off: bool = False
    scale: int = 0
    """The largest of its siblings, apart from the conversation, which would dwarf the rest."""
    switch: Switch | None = None

    @property
    def toggle(self) -> PromptCut | None:
        """What staging this row does."""
        return self.offer.cut if self.offer else self.switch.cut if self.switch else None

    @property
    def depth(self) -> int:
        return len(self.key) - 1


def outline(breakdown: Breakdown, opened: Collection[RowKey], by_size: bool = False) -> list[OutlineRow]:
    """The visible rows: schemas, then the system prompt, the conversation and the remainder.

    Empty buckets are left out.
    """
    offers = {offer.cut: offer for offer in breakdown.offers}
    switches = {replace(switch.cut, restores=False): switch for switch in breakdown.switches}

    def order(part: Part) -> tuple[int, int]:
        offer = offers.get(part.cut)
        return (0, -offer.saved.value) if offer and offer.recommended and not by_size else (1, -part.size)

    def rows(part: Part, key: RowKey, bucket: Bucket, scale: int) -> Iterator[OutlineRow]:
        children = _merged(part)
        can_open = len(children) > 1 or any(child.kind is not PartKind.SECTION for child in children)
        off = part.cut in breakdown.switched_off
        offer, is_open = offers.get(part.cut), can_open and key in opened
        yield OutlineRow(key, part, bucket, offer, can_open, is_open, off, scale, switches.get(part.cut))
        largest = max((child.size for child in children), default=0)
        for child in sorted(children, key=order) if can_open and key in opened else ():
            own = Bucket.DELEGATION if child.name == Bucket.DELEGATION and bucket is Bucket.TOOLS else bucket
            yield from rows(child, (*key, str(child.row_id or child.name)), own, largest)

    groups = _groups(breakdown)
    scale = max((part.size for bucket, part in groups if bucket is not Bucket.CONVERSATION), default=0)
    found = [
        row
        for bucket, part in groups
        for row in rows(part, (RECALLED if part.name == RECALLED else bucket,), bucket, scale)
    ]
    if gap := breakdown.unexplained_tokens:
        note = "The provider's figure less ours: its own tokenizer, message framing, reasoning and images."
        remainder = Part(PartKind.REMAINDER, "Unexplained", tokens=Tokens(gap, Basis.REPORTED), note=note)
        found.append(OutlineRow((PartKind.REMAINDER,), remainder, None))
    off = [each for each in breakdown.switches if each.cut.restores and each.cut.kind is not PartKind.TOOL]
    return [*found, *_off_rows(off, (SWITCHED_OFF,) in opened)] if off else found


def _off_rows(switches: Sequence[Switch], is_open: bool) -> Iterator[OutlineRow]:
    note = "Toolsets, MCP servers and skills that new conversations do not get. Each can be switched back on."
    group = Part(PartKind.SECTION, SWITCHED_OFF, note=note, title=f"{SWITCHED_OFF} ({len(switches)})")
    yield OutlineRow((SWITCHED_OFF,), group, None, can_open=True, is_open=is_open)
    for switch in switches if is_open else ():
        kind, name = switch.cut.kind, switch.cut.name
        part = Part(kind, name, title=name if kind is PartKind.TOOLSET else f"{name} ({kind})")
        yield OutlineRow((SWITCHED_OFF, f"{kind} {name}"), part, None, switch=switch)


def _groups(breakdown: Breakdown) -> list[tuple[Bucket, Part]]:
    buckets = dict(breakdown.buckets)
    # Delegation is switched like any toolset, so it is ranked among them.
    if delegation := buckets.pop(Bucket.DELEGATION).children:
        buckets[Bucket.TOOLS] = joined(buckets[Bucket.TOOLS], [*buckets[Bucket.TOOLS].children, *delegation])
    places = {Bucket.TOOLS: 0, Bucket.MCP: 1, Bucket.CONVERSATION: 3}
    # Recalled text can outweigh the messages that it rides on, so it stands beside them.
    talk = buckets[Bucket.CONVERSATION]
    recalled = [(Bucket.CONVERSATION, part) for part in talk.children if part.name == RECALLED]
    if recalled:
        buckets[Bucket.CONVERSATION] = joined(talk, [part for part in talk.children if part.name != RECALLED])
    shown = [
        (b, p) for b, p in (*buckets.items(), *recalled) if p.size or p.children or (b is Bucket.TOOLS and not p.tokens)
    ]
    return sorted(shown, key=lambda item: (places.get(item[0], 2), -item[1].size))


def _merged(part: Part) -> list[Part]:
    """A part's children, one for each row. Pieces of one section, such as the lines between skills, make one row."""
    groups: dict[object, list[Part]] = {}
    for child in part.children:
        groups.setdefault(child.row_id or child.cut, []).append(child)
    return [
        first
        if not more
        else replace(joined(first, [first, *more]), text="".join(p.text for p in [first, *more]), children=())
        for first, *more in groups.values()
    ]


def figure(tokens: Tokens | None) -> str:
    """A count with its basis, as in "15,200 tokens (counted)"."""
    return f"{token_figure(tokens, exact=True)} tokens ({tokens.basis})" if tokens else "an unknown number of tokens"


def size_cell(row: OutlineRow) -> str:
    return "" if row.key[0] == SWITCHED_OFF else token_figure(row.part.tokens, exact=True)


def percent(share: float | None) -> str:
    return "" if share is None else "<0.1%" if 0 < share < 0.001 else f"{share:.1%}"


def usage_period(breakdown: Breakdown) -> str:
    usage = breakdown.usage
    return f"use over {plural(usage.days, 'day')} · {plural(usage.conversations, 'conversation')}" if usage else ""


def reconciliation(breakdown: Breakdown) -> str:
    if (reported := breakdown.reported) is None:
        return ""
    cached = reported.cached_tokens
    split = f": {cached:,} cached, {reported.tokens - cached:,} fresh. Caching frees no window" if cached else ""
    return f"Last request {reported.tokens:,} (reported){split}."


def findings(breakdown: Breakdown) -> list[str]:
    """What the figures rest on, and what they leave out."""
    sources = (("System prompt", breakdown.system_source), ("Tool schemas", breakdown.schema_source))
    found = [f"{subject}: {source or 'unknown'}." for subject, source in sources]
    if breakdown.not_sent:
        found.append(f"Enabled but not sent, so a cut saves nothing: {', '.join(breakdown.not_sent)}.")
    return [*found, *breakdown.notes]


def snapcompact_estimate(breakdown: Breakdown) -> str:
    if not (tokens := breakdown.reference_tokens):
        return ""
    figures = [f"{who} ~{n:,} (×{snapcompact.RATIOS[who]:.4g})" for who, n in snapcompact.as_images(tokens).items()]
    return (
        f"Snapcompact estimate for {tokens:,} tokens of long tool results: {', '.join(figures)}. {snapcompact.CAVEAT}"
    )


def use_cells(part: Part, now: float) -> tuple[str, str]:
    """Calls, and when the last was."""
    if part.use is None:
        return "", ""
    return f"{part.use.calls:,}", ago(part.use.last_used, now) if part.use.last_used else "–"


def verdict(row: OutlineRow) -> str:
    """A word on whether the part can go."""
    if row.offer and (row.offer.needed_by or row.offer.recommended):
        return "needed" if row.offer.needed_by else "unused"
    if row.switched_off:
        return "off now"
    if row.part.is_deferred:
        return Need.ON_DEMAND
    return ABOUT[row.bucket].need if row.bucket and not row.depth else ""


def change_rows(changes: Iterable[SizeChange], indent: str = "") -> Iterator[list[str]]:
    """Label, before, after and growth, for what is not empty on both sides."""
    for change in changes:
        if change.before or change.after:
            sides = (UNKNOWN if side is None else f"{side:,}" for side in (change.before, change.after))
            yield [indent + change.label, *sides, f"{change.grew:+,}" if change.grew else ""]
            yield from change_rows(change.parts[:8], "  ")


def worth(saved: Tokens | None, usd_per_token: float | None) -> str:
    """What a saving on every call comes to in money, or nothing where that is not known."""
    if not (saved and saved.value and usd_per_token):
        return ""
    return f"{amount(Spend(abs(saved.value) * usd_per_token), estimated=True)} over the last 30 days"
