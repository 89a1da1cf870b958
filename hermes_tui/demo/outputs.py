"""Invented tool calls, with results of the size and shape that real ones have."""

import json
from random import Random

from .rows import ScriptedCall
from .texts import fill, texts


class Outputs:
    """Makes invented tool calls. Each public method is a kind of call that stories.toml can name."""

    def __init__(self, random: Random) -> None:
        self._random = random
        self._text = texts("outputs")

    def named(self, name: str) -> ScriptedCall:
        kind, _, subject = name.partition(":")
        call: ScriptedCall = getattr(self, kind)(subject)
        return call

    def read(self, module: str) -> ScriptedCall:
        source = fill(self._text["source_head"], subject=module) + "\n\n".join(self._pieces("source", 16, 38))
        lines = [f"{number}|{line}" for number, line in enumerate(source.splitlines(), 1)]
        result = {"content": "\n".join(lines), "total_lines": len(lines), "file_size": len(source), "truncated": False}
        return ScriptedCall("read_file", {"path": f"src/shop/{module}.py"}, json.dumps(result))

    def tests(self, _: str) -> ScriptedCall:
        lines = sorted(set(self._pieces("test", 120, 220)))
        head, end = (fill(self._text[part], total=len(lines)) for part in ("test_head", "passed"))
        return _terminal("uv run pytest -v", [head, *lines, end])

    def failing(self, module: str) -> ScriptedCall:
        lines = sorted(self._pieces("test", 30, 40, module=module))
        return _terminal(
            f"uv run pytest -v tests/test_{module}.py", [*lines, fill(self._text["failed"], subject=module)], 1
        )

    def log(self, _: str) -> ScriptedCall:
        lines = self._pieces("log", 240, 240)
        lines[self._random.randrange(60, 180)] = self._text["log_error"]
        stamped = [f"09:{second // 60:02}:{second % 60:02} {line}" for second, line in enumerate(lines)]
        return _terminal("journalctl -u shop-worker -n 240", stamped)

    def listing(self, _: str) -> ScriptedCall:
        paths = {*self._pieces("listing", 40, 60), *self._pieces("compiled", 120, 180)}
        return _terminal("find src -type f", sorted(paths))

    def api(self, module: str) -> ScriptedCall:
        rows = [{"id": 7000 + n, "state": "settled", "currency": "EUR", "attempts": 1} for n in range(140)]
        rows[self._random.randrange(20, 120)] |= {"state": "failed", "attempts": 3}
        return _terminal(f"curl -s localhost:8000/api/{module}", [json.dumps(rows)])

    def commits(self, _: str) -> ScriptedCall:
        titles = self._pieces("commit", 300, 340)
        return _terminal("git log --oneline", [f"{self._random.getrandbits(28):07x} {title}" for title in titles])

    def build(self, _: str) -> ScriptedCall:
        return _terminal(
            "npm run build", [*sorted(self._pieces("build", 90, 160), reverse=True), self._text["build_end"]]
        )

    def diff(self, module: str) -> ScriptedCall:
        return _terminal("git diff", [self._diff(module, 12)])

    def patch(self, module: str) -> ScriptedCall:
        diff = self._diff(module, 1)
        old, new = ("\n".join(line[1:] for line in diff.splitlines()[2:] if line[0] == sign) for sign in "-+")
        arguments = {"path": f"src/shop/{module}.py", "old_string": old, "new_string": new}
        return ScriptedCall("patch", arguments, json.dumps({"success": True, "diff": diff}))

    def search(self, word: str) -> ScriptedCall:
        matches = [
            {"path": f"src/shop/{self._any('modules')}.py", "line": self._random.randrange(9, 400), "content": line}
            for line in self._pieces("match", 15, 40, subject=word)
        ]
        result = {"total_count": len(matches), "matches": matches}
        return ScriptedCall("search_files", {"pattern": word, "path": "src"}, json.dumps(result))

    def tracker(self, words: str) -> ScriptedCall:
        issues = [
            {"id": f"SHOP-{self._random.randrange(100, 900)}", "title": title, "state": "open", "assignee": None}
            for title in self._pieces("ticket", 8, 16)
        ]
        return ScriptedCall(
            "mcp__tracker__list_issues", {"project": "SHOP", "filter": words}, json.dumps({"result": issues})
        )

    def web(self, query: str) -> ScriptedCall:
        about, slug = fill(self._text["page"], subject=query), query.lower().replace(" ", "-")
        pages = [
            {"title": f"{title}: {query}", "url": f"https://guides.example/{slug}/{number}", "description": about}
            for number, title in enumerate(self._text["pages"], 1)
        ]
        return ScriptedCall("web_search", {"query": query}, json.dumps({"success": True, "data": {"web": pages}}))

    def skill(self, name: str) -> ScriptedCall:
        about = next(skill[0] for path, skill in texts("files")["skills"].items() if path.endswith(f"/{name}"))
        return ScriptedCall("skill_view", {"name": name}, json.dumps({"success": True, "name": name, "content": about}))

    def remember(self, fact: str, target: str = "memory") -> ScriptedCall:
        result = {"success": True, "target": target, "message": "Entry added."}
        return ScriptedCall("memory", {"action": "add", "target": target, "content": fact}, json.dumps(result))

    def profile(self, fact: str) -> ScriptedCall:
        return self.remember(fact, "user")

    def delegate(self, goal: str) -> ScriptedCall:
        return ScriptedCall(
            "delegate_task", {"goal": goal}, json.dumps({"results": [{"status": "completed", "goal": goal}]})
        )

    def _diff(self, module: str, hunks: int) -> str:
        return "\n".join(
            [f"--- a/src/shop/{module}.py", f"+++ b/src/shop/{module}.py", *self._pieces("hunk", hunks, hunks)]
        )

    def _pieces(self, kind: str, fewest: int, most: int, **fixed: str) -> list[str]:
        return [fill(self._any(kind), **self._words() | fixed) for _ in range(self._random.randint(fewest, most))]

    def _words(self) -> dict[str, str]:
        words = {name: self._any(f"{name}s") for name in ("module", "verb", "noun", "state")}
        return words | {"count": str(self._random.randrange(10, 400))}

    def _any(self, kind: str) -> str:
        return str(self._random.choice(self._text[kind]))


def _terminal(command: str, lines: list[str], exit_code: int = 0) -> ScriptedCall:
    result = {"output": "\n".join(lines), "exit_code": exit_code, "error": None}
    return ScriptedCall("terminal", {"command": command}, json.dumps(result, ensure_ascii=False), failed=exit_code != 0)
