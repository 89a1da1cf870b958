"""The pane's state: the stores as last read, the staged edits, and the advice on them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from ...engine.memory.draft import Draft, Slot
from ...engine.memory.format import Target
from ...engine.tokens import Tokens
from ...engine.values import Span
from ...workbench.memory.effects import Effect, SetLimit
from ...workbench.memory.overview import Advice, MemoryOverview
from ...workbench.memory.saving import StoreChange, WritePlan
from ...workbench.memory.stores import Stores
from ...workbench.memory.versions import draft_of

_ORDER = ("duplicate", "stale", "contradiction", "task_note", "secret", "vague")
"""What another entry or the calendar has made redundant comes first."""


@dataclass(frozen=True)
class EntryRow:
    """One row of the list: an entry with its advice and threat."""

    slot: Slot
    advice: tuple[Advice, ...]
    threat: str | None

    @property
    def needs_a_look(self) -> bool:
        return self.slot.after is not None and bool(self.advice or self.threat)

    @property
    def parts(self) -> list[Span]:
        """What following its flags would drop. Empty where that is all of the entry."""
        spans = [advice.flag.span for advice in self.advice if advice.flag.span]
        return sorted(set(spans)) if len(spans) == len(self.advice) else []


@dataclass(frozen=True)
class Stage:
    """One step of editing, which `u` can take back."""

    draft: Draft
    effects: tuple[Effect, ...] = ()
    """What writing it does besides: facts put in other files, a new limit, pending writes settled."""


@dataclass
class MemoryEditState:
    """The last reading of the stores, and the stack of drafts on top of it."""

    overview: MemoryOverview
    stages: list[Stage]
    """The first has no edits, and the last is the current one."""
    advice: dict[int, tuple[Advice, ...]] = field(default_factory=dict)
    tokens: Mapping[Target, Tokens] = field(default_factory=dict)
    flagged_first: bool = True
    _ranks: dict[int, int] = field(default_factory=dict)

    @property
    def draft(self) -> Draft:
        return self.stages[-1].draft

    @property
    def effects(self) -> tuple[Effect, ...]:
        return self.stages[-1].effects

    @property
    def stores(self) -> Stores:
        """The files as last read, with any staged limit."""
        stores, limits = self.overview.stores, (effect for effect in self.effects if isinstance(effect, SetLimit))
        return stores | {each.target: replace(stores[each.target], limit=each.limit) for each in limits}

    @property
    def staged(self) -> int:
        """How many changes wait to be written. A fact's move counts once."""
        edits = self.draft.staged if self.draft.changed_targets else 0
        return edits + sum(isinstance(effect, SetLimit) or not edits for effect in self.effects)

    def stage(self, draft: Draft, effect: Effect | None = None) -> None:
        kept = self.effects
        if isinstance(effect, SetLimit):
            kept = tuple(each for each in kept if not (isinstance(each, SetLimit) and each.target is effect.target))
        if draft != self.draft or effect:
            self.stages.append(Stage(draft, (*kept, *filter(None, [effect]))))

    def accept(self, overview: MemoryOverview) -> list[Slot]:
        """Carry every stage over to a new reading. Returns the edits that a write by Hermes overtook."""
        self.overview, base = overview, draft_of(overview.stores).base
        if base == self.draft.base:
            return []
        overtaken = self.draft.rebased(base)[1]
        self.stages = [replace(stage, draft=stage.draft.rebased(base)[0]) for stage in self.stages]
        return overtaken

    def settle(self, plan: WritePlan) -> None:
        """Start afresh from a written draft. An edit made during the write stays staged."""
        draft, written = self.draft, {change.target: change.after for change in plan.changes}
        self.overview = replace(self.overview, stores=self.stores | written)
        base = draft_of(self.overview.stores).base
        self.stages = [Stage(self.stages[0].draft.rebased(base)[0])]
        if (rest := draft.rebased(base)[0]).changed_targets:
            self.stage(rest)

    def advise(self, advice: Mapping[int, tuple[Advice, ...]]) -> None:
        """Take in new advice. A dropped entry keeps its reason, and no row changes place while edits are staged."""
        self.advice.update(advice)
        if len(self.stages) == 1:
            self._ranks = {row.slot.key: _rank(row) for row in self.rows() if row.needs_a_look}

    def rows(self) -> list[EntryRow]:
        slots = [slot for target in Target for slot in self.draft.slots_of(target)]
        if self.flagged_first:
            slots.sort(key=lambda slot: self._ranks.get(slot.key, len(_ORDER) + 1))
        return [EntryRow(slot, self._open_advice(slot), self.overview.threat(slot.text)) for slot in slots]

    def _open_advice(self, slot: Slot) -> tuple[Advice, ...]:
        """The advice on an entry that still applies.

        An edit to either of a pair settles the other at once, or a quick second `d` would lose the fact.
        """
        return tuple(
            advice
            for advice in self.advice.get(slot.key, ())
            if advice.text == slot.text
            and advice.flag.key not in self.overview.dismissed
            and advice.holds_in(self.draft)
        )

    def discard(self) -> None:
        """Drop every staged edit, as a step that can be undone."""
        self.stages.append(self.stages[0])

    def dismiss(self, advice: Sequence[Advice]) -> None:
        self.overview = replace(self.overview, dismissed=self.overview.dismissed | {each.flag.key for each in advice})

    def staged_stores(self) -> Stores:
        """The files as writing the draft would leave them, which is what a further batch applies to."""
        stores, draft = self.stores, self.draft
        return stores | {t: StoreChange.to_entries(stores[t], draft.entries(t)).after for t in draft.changed_targets}


def _rank(row: EntryRow) -> int:
    kind = row.advice[0].flag.kind if row.advice else None
    return _ORDER.index(kind) if kind in _ORDER else len(_ORDER)
