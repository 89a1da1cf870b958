"""The demo home's plain files, and the system prompt and tools that go with them."""

import json
import os
from datetime import UTC, datetime
from itertools import groupby
from typing import Any

from ..engine.memory.format import SEPARATOR
from ..hermes.home import Home
from .conversation import Setup
from .texts import fill, texts

_DAY = 86_400
_MODEL, _PROVIDER = "anthropic/claude-sonnet-4.5", "openrouter"


def write_files(home: Home, profile: str, now: float) -> None:
    text = texts("files")
    files = {
        "config.yaml": text["config"],
        "SOUL.md": text["soul"],
        "memories/MEMORY.md": _memory(profile, "memory", now),
        "memories/USER.md": _memory(profile, "user", now),
        **_skill_files(now),
    }
    if profile == "default":
        for pending in text["pending"]:
            record = {"subsystem": "memory", "action": pending["payload"]["action"], "origin": "background_review"}
            record |= pending | {"created_at": now - pending["hours_ago"] * 3600}
            files[f"pending/memory/{pending['id']}.json"] = json.dumps(record)
        files["cron/jobs.json"] = json.dumps({"jobs": [text["cron_job"]], "updated_at": _iso(now - _DAY)})
    for name, content in files.items():
        path = home.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode())
        os.utime(path, (now - 1800, now - 1800))


def setup_for(profile: str, platform: str, project: str, started: float, now: float) -> Setup:
    files, folder = texts("files"), f"/home/dev/{project}"
    prompt = fill(
        texts("prompt")["system"],
        soul=files["soul"],
        project_rules=files["project_rules"],
        skills=_skills_index(),
        profile=profile,
        folder=folder,
        memory=_block("MEMORY (your personal notes)", _memory(profile, "memory", now), 2200),
        user=_block("USER PROFILE (who the user is)", _memory(profile, "user", now), 1375),
        date=f"{datetime.fromtimestamp(started):%A, %B %d, %Y}",
        model=_MODEL,
        provider=_PROVIDER,
    )
    route = (_MODEL, _PROVIDER, "https://openrouter.ai/api/v1")
    return Setup(platform, *route, folder, prompt, _tools(), window=128_000, trigger=96_000, priced=True)


def _memory(profile: str, target: str, now: float) -> str:
    entries = SEPARATOR.join(texts("files")[profile][target])
    return fill(entries, past_date=_iso(now - 24 * _DAY)[:10])


def _block(heading: str, entries: str, limit: int) -> str:
    rule = "═" * 46
    return f"{rule}\n{heading} [{100 * len(entries) // limit}% — {len(entries):,}/{limit:,} chars]\n{rule}\n{entries}"


def _skill_files(now: float) -> dict[str, str]:
    files, usage = {}, {}
    for path, (about, uses, days) in texts("files")["skills"].items():
        name = path.partition("/")[2]
        files[f"skills/{path}/SKILL.md"] = f"---\nname: {name}\ndescription: {about}\n---\n# {name}\n{about}\n"
        if uses:
            last = _iso(now - days * _DAY - 9 * 3600)
            counts = {"use_count": uses, "view_count": uses, "last_used_at": last, "last_viewed_at": last}
            usage[name] = counts | {"state": "active", "pinned": False}
    return files | {"skills/.usage.json": json.dumps(usage, indent=2)}


def _skills_index() -> str:
    skills, lines = texts("files")["skills"], []
    for category, paths in groupby(sorted(skills), lambda path: path.partition("/")[0]):
        lines += [f"  {category}:", *(f"    - {path.partition('/')[2]}: {skills[path][0]}" for path in paths)]
    return "\n".join(lines)


def _tools() -> list[dict[str, Any]]:
    text = texts("prompt")
    from_server = {
        f"mcp__{server}__{fill(action, thing=thing)}": {key: fill(value, thing=thing) for key, value in fields.items()}
        for server, things in text["servers"].items()
        for thing in things
        for action, fields in text["actions"].items()
    }
    return [_schema(name, **fields) for name, fields in sorted((text["tools"] | from_server).items())]


def _schema(tool: str, /, about: str, **parameters: str) -> dict[str, Any]:
    types = {name: kind for kind, names in texts("prompt")["types"].items() for name in names}
    properties = {name: {"type": types.get(name, "string"), "description": text} for name, text in parameters.items()}
    for name, choices in texts("prompt")["choices"].get(tool, {}).items():
        properties[name]["enum"] = choices
    shape = {"type": "object", "properties": properties, "required": list(parameters)[:1]}
    return {"type": "function", "function": {"name": tool, "description": about, "parameters": shape}}


def _iso(time: float) -> str:
    return datetime.fromtimestamp(time, UTC).isoformat()
