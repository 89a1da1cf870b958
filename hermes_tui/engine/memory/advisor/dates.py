"""Finds the dates in an entry, however they are written."""

import calendar
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from functools import cache

from ...values import Span
from .cues import SPACED, UNSPACED


@dataclass(frozen=True, slots=True)
class Mention:
    """A date that an entry names."""

    span: Span
    last_day: date
    """Of a month, a week or a quarter, its end; of an ambiguous date, its later reading."""
    has_year: bool
    is_whole_year: bool


@cache
def _month_patterns() -> list[str]:
    return [
        "|".join(names) for names in zip(*(language.months.split() for language in (*SPACED, *UNSPACED)), strict=True)
    ]


@cache
def _forms() -> list[re.Pattern[str]]:
    """The patterns of a date, the most exact first."""
    name = rf"\b(?P<name>{'|'.join(_month_patterns())})\b\.?"
    year, day, month = r"(?P<year>20\d\d)(?!\d)", r"(?P<day>\d\d?)(?!\d)", r"(?P<month>\d\d?)(?!\d)"
    forms = (
        rf"{year}[-/.]{month}[-/.]{day}",
        rf"(?:{year} ?年 ?)?{month} ?月 ?(?:\d\d? ?[日号]? ?[-–~至到] ?(?!\d+ ?月))?{day} ?[日号]",
        rf"{day}\.{month}\.(?P<year>20\d\d|[23]\d)(?!\.?\d)",
        rf"(?P<either>\d\d?)[/-]{month}[/-]{year}",
        rf"{day}(?:st|nd|rd|th|\.|-?го)? (?:of |de )?{name}(?:,? (?:del? )?{year})?",
        rf"{name} (?:\d\d? ?[-–] ?)?{day}(?:st|nd|rd|th)?(?:,? {year})?",
        rf"{name},? (?:del? )?{year}",
        rf"{year}(?: ?年 ?|-){month}",
        rf"(?:kw|week|semana) ?(?P<week>\d\d?)(?:[/ ,]|of|de){{1,4}}{year}",
        rf"q(?P<quarter>[1-4])[ /]{year}",
        rf"{month}[/.]{year}",
        rf"{year}(?![-.:/]?\d)",
    )
    return [re.compile(rf"(?<![\da-z/_#])(?<!\d\.){form}") for form in forms]


def find_dates(lower: str, today: date) -> list[Mention]:
    if not any(map(str.isdigit, lower)):
        return []
    found: list[Mention] = []
    for mention in _mentions(lower, today):
        if all(mention.span[0] >= other.span[1] or mention.span[1] <= other.span[0] for other in found):
            found.append(mention)
    return found


def _mentions(lower: str, today: date) -> Iterator[Mention]:
    # One date such as 15/03/2026 shows how the others in its text are written.
    is_day_first = re.search(r"\b(?:1[3-9]|[23]\d)[/-]\d\d?[/-]20\d\d", lower)
    for form in _forms():
        for match in form.finditer(lower):
            parts = {key: value for key, value in match.groupdict().items() if value}
            if is_day_first and "either" in parts:
                parts["day"] = parts.pop("either")
            try:
                yield Mention(match.span(), _last_day(parts, today), "year" in parts, parts.keys() == {"year"})
            except ValueError:
                continue


def _last_day(parts: dict[str, str], today: date) -> date:
    year = 2000 + int(parts.get("year", today.year)) % 100
    if "week" in parts:
        return date.fromisocalendar(year, int(parts["week"]), 7)
    if "either" in parts:
        one, two = int(parts["either"]), int(parts["month"])
        return max(date(year, month, day) for month, day in ((one, two), (two, one)) if month <= 12)
    if "name" in parts:
        month = next(n for n, names in enumerate(_month_patterns(), 1) if re.fullmatch(names, parts["name"]))
    else:
        month = int(parts.get("month", 3 * int(parts.get("quarter", 4))))
    day = date(year, month, int(parts.get("day", 0)) or calendar.monthrange(year, month)[1])
    if "year" in parts:
        return day
    # With no year, the nearest such day is meant: in December, "by 10 January" is still to come.
    return min((day.replace(year=year + shift) for shift in (-1, 0, 1)), key=lambda near: abs(near - today))
