"""The loss check: what was in context before a compaction, and is nowhere after it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..conversation.messages import Message
from .instructions import Instruction, find_instructions
from .matching import NO_MEMORY, Context, Place, PromptMemory, Sighting
from .skills import DroppedSkill, dropped_skills
from .speech import REMINDER_HEADING
from .terms import fold, terms_of, without_reason

if TYPE_CHECKING:
    from ..secrets.masking import Words

CAVEAT = "No longer quoted. This is a text match, so a paraphrase may have survived."
LOOKED_IN = ("kept messages", "summary", "memory")
_MOST_NUMBERS = 5
_QUOTE_MARGIN = 60
_MASK_MARGIN = 4000


@dataclass(frozen=True, slots=True)
class Rule:
    """A likely rule, and where it seems to be."""

    text: str
    row_id: int | None
    time: float | None
    session_id: str | None
    place: Place
    line: str | None
    """The line that holds the rule or, if it is missing, the closest line of the summary."""


@dataclass(frozen=True, slots=True)
class Missing:
    """Something that a compaction dropped."""

    kind: str
    """`instruction` (a likely rule), `skill` or `detail`."""
    text: str
    row_id: int | None
    time: float | None
    role: str
    label: str
    """`instruction`, `skill`, `path`, `url`, `id`, `number` or `error`."""
    looked_for: tuple[str, ...]
    looked_in: tuple[str, ...]
    closest: str | None
    quote: str = ""
    """A detail with the words around it, as far as any secret. For a skill, the reminder to load it."""


@dataclass(frozen=True, slots=True)
class Loss:
    """All that one compaction dropped."""

    missing: tuple[Missing, ...] = ()
    rules: tuple[Rule, ...] = ()
    """Every rule that was in context before, and where it is after."""
    more_details: int = 0
    """How many more ranked below the ones listed."""

    @property
    def instructions(self) -> tuple[Missing, ...]:
        return tuple(item for item in self.missing if item.kind == "instruction")

    @property
    def skills(self) -> tuple[Missing, ...]:
        return tuple(item for item in self.missing if item.kind == "skill")

    @property
    def details(self) -> tuple[Missing, ...]:
        return tuple(item for item in self.missing if item.kind == "detail")


def check_loss(
    before: Sequence[Message],
    after: Sequence[Message],
    memory: PromptMemory = NO_MEMORY,
    *,
    earlier: Sequence[Message] = (),
    max_details: int = 40,
) -> Loss:
    """What `before` has and `after` lacks. `earlier` messages reveal the rules that only an older summary carried."""
    context = Context(after, memory)
    said = find_instructions([*earlier, *before])
    sightings = context.locate([instruction.text for instruction in said])
    rules = [_rule(said[at], sightings[at]) for at in _in_context(said, before)]
    lost = [_missing_instruction(rule) for rule in rules if rule.place is Place.MISSING]
    details, more = _missing_details(before, after, context, lost, max_details) if max_details else ([], 0)
    skills = map(_missing_skill, dropped_skills(before, after))
    return Loss((*lost, *skills, *details), tuple(rules), more)


def locate_rules(said: Sequence[Message], context: Sequence[Message], memory: PromptMemory = NO_MEMORY) -> list[Rule]:
    """Every rule given in `said`, and where it stands in `context`."""
    instructions = find_instructions(said)
    sightings = Context(context, memory).locate([instruction.text for instruction in instructions])
    return list(map(_rule, instructions, sightings))


def reminder(rules: Iterable["Words"]) -> "Words":
    """Text to paste into the conversation. It reads back as the same rules."""
    from ..secrets.masking import Words

    return Words("\n".join([REMINDER_HEADING, *(f"- {' '.join(rule.exact.split())}" for rule in rules)]))


def _in_context(said: Sequence[Instruction], before: Sequence[Message]) -> list[int]:
    spoken = {instruction.key for instruction in find_instructions(before)}
    if len(spoken) == len(said):
        return list(range(len(said)))
    sightings = Context(before).locate([instruction.text for instruction in said])
    return [at for at, rule in enumerate(said) if rule.key in spoken or sightings[at].place is not Place.MISSING]


def _rule(said: Instruction, sighting: Sighting) -> Rule:
    return Rule(said.text, said.row_id, said.time, said.session_id, sighting.place, sighting.line)


def _missing_instruction(rule: Rule) -> Missing:
    from ..secrets.masking import mask_secrets

    # Torn from its sentence, a secret would no longer be recognised by whoever shows this.
    terms = terms_of(without_reason(mask_secrets(rule.text)))
    looked_for = (*terms.anchors, *terms.spellings)
    return Missing(
        "instruction", rule.text, rule.row_id, rule.time, "user", "instruction", looked_for, LOOKED_IN, rule.line
    )


def _missing_skill(skill: DroppedSkill) -> Missing:
    row = skill.loaded_by
    return Missing(
        "skill", skill.name, row.row_id, row.time, row.role, "skill", (), LOOKED_IN[:1], None, skill.reminder
    )


def _missing_details(
    before: Sequence[Message], after: Sequence[Message], context: Context, lost: Sequence[Missing], limit: int
) -> tuple[list[Missing], int]:
    from .details import details_in, rank_details

    kept = {(message.text, message.tool_calls) for message in after}
    ranked = rank_details([message for message in before if (message.text, message.tool_calls) not in kept])
    surviving = details_in(context.folded, small_numbers=True)
    candidates = [detail for detail in ranked if detail.text.lower() not in surviving]
    listed: list[Missing] = []
    told = fold(" ".join(item.text for item in lost))
    examined = 0
    for detail in candidates[: limit * 10]:
        if len(listed) == limit or sum(item.label == "number" for item in listed) == _MOST_NUMBERS:
            break
        examined += 1
        if fold(detail.text) in told or context.holds(detail.text) or not (quote := _quote(detail.text, detail.source)):
            continue
        message, closest = detail.message, context.summary.closest(detail.text, 0.4)
        sought = (detail.text,)
        listed.append(
            Missing(
                "detail",
                detail.text,
                message.row_id,
                message.time,
                message.role,
                detail.label,
                sought,
                LOOKED_IN,
                closest,
                quote,
            )
        )
    return listed, len(candidates) - examined


def _quote(value: str, source: str) -> str | None:
    """The value with its neighbours, or None if it is part of a secret."""
    from ..secrets.masking import MASK, mask_secrets

    at = max(0, source.find(value[:24]))
    margin = _MASK_MARGIN if "PRIVATE KEY" in source[max(0, at - _MASK_MARGIN) : at] else 4 * _QUOTE_MARGIN
    window = source[max(0, at - margin) : at + len(value) + 4 * _QUOTE_MARGIN]
    masked = mask_secrets(window)
    at = masked.find(value)
    if at < 0:
        return mask_secrets(value) if value not in window and mask_secrets(value) == value else None
    left = masked[:at].rpartition(MASK)[2][-_QUOTE_MARGIN:].replace("\\n", "\n").rpartition("\n")[2]
    right = masked[at + len(value) :].partition(MASK)[0][:_QUOTE_MARGIN].replace("\\n", "\n").partition("\n")[0]
    return (left + value + right).strip()
