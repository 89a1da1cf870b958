"""Both stores with everything that is known about them: what is withheld, what needs repair, and the advice."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property

from ...engine.errors import WorkbenchError
from ...engine.memory.advisor.advise import MOST_ENTRIES, advise
from ...engine.memory.advisor.flags import AdvisedEntry, Flag, Reference
from ...engine.memory.draft import Draft, Slot
from ...engine.memory.format import HOARDING_CHARS, SEPARATOR, Target, distinct
from ...engine.memory.repair import Repair, plan_repair
from ...engine.memory.threats import ThreatScan
from ...engine.tokens import Basis, Tokens
from ..context import Workbench
from ..mnemosyne.listing import has_mnemosyne
from ..problems import Problems
from ..tokenizer import count_tokens
from .journal import dismissed_keys, record_versions
from .proposals import Pending, pending_writes
from .references import reference_texts
from .scan import ask_hermes
from .stores import Stores, read_stores
from .withheld import Withheld, threat_reason, withheld_files, withheld_store


@dataclass(frozen=True)
class MemoryOverview:
    """One reading of both stores, and all that bears on them."""

    stores: Stores
    scan: ThreatScan
    withheld: Sequence[Withheld]
    """Whole files. For an entry, see `why_withheld`."""
    repairs: Sequence[Repair]
    pending: Sequence[Pending]
    references: Sequence[Reference]
    dismissed: frozenset[str]
    problems: Mapping[str, WorkbenchError]
    has_mnemosyne: bool

    def why_withheld(self, target: Target, text: str) -> str | None:
        if whole_file := withheld_store(self.stores, target):
            return whole_file.reason
        return self.threat(text)

    def threat(self, text: str) -> str | None:
        if text not in self._threats:
            reason = threat_reason(text, self.scan)
            self._threats[text] = reason and f"It {reason}"
        return self._threats[text]

    @cached_property
    def _threats(self) -> dict[str, str | None]:
        """The answers of `threat` so far, which each redraw asks for every entry."""
        return {}


@dataclass(frozen=True)
class Advice:
    """A flag on an entry, with the other entry that it rests on."""

    flag: Flag
    other: Slot | None
    """The entry that this one repeats, contradicts or gave way to."""
    text: str
    """The entry as it was judged, which the flag's spans count in."""

    def holds_in(self, draft: Draft) -> bool:
        """Whether the words that it rests on are still there."""
        if self.other is None:
            return True
        words = self.other.text[slice(*self.flag.other_span)] if self.flag.other_span else self.other.text
        now = draft.by_key.get(self.other.key)
        return bool(now and now.after and words.casefold() in now.after.casefold())


def read_overview(workbench: Workbench, known: ThreatScan | None = None) -> MemoryOverview:
    """Read both stores and all that bears on them.

    Given a `known` scan, even an empty one, it does not wait for Hermes.
    """
    config = workbench.config()
    scan = known or ask_hermes(
        workbench, [text for file in read_stores(workbench, config).values() for text in file.loaded]
    )
    stores = read_stores(workbench, config, scan.rules)
    problems = Problems()
    if config.error:
        problems["Settings"] = WorkbenchError(config.error.message, "Hermes is on its default limits, shown here.")
    if sum(len(file.loaded) for file in stores.values()) > MOST_ENTRIES:
        problems["Advice"] = WorkbenchError(f"Only the first {MOST_ENTRIES:,} entries are checked.")
    problems.attempt("Versions", lambda: record_versions(workbench))
    return MemoryOverview(
        stores,
        scan,
        withheld_files(workbench, stores, probe=known is None),
        [repair for file in stores.values() if (repair := plan_repair(file))],
        pending_writes(workbench),
        reference_texts(workbench),
        problems.attempt("Versions", lambda: dismissed_keys(workbench)) or frozenset(),
        problems,
        has_mnemosyne(workbench),
    )


def find_advice(workbench: Workbench, overview: MemoryOverview, draft: Draft) -> dict[int, tuple[Advice, ...]]:
    """The advice on each entry as the draft would leave it, by its slot's key."""
    slots = [slot for slot in draft.slots if slot.after is not None]
    entries = [AdvisedEntry(slot.target.value, slot.text) for slot in slots]
    advice = advise(entries, overview.references, date.fromtimestamp(workbench.now()))

    def holds(slot: Slot, flag: Flag) -> bool:
        """Whether a flag is worth showing. An entry that the model never sees cannot stand in for one that it does."""
        other = slots[flag.other] if flag.other is not None else slot
        unseen = overview.why_withheld(other.target, other.text) and not overview.why_withheld(slot.target, slot.text)
        return flag.key not in overview.dismissed and not (unseen and flag.kind == "duplicate")

    return {
        slot.key: tuple(
            Advice(f, None if f.other is None else slots[f.other], slot.text) for f in flags if holds(slot, f)
        )
        for slot, flags in zip(slots, advice, strict=True)
    }


def token_costs(workbench: Workbench, overview: MemoryOverview, draft: Draft) -> dict[Target, Tokens]:
    """What the entries add to every request. A withheld store adds nothing."""
    sent = (() if withheld_store(overview.stores, target) else distinct(draft.entries(target)) for target in Target)
    counts = count_tokens(workbench, [SEPARATOR.join(entries) for entries in sent])
    nothing = Tokens(0, Basis.COUNTED)
    return {target: counts.tokens(index) if counts.values[index] else nothing for index, target in enumerate(Target)}


def hoarding_note(target: Target, chars: int) -> str | None:
    if chars <= HOARDING_CHARS:
        return None
    return f"{target.file_name} is past {HOARDING_CHARS:,} characters, which usually means hoarded task notes."
