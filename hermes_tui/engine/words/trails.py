"""Follows each rule through a conversation's compactions: said, summarized, missing, restated."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..conversation.messages import Message
from .instructions import Instruction, find_instructions
from .matching import NO_MEMORY, Context, Place, PromptMemory, restates

_EVENTS = {Place.VERBATIM: "kept", Place.SUMMARY: "summarized"}


@dataclass(frozen=True, slots=True)
class Passage:
    """One compaction: the whole context on either side of it."""

    id: str
    time: float | None
    before: Sequence[Message]
    after: Sequence[Message]
    memory: PromptMemory = NO_MEMORY


@dataclass(frozen=True, slots=True)
class TrailStep:
    """One thing that happened to a rule."""

    event: str
    """`said`, `kept`, `summarized`, `in memory`, `value only`, `missing` or `restated`."""
    time: float | None
    compaction_id: str | None = None
    row_id: int | None = None


@dataclass(frozen=True, slots=True)
class Trail:
    """A likely rule, and what each compaction did with it."""

    text: str
    row_id: int | None
    time: float | None
    steps: tuple[TrailStep, ...]
    place: Place
    """Where the rule is now."""


def lost_at(trail: Trail) -> str | None:
    """The id of the compaction that last lost the rule."""
    return next((step.compaction_id for step in reversed(trail.steps) if step.event == "missing"), None)


def follow_rules(
    passages: Sequence[Passage], current: Sequence[Message], memory: PromptMemory = NO_MEMORY
) -> list[Trail]:
    """Each likely rule's trail through `passages`, which come oldest first.

    A rule that stays missing gets one step, at the compaction that lost it.
    """
    steps: dict[Instruction, list[TrailStep]] = {}
    carried: list[Instruction] = []
    for passage in passages:
        before, after = find_instructions(passage.before), find_instructions(passage.after)
        _note_said(steps, before, carried)
        # Hermes can compact before it has saved the newest message, which is then known only from its copy.
        _note_said(steps, after, before)
        sightings = Context(passage.after, passage.memory).locate([rule.text for rule in steps])
        for trail, sighting in zip(steps.values(), sightings, strict=True):
            event = _EVENTS.get(sighting.place, sighting.place.value)
            if event != trail[-1].event or sighting.place in {Place.VERBATIM, Place.SUMMARY}:
                trail.append(TrailStep(event, passage.time, passage.id))
        carried = after
    _note_said(steps, find_instructions(current), carried)
    now = Context(current, memory).locate([rule.text for rule in steps])
    return [
        Trail(rule.text, rule.row_id, rule.time, tuple(trail), sighting.place)
        for (rule, trail), sighting in zip(steps.items(), now, strict=True)
    ]


def _note_said(
    steps: dict[Instruction, list[TrailStep]], spoken: list[Instruction], carried: list[Instruction]
) -> None:
    """Note what the user said, leaving out copies of `carried`."""
    copies = {instruction.key for instruction in carried}
    known = {rule.key: rule for rule in steps}
    lost = [rule for rule, trail in steps.items() if trail[-1].event == "missing"]
    for said in spoken:
        if said.key in copies:
            continue
        same = known.get(said.key)
        for rule in [same] if same else (rule for rule in lost if restates(said.text, rule.text)):
            steps[rule].append(TrailStep("restated", said.time, row_id=said.row_id))
        if same is None:
            steps[said] = [TrailStep("said", said.time, row_id=said.row_id)]
