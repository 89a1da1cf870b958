"""Which of the plugin's features would work on the installed Hermes, found by loading it on the scratch mirror."""

from dataclasses import dataclass

from ...engine.errors import WorkbenchError
from ...engine.plugin_settings import FEATURES, unsure_sentence, why_off
from ..context import Workbench
from .install import try_install

_PARTS = {
    "audit": "audit",
    **{name: name for name in FEATURES},
    "shortened reads": "pruning.reads",
    "aging": "aging.passes",
    "background summaries": "aging.background",
    "recall": "recall",
    "/workbench": "command",
}
_STOCK = "stock compression settings"


@dataclass(frozen=True)
class FeatureSupport:
    feature: str
    ok: bool | None
    """None where Hermes could not be asked."""
    reason: str | None
    """Why not, in plain words."""


def feature_support(workbench: Workbench) -> list[FeatureSupport]:
    """As they would be after `plugin install --all --replace-engine`. Takes seconds unless cached; changes nothing."""
    try:
        trial = try_install(workbench, tuple(FEATURES))
        check, unchecked = trial.check, trial.unchecked
    except WorkbenchError as error:
        check, unchecked = None, error.message
    if check is None or check.load_failure:
        ok, reason = (None, unchecked) if check is None else (False, check.load_failure)
        return [FeatureSupport(name, ok, reason) for name in (*_PARTS, _STOCK)]
    reasons = {name: why_off(part, check.switched_off) for name, part in _PARTS.items()}
    if failure := check.engine_failure:
        reasons |= {name: reasons[name] or failure for name in ("guard", "warm", "aging", "background summaries")}
    reasons[_STOCK] = unsure_sentence(check.unsure_settings) if check.unsure_settings else None
    return [FeatureSupport(name, reason is None, reason) for name, reason in reasons.items()]
