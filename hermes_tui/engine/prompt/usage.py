"""Counts calls to tools and skills, each once, however often compaction has copied it."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from ..conversation.messages import ToolCall
from ..conversation.tools import calls_in
from ..yielding import yield_to_ui
from .model import Use

_PUNCTUATION = re.compile(r"\W+")


class StoredCall(NamedTuple):
    family: str
    """The first session of the line of rotations and branches that holds it."""
    call: ToolCall
    time: float


def count_use(stored: Iterable[StoredCall], since: float) -> tuple[dict[str, Use], dict[str, Use]]:
    """The calls since a time, by tool and by skill."""
    first_seen: dict[tuple[str, ...], StoredCall] = {}
    for item in stored:
        yield_to_ui()
        # Some providers reuse ids, so the arguments count too: only their start, as a copy's may be cut and respaced.
        key = (item.family, item.call.id, item.call.name, _PUNCTUATION.sub("", item.call.arguments[:200])[:80])
        if key not in first_seen or item.time < first_seen[key].time:
            first_seen[key] = item
    tools, skills = defaultdict[str, list[float]](list), defaultdict[str, list[float]](list)
    for _, made, time in first_seen.values():
        for call in dict.fromkeys([made, *calls_in(made)]) if time >= since else ():
            tools[call.name].append(time)
            if call.name == "skill_view" and (named := call.parsed_arguments().get("name")):
                skills[str(named).rpartition("/")[2]].append(time)
    by_tool, by_skill = ({name: Use(len(ts), max(ts)) for name, ts in group.items()} for group in (tools, skills))
    return by_tool, by_skill
