"""One pass over a context. It only ever shortens old tool results, so every call keeps its result."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import chain

from ...conversation.messages import Message
from ...display import plural
from ...plugin_settings import PluginSettings
from ..request import is_protected, is_standing
from ..signals import Signals, has_error
from ..wrapping import NOTE_KEY, numbered_lines, readable_text
from .languages import language_of
from .outline import outline
from .results import SMALL_RESULT, Result, results_in
from .reuse import CALL_ID, Reuse

_USER_INTERJECTION = "[OUT-OF-BAND USER MESSAGE"
"""Hermes appends what the user says in mid-turn to a tool result."""
_PROJECT_RULES = "[Subdirectory context discovered"
"""Hermes appends a folder's AGENTS.md to the first result that touches the folder."""
_RUNNERS = frozenset({"terminal", "execute_code", "process", "process_manage"})
_READ_DEFAULTS = {"path": "", "offset": 1, "limit": 500}
_LEAST_SAVED_CHARS = 100
_LEAST_SAVED_SHARE = 0.2
_MOST_LINES = 8
_LONGEST_LINE = 240
_TIMES = re.compile(
    r"\b\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:[.,]\d{1,9})?)?(?:Z|[+-]\d\d:?\d\d)?|\b\d\d?:\d\d:\d\d(?:[.,]\d{1,9})?\b"
    r"|(?:\b(?:in|took|after) |\()\d{1,9}(?:\.\d{1,9})? ?(?:[mµn]?s|sec(?:ond)?s?)\b|\b\d{1,9}\.\d{1,9}m?s\b"
)
_IDS = re.compile(
    r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b0x[0-9a-f]{8,16}\b|\b(?=\d{0,63}[a-f])[0-9a-f]{12,64}\b"
    r"|/tmp/(?:tmp[\w.-]{1,40}|pytest-of-[\w.-]{1,40}/pytest-\d{1,9})|\bpid[ =:]{1,2}\d{1,9}",
    re.IGNORECASE,
)
_VOLATILE_FIELDS = frozenset({NOTE_KEY, "duration_seconds", "_warning"})
_MOST_DIFFERENT_LINES = 12
_MOST_DIFFERENT_SHARE = 0.1


class AgeStrategy(StrEnum):
    SUPERSEDED_READ = "superseded_read"
    DUPLICATE = "duplicate"
    NEAR_DUPLICATE = "near_duplicate"
    OLD_ERROR = "old_error"
    OUTLINE = "outline"
    MASK = "mask"


@dataclass(frozen=True)
class AgedResult:
    """The shorter text that a pass gives one result."""

    result: Result
    text: str
    strategy: AgeStrategy
    idle: int = 0
    """The requests since the result's last use."""

    @property
    def saved_chars(self) -> int:
        return len(self.result.message.text) - len(self.text)

    @property
    def is_worthwhile(self) -> bool:
        return is_worthwhile(self.result.message.text, self.text)


def sweep(messages: Sequence[Message], settings: PluginSettings, finished: Collection[int] = ()) -> list[AgedResult]:
    """What a pass would change, oldest first, leaving out the `finished` positions."""
    results = {result.position: result for result in results_in(messages)}
    reuse = Reuse(messages, list(results.values()), settings)
    later, changes = _LaterResults(settings, reuse), []
    for position in reversed(range(len(messages))):
        result, change = results.get(position), None
        if position in finished:
            continue
        if result and not result.is_aged:
            if reuse.age(position) and _may_change(result, settings):
                change = next((each for each in later.changes_to(result) if each.is_worthwhile), None)
            later.add(result, changed=change is not None)
        later.note_mentions(change.text if change else messages[position].text)
        changes += [replace(change, idle=reuse.idle(change.result))] if change else []
    return changes[::-1]


def _may_change(result: Result, settings: PluginSettings) -> bool:
    message = result.message
    if message.images or _USER_INTERJECTION in message.text or result.is_stub:
        return False
    if _PROJECT_RULES in message.text.removesuffix(result.wrapped.trailer):
        return False
    return not is_standing(result.tool, settings)


def is_worthwhile(before: str, after: str) -> bool:
    return len(before) - len(after) >= max(_LEAST_SAVED_CHARS, _LEAST_SAVED_SHARE * len(before))


class _LaterResults:
    """What is known of the messages after the one in hand."""

    def __init__(self, settings: PluginSettings, reuse: Reuse) -> None:
        self._settings, self._reuse = settings, reuse
        self._newest: dict[Hashable, Result] = {}
        self._next_run: dict[Hashable, Result] = {}
        self._copies_of: dict[str, list[Result]] = defaultdict(list)
        self._succeeded: set[Hashable] = set()
        self._stubs: set[tuple[str, object, object]] = set()
        self._mentioned: set[str] = set()

    def add(self, result: Result, *, changed: bool) -> None:
        if result.is_stub:
            self._stubs.add(_region(result))
            return
        if not result.failed:
            self._stubs.discard(_region(result))
            self._succeeded.add(result.request)
        self._newest.setdefault(exact_key(result), result)
        if not result.path:
            self._newest.setdefault(key_without_times(result), result)
        if not changed:
            self._next_run[result.request] = result
        if result.span:
            self._copies_of[result.path].append(result)

    def note_mentions(self, text: str) -> None:
        self._mentioned.update(CALL_ID.findall(text))

    def _refers_to(self, result: Result) -> bool:
        if result.call.id in self._mentioned:
            return True
        path, *lines = _region(result)
        return result.tool == "read_file" and any(
            asked == lines and (path.endswith(named) or named.endswith(path)) for named, *asked in self._stubs
        )

    def changes_to(self, result: Result) -> Iterator[AgedResult]:
        """The changes that apply to a result, the best first."""
        settings, keeps = self._settings, self._reuse.is_worth_keeping
        if self._reuse.age(result.position) < settings.prune_keep_requests:
            return
        is_stale = not keeps(result, result.message.text)
        may_mask = settings.prune_masks and (is_stale or _repeats_its_call(result, settings))
        if not is_protected(result.tool, settings) and not self._refers_to(result):
            shorter = self._repeats(result)
            if is_stale and settings.prune_outlines and result.is_whole and not result.failed:
                shorter = chain(shorter, _outlined(result))
            # A note stays for good, since a mask would be no shorter. An outline has to earn its place.
            yield from (
                c for c in shorter if c.strategy != AgeStrategy.OUTLINE or not may_mask or keeps(result, c.text)
            )
        if may_mask:
            yield AgedResult(result, _masked(result), AgeStrategy.MASK)

    def _repeats(self, result: Result) -> Iterator[AgedResult]:
        """The changes for a result that a later one has overtaken."""
        settings = self._settings
        if settings.prune_superseded_reads and (newer := self._superseding(result)):
            why = f"this file was {'written' if newer.tool == 'write_file' else 'read'} again later ({newer.call.id})"
            yield AgedResult(result, result.reduced("", why), AgeStrategy.SUPERSEDED_READ)
        if settings.prune_duplicates and (newer := self._newest.get(exact_key(result))):
            why = f"same as a later result ({newer.call.id})"
            yield AgedResult(result, _reduced(result, "", why), AgeStrategy.DUPLICATE)
        if settings.prune_near_duplicates and not result.path:
            yield from self._near_duplicate(result)
        if settings.prune_old_errors and result.failed and self._is_past(result):
            yield AgedResult(result, _reduced(result, "", "an old failure, cut to its errors"), AgeStrategy.OLD_ERROR)

    def _superseding(self, result: Result) -> Result | None:
        if (span := result.span) is None:
            return None
        copies = self._copies_of[result.path]
        return next((c for c in copies if c.span and c.span[0] <= span[0] and span[1] <= c.span[1]), None)

    def _near_duplicate(self, result: Result) -> Iterator[AgedResult]:
        own: list[str] | None = []
        if not (newer := self._newest.get(key_without_times(result))):
            newer = self._next_run.get(result.request)
            own = own_lines(result, newer) if newer else None
        if newer and own is not None:
            why = f"nearly the same as a later result ({newer.call.id}){', which lacks these lines' if own else ''}"
            yield AgedResult(result, _reduced(result, "\n".join(own), why), AgeStrategy.NEAR_DUPLICATE)

    def _is_past(self, failure: Result) -> bool:
        return failure.turns_since >= self._settings.prune_error_turns or failure.request in self._succeeded


def _region(result: Result) -> tuple[str, object, object]:
    path, offset, limit = (str(result.args.get(key) or usual) for key, usual in _READ_DEFAULTS.items())
    return f"/{path.rpartition('./')[2].lstrip('~/')}", offset, limit


def _reduced(result: Result, text: str, why: str) -> str:
    """The result with other text. Whatever else goes, a result that reported errors still does."""
    wrapped, error = result.wrapped, result.fields.get("error")
    has_text = wrapped.key or wrapped.fields is None
    if has_text and (result.failed or (not result.path and has_error(wrapped.text))):
        text = "\n".join(filter(None, [text, error_excerpt(wrapped.text)]))
    return result.reduced(text, why, **({"error": error_excerpt(error)} if error and isinstance(error, str) else {}))


def _repeats_its_call(result: Result, settings: PluginSettings) -> bool:
    """Whether it is the diff of an edit whose own arguments stay in view."""
    return result.tool == "patch" and not (result.failed or settings.prune_edit_arguments or _has_lint(result))


def _has_lint(result: Result) -> bool:
    lint = result.fields.get("lint")
    return bool(result.fields.get("lsp_diagnostics")) or (isinstance(lint, dict) and lint.get("status") == "error")


def _masked(result: Result) -> str:
    """A placeholder that says how much is left out. It keeps the exit code and any errors."""
    lines = numbered_lines(readable_text(result.message.text))
    first, last = lines[0][0], lines[-1][0]
    why = f"masked, {plural(last, 'line') if first == 1 else f'lines {first}-{last}'}"
    # Behind tool search the model has not seen the tool's schema.
    why += "; lines=N-M gets a part" * (len(result.message.text) >= SMALL_RESULT and len(lines) > 1)
    if result.failed or (result.tool in _RUNNERS and not result.path and has_error(result.wrapped.text)):
        return _reduced(result, "", why)
    return result.replaced(why)


def _outlined(result: Result) -> Iterator[AgedResult]:
    if result.wrapped.key and (language := language_of(result.path)):
        labels, lines = result.numbered
        partial = not labels or labels[0].strip(" |\t") != "1"
        text = result.reduced(outline(lines, language, labels, partial=partial), "outline only, bodies left out")
        yield AgedResult(result, text, AgeStrategy.OUTLINE)


def error_excerpt(text: str) -> str:
    """The first and last lines that report an error, each once, and the closing line.

    What is left of an old failure: still a failure, with the lines that name its cause.
    """
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    telling = sorted(Signals(lines).errors or range(len(lines)))
    chosen = list(dict.fromkeys([*(lines[at] for at in telling), *lines[-1:]]))
    if (left_out := len(chosen) - _MOST_LINES) > 1:
        chosen[_MOST_LINES // 2 : -_MOST_LINES // 2] = [f"… {left_out} more lines like these"]
    half = _LONGEST_LINE // 2
    return "\n".join(line if len(line) <= _LONGEST_LINE else f"{line[:half]}…{line[-half:]}" for line in chosen)


def exact_key(result: Result) -> Hashable:
    """A key that identical results share. Two files with the same content are still two files."""
    return result.tool, result.path, result.message.text.removesuffix(result.wrapped.trailer)


def key_without_times(result: Result) -> Hashable:
    return result.tool, result.path, _outcome(result), _TIMES.sub("", result.wrapped.text)


def own_lines(earlier: Result, later: Result) -> list[str] | None:
    """For two runs of one call: the earlier one's lines that the later lacks. None if they are not much alike."""
    if _outcome(earlier) != _outcome(later):
        return None
    lines, mine, theirs = earlier.wrapped.text.split("\n"), _lines_without_ids(earlier), _lines_without_ids(later)
    unmatched, own = Counter(theirs), []
    for line, steady in zip(lines, mine, strict=True):
        unmatched[steady] -= 1
        if unmatched[steady] < 0:
            own.append(line)
    added = list(unmatched.elements())
    if max(len(own), len(added)) > min(_MOST_DIFFERENT_LINES, _MOST_DIFFERENT_SHARE * len(lines)):
        return None
    # A pipe hides an exit code, so the lines have to agree about failure too.
    if Signals([*own, *added]).errors:
        return None
    # Hermes fences text from the web as untrusted, and a quoted line would leave the fence.
    return None if own and earlier.wrapped.fields is None else own


def _outcome(result: Result) -> Hashable:
    others = result.fields.items() if result.wrapped.key else ()
    told = [(key, value) for key, value in others if key != result.wrapped.key and key not in _VOLATILE_FIELDS]
    return result.failed, repr(told)


def _lines_without_ids(result: Result) -> list[str]:
    return _IDS.sub("", _TIMES.sub("", result.wrapped.text)).split("\n")
