"""Describes what a program can rely on, in a form that two releases can be compared by."""

import dataclasses
import inspect
import json
import shlex
import tarfile
from pathlib import Path
from unittest import mock

import click
from click.testing import CliRunner

from hermes_tui import api
from hermes_tui.cli import options
from hermes_tui.cli.main import cli
from hermes_tui.engine.plugin_settings import PluginSettings
from hermes_tui.ui import keys
from hermes_tui.workbench.context import open_workbench
from hermes_tui.workbench.dashboard import LiveSource, SavingsSource
from hermes_tui.workbench.settings import Limits, Settings

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/surface.json"))

# Each list runs in order on a copy of the home of that name. A word in braces is taken from an earlier answer.
REPORTS = (
    *("monitor --once", "monitor --line", "history", "history show {compaction}", "history export {compaction}"),
    *("history plan", "history search the", "handoff", "memory", "memory show", "memory log", "memory lost"),
    *("memory pending", "prompt --all", "prompt text memory", "doctor --no-probe", "store", "plugin status"),
    *("savings", "savings --replay --all", "checkpoint list", "checkpoint check", "checkpoint show {checkpoint}"),
)
SCRIPTS = {
    "demo": (
        *REPORTS,
        *("prompt compare {session}", "prompt cut --skill {skill}", "prompt cut --recommended", "serve --status"),
        *("savings --by day", "prune {home}/results.jsonl"),
        *("checkpoint resume {checkpoint}", "checkpoint dismiss {checkpoint}", "store isolate {home}-worker"),
        *("memory check {home}/batch.json", "memory check {home}/vague.json", "memory apply {home}/batch.json"),
        *("memory drop {entry}", "memory undo", "memory restore 1", "memory repair"),
        *("plugin install --guard --dry-run", "plugin install --all", "plugin status", "plugin uninstall"),
    ),
    "used": (
        *REPORTS,
        *(
            "history show {summary}",
            "memory repair",
            "memory log 2",
            "savings show {saving}",
            "prompt undo",
            "doctor undo",
            "doctor fix",
            "doctor fix --apply",
        ),
        *("memory mnemosyne list", "memory mnemosyne search bees", "memory mnemosyne undo"),
        *("memory mnemosyne edit cc01 goats", "memory mnemosyne delete cc01"),
    ),
}
SCRIPT_WITH_HERMES = (
    *("prompt --fresh --all", "prompt cut --toolset delegation --apply", "prompt", "doctor", "plugin status"),
    *("store optimize --dry-run", "memory mnemosyne cost", "tokenizer fetch --tokenizer {vocabulary}"),
)
_TAKEN = {
    "compaction": ("history", "compactions", "id"),
    "session": ("history", "compactions", "session_id"),
    "checkpoint": ("checkpoint list", "checkpoints", "id"),
    "skill": ("prompt --all", "skills", "name"),
    "saving": ("savings", "largest", "id"),
}


def names():
    """Everything that is known by its name, as a set of lines."""
    keys.unknown_ids([])
    settings = {"settings": Settings, "limits": Limits, "plugin setting": PluginSettings}
    return {
        *_command_lines(cli, "hermes-tui"),
        *(line for name in api.__all__ for line in _api_lines(name, getattr(api, name))),
        *(f"key binding {id}" for id in keys._ids),
        *(f"{kind} {field.name}" for kind, holder in settings.items() for field in dataclasses.fields(holder)),
    }


def _command_lines(command, path):
    yield path
    arguments = [parameter for parameter in command.params if isinstance(parameter, click.Argument)]
    required = [parameter for parameter in command.params if parameter.required]
    yield from (f"{path}: takes argument {n} ({argument.nargs})" for n, argument in enumerate(arguments, 1))
    yield from (f"{path}: needs at most {count} parameters" for count in range(len(required), 3))
    for parameter in command.params:
        for name in parameter.opts if isinstance(parameter, click.Option) else ["argument"]:
            if isinstance(parameter, click.Option):
                yield f"{path} {name}{'' if parameter.is_flag else ' VALUE'}{'...' if parameter.multiple else ''}"
            yield from (f"{path} {name} {choice}" for choice in getattr(parameter.type, "choices", ()))
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from _command_lines(command.get_command(context, name), f"{path} {name}")


def _api_lines(name, thing):
    parameters = list(inspect.signature(thing).parameters.values())
    yield f"api.{name}: needs {[p.name for p in parameters if p.default is p.empty]}"
    for position, parameter in enumerate(parameters):
        place = "by keyword" if parameter.kind is parameter.KEYWORD_ONLY else f"at {position}"
        default = "" if parameter.default is parameter.empty else f" = {parameter.default!r}"
        yield f"api.{name}: {parameter.name}{default} {place}"


def unpack(release, folder):
    """The homes that a release wrote, by name, and the time at which they stand."""
    with tarfile.open(release / "homes.tar.xz") as archive:
        archive.extractall(folder, filter="tar")
    return float((folder / "now").read_text())


def json_keys(home, script, now, *flags, **words):
    """{command: {key's path: its types}}, from running each command of the script with --json."""
    answers, shapes = {}, {}

    def stopped_clock(*args, **kwargs):
        return dataclasses.replace(open_workbench(*args, **kwargs), now=lambda: now)

    class Words(dict):
        def __missing__(self, word):
            if word == "entry":
                return answers["memory show"]["memory"]["entries"][0]["id"]
            if word == "summary":
                return next(row["id"] for row in answers["history"]["compactions"] if row["status"] == "ok")
            command, rows, key = _TAKEN[word]
            return answers[command][rows][0][key]

    with mock.patch.object(options, "open_workbench", stopped_clock):
        for command in script:
            arguments = [word.format_map(Words(home=home, **words)) for word in shlex.split(command)]
            result = CliRunner().invoke(cli, ["--home", str(home), *map(str, flags), *arguments, "--json"])
            assert result.stdout, f"{command}: {result.stderr}"
            answers[command] = json.loads(result.stdout)
            _add_shape(shapes.setdefault(command, {}), answers[command], "")
    for name, source in {"live": LiveSource, "savings": SavingsSource}.items():
        event = json.loads(json.dumps(source(stopped_clock(home)).poll()))
        _add_shape(shapes.setdefault(f"web event {name}", {}), event, "")
    return {
        command: {path: sorted(kinds) for path, kinds in sorted(shape.items())} for command, shape in shapes.items()
    }


def _add_shape(shape, value, path):
    kinds = {bool: "boolean", int: "number", float: "number", str: "string", list: "list", dict: "object"}
    shape.setdefault(path, set()).update([] if value is None else [kinds[type(value)]])
    for key, item in value.items() if isinstance(value, dict) else ():
        _add_shape(shape, item, f"{path}.{key}")
    for item in value if isinstance(value, list) else ():
        _add_shape(shape, item, f"{path}[]")
