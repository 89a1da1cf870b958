"""The pruner's strategies and its result."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum


class Strategy(StrEnum):
    SHORT_CIRCUIT = "short_circuit"
    FOLD_LOGS = "fold_logs"
    TRUNCATE = "truncate"


@dataclass(frozen=True)
class Pruned:
    result: str
    saved: Mapping[str, int] = field(default_factory=dict)
    """Characters by strategy. They add up to the difference in length. Empty if nothing was cut."""
    original_id: str = ""


def apportion(total: int, weights: Mapping[str, int]) -> dict[str, int]:
    """Whole shares that add up to the total."""
    whole = sum(weights.values())
    shares = {name: total * weight // whole if whole else 0 for name, weight in weights.items()}
    if shares:
        shares[max(weights, key=weights.__getitem__)] += total - sum(shares.values())
    return shares
