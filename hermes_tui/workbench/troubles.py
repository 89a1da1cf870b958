"""Gathers what the rules of `engine/conversation/troubles.py` need from the config and the store."""

from contextlib import suppress

from ..engine.compaction.trigger import Formula
from ..engine.conversation.record import ConversationRecord
from ..engine.conversation.troubles import Circumstances, SummarySpend, labels_of, rules_faults_in
from ..engine.errors import WorkbenchError
from ..files import file_stamp
from ..hermes import windows
from ..hermes.config import Config
from ..hermes.store.activity import summary_spend
from ..hermes.store.sessions import system_prompt_of
from .context import Workbench
from .limits import ENGINES_THAT_FOLLOW_CONFIG, ContextLimits, context_limits


def needs_a_look(workbench: Workbench, record: ConversationRecord, config: Config | None = None) -> list[str]:
    """What is or was wrong in a conversation, in a few words each, the most harmful first."""
    config = config or workbench.config()
    limits = context_limits(workbench, record.sessions[-1], logged=record.logged_limits, config=config)
    return labels_of(record, circumstances_of(workbench, record, config, limits))


def circumstances_of(
    workbench: Workbench, record: ConversationRecord, config: Config, limits: ContextLimits
) -> Circumstances:
    """A store that cannot be read only leaves its part out: whoever read the record reports that."""
    stamp, main = file_stamp(workbench.home.config_file), windows.main_route(config)
    summarizer = windows.summarizer_route(config, main)
    engine = str(config.get("context.engine") or "compressor")
    found = Circumstances(
        trigger=limits.trigger_tokens,
        can_cap_trigger=limits.formula is Formula.CAPPING,
        summarizer="" if summarizer == main else summarizer.model or None,
        configured_at=stamp.modified_ns / 1e9 if stamp else 0,
        keeps_cache_an_hour=config.get("prompt_caching.cache_ttl") == "1h",
    )
    if engine not in ENGINES_THAT_FOLLOW_CONFIG:
        # It may choose its own summarizer.
        found = found._replace(engine=engine, summarizer=None)
    with suppress(WorkbenchError):
        prompt = system_prompt_of(workbench.store, record.sessions[-1].id) or ""
        spend = summary_spend(workbench.store, [session.id for session in record.sessions])
        return found._replace(rules_faults=rules_faults_in(prompt), summaries=[SummarySpend(*row) for row in spend])
    return found
