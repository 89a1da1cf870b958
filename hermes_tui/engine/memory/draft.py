"""Edits made by selecting entries. They are tied to an entry's text, so they outlive a write by Hermes."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count

from .format import Target, distinct, size_of, split_entries

Entries = Mapping[Target, Sequence[str]]

_keys = count(1)


@dataclass(frozen=True)
class Slot:
    """One entry: as it is on disk, and as it will be. None stands for absent."""

    target: Target
    before: str | None
    after: str | None
    key: int = field(default_factory=_keys.__next__)

    @property
    def text(self) -> str:
        return self.after or self.before or ""

    @property
    def change(self) -> str | None:
        if self.before == self.after:
            return None
        return "add" if self.before is None else "drop" if self.after is None else "edit"


@dataclass(frozen=True)
class Draft:
    """Both stores with their staged edits. Immutable: each edit returns a new draft."""

    base: Entries
    slots: tuple[Slot, ...]

    @classmethod
    def of(cls, base: Entries) -> "Draft":
        return cls(base, tuple(Slot(target, text, text) for target, texts in base.items() for text in texts))

    def slot(self, key: int) -> Slot:
        return self.by_key[key]

    @cached_property
    def by_key(self) -> Mapping[int, Slot]:
        return {slot.key: slot for slot in self.slots}

    def slots_of(self, target: Target) -> list[Slot]:
        return [slot for slot in self.slots if slot.target is target]

    def entries(self, target: Target) -> tuple[str, ...]:
        return self._entries[target]

    def chars(self, target: Target) -> int:
        return self._chars[target]

    # Every paint of the key bar and the gauges asks for these many times.
    @cached_property
    def _entries(self) -> dict[Target, tuple[str, ...]]:
        return {t: tuple(slot.after for slot in self.slots_of(t) if slot.after is not None) for t in Target}

    @cached_property
    def _chars(self) -> dict[Target, int]:
        return {target: size_of(distinct(entries)) for target, entries in self._entries.items()}

    def reordered(self, target: Target) -> bool:
        return [slot.before for slot in self.slots_of(target) if slot.before is not None] != list(self.base[target])

    @cached_property
    def changed_targets(self) -> list[Target]:
        return [target for target in self.base if self.entries(target) != tuple(self.base[target])]

    @cached_property
    def staged(self) -> int:
        return sum(slot.change is not None for slot in self.slots) + sum(map(self.reordered, self.base))

    def edit(self, key: int, text: str) -> "Draft":
        """Replace an entry's text. A § line splits the entry, and no text at all drops it."""
        slot = self.slot(key)
        first, *rest = _parts(text) or (None,)
        return self._put(key, [replace(slot, after=first), *(Slot(slot.target, None, part) for part in rest)])

    def drop(self, key: int) -> "Draft":
        return self.edit(key, "")

    def revert(self, key: int) -> "Draft":
        return self._put(key, [replace(self.slot(key), after=self.slot(key).before)])

    def add(self, target: Target, text: str) -> "Draft":
        """Append the text's entries to a store, except those that it has already."""
        new = [Slot(target, None, part) for part in distinct(_parts(text)) if part not in self.entries(target)]
        return replace(self, slots=(*self.slots, *new))

    def transfer(self, key: int) -> "Draft":
        """Move an entry to the other store, or take such a move back."""
        slot = self.slot(key)
        left = next((s for s in self.slots_of(slot.target.other) if s.change == "drop" and s.before == slot.text), None)
        return self.drop(key).revert(left.key) if left else self.drop(key).add(slot.target.other, slot.text)

    def shift(self, key: int, step: int) -> "Draft":
        """Swap an entry with its neighbour in the same file."""
        slot = self.slot(key)
        row = self.slots_of(slot.target)
        if not 0 <= (position := row.index(slot) + step) < len(row):
            return self
        swap = {slot.key: row[position], row[position].key: slot}
        return replace(self, slots=tuple(swap.get(each.key, each) for each in self.slots))

    def becoming(self, target: Target, entries: Sequence[str]) -> "Draft":
        """Stage whatever makes a store hold exactly these entries."""
        on_disk = [slot for slot in self.slots_of(target) if slot.before is not None]
        pool = _by_text(on_disk)
        wanted = [
            replace(pool[text].pop(0), after=text) if pool[text] else Slot(target, None, text)
            for entry in entries
            for text in _parts(entry) or ()
        ]
        position = 0
        for slot in on_disk:
            if slot not in pool[slot.before]:
                position = 1 + next(index for index, each in enumerate(wanted) if each.key == slot.key)
                continue
            heir = wanted[position] if position < len(wanted) else None
            if heir and heir.change == "add" and _alike(slot.before or "", heir.text):
                wanted[position] = replace(slot, after=heir.after)
            else:
                wanted.insert(position, replace(slot, after=None))
            position += 1
        return replace(self, slots=(*(slot for slot in self.slots if slot.target is not target), *wanted))

    def following(self, target: Target, before: Sequence[str], after: Sequence[str]) -> "Draft":
        """Stage a change that was worked out on `before`, even if the store has moved on since."""
        change = Draft.of({target: before}).becoming(target, after)
        return self.becoming(target, change.rebased({target: self.entries(target)})[0].entries(target))

    def rebased(self, base: Entries) -> tuple["Draft", list[Slot]]:
        """Carry the edits over to what is on disk now, keeping every change made there.

        Also returns the edits whose entry has gone. The text of such an edit is kept, as an addition.
        """
        slots: list[Slot] = []
        overtaken: list[Slot] = []
        for target, texts in base.items():
            ours = self.slots_of(target)
            # Hermes drops repeats as it writes. The copy that it leaves is the one that we meant to keep.
            pool = _by_text(sorted(ours, key=lambda slot: slot.after is None))
            theirs = [pool[text].pop(0) if pool[text] else Slot(target, text, text) for text in texts]
            gone = [slot for slot in ours if slot.before is not None and slot in pool[slot.before]]
            overtaken += [slot for slot in gone if slot.change and slot.before not in texts]
            ours = [replace(s, before=None) if s in gone else s for s in ours if s not in gone or s.change == "edit"]
            ours = [slot for slot in ours if slot.before is not None or slot.after not in texts]
            keeps_order = target in self.base and self.reordered(target)
            slots += _weave(ours, theirs) if keeps_order else _weave(theirs, ours)
        return Draft(base, tuple(slots)), overtaken

    def _put(self, key: int, slots: Iterable[Slot]) -> "Draft":
        new = [slot for slot in slots if slot.text]
        return replace(self, slots=tuple(s for old in self.slots for s in (new if old.key == key else [old])))


def _parts(text: str) -> tuple[str, ...]:
    """The entries in a text. A § line at either end would fuse with the real separator, so it counts as one too."""
    entries = split_entries(f"\n{text.strip()}\n")
    return entries if entries == (text,) else tuple(part for entry in entries for part in _parts(entry))


def _by_text(slots: Iterable[Slot]) -> defaultdict[str | None, list[Slot]]:
    pool: defaultdict[str | None, list[Slot]] = defaultdict(list)
    for slot in slots:
        pool[slot.before].append(slot)
    return pool


def _weave(leading: Sequence[Slot], other: Sequence[Slot]) -> list[Slot]:
    """Merge two lists of slots.

    Keep the order of `leading`. A slot that only `other` has follows the one that it followed there.
    """
    known = {slot.key for slot in leading}
    followers: defaultdict[int | None, list[Slot]] = defaultdict(list)
    anchor = None
    for slot in other:
        if slot.key in known:
            anchor = slot.key
        else:
            followers[anchor].append(slot)
    last = followers.pop(anchor, [])
    return [*followers[None], *(each for slot in leading for each in (slot, *followers[slot.key])), *last]


def _alike(first: str, second: str) -> bool:
    ours, theirs = ({text[at : at + 3] for at in range(len(text))} for text in (first.lower(), second.lower()))
    return len(ours & theirs) * 3 >= min(len(ours), len(theirs))
