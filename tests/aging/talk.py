"""Builds a context in the shape that Hermes holds."""

import json
from dataclasses import replace

from hermes_tui.engine.conversation.messages import Message, ToolCall
from hermes_tui.engine.plugin_settings import PluginSettings
from hermes_tui.engine.pruning.aging.sweep import sweep

STRATEGIES_ONLY = PluginSettings(prune_masks=False, prune_keep_requests=0, prune_patience=0)


def source(name="total", functions=12):
    body = "".join(f"    value += rows[{step}] * {step}\n" for step in range(10))
    return "import os\n\n" + "".join(
        f'def {name}_{n}(rows):\n    """Add up part {n}."""\n    value = 0\n{body}    return value\n\n'
        for n in range(functions)
    )


def log(word="batch", lines=60):
    return "\n".join(f"posted {word} {n} to the ledger" for n in range(lines))


class Talk:
    def __init__(self):
        self.messages = [Message("user", "Begin.")]

    def tool(self, tool, result, /, **args):
        name = f"call_{len(self.messages)}"
        text = result if isinstance(result, str) else json.dumps(result)
        self.messages.append(Message("assistant", tool_calls=(ToolCall(name, tool, json.dumps(args)),)))
        self.messages.append(Message("tool", text, tool_call_id=name))
        return len(self.messages) - 1

    def run(self, command, output, code=0, trailer=""):
        result = json.dumps({"output": output, "exit_code": code, "error": None}) + trailer
        return self.tool("terminal", result, command=command)

    def read(self, path, text, offset=1, limit=500):
        lines = text.split("\n")
        shown = "\n".join(f"{n}|{line}" for n, line in list(enumerate(lines, 1))[offset - 1 : offset - 1 + limit])
        result = {"content": shown, "total_lines": len(lines), "truncated": offset + limit <= len(lines)}
        return self.tool("read_file", result, path=path, offset=offset, limit=limit)

    def turns(self, count=1):
        self.messages += [Message("assistant", "Done."), Message("user", "Go on.")] * count

    def changes(self, **settings):
        """What the strategies other than masking make of results of any age."""
        found = sweep([*self.messages, Message("assistant", "Done.")], replace(STRATEGIES_ONLY, **settings))
        return {change.result.position: change for change in found}

    def strategies(self, **settings):
        return {position: change.strategy for position, change in self.changes(**settings).items()}
