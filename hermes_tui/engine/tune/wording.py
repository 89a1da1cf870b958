"""How proposals are worded, the same in the app and on the command line."""

from ..display import dollars
from .proposals import CACHE, DEFER, HELPER, IDLE, TRIGGER, Effect

NAMES = {
    TRIGGER: "an earlier trigger",
    DEFER: "tools on demand",
    IDLE: "compaction when idle",
    CACHE: "the cache's lifetime",
    HELPER: "a cheaper review and summary model",
}
ABOUT = {
    TRIGGER: "Every request carries less. There are more summaries to pay and wait for, and each drops details. "
    "Under 64k is never recommended: so close to what a compaction leaves, Hermes may stop compacting for a while.",
    DEFER: "Their schemas leave every request. The model can still find and call them, for a request or two more.",
    IDLE: "After a pause the cache is cold, so a compaction then breaks nothing that was paid for.",
    CACHE: "A pause of up to an hour finds the cache warm, but writing to it costs 2 times the input price, not 1.25.",
    HELPER: "It decides what is remembered and what a summary keeps. A replay cannot judge how well it does that.",
}
CAVEAT = "A replay takes the model to say and do the same. Whether it would still finish its tasks is not measured."
_NOTHING = 0.0005


def percent(share: float) -> str:
    return f"{share:.1%}" if 0 < share < 0.0095 else f"{share:.0%}"


def saving(effect: Effect) -> str:
    """As in "~$16.20 19%", or "costs ~$2.10 3%"."""
    if abs(effect.saved_share) < _NOTHING:
        return "nothing"
    usd = "" if effect.saved_usd is None else f"{dollars(abs(effect.saved_usd))} "
    figure = f"{usd}{percent(abs(effect.saved_share))}"
    return f"{'costs ' * (effect.saved_share < 0)}{'~' * (figure[0] != '<')}{figure}"


def saving_sentence(effect: Effect) -> str:
    if abs(effect.saved_share) < _NOTHING:
        return "saves nothing"
    usd = "" if effect.saved_usd is None else f" ({dollars(abs(effect.saved_usd))})"
    share = percent(abs(effect.saved_share))
    return f"saves ~{share}{usd}" if effect.saved_share > 0 else f"costs ~{share}{usd} more"


def misses(effect: Effect) -> str:
    return f"{percent(effect.missed_share)} of requests would miss something"


def risk(effect: Effect, now: Effect) -> str:
    """The share of requests that would miss something, or a dash if that is as it is now."""
    then, before = percent(effect.missed_share), percent(now.missed_share)
    return "–" if then == before else f"{then}, now {before}"
