"""The periods that Spend and Tune step through."""

from ...workbench.cost.spend import DAYS

_PERIODS = (DAYS, 90, 365, 1, 7)
LONGEST_PERIOD = max(_PERIODS)


def next_period(days: int) -> int:
    return _PERIODS[(_PERIODS.index(days) + 1) % len(_PERIODS)]
