"""What can be told from one entry alone: it has expired, it reports on a task, or it says nothing."""

import re
from collections.abc import Iterable
from datetime import date

from ...values import Span
from .cues import cue_pattern, find_cues
from .dates import Mention, find_dates
from .flags import AdvisorFinding
from .languages.glossary import CLEAR_ABBREVIATIONS
from .terms import ParsedText, Sort

_CLEAR = frozenset(CLEAR_ABBREVIATIONS.split())
_DECORATION = " \t\n*_`#>|-–—=~•·.。()[]（）\"'?…"
_TIME_OR_RANGE = re.compile(
    r"\d:\d\d|\d ?[ap]m\b|\d ?(?:uhr|点)|\b\d\d?\.? ?(?:[-–]|al|по|to) ?\d\d?\.? [^\W\d]|[日号] ?[-–至到]"
)
_MARKUP = re.compile(r"<!--[^>]*>|</?\w+>|\{\{[^}]*\}\}|```\w*|\[object object\]")
_ABBREVIATION = re.compile(r"(?<![A-Za-z\d/_.+-])[A-Z]{2,3}(?![A-Za-z\d/_+-]| ?[(（\d])")


def judge_alone(reading: ParsedText, today: date) -> AdvisorFinding | None:
    dates = find_dates(reading.lower, today)
    return _leftover(reading) or _task_note(reading, dates, today) or _expired(reading, dates, today) or _vague(reading)


def _quoted(reading: ParsedText, spans: Iterable[Span]) -> str:
    return ", ".join(list(dict.fromkeys(f"“{reading.quote(span)}”" for span in sorted(spans)))[:3])


def _expired(reading: ParsedText, dates: list[Mention], today: date) -> AdvisorFinding | None:
    lower = reading.lower
    if obsolete := find_cues("obsolete", lower):
        return AdvisorFinding("stale", f"It says that it is out of date: {_quoted(reading, obsolete)}.", obsolete)
    dates = [mention for mention in dates if mention.has_year] or dates
    last = max(dates, key=lambda mention: mention.last_day, default=None)
    if last is None or last.last_day >= today:
        return None
    start, end = last.span
    deadlines = [cue for cue in find_cues("deadline", lower) if start - 30 <= cue[1] and cue[0] <= end + 8]
    passing = find_cues("passing", lower)
    historical = [cue for cue in find_cues("historical", lower) if cue[0] < end + 20]
    if historical and not (deadlines and (passing or deadlines[0][0] < historical[0][0])):
        return None
    if not last.has_year or last.is_whole_year:
        is_over = bool(deadlines or (passing and not last.is_whole_year)) and not find_cues("lasting", lower)
    else:
        # An old date with nothing else to go on is history. A recent one was probably still to come when it was noted.
        is_event = (
            passing or _TIME_OR_RANGE.search(lower) or (_is_recent(last, today) and not find_cues("lasting", lower))
        )
        is_over = bool(deadlines or (is_event and not reading.replacing))
    if not is_over:
        return None
    guess = "" if last.has_year else f", if it means {last.last_day.year}"
    return AdvisorFinding(
        "stale", f"Its date has passed{guess}: “{reading.quote(last.span)}”.", (*deadlines, *passing, last.span)
    )


def _is_recent(mention: Mention, today: date) -> bool:
    return mention.has_year and (today - mention.last_day).days <= 300


def _task_note(reading: ParsedText, dates: list[Mention], today: date) -> AdvisorFinding | None:
    lower = reading.lower
    progress, done, moment = (find_cues(name, lower) for name in ("progress", "done", "moment"))
    match = cue_pattern("past_opening").match(lower)
    opening = (match.span(),) if match else tuple(span for span in done if span[0] == 0)
    if not (progress or done or moment or opening):
        return None
    items = find_cues("work_item", lower)
    is_dated = any(not mention.is_whole_year and _is_recent(mention, today) for mention in dates)
    score = 2 * bool(progress) + 1.5 * bool(moment) + min(len({*done, *opening}), 2) + bool(items)
    score += bool(opening) + is_dated * bool(done or opening)
    score -= 1.5 * bool(find_cues("lasting", lower))
    if not (progress or moment):
        is_biography = any(mention.has_year for mention in dates) and not is_dated
        score -= 1.5 * bool(reading.replacing and not items) + is_biography
        score -= 0.5 * bool(not opening and find_cues("historical", lower))
    if score < 2:
        return None
    spans = tuple(sorted({*progress, *done, *moment, *opening, *items}))
    what = "the state of one task" if progress or not (done or opening) else "finished work"
    return AdvisorFinding("task_note", f"It records {what}, not a lasting fact: {_quoted(reading, spans)}.", spans)


def _leftover(reading: ParsedText) -> AdvisorFinding | None:
    whole = ((0, len(reading.text)),)
    bare = _MARKUP.sub("", reading.lower).strip(_DECORATION)
    label, colon, value = bare.replace("：", ":").rpartition(":")
    value = value.strip(_DECORATION)
    if not any(map(str.isalnum, bare)) or cue_pattern("leftover").fullmatch(bare):
        return AdvisorFinding("vague", "It has no content, and looks left over from an import.", whole)
    is_placeholder = cue_pattern("leftover").fullmatch(value) and value not in ("none", "test", "无", "ninguno")
    if (
        colon
        and len(label) < 60
        and ":" not in label[-2:]
        and (not value or is_placeholder)
        and "****" not in reading.text
    ):
        return AdvisorFinding("vague", "It is a label with no value.", whole)
    is_heading = re.fullmatch(
        r"#{1,6} [^\n:：]{1,40}|\*\*[^\n*:：]{1,30}\*\*|[=-]{2,}[^\n]{1,40}[=-]{2,}|[\[【][^\n]{1,30}[\]】]",
        reading.text,
    )
    rows = [row for row in reading.text.splitlines() if any(map(str.isalnum, row))]
    is_outline = len(rows) > 1 and all(re.fullmatch(r"#{1,6} .{1,30}", row) for row in rows)
    if is_outline or (is_heading and reading.weight <= 4):
        return AdvisorFinding("vague", "It is a heading with nothing under it.", whole)
    return None


def _vague(reading: ParsedText) -> AdvisorFinding | None:
    hedges = find_cues("hedge", reading.lower)
    rest = [
        term for term in reading.terms.values() if not any(a < term.span[1] and term.span[0] < b for a, b in hedges)
    ]
    weight = sum(term.weight for term in rest)
    is_concrete = any(term.sort in (Sort.NUMBER, Sort.LITERAL) or term.group.startswith("value") for term in rest)
    if hedges and not is_concrete and weight <= min(2 * len(hedges), 5) + 0.5 * (reading.script == "han"):
        return AdvisorFinding("vague", f"It gives the model nothing to act on: {_quoted(reading, hedges)}.", hedges)
    is_sentence = len(reading.text.split()) > 5 or reading.weight > 5 or re.search("[:：=]", reading.text)
    unclear = tuple(match.span() for match in _ABBREVIATION.finditer(reading.text) if match[0].lower() not in _CLEAR)
    is_bare_label = len(reading.terms) >= len(reading.text.split())
    unclear = tuple(span for span in unclear if is_bare_label or span[1] - span[0] == 2)
    if unclear and not is_sentence and not (reading.text.isascii() and reading.text.isupper()):
        return AdvisorFinding("vague", f"A model has to guess what {_quoted(reading, unclear)} stands for.", unclear)
    return None
