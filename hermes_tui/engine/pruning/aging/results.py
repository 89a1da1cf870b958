"""Each tool result in a context, read together with the call that asked for it."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from ...conversation.markers import PASS_MARK, has_cut_arguments, is_from_user
from ...conversation.messages import Message, ToolCall
from ...conversation.tools import with_calls
from ..arrival import original_id, pruned_id, retrieval_note
from ..request import command_of, files_shown, tool_behind
from ..wrapping import NOTE_KEY, Wrapped, dump, unwrap
from .arguments import writes_a_placeholder
from .masks import result_text

_CHANGE_OF_FOLDER = re.compile(r"(?:^|[;&(\n] ?)(?:cd|pushd) +([^\s;&|]+)")
_LABEL = re.compile(r" {0,7}(\d{1,9})[|\t]")
_ONLY_PRINTS = re.compile(r"(?:cd [^;&|\n]+&& *)?[^;&|\n]+(?:2>&1 *)?(?:\| *(?:head|tail|sed -n)[^;&|\n]*)?")
_SHORT_FIELD = 300
SMALL_RESULT = 3000
"""There are many of these, so their notes leave it to the larger ones to say how the tool is reached."""


@dataclass(frozen=True)
class Result:
    """A tool result, its call, and its place in the context."""

    position: int
    message: Message
    call: ToolCall
    folder: str
    """Where the shell was last sent, as written. One relative path names two files if this differs."""
    turns_since: int

    @cached_property
    def args(self) -> Mapping[str, Any]:
        return self.call.parsed_arguments()

    @property
    def tool(self) -> str:
        return tool_behind(self.call)

    @cached_property
    def request(self) -> tuple[str, str, str]:
        """A key that is equal for two calls that asked for the same thing."""
        return self.call.name, repr(sorted(self.args.items())) if self.args else self.call.arguments, self.folder

    @cached_property
    def wrapped(self) -> Wrapped:
        return unwrap(self.message.text)

    @property
    def fields(self) -> Mapping[str, Any]:
        return self.wrapped.fields or {}

    @property
    def failed(self) -> bool:
        return self.wrapped.failed

    @property
    def is_whole(self) -> bool:
        return pruned_id(self.message.text) is None

    @property
    def is_aged(self) -> bool:
        note = self.fields.get(NOTE_KEY, self.message.text.rpartition("\n")[2])
        return PASS_MARK in str(note) and not self.is_whole

    @property
    def is_stub(self) -> bool:
        """Whether it only points to an earlier result, which is how Hermes answers a repeated read."""
        return bool(self.fields.get("dedup") or self.fields.get("already_read"))

    @cached_property
    def path(self) -> str:
        """The one file that it shows or writes, if it does nothing else."""
        if (command := command_of(self.args).strip()) and not _ONLY_PRINTS.fullmatch(command):
            return ""
        paths = [self.args.get("path")] if self.tool == "write_file" else files_shown(self.tool, self.args)
        if len(paths) != 1 or not paths[0] or not isinstance(paths[0], str):
            return ""
        return posixpath.normpath(posixpath.join(self.folder, paths[0]))

    @cached_property
    def numbered(self) -> tuple[list[str], list[str]]:
        """The lines' numbers as they were printed, if they have them, and the lines."""
        lines = self.wrapped.text.split("\n")
        found = [_LABEL.match(line) for line in lines]
        if not all(label or not line.strip() for label, line in zip(found, lines, strict=True)):
            return [], lines
        labels = [label[0] if label else "" for label in found]
        return labels, [line[len(label) :] for label, line in zip(labels, lines, strict=True)]

    @cached_property
    def span(self) -> tuple[float, float] | None:
        """The first and last line of the file that it holds, where that is certain."""
        if self.failed or self.is_stub or not self.path:
            return None
        if self.tool == "write_file":
            is_cut = has_cut_arguments(self.call.arguments) or writes_a_placeholder(self.tool, self.args)
            return None if is_cut else (1, float("inf"))
        numbers = [int(label[:-1]) for label in self.numbered[0] if label] if self.tool == "read_file" else []
        if not (numbers and self.is_whole):
            return None
        total = self.fields.get("total_lines")
        to_the_end = isinstance(total, int) and numbers[-1] >= total and not self.fields.get("truncated")
        return numbers[0], float("inf") if to_the_end else numbers[-1]

    def reduced(self, text: str, why: str, **changed: str) -> str:
        """Other text in the same wrapping, with the mark of a pass and the way back."""
        wrapped = self.wrapped
        if wrapped.fields is not None:
            small = {key: value for key, value in self.fields.items() if len(str(value)) <= _SHORT_FIELD}
            if self.fields.get("error"):
                small.setdefault("error", str(self.fields["error"])[:_SHORT_FIELD])
            wrapped = replace(wrapped, fields=small | changed, key=wrapped.key or "output")
        return wrapped.rewrap(text, self._note(why)).lstrip("\n")

    def replaced(self, why: str) -> str:
        """Only the mark of a pass and the way back, with the exit code and whatever Hermes appended."""
        if self.wrapped.fields is None:
            return self.reduced("", why)
        kept = {key: value for key, value in self.fields.items() if key == "exit_code"}
        return dump(kept | {NOTE_KEY: self._note(why)}) + self.wrapped.trailer

    def _note(self, why: str) -> str:
        whole = result_text(self.message)
        return f"{retrieval_note(original_id(whole), brief=len(whole) < SMALL_RESULT)}{PASS_MARK}{why}"


def lost_reads(before: Sequence[Message], after: Sequence[Message | None]) -> dict[str, bool]:
    """The paths, as written, of the reads that `after` has shortened or dropped. It has a place for each message.

    A file whose written text is masked counts too. With each comes whether a later result that stays still
    shows all of that file.
    """
    lost: dict[str, bool] = {}
    in_view: set[str] = set()
    pairs = [(old, new) for old, new in zip(before, after, strict=True) if new and new is not old]
    masked_writes = {
        c for old, new in pairs for c in old.tool_calls if c.name == "write_file" and c not in new.tool_calls
    }
    for result in reversed(list(results_in(before))):
        is_masked_write = result.call in masked_writes
        if (now := after[result.position]) and now.text == result.message.text and not is_masked_write:
            if result.span == (1, float("inf")):
                in_view.add(result.path)
        elif result.tool == "read_file" or is_masked_write:
            path = str(result.args.get("path") or "")
            lost[path] = lost.get(path, True) and result.path in in_view
    return lost


def results_in(messages: Sequence[Message]) -> Iterator[Result]:
    folder, turns_left = "", sum(map(is_from_user, messages))
    for position, (message, call) in enumerate(with_calls(messages)):
        turns_left -= is_from_user(message)
        if call:
            if call.name == "terminal":
                for target in _CHANGE_OF_FOLDER.findall(command_of(call.parsed_arguments())):
                    folder = posixpath.normpath(posixpath.join(folder, target))
            yield Result(position, message, call, folder, turns_left)
