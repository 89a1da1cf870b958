"""The rules and details of one compaction in the order that matters: what is still missing comes first."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..conversation.messages import Message
from ..conversation.model import Compaction, Conversation
from .loss import Loss, Missing
from .matching import Place
from .trails import Trail


@dataclass(frozen=True, slots=True)
class LossFinding:
    text: str
    place: Place
    """Where it was straight after the compaction."""
    source: Message | None
    line: str | None
    """The line in which it survived or, if it did not, the closest line of the summary."""
    trail: Trail | None = None
    missing: Missing | None = None
    lost_earlier: int | None = None
    """The number of an earlier compaction that lost it."""

    @property
    def is_detail(self) -> bool:
        return self.missing is not None and self.missing.kind == "detail"

    @property
    def is_gone(self) -> bool:
        """Lost then, and not said again since."""
        return self.place is Place.MISSING and (self.trail is None or self.trail.place is Place.MISSING)


def lost_at(trail: Trail) -> str | None:
    return next((step.compaction_id for step in reversed(trail.steps) if step.event == "missing"), None)


def list_findings(
    conversation: Conversation, stages: Sequence[Compaction], done: Compaction, loss: Loss, trails: Sequence[Trail]
) -> list[LossFinding]:
    rows = {row.row_id: row for row in conversation.rows} | conversation.original_rows()
    trail_of = {trail.text: trail for trail in trails}
    lost = {item.text: item for item in loss.instructions}
    rules = [
        LossFinding(
            rule.text, rule.place, rows.get(rule.row_id), rule.line, trail_of.get(rule.text), lost.get(rule.text)
        )
        for rule in loss.rules
    ]
    earlier = {stage.id: stage.number for stage in stages if stage.number <= done.number - done.passes}
    listed = {rule.text for rule in rules}
    rules += [
        LossFinding(trail.text, Place.MISSING, rows.get(trail.row_id), None, trail, lost_earlier=number)
        for trail in trails
        if trail.place is Place.MISSING and trail.text not in listed and (number := earlier.get(lost_at(trail) or ""))
    ]
    rules.sort(key=lambda rule: (not rule.is_gone, rule.lost_earlier is not None, rule.place is not Place.MISSING))
    return rules + [LossFinding(d.text, Place.MISSING, rows.get(d.row_id), d.closest, missing=d) for d in loss.details]
