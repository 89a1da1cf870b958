"""Where the time went. None stands for what Hermes does not timestamp."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import median

from ..conversation.logs import events as log
from ..conversation.requests import ModelRequest

_BANDS = 6


@dataclass(frozen=True, slots=True)
class TurnTime:
    """How one turn's time divides between the model, tools, compaction and the rest."""

    time: float
    prompt: str
    requests: int
    finished: bool
    seconds: float | None
    model_seconds: float | None
    tool_seconds: float | None
    """Tools that ran at once count once."""
    compaction_seconds: float | None
    overhead_seconds: float | None
    """The rest, when every other part was measured."""
    unmeasured_seconds: float | None
    """The rest, when some part was not: a request that failed, say."""


@dataclass(frozen=True, slots=True)
class LatencyBand:
    """The median latency of the requests in one range of sizes."""

    from_tokens: int
    to_tokens: int
    requests: int
    median_seconds: float


def turn_times(events: Sequence[log.LogEvent], prompts: dict[float, str]) -> list[TurnTime]:
    """The times of each turn. `prompts` gives the text to show for the turn that began at each time."""
    turns: list[list[log.LogEvent]] = []
    for event in events:
        if event.background:
            continue
        if isinstance(event, log.TurnStarted):
            turns.append([event])
        elif turns and not isinstance(turns[-1][-1], log.TurnEnded):
            turns[-1].append(event)
    return [_turn_time(turn, prompts[turn[0].time]) for turn in turns if turn[0].time in prompts]


def _turn_time(turn: Sequence[log.LogEvent], prompt: str) -> TurnTime:
    start, finished = turn[0].time, isinstance(turn[-1], log.TurnEnded)
    requests = [event.seconds for event in turn if isinstance(event, log.Request)]
    if turn[0].session_id is None:  # made from stored rows, whose times are when they were saved
        return TurnTime(start, prompt, len(requests), finished, *[None] * 6)
    tools = [event for event in turn if isinstance(event, log.ToolFinished)]
    total = max(0.0, turn[-1].time - start)
    model = None if None in requests else sum(filter(None, requests))
    tool = _covered((event.time - (event.seconds or 0), event.time) for event in tools)
    compaction, all_ended = _compacting(turn)
    rest = max(0.0, total - (model or 0) - tool - compaction)
    whole = all_ended and model is not None and not any(isinstance(event, log.RequestFailed) for event in turn)
    parts = (total, model, tool, compaction, *((rest, 0.0) if whole else (None, rest)))
    return TurnTime(start, prompt, len(requests), finished, *(None if p is None else round(p, 3) for p in parts))


def _covered(spans: Iterable[tuple[float, float]]) -> float:
    total, reached = 0.0, float("-inf")
    for start, end in sorted(spans):
        total += max(0.0, end - max(start, reached))
        reached = max(reached, end)
    return total


def _compacting(turn: Sequence[log.LogEvent]) -> tuple[float, bool]:
    total, start = 0.0, None
    for event in turn:
        if isinstance(event, log.CompactionStarted):
            start = event.time
        elif start is not None and isinstance(event, log.CompactionDone | log.CompactionSkipped):
            total, start = total + event.time - start, None
        elif isinstance(event, log.CompactionTelemetry) and event.micro:
            total += max(event.integer("duration_ms") or 0, 0) / 1000
    return total, start is None


def latency_bands(requests: Sequence[ModelRequest]) -> list[LatencyBand]:
    """The model's latency against input size, in equal bands of size."""
    timed = [(request.tokens, request.seconds) for request in requests if request.seconds is not None]
    if not timed:
        return []
    low = min(timed)[0] // 1000 * 1000
    step = ((max(timed)[0] - low) // (_BANDS * 1000) + 1) * 1000
    bands: dict[int, list[float]] = {}
    for tokens, seconds in timed:
        bands.setdefault(tokens - (tokens - low) % step, []).append(seconds)
    return [
        LatencyBand(start, start + step, len(times), round(median(times), 3)) for start, times in sorted(bands.items())
    ]
