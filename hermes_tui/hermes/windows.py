"""Looks up a model's window and price in what Hermes has written down. It never asks a provider."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ..engine.compaction.trigger import Route, Window, WindowSource
from ..engine.cost.prices import MILLION, Rates
from ..engine.values import dig, json_object, number, positive_integer
from ..files import read_file
from .config import Config
from .home import Home
from .yaml_text import YamlError, parse_yaml

_PROVIDER_HOSTS = {
    "openrouter.ai": "openrouter",
    "api.anthropic.com": "anthropic",
    "api.openai.com": "openai",
    "api.deepseek.com": "deepseek",
    "api.x.ai": "xai",
    "api.z.ai": "zai",
    "generativelanguage.googleapis.com": "gemini",
}
_ON_OPENROUTER = frozenset({"", "auto", "openrouter", "nous"})
_OPENROUTER_PRICES = ("prompt", "input_cache_read", "input_cache_write", "completion")
_ENDPOINT_PRICES = ("prompt", "cache_read", "cache_write", "completion")
# Where models.dev files a provider under another name than Hermes does.
_CATALOGUE_NAMES = {
    "copilot": "github-copilot",
    "fireworks": "fireworks-ai",
    "gemini": "google",
    "kilocode": "kilo",
    "kimi": "kimi-for-coding",
    "kimi-coding": "kimi-for-coding",
    "kimi-coding-cn": "kimi-for-coding",
    "minimax-oauth": "minimax",
    "moonshot": "kimi-for-coding",
    "novita": "novita-ai",
    "opencode-zen": "opencode",
    "qwen-oauth": "alibaba",
    "xai-oauth": "xai",
}


def main_route(config: Config) -> Route:
    provider = _text(config, "model.provider", "provider")
    base_url = _text(config, "model.base_url", "base_url", "model.api_base", "api_base")
    return Route(config.model, provider, base_url or _named_url(config, provider))


def summarizer_route(config: Config, main: Route) -> Route:
    """The summarizer's route. It is `main` unless `auxiliary.compression` names something else."""
    provider, model, base_url = (_text(config, f"auxiliary.compression.{k}") for k in ("provider", "model", "base_url"))
    model = "" if model.lower() == "auto" else model
    if base_url and _text(config, *(f"auxiliary.compression.{k}" for k in ("api_key", "key_env", "api_key_env"))):
        return Route(model or main.model, "custom", base_url)
    if provider in {"", "auto", "main"} or (provider == main.provider and not base_url):
        return Route(model or main.model, main.provider, main.base_url)
    return Route(model, provider, base_url or _named_url(config, provider))


def pinned_window(config: Config) -> Window | None:
    tokens = positive_integer(config.get("model.context_length") or config.get("context_length"))
    return Window(tokens, WindowSource.PINNED) if tokens else None


def pinned_summarizer_window(config: Config) -> Window | None:
    tokens = positive_integer(config.get("auxiliary.compression.context_length"))
    return Window(tokens, WindowSource.SUMMARIZER_PINNED) if tokens else None


def noted_window(home: Home, config: Config, route: Route) -> Window | None:
    """The model's own window, whatever is pinned."""
    return _provider_window(config, route) or _cached_window(home, route)


def _provider_window(config: Config, route: Route) -> Window | None:
    for _, url, entry in _custom_providers(config):
        models = entry.get("models")
        if isinstance(models, list):
            models = {str(m.get("id") or m.get("name")): m for m in models if isinstance(m, dict)}
        tokens = positive_integer(dig(models, route.model, "context_length"))
        if tokens and url.rstrip("/") == route.base_url.rstrip("/"):
            return Window(tokens, WindowSource.CUSTOM_PROVIDER)
    return None


def _cached_window(home: Home, route: Route) -> Window | None:
    """What Hermes last learnt from the endpoint or from a catalogue, in its order of trust."""
    if not route.model:
        return None
    found = ((positive_integer(value), source) for value, source in _cached_values(home, route))
    return next((Window(tokens, source) for tokens, source in found if tokens), None)


def listed_rates(home: Home, route: Route) -> dict[str, tuple[Rates, int | None]]:
    """The price and window of each model that the catalogues list for this route's provider, and that calls tools."""
    provider, found = _provider_of(route), {}
    # Hermes files each of OpenRouter's models a second time, without its maker.
    routed = {name: entry for name, entry in _openrouter_models(home).items() if "/" in name}
    for name, entry in (routed if provider in _ON_OPENROUTER else _endpoint_models(home, route)).items():
        keys = _OPENROUTER_PRICES if provider in _ON_OPENROUTER else _ENDPOINT_PRICES
        prices = [number(dig(entry, "pricing", key)) for key in keys]
        if rates := _rates([price and price * MILLION for price in prices]):
            found[name] = rates, positive_integer(dig(entry, "context_length"))
    for name, entry in _catalogue_models(home, provider).items():
        if dig(entry, "tool_call") is False:
            found.pop(name, None)
        elif rates := _rates([number(dig(entry, "cost", key)) for key in Rates._fields]):
            found.setdefault(name, (rates, positive_integer(dig(entry, "limit", "context"))))
    return found


def _rates(prices: list[float | None]) -> Rates | None:
    fresh, read, written, output = prices
    return Rates(fresh, read or fresh, written or fresh, output) if fresh and output and fresh > 0 else None


def _provider_of(route: Route) -> str:
    provider = route.provider.lower()
    if provider in {"", "auto", "custom", "openrouter"}:
        host = route.base_url.partition("://")[2].partition("/")[0]
        return _PROVIDER_HOSTS.get(host, "custom" if host else provider)
    return provider


def _endpoint_models(home: Home, route: Route) -> dict[str, Any]:
    endpoints = json_object(_read(home.path / "cache" / "endpoint_model_metadata.json")) if route.base_url else {}
    models = dig(endpoints, route.base_url.rstrip("/"), "models")
    return models if isinstance(models, dict) else {}


def _openrouter_models(home: Home) -> dict[str, Any]:
    return json_object(_read(home.path / "cache" / "openrouter_model_metadata.json"))


def _catalogue_models(home: Home, provider: str) -> dict[str, Any]:
    catalogue = json_object(_read(home.path / "models_dev_cache.json"))
    models = dig(catalogue, _CATALOGUE_NAMES.get(provider, provider), "models")
    return models if isinstance(models, dict) else {}


def _cached_values(home: Home, route: Route) -> Iterator[tuple[object, WindowSource]]:
    provider = _provider_of(route)
    # LM Studio's window changes whenever a model is loaded, so Hermes does not trust its own note of it.
    if provider != "lmstudio":
        yield _endpoint_value(home, route), WindowSource.ENDPOINT_CACHE
    yield dig(_endpoint_models(home, route), route.model, "context_length"), WindowSource.ENDPOINT_LIST
    if provider in _ON_OPENROUTER:
        yield dig(_openrouter_models(home), route.model, "context_length"), WindowSource.OPENROUTER
    if provider not in {"", "auto", "lmstudio"} and not provider.startswith("custom"):
        by_name = {name.lower(): entry for name, entry in _catalogue_models(home, provider).items()}
        for suffix in ("", ":cloud", "-cloud"):
            yield dig(by_name, route.model.lower() + suffix, "limit", "context"), WindowSource.MODELS_DEV


def _endpoint_value(home: Home, route: Route) -> object:
    name = "context_length_cache.yaml"
    try:
        lengths = dig(parse_yaml(_read(home.path / name), name), "context_lengths")
    except YamlError:
        return None
    key = f"{route.model}@{route.base_url.rstrip('/')}"
    if route.base_url or not isinstance(lengths, dict):
        return dig(lengths, key) or dig(lengths, f"{key}/")
    # A built-in provider's address is not in the config. One entry for the model leaves no doubt.
    fitting = [value for written, value in lengths.items() if str(written).startswith(key)]
    return fitting[0] if len(fitting) == 1 else None


def _custom_providers(config: Config) -> Iterator[tuple[str, str, Mapping[str, Any]]]:
    """The name, address and entry of each, from the older list and the newer block."""
    listed, keyed = config.get("custom_providers"), config.get("providers")
    entries = [(dig(entry, "name"), entry) for entry in listed] if isinstance(listed, list) else []
    for name, entry in entries + (list(keyed.items()) if isinstance(keyed, dict) else []):
        if isinstance(entry, dict) and (url := _text(Config(entry), "base_url", "baseUrl", "url", "api")):
            yield str(name), url, entry


def _named_url(config: Config, provider: str) -> str:
    wanted = provider.lower().removeprefix("custom:")
    return next((url for name, url, _ in _custom_providers(config) if name.lower().replace(" ", "-") == wanted), "")


def _text(config: Config, *keys: str) -> str:
    values = (config.get(key) for key in keys)
    return next((value.strip() for value in values if isinstance(value, str) and value.strip()), "")


def _read(path: Path) -> str:
    """A cache's text. Hermes treats one that it cannot read as empty."""
    try:
        return read_file(path).decode()
    except (OSError, UnicodeDecodeError):
        return ""
