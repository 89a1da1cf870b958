"""Draws where the time went."""

from collections.abc import Sequence

from textual.content import Content

from ...engine.display import plural, short_number
from ...engine.live import wording
from ...engine.live.timing import LatencyBand, TurnTime
from ..graphics import bar
from ..text import fit, lines, spread, styled

PARTS = (
    ("model", "model_seconds", "$primary"),
    ("tools", "tool_seconds", "$accent"),
    ("compaction", "compaction_seconds", "$secondary"),
    ("overhead", "overhead_seconds", "$muted"),
    (wording.UNMEASURED, "unmeasured_seconds", "$warning"),
)


def _spent(turns: Sequence[TurnTime]) -> list[tuple[str, float, str]]:
    return [(name, sum(getattr(turn, part) or 0 for turn in turns), style) for name, part, style in PARTS]


def stacked(turns: Sequence[TurnTime], width: int, total: float) -> Content:
    return bar(width, total, [(seconds, style) for _, seconds, style in _spent(turns) if seconds >= total / 200])


def shares(turns: Sequence[TurnTime], width: int, height: int) -> Content:
    """The time's parts: a line for each if they fit, or else one bar and the two largest."""
    spent = [part for part in _spent(turns) if part[1] > 0]
    total = sum(seconds for _, seconds, _ in spent)
    if not total:
        return styled(("Unmeasured: the log has no turns.", "$muted"))
    if height < len(spent):
        largest = sorted(spent, key=lambda part: -part[1])[:2]
        named = styled(*((f"{name} {seconds / total:.0%}  ", style) for name, seconds, style in largest))
        return lines(fit(named, width), stacked(turns, width, total))
    return lines(
        *(
            spread(
                styled(f"{name:<11}", bar(width - 18, total, [(seconds, style)])),
                styled(wording.seconds(seconds)),
                width,
            )
            for name, seconds, style in spent
        )
    )


def latency(bands: Sequence[LatencyBand], width: int, height: int) -> Content:
    if not bands:
        return styled(("Unmeasured: the log has no requests.", "$muted"))
    slowest = max(band.median_seconds for band in bands)

    def row(band: LatencyBand) -> Content:
        sizes = f"{short_number(band.from_tokens)}–{short_number(band.to_tokens)}"
        count = (f" {plural(band.requests, 'call'):>9}", "$muted")
        figures = styled(f"{wording.seconds(band.median_seconds):>6}", count)
        return spread(
            styled(f"{sizes:<10}", bar(width - 28, slowest, [(band.median_seconds, "$primary")])), figures, width
        )

    return lines(*map(row, bands))
