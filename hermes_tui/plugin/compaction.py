"""The course of one compaction: the built-in compressor, with the plugin's steps around it."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from .attempt import PendingCompaction
from .host import Row
from .host import compressor as host_compressor
from .runtime import Plugin, safely

R = TypeVar("R")


def compact(plugin: Plugin, attempt: PendingCompaction, built_in: Callable[[list[Row]], list[Row]]) -> list[Row]:
    """Run one compaction through the plugin's steps.

    Returns `attempt.messages` itself if nothing is to change. Only the built-in compressor's errors escape.
    """
    notify(plugin.before_compaction, attempt)
    result = attempt.messages
    try:
        result = _handled(plugin, attempt) or _summarized(plugin, attempt, built_in)
        if result is not attempt.messages:
            result = _through(plugin.finishers, attempt, result)
        # A finisher may have put back all that a preparer took out.
        result = attempt.messages if result == attempt.messages else result
    except BaseException as error:
        attempt.raised, attempt.reason = True, type(error).__name__
        raise
    finally:
        notify(plugin.after_attempt, attempt, result)
    return result


def notify(listeners: Sequence[Callable[..., None]], *news: Any) -> None:
    for listener in listeners:
        safely(_name(listener), listener, *news)


def first_answer(steps: Sequence[Callable[..., R | None]], *question: Any) -> R | None:
    return next((answer for step in steps if (answer := safely(_name(step), step, *question))), None)


def _handled(plugin: Plugin, attempt: PendingCompaction) -> list[Row] | None:
    rows = first_answer(plugin.handlers, attempt)
    if rows is None or rows == attempt.messages:
        return rows and attempt.messages
    rows = [dict(row) for row in rows]
    host_compressor.note_own_compaction(attempt.engine, rows, attempt.context_tokens)
    return rows


def _summarized(plugin: Plugin, attempt: PendingCompaction, built_in: Callable[[list[Row]], list[Row]]) -> list[Row]:
    given = _through(plugin.preparers, attempt, attempt.messages)
    result = built_in(given)
    if host_compressor.was_aborted(attempt.engine) or result == attempt.messages:
        return attempt.messages
    return result


def _through(
    steps: Sequence[Callable[[PendingCompaction, list[Row]], list[Row]]], attempt: PendingCompaction, rows: list[Row]
) -> list[Row]:
    for step in steps:
        rows = safely(_name(step), step, attempt, rows) or rows
    return rows


def _name(step: object) -> str:
    return str(getattr(getattr(step, "func", step), "__qualname__", "a step"))
