"""Keeps Hermes' compactions where they would have been without masks.

Newer builds go by the size that the provider reports, so masks would put the summary off. The text that no mask
covers would then pile up to the trigger, and cost more than the masks save. The unmasked history, which is what
the summarizer reads and what is sent if the plugin is turned off, would outgrow the window.
"""

from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from ...engine.plugin_settings import BUILT_IN, PLUGIN_NAME

_LEAST_SHARE = 0.25


class _Lowered(NamedTuple):
    own: int
    ours: int


_lowered: WeakKeyDictionary[Any, _Lowered] = WeakKeyDictionary()


def lower(engine: Any, masked_tokens: int) -> None:
    """Set the engine's trigger below its own by what the masks keep out. Another plugin's engine is left alone."""
    if engine is None or engine.name not in (BUILT_IN, PLUGIN_NAME):
        return
    restore(engine)
    if masked_tokens > 0:
        # Hermes works its tail out from the trigger, when it is first asked for it.
        _ = engine.tail_token_budget
        own = engine.threshold_tokens
        engine.threshold_tokens = max(own - masked_tokens, int(own * _LEAST_SHARE))
        _lowered[engine] = _Lowered(own, engine.threshold_tokens)


def own_trigger(engine: Any) -> int:
    """The trigger that the engine would have without us. Hermes may have set another since we lowered it."""
    lowered = _lowered.get(engine)
    return lowered.own if lowered and engine.threshold_tokens == lowered.ours else int(engine.threshold_tokens)


def restore(engine: Any) -> None:
    if engine in _lowered:
        engine.threshold_tokens = own_trigger(engine)
        del _lowered[engine]
