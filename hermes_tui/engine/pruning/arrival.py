"""Shortens a log, a run or a huge result before the model first sees it. One input always gives one output."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ..plugin_settings import TOOL_NAME, PluginSettings
from ..values import digest
from . import folding, truncation
from .commands import OutputKind, kind_of, runs_tests
from .droppable import is_run, logged_lines, repeated_frames, steps_in, ticked_data
from .lines import OutputLines, with_marks
from .model import Pruned, Strategy, apportion
from .request import command_of, is_protected, looks_like_source, shows_source
from .truncation import is_json, without_members
from .wrapping import NOTE_KEY, Wrapped, dump, unwrap, without_numbers

_SMALLEST_RESULT = 600
_LEAST_SAVING = 200
_LEAST_SHARE = 0.1
_DEFAULTS = PluginSettings()
_NOTE = re.compile(rf"{NOTE_KEY}: Original: {TOOL_NAME}\(action=original, id=([0-9a-f]+)\)")


def original_id(result: str) -> str:
    return digest(result, 10)


def retrieval_note(name: str, *, brief: bool = False) -> str:
    return f"Original: {TOOL_NAME}(action=original, id={name}){'' if brief else ', through tool_call if not listed'}"


def pruned_id(result: str) -> str | None:
    """The id of the original, if this result has been pruned. A result that only quotes a note has not."""
    if TOOL_NAME not in result:
        return None
    wrapped = unwrap(result)
    if wrapped.fields is not None:
        match = _NOTE.match(f"{NOTE_KEY}: {wrapped.fields.get(NOTE_KEY)}")
    else:
        match = _NOTE.match(result, result.rfind(f"[{NOTE_KEY}: ") + 1)
    return match[1] if match else None


def prune(tool: str, args: Mapping[str, Any], result: str, settings: PluginSettings = _DEFAULTS) -> Pruned:
    if len(result) < _SMALLEST_RESULT or is_protected(tool, settings) or pruned_id(result):
        return Pruned(result)
    kind = kind_of(tool, args)
    if kind is OutputKind.DATA and len(result) <= settings.prune_whole_chars:
        return Pruned(result)
    wrapped = unwrap(result)
    if NOTE_KEY in (wrapped.fields or ()):
        return Pruned(result)
    if wrapped.key and len(wrapped.text) < len(result) // 8:
        wrapped = replace(wrapped, text=result.removesuffix(wrapped.trailer), key=None)
    work = _Shortener(tool, args, kind, settings)
    text = work.shorten(wrapped)
    if text == wrapped.text or not +work.saved:
        return Pruned(result)
    name = original_id(result)
    pruned = _with_note(wrapped, text, retrieval_note(name))
    if (saving := len(result) - len(pruned)) < max(_LEAST_SAVING, _LEAST_SHARE * len(result)):
        return Pruned(result)
    return Pruned(pruned, apportion(saving, {str(strategy): n for strategy, n in (+work.saved).items()}), name)


def is_a_view(tool: str, args: Mapping[str, Any]) -> bool:
    """Whether the call only looks at something. Made again after a cut, it asks for what was left out."""
    return kind_of(tool, args) in {OutputKind.DATA, OutputKind.LOG}


def _with_note(wrapped: Wrapped, text: str, note: str) -> str:
    """The cut result with its retrieval note.

    Where the result itself is the JSON that was cut, the note becomes its last member.
    """
    if wrapped.key is None and is_json(text):
        member = dump(f"[{NOTE_KEY}: {note}]") if text.endswith("]") else dump({NOTE_KEY: note})[1:-1]
        return f"{text[:-1]}, {member}{text[-1]}{wrapped.trailer}"
    return wrapped.rewrap(text, note)


class _Shortener:
    """Takes one result through the strategies, and counts what each has taken from it."""

    def __init__(self, tool: str, args: Mapping[str, Any], kind: OutputKind, settings: PluginSettings) -> None:
        self.tool, self.args, self.kind, self.settings = tool, args, kind, settings
        self.saved: Counter[str] = Counter()

    def shorten(self, wrapped: Wrapped) -> str:
        text, numbered = wrapped.text, self.tool == "read_file"
        if is_json(text):
            return self._json(text, may_cut_text=wrapped.key is not None) if self._too_large(text) else text
        if "\r" in text and self.kind is not OutputKind.DATA and self.settings.prune_fold_logs and not numbered:
            drawn, text = text, folding.without_redraws(text)
            self.saved[Strategy.FOLD_LOGS] += len(drawn.replace("\r\n", "\n")) - len(text)
        bare = without_numbers(text) if numbered else text
        shown, lines = text.split("\n"), OutputLines(bare.split("\n"))
        routine, spare = self._spare(lines, bare)
        succeeded = wrapped.exit_code == 0 and not wrapped.failed and self.kind is not OutputKind.LOG
        if routine and succeeded and self.settings.prune_short_circuit and (verdict := folding.verdict(lines, routine)):
            self.saved[Strategy.SHORT_CIRCUIT] += len(text) - len(verdict)
            return verdict

        dropped = folding.foldable(lines, routine, spare) if spare and self.settings.prune_fold_logs else set()
        self._count(Strategy.FOLD_LOGS, lines, dropped)
        too_large = self._too_large("\n".join(with_marks(shown, dropped)))
        if too_large or (spare and self.settings.prune_truncate):
            dropped |= self._middle(lines, dropped, among=None if too_large else spare)
        kept = with_marks(shown, dropped, faults=lines.faults if dropped else ())
        return "\n".join(map(self._short_line, kept) if too_large else kept)

    def _spare(self, lines: OutputLines, text: str) -> tuple[set[int], set[int]]:
        """The routine lines of a run, and all the lines that may go."""
        if self.kind is OutputKind.DATA:
            return set(), set()
        if spare := logged_lines(self.kind, lines.lines):
            spare -= lines.signals.trouble() - lines.faults
        spare |= repeated_frames(lines.lines)
        if not is_run(self.kind, text):
            return set(), spare
        data = ticked_data(lines.lines, text, runs_tests(self.args))
        routine = folding.routine_lines(lines) - data
        return routine, spare | routine | (steps_in(lines.lines) - data) | lines.quoted_source()

    def _too_large(self, text: str) -> bool:
        """Whether the text is cut for its size alone.

        Hermes pages a read itself. Source and diffs are of no use without their middle.
        """
        if len(text) <= self.settings.prune_whole_chars or not self.settings.prune_truncate:
            return False
        is_diff = "\n@@ -" in text and "\n+++ " in text
        is_source = shows_source(self.tool, self.args) or looks_like_source(text.split("\n"))
        return not (self.tool == "read_file" or is_diff or is_source)

    def _json(self, text: str, may_cut_text: bool) -> str:
        short = without_members(text, lambda members: self._middle(members, set()))
        self.saved[Strategy.TRUNCATE] = len(text) - len(short)
        return self._short_line(short) if may_cut_text and len(short) > self.settings.prune_whole_chars else short

    def _middle(self, lines: OutputLines, gone: set[int], among: set[int] | None = None) -> set[int]:
        more = truncation.beyond_limit(lines, gone, self.settings.prune_max_chars, command_of(self.args))
        more = more if among is None else more & among
        self._count(Strategy.TRUNCATE, lines, more)
        return more

    def _short_line(self, line: str) -> str:
        if len(line) <= self.settings.prune_max_chars:
            return line
        short = truncation.shorten_line(line, self.settings.prune_max_chars)
        self.saved[Strategy.TRUNCATE] += len(line) - len(short)
        return short

    def _count(self, strategy: Strategy, lines: OutputLines, dropped: set[int]) -> None:
        self.saved[strategy] += len(dropped) + sum(map(len, map(lines.lines.__getitem__, dropped)))
