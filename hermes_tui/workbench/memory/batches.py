"""Checks, applies and exports batches in Hermes' own format."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from ...engine.errors import RefusedError
from ...engine.memory.batch import (
    Batch,
    BatchOutcome,
    Operation,
    OperationResult,
    Verdict,
    check_batch,
    missing_actions,
)
from ...engine.memory.diff import Difference, differences
from ...engine.memory.draft import Draft
from ...engine.memory.export import accepted_form, batch_as_json, batch_between
from ...engine.memory.format import OCTOBER_RULES, MemoryFile, Rules, RulesBasis, Target
from ...engine.memory.threats import ThreatScan
from ...engine.memory.trial import after_trial, is_understood
from ...files import write_atomically
from ..context import Workbench
from .effects import Effect
from .saving import StoreChange, StoreChangedError, WritePlan, write_planned
from .scan import BatchQuestion, Trials, ask_hermes, assumed_for, try_in_hermes, with_records
from .stores import Stores, read_stores

_TRIES_ON_A_BUSY_STORE = 2


@dataclass(frozen=True)
class Checked:
    """A batch with Hermes' verdict on it, and what applying it here would do."""

    batch: Batch
    verdict: Verdict
    """Hermes' own."""
    scan: ThreatScan
    performed: Verdict
    """What applying it here does. We perform a replace or a patch even where this Hermes lacks it."""
    offer: Batch | None = None
    """The same change in the form that this Hermes accepts."""

    @property
    def as_json(self) -> str:
        return json.dumps(batch_as_json(self.batch), ensure_ascii=False, indent=2)

    @property
    def corrected(self) -> Batch:
        """The batch in the accepted form, or else with the suggested old_text in place of each near miss."""
        return self.offer or replace(self.batch, operations=tuple(map(_corrected, self.performed.operations)))


def _corrected(step: OperationResult) -> Operation:
    suggestion = step.matches[0].suggestion if step.outcome is BatchOutcome.NO_MATCH and step.matches else None
    return replace(step.operation, old_text=suggestion) if suggestion else step.operation


def check(workbench: Workbench, batch: Batch, stores: Stores | None = None) -> Checked:
    """Get the verdict on a batch.

    Slow: the installed tool is given the batch. `stores` stand in for the files on disk.
    """
    return check_all(workbench, [batch], stores)[0]


def check_all(workbench: Workbench, batches: Sequence[Batch], stores: Stores | None = None) -> list[Checked]:
    """Get the verdict on each batch by itself, in one run of Hermes."""
    stores = stores or read_stores(workbench)
    scan, trials = _ask_about(workbench, batches, stores) if batches else (ThreatScan(), {})
    return [check_against(batch, stores, scan, trials) for batch in batches]


def _ask_about(workbench: Workbench, batches: Sequence[Batch], stores: Stores) -> tuple[ThreatScan, Trials]:
    """Have Hermes scan and try the batches.

    What there is to ask depends on the rules, which come with the answer. A guess mostly saves a second run.
    """
    texts, questions = _to_ask(batches, stores, ThreatScan(rules=OCTOBER_RULES, basis=RulesBasis.LEARNED))
    scan, trials = try_in_hermes(workbench, texts, questions)
    if scan.basis is RulesBasis.ASSUMED and any(_builds_differ(batch, stores[batch.target]) for batch in batches):
        scan = with_records(workbench, scan)
    needed_texts, needed = _to_ask(batches, stores, replace(scan, findings={}))
    if trials and not (set(needed_texts) <= set(texts) and set(needed) <= set(questions)):
        again, trials = try_in_hermes(workbench, needed_texts, needed)
        scan = replace(again, rules=scan.rules, basis=scan.basis)
    return scan, trials


def _builds_differ(batch: Batch, file: MemoryFile) -> bool:
    """Whether the known builds of Hermes judge this differently. If not, state.db need not be opened."""
    old, new = (check_batch(batch, replace(file, rules=rules)) for rules in (Rules(), OCTOBER_RULES))
    return (old.outcome, old.entries, old.warnings) != (new.outcome, new.entries, new.warnings)


def _to_ask(batches: Sequence[Batch], stores: Stores, scan: ThreatScan) -> tuple[list[str], list[BatchQuestion]]:
    texts, questions = [], []
    for batch in batches:
        checked = check_against(batch, stores, scan)
        texts += [*batch.new_texts, *(step.leaves for step in checked.performed.operations if step.leaves)]
        questions += [BatchQuestion.of(form, checked.verdict.file) for form in (batch, checked.offer) if form]
    return texts, questions


def check_against(batch: Batch, stores: Stores, scan: ThreatScan, trials: Trials | None = None) -> Checked:
    """Get the verdict on a batch quickly, from what Hermes has already answered."""
    scan = assumed_for(batch, scan)
    file, other = replace(stores[batch.target], rules=scan.rules), stores[batch.target.other].loaded

    def judge(form: Batch) -> Verdict:
        ours = check_batch(form, file, scan, other)
        trial = (trials or {}).get(BatchQuestion.of(form, file))
        if trial and (is_understood(form, file.rules) or not (ours.ok or trial.accepted)):
            return after_trial(form, ours, trial)
        return ours

    verdict = judge(batch)
    if not missing_actions(batch, file.rules):
        return Checked(batch, verdict, scan, verdict)
    performed = check_batch(batch, file, scan, other, any_action=True)
    if batch.staged:
        return Checked(batch, performed, scan, performed)
    if not performed.ok:
        return Checked(batch, verdict, scan, performed)
    offer = accepted_form(batch, performed)
    if (offered := judge(offer)).outcome is BatchOutcome.REFUSED:
        performed = replace(performed, outcome=offered.outcome, refusal=offered.refusal, writes=False)
    return Checked(batch, verdict, scan, performed, offer if offered.ok else None)


def apply(
    workbench: Workbench, batch: Batch, effects: Sequence[Effect] = (), shown: Sequence[Difference] | None = None
) -> tuple[Checked, WritePlan]:
    """Apply a batch that passes, and with it the `effects`. It is refused if it would do other than what was `shown`.

    The verdict that counts is reached under Hermes' lock, on whatever the file holds by then.
    """
    workbench.require_writable()
    for _ in range(_TRIES_ON_A_BUSY_STORE):
        with suppress(StoreChangedError):
            return _apply(workbench, batch, effects, shown, as_tried=True)
    return _apply(workbench, batch, effects, shown, as_tried=False)


def _apply(
    workbench: Workbench, batch: Batch, effects: Sequence[Effect], shown: Sequence[Difference] | None, *, as_tried: bool
) -> tuple[Checked, WritePlan]:
    seen = read_stores(workbench)
    scan, trials = _ask_about(workbench, [batch], seen)
    attempts: list[Checked] = []

    def plan(stores: Stores) -> WritePlan:
        if as_tried and trials and stores[batch.target].raw != seen[batch.target].raw:
            raise StoreChangedError(f"{batch.target.file_name} changed while Hermes tried the batch.")
        checked = check_against(batch, stores, scan, trials)
        verdict = checked.performed
        attempts.append(replace(checked, verdict=verdict, offer=None))
        if verdict.ok and shown is not None and set(differences(verdict.file.loaded, verdict.entries)) != set(shown):
            raise RefusedError(f"{batch.target.file_name} has changed, and so has what this would do.", "Look again.")
        changes = [StoreChange.to_entries(verdict.file, verdict.entries)] if verdict.writes else []
        changed = tuple(change for change in changes if change.raw != verdict.file.raw)
        return WritePlan("batch", changed, effects=tuple(effects) if verdict.ok else (), stores=stores)

    written = write_planned(workbench, plan, scan.rules)
    return attempts[-1], written


def export_entries(
    workbench: Workbench, target: Target, entries: Sequence[str], stores: Stores | None = None
) -> Checked:
    """The batch that makes the store hold `entries`, in the form that Hermes accepts, with its verdict."""
    stores = stores or read_stores(workbench)
    file = replace(stores[target], rules=ask_hermes(workbench, ()).rules)
    return check(workbench, batch_between(file, entries), stores)


def export_draft(workbench: Workbench, draft: Draft) -> list[tuple[Checked, Path | None]]:
    """One batch for each changed store, and the file that holds it, unless under --read-only."""
    exports: list[tuple[Checked, Path | None]] = []
    for target in draft.changed_targets:
        checked = export_entries(workbench, target, draft.entries(target))
        path = None if workbench.read_only else workbench.home.our_folder / "exports" / f"{target}-batch.json"
        if path:
            write_atomically(path, checked.as_json.encode("utf-8", "backslashreplace"))
        exports.append((checked, path))
    return exports
