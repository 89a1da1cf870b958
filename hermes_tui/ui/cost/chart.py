"""Spend over time, as columns that are stacked by cause."""

from collections.abc import Mapping, Sequence
from math import ceil

from textual.content import Content

from ...engine.cost import causes
from ...engine.cost.breakdown import Breakdown
from ...engine.display import short_number
from ..graphics import stacked_chart

_COLOURS = {
    causes.RESULTS: "$primary",
    causes.ARGUMENTS: "$primary 55%",
    causes.FIXED: "$secondary",
    causes.RECALLED: "$secondary 55%",
    causes.TALK: "$success 55%",
    causes.REPLIES: "$success",
    causes.REVIEWS: "$accent",
    causes.SUMMARIES: "$accent 55%",
    causes.COLD: "$warning",
    causes.BREAKS: "$error",
}
_LABEL_WIDTH = 6


def colour_of(cause: str) -> str:
    return _COLOURS.get(causes.family_of(cause), "$muted")


def over_time(
    times: Mapping[str, str], whole: Breakdown, part: Breakdown, cause: str, width: int, height: int
) -> Content:
    """The chosen row and cause in colour, in front of all spend. It is in tokens if the row has no price."""
    unit, keys = int(part.total.usd is None), list(times)
    step = ceil(len(keys) / max(width - _LABEL_WIDTH, 1))
    spans = [keys[max(end - step, 0) : end] for end in range(len(keys), 0, -step)][::-1]
    families = [row.key for row in part.families if not cause or row.key == causes.family_of(cause)]

    def amount(breakdown: Breakdown, span: Sequence[str], family: str) -> float:
        return sum(breakdown.by_time.get(time, {}).get(family, (0, 0))[unit] for time in span)

    stacks, everything = [], [row.key for row in whole.families]
    for span in spans:
        stack = [(amount(part, span, family), colour_of(family)) for family in families]
        rest = sum(amount(whole, span, family) for family in everything) - sum(size for size, _ in stack)
        stacks.append([*stack, (max(rest, 0), "$faint")])
    return stacked_chart(
        stacks, [times[span[0]] for span in spans], short_number if unit else short_dollars, width, height
    )


def short_dollars(usd: float) -> str:
    """In five characters."""
    return f"${usd:.2f}" if usd < 9.995 else f"${usd:.0f}" if usd < 9999.5 else f"${usd / 1000:.0f}k"
