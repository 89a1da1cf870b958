"""Names the main model's route or, given messages, sends them along it. It never falls back to another provider."""

import inspect
import os
from typing import Any
from urllib.parse import urlsplit

from ....engine.lookup import require

_CLIENT = "agent.auxiliary_client:resolve_provider_client"


def run(arguments: dict[str, Any]) -> dict[str, Any]:
    from hermes_cli.env_loader import load_hermes_dotenv

    load_hermes_dotenv()
    from hermes_cli.config import load_config

    section = load_config().get("model") or {}
    settings = section if isinstance(section, dict) else {"default": section}
    model = str(settings.get("default") or settings.get("model") or "")
    if arguments.get("rehearse"):
        # What sending needs beyond the route: the client's maker, taking these arguments.
        inspect.signature(require(_CLIENT)).bind("", "", explicit_base_url="", explicit_api_key="", api_mode="")
    return _ask(model, arguments) if "messages" in arguments else _route(model, settings)


def _route(model: str, settings: dict[str, Any]) -> dict[str, Any]:
    from hermes_cli.auth import PROVIDER_REGISTRY
    from hermes_cli.runtime_provider import resolve_requested_provider, resolve_runtime_provider

    try:
        runtime = resolve_runtime_provider(target_model=model or None)
    except Exception:
        # An expired login cannot be refreshed offline, but where it leads is known.
        if (provider := resolve_requested_provider(None)) not in PROVIDER_REGISTRY:
            raise
        runtime = {
            "provider": provider,
            "base_url": settings.get("base_url") or PROVIDER_REGISTRY[provider].inference_base_url,
        }
    return {"provider": runtime["provider"], "model": model, "host": _host(runtime.get("base_url"))}


def _ask(model: str, arguments: dict[str, Any]) -> dict[str, Any]:
    # Profiles share one rotating Nous login, which must not be refreshed into the mirror.
    os.environ.setdefault("HERMES_SHARED_AUTH_DIR", arguments["shared_logins"])
    from hermes_cli.runtime_provider import resolve_runtime_provider

    runtime = resolve_runtime_provider(target_model=model or None)
    key = runtime.get("api_key")
    client, name = require(_CLIENT)(
        runtime["provider"],
        model,
        explicit_base_url=runtime.get("base_url"),
        explicit_api_key=key if isinstance(key, str) else None,
        api_mode=runtime.get("api_mode"),
    )
    if client is None:
        return {"refused": f"Hermes has no working login for {runtime['provider']}."}
    host = _host(getattr(client, "base_url", None) or runtime.get("base_url"))
    if (host, model) != (arguments["host"], arguments["model"]):
        return {"refused": f"Hermes would now use {model} at {host}, which is not what you agreed to."}
    choice = client.chat.completions.create(model=name or model, messages=arguments["messages"]).choices[0]
    return {"text": choice.message.content or "", "is_cut_off": getattr(choice, "finish_reason", "") == "length"}


def _host(url: object) -> str:
    return urlsplit(str(url or "")).netloc.rpartition("@")[2]
