"""How much each tool and skill is used."""

import math
from functools import lru_cache

from ...engine.prompt.model import Usage, Use
from ...engine.prompt.usage import count_use
from ...hermes.dependents import skills_last_used
from ...hermes.store.connection import Store, StoreStamp
from ...hermes.store.tool_use import recent_calls
from .sources import PromptSources


def read_usage(subject: PromptSources) -> Usage | None:
    store, days = subject.workbench.store, subject.workbench.settings.limits.usage_days
    if (counted := subject.attempt("state.db", lambda: _count(store, days, store.stamp()))) is None:
        return None
    since, usage = counted
    skills = dict(usage.skills)
    for name, time in (subject.attempt("skills", lambda: skills_last_used(subject.workbench.home)) or {}).items():
        use = skills.get(name, Use()) + Use(0, time)
        skills[name] = Use(use.calls or int(time >= since), use.last_used)
    return Usage(usage.days, usage.conversations, usage.tools, skills)


@lru_cache(maxsize=2)
def _count(store: Store, days: int, _unchanged: StoreStamp) -> tuple[float, Usage] | None:
    if (recent := recent_calls(store, days)) is None:
        return None
    covered = min(days, max(1, math.ceil((recent.until - recent.since) / 86400)))
    return recent.since, Usage(covered, recent.conversations, *count_use(recent.calls, recent.since))
