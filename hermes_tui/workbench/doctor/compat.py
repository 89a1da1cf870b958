"""Tries each of our features against the installed Hermes, offline and on the scratch mirror."""

from collections.abc import Callable, Iterator, Mapping

from ...engine.display import plural
from ...engine.doctor.findings import FeatureCheck
from ...engine.errors import WorkbenchError, explain, plain_reason
from ...engine.prompt.model import PartKind, PromptCut
from ...hermes.store.connection import schema_version
from ..asking import ask_compressor, ask_config, ask_plans
from ..context import Workbench
from ..limits import context_limits
from ..memory.compat import check_memory_features
from ..plugin.install import feature_support
from ..probe import NoHermesError, install_of
from ..prompt.breakdown import breakdown_of
from ..prompt.cuts import confirm, plan_cuts
from ..prompt.sources import PromptQuestion, PromptSources
from ..roster import chosen_conversation, newest_session

Verdict = tuple[bool | None, str]
_SAMPLE_TURNS = 30


def hermes_in_use(workbench: Workbench) -> str | None:
    """Hermes' command, or else its Python. None if there is no Hermes here."""
    try:
        install = install_of(workbench)
    except NoHermesError:
        return None
    return str(install.command or install.python)


def check_features(workbench: Workbench) -> Iterator[FeatureCheck]:
    """Try the features one at a time, since each takes seconds. No MCP server is started."""
    sources = PromptSources(workbench, PromptQuestion(fresh=True, start_servers=False))
    checks: dict[str, Callable[[], Verdict]] = {
        "history": lambda: _history(workbench),
        "config": lambda: _config(workbench),
        "trigger": lambda: _trigger(workbench),
        "plan": lambda: _plan(workbench),
        "prompt": lambda: _prompt(sources),
        "cuts": lambda: _cuts(sources),
    }
    for feature, check in checks.items():
        try:
            yield FeatureCheck(feature, *check())
        except NoHermesError as error:
            yield FeatureCheck(feature, None, error.message)
        except (WorkbenchError, OSError) as error:
            yield FeatureCheck(feature, False, f"It failed: {plain_reason(explain(error).message)}")
    yield from check_memory_features(workbench)
    for support in feature_support(workbench):
        name = "plugin_" + support.feature.strip("/").replace(" ", "_")
        yield FeatureCheck(name, support.ok, support.reason or "It loads, and this Hermes has all that it needs.")


def _history(workbench: Workbench) -> Verdict:
    if newest_session(workbench) is None:
        return None, "This home has no conversation to read yet."
    conversation = chosen_conversation(workbench, None)
    found = plural(len(conversation.compactions), "rewrite")
    return True, f"The newest conversation was read from store format {schema_version(workbench.store)}, with {found}."


def _config(workbench: Workbench) -> Verdict:
    check = ask_config(workbench)
    verdict = "reads" if check.reads else "rejects"
    return _unless(check.failed, f"Hermes' own loader was asked, and {verdict} config.yaml.")


def _trigger(workbench: Workbench) -> Verdict:
    if (asked := context_limits(workbench, ask=ask_compressor).asked) is None:
        return None, "Another plugin's context engine decides when to compact."
    if asked.refusal:
        return False, f"Hermes would not start an agent with this config: {plain_reason(asked.refusal)}"
    return _unless(asked.failed, f"Hermes' own compressor was built, with a trigger of {asked.trigger:,} tokens.")


def _plan(workbench: Workbench) -> Verdict:
    turn = [{"role": "user", "content": "Go on."}, {"role": "assistant", "content": "And so on. " * 2000}]
    contexts = [{"messages": turn * _SAMPLE_TURNS, "first": True}]
    facts = ask_plans(workbench, workbench.config(), context_limits(workbench).question, contexts)
    if not facts.plans and not facts.failed:
        return False, f"Hermes' compressor gave no plan: {plain_reason(facts.refusal or '')}"
    return _unless(facts.failed, "Hermes' own compressor planned a sample conversation.")


def _prompt(sources: PromptSources) -> Verdict:
    request = sources.ask()
    tools = plural(len(request.tool_names), "tool")
    unmeasured = [name for name, state in request.servers.items() if state in {"remote", "unstarted"}]
    left = f" Not tried: the MCP server{'s' * (len(unmeasured) > 1)} {', '.join(unmeasured)}." if unmeasured else ""
    return _unless(request.failed, f"Hermes built a first request, with {tools}.{left}")


def _cuts(sources: PromptSources) -> Verdict:
    sources.ask()
    breakdown = breakdown_of(sources)
    toolsets: list[PromptCut] = [offer.cut for offer in breakdown.offers if offer.cut.kind is PartKind.TOOLSET]
    if not toolsets:
        return None, "There is no toolset to cut."
    plan = confirm(sources, plan_cuts(sources, breakdown, toolsets[:1], stop_servers=False))
    if not (plan.confirmed and plan.tools):
        return False, f"Hermes did not show what cutting {toolsets[0].name} saves, so savings are only estimates."
    return True, f"On a scratch config without {toolsets[0].name}, Hermes left out {plural(len(plan.tools), 'tool')}."


def _unless(failed: Mapping[str, str], works: str) -> Verdict:
    if not failed:
        return True, works
    return False, " ".join(
        f"Hermes could not be asked about {part}: {plain_reason(why)}" for part, why in failed.items()
    )
