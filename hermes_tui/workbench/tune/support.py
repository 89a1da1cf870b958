"""Which of the settings that Tune offers take effect in the installed Hermes, and how config.yaml has them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import astuple, dataclass

from ...engine.compaction.trigger import Formula, Route
from ...engine.conversation.requests import CACHE_LIFETIME_S
from ...engine.conversation.sessions import HELPER_PLATFORMS
from ...engine.cost.usage import REVIEW, SUMMARY
from ...engine.tune.replay import Policy
from ...hermes.config import Config
from ..context import Workbench
from ..limits import ContextLimits
from ..probe import probe_of

_HOUR_S = 3600


@dataclass(frozen=True)
class Support:
    """What Hermes does with each setting. None where it could not be tried."""

    cap: bool | None
    """Whether it heeds `compression.threshold_tokens`."""
    share: bool | None
    """Whether it heeds a low `compression.threshold` in a large window."""
    idle: bool | None
    long_cache: Collection[Route]
    """The routes on which `prompt_caching.cache_ttl` can ask for an hour."""
    unattended: Collection[str] | None
    """The platforms on which `cache_ttl: auto` means five minutes. None without that value."""
    tasks: Sequence[str]
    """Those of the review and the summary that can have a model of their own."""
    failed: Mapping[str, str]

    @property
    def cache_values(self) -> list[str]:
        return ["5m", "1h", *(["auto"] if self.unattended is not None else [])]

    def lifetimes(self, route: Route, platform: str) -> dict[str, int]:
        """The seconds that each `cache_ttl` gives a conversation."""
        if route not in self.long_cache or platform in HELPER_PLATFORMS:
            return {}
        auto = CACHE_LIFETIME_S if self.unattended is None or platform in self.unattended else _HOUR_S
        return {"5m": CACHE_LIFETIME_S, "1h": _HOUR_S, "auto": auto}


def ask_support(workbench: Workbench, routes: Sequence[Route]) -> Support:
    """Have Hermes try each setting. It takes seconds unless it is cached, and raises if there is no answer."""
    answer = probe_of(workbench).run("tuning", {"routes": [astuple(route) for route in routes]}, config_text="")
    kept = [route for route, keeps in zip(routes, answer["long_cache"], strict=True) if keeps]
    return Support(**{**answer, "long_cache": kept})


def guess_support(limits: ContextLimits, routes: Sequence[Route]) -> Support:
    """Without Hermes, what the format of its store makes likely."""
    claude = [route for route in routes if "claude" in route.model and route.provider in {"anthropic", "openrouter"}]
    is_newer = limits.formula >= Formula.CAPPING
    return Support(is_newer, True, None, claude, None, [REVIEW, SUMMARY] if is_newer else [SUMMARY], {})


def cache_ttl_in(config: Config, support: Support) -> str:
    ttl = str(config.get("prompt_caching.cache_ttl"))
    return ttl if ttl in support.cache_values else "5m"


def present_policy(config: Config, limits: ContextLimits, support: Support) -> Policy:
    """The settings as they stand, as far as this Hermes heeds them."""
    summarizer = limits.summarizer
    is_routed = str(config.get(f"auxiliary.{REVIEW}.provider", "")) not in {"", "auto"} and REVIEW in support.tasks
    return Policy(
        cap=limits.settings.threshold_tokens if support.cap else None,
        share=limits.settings.threshold,
        idle_s=max(config.integer("compression.idle_compact_after_seconds") or 0, 0) if support.idle else 0,
        cache_ttl=cache_ttl_in(config, support),
        review_model=str(config.get(f"auxiliary.{REVIEW}.model", "")) if is_routed else "",
        summary_model="" if summarizer == limits.route else summarizer.model,
    )
