"""What can be told from one entry alone: a part of it has expired or reports on a task, or it says nothing."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date

from ...values import Span
from ..clauses import asides_of, clauses_of, heading_end, phrases_of
from .cues import cue_pattern, find_cues
from .dates import Mention, find_dates
from .flags import AdvisorFinding
from .languages.glossary import CLEAR_ABBREVIATIONS
from .terms import ParsedText, Sort, read

_CLEAR = frozenset(CLEAR_ABBREVIATIONS.split())
_DECORATION = " \t\n*_`#>|-–—=~•·.。()[]（）\"'?…"
_TIME_OR_RANGE = re.compile(
    r"\d:\d\d|\d ?[ap]m\b|\d ?(?:uhr|点)|(?<![\w-])\d\d?\.? ?(?:[-–]|al|по|to) ?\d\d?\.? [^\W\d]|[日号] ?[-–至到]"
)
_RANGE = re.compile(r" ?(?:[-–—~至到]|to|al|au|a) ?")
_MARKUP = re.compile(r"<!--[^>]*>|</?\w+>|\{\{[^}]*\}\}|```\w*|\[object object\]")
_PROMPT = re.compile(
    r"[_*]+[(（][^\n]+[)）][_*]+|[(（][^\n]*[?？][^\n]*[)）]|\(optional\)|\(if any\)|\[[^\W\d][^\n\],\d]+\]|<[\w ]+>"
)
"""What a template puts in place of a value: _(if any)_, (Hobbies?), [name] or <fill in>."""
_ABBREVIATION = re.compile(r"(?<![A-Za-z\d/_.+-])[A-Z]{2,3}(?![A-Za-z\d/_+-]| ?[(（\d])")
_PROCESS_ID = re.compile(
    r"(?:(?<![a-z])pid|process id|进程号|进程 ?id)[ :=#：为是]{0,3}\d{3,7}(?!\d)"
    r"|\bprocess \d{4,7}(?= is|[,.;)]|$)|\bproc_[\da-f]{8,}"
)
_RUNNING = re.compile(
    r"\b(?:listening|running|started|launched|kicked off|in the background|nohup|(?:logs?|output) (?:in|at|to)|port \d)"
    r"|日志|端口|启动|后台"
)
_GOES_ON = re.compile(r"(?:needs|check back|(?:(?:the )?user |i |we )?will)\b(?!.*\b(?:always|never|every|each)\b)")
"""How a clause opens that has no subject but the task or event before it."""
_BAN = re.compile(r"(?:so )?(?:do not|don't|cannot|can't)\b|不能|不要|不可|禁止|请勿")
_POINTS_BACK = re.compile(r"\b(?:it|them|then)\b|期间|届时")
_STATES_A_FACT = re.compile(r"\b(?:only|may|can|is|are|goes|go|ist|sind|es|son)\b|只|需|要|才")
_DESCRIBES = re.compile(
    r"(?: [\w-]+){1,2}:|(?: [\w-]+){1,3} (?:is|are|go|goes|must|should|lives?|ha(?:ve|s)|stays?|needs?)\b"
)
"""What follows a participle that is an adjective: "Fixed costs are", "Installed tools:"."""
_MENTIONS = re.compile(r"""(?:["“«`「']|\bwhat(?: is|'s| was) )$""")
_SHORT_DATE = re.compile(r"\d\d?[/.]\d\d?(?![\d/.])")
_STANDS_ALONE = 3
"""The weight of the terms in a text that is a fact by itself."""
_SURE = 2
_SURE_AMONG_FACTS = 3.5
"""One clause of a long entry needs more than a status word or two, and a little less if it opens with one."""


def judge_alone(reading: ParsedText, today: date) -> list[AdvisorFinding]:
    """The findings on an entry. Each names the part that should go, unless that is all of it."""
    if found := _leftover(reading):
        return [found]
    if obsolete := find_cues("obsolete", reading.lower[: heading_end(reading.text)]):
        return [_obsolete(reading, obsolete)]
    clauses = clauses_of(reading.text)
    # The heading speaks for the first clause: in "Upcoming: fair, 3 May" it is the only cue.
    spans = [(0, clauses[0][1]), *clauses[1:]]
    parts = [reading if len(clauses) == 1 else read(reading.text[start:end]) for start, end in spans]
    verdicts = [
        _judge_clause(part, today, among_facts=bool(index) or len(parts) > 2) for index, part in enumerate(parts)
    ]
    if not any(verdicts):
        return [*filter(None, [_report(reading, parts, today) or _vague(reading)])]
    findings = [_moved(found, start) for found, (start, _) in zip(verdicts, spans, strict=True) if found]
    lead = findings[0]
    follows = [bool(found) or _belongs_to(lead, part, today) for found, part in zip(verdicts, parts, strict=True)]
    if all(follows) and (verdicts[0] or _belongs_to(lead, parts[0], today)) and len(clauses) > 1:
        return [replace(lead, spans=tuple(span for found in findings for span in found.spans))]
    flagged = [clause for clause, found in zip(clauses, verdicts, strict=True) if found]
    narrowed = (_narrowed(reading, clause, found) for clause, found in zip(flagged, findings, strict=True))
    wholes = (*clauses, *spans) if len(clauses) == 1 else ()
    return [replace(found, part=None) if found.part in wholes else found for found in narrowed]


def _judge_clause(clause: ParsedText, today: date, *, among_facts: bool) -> AdvisorFinding | None:
    if process := _PROCESS_ID.search(clause.lower):
        spans = (*(match.span() for match in _RUNNING.finditer(clause.lower) if "port" not in match[0]), process.span())
        reason = f"A process id does not outlast a restart: “{clause.quote(process.span())}”."
        return AdvisorFinding("task_note", reason, spans)
    score, spans = _task_score(clause, today)
    leads = bool(spans) and spans[0][0] <= max(heading_end(clause.text) - 1, 0)
    is_rule = among_facts and find_cues("lasting", clause.lower)
    if not is_rule and score >= (_SURE_AMONG_FACTS - leads if among_facts else _SURE):
        return _task_note(clause, spans)
    return _expired(clause, today)


def _report(reading: ParsedText, parts: Sequence[ParsedText], today: date) -> AdvisorFinding | None:
    """A task note that shows only as a whole: no clause is enough, but most have a sign of it."""
    if len(parts) < 2:
        return None
    score, spans = _task_score(reading, today)
    signs = [_task_score(part, today)[0] > 0 for part in parts]
    is_report = score >= _SURE and (all(signs) or (len(parts) == 2 and reading.weight <= 9 and score >= _SURE + 1))
    return _task_note(reading, spans) if is_report else None


def _belongs_to(lead: AdvisorFinding, clause: ParsedText, today: date) -> bool:
    """Whether a clause only goes on about a flagged one, and is no fact by itself."""
    if _GOES_ON.match(clause.lower) and clause.weight <= _STANDS_ALONE + 2:
        return True
    if lead.kind == "stale" and clause.weight <= _STANDS_ALONE and _POINTS_BACK.search(clause.lower):
        return True
    if lead.kind == "stale" and _is_bare_ban(clause):
        return True
    if find_cues("lasting", clause.lower):
        return False
    if lead.kind != "task_note":
        return clause.weight < _SURE and not clause.negated
    score = _task_score(clause, today)[0]
    if score >= _SURE or (score > 0 and find_cues("moment", clause.lower)):
        return True
    if clause.negated:
        return False
    is_brief = clause.weight <= _STANDS_ALONE + 1 and not _STATES_A_FACT.search(clause.lower)
    has_sign = score > 0 or find_cues("work_item", clause.lower)
    return bool((has_sign and is_brief) or _RUNNING.match(clause.lower))


def _is_bare_ban(part: ParsedText) -> bool:
    """Whether it is like the end of "Freeze until May; do not deploy", which alone would forbid it for good."""
    return bool(_BAN.match(part.lower)) and part.weight <= _SURE


def _moved(found: AdvisorFinding, by: int) -> AdvisorFinding:
    return replace(found, spans=tuple((start + by, end + by) for start, end in found.spans))


def _narrowed(reading: ParsedText, clause: Span, found: AdvisorFinding) -> AdvisorFinding:
    """The finding with its part: the clause, less what stands beside the evidence as a fact by itself."""
    first, last = min(start for start, _ in found.spans), max(end for _, end in found.spans)
    if aside := next((a for a in asides_of(reading.text, clause) if a[0] <= first and last <= a[1]), None):
        rest = read(reading.text[: aside[0]] + reading.text[aside[1] : clause[1]])
        return replace(found, part=aside if rest.weight >= _STANDS_ALONE else clause)
    phrases = phrases_of(reading.text, clause)
    before, after = [p for p in phrases if p[1] <= first], [p for p in phrases[1:] if p[0] >= last]
    rules = [p for p in after if find_cues("lasting", reading.lower[slice(*p)])]
    rules = [p for p in rules if found.kind != "stale" or not _is_bare_ban(read(reading.quote(p)))]
    keeps_start = before and read(reading.text[clause[0] : before[-1][1]]).weight > _STANDS_ALONE + 1
    is_run = found.kind == "task_note" and _RUNNING.search(reading.lower, clause[0], first)
    start = phrases[len(before)][0] if keeps_start and not is_run else clause[0]
    # A heading such as "TODO:" must not pass to the facts that stay.
    start = 0 if found.kind == "task_note" and first < clause[0] else start
    end = phrases[phrases.index(rules[0]) - 1][1] if rules else clause[1]
    return replace(found, part=(start, end))


def _quoted(reading: ParsedText, spans: Iterable[Span]) -> str:
    return ", ".join(list(dict.fromkeys(f"“{reading.quote(span)}”" for span in sorted(spans)))[:3])


def _obsolete(reading: ParsedText, cues: tuple[Span, ...]) -> AdvisorFinding:
    return AdvisorFinding("stale", f"It says that it is out of date: {_quoted(reading, cues)}.", cues)


def _expired(reading: ParsedText, today: date) -> AdvisorFinding | None:
    """A past date expires a clause only if it is a deadline, or the day of something that passes."""
    lower = reading.lower
    if obsolete := find_cues("obsolete", lower):
        return _obsolete(reading, obsolete)
    dates = find_dates(lower, today)
    dates = [mention for mention in dates if mention.has_year] or dates
    last = max(dates, key=lambda mention: mention.last_day, default=None)
    if last is None or last.last_day >= today:
        return None
    start, end = last.span
    deadlines = [cue for cue in find_cues("deadline", lower) if start - 30 <= cue[1] and cue[0] <= end + 8]
    ranges = ((one.span[1], start) for one in dates if _RANGE.fullmatch(lower, one.span[1], start))
    deadlines += [gap for gap in ranges if gap[0] < gap[1]]
    passing, is_rule = find_cues("passing", lower), find_cues("lasting", lower)
    if _is_day_of_record(reading, last, deadlines):
        return None
    historical = [cue for cue in find_cues("historical", lower) if cue[0] < end + 20]
    if historical and not (deadlines and (passing or deadlines[0][0] < historical[0][0])):
        return None
    if not last.has_year or last.is_whole_year:
        is_over = bool(deadlines or (passing and not last.is_whole_year)) and not is_rule
    else:
        is_event = (passing or _TIME_OR_RANGE.search(lower)) and not any(cue[0] < start for cue in is_rule)
        is_over = bool(deadlines or (is_event and not reading.replacing))
    if not is_over:
        return None
    guess = "" if last.has_year else f", if it means {last.last_day.year}"
    return AdvisorFinding(
        "stale", f"Its date has passed{guess}: “{reading.quote(last.span)}”.", (*deadlines, *passing, last.span)
    )


def _is_day_of_record(reading: ParsedText, mention: Mention, deadlines: Sequence[Span]) -> bool:
    """Whether the date says when a thing was agreed or noted, as in "Receipts (June 2026): …"."""
    start, end = mention.span
    if any(0 <= start - cue[1] <= 5 or 0 <= cue[0] - end <= 1 for cue in deadlines):
        return False
    is_stamp = end <= heading_end(reading.text) and not find_cues("passing", reading.lower[: heading_end(reading.text)])
    is_agreed = any(start - 30 <= cue[1] and cue[0] <= end + 12 for cue in find_cues("agreed", reading.lower))
    return is_agreed or (is_stamp and not _TIME_OR_RANGE.search(reading.lower, end))


def _task_score(reading: ParsedText, today: date) -> tuple[float, tuple[Span, ...]]:
    """How much the text reads like a report on a task, and the words that make it so."""
    lower = reading.lower
    progress, done, moment = (tuple(_outside_quotes(lower, name)) for name in ("progress", "done", "moment"))
    asides = asides_of(lower, (0, len(lower)))
    done = tuple(span for span in done if not any(a < span[0] < b for a, b in asides))
    # In "built-in" or "pre-installed" the participle is an adjective.
    done = tuple(
        (start, end) for start, end in done if not re.search("[a-z]-$", lower[:start]) and lower[end : end + 1] != "-"
    )
    match = cue_pattern("past_opening").match(lower)
    if not match and done and done[0][0] == 0 and _DESCRIBES.match(lower, done[0][1]):
        done = done[1:]
    opening = (match.span(),) if match else tuple(span for span in done if span[0] == 0)
    if not (progress or done or moment or opening):
        return 0, ()
    items, dates = find_cues("work_item", lower), find_dates(lower, today)
    recent = [each for each in dates if not each.is_whole_year and 0 <= (today - each.last_day).days <= 300]
    is_dated = bool(_SHORT_DATE.match(lower)) or any(not _is_day_of_record(reading, each, ()) for each in recent)
    score = 2 * bool(progress) + 1.5 * bool(moment) + min(len({*done, *opening}), 2) + bool(items)
    score += bool(opening) + is_dated * bool(done or opening)
    score -= (1.5 if moment or items or is_dated else 2.5) * min(len(find_cues("lasting", lower)), 2)
    if not (progress or moment):
        is_biography = any(mention.has_year for mention in dates) and not is_dated
        score -= 1.5 * bool(reading.replacing and not items) + is_biography
        score -= 0.5 * bool(not opening and find_cues("historical", lower))
        # Participles alone describe a routine as often as a deed: "drafted on Tuesday, sent on Thursday".
        score -= 0.5 * (not (opening or items or is_dated) and len(lower.split()) > 10)
    elif len(spans := {*progress, *done, *moment, *opening, *items}) == 1 and min(spans)[0] > heading_end(reading.text):
        score -= 0.5 * (reading.weight > 7)
    return score, tuple(sorted({*progress, *done, *moment, *opening, *items}))


def _outside_quotes(lower: str, name: str) -> Iterator[Span]:
    """The cues of one kind, but for those that are only spoken of, as in: never say "done", or say what is done."""
    return (span for span in find_cues(name, lower) if not _MENTIONS.search(lower, max(0, span[0] - 12), span[0]))


def _task_note(reading: ParsedText, spans: tuple[Span, ...]) -> AdvisorFinding:
    is_finished = find_cues("done", reading.lower) and not find_cues("progress", reading.lower)
    what = "finished work" if is_finished else "the state of one task"
    return AdvisorFinding("task_note", f"It records {what}, not a lasting fact: {_quoted(reading, spans)}.", spans)


def _is_template_line(reading: ParsedText) -> bool:
    value = reading.lower[heading_end(reading.text) :].strip()
    is_concrete = any(term.sort is Sort.LITERAL or key[0].isdigit() for key, term in reading.terms.items())
    is_pattern = "<" in reading.text[: heading_end(reading.text)]
    return not is_pattern and bool(_PROMPT.fullmatch(value) or (find_cues("template", value) and not is_concrete))


def _leftover(reading: ParsedText) -> AdvisorFinding | None:
    whole = ((0, len(reading.text)),)
    bare = _MARKUP.sub("", reading.lower).strip(_DECORATION)
    label, colon, value = bare.replace("：", ":").rpartition(":")
    value = value.strip(_DECORATION)
    if not any(map(str.isalnum, bare)) or cue_pattern("leftover").fullmatch(bare):
        return AdvisorFinding("vague", "It has no content, and looks left over from an import.", whole)
    if _is_template_line(reading):
        return AdvisorFinding("vague", "It is a line of a template that was never filled in.", whole)
    is_placeholder = cue_pattern("leftover").fullmatch(value) and value not in ("none", "test", "无", "ninguno")
    if (
        colon
        and len(label) < 60
        and len(clauses_of(reading.text)) == 1
        and "<" not in reading.text.rpartition(":")[0]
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
