"""The homes and programs that are measured, each made once and kept."""

import os
import shutil
import subprocess
import sys
import venv
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import click

from .grow import grow
from .terminal import Terminal

CHECKOUT = Path(__file__).resolve().parents[2]
HERMESD = "hermesd==2026.9.26"
MEDIUM, BIG = 100_000, 1_000_000
FIRST_SCREEN = "Compacts at"


@dataclass(frozen=True)
class Figure:
    name: str
    value: str
    target: str = ""
    met: bool | None = None


def at_most(name: str, value: float, limit: float, unit: str, digits: int = 0) -> Figure:
    return Figure(name, f"{value:.{digits}f}{unit}", f"at most {limit:.3g}{unit}", value <= limit)


def percentile(values: Sequence[float], percent: int) -> float:
    return sorted(values)[min(len(values) - 1, len(values) * percent // 100)]


@dataclass(frozen=True)
class Lab:
    folder: Path

    def once(self, name: str, build: Callable[[Path], object]) -> Path:
        """A folder that `build` fills the first time."""
        path, done = self.folder / name, self.folder / f"{name}.done"
        if not done.exists():
            click.echo(f"(making {path})", err=True)
            build(self.scratch(name))
            done.touch()
        return path

    def scratch(self, name: str) -> Path:
        """An empty folder."""
        shutil.rmtree(self.folder / name, ignore_errors=True)
        (self.folder / name).mkdir(parents=True)
        return self.folder / name

    def seed(self) -> Path:
        """A home with one conversation of real Hermes."""
        from tests.support.hermes import Hermes
        from tests.support.recorder import record

        return self.once("seed", lambda folder: record(Hermes(folder), turns=24)) / ".hermes"

    def home(self, messages: int) -> Path:
        return self.once(f"home-{messages}", lambda folder: grow(self.seed(), folder, messages))

    def environment(self, *, offline: bool = False) -> dict[str, str]:
        """A scratch user, who has no settings and no Hermes on their path."""
        user = self.once("user", lambda _: None)
        variables = {"HOME": str(user), "PATH": os.defpath, "TERM": "xterm-256color", "LANG": "C.UTF-8"}
        variables |= {"COLORTERM": "truecolor"} | {name: os.environ[name] for name in ("TZ",) if name in os.environ}
        return variables | ({"PYTHONPATH": str(CHECKOUT / "tests/support/inside")} if offline else {})

    def command(self, home: Path, *args: object) -> list[str]:
        return [str(Path(sys.executable).with_name("hermes-tui")), "--home", str(home), *map(str, args)]

    def app(self, home: Path, *args: object) -> Terminal:
        return Terminal(self.command(home, *args), self.environment())

    def empty_app(self) -> Terminal:
        return Terminal([sys.executable, str(Path(__file__).with_name("empty_app.py"))], self.environment())

    def hermesd(self, home: Path) -> Terminal:
        """In an environment of its own, and with loopback as its only network."""

        def install(folder: Path) -> None:
            venv.create(folder, with_pip=True)
            subprocess.run([folder / "bin/pip", "install", "--quiet", HERMESD], check=True, capture_output=True)

        program = self.once("hermesd", install) / "bin/hermesd"
        return Terminal([str(program), "--hermes-home", str(home)], self.environment(offline=True))
