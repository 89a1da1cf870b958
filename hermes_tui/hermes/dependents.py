"""What Hermes' cron jobs and skill records say is in use."""

from collections import defaultdict
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from ..engine.display import one_line
from ..engine.errors import WorkbenchError
from ..engine.prompt.model import PartKind, PromptCut
from ..engine.secrets.masking import mask_secrets
from ..engine.values import json_value
from ..files import read_file
from .home import Home
from .yaml_text import YamlError, parse_yaml


def read_needs(home: Home) -> dict[PromptCut, list[str]]:
    """Who needs each toolset, server and skill: cron jobs, and pinned skills."""
    needs: defaultdict[PromptCut, list[str]] = defaultdict(list)
    for job in _jobs(home):
        if job.get("state") != "completed":
            who = f"cron job {_name_of(job)}"
            skills = [*_names(job.get("skills")), *_names(job.get("skill"))]
            for cut in dict.fromkeys([*_toolsets(job.get("enabled_toolsets")), *_with_skills(home, skills)]):
                needs[cut].append(who)
    for name, record in _skill_records(home).items():
        for cut in _with_skills(home, [name]) if record.get("pinned") else ():
            needs[cut].append(f"pinned skill {name}")
    return needs


def job_names(home: Home) -> dict[str, str]:
    """Each cron job's name, by its id."""
    return {str(job.get("id")): _name_of(job) for job in _jobs(home)}


def _jobs(home: Home) -> list[dict[str, Any]]:
    written = _read_json(home.path / "cron/jobs.json")
    jobs = written.get("jobs") if isinstance(written, dict) else written
    return [job for job in jobs if isinstance(job, dict)] if isinstance(jobs, list) else []


def _name_of(job: dict[str, Any]) -> str:
    return one_line(mask_secrets(str(job.get("name") or job.get("id"))), 40)


def skills_last_used(home: Home) -> dict[str, float]:
    """When each skill was last used.

    This is Hermes' own record, which also sees skills that were loaded by a slash command or a cron job.
    """
    times: dict[str, float] = {}
    for name, record in _skill_records(home).items():
        for key in ("last_used_at", "last_viewed_at"):
            with suppress(ValueError, OverflowError, OSError):
                times[name] = max(times.get(name, 0), datetime.fromisoformat(str(record.get(key))).timestamp())
    return times


def _skill_records(home: Home) -> dict[str, dict[str, Any]]:
    records = _read_json(home.path / "skills/.usage.json")
    return {k: v for k, v in records.items() if isinstance(v, dict)} if isinstance(records, dict) else {}


def _read_json(path: Path) -> Any:
    try:
        data = read_file(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    if (value := json_value(data)) is None and data.strip():
        raise WorkbenchError(f"{path} is not valid JSON, so what it lists is unknown.", "Correct it.")
    return value


def _names(value: object) -> list[str]:
    return [str(name) for name in (value if isinstance(value, list) else [value]) if name]


def _toolsets(value: object) -> list[PromptCut]:
    names = _names(value)
    return [
        *(PromptCut(PartKind.TOOLSET, n) for n in names),
        *(PromptCut(PartKind.SERVER, n.removeprefix("mcp-")) for n in names),
    ]


def _with_skills(home: Home, names: list[str]) -> list[PromptCut]:
    """The skills, and the toolsets without which Hermes hides them."""
    cuts = []
    for name in (name.rpartition("/")[2] for name in names):
        cuts.append(PromptCut(PartKind.SKILL, name))
        for file in (home.path / "skills").glob("**/SKILL.md"):
            with suppress(OSError, YamlError, LookupError, TypeError):
                if file.parent.name == name:
                    front = parse_yaml(read_file(file).decode("utf-8-sig", "replace").split("---")[1], file.name)
                    cuts += _toolsets(front["metadata"]["hermes"]["requires_toolsets"])
    return cuts
