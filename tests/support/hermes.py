"""Runs real Hermes in a scratch home, with loopback as its only network and lazy installs off."""

import inspect
import json
import os
import subprocess
import tempfile
import textwrap
import threading
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import pytest
import yaml

CHECKOUT = Path(__file__).resolve().parents[2]
INSIDE = Path(__file__).with_name("inside")
LONGEST_CALL_S = 300
_INHERITED = ("PATH", "LANG", "LC_ALL", "TZ", "TMPDIR", "SYSTEMROOT")


class HermesError(Exception):
    """Carries the traceback from Hermes' interpreter."""


def slow_but_first(values):
    """Parameters of which `make test` takes the first, and `make test-slow` the rest."""
    first, *rest = values
    return [first, *(pytest.param(value, marks=pytest.mark.slow) for value in rest)]


RECORDED_KINDS = slow_but_first(["in-place", "rotated", "summary-failed", "repeated-text"])


def unavailable(reason):
    """A developer may test without the heavy parts. CI may not."""
    if os.environ.get("CI") == "true":
        pytest.fail(reason)
    pytest.skip(reason)


def hermes_python():
    python = Path(os.environ.get("HERMES_TUI_TEST_PYTHON") or CHECKOUT / ".venv-hermes/bin/python").absolute()
    if not python.exists():
        unavailable(f"needs Hermes at {python}: run `make test`, or set HERMES_TUI_TEST_PYTHON")
    return python


@cache
def is_newer_hermes():
    """True on a build from after 0.19.0, for tests whose right answer differs. The product never asks this."""
    check = "import importlib.util, sys; sys.exit(not importlib.util.find_spec('hermes_state_schema'))"
    return subprocess.run([hermes_python(), "-I", "-c", check]).returncode == 0


class Hermes:
    """`folder` is the scratch user's HOME. Their Hermes home is `.hermes` in it, unless another is named."""

    def __init__(self, folder, home=None):
        self.python = hermes_python()
        self.folder = Path(folder).absolute()
        self.home = Path(home or self.folder / ".hermes").absolute()
        self.project = self.folder / "tally"
        for path in (self.home, self.project):
            path.mkdir(parents=True, exist_ok=True)

    def at(self, home):
        return Hermes(self.folder, home)

    def environment(self, changes=None):
        """A change to None unsets the variable."""
        variables = {name: os.environ.get(name) for name in _INHERITED} | {
            "HOME": self.folder,
            "HERMES_HOME": self.home,
            "TERMINAL_CWD": self.project,
            "PYTHONPATH": INSIDE,
            "HERMES_DISABLE_LAZY_INSTALLS": "1",
            "HERMES_YOLO_MODE": "1",
            # Under pytest, newer builds take $HOME/.hermes for the developer's own. Here HOME is scratch too.
            "HERMES_STATE_DB_GUARD_BYPASS": "1",
        }
        return {name: str(value) for name, value in (variables | (changes or {})).items() if value is not None}

    def configure(self, settings):
        """Merge nested settings into config.yaml."""
        path = self.home / "config.yaml"
        written = yaml.safe_load(path.read_text("utf-8")) if path.exists() else None
        path.write_text(yaml.safe_dump(_merged(written or {}, settings), sort_keys=False), "utf-8")

    def use_model(self, model):
        route = {"default": "scripted", "provider": "custom", "base_url": model.url, "api_key": "local"}
        self.configure(
            {
                "model": {**route, "context_length": model.context_length},
                "agent": {"environment_probe": False},  # It starts pip, which is a quarter of a test's time.
                "memory": {"nudge_interval": 0},
                "skills": {"creation_nudge_interval": 0},
                "security": {"tirith_enabled": False, "allow_lazy_installs": False},
            }
        )

    def cli(self, *args, env=None, stdin=""):
        """Run the `hermes` command."""
        return self.script(INSIDE / "harness_cli.py", *args, env=env, stdin=stdin)

    def script(self, *args, env=None, stdin="", timeout=LONGEST_CALL_S):
        """Run Hermes' Python with these arguments, and give the finished process."""
        return subprocess.run(
            [self.python, *map(str, args)],
            input=stdin,
            env=self.environment(env),
            cwd=self.project,
            capture_output=True,
            text=True,
            timeout=timeout,
        )

    def run(self, function, /, *args, **kwargs):
        """Call a function in a new Hermes process. See `Process.run`."""
        with self.process() as process:
            return process.run(function, *args, **kwargs)

    @contextmanager
    def process(self, env=None):
        """One interpreter for many calls, since importing Hermes takes seconds."""
        with tempfile.TemporaryFile("w+", errors="replace") as output:
            child = subprocess.Popen(
                [self.python, INSIDE / "harness_worker.py"],
                env=self.environment(env),
                cwd=self.project,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=output,
                text=True,
            )
            try:
                yield Process(child, output)
            finally:
                with suppress(subprocess.TimeoutExpired):
                    child.communicate(timeout=20)
                child.kill()
                child.wait()

    @contextmanager
    def agent(self, model, *, platform="cli", config=None, env=None, **options):
        """A real agent that talks to `model`. Options go to AIAgent; `session_id` resumes a conversation."""
        self.use_model(model)
        self.configure(config or {})
        with self.process(env) as process:
            process.run(_start_agent, model.url, platform, options)
            yield Agent(process, model)


class Process:
    def __init__(self, child, output):
        self.child = child
        self._output = output

    def run(self, function, /, *args, **kwargs):
        """Only the function's source travels, so it does its own imports. Arguments and result are JSON."""
        source = textwrap.dedent(inspect.getsource(function))
        request = json.dumps({"source": source, "name": function.__name__, "args": args, "kwargs": kwargs}, default=str)
        watchdog = threading.Timer(LONGEST_CALL_S, self.child.kill)
        watchdog.start()
        try:
            print(request, file=self.child.stdin, flush=True)
            line = self.child.stdout.readline()
        finally:
            watchdog.cancel()
        reply = json.loads(line) if line else {"error": f"Hermes stopped:\n{self.printed()[-4000:]}"}
        if "error" in reply:
            raise HermesError(reply["error"])
        return reply["result"]

    def printed(self):
        self._output.seek(0)
        return self._output.read()


class Agent:
    """In a function given to `run`, `harness_agent.current` has the live `.agent` and `.history`."""

    def __init__(self, process, model):
        self.process = process
        self.run = process.run
        self.model = model

    def say(self, prompt, *replies):
        """One turn, in which the model gives these replies in order."""
        self.model.script(*replies)
        return self.run(_say, prompt)


def _start_agent(url, platform, options):
    import harness_agent

    harness_agent.current = harness_agent.Conversation(url, platform, options)


def _say(prompt):
    import harness_agent

    return harness_agent.current.say(prompt)


def _merged(base, changes):
    if not (isinstance(base, dict) and isinstance(changes, dict)):
        return changes
    return base | {key: _merged(base.get(key), value) for key, value in changes.items()}
