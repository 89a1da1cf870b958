"""Questions to the installed Hermes about its config and its compressor. Each takes seconds unless it is cached.

They raise NoHermesError or ProbeError. An answer's `failed` gives the reason for each part that it lacks.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from ..engine.display import one_line
from ..hermes.answers import CHECK_SCRIPT, COMPRESSOR_SCRIPT, Answers
from ..hermes.config import Config, parse_config
from .context import Workbench

if TYPE_CHECKING:
    from ..hermes.probe.runner import Probe

Question = Mapping[str, Any]
"""The arguments of the probe's `compressor` script."""


@dataclass(frozen=True)
class ConfigCheck:
    reads: bool | None
    """Whether Hermes can read this config.yaml. None if that part failed."""
    string_lists: Mapping[str, Sequence[str]]
    """For each list setting that was tried, the forms of a string that work in its place."""
    failed: Mapping[str, str]


@dataclass(frozen=True)
class CompressorFacts:
    """What the compressor of a new agent holds."""

    refusal: str | None
    """Why Hermes would not start that agent."""
    window: int
    window_guessed: bool | None
    """Whether it is only Hermes' default. None if that could not be told."""
    asked_trigger: int
    """Before a small summarizer lowers it."""
    trigger: int
    reply_tokens: int | None
    tail_tokens: int | None
    summarizer: Mapping[str, Any] | None
    """Its `window`, if Hermes looked one up, and whether Hermes `refused` it."""
    failed: Mapping[str, str]
    summary_chars: int | None = None
    """The most transcript that the summarizer is sent, where there is a limit."""
    reads_max_tokens: bool | None = None
    plans: Sequence[Mapping[str, Any]] | None = None
    """For each context: the `changes` to its messages, and the text that Hermes adds to the summary, as `quoted`."""


def ask_config(workbench: Workbench) -> ConfigCheck:
    """Ask Hermes how it reads config.yaml. From then on `workbench.config()` reads the file as this Hermes does."""
    from ..engine.doctor.config import string_lists

    text = workbench.config().text
    lists = any(string_lists(parse_config(text).data))
    return _config_check(_ask(workbench, CHECK_SCRIPT, {"lists": lists}, text, text))


def known_config(workbench: Workbench, config: Config) -> ConfigCheck | None:
    answer = Answers(workbench.home, CHECK_SCRIPT, workbench.hermes_path).to(config.text)
    return answer and _config_check(answer)


def ask_compressor(workbench: Workbench, config: Config, question: Question) -> CompressorFacts:
    text = config.text_in_force
    return CompressorFacts(**_ask(workbench, COMPRESSOR_SCRIPT, question, text, [text, question]))


def known_compressor(workbench: Workbench, config: Config, question: Question) -> CompressorFacts | None:
    answer = Answers(workbench.home, COMPRESSOR_SCRIPT, workbench.hermes_path).to([config.text_in_force, question])
    return answer and CompressorFacts(**answer)


def ask_plans(
    workbench: Workbench, config: Config, question: Question, contexts: Sequence[Mapping[str, Any]]
) -> CompressorFacts:
    """Ask Hermes how it would compact each context.

    Only the limits are kept on disk: a plan, or Hermes' reason for a failure, can quote the conversation.
    """
    from .probe import probe_of

    probe = replace(probe_of(workbench), read_only=True)
    text = config.text_in_force
    answer = _masked(probe.run(COMPRESSOR_SCRIPT, {**question, "contexts": contexts}, config_text=text))
    if not answer["failed"]:
        _keep(workbench, probe, COMPRESSOR_SCRIPT, [text, question], {**answer, "plans": None})
    return CompressorFacts(**answer)


def _ask(workbench: Workbench, script: str, arguments: Question, config_text: str, key: object) -> Any:
    from .probe import probe_of  # slow to import, and a status line never asks

    probe = probe_of(workbench)
    answer = _masked(probe.run(script, arguments, config_text=config_text))
    _keep(workbench, probe, script, key, answer)
    return answer


def _keep(workbench: Workbench, probe: "Probe", script: str, key: object, answer: object) -> None:
    from ..hermes.probe.runner import SCRIPTS

    files = [*probe.install.version_files(), SCRIPTS / f"{script}.py", workbench.home.path / ".env"]
    Answers(workbench.home, script, workbench.hermes_path).keep(key, answer, files, on_disk=not workbench.read_only)


def _masked(value: Any) -> Any:
    from ..engine.secrets.masking import mask_secrets

    if isinstance(value, dict):
        return {name: _masked(item) for name, item in value.items()}
    return one_line(mask_secrets(value), 300) if isinstance(value, str) else value


def _config_check(answer: Mapping[str, Any]) -> ConfigCheck:
    return ConfigCheck(answer["verdict"] and answer["verdict"]["reads"], answer["string_lists"], answer["failed"])
