"""Whether this Hermes can read the home's config.yaml, and how it reads settings. Each is found by trying it.

Argument: `lists`, whether to try lists that are saved as strings, which takes longer than all the rest.
"""

import json
import os
import re
import tempfile
import warnings
from pathlib import Path
from typing import Any

from ....engine.lookup import require
from .parts import Parts

_BACKUP = "backups/config/config.yaml.good.20260101-000000"


def run(arguments: dict[str, Any]) -> dict[str, Any]:
    warnings.simplefilter("ignore")
    parts, file = Parts(), Path(os.environ["HERMES_HOME"], "config.yaml")
    text = file.read_text("utf-8-sig") if file.exists() else ""
    trials = (
        {"toolsets": _toolset_lists, "skills": _skill_lists, "commands": _command_lists} if arguments["lists"] else {}
    )
    return {
        "verdict": parts.attempt("whether it can read config.yaml", lambda: _verdict(text)),
        "dialect": parts.attempt("how it parses YAML", _dialect),
        "uses_backup": parts.attempt("what it does with a broken config", _uses_backup),
        "string_lists": {
            setting: forms
            for kind, trial in trials.items()
            for setting, forms in parts.attempt(f"how it reads lists of {kind}", trial, {}).items()
        },
        "failed": parts.failed,
    }


def _verdict(text: str) -> dict[str, Any]:
    parse = require("utils:fast_safe_load", "hermes_yaml:safe_load")
    try:
        parse(text)
    except Exception as error:
        mark = getattr(error, "problem_mark", None)
        problem = str(getattr(error, "problem", None) or error).partition("\n")[0]
        # The parser goes on to quote the values, which may be keys.
        problem = re.sub(r" with value .*", "", problem)
        return {"reads": False, "problem": problem, "place": [mark.line + 1, mark.column + 1] if mark else []}
    return {"reads": True}


def _enter_home(files: dict[str, str]) -> None:
    """Switch to a new home with these files.

    Each trial needs its own, since Hermes remembers the last good config of each path.
    """
    home = os.environ["HERMES_HOME"] = tempfile.mkdtemp()
    for name, text in files.items():
        Path(home, name).parent.mkdir(parents=True, exist_ok=True)
        Path(home, name).write_text(text)


def _loaded(text: str, backup: str | None = None) -> Any:
    """The value of `trial` once Hermes has loaded this config."""
    load_config = require("hermes_cli.config:load_config")
    _enter_home({"config.yaml": text, **({_BACKUP: backup} if backup else {})})
    return load_config().get("trial")


def _dialect() -> dict[str, bool]:
    if _loaded("trial: 1") != 1:
        raise LookupError("its loader dropped the setting that was tried")
    return {
        "rejects_duplicates": _loaded("trial: 1\ntrial: 1") is None,
        "reuses_anchors": _loaded("a: &x 1\nb: &x 2\ntrial: *x") == 2,
        "short_booleans": _loaded("trial: n") is False,
        "bare_exponents": _loaded("trial: 2e5") == 200_000,
    }


def _uses_backup() -> bool:
    return bool(_loaded("trial: [", backup="trial: 1"))


def _forms(name: str) -> dict[str, str]:
    return {"literal": json.dumps([name]), "name": name}


def _toolset_lists() -> dict[str, list[str]]:
    """For each setting, the forms of a string that work as the list does."""
    enabled = require("hermes_cli.tools_config:_get_platform_tools")
    _enter_home({})

    def chosen(value: object) -> Any:
        return enabled({"platform_toolsets": {"cli": value}}, "cli")

    def left(value: object) -> Any:
        return enabled({"platform_toolsets": {"cli": ["web", "file"]}, "agent": {"disabled_toolsets": value}}, "cli")

    return {
        setting: [form for form, text in _forms("web").items() if read(text) == read(["web"])]
        for setting, read in (("platform_toolsets.*", chosen), ("agent.disabled_toolsets", left))
    }


def _command_lists() -> dict[str, list[str]]:
    allowed = require("tools.approval:load_permanent_allowlist")
    _enter_home({"config.yaml": json.dumps({"command_allowlist": _forms("trial")["literal"]})})
    return {"command_allowlist": ["literal"] * ("trial" in allowed())}


def _skill_lists() -> dict[str, list[str]]:
    disabled = require("agent.skill_utils:get_disabled_skill_names")
    works: dict[str, list[str]] = {"skills.disabled": [], "skills.platform_disabled.*": []}
    for form, text in _forms("trial").items():
        for setting, skills in zip(works, ({"disabled": text}, {"platform_disabled": {"cli": text}}), strict=True):
            _enter_home({"config.yaml": json.dumps({"skills": skills})})
            works[setting] += [form] * ("trial" in disabled("cli"))
    return works
