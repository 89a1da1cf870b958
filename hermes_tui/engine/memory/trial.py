"""Lets what the installed memory tool really did with a batch overrule our copy of its rules."""

from dataclasses import dataclass, replace

from ..display import one_line
from ..secrets.masking import mask_secrets
from .batch import Batch, BatchOutcome, OperationResult, Verdict, missing_actions
from .format import SEPARATOR, Rules, RulesBasis, unix_lines

_UNKNOWN_RULE = "Your Hermes follows a rule that hermes-tui does not know. The result is its own: read the diff."


@dataclass(frozen=True)
class Trial:
    """The tool's answer on a scratch copy of the store."""

    accepted: bool
    error: str
    raw: bytes
    """The file afterwards."""


def is_understood(batch: Batch, rules: Rules) -> bool:
    """Whether Hermes reads the batch as it is meant, so that its answer says something about it."""
    return not (
        missing_actions(batch, rules)
        or (batch.is_pinned and not rules.reads_pins)
        or any(operation.malformed for operation in batch.operations)
        or any(each.stray_target and "target" not in dict(each.extras) for each in batch.operations)
    )


def after_trial(batch: Batch, ours: Verdict, trial: Trial) -> Verdict:
    tried = replace(ours, basis=RulesBasis.TRIED)
    if not trial.accepted:
        cause = f"Your Hermes refuses this: {one_line(mask_secrets(trial.error), 400) or 'it gives no reason.'}"
        return replace(tried, outcome=BatchOutcome.REFUSED, refusal=cause, writes=False) if ours.ok else tried
    writes = trial.raw != (ours.file.raw or b"")
    text = unix_lines(trial.raw.decode(errors="replace"))
    entries = tuple(filter(None, text.split(SEPARATOR))) if writes else ours.file.loaded
    if ours.ok and (text == unix_lines(SEPARATOR.join(ours.entries)) or not (writes or ours.writes)):
        return tried
    # A pin is a promise to the user, whatever this Hermes makes of it. Nor is an unreadable file ever saved over.
    if batch.is_pinned or ours.file.unreadable:
        return ours
    steps = tuple(
        OperationResult(operation, BatchOutcome.OK, "Your Hermes carries it out.") for operation in batch.operations
    )
    return Verdict(ours.file, BatchOutcome.OK, "", steps, entries, writes, (_UNKNOWN_RULE,), RulesBasis.TRIED)
