"""Small homes for the memory tests."""

import json
from dataclasses import asdict

from hermes_tui.engine.memory.format import OCTOBER_RULES, SEPARATOR, MemoryFile, Rules, Target
from tests.support.builders import HomeBuilder

SECRET = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"
FACTS = ("The kiln is fired on Fridays.", "Glaze orders go through Brightwater Supply.", "Shelves hold 40 kg at most.")


OCTOBER = asdict(OCTOBER_RULES)


def file_of(*entries, limit=2200, raw=None, **rules):
    content = SEPARATOR.join(entries).encode() if raw is None else raw
    return MemoryFile(Target.MEMORY, content, limit, rules=Rules(**rules))


class MemoryHome:
    def __init__(self, folder, *entries, user=(), **settings):
        self.builder = HomeBuilder(folder)
        self.path = self.builder.path
        (self.path / "memories").mkdir(exist_ok=True)
        self.put(*entries)
        if user:
            self.put(*user, name="USER.md")
        if settings:
            self.builder.config({"memory": settings})

    def file(self, name="MEMORY.md"):
        return self.path / "memories" / name

    def put(self, *entries, name="MEMORY.md"):
        self.file(name).write_bytes(SEPARATOR.join(entries).encode())

    def entries(self, name="MEMORY.md"):
        text = self.file(name).read_text("utf-8")
        return tuple(text.split(SEPARATOR)) if text else ()

    def pend(self, name, payload):
        self.builder.file(f"pending/memory/{name}.json", json.dumps({"id": name, "created_at": 1, "payload": payload}))

    def snapshot(self):
        return {path: path.read_bytes() for path in self.path.rglob("*") if path.is_file()}


def batch(*operations, target="memory"):
    return json.dumps({"target": target, "operations": list(operations)})


def add(content):
    return {"action": "add", "content": content}


def remove(old_text):
    return {"action": "remove", "old_text": old_text}


def swap(old_text, content):
    return {"action": "replace", "old_text": old_text, "content": content}


def patch(old_text, content):
    return {"action": "patch", "old_text": old_text, "content": content}
