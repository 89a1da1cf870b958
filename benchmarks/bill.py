"""The whole bill of 200-request conversations in the October Hermes, against stock."""

import json
import os
import shutil
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hermes_tui.engine.plugin_settings import FEATURES

from .support.lab import CHECKOUT, Figure, Lab, at_most

TOOLS_VARIABLE, SEEDS_VARIABLE = "HERMES_TUI_REPLAY_TOOLS", "HERMES_TUI_BILL_SEEDS"
TOOLS = ("make_workload.py", "replay_bill.py")
OCTOBER = CHECKOUT / ".venv-hermes-october/bin/python"
REQUESTS = 200
SEEDS = "101 102 103 104"
"""Nothing was tuned on these. Tune on 1 and 2."""
HELPER = "scripted-small"
HELPER_PRICE = f"[prices.{HELPER}]\ninput = 0.6\ncache_read = 0.06\ncache_write = 0.75\noutput = 3.0\n"
"""The replay tool's cheaper model, at the price that it lists."""

Prepare = Callable[[Any], object]
"""Sets up a scratch user's home before a replay. It is given a `tests.support.hermes.Hermes`."""


@dataclass(frozen=True)
class Provider:
    """A context window, and one of the replay tool's ways to price a cache."""

    name: str
    window: int = 200_000
    tariff: str = "marked_5m"


CACHED, LARGE, UNCACHED = (
    Provider("cached 200K window"),
    Provider("cached 1M window", window=1_000_000),
    Provider("no cache", tariff="no_cache"),
)


@dataclass(frozen=True)
class Bill:
    """One replay: what the replay tool reported, and the home that it left."""

    report: dict[str, Any]
    home: Path

    @property
    def units(self) -> int:
        return int(self.report["priced_units"])


@dataclass(frozen=True)
class Replays:
    """Replays generated conversations through real Hermes, one at a time."""

    lab: Lab
    tools: Path
    seeds: Sequence[int]

    def stock(self, seed: int, provider: Provider = CACHED) -> Bill:
        """Kept between runs, so copy its home before changing it."""
        name = f"bill-stock-{seed}-{provider.window}-{provider.tariff}"
        return _bill_in(self.lab.once(name, lambda folder: self._replay(folder, seed, provider, lambda _: None)))

    def changed(self, name: str, prepare: Prepare, seed: int, provider: Provider = CACHED) -> Bill:
        folder = self.lab.scratch(f"bill-{name}-{seed}-{provider.window}-{provider.tariff}")
        self._replay(folder, seed, provider, prepare)
        return _bill_in(folder)

    def saved_percents(self, bills: Sequence[Bill], provider: Provider = CACHED) -> list[float]:
        """How much lower than stock each seed's bill is."""
        pairs = zip(self.seeds, bills, strict=True)
        return [100 * (1 - bill.units / self.stock(seed, provider).units) for seed, bill in pairs]

    def _workload(self, seed: int) -> Path:
        def make(folder: Path) -> None:
            command = [sys.executable, self.tools / TOOLS[0], f"--seed={seed}", f"--requests={REQUESTS}"]
            (folder / "workload.json").write_bytes(subprocess.run(command, check=True, capture_output=True).stdout)

        return self.lab.once(f"bill-workload-{seed}", make) / "workload.json"

    def _replay(self, folder: Path, seed: int, provider: Provider, prepare: Prepare) -> None:
        from tests.support.plugin import plugin_warnings

        hermes = _hermes_in(folder)
        prepare(hermes)
        options = (f"--window={provider.window}", f"--tariff={provider.tariff}")
        done = hermes.script(self.tools / TOOLS[1], hermes.home, self._workload(seed), *options, timeout=1800)
        if done.returncode:
            raise RuntimeError(f"The replay failed: {done.stderr[-2000:]}")
        if any((faults := json.loads(done.stdout)["faults"]).values()) or plugin_warnings(hermes):
            raise RuntimeError(f"The replay in {folder} went wrong: {faults} {plugin_warnings(hermes)[:1]}")
        (folder / "report.json").write_text(done.stdout, "utf-8")


def _hermes_in(folder: Path) -> Any:
    from tests.support.hermes import Hermes

    hermes = Hermes(folder)
    hermes.python = OCTOBER
    return hermes


def _bill_in(folder: Path) -> Bill:
    return Bill(json.loads((folder / "report.json").read_text("utf-8")), folder / ".hermes")


def with_features(*features: str) -> Prepare:
    """Turns these features of the plugin on. Titles stay on, as they are in stock."""

    def prepare(hermes: Any) -> None:
        from tests.support.plugin import install_plugin

        install_plugin(hermes, **dict.fromkeys(features, True))
        hermes.configure({"auxiliary": {"title_generation": {"enabled": True}}})

    return prepare


with_pruning = with_features("prune")


def each_summary(bills: Sequence[Bill]) -> str:
    """The mean price and uncached tokens of a summary request."""
    totals = [bill.report["by_kind"]["summary"] for bill in bills if "summary" in bill.report["by_kind"]]
    count = sum(each["requests"] for each in totals) or 1
    units, uncached = (
        sum(each["priced_units"] for each in totals) / count,
        sum(each["prompt_tokens"] - each["cached_tokens"] for each in totals) / count,
    )
    return f"{units:,.0f} units, {uncached:,.0f} uncached tokens"


def lower_by(name: str, percents: Sequence[float], target: float | None = None) -> Figure:
    mean = statistics.mean(percents)
    value = f"{mean:.1f}% lower ({', '.join(f'{each:.0f}' for each in percents)})"
    return Figure(name, value) if target is None else Figure(name, value, f"{target:g}% lower", mean >= target)


def missed_percent(bills: Sequence[Bill]) -> float:
    """Of the steps that use a string from an earlier result, those whose request no longer held it."""
    missing, steps = (sum(bill.report["needs"][key] for bill in bills) for key in ("steps_missing", "steps"))
    return float(100 * missing / steps)


def pruning_rows(replays: Replays) -> Iterator[Figure]:
    bills = [replays.changed("prune", with_pruning, seed) for seed in replays.seeds]
    saved = replays.saved_percents(bills)
    yield lower_by(f"`prune` alone, {CACHED.name}", saved, 20)
    yield Figure("Its worst seed", f"{min(saved):.1f}% lower", "never higher", min(saved) >= 0)
    yield at_most("Steps that miss a string, with `prune`", missed_percent(bills), 15, "%", 1)
    yield Figure("The same in stock", f"{missed_percent([replays.stock(seed) for seed in replays.seeds]):.1f}%")
    warm = [replays.changed("warm", with_features("warm"), seed) for seed in replays.seeds]
    yield lower_by("`warm` alone", replays.saved_percents(warm))
    yield Figure("Each summary, with `warm`", each_summary(warm))
    yield Figure("Each summary in stock", each_summary([replays.stock(seed) for seed in replays.seeds]))
    everything = [replays.changed("all", with_features(*FEATURES), seed) for seed in replays.seeds]
    yield lower_by("`plugin install --all`", replays.saved_percents(everything))


def tune(lab: Lab, home: Path, *options: str, settings: str = "") -> dict[str, Any]:
    """What `hermes-tui tune` prints for a home."""
    user = lab.scratch("bill-user")
    (user / "settings.toml").write_text(settings, "utf-8")
    variables = {"HOME": str(user), "HERMES_TUI_SETTINGS": str(user / "settings.toml"), "PYTHONPATH": str(CHECKOUT)}
    command = [sys.executable, "-m", "hermes_tui", f"--home={home}", f"--hermes={OCTOBER}", "tune", "--json", *options]
    done = subprocess.run(command, env=lab.environment() | variables, cwd=user, stdout=subprocess.PIPE, check=True)
    return dict(json.loads(done.stdout))


@dataclass(frozen=True)
class Tuned:
    """A replay under the settings that `tune --apply` chose from the same conversation's stock replay."""

    bill: Bill
    predicted_percent: float


def tuned(replays: Replays, seed: int, provider: Provider, *, prune: bool = False, helper: bool = False) -> Tuned:
    lab, name = replays.lab, "tune" + "-prune" * prune + "-helper" * helper
    past = lab.scratch("bill-past")
    shutil.copytree(replays.stock(seed, provider).home, past / ".hermes")
    if prune:
        with_pruning(_hermes_in(past))
    options, settings = ([f"--helper-model={HELPER}"], HELPER_PRICE) if helper else ([], "")
    answer = tune(lab, past / ".hermes", "--apply", *options, settings=settings)

    def prepare(hermes: Any) -> None:
        if prune:
            with_pruning(hermes)
        shutil.copy(past / ".hermes/config.yaml", hermes.home)
        for records in ("config-changes", "predictions") if answer["applied"] else ():
            shutil.copytree(past / ".hermes/hermes-tui" / records, hermes.home / "hermes-tui" / records)

    return Tuned(replays.changed(name, prepare, seed, provider), 100 * answer["saved_share"])


def furthest(name: str, said: Sequence[float], saved: Sequence[float], target: float | None = None) -> Figure:
    errors = [each - true for each, true in zip(said, saved, strict=True)]
    worst = max(map(abs, errors))
    value = f"{worst:.1f} points ({', '.join(f'{each:+.0f}' for each in errors)})"
    return Figure(name, value) if target is None else Figure(name, value, f"within {target:g}", worst <= target)


def tuning_rows(replays: Replays) -> Iterator[Figure]:
    runs = [tuned(replays, seed, CACHED) for seed in replays.seeds]
    bills = [each.bill for each in runs]
    saved = replays.saved_percents(bills)
    yield lower_by(f"`tune --apply` alone, {CACHED.name}", saved, 28)
    yield furthest("Its prediction's worst error", [each.predicted_percent for each in runs], saved, 8)
    outcomes = [tune(replays.lab, bill.home)["last_tuning"] for bill in bills]
    shown = [100 * outcome["actual_share"] if outcome else 0 for outcome in outcomes]
    yield furthest("That of the result shown afterwards", shown, saved)
    yield Figure("Steps that miss a string, with `tune`", f"{missed_percent(bills):.1f}%")


def both_rows(replays: Replays) -> Iterator[Figure]:
    for provider, target in ((CACHED, 38), (LARGE, 50), (UNCACHED, 50)):
        bills = [tuned(replays, seed, provider, prune=True).bill for seed in replays.seeds]
        yield lower_by(f"Both, {provider.name}", replays.saved_percents(bills, provider), target)
        yield at_most("Its steps that miss a string", missed_percent(bills), 15, "%", 1)


def helper_rows(replays: Replays) -> Iterator[Figure]:
    bills = [tuned(replays, seed, CACHED, prune=True, helper=True).bill for seed in replays.seeds]
    yield lower_by(f"Both and a helper model at a fifth of the price, {CACHED.name}", replays.saved_percents(bills))


def run(lab: Lab) -> Iterator[Figure]:
    tools = Path(os.environ.get(TOOLS_VARIABLE) or CHECKOUT).absolute()
    if not all((tools / name).is_file() for name in TOOLS):
        yield Figure("Not run", f"Set {TOOLS_VARIABLE} to the folder that holds {' and '.join(TOOLS)}")
    elif not OCTOBER.exists():
        yield Figure("Not run", "It needs the October Hermes, which `make test-october` installs")
    else:
        replays = Replays(lab, tools, [int(seed) for seed in os.environ.get(SEEDS_VARIABLE, SEEDS).split()])
        for rows in (pruning_rows, tuning_rows, both_rows, helper_rows):
            yield from rows(replays)
