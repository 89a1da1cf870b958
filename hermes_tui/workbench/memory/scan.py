"""Asks the installed Hermes for its threat scan, its memory rules and its answer to a batch."""

import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from ...engine.display import one_line
from ...engine.errors import WorkbenchError, explain, plain_reason
from ...engine.memory.batch import Batch
from ...engine.memory.export import batch_as_json
from ...engine.memory.format import OCTOBER_RULES, MemoryFile, RulesBasis, distinct, rules_with
from ...engine.memory.threats import SCANNED_CHARS, ThreatScan
from ...engine.memory.trial import Trial
from ...engine.secrets.masking import mask_secrets
from ...hermes.store.memory_traces import recorded_actions
from ..context import Workbench


@dataclass(frozen=True)
class BatchQuestion:
    """A batch, on a store as it was at one moment."""

    call: str
    staged: bool
    raw: bytes
    limit: int

    @classmethod
    def of(cls, batch: Batch, file: MemoryFile) -> "BatchQuestion":
        call = batch_as_json(batch) | ({"action": "batch"} if batch.staged and not batch.single else {})
        return cls(json.dumps(call), batch.staged, file.raw or b"", file.limit)


Trials = Mapping[BatchQuestion, Trial | None]
"""None where the tool was asked and gave no usable answer."""


def ask_hermes(workbench: Workbench, texts: Iterable[str], scope: str = "strict") -> ThreatScan:
    """Hermes' threat scan of the texts, and its rules.

    Slow unless cached. Without an answer the scan is partial, and says why.
    """
    return with_records(workbench, try_in_hermes(workbench, texts, (), scope)[0])


def try_in_hermes(
    workbench: Workbench, texts: Iterable[str], questions: Sequence[BatchQuestion], scope: str = "strict"
) -> tuple[ThreatScan, Trials]:
    """The scan, the rules and, on scratch copies, the tool's own answer to each question, all in one run."""
    from ..probe import probe_of

    asked = distinct(texts)
    arguments = {"texts": [text[:SCANNED_CHARS] for text in asked], "scope": scope}
    try:
        probe = probe_of(workbench)
        if questions:
            # This answer holds a whole store, which is not to be left in the cache on disk.
            probe = replace(probe, read_only=True)
        answer = probe.run("memory_scan", {**arguments, "trials": [_trial_of(workbench, each) for each in questions]})
    except (WorkbenchError, OSError) as error:
        return ThreatScan(partial=explain(error).message), {}
    trials = [each and Trial(each["accepted"], each["error"], bytes.fromhex(each["raw"])) for each in answer["trials"]]
    return _scan_in(answer, asked), dict(zip(questions, trials, strict=True))


def _trial_of(workbench: Workbench, question: BatchQuestion) -> dict[str, Any]:
    """A question as the probe takes it.

    The whole `memory` section goes along, for the settings that we have never heard of.
    """
    section, call = workbench.config().get("memory"), json.loads(question.call)
    settings = {str(name): value for name, value in section.items()} if isinstance(section, Mapping) else {}
    settings = {name: value for name, value in settings.items() if isinstance(value, str | int | float)}
    settings[f"{call['target']}_char_limit"] = question.limit
    return {"call": call, "raw": question.raw.hex(), "settings": settings, "staged": question.staged}


def _scan_in(answer: Mapping[str, Any], asked: Sequence[str]) -> ThreatScan:
    failed = {part: _plain(reason) for part, reason in answer["failed"].items() if part not in ("trial", "schema")}
    if answer["findings"] is None:
        scan = ThreatScan(partial=f"Its scan could not be run: {failed['scan']}.", failed=failed)
    else:
        scan = ThreatScan(dict(zip(asked, answer["findings"], strict=True)), partial=None, failed=failed)
    learned = {name: value for name, value in answer["rules"].items() if value is not None}
    if actions := learned.pop("actions", None):
        return replace(scan, rules=replace(rules_with(actions), **learned), basis=RulesBasis.LEARNED)
    if answer["listed"]:
        return replace(scan, rules=replace(rules_with(answer["listed"]), **learned), basis=RulesBasis.RECORDED)
    return scan


def _plain(reason: str) -> str:
    return one_line(mask_secrets(plain_reason(reason)), 200).rstrip(".")


def with_records(workbench: Workbench, scan: ThreatScan) -> ThreatScan:
    """The scan, with the rules that state.db points to where Hermes did not give its own."""
    with suppress(WorkbenchError, OSError):
        if scan.basis is RulesBasis.ASSUMED and (actions := recorded_actions(workbench.store)):
            return replace(scan, rules=rules_with(actions), basis=RulesBasis.RECORDED)
    return scan


def assumed_for(batch: Batch, scan: ThreatScan) -> ThreatScan:
    """The scan, with the rules that a batch implies.

    With nothing else to go by, a patch or a pin shows which Hermes the batch was written for.
    """
    is_newer = batch.is_pinned or any(operation.action == "patch" for operation in batch.operations)
    return replace(scan, rules=OCTOBER_RULES) if scan.basis is RulesBasis.ASSUMED and is_newer else scan
