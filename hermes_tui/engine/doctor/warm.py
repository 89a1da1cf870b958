"""Whether warm compaction costs less than Hermes' own summary request. Prices are in uncached input tokens."""

from collections.abc import Sequence
from typing import NamedTuple

from ..display import plural, short_number
from .findings import Finding, Remedy, Severity
from .sizing import NEWER_SUMMARY_CHARS

_READ_PRICE = 0.1
_MOST_OWN_TOKENS = NEWER_SUMMARY_CHARS // 4
_JUDGED = 3
_TURN_OFF = "`hermes-tui plugin disable warm`"


class WarmRequest(NamedTuple):
    """The provider's figures for one warm request."""

    prompt_tokens: int
    cached_tokens: int


def warm_finding(sent: Sequence[WarmRequest], trigger: int | None, own_is_small: bool, summarizer: str) -> Finding:
    """The verdict for a home, from its last warm requests or else from its trigger.

    `own_is_small` is whether this Hermes caps its summary request. `summarizer` is empty if that is the main model.
    """
    sent = sent[-_JUDGED:]
    size = sum(each.prompt_tokens for each in sent) // len(sent) if sent else trigger or 0
    cached = sum(each.cached_tokens for each in sent) // len(sent) if sent else size
    price = round(size - cached + _READ_PRICE * cached)
    evidence = []
    if size:
        basis = f"By its last {plural(len(sent), 'request')}" if sent else "At the trigger, if the cache serves it"
        evidence.append(
            f"{basis}: {short_number(size)} tokens, {short_number(size - cached)} of them uncached. "
            f"With a cached token at a tenth, that is the price of {short_number(price)}."
        )
    if own_is_small:
        evidence.append(f"Hermes' own summary request holds at most ~{short_number(_MOST_OWN_TOKENS)}, all uncached.")

    def verdict(severity: Severity, message: str, fix: str = "") -> Finding:
        return Finding(
            "warm-price", severity, message, fix, tuple(evidence), action=Remedy.OPEN_PLUGIN if fix else None
        )

    if len(sent) > 1 and all(2 * each.cached_tokens < each.prompt_tokens for each in sent):
        message = "Warm compaction does not pay here: the provider's cache is not serving it."
        return verdict(Severity.WARNING, message, f"Turn it off with {_TURN_OFF}.")
    if own_is_small and _READ_PRICE * size > _MOST_OWN_TOKENS:
        message = "Warm compaction costs more than Hermes' own summary at this size, even from the cache."
        return verdict(Severity.WARNING, message, f"Unless the model is local or a subscription, run {_TURN_OFF}.")
    if summarizer:
        message = f"Warm compaction has the main model write each summary, in place of {summarizer}."
        return verdict(Severity.INFO, message, f"If {summarizer} is under half the price, {_TURN_OFF} costs less.")
    return verdict(Severity.INFO, "Warm compaction pays while the cache is warm, but by only about 1% of a bill.")
