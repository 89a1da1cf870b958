"""Builds an agent as Hermes does, and reads its compressor: the limits, or what it would do with a conversation.

Arguments: `route` (model, provider, address), `window` (which settles the model's), `noted` (the model's and the
summarizer's, for when Hermes has only its default), and for a plan `contexts`, each {`messages`, `first`}.
No model is called.
"""

import copy
import json
import os
import shutil
import ssl
import sys
from functools import cache
from pathlib import Path
from typing import Any

from ....engine.lookup import find, require
from .parts import Parts

_PLACE = "_hermes_tui_place"
_SUMMARY = "hermes-tui stands in for the summary here"
_FILLER = "lorem ipsum dolor sit amet " * 180
_TRIED_REPLY = 4321


def run(arguments: dict[str, Any]) -> dict[str, Any]:
    parts = Parts()
    leave_out_plugins()
    # Loading certificates, which are never used here, is a third of what it costs to build an agent.
    ssl.create_default_context = cache(ssl.create_default_context)  # type: ignore[assignment]
    windows = _Windows(arguments["window"], *arguments["noted"])
    parts.attempt("the model's window", windows.watch)
    agent, refusal = build_agent(*arguments["route"])
    compressor = agent.context_compressor
    answer = {
        "refusal": refusal,
        "window": compressor.context_length,
        "window_guessed": windows.guessed,
        "asked_trigger": compressor.threshold_tokens,
        "reply_tokens": getattr(compressor, "max_tokens", None),
        "summarizer": None if refusal else parts.attempt("the summarizer's window", lambda: windows.summarizer(agent)),
        "trigger": compressor.threshold_tokens,
        "tail_tokens": parts.attempt("the size of the tail", lambda: compressor.tail_token_budget),
    }
    if "contexts" in arguments:
        contexts = arguments["contexts"]
        answer["plans"] = parts.attempt("the plan", lambda: [_fates(compressor, **each) for each in contexts])
    answer["summary_chars"] = parts.attempt("what the summarizer is sent", lambda: _summary_chars(compressor))
    answer["reads_max_tokens"] = parts.attempt("model.max_tokens", lambda: _reads_max_tokens(arguments["route"]))
    return {**answer, "failed": parts.failed}


def leave_out_plugins() -> None:
    """Remove the mirror's plugins, since it is Hermes' own compressor that is asked.

    A provider is part of the route, so it stays.
    """
    for folder in Path(os.environ["HERMES_HOME"], "plugins").glob("*"):
        if folder.name != "model-providers":
            shutil.rmtree(folder, ignore_errors=True)


class _Windows:
    """Stands between Hermes and its look-up of a window, which here has no provider to ask."""

    def __init__(self, settled: int | None, noted: int | None, noted_summarizer: int | None) -> None:
        self.guessed: bool | None = None
        """Whether the model's window is only Hermes' default. None if its look-up could not be watched."""
        self._settled, self._noted, self._noted_summarizer = settled, noted, noted_summarizer
        self._for_summarizer: list[int | None] | None = None

    def watch(self) -> None:
        self._look_up = require("agent.model_metadata:get_model_context_length")
        self._default = require("agent.model_metadata:DEFAULT_FALLBACK_CONTEXT")
        # Its last resort is a guess, which must not pass for the model's window.
        sys.modules["agent.model_metadata"].DEFAULT_FALLBACK_CONTEXT = 0  # type: ignore[attr-defined]
        for module in [module for name, module in sys.modules.items() if name.startswith("agent.")]:
            if vars(module).get("get_model_context_length") is self._look_up:
                module.get_model_context_length = self._window  # type: ignore[attr-defined]

    def _window(self, model: str, *args: Any, **options: Any) -> int:
        if self._for_summarizer is not None:
            self._for_summarizer.append(self._look_up(model, *args, **options) or self._noted_summarizer)
            # A window that nobody knows must not lower the trigger.
            return self._for_summarizer[-1] or sys.maxsize
        found = self._settled or self._look_up(model, *args, **options) or self._noted
        self.guessed = not found
        return int(found or self._default)

    def summarizer(self, agent: Any) -> dict[str, Any]:
        """Run Hermes' check of the summarizer's window.

        Hermes does so before the first compaction, and lowers the trigger to fit.
        """
        self._for_summarizer, refused = [], False
        check = require(
            "agent.conversation_compression:check_compression_model_feasibility",
            "run_agent:AIAgent._check_compression_model_feasibility",
        )
        try:
            check(agent)
        except ValueError:
            refused = True
        found, self._for_summarizer = self._for_summarizer, None
        return {"window": found[-1] if found else None, "refused": refused}


def build_agent(
    model: str, provider: str, base_url: str, api_mode: str | None = None, **options: Any
) -> tuple[Any, str | None]:
    """The agent, and Hermes' reason if it got as far as the compressor and then refused to start."""
    kind = require("run_agent:AIAgent")
    agent = kind.__new__(kind)
    try:
        # With a key and an address given, Hermes looks for no login. The address is never reached.
        agent.__init__(
            model=model,
            provider=None if provider in {"", "auto"} else provider,
            api_key="unused",
            base_url=base_url or _usual_address(provider),
            api_mode=api_mode,
            quiet_mode=True,
            enabled_toolsets=[],
            skip_memory=True,
            skip_context_files=True,
            **options,
        )
    except Exception as error:
        if isinstance(error, ValueError) and hasattr(agent, "context_compressor"):
            return agent, str(error)
        if api_mode:
            raise
        # A provider's own client may need a library that Hermes installs on first use. The limits do not.
        return build_agent(model, provider, base_url, "chat_completions", **options)
    return agent, None


def _usual_address(provider: str) -> str:
    if provider in {"", "auto", "openrouter"}:
        return "https://openrouter.ai/api/v1"
    known = (find("hermes_cli.auth:PROVIDER_REGISTRY") or {}).get(provider)
    return getattr(known, "inference_base_url", "") or "https://provider.invalid/v1"


def _fates(compressor: Any, messages: list[dict[str, Any]], first: bool) -> dict[str, Any]:
    """Compact the messages with a stand-in summary.

    `changes` has, for each message, `kept`, `gone` or what was done to it. `quoted` is what Hermes itself adds.
    """
    require("agent.context_compressor:ContextCompressor._generate_summary")
    summary = f"{require('agent.context_compressor:SUMMARY_PREFIX')}\n{_SUMMARY}"
    compressor = copy.copy(compressor)
    quoted = []

    def summarize(turns: list[dict[str, Any]], *_args: Any, **_options: Any) -> str:
        # Newer builds append the user's words to whatever the model writes.
        written = getattr(compressor, "_augment_summary_lean", lambda text, _turns: text)(summary, turns)
        quoted.append(written.removeprefix(summary))
        return str(written)

    compressor._generate_summary = summarize
    compressor.compression_count = 0 if first else 1
    after = compressor.compress([{**copy.deepcopy(message), _PLACE: at} for at, message in enumerate(messages)])
    survivors = {message.get(_PLACE): message for message in after}
    changes = [_change(message, survivors.get(at)) for at, message in enumerate(messages)]
    return {"changes": changes, "quoted": "".join(quoted)}


def _change(before: dict[str, Any], after: dict[str, Any] | None) -> str:
    if after is None:
        return "gone"
    content = after.get("content")
    if _SUMMARY in str(content):
        return "kept"
    if after.get("tool_calls") != before.get("tool_calls"):
        return (
            "long_arguments" if len(after.get("tool_calls") or ()) == len(before["tool_calls"]) else "unanswered_call"
        )
    if content == before.get("content"):
        return "kept"
    if not isinstance(before.get("content"), str):
        return "old_image"
    if before["role"] != "tool":
        return "old_summary"
    return "duplicate" if str(content).startswith("[Duplicate") else "old_result"


def _summary_chars(compressor: Any) -> int | None:
    """The most transcript that one request to the summarizer holds. None if all that we gave it was sent."""
    require("agent.context_compressor:call_llm")
    sent: list[str] = []

    def listen(*_args: Any, **request: Any) -> None:
        sent.append(json.dumps(request["messages"]))
        raise KeyboardInterrupt  # Hermes answers any ordinary error with retries.

    sys.modules["agent.context_compressor"].call_llm = listen  # type: ignore[attr-defined]
    turns = [{"role": role, "content": _FILLER} for role in ("user", "assistant") * 40]
    try:
        compressor._generate_summary(turns)
    except KeyboardInterrupt:
        share = sent[0].count("lorem") / (len(turns) * _FILLER.count("lorem"))
        return None if share > 0.95 else round(int(share * len(turns) * len(_FILLER)), -4)
    raise LookupError("it did not call its summarizer")


def _reads_max_tokens(route: list[str]) -> bool | None:
    """Whether Hermes heeds `model.max_tokens`.

    None where the config does not set it. This spoils the mirror's config, so it comes last.
    """
    model = require("hermes_cli.config:load_config")().get("model")
    if not isinstance(model, dict) or not model.get("max_tokens"):
        return None
    trial = {"model": {"context_length": 200_000, "max_tokens": _TRIED_REPLY}}
    Path(os.environ["HERMES_HOME"], "config.yaml").write_text(json.dumps(trial))
    return bool(build_agent(*route)[0].max_tokens == _TRIED_REPLY)
