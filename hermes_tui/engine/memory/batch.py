"""Our copy of Hermes' rules for a batch. It goes on past the first failure, to explain them all."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum

from ..display import plural
from ..secrets.masking import mask_secrets
from .format import ACTIONS, SEPARATOR, MemoryFile, Rules, RulesBasis, Target, distinct, size_of, split_entries
from .matching import EntryMatch, look_alike, near_miss, occurrences, select, unique_substring
from .threats import ThreatScan

_MATCHES_EXPLAINED = 12
_INSTEAD = {
    "replace": "patch does the same with the whole entry as old_text",
    "patch": "replace does the same with the whole new entry as content",
}


class BatchOutcome(StrEnum):
    """How a batch or one of its operations ends."""

    OK = "ok"
    INVALID = "invalid"
    BLOCKED = "blocked"
    UNREADABLE = "unreadable"
    DRIFT = "drift"
    NO_MATCH = "no_match"
    AMBIGUOUS = "ambiguous"
    OVER_LIMIT = "over_limit"
    WOULD_EMPTY = "would_empty"
    REFUSED = "refused"
    """The store is switched off, or the installed tool has a rule that we do not know."""


@dataclass(frozen=True)
class Operation:
    """One add, replace, patch or remove."""

    action: str
    content: str = ""
    old_text: str = ""
    new_text: str = ""
    """Newer Hermes takes it in place of `content`."""
    malformed: str = ""
    """Why what was written is not an operation at all."""
    stray_target: bool = False
    """It names another target than its batch does."""
    matched_entry: str | None = None
    """Its pin: the whole entry that it was proposed for, and the only one that it may change."""
    extras: tuple[tuple[str, object], ...] = field(default=(), compare=False)
    """Whatever else was written, for a Hermes that reads more than we do."""

    @property
    def text(self) -> str:
        return self.content or self.new_text


@dataclass(frozen=True)
class Batch:
    """The operations of one call of the memory tool, on one store."""

    target: Target
    operations: tuple[Operation, ...]
    single: bool = False
    """A lone call, for which Hermes is laxer: an add skips the drift guard, and a remove the budget."""
    staged: bool = False
    """It goes through Hermes' approval, which has rules of its own, and not through the tool."""
    names_target: bool = field(default=True, compare=False)

    @property
    def is_pinned(self) -> bool:
        return any(operation.matched_entry is not None for operation in self.operations)

    @property
    def new_texts(self) -> list[str]:
        return [operation.text for operation in self.operations if operation.text]

    def with_texts(self, change: Callable[[str], str]) -> "Batch":
        operations = (
            replace(each, content=change(each.content), old_text=change(each.old_text), new_text=change(each.new_text))
            for each in self.operations
        )
        return replace(self, operations=tuple(operations))


@dataclass(frozen=True)
class OperationResult:
    """What one operation did, or why it failed."""

    operation: Operation
    outcome: BatchOutcome
    reason: str
    matches: tuple[EntryMatch, ...] = ()
    warning: str | None = None
    leaves: str | None = None
    """The whole entry that it adds or rewrites."""

    @property
    def ok(self) -> bool:
        return self.outcome is BatchOutcome.OK


@dataclass(frozen=True)
class Verdict:
    """Whether Hermes accepts a batch, and what each operation does."""

    file: MemoryFile
    outcome: BatchOutcome
    refusal: str
    operations: tuple[OperationResult, ...]
    entries: tuple[str, ...]
    """What the operations that pass would leave. Nothing is written unless the verdict is ok."""
    writes: bool
    warnings: tuple[str, ...] = ()
    basis: RulesBasis = RulesBasis.ASSUMED

    @property
    def ok(self) -> bool:
        return self.outcome is BatchOutcome.OK

    @property
    def chars_after(self) -> int | None:
        return None if self.file.unreadable else size_of(self.entries)

    @property
    def reason(self) -> str:
        """The verdict as a sentence.

        It speaks for Hermes only if Hermes was given the batch. Otherwise it says whose rules were used.
        """
        size = f"{size_of(self.entries):,} of {self.file.limit:,} chars"
        if self.basis is RulesBasis.TRIED:
            return f"Hermes accepts this: {size}." if self.ok else self.refusal
        return (
            f"This passes {self._whose_rules}: {size}."
            if self.ok
            else f"{self.refusal} That is by {self._whose_rules}."
        )

    @property
    def _whose_rules(self) -> str:
        if self.basis is RulesBasis.LEARNED:
            return "the rules learned from your Hermes"
        release = "of October 2026" if "patch" in self.file.rules.actions else "0.19"
        evidence = ", whose actions yours has recorded" if self.basis is RulesBasis.RECORDED else ""
        return f"our copy of the rules of Hermes {release}{evidence}"


def check_batch(
    batch: Batch,
    file: MemoryFile,
    scan: ThreatScan | None = None,
    other: Sequence[str] = (),
    *,
    any_action: bool = False,
) -> Verdict:
    """Work out what Hermes would do with a batch.

    `other` holds the other store's entries, to explain a wrong target. With `any_action`, a replace or a patch is
    carried out even where `file.rules` lack it.
    """
    scan, missing = scan or ThreatScan(), missing_actions(batch, file.rules)
    store = _WorkingCopy(batch, file, scan, other)
    steps = tuple(map(store.run, batch.operations))
    entries = tuple(store.entries)
    if not any_action:
        steps = tuple(_unavailable(step) if step.operation.action in missing else step for step in steps)
    # A lone add of an entry that is already there returns before Hermes checks the size or saves.
    idle = _is_lone(batch, "add") and entries == file.loaded
    refusal = _first_refusal(batch, file, steps, () if any_action else missing) or (
        None if idle else _refusal_of_result(batch, file, entries)
    )
    outcome, reason = refusal or (BatchOutcome.OK, "")
    warnings = _warnings(batch, file, entries, missing if any_action else ())
    return Verdict(file, outcome, reason, steps, entries, not refusal and not idle, warnings, scan.basis)


def missing_actions(batch: Batch, rules: Rules) -> tuple[str, ...]:
    """The batch's actions that we know and this Hermes lacks. Its approval still replays an old replace."""
    available = (*rules.actions, "replace") if batch.staged else rules.actions
    return distinct(each.action for each in batch.operations if each.action in ACTIONS and each.action not in available)


def _unavailable(step: OperationResult) -> OperationResult:
    action = step.operation.action
    reason = f"This Hermes has no {action}" + (f": {_INSTEAD[action]}." if action in _INSTEAD else ".")
    return replace(step, outcome=BatchOutcome.INVALID, reason=reason if step.ok else f"{reason} {step.reason}")


def _is_lone(batch: Batch, action: str) -> bool:
    return batch.single and batch.operations[0].action == action


def _first_refusal(
    batch: Batch, file: MemoryFile, steps: Sequence[OperationResult], missing: Sequence[str]
) -> tuple[BatchOutcome, str] | None:
    """Why the batch is refused, looking in the order that Hermes does."""
    if not steps:
        return BatchOutcome.INVALID, "The batch has no operations."
    if not file.enabled and file.rules.refuses_disabled_store:
        return (
            BatchOutcome.REFUSED,
            f"{file.target.file_name} is switched off in config.yaml, so Hermes does not write to it.",
        )
    if missing:
        return (
            BatchOutcome.INVALID,
            f"This Hermes refuses {' and '.join(missing)} in a tool call, so nothing is applied.",
        )
    failed = [step for step in steps if not step.ok]
    tally = f"{len(failed)} of {plural(len(steps), 'operation')} would fail, so none is applied."
    # New content is scanned before the file is read, but a patched entry only when its turn comes.
    if any(step.outcome is BatchOutcome.BLOCKED and step.operation.action != "patch" for step in failed):
        return BatchOutcome.BLOCKED, tally
    if file.unreadable:
        return BatchOutcome.UNREADABLE, file.unreadable
    if file.drift and not _is_lone(batch, "add"):
        return BatchOutcome.DRIFT, f"Hermes refuses to change {file.target.file_name} (drift): {file.drift}."
    return (failed[0].outcome, tally) if failed else None


def _refusal_of_result(batch: Batch, file: MemoryFile, entries: Sequence[str]) -> tuple[BatchOutcome, str] | None:
    if _is_lone(batch, "remove"):
        return None
    if file.loaded and not entries and not file.rules.batch_may_empty:
        return (
            BatchOutcome.WOULD_EMPTY,
            "This Hermes does not let a batch empty a store: the last entry needs a lone remove.",
        )
    exempt = file.rules.removals_skip_budget and all(operation.action == "remove" for operation in batch.operations)
    if (size := size_of(entries)) > file.limit and not exempt:
        excess = plural(size - file.limit, "character")
        return BatchOutcome.OVER_LIMIT, f"The result is {excess} over the limit: {size:,} of {file.limit:,}."
    return None


def _warnings(batch: Batch, file: MemoryFile, entries: Sequence[str], missing: Sequence[str]) -> tuple[str, ...]:
    name, rules = file.target.file_name, file.rules
    strays = any(operation.stray_target for operation in batch.operations)
    checks = {
        f"This empties {name}.": bool(file.loaded) and not entries,
        f"{name} would hold the same entry twice.": len(distinct(entries)) < len(entries),
        f"Hermes ignores a target inside an operation: all of them go to {name}.": strays
        and not rules.refuses_stray_target,
        f'It names no target, so {name} was taken. Hermes itself needs "target": "{file.target}" in the call.': (
            rules.needs_target and not batch.names_target
        ),
        f"This Hermes has no {' or '.join(missing)}; hermes-tui carries it out itself.": bool(missing),
        "This Hermes ignores matched_entry; hermes-tui changes only that entry.": batch.is_pinned
        and not rules.reads_pins,
    }
    return tuple(warning for warning, applies in checks.items() if applies)


class _WorkingCopy:
    """A store's entries, changed by one operation after another."""

    def __init__(self, batch: Batch, file: MemoryFile, scan: ThreatScan, other: Sequence[str]) -> None:
        self.batch, self.file, self.rules, self.scan, self.other = batch, file, file.rules, scan, other
        self.entries = list(file.loaded)

    def run(self, operation: Operation) -> OperationResult:
        written = operation.text if self.rules.new_text_alias else operation.content
        content = written.strip()
        if fault := _fault_in(operation, content, self.rules) or self._fault_of_form(operation):
            return OperationResult(operation, BatchOutcome.INVALID, fault)
        if operation.action == "add":
            return self._scanned(self._add(operation, content), written)
        # A patch's white space is part of its span.
        found = self._find(operation, operation.old_text if operation.action == "patch" else operation.old_text.strip())
        if operation.action == "remove":
            return found if isinstance(found, OperationResult) else self._remove(operation, found)
        if operation.action == "replace":
            return self._scanned(
                found if isinstance(found, OperationResult) else self._replace(operation, found, content), written
            )
        step = found if isinstance(found, OperationResult) else self._patch(operation, found.entry, written)
        return self._scanned(step, step.leaves or "")

    def _fault_of_form(self, operation: Operation) -> str | None:
        if operation.stray_target and self.rules.refuses_stray_target:
            return f'Its own target is not "{self.file.target}": a call writes one store, so it needs another.'
        unpinned = operation.action != "add" and not operation.matched_entry
        if unpinned and self.batch.staged and self.rules.approval_needs_pins:
            return (
                "It does not say which entry it was proposed for (matched_entry), so this Hermes will not approve it."
            )
        return None

    def _scanned(self, step: OperationResult, text: str) -> OperationResult:
        operation = step.operation
        if threat := self.scan.threat_in(text):
            is_patch = operation.action == "patch"
            if self.rules.new_text_skips_scan and not (operation.content or self.batch.single or is_patch):
                return replace(step, warning=f"It holds {threat}, so Hermes will leave it out of the prompt.")
            what = "a patched entry" if is_patch else "content"
            also = "" if step.ok else f" {step.reason}"
            return replace(step, outcome=BatchOutcome.BLOCKED, reason=f"Hermes blocks {what} with {threat}.{also}")
        if step.ok and (parts := len(split_entries(text))) > 1:
            return replace(step, warning=f"The content holds a § line, so it becomes {parts} entries on the next load.")
        return step

    def _add(self, operation: Operation, content: str) -> OperationResult:
        if content in self.entries:
            return OperationResult(
                operation, BatchOutcome.OK, "Skipped: this exact entry is already there.", leaves=content
            )
        self.entries.append(content)
        return OperationResult(operation, BatchOutcome.OK, f"Adds {plural(len(content), 'character')}.", leaves=content)

    def _find(self, operation: Operation, old_text: str) -> EntryMatch | OperationResult:
        """The one entry that it may change, or its failure."""
        if (pin := operation.matched_entry) is not None:
            if pin not in self.entries:
                reason = "The entry that this was proposed for has since changed or gone, and no other is touched."
                return OperationResult(operation, BatchOutcome.NO_MATCH, reason, (EntryMatch(pin, 0, 0),))
            return next(iter(select([pin], old_text, self.rules)), EntryMatch(pin, 0, 0))
        matches = select(self.entries, old_text, self.rules)
        if not matches:
            return OperationResult(operation, BatchOutcome.NO_MATCH, *self._explain_miss(operation, old_text))
        return self._ambiguous(operation, matches) if len({match.entry for match in matches}) > 1 else matches[0]

    def _remove(self, operation: Operation, match: EntryMatch) -> OperationResult:
        self.entries.remove(match.entry)
        copies, size = self.file.entries.count(match.entry), plural(len(match.entry), "character")
        warning = f"All {copies} copies of this entry go, and the fact with them." if copies > 1 else None
        return OperationResult(operation, BatchOutcome.OK, f"Removes an entry of {size}.", (match,), warning)

    def _replace(self, operation: Operation, match: EntryMatch, content: str) -> OperationResult:
        self.entries[self.entries.index(match.entry)] = content
        warning = None
        if len(content) * 2 < len(match.entry) != len(operation.old_text.strip()):
            warning = "Most of the entry is lost. To change one part, put the whole new entry in content."
        reason = f"Overwrites the whole entry ({plural(len(match.entry), 'character')}), not just old_text."
        return OperationResult(operation, BatchOutcome.OK, reason, (match,), warning, content)

    def _patch(self, operation: Operation, entry: str, content: str) -> OperationResult:
        span = operation.old_text
        if not (count := occurrences(entry, span)):
            reason = "A patch needs old_text exactly as the entry has it."
            match, detail = near_miss([entry], span) or (EntryMatch(entry, 0, 0), "")
            return OperationResult(
                operation, BatchOutcome.NO_MATCH, f"{reason} {detail}".strip(), (self._suggesting(operation, match),)
            )
        match = EntryMatch(entry, start := entry.index(span), start + len(span))
        if count > 1:
            reason = f"old_text is in the entry {count} times, and a patch changes one span. Add the words around it."
            return OperationResult(operation, BatchOutcome.AMBIGUOUS, reason, (match,))
        if content == span:
            return OperationResult(
                operation, BatchOutcome.INVALID, "It changes nothing: content is the same as old_text.", (match,)
            )
        patched = self.entries[self.entries.index(entry)] = entry.replace(span, content, 1)
        kept = len(entry) - len(span)
        reason = (
            f"Changes only old_text, and keeps {plural(kept, 'character')}." if kept else "Rewrites the whole entry."
        )
        return OperationResult(operation, BatchOutcome.OK, reason, (match,), leaves=patched)

    def _ambiguous(self, operation: Operation, matches: Sequence[EntryMatch]) -> OperationResult:
        shown = tuple(self._suggesting(operation, match) for match in matches[:_MATCHES_EXPLAINED])
        reason = f"old_text matches {len({match.entry for match in matches})} different entries; it must match one."
        if operation.action == "patch":
            reason += " Add the words around it, to content too."
        elif any(match.suggestion is None for match in shown):
            reason += " One lies wholly inside another, so no old_text selects it: drop it in the Memory pane."
        return OperationResult(operation, BatchOutcome.AMBIGUOUS, reason, shown)

    def _explain_miss(self, operation: Operation, old_text: str) -> tuple[str, tuple[EntryMatch, ...]]:
        miss = "No entry contains old_text."
        if self.file.unreadable:
            return "There is nothing to match, as the file cannot be read.", ()
        if gone := select(self.file.loaded, old_text, self.rules):
            return f"{miss} An earlier operation removed or changed the entry that did.", gone[:1]
        if elsewhere := select(self.other, old_text, self.rules):
            other = self.file.target.other
            return f'{miss} It is in {other.file_name}: set target to "{other}".', elsewhere[:1]
        if old_text in SEPARATOR.join(self.entries):
            return f"{miss} It runs across a separator: use one operation for each entry.", ()
        if near := near_miss(self.entries, old_text):
            return f"{miss} {near[1]}", (self._suggesting(operation, near[0]),)
        return miss, ()

    def _suggesting(self, operation: Operation, match: EntryMatch) -> EntryMatch:
        if operation.action != "patch":
            return replace(match, suggestion=unique_substring(match.entry, self.entries, self.rules))
        # A patch overwrites its old_text, so only the very span that was meant will do.
        meant = look_alike([match.entry], operation.old_text)
        span = match.entry[meant.start : meant.end] if meant else ""
        is_unique = bool(span) and sum(occurrences(entry, span) for entry in self.entries) == 1
        return replace(match, suggestion=span if is_unique and span in mask_secrets(match.entry) else None)


def _fault_in(operation: Operation, content: str, rules: Rules) -> str | None:
    if operation.malformed:
        return operation.malformed
    if operation.action not in ACTIONS:
        action = mask_secrets(operation.action)[:20]
        problem = f"The action {action!r} is unknown" if action else "The action is missing"
        return f"{problem}. Use {', '.join(rules.actions[:-1])} or {rules.actions[-1]}, in lower case."
    if operation.action != "add" and not operation.old_text.strip():
        return "old_text is required."
    if operation.action == "remove":
        return None
    if not content:
        if operation.new_text and not rules.new_text_alias:
            return "content is required. This Hermes does not read new_text."
        return "content is required." + " To drop words, patch a longer span around them." * (
            operation.action == "patch"
        )
    if any("\ud800" <= character <= "\udfff" for character in content):
        return "content holds half of a surrogate pair, which cannot be saved as UTF-8."
    return None
