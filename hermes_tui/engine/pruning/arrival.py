"""Prunes a tool's result before the model first sees it. The same input always gives the same output."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ..plugin_settings import TOOL_NAME, PluginSettings
from ..values import digest
from . import folding, listings, truncation
from .json_folding import fold_json, is_json
from .lines import Lines, with_marks
from .model import Pruned, Strategy, apportion
from .request import Freedom, command_of, files_shown, freedom_for, is_protected, looks_like_source
from .wrapping import NOTE_KEY, Wrapped, dump, unwrap, without_numbers

_SMALLEST_RESULT = 600
_LEAST_SAVING = 200
_LEAST_SHARE = 0.1
_DEFAULTS = PluginSettings()
_NOTE = re.compile(rf"{NOTE_KEY}: Original: {TOOL_NAME}\(action=original, id=([0-9a-f]+)\)")
_LISTS_PATHS = re.compile(r"\b(?:ls|find|fd|tree|du|grep|rg|ls-files)\b")
_EVERY_LINE_COUNTS = re.compile(r"\bgit\b[^|;&]{0,80}\b(?:log|reflog|shortlog|blame|stash|branch)\b")


def original_id(result: str) -> str:
    return digest(result, 10)


def retrieval_note(name: str) -> str:
    return f"Original: {TOOL_NAME}(action=original, id={name}), through tool_call if not listed"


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
    if (freedom := freedom_for(tool, args)) is Freedom.NONE:
        return Pruned(result)
    wrapped = unwrap(result)
    if NOTE_KEY in (wrapped.fields or ()):
        return Pruned(result)
    if wrapped.key and len(wrapped.text) < len(result) // 8:
        wrapped = replace(wrapped, text=result.removesuffix(wrapped.trailer), key=None)
    work = _Work(settings, command_of(args), freedom, is_file=bool(files_shown(tool, args)))
    text = work.shorten(wrapped, numbered=tool == "read_file")
    if text == wrapped.text or not +work.saved:
        return Pruned(result)
    name = original_id(result)
    pruned = _with_note(wrapped, text, retrieval_note(name))
    if (saving := len(result) - len(pruned)) < max(_LEAST_SAVING, _LEAST_SHARE * len(result)):
        return Pruned(result)
    return Pruned(pruned, apportion(saving, {str(strategy): n for strategy, n in (+work.saved).items()}), name)


def _with_note(wrapped: Wrapped, text: str, note: str) -> str:
    """Where the result itself is the JSON that was folded, the note becomes its last member."""
    if wrapped.key is None and is_json(text):
        member = dump(f"[{NOTE_KEY}: {note}]") if text.endswith("]") else dump({NOTE_KEY: note})[1:-1]
        return f"{text[:-1]}, {member}{text[-1]}{wrapped.trailer}"
    return wrapped.rewrap(text, note)


class _Work:
    """One result's way through the strategies, and what each has taken from it."""

    def __init__(self, settings: PluginSettings, command: str, freedom: Freedom, is_file: bool) -> None:
        self.settings = settings
        self.command = command[:2000]
        self.is_file = is_file
        self.may_truncate = settings.prune_truncate and freedom is Freedom.ALL
        self.saved: Counter[str] = Counter()

    def shorten(self, wrapped: Wrapped, numbered: bool) -> str:
        text = wrapped.text
        if not numbered and is_json(text):
            return self._json(text, may_cut_text=wrapped.key is not None)
        if not numbered and "\r" in text and not listings.is_diff(text):
            drawn, text = text, folding.without_redraws(text) if self.settings.prune_fold_logs else text
            self.saved[Strategy.FOLD_LOGS] += len(drawn.replace("\r\n", "\n")) - len(text)
        if not numbered and (listing := listings.fold_listing(text, self.command)) is not None:
            listing = listing if self.settings.prune_fold_listings else text
            self.saved[Strategy.FOLD_LISTINGS] += len(text) - len(listing)
            # A diff is source.
            return listing if listings.is_diff(text) else self._lines(listing, listing, wrapped, repeats=False)
        bare = without_numbers(text) if numbered else text
        return self._lines(text, bare, wrapped, repeats=not _EVERY_LINE_COUNTS.search(self.command))

    def _lines(self, text: str, bare: str, wrapped: Wrapped, repeats: bool) -> str:
        """`bare` is `text` without line numbers. Without `repeats`, lines that look alike still each count."""
        shown, bare_lines = text.split("\n"), bare.split("\n")
        if repeats and (self.is_file or not _LISTS_PATHS.search(self.command)) and looks_like_source(bare_lines):
            return text
        lines = Lines(bare_lines)
        routine = folding.routine_lines(lines) if repeats else set()
        succeeded = wrapped.exit_code == 0 and not wrapped.failed and not self.is_file
        if succeeded and self.settings.prune_short_circuit and (verdict := folding.verdict(lines, routine)):
            self.saved[Strategy.SHORT_CIRCUIT] += len(text) - len(verdict)
            return verdict

        dropped: set[int] = set()
        is_listing = not repeats or _LISTS_PATHS.match(self.command.rpartition("&& ")[2])
        if self.settings.prune_fold_listings if is_listing else self.settings.prune_fold_logs:
            dropped = folding.foldable(lines, routine, repeats=repeats)
            if is_listing and (vendored := listings.vendored_lines(bare_lines, self.command)):
                dropped |= vendored - lines.essential
            self._count(Strategy.FOLD_LISTINGS if is_listing else Strategy.FOLD_LOGS, lines, dropped)
        kept = with_marks(shown, self._truncated(lines, dropped))
        return "\n".join(map(self._short_line, kept) if self.may_truncate else kept)

    def _json(self, text: str, may_cut_text: bool) -> str:
        def choose(members: Lines) -> set[int]:
            repeated = folding.foldable(members, set()) if self.settings.prune_fold_json else set()
            return self._truncated(members, repeated)

        folded = fold_json(text, choose) if self.settings.prune_fold_json or self.may_truncate else text
        if self.settings.prune_fold_json:
            self.saved[Strategy.FOLD_JSON] += len(text) - len(folded) - self.saved[Strategy.TRUNCATE]
        too_long = len(folded) > 2 * self.settings.prune_max_chars
        return self._short_line(folded) if too_long and may_cut_text and self.may_truncate else folded

    def _truncated(self, lines: Lines, dropped: set[int]) -> set[int]:
        if not self.may_truncate:
            return dropped
        more = truncation.beyond_limit(lines, dropped, self.settings.prune_max_chars, self.command)
        self._count(Strategy.TRUNCATE, lines, more)
        return dropped | more

    def _short_line(self, line: str) -> str:
        if len(line) <= self.settings.prune_max_chars:
            return line
        short = truncation.shorten_line(line, self.settings.prune_max_chars)
        self.saved[Strategy.TRUNCATE] += len(line) - len(short)
        return short

    def _count(self, strategy: Strategy, lines: Lines, dropped: set[int]) -> None:
        self.saved[strategy] += len(dropped) + sum(map(len, map(lines.lines.__getitem__, dropped)))
