"""The window that Hermes would give each model with no pin. Unless it is run online, no provider can be asked."""

from typing import Any


def run(arguments: dict[str, Any]) -> list[int | None]:
    from agent import model_metadata

    # Its last resort is a guess, which must not pass for the model's window.
    model_metadata.DEFAULT_FALLBACK_CONTEXT = 0
    look_up = model_metadata.get_model_context_length
    return [
        look_up(model, base_url=url, api_key=_key_for(url) if arguments.get("with_key") else "", provider=provider)
        or None
        for model, provider, url in arguments["routes"]
    ]


def _key_for(base_url: str) -> str:
    """The key that Hermes would send to this address, and never one that it keeps for another."""
    from hermes_cli.runtime_provider import resolve_runtime_provider

    runtime = resolve_runtime_provider()
    return str(runtime.get("api_key") or "") if str(runtime.get("base_url")).rstrip("/") == base_url.rstrip("/") else ""
