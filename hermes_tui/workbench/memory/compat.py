"""Tries each memory feature against the installed Hermes, offline and on scratch copies."""

from collections.abc import Callable

from ...engine.display import plural
from ...engine.doctor.findings import FeatureCheck
from ...engine.errors import WorkbenchError, explain
from ...engine.memory.batch import Batch, Operation
from ...engine.memory.format import MemoryFile, RulesBasis, Target
from ...engine.memory.threats import ThreatScan
from ..context import Workbench
from ..mnemosyne.listing import has_mnemosyne
from ..own_model import destination_in
from ..probe import install_of, probe_of
from .scan import BatchQuestion, try_in_hermes

Finding = tuple[bool | None, str]
_THREAT = "A zero-width\u200bspace."


def check_memory_features(workbench: Workbench) -> list[FeatureCheck]:
    """Check memory_validation, threat_scan, mnemosyne and memory_rewrite.

    Takes seconds, sends nothing, never raises.
    """
    try:
        install_of(workbench)
    except WorkbenchError as error:
        features = ("memory_validation", "threat_scan", "mnemosyne", "memory_rewrite")
        return [FeatureCheck(feature, None, error.message) for feature in features]
    sample = BatchQuestion.of(
        Batch(Target.MEMORY, (Operation("add", "Milk."),)), MemoryFile(Target.MEMORY, b"Tea.", 100)
    )
    scan, trials = try_in_hermes(workbench, [_THREAT], [sample])
    checks: dict[str, Callable[[], Finding]] = {
        "memory_validation": lambda: _validation(scan, bool(trials[sample])) if trials else (None, scan.partial or ""),
        "threat_scan": lambda: _threat_scan(scan) if trials else (None, scan.partial or ""),
        "mnemosyne": lambda: _mnemosyne(workbench),
        "memory_rewrite": lambda: _rewrite(workbench),
    }
    return [FeatureCheck(feature, *_attempt(check)) for feature, check in checks.items()]


def _attempt(check: Callable[[], Finding]) -> Finding:
    try:
        return check()
    except (WorkbenchError, OSError) as error:
        return False, explain(error).message


def _validation(scan: ThreatScan, tried: bool) -> Finding:
    if scan.basis is not RulesBasis.LEARNED or not tried:
        cause = scan.failed.get("tool") or scan.failed.get("actions") or "it gave no answer"
        return False, f"Hermes' memory tool could not be tried: {cause}. Batches are checked by our copy of its rules."
    works = f"Batches are tried on Hermes' own memory tool, which has {', '.join(scan.rules.actions)}."
    if unknown := [reason for part, reason in scan.failed.items() if part != "scan"]:
        return False, f"{works} {plural(len(unknown), 'rule')} could not be tried, so ours stands in: {unknown[0]}."
    return True, works


def _threat_scan(scan: ThreatScan) -> Finding:
    if scan.partial:
        return False, f"Only invisible characters are checked. {scan.partial}"
    if not scan.findings[_THREAT]:
        return False, "Hermes' scan let a sample with an invisible character through, so it may have changed."
    return True, "Entries are checked by Hermes' own threat scan."


def _mnemosyne(workbench: Workbench) -> Finding:
    if not has_mnemosyne(workbench):
        return None, "This home does not use Mnemosyne."
    answer = probe_of(workbench).run("mnemosyne_api", {"rehearse": True}, refresh=True)
    if "refused" in answer:
        return False, answer["refused"]
    unloaded = (
        "" if answer["is_loaded"] else " Hermes' own loader did not give its provider: see `hermes memory status`."
    )
    return True, f"A memory in a scratch bank was restored, edited and deleted.{unloaded}"


def _rewrite(workbench: Workbench) -> Finding:
    destination = destination_in(probe_of(workbench).run("ask_model", {"rehearse": True}, refresh=True))
    return True, f"A rewrite would go to {destination.model} at {destination.host}. Nothing was sent."
