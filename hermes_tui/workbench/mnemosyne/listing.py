"""Mnemosyne's memories with the advisor's flags, and what the provider costs in every request."""

from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date

from ...engine.errors import WorkbenchError
from ...engine.memory.advisor.flags import KINDS, AdvisedEntry, Flag
from ...engine.secrets.masking import shown
from ...engine.tokens import Tokens
from ...hermes.neighbours.mnemosyne import Memory, find_banks, read_memories
from ...hermes.store.connection import Store
from ..context import Workbench
from ..memory.journal import dismissed_keys

__all__ = ["Memory"]


@dataclass(frozen=True)
class FlaggedMemory:
    """A memory with the advisor's flags on it."""

    memory: Memory
    flags: tuple[Flag, ...] = ()

    @property
    def why(self) -> str:
        return self.flags[0].kind.replace("_", " ") if self.flags else "retired" if self.memory.is_retired else ""

    def text(self, reveal: bool) -> str:
        return shown(self.memory.text, reveal)


@dataclass(frozen=True)
class Listing:
    """The memories of every bank, and the banks that could not be read."""

    memories: tuple[FlaggedMemory, ...]
    """A flag's `other` is a position in this."""
    problems: tuple[WorkbenchError, ...]
    is_provider: bool

    def search(self, query: str = "", *, flagged: bool = False, reveal: bool = False) -> list[FlaggedMemory]:
        """Memories that hold every word, by gravest flag and then newest first. What is masked is not searched."""
        words = query.casefold().split()

        def matches(listed: FlaggedMemory) -> bool:
            is_stored = all(word in listed.memory.text.casefold() for word in words)
            return is_stored and all(word in listed.text(reveal).casefold() for word in words)

        found = [listed for listed in reversed(self.memories) if (listed.flags or not flagged) and matches(listed)]
        found.sort(key=lambda listed: str(listed.memory.created or ""), reverse=True)
        return sorted(found, key=lambda listed: KINDS.index(listed.flags[0].kind) if listed.flags else len(KINDS))


@dataclass(frozen=True)
class PromptCost:
    """The tokens that Mnemosyne adds to every request."""

    total: Tokens
    block: Tokens
    tools: Tokens
    tool_count: int


def has_mnemosyne(workbench: Workbench) -> bool:
    return bool(find_banks(workbench.home)) or _is_provider(workbench)


def _is_provider(workbench: Workbench) -> bool:
    return str(workbench.config().get("memory.provider", "")).strip().lower() == "mnemosyne"


def list_memories(workbench: Workbench) -> Listing:
    """Every bank's memories, without flags, which take longer. A bank that cannot be read is named."""
    if not has_mnemosyne(workbench):
        raise WorkbenchError(f"{workbench.home.path} does not use Mnemosyne.", "See `hermes memory setup`.")
    memories, problems = [], []
    for bank, path in find_banks(workbench.home).items():
        try:
            memories += read_memories(bank, Store(path, workbench.read_only), workbench.now())
        except WorkbenchError as problem:
            problems.append(problem)
    return Listing(tuple(map(FlaggedMemory, memories)), tuple(problems), _is_provider(workbench))


def with_flags(workbench: Workbench, listing: Listing) -> Listing:
    """The listing with the advisor's flags.

    Banks are compared separately. Of a retired memory, only a secret still matters.
    """
    from ...engine.memory.advisor.advise import advise
    from ..memory.references import reference_texts

    references, today = reference_texts(workbench), date.fromtimestamp(workbench.now())
    dismissed = frozenset[str]()
    with suppress(WorkbenchError):  # A damaged journal, which the Memory pane reports, only brings flags back.
        dismissed = dismissed_keys(workbench)
    groups: dict[tuple[str, bool], list[int]] = {}
    for position, listed in enumerate(listing.memories):
        groups.setdefault((listed.memory.bank, listed.memory.is_retired), []).append(position)
    flagged = list(listing.memories)
    for (bank, is_retired), positions in groups.items():
        entries = [AdvisedEntry(bank, flagged[position].memory.text) for position in positions]
        for position, flags in zip(positions, advise(entries, () if is_retired else references, today), strict=True):
            kept = (flag for flag in flags if flag.key not in dismissed and (flag.kind == "secret" or not is_retired))
            placed = (replace(flag, other=None if flag.other is None else positions[flag.other]) for flag in kept)
            flagged[position] = FlaggedMemory(flagged[position].memory, tuple(placed))
    return replace(listing, memories=tuple(flagged))


def prompt_cost(workbench: Workbench) -> PromptCost:
    """Measure what Mnemosyne adds to a request.

    Asks the installed provider, on a mirror of the home. Takes seconds the first time.
    """
    from ..probe import probe_of
    from ..tokenizer import count_tokens

    answer = probe_of(workbench).run("mnemosyne_api")
    if "refused" in answer:
        raise WorkbenchError(answer["refused"])
    counts = count_tokens(workbench, [answer["block"], "".join(answer["tools"])])
    return PromptCost(counts.total, counts.tokens(0), counts.tokens(1), len(answer["tools"]))
