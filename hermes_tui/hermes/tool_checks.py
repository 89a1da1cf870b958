"""Which tools a past conversation went without. Hermes logs each availability check that fails."""

import re

from ..engine.conversation.logs.parser import first_time
from ..engine.conversation.sessions import Session
from .log import Log

_FAILED = re.compile(rb"check_fn (\w+) (?:returned False|raised)")
_TURN = b"conversation turn: session="
_SET_UP_S = 60


def failed_checks(log: Log, session: Session) -> set[str]:
    """The checks that failed as a session's agent was set up: before its first turn, and after any other
    conversation's.
    """
    opening, nearby = _TURN + session.id.encode("utf-8", "replace"), b""
    earlier_wanted = False
    for block in log.blocks(session.started_at):
        if opening in block:
            nearby, earlier_wanted = block[: block.index(opening)], True
        elif earlier_wanted:
            nearby, earlier_wanted = block + nearby, False
    names = set()
    for line in nearby.rpartition(_TURN)[2].splitlines():
        if failed := _FAILED.search(line):
            time = first_time(line.decode("utf-8", "replace"), log.utc_offset)
            if time is not None and abs(time - session.started_at) < _SET_UP_S:
                names.add(failed[1].decode())
    return names
