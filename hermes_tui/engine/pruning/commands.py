"""What a call's output is, going by what was run. Whatever is not known to be a run or a log is data."""

import re
import shlex
from collections.abc import Iterator, Mapping
from enum import Enum
from itertools import dropwhile
from typing import Any

from .request import command_of

FEW_LINES = 60
"""So few lines were picked to be read, every one."""
_LONGEST_COMMAND = 4000
_DEEPEST = 3


class OutputKind(Enum):
    DATA = "what the model asked to see"
    SCRIPT = "the output of code that the model wrote into the call"
    PROGRAM = "the output of a program of the project, which could be anything"
    LOG = "a log"
    RUN = "a test, build or install run"


_LOG_NAME = re.compile(r"\.(?:log(?:[.-]\d+)?|out|err)(?:\.gz)?$|(?:^|/)(?:logs?/[^.]+|syslog)$", re.IGNORECASE)
_SUBSTITUTION = re.compile(r"\$\([^()]*\)")
_STDERR = re.compile(r"2>&1|2>>? ?[^\s;&|]+|<\s?/dev/null|\\\n")
_ASSIGNMENT = re.compile(r"\w+=")
_LINE_COUNT = re.compile(r" (?:-n ?|-|--(?:lines|tail)[ =])(\d{1,9})\b")

# Each of these is matched against a command's words, joined by spaces, with the program's folder left out.
_WRAPPER = re.compile(
    r"(?:time|sudo|env|nice|nohup|exec|stdbuf|xvfb-run|npx|bunx|uvx|timeout(?: -\S+)* \d\S*"
    r"|(?:uv|poetry|pipenv|pdm|hatch|coverage) run|(?:bundle|pnpm|npm|yarn) exec|python[\d.]*(?: -[uBI])* -m"
    r"|(?:docker|podman)(?:[ -]compose)? exec(?: -\S+)* \S+)(?: -u \S+| -\S+)* "
)
_SHELL = re.compile(r"(?:ba|z|da)?sh -\w*c |ssh(?: -[ipolF] \S+| -\S+)* \S+ ")
_QUIET = re.compile(
    r"(?:cd|pushd|popd|export|unset|set|source|\.|mkdir|rm|cp|mv|touch|chmod|sleep|wait|kill|true|exit|echo|pwd|nvm"
    r"|venv|uv venv|conda activate|git (?:add|checkout|switch|stash(?: pop)?$))(?: |$)"
)
_ONLY_TELLS = re.compile(
    r".* (?:--(?:help|version|list\S*|collect-only|co|dry(?:-?run)?|just-print|simulate|json|grep\S*)(?:[ =]|$))"
    r"|(?:g?make|ninja)\b.* -[npt]\b|apt(?:-get)?\b.* -s\b|journalctl\b.* -[gp]"
)
_TASK = (
    r"(?:\S*[:_-])?(?:tests?|build|install|check|lint|compile|all|ci|clean|e2e|typecheck|package|verify)(?:[:_-]\S*)?"
)
_RUN = re.compile(
    r"(?:py\.?test|unittest|tox|nox|jest|vitest|mocha|ava|playwright test|rspec|phpunit|ctest|bats|prove|node --test"
    r"|(?:manage\.py|python[\d.]* manage\.py) (?:test|migrate)|python[\d.]* setup\.py|compileall|build"
    r"|cc|gcc|[gc]\+\+|clang(?:\+\+)?|rustc|javac|tsc|webpack|rollup|esbuild|(?:vite|next|ng) build|cmake|ninja|meson"
    r"|configure|(?:cargo(?: \+\S+)?|go|dotnet|swift|mix|bazel|deno|flutter)"
    r" (?:build|test|check|clippy|nextest|doc|install|get|fetch|restore|compile|mod (?:download|tidy))"
    r"|(?:pip[\d.]*|uv|uv pip|pipx|poetry|pipenv|pdm|conda|(?:micro)?mamba|gem|bundle|composer|brew|apt|apt-get|dnf|yum"
    r"|apk|npm|pnpm|yarn|bun)(?: -\S+)* (?:install|i|ci|add|sync|update|(?:dist-|full-)?upgrade|download|wheel|build)"
    r"|yarn$|dpkg -i|(?:docker|podman)(?:[ -]compose| buildx)? (?:build|pull|push)|git (?:clone|fetch|push)"
    rf"|(?:npm|pnpm|yarn|bun|mvnw?|gradlew?|just|rake)(?: \S+)*? {_TASK})(?: |$)"
    # Any other target, such as `status`, may print anything.
    rf"|g?make(?: -[CfIjl] \S+| -\S+| \w+=\S*| >.*| {_TASK}| \S+\.(?:o|a|so))*$"
)
_TESTS = re.compile(r"(?<![\w:./-])(?:tests?|py\.?test|unittest|jest|vitest|mocha|ava|rspec|bats)(?![\w:./-])")
_LOG = re.compile(
    r"(?:journalctl|dmesg|adb logcat|(?:docker|docker-compose|podman|kubectl|oc|pm2)(?: \S+){0,4} logs)(?: |$)"
)
_PAGER = re.compile(r"(?:z?cat|head|tail|tee)(?: |$)")
_SCRIPT = re.compile(r"(?:python[\d.]*|node|ruby|perl|php)(?: -\S+)* -[cer]?(?: |$)")
_PROGRAM = re.compile(
    r"(?:python[\d.]*|node|ruby|php|java|(?:ba|z)?sh|tsx|ts-node|uvicorn|gunicorn|flask run|celery|http\.server"
    r"|rails s\w*|(?:cargo|go|dotnet|deno) run|(?:npm|pnpm|yarn|bun) (?:run|start|dev)|\S+\.(?:sh|py)"
    r"|(?:docker|podman)(?:[ -]compose)? (?:up|run))(?: |$)"
)


def kind_of(tool: str, args: Mapping[str, Any]) -> OutputKind:
    if tool == "read_file":
        picked = args.get("offset") not in (None, 0, 1) or args.get("limit") is not None
        return OutputKind.LOG if _LOG_NAME.search(str(args.get("path"))[-300:]) and not picked else OutputKind.DATA
    if tool == "terminal":
        return _kind_of_line(command_of(args), _DEEPEST)
    by_tool = {"execute_code": OutputKind.SCRIPT, "process": OutputKind.PROGRAM, "process_manage": OutputKind.PROGRAM}
    return by_tool.get(tool, OutputKind.DATA)


def runs_tests(args: Mapping[str, Any]) -> bool:
    return _TESTS.search(command_of(args)[:_LONGEST_COMMAND]) is not None


def _kind_of_line(command: str, depth: int) -> OutputKind:
    """The kind of a command line's output. Several commands give one output, so the one that allows least decides."""
    if len(command) > _LONGEST_COMMAND or "<<" in command or not depth:
        return OutputKind.DATA
    try:
        kinds = {_kind_of_pipeline(pipeline, depth) for pipeline in _pipelines(command)}
    except ValueError:
        return OutputKind.DATA
    # A run's output is often sent to a file, which is then shown.
    order = (OutputKind.DATA, OutputKind.SCRIPT, OutputKind.PROGRAM, OutputKind.RUN, OutputKind.LOG)
    return next((kind for kind in order if kind in kinds), OutputKind.DATA)


def _pipelines(command: str) -> Iterator[list[list[str]]]:
    words = shlex.shlex(_STDERR.sub(" ", _SUBSTITUTION.sub("$_", command)), posix=True, punctuation_chars="();&|\n")
    words.whitespace, words.whitespace_split, words.commenters = " \t\r", True, ""
    pipeline: list[list[str]] = [[]]
    for word in [*words, ";"]:
        if word.strip("()\n") in {"|", "|&"}:
            pipeline.append([])
        elif word and not word.strip("();&|\n"):
            if all(pipeline):
                yield pipeline
            pipeline = [[]]
        else:
            pipeline[-1].append(word)


def _kind_of_pipeline(pipeline: list[list[str]], depth: int) -> OutputKind | None:
    """The kind of a pipeline's output, or None if it prints next to nothing."""
    first, *filters = map(_unwrapped, pipeline)
    if not all(_PAGER.match(line) and not _picks_few_lines(line) for line in map(" ".join, filters)):
        return OutputKind.DATA
    line = " ".join([first[0].rpartition("/")[2], *first[1:]]) if first else "true"
    if _QUIET.match(line) or line.startswith(("#", ">")):
        return None
    if shell := _SHELL.match(line):
        return _kind_of_line(line[shell.end() :], depth - 1)
    if _SCRIPT.match(line):
        return OutputKind.SCRIPT
    if _ONLY_TELLS.match(line):
        return OutputKind.DATA
    if _RUN.match(line):
        return OutputKind.RUN
    operands = [word for word in line.partition(">")[0].split()[1:] if not re.match(r"-|\+?\d+$", word)]
    logs = [word for word in operands if _LOG_NAME.search(word)]
    if _LOG.match(line) or (_PAGER.match(line) and logs and logs == operands):
        return OutputKind.DATA if _picks_few_lines(line) else OutputKind.LOG
    # A program that is given a log is searching it.
    return OutputKind.PROGRAM if (_PROGRAM.match(line) or first[0].startswith("./")) and not logs else OutputKind.DATA


def _unwrapped(words: list[str]) -> list[str]:
    """A command without its variables and wrappers: `CI=1 sudo timeout 60 uv run pytest` runs pytest."""
    while words := list(dropwhile(_ASSIGNMENT.match, words)):
        if not (wrapper := _WRAPPER.match(" ".join([words[0].rpartition("/")[2], *words[1:]]))):
            break
        words = words[wrapper[0].count(" ") :]
    return words


def _picks_few_lines(line: str) -> bool:
    count = _LINE_COUNT.search(line)
    return count is not None and int(count[1]) <= FEW_LINES
