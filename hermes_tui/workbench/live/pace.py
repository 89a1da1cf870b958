"""Keeps the monitor cheap beside a busy Hermes, and immediate beside an ordinary one."""

import time

_CPU_SHARE = 0.03
_BURST_S = 0.6
_LONGEST_WAIT_S = 2.0


class Pace:
    """A budget of this process's CPU time. While it is overdrawn, changes wait, for two seconds at most."""

    def __init__(self) -> None:
        self._credit = _BURST_S
        self._wall, self._cpu = time.monotonic(), time.process_time()
        self._last_update = 0.0

    def allows_a_look(self) -> bool:
        wall, cpu = time.monotonic(), time.process_time()
        earned = (wall - self._wall) * _CPU_SHARE - (cpu - self._cpu)
        self._credit = min(_BURST_S, max(-_CPU_SHARE * _LONGEST_WAIT_S, self._credit + earned))
        self._wall, self._cpu = wall, cpu
        return self._credit > 0 or wall - self._last_update >= _LONGEST_WAIT_S

    def updated(self) -> None:
        self._last_update = time.monotonic()
