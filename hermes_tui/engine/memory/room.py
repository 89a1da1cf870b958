"""The ways to make room in a store that has no junk to drop."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

from ..display import one_line
from ..secrets.masking import find_secrets, mask_secrets
from ..tokens import estimate_tokens
from ..values import digest
from .clauses import clauses_of, heading_end, without
from .draft import Draft, Slot
from .format import LIMIT_KEYS, SEPARATOR, MemoryFile, Target

_OF_A_KIND = 2
_LONGEST_WEIGHED = 40
_SHORTEST_PROCEDURE = 120
_PROCEDURE = re.compile(
    r"\b(?:workflow|procedure|process|steps?|checklist|recipe|how to|right way|routine|runbook|first|then|afterwards"
    r"|workaround|ablauf|zuerst|danach|pasos?|passos?|luego|depois|étapes?|ensuite|порядок|сначала|затем)\b"
    r"|→|->|[①-⑳]|\b\d[.)] |`[^`]+`| --?[a-z]|流程|步骤|先|再|然后",
    re.IGNORECASE,
)
_PROJECT = re.compile(
    r"\b(?:project|projekt|proyecto|projeto|projet|проект\w*|repos?|repository|monorepo|codebase)\b|项目|仓库"
    r"|\S/(?:code|src|git|dev|repos|projects|work)/",
    re.IGNORECASE,
)
_PERSONAL = re.compile(
    r"^(?:the )?user\b|\b(?:prefers?|likes?|wants?|dislikes?"
    r"|nutzer|bevorzugt|usuari[oa]|prefiere|prefere|préfère|предпочитает)\b"
    r"|用户|喜欢|偏好",
    re.IGNORECASE,
)
_UNNAMING = ("the", "a", "an", "to", "is", "of", "for", "right", "way", "how")
_PROHIBITION = re.compile(r"\b(?:never|nie(?:mals)?|nunca|jamais|никогда)\b|严禁|禁止", re.IGNORECASE)


class RoomKind(StrEnum):
    """The kinds of way to make room."""

    PROJECT = "project"
    SKILL = "skill"
    OTHER_STORE = "other_store"
    BY_CLAUSE = "shorten_by_clause"
    BY_HAND = "shorten_by_hand"
    BY_MODEL = "shorten_by_model"
    RAISE_LIMIT = "raise_limit"


@dataclass(frozen=True)
class Way:
    """One way to make room."""

    kind: RoomKind
    reason: str
    """Never holds a secret."""
    chars_freed: int
    target: Target
    slot: Slot | None = None
    folder: str | None = None
    """The project's folder, if it is known."""

    @property
    def figure(self) -> str:
        """What it frees, marked as an estimate where that is up to the user or the model."""
        return f"{'~' * self.kind.startswith('shorten')}{self.chars_freed:,}"


def is_nearly_full(chars: int, limit: int, percent: int) -> bool:
    return chars > 0 and chars * 100 >= limit * percent


def ways_to_make_room(
    target: Target, draft: Draft, files: Mapping[Target, MemoryFile], folders: Mapping[str, str]
) -> list[Way]:
    """The ways for one store as the draft leaves it. `folders` gives the project folder that an entry names."""
    slots = sorted((slot for slot in draft.slots_of(target) if slot.after), key=lambda slot: -len(slot.text))
    if not slots:
        return []
    # A secret is not to be spread to more files.
    movable = [slot for slot in slots[:_LONGEST_WEIGHED] if not find_secrets(slot.text)]
    homeless = [slot for slot in movable if slot.text not in folders]
    outward = [*_to_project(movable, folders), *_to_skill(homeless)]
    # Entries that have no better place come first.
    movable.sort(key=lambda slot: any(way.slot is slot for way in outward))
    return [
        *outward,
        *_to_other_store(movable, files[target.other], draft.chars(target.other)),
        *_to_unknown_project(homeless),
        *_shorter(target, slots),
        _higher_limit(files[target], draft),
    ]


def _moving(kind: RoomKind, slot: Slot, where: str, folder: str | None = None) -> Way:
    reason = f"Move {_named(slot)} to {where}."
    return Way(kind, reason, len(slot.text) + len(SEPARATOR), slot.target, slot, folder)


def _named(slot: Slot) -> str:
    return f"“{one_line(mask_secrets(slot.text), 32)}”"


def _to_project(slots: Sequence[Slot], folders: Mapping[str, str]) -> Iterator[Way]:
    for slot in [slot for slot in slots if slot.text in folders][:_OF_A_KIND]:
        yield _moving(RoomKind.PROJECT, slot, f"the rules file of {folders[slot.text]}", folders[slot.text])


def _to_skill(slots: Sequence[Slot]) -> Iterator[Way]:
    """A skill is read only when it is needed, so an entry that forbids something comes last."""
    steps = {slot.key: min(len(_PROCEDURE.findall(slot.text)), 2) for slot in slots}
    procedures = [slot for slot in slots if steps[slot.key] and len(slot.text) >= _SHORTEST_PROCEDURE]
    procedures.sort(key=lambda slot: bool(_PROHIBITION.search(slot.text)) and not _PROCEDURE.search(_title(slot.text)))
    for slot in procedures[:_OF_A_KIND]:
        yield _moving(RoomKind.SKILL, slot, "a skill, which is read only when needed")


def _to_unknown_project(slots: Sequence[Slot]) -> Iterator[Way]:
    for slot in [slot for slot in slots if _PROJECT.search(slot.text)][:1]:
        yield _moving(RoomKind.PROJECT, slot, "a project's rules file, in a folder that you name")


def _to_other_store(slots: Sequence[Slot], other: MemoryFile, used: int) -> Iterator[Way]:
    free = other.limit - used if other.enabled and not other.unreadable else 0
    fitting = [slot for slot in slots if len(slot.text) + len(SEPARATOR) * bool(used) <= free]
    fitting.sort(key=lambda slot: bool(_PERSONAL.search(slot.text)) != (other.target is Target.USER))
    for slot in fitting[:_OF_A_KIND]:
        yield _moving(RoomKind.OTHER_STORE, slot, f"{other.target.file_name}, which has {free:,} characters free")


def _shorter(target: Target, longest_first: Sequence[Slot]) -> Iterator[Way]:
    """Rewording is reckoned to save a fifth, and dropping a clause to save the longest one."""
    dense = (slot for slot in longest_first[:_LONGEST_WEIGHED] if len(clauses_of(slot.text)) > 1)
    for slot in [*dense][:_OF_A_KIND]:
        clauses = clauses_of(slot.text)
        freed = len(slot.text) - len(without(slot.text, [max(clauses, key=lambda span: span[1] - span[0])]))
        yield Way(RoomKind.BY_CLAUSE, f"Drop one of the {len(clauses)} facts of {_named(slot)}.", freed, target, slot)
    slot = longest_first[0]
    yield Way(RoomKind.BY_HAND, f"Shorten {_named(slot)} by hand.", len(slot.text) // 5, target, slot)
    freed = sum(len(slot.text) for slot in longest_first) // 5
    yield Way(RoomKind.BY_MODEL, f"Ask your model to tighten all of {target.file_name}.", freed, target)


def _higher_limit(file: MemoryFile, draft: Draft) -> Way:
    text, chars = SEPARATOR.join(draft.entries(file.target)), draft.chars(file.target)
    limit = -(-max(file.limit, chars) * 5 // 4 // 100) * 100
    tokens = round((limit - chars) * estimate_tokens(text[:20_000]) / len(text[:20_000]))
    key = f"memory.{LIMIT_KEYS[file.target]}"
    reason = f"Allow {limit:,}: up to ~{tokens:,} more tokens in every request. It sets {key}."
    return Way(RoomKind.RAISE_LIMIT, reason, limit - file.limit, file.target)


def _title(text: str) -> str:
    """What an entry is about: its heading, or else its first clause."""
    opening = text[: heading_end(text) or clauses_of(text)[0][1]]
    return " ".join(re.sub(r"[(（][^)）]*[)）]|[*#`\"\\]", " ", opening).split()).strip(" :：-") or "Notes"


def skill_for(entry: str, number: int = 1) -> tuple[str, str]:
    """The name of a skill made from an entry, and how its SKILL.md opens.

    The model picks a skill by the first 60 characters of its description, so that is the entry's own title.
    """
    title = one_line(_title(mask_secrets(entry)), 60)
    words = [word for word in re.findall(r"[a-z\d]+", title.lower()) if word not in _UNNAMING]
    name = "-".join(words[:4])[:48].strip("-") or f"notes-{digest(title, 6)}"
    name += f"-{number}" * (number > 1)
    return name, f"---\nname: {name}\ndescription: {json.dumps(title, ensure_ascii=False)}\n---\n\n# {title}\n\n"
