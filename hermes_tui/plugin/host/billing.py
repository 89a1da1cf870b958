"""What Hermes knows of a request's size and price."""

from functools import cache
from typing import Any

from ...engine.lookup import find
from . import accepted


@cache
def compacts_by_reported_size() -> bool:
    """Whether Hermes compacts by the size that the provider reports. Older builds measure their own history."""
    return find("agent.usage_anchor:anchored_context_tokens") is not None


def read_price(agent: Any) -> float | None:
    """The price of a cached token as a share of an uncached one's, or None if Hermes does not know it."""
    if agent is None or (price_of := find("agent.usage_pricing:get_pricing_entry")) is None:
        return None
    route = {name: getattr(agent, name, None) for name in ("provider", "base_url", "api_key")}
    entry = price_of(agent.model, **accepted(price_of, route))
    read, full = (getattr(entry, f"{kind}_cost_per_million", None) for kind in ("cache_read", "input"))
    return float(read / full) if read and full and read < full else None


def usage_of(response: Any) -> dict[str, Any]:
    """A reply's usage as the provider gave it. Hermes' own reading of it has 0 for a figure that is missing."""
    return _as_dict(getattr(response, "usage", None))


def _as_dict(value: Any) -> dict[str, Any]:
    fields = value.model_dump() if hasattr(value, "model_dump") else getattr(value, "__dict__", value)
    found = fields.items() if isinstance(fields, dict) else ()
    return {name: _as_dict(each) if name.endswith("_details") else each for name, each in found}
