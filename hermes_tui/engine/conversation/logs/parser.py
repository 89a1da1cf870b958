"""Turns the text of agent.log into events. A line that we do not know, or cannot read, gives none."""

import re
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import lru_cache

from ...values import json_object
from ...yielding import yield_to_ui
from . import events
from .events import LogEvent

LONGEST_RECORD = 20_000
_HEADER = re.compile(
    r"^\ufeff?(\d{4}-\d\d-\d\d \d\d:\d\d):(\d\d)[,.](\d{3}) ([A-Z]{4,8})(?: \[([^\]\n]{1,200})\])? \S{1,200}: ",
    re.MULTILINE | re.ASCII,
)
_FIELD = re.compile(r"(?<![^\s(])(\w{1,30})=(\S*)")
_INTEGER = re.compile(r"~?(\d[\d,]{0,17})(?![\d,])", re.ASCII)
_SECONDS = re.compile(r"\d{1,9}(?:\.\d{1,9})?", re.ASCII)
_TOOL = re.compile(r"[tT]ool (\S+) (completed|returned error|cancelled) \(([^,)]*)(?:, (\d+) chars)?\)(?:: )?")
_TRIGGER = re.compile(r": (\S+) (?:request )?tokens >= (\S+)")
_WINDOW = re.compile(r"(?:ctx |context=)(\S+)")
_SUMMARIZER = re.compile(r"Auxiliary compression: using (\S+) \((.{0,200}?)\)(?: at |$)")
_FALLBACK = r"(?s)[^:]*: (.{1,200}?) on \S+ — (?:falling back|configured fallback|main fallback chain) to .*\((.*)\)$"
_LOCKED = re.compile(r"database (?:table )?is (?:locked|busy)")

Reader = Callable[[float, str | None, str], LogEvent | None]


def parse_log(text: str, utc_offset: float | None = None) -> list[LogEvent]:
    """The events in a log's text. `utc_offset` is Hermes' zone in seconds east, or None for our own zone.

    Session ids are as logged; `threads.Threads` fills in the missing ones.
    """
    found = []
    for header, message in _records(text):
        yield_to_ui()
        reader = _reader_for(message, header[4])
        if reader and (time := _time(header, utc_offset)) is not None and (event := reader(time, header[5], message)):
            found.append(event)
    return found


def first_time(text: str, utc_offset: float | None = None) -> float | None:
    header = _HEADER.search(text)
    return _time(header, utc_offset) if header else None


def _records(text: str) -> Iterator[tuple[re.Match[str], str]]:
    """Each record's header and message. A record runs to the next header, so it can span lines."""
    headers = list(_HEADER.finditer(text))
    for header, end in zip(headers, [*(h.start() for h in headers[1:]), len(text)], strict=False):
        yield header, text[header.end() : min(end, header.end() + LONGEST_RECORD)].rstrip()


def _time(header: re.Match[str], utc_offset: float | None) -> float | None:
    minute = _minute(header[1], utc_offset)
    return None if minute is None else minute + int(header[2]) + int(header[3]) / 1000


@lru_cache(maxsize=64)
def _minute(text: str, utc_offset: float | None) -> float | None:
    try:
        moment = datetime.fromisoformat(text)
        return moment.timestamp() if utc_offset is None else moment.replace(tzinfo=UTC).timestamp() - utc_offset
    except (ValueError, OverflowError, OSError):
        return None


def _reader_for(message: str, level: str) -> Reader | None:
    if known := _PREFIX.match(message):
        return _READERS[known[0]]
    if "Turn ended: reason=" in message:
        return _turn_ended
    if "warm_compaction: path=" in message:
        return _warm
    if level in {"INFO", "DEBUG"}:
        return None
    if "Context file " in message[:20]:
        return _rules_file
    if "Falling back to main model" in message:
        return events.SummarizerFellBack
    return events.StoreLocked if _LOCKED.search(message) else None


def _fields(message: str) -> dict[str, str]:
    """The first of each `key=value`: free text comes last, and may look like more of them."""
    return dict(reversed(_FIELD.findall(message)))


def _integer(text: str | None) -> int | None:
    number = _INTEGER.match(text or "")
    return int(number[1].replace(",", "")) if number else None


def _seconds(text: str | None) -> float | None:
    number = _SECONDS.match(text or "")
    return float(number[0]) if number else None


def _pair(text: str | None, separator: str) -> tuple[int | None, int | None]:
    first, _, second = (text or "").partition(separator)
    return _integer(first), _integer(second)


def _session(fields: dict[str, str], tag: str | None) -> str | None:
    """The record's session. The tag belongs to a thread and can be stale, so one named in the message wins."""
    named = fields.get("session", "").rstrip("),")
    return tag if named in {"", "none"} else named


def _unquote(written: str) -> str:
    """Undo Python's repr of a string, which Hermes' redaction may have cut."""
    body = written[1:].removesuffix(written[:1])
    try:
        return body.encode("latin-1", "backslashreplace").decode("unicode_escape") if "\\" in body else body
    except UnicodeDecodeError:
        return body


def _turn_started(time: float, tag: str | None, message: str) -> LogEvent:
    head, _, preview = message.partition(" msg=")
    fields = _fields(head)
    model, provider, platform = (fields.get(key, "") for key in ("model", "provider", "platform"))
    history = _integer(fields.get("history"))
    return events.TurnStarted(time, _session(fields, tag), model, provider, platform, history, _unquote(preview))


def _request(time: float, tag: str | None, message: str) -> LogEvent | None:
    fields = _fields(message)
    if "in" not in fields and "usage" not in fields:
        return None
    return events.Request(
        time,
        tag,
        number=_integer(message.removeprefix("API call #")) or 0,
        model=fields.get("model", ""),
        provider=fields.get("provider", ""),
        input_tokens=_integer(fields.get("in")) or None,  # a server that sends no usage is logged as 0
        output_tokens=_integer(fields.get("out")),
        cached_tokens=_integer(fields.get("cache")),
        seconds=_seconds(fields.get("latency")),
        cache_written_tokens=_integer(fields.get("write")),
    )


def _request_failed(time: float, tag: str | None, message: str) -> LogEvent:
    return events.RequestFailed(time, tag, message.partition(" summary=")[2] or message)


def _tool(time: float, tag: str | None, message: str) -> LogEvent | None:
    # `tool NAME failed` is left out: Hermes logs the same failure again as `returned error`.
    if not (match := _TOOL.match(message)):
        return None
    error = None if match[2] == "completed" else message[match.end() :] or match[2]
    return events.ToolFinished(time, tag, match[1], _seconds(match[3]), _integer(match[4]), error)


def _turn_ended(time: float, tag: str | None, message: str) -> LogEvent:
    fields = _fields(message)
    reason = message.partition("reason=")[2].partition(" model=")[0]
    return events.TurnEnded(time, _session(fields, tag), reason, *_pair(fields.get("api_calls"), "/"))


def _switched(time: float, tag: str | None, message: str) -> LogEvent:
    before, _, after = message.partition(": ")[2].partition(" -> ")
    return events.ModelSwitched(time, tag, before.partition(" (")[0], after.partition(" (")[0])


def _steered(time: float, tag: str | None, message: str) -> LogEvent:
    return events.Steered(time, tag, message.partition(": ")[2])


def _triggered(time: float, tag: str | None, message: str) -> LogEvent | None:
    sizes, window = _TRIGGER.search(message), _WINDOW.search(message)
    if not sizes:
        return None
    window_tokens = _integer(window[1]) if window else None
    return events.CompactionTriggered(time, tag, _integer(sizes[1]), _integer(sizes[2]), window_tokens)


def _idle(time: float, tag: str | None, message: str) -> LogEvent:
    return events.CompactionTriggered(time, tag, _integer(message.partition("s, ")[2]), cause="idle")


def _started(time: float, tag: str | None, message: str) -> LogEvent:
    head, _, focus = message.partition(" focus=")
    fields = _fields(head)
    return events.CompactionStarted(
        time,
        _session(fields, tag),
        messages=_integer(fields.get("messages")),
        tokens=_integer(fields.get("tokens")),
        model=fields.get("model", ""),
        focus=None if focus in {"", "None"} else _unquote(focus),
    )


def _done(time: float, tag: str | None, message: str) -> LogEvent:
    fields = _fields(message)
    before, after = _pair(fields.get("messages"), "->")
    tokens = _integer(fields.get("rough_tokens") or fields.get("tokens"))
    return events.CompactionDone(time, tag, before, after, tokens, _session(fields, tag))


def _skipped(time: float, tag: str | None, message: str) -> LogEvent:
    signs = {"no progress": "no_progress", "cooldown": "cooldown", "repeated": "gave_up", "ineffective=": "gave_up"}
    cause = next((cause for sign, cause in signs.items() if sign in message), "other")
    return events.CompactionSkipped(time, _session(_fields(message), tag), cause, message)


def _summary_failed(time: float, tag: str | None, message: str) -> LogEvent:
    return events.SummaryFailed(time, tag, message.partition(": ")[2].partition(". Further summary attempts")[0])


def _summarizer(time: float, tag: str | None, message: str) -> LogEvent | None:
    if chosen := _SUMMARIZER.match(message):
        return events.SummarizerChosen(time, tag, chosen[1], chosen[2])
    if fell := re.match(_FALLBACK, message):
        return events.SummarizerFellBack(time, tag, message, fell[2], fell[1])
    return events.SummarizerFellBack(time, tag, message) if "falling back to" in message else None


def _engine_pass(time: float, tag: str | None, message: str) -> LogEvent:
    size, trigger = (_integer(message.partition(word)[2]) for word in (" at ", "(below "))
    return events.CompactionTriggered(time, tag, size, trigger, cause="engine")


def _timed_out(time: float, tag: str | None, message: str) -> LogEvent | None:
    if not (
        waited := re.search(
            r"total wait (\S+)|total ceiling after (\S+)|made no progress for (?!.*total wait)(\S+)", message
        )
    ):
        return None
    named = re.match(r"Session hygiene compression for session (\S+)", message)
    setting = f"{'hygiene' if named else 'context'}_{'total_ceiling' if waited[2] else 'timeout'}_seconds"
    return events.CompactionTimedOut(time, named[1] if named else tag, _seconds(waited[waited.lastindex or 0]), setting)


def _rules_file(time: float, tag: str | None, message: str) -> LogEvent | None:
    # Without a tag it would go to the session that logged last, and a prompt is built before its own has logged.
    found = tag and re.search(
        r"Context file (.+?) (?:blocked: (.+)|TRUNCATED: (\S+) chars exceeds limit of (\S+))", message
    )
    if not found:
        return None
    kept = (_integer(found[4]) or 0) * 9 // 10
    return events.RulesFileFault(time, tag, found[1], found[2] or "", _integer(found[3]) or 0, kept)


def _telemetry(time: float, tag: str | None, message: str) -> LogEvent | None:
    if not (fields := json_object(message.partition(": ")[2].partition("\n")[0])):
        return None
    named = fields.get("session_id")
    session_id = named if named and isinstance(named, str) else tag
    return events.CompactionTelemetry(time, session_id, fields, micro=message.startswith("micro"))


def _warm(time: float, tag: str | None, message: str) -> LogEvent:
    fields = _fields(message)
    tokens = (_integer(fields.get(key)) for key in ("prompt_tokens", "cached_tokens"))
    path, reason = fields.get("path", ""), fields.get("reason", "")
    return events.WarmCompaction(time, tag, path, reason, _seconds(fields.get("elapsed_s")), *tokens)


def _pruning_pass(time: float, tag: str | None, message: str) -> LogEvent:
    return events.PruningPass(time, tag, _integer(_fields(message).get("freed_tokens")) or 0)


_READERS: dict[str, Reader] = {
    "conversation turn: ": _turn_started,
    "API call #": _request,
    "API call failed": _request_failed,
    "Model switched in-place: ": _switched,
    "Delivered /steer ": _steered,
    "tool ": _tool,
    "Tool ": _tool,
    "Preflight compression": _triggered,
    "Pre-API compression": _triggered,
    "Idle compaction: ": _idle,
    "Engine-driven preflight": _engine_pass,
    "Context compression made no progress": _timed_out,
    "Context compression reached its total ceiling": _timed_out,
    "Session hygiene compression for session ": _timed_out,
    "context compression started": _started,
    "context compression done": _done,
    "Compression made no progress": _skipped,
    "compression skipped": _skipped,
    "Compression skipped": _skipped,
    "Skipping preflight compression": _skipped,
    "Failed to generate context summary": _summary_failed,
    "Auxiliary compression: ": _summarizer,
    "context compression attempt telemetry: ": _telemetry,
    "micro compaction telemetry: ": _telemetry,
    "pruning pass: ": _pruning_pass,
}
_PREFIX = re.compile("|".join(map(re.escape, _READERS)))
