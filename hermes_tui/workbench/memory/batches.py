"""Checks, applies and exports batches in Hermes' own format."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ...engine.memory.batch import Batch, Operation, Outcome, Step, Verdict, check_batch
from ...engine.memory.draft import Draft
from ...engine.memory.export import batch_as_json, batch_between
from ...engine.memory.format import Target
from ...engine.memory.threats import Scan
from ...ledger.files import write_atomically
from ..context import Workbench
from .saving import Change, Plan, write_planned
from .scan import ask_hermes
from .stores import Stores, read_stores


@dataclass(frozen=True)
class Checked:
    batch: Batch
    verdict: Verdict
    scan: Scan

    @property
    def as_json(self) -> str:
        return json.dumps(batch_as_json(self.batch), ensure_ascii=False, indent=2)

    @property
    def corrected(self) -> Batch:
        """With the suggested old_text in place of each near miss."""
        return replace(self.batch, operations=tuple(map(_corrected, self.verdict.operations)))


def _corrected(step: Step) -> Operation:
    suggestion = step.matches[0].suggestion if step.outcome is Outcome.NO_MATCH and step.matches else None
    return replace(step.operation, old_text=suggestion) if suggestion else step.operation


def check(bench: Workbench, batch: Batch) -> Checked:
    scan = ask_hermes(bench, batch.new_texts)
    return check_against(batch, read_stores(bench, rules=scan.rules), scan)


def check_against(batch: Batch, stores: Stores, scan: Scan) -> Checked:
    return Checked(batch, check_batch(batch, stores[batch.target], scan, stores[batch.target.other].loaded), scan)


def apply(bench: Workbench, batch: Batch) -> tuple[Checked, Plan]:
    """The verdict that counts is reached under Hermes' lock, on whatever the file holds by then."""
    bench.require_writable()
    scan = ask_hermes(bench, batch.new_texts)
    attempts: list[Checked] = []

    def plan(stores: Stores) -> Plan:
        attempts.append(check_against(batch, stores, scan))
        verdict = attempts[-1].verdict
        changes = [Change.to_entries(verdict.file, verdict.entries)] if verdict.writes else []
        return Plan("batch", tuple(change for change in changes if change.raw != verdict.file.raw))

    written = write_planned(bench, plan, scan.rules)
    return attempts[-1], written


def export_entries(bench: Workbench, target: Target, entries: Sequence[str]) -> Checked:
    """The batch that makes the store hold `entries`, with Hermes' verdict on it."""
    return check(bench, batch_between(target, read_stores(bench)[target].loaded, entries))


def export_draft(bench: Workbench, draft: Draft) -> list[tuple[Checked, Path | None]]:
    """One batch for each changed store, and the file that holds it, unless under --read-only."""
    exports: list[tuple[Checked, Path | None]] = []
    for target in draft.changed_targets:
        checked = export_entries(bench, target, draft.entries(target))
        path = None if bench.read_only else bench.home.our_folder / "exports" / f"{target}-batch.json"
        if path:
            write_atomically(path, checked.as_json.encode("utf-8", "backslashreplace"))
        exports.append((checked, path))
    return exports
