"""The window that Hermes would give each model with no pin and no provider to ask."""

from typing import Any


def run(arguments: dict[str, Any]) -> list[int | None]:
    from agent import model_metadata

    # Its last resort is a guess, which must not pass for the model's window.
    model_metadata.DEFAULT_FALLBACK_CONTEXT = 0
    return [
        model_metadata.get_model_context_length(model, base_url=base_url, provider=provider) or None
        for model, provider, base_url in arguments["routes"]
    ]
