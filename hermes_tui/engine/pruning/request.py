"""What a call asked for: its tool, its command and the files that it shows."""

import re
from collections.abc import Iterator, Mapping
from itertools import dropwhile
from typing import Any

from ..conversation.messages import ToolCall
from ..conversation.tools import subject_of
from ..display import one_line
from ..plugin_settings import TOOL_NAME, PluginSettings
from ..secrets.masking import mask_secrets

# Instructions to follow, the user's answers, a subagent's report, and the agent's own state.
_STANDING = frozenset(
    [
        "memory",
        "todo",
        "todo_list",
        "clarify",
        "delegate_task",
        "skill_view",
        "skills_list",
        "skill_manage",
        "tool_search",
        "tool_describe",
        "hmc_control",
    ]
)
# Besides those: edits, and documents and pages that were asked for by name.
_PROTECTED = _STANDING | {
    *("write_file", "patch", "session_search", "web_extract", "web_search", "vision_analyze", TOOL_NAME)
}
_VIEWERS = {"cat", "head", "tail", "sed", "nl", "bat", "batcat", "less", "more", "tac", "type", "get-content"}
_WRAPPERS = {"sudo", "time", "do", "then", "command", "xargs"}
_STEP = re.compile(r"[;&|\n()]+|\s-exec\s")
_REDIRECTED = re.compile(r"(?<!2)>|<<")
_DATA = re.compile(r"\.(?:log(?:\.\d+)?|out|err|csv|tsv|jsonl?|ndjson|tap|lock)$|(?:^|/)(?:logs?/[^.]*|syslog)$")
_SHOWS_CODE = re.compile(
    r"\b(?:grep|rg)\b[^|;&]{0,200} -(?:[a-zA-Z]{0,5}[ABC] ?\d|-(?:after-|before-)?context)|\bawk .{0,20}\bNR ?[<>=]"
)


def is_standing(tool: str, settings: PluginSettings) -> bool:
    """Whether the tool's results stay whole however old they are."""
    return tool in _STANDING or tool in settings.prune_protected_tools


def is_protected(tool: str, settings: PluginSettings) -> bool:
    """Whether the tool's results are never cut down to a part. Unless they are standing, old ones may be masked."""
    return tool in _PROTECTED or tool in settings.prune_protected_tools or tool.startswith("browser_")


def command_of(args: Mapping[str, Any]) -> str:
    return command if isinstance(command := args.get("command"), str) else ""


def label_of(args: Mapping[str, Any]) -> str:
    return one_line(mask_secrets(subject_of(args)[:4000]))


def files_shown(tool: str, args: Mapping[str, Any]) -> list[str]:
    """The files whose text the call prints. One that the shell names (`$f`, `{}`) is given as written."""
    if tool == "read_file" or tool.endswith(("_read_file", "_read_text_file", "_get_file_contents")):
        return [str(args.get("path") or "")]
    return [path for step in _STEP.split(command_of(args)) for path in _files_in(step)]


def _files_in(step: str) -> Iterator[str]:
    words = [word.strip("'\"") for word in step.split()]
    from_list = "xargs" in words[:2]
    words = list(dropwhile(lambda word: word in _WRAPPERS or word.startswith("-"), words))
    if not words or _REDIRECTED.search(step):
        return
    name, operands = words[0].rpartition("/")[2].lower(), [word for word in words[1:] if not word.startswith("-")]
    if name == "git" and operands[:1] == ["show"]:
        yield from (word.partition(":")[2] for word in operands if ":" in word and "%" not in word)
    elif name == "git" and operands[:1] == ["blame"]:
        yield operands[-1]
    elif name in _VIEWERS and not (name == "sed" and "-i" in words):
        operands = operands[1:] if name == "sed" else operands
        yield from (word for word in operands if not word.lstrip("+").isdigit() and ">" not in word and word != "\\")
        if from_list:
            yield "{}"


def shows_source(tool: str, args: Mapping[str, Any]) -> bool:
    """Whether the call prints a file that is not known to hold data, or code around matches."""
    files = files_shown(tool, args)
    return bool(_SHOWS_CODE.search(command_of(args))) or not all(_DATA.search(path[-300:].lower()) for path in files)


_CODE = re.compile(
    r"[ \t]*+(?:(?:def|class|import|from|return|fn|pub|func|function|const|let|var|export|use|package|#include|if|for)"
    r"\b[ (].*|[\w.\[\]]++ [-+:]?= .*|.*[\w)\]];|.*\) ?\{)\r?"
)
_SAMPLE = 60


def looks_like_source(lines: list[str]) -> bool:
    """Whether the lines read as code. For code that no file's name gives away: from curl, a script or a loop."""
    sample = [line[:200] for line in lines[:: len(lines) // _SAMPLE + 1] if line.strip()]
    return len(sample) >= 10 and sum(_CODE.fullmatch(line) is not None for line in sample) >= 0.3 * len(sample)


def tool_behind(call: ToolCall) -> str:
    """The tool that a call ran. Behind tool search, `tool_call` names one, or has a list of calls.

    The results of a list come as one, so a protected tool among them stands for all.
    """
    if call.name != "tool_call":
        return call.name
    arguments = call.parsed_arguments()
    calls = arguments["calls"] if isinstance(arguments.get("calls"), list) else [arguments]
    names = [str(each.get("name")) for each in calls if isinstance(each, dict)]
    protected = sorted((name for name in names if name in _PROTECTED), key=lambda name: name not in _STANDING)
    return next(iter(protected), names[0] if len(set(names)) == 1 else call.name)
