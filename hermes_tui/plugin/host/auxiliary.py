"""The names in Hermes' auxiliary client that background summaries rely on. `names.NEEDS` lists them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from ...engine.compaction.warm import Reply
from ...engine.errors import RefusedError
from ...engine.lookup import require
from . import Row, accepted

_TASK = "compression"
_RUNTIME = ("model", "provider", "base_url", "api_key", "api_mode")
_ADVICE = "Name another model under auxiliary.compression."


@dataclass(frozen=True)
class Auxiliary:
    """The auxiliary model.

    Hermes' `call_llm` turns to the main model when this one fails, so its client is used directly.
    """

    client: Any
    provider: str
    model: str

    def ask(self, prompt: str) -> Reply:
        build = _function("_build_call_kwargs")
        options = {
            "timeout": _function("_effective_aux_timeout")(_TASK, None),
            "extra_body": _function("_get_task_extra_body")(_TASK),
            "base_url": _address(self.client),
        }
        request = build(self.provider, self.model, [{"role": "user", "content": prompt}], **accepted(build, options))
        choice = self.client.chat.completions.create(**request).choices[0]
        finished = getattr(choice, "finish_reason", None) not in {"length", "content_filter"}
        return Reply(str(choice.message.content or ""), finished)


def check_configured() -> str:
    """The provider that the config names. It opens no connection."""
    provider, model, *_ = _function("_resolve_task_provider_model")(_TASK)
    if provider in {"auto", "main"} and not model:
        raise RefusedError("no auxiliary model is configured.", _ADVICE)
    return str(provider)


def auxiliary_for(engine: Any) -> Auxiliary:
    provider, runtime = check_configured(), {name: getattr(engine, name, "") for name in _RUNTIME}
    client, model = _function("get_text_auxiliary_client")(_TASK, main_runtime=runtime)
    if client is None or not model:
        raise RefusedError("Hermes has no working login for the auxiliary model.", "Check auxiliary.compression.")
    servers = {urlsplit(address).netloc for address in (_address(client), str(engine.base_url or ""))} - {""}
    if _bare(model) == _bare(engine.model) and len(servers) < 2:
        raise RefusedError("the auxiliary model is the main one.", _ADVICE)
    return Auxiliary(client, provider, str(model))


def transcript(engine: Any, rows: Sequence[Row]) -> str:
    """The rows as Hermes shows them to its own summarizer: redacted, and with long ones cut."""
    return str(engine._serialize_for_summary(list(rows)))


def _function(name: str) -> Any:
    return require(f"agent.auxiliary_client:{name}")


def _address(client: Any) -> str:
    return str(getattr(client, "base_url", "") or "")


def _bare(model: str) -> str:
    """A model's name without its maker's, which a router puts first."""
    return model.rpartition("/")[2].lower()
