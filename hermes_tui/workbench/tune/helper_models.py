"""The models that could write reviews and summaries for less, and the proposal to use one."""

from dataclasses import dataclass, replace
from difflib import get_close_matches

from ...engine.compaction.trigger import MINIMUM_WINDOW, Route
from ...engine.cost.prices import Rates
from ...engine.cost.usage import REVIEW, SUMMARY
from ...engine.errors import RefusedError, WorkbenchError
from ...engine.tune.proposals import Option, helper_option
from ...hermes import windows
from .sample import History
from .support import Support

_ROUTING_KEYS = ("base_url", "api_key", "key_env", "api_key_env")


@dataclass(frozen=True)
class HelperModel:
    """A model of the main provider whose price is known."""

    name: str
    rates: Rates
    window: int | None


def main_route(history: History) -> Route:
    """The configured route. Where it leaves the provider open, the one that conversations with that model had."""
    route = history.limits.route
    used = next((each for each in history.routes if each.model == route.model), route)
    return used if route.provider in {"", "auto"} else route


def priced_models(history: History) -> dict[str, HelperModel]:
    """From Hermes' catalogues, from what this provider has charged, and from the settings."""
    workbench, route = history.workbench, main_route(history)
    listed = windows.listed_rates(workbench.home, route)
    rows = [row for account in history.all for row in account.rows]
    providers = {route.provider, *(row.provider for row in rows if row.model == route.model)}
    used = {row.model for row in rows if row.provider in providers}
    known = {name: rates for name, rates in (history.rates or {}).items() if name in used and name not in listed}
    models = {name: HelperModel(name, *entry) for name, entry in listed.items()}
    for name, rates in (known | dict(workbench.settings.prices)).items():
        window = windows.noted_window(workbench.home, history.config, replace(route, model=name))
        models[name] = HelperModel(name, rates, window.tokens if window else None)
    return models


def cheaper_models(history: History) -> list[HelperModel]:
    """Those that cost less than the main model. Its maker's come first, and the dearer before the cheaper."""
    main = main_route(history).model
    if (rates := (history.rates or {}).get(main)) is None:
        return []
    found = (each for each in priced_models(history).values() if each.name != main and each.rates.input < rates.input)
    fitting = [each for each in found if (each.window or MINIMUM_WINDOW) >= MINIMUM_WINDOW]
    maker = main.rpartition("/")[0]
    return sorted(fitting, key=lambda each: (each.name.rpartition("/")[0] != maker, -each.rates.input, each.name))


def open_tasks(history: History, support: Support) -> list[str]:
    """The tasks that the config has not sent to another provider."""
    config, own = history.config, {"", "auto", "main", main_route(history).provider}

    def is_open(task: str) -> bool:
        is_addressed = any(config.get(f"auxiliary.{task}.{key}") for key in _ROUTING_KEYS)
        return str(config.get(f"auxiliary.{task}.provider", "")) in own and not is_addressed

    return [task for task in (REVIEW, SUMMARY) if task in support.tasks and is_open(task)]


def helper_named(history: History, support: Support, name: str) -> Option:
    """The option of using this model. From then on, replays know its price."""
    models, route = priced_models(history), main_route(history)
    if history.rates is None:
        raise WorkbenchError("Your conversations have no price, so models cannot be compared.", _give(route.model))
    if (model := models.get(name)) is None:
        near = get_close_matches(name, models)
        raise WorkbenchError(f"No price is known for {name}.", f"Try: {', '.join(near)}." if near else _give(name))
    if model.window and model.window < MINIMUM_WINDOW:
        raise RefusedError(f"{name} has a window of {model.window:,}, and Hermes needs {MINIMUM_WINDOW:,}.")
    if not (tasks := open_tasks(history, support)):
        raise RefusedError("Reviews and summaries already go to another provider.", "`hermes model` changes that.")
    if route.provider in {"", "auto"}:
        raise RefusedError("config.yaml does not say which provider serves the model.", "Set model.provider.")
    history.rates.setdefault(name, model.rates)
    return helper_option(name, route.provider, model.window, tasks)


def _give(model: str) -> str:
    return f"Give {model or 'the model'} one under [prices] in settings.toml."
