"""Compares entries with each other, and with the references, one statement at a time.

A statement is a whole entry or one clause of it. A clause has lost its context, so it is held to more.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from ...display import one_line
from ...secrets.masking import mask_secrets
from ...values import Span
from ...yielding import yielding_to_ui
from ..clauses import asides_of, clauses_of, heading_end, phrases_of
from .cues import find_cues
from .flags import AdvisorFinding, Reference
from .pairs import ComparedText, PairVerdict, TermIndex, is_restated, judge_pair, sides
from .terms import ParsedText, Sort, read, term_keys

_PASSAGE_END = re.compile(r"\n(?![ \t]*[a-zа-я])")
_CONJUNCTION = re.compile(r" (?:and|but|und|aber|y|pero|et|mais|и|но) |和|但")
_JOINS_NEXT = re.compile(r" (?:with|and|mit|und|con|y|com|e|avec|et|и|с)(?= )")
_LEADS_IN = re.compile(r"\b(?:on|in|at|with|and|under|auf|mit|und|en|con|y|sur|avec|et|на|и) $")
_POINTS_BACK = re.compile(r"\W*(?:that|this|it|they|so|which|then|otherwise|more than that)\b")
_VERSION = re.compile(r" (\d+(?:[.,:-]\d+)*)")
_SPECIFIC = (Sort.NAME, Sort.NUMBER, Sort.LITERAL)
_WHOLE_CLAUSE = 4
"""The weight of shared terms from which one clause can be said to repeat another."""


@dataclass(frozen=True)
class Statement:
    """An entry, or one clause of it."""

    position: int
    part: Span | None
    reading: ParsedText
    """Its spans count from the start of the entry."""
    subject: frozenset[str]
    """The terms of the entry's heading, or else its first."""
    is_compound: bool = False
    """It is a whole entry of several clauses, each of which is a statement too."""


def statements_of(readings: Sequence[ParsedText]) -> list[Statement]:
    headings = Counter(reading.lower[: heading_end(reading.text)] for reading in readings)
    found = []
    for position, reading in enumerate(yielding_to_ui(readings)):
        end, clauses = heading_end(reading.text), clauses_of(reading.text)
        subject = frozenset([key for key, term in reading.terms.items() if term.span[0] < end] or [*reading.terms][:1])
        body = reading.part((end, len(reading.text))) if end else reading
        # A heading that several entries share says where they were filed, and not what they say.
        is_filing = headings[reading.lower[:end]] > (1 if body.weight >= 3 else 2)
        found.append(Statement(position, None, body if is_filing else reading, subject, len(clauses) > 1))
        if len(clauses) > 1:
            found += [Statement(position, clause, reading.part(clause), subject) for clause in clauses]
    return found


def judge_entries(readings: Sequence[ParsedText], statements: Sequence[Statement]) -> Iterator[PairVerdict]:
    counts = Counter(key for reading in readings for key in reading.terms)
    # A word that is all over the store, such as its owner's name, links nothing.
    common = {key for key, count in counts.items() if count >= max(5, 0.3 * len(readings))}
    statements = [replace(each, reading=each.reading.without(common)) for each in yielding_to_ui(statements)]
    index = TermIndex([each.reading for each in statements])
    near = (index.candidates(each.reading) for each in yielding_to_ui(statements))
    pairs = sorted({(min(a, b), max(a, b)) for a, others in enumerate(near) for b in others})
    verdicts = [
        found
        for a, b in yielding_to_ui(pairs)
        if statements[a].position != statements[b].position
        and (found := _judge(statements[a], statements[b], readings))
    ]
    conflicts = [verdict for verdict in verdicts if verdict.finding.kind == "contradiction"]
    rivals = Counter(position for verdict in conflicts for position in (verdict.position, verdict.finding.other))
    for verdict in verdicts:
        # Many entries of one pattern are a list, such as one for each room, rather than rival answers.
        if verdict.finding.kind != "contradiction" or max(rivals[verdict.position], rivals[verdict.finding.other]) < 3:
            yield verdict


def _judge(early: Statement, late: Statement, readings: Sequence[ParsedText]) -> PairVerdict | None:
    verdict = judge_pair(0, 1, *sides(early.reading, late.reading))
    if not verdict or verdict.finding.kind != "stale":
        verdict = _upgrade(early, late) or verdict
    if not verdict:
        return None
    ours, theirs = (late, early) if verdict.position else (early, late)
    found, (side, other) = verdict.finding, sides(ours.reading, theirs.reading)
    if (ours.part or theirs.part) and not _have_one_subject(ours, theirs, readings):
        return None
    if found.kind == "duplicate":
        is_sound = not (_has_own_fact(side, readings[theirs.position]) or _old_version(side, other)) and (
            not ours.part or (ours is late and side.shared_weight >= _WHOLE_CLAUSE and side.covered >= 0.75)
        )
        # What follows may make no sense without it.
        is_sound &= not (ours.part and _POINTS_BACK.match(readings[ours.position].lower, ours.part[1]))
    elif found.kind == "stale":
        needs_proof = ours.part or _is_dense(theirs) or _is_about_another(side, other)
        is_sound = not ours.is_compound and (not needs_proof or _names_the_change(side, other))
    else:
        is_close = side.shared_weight >= 2 and min(side.covered, other.covered) >= 0.5
        is_sound = not (ours.is_compound or theirs.is_compound) and (is_close or not (ours.part or theirs.part))
    if not is_sound:
        return None
    part = ours.part if found.kind == "duplicate" else _outdated_part(ours, side, other, readings[theirs.position])
    found = replace(found, other=theirs.position, part=part, other_part=theirs.part)
    # A whole entry goes before its clauses, which would otherwise leave scraps of it.
    return PairVerdict(ours.position, min(verdict.strength + 0.9 * ours.is_compound, 2.9), found)


def _is_dense(statement: Statement) -> bool:
    """Whether it is so long, or so far into its entry, that a "now" or a "new" in it may be about anything."""
    return statement.reading.weight > 12 or (statement.part is not None and statement.part[0] > 0)


def _upgrade(old: Statement, new: Statement) -> PairVerdict | None:
    """The verdict on "Fedora 41" beside "upgraded to Fedora 43", however little else the two share."""
    side, other = sides(old.reading, new.reading)
    if not new.reading.replacing or old.reading.replacing or not (version := _old_version(side, other)):
        return None
    if old.subject.isdisjoint(new.reading.terms) and other.opens_alone:
        return None
    reason = f"Another entry replaces it: that one says “{new.reading.quote(new.reading.replacing[0])}”."
    return PairVerdict(0, 1, AdvisorFinding("stale", reason, (version,), 1, new.reading.replacing))


def _old_version(old: ComparedText, new: ComparedText) -> Span | None:
    """A name and its number, where the other text gives that name another."""
    ours, theirs = _versions(old.reading), _versions(new.reading)
    return next((span for name, (number, span) in ours.items() if theirs.get(name, (number,))[0] != number), None)


def _versions(reading: ParsedText) -> dict[str, tuple[str, Span]]:
    found = {}
    for name, term in reading.terms.items():
        start, end = term.span
        number = _VERSION.match(reading.text, end)
        if number and (reading.text[start].isupper() or (term.sort is Sort.WORD and "." in number[1])):
            found[name] = (number[1], (start, number.end()))
    return found


def _have_one_subject(one: Statement, two: Statement, readings: Sequence[ParsedText]) -> bool:
    """Whether each entry has most of the other's heading, or the statements open alike."""
    entries = [readings[each.position] for each in (one, two)]
    named = [len(one.subject & entries[1].terms.keys()), len(two.subject & entries[0].terms.keys())]
    if all(heading_end(entry.text) for entry in entries):
        return named[0] == len(one.subject) or named[1] == len(two.subject)
    return any(named) or [*one.reading.terms][:1] == [*two.reading.terms][:1]


def _former(reading: ParsedText) -> set[str]:
    """The names, paths and figures that a text says it has done away with."""
    ends = [end for _, end in find_cues("former", reading.lower)]
    specific = {key: term for key, term in reading.terms.items() if term.sort in _SPECIFIC or term.group}
    return {key for key, term in specific.items() if any(0 <= term.span[0] - end <= 6 for end in ends)}


def _is_about_another(old: ComparedText, new: ComparedText) -> bool:
    """Whether the newer text says what changed, and the older does not have it: "runs GNOME", "now on Fedora 43"."""
    changed = _former(new.reading) or (set() if _versions(old.reading) else _versions(new.reading).keys())
    return bool(changed) and not changed & new.shared


def _names_the_change(old: ComparedText, new: ComparedText) -> bool:
    """Whether the newer text gives another value for this very statement, or names what it has done away with."""
    if _old_version(old, new) or old.own_groups("value") & new.own_groups("value") or _former(new.reading) & new.shared:
        return True
    if _is_about_another(old, new):
        return False
    is_close = old.shared_weight >= 2 and old.covered >= 0.5
    return is_close and any(old.own_of(sort) and new.own_of(sort) for sort in _SPECIFIC)


def _has_own_fact(copy: ComparedText, kept: ParsedText) -> bool:
    """Whether a supposed duplicate has a figure, a path or a whole phrase that the kept entry lacks."""
    reading = copy.reading
    own = {key: term for key, term in reading.terms.items() if key not in kept.terms}
    if any(term.sort is Sort.LITERAL or key[0].isdigit() for key, term in own.items()):
        return True
    clauses = clauses_of(reading.text)
    for start, end in clauses:
        terms = [(key in own, term.weight) for key, term in reading.terms.items() if start <= term.span[0] < end]
        if sum(weight for is_own, weight in terms if is_own) > sum(w for _, w in terms) * (0.5 if clauses[1:] else 0.7):
            return True
    if reading.script != kept.script:
        return False
    pieces = [[key for key, term in reading.terms.items() if a <= term.span[0] < b] for a, b in _pieces(reading.text)]
    new = [piece for piece in pieces if piece and all(key in own for key in piece)]
    weight = max((sum(own[key].weight for key in piece) for piece in new), default=0)
    # Where all the rest is word for word, even one more word is an addition and not a rewording.
    is_literal = sum(map(len, new)) == len(own)
    is_named = any(term.sort is Sort.NAME for term in own.values()) and any(
        term.sort is Sort.NAME for key, term in kept.terms.items() if key not in reading.terms
    )
    return weight >= (1 if is_literal else 2) or (is_named and len(own) <= 2)


def _pieces(text: str) -> Iterator[Span]:
    """The smallest parts of a text that can each hold a fact."""
    for clause in clauses_of(text):
        yield from asides_of(text, clause)
        for start, end in phrases_of(text, clause):
            cuts = [start, *(match.start() for match in _CONJUNCTION.finditer(text, start, end)), end]
            yield from pairwise(cuts)


def _outdated_part(old: Statement, side: ComparedText, other: ComparedText, newer: ParsedText) -> Span | None:
    """The least that has to go: the statement, or only the old value where other facts stand beside it."""
    text, version = old.reading.text, _old_version(side, other)
    clause = old.part or clauses_of(text)[0]
    own = [term for key, term in side.reading.terms.items() if key not in newer.terms and term.span[0] >= clause[0]]
    phrases = phrases_of(text, clause)
    if version is None:
        shared = [span for span in side.reading.spans(side.shared) if span[0] >= clause[0]]
        touched = [phrase for phrase in phrases if any(phrase[0] <= start < phrase[1] for start, _ in shared)]
        beside = [term for term in own if touched and not touched[0][0] <= term.span[0] < touched[-1][1]]
        return (touched[0][0], touched[-1][1]) if sum(term.weight for term in beside) >= 3 else old.part
    start, end = phrase = next((each for each in phrases if each[0] <= version[0] < each[1]), clause)
    beside = [term for term in own if not version[0] <= term.span[0] < version[1]]
    inside = [term for term in beside if start <= term.span[0] < end]
    # What follows an entry's opening words needs their subject: "Toolchain is GCC 12, installed in /opt".
    is_needed = start == 0 and len(phrases) > 1
    if not (is_needed or any(term.sort in _SPECIFIC or term.span[0] > version[1] for term in inside)):
        return phrase if len(inside) < len(beside) else old.part
    if joint := _JOINS_NEXT.match(text, version[1]):
        return version[0], joint.end()
    if lead := _LEADS_IN.search(text, start, version[0]):
        return lead.start(), version[1]
    # The name is the subject of what follows, so only its number goes.
    return text.rindex(" ", *version) + 1, version[1]


def judge_references(statements: Sequence[Statement], references: Sequence[Reference]) -> Iterator[PairVerdict]:
    index = TermIndex([each.reading for each in statements])
    known = {key for each in statements for key in each.reading.terms}
    for reference in references:
        for text in yielding_to_ui(_PASSAGE_END.split(reference.text)):
            # Skills run to megabytes, so most passages must be turned away cheaply.
            if len(text) < 8 or len(keys := term_keys(text) & known) < 3 or not index.could_cover(keys):
                continue
            passage = read(mask_secrets(text))
            for statement in (statements[at] for at in index.candidates(passage)):
                entry, other = sides(statement.reading, passage)
                is_enough = not statement.part or entry.shared_weight >= _WHOLE_CLAUSE
                if is_enough and is_restated(entry, other) and not _has_own_fact(entry, passage):
                    found = AdvisorFinding(
                        "duplicate",
                        f"{reference.name} already says this.",
                        entry.reading.spans(entry.shared),
                        source=reference.name,
                        quote=one_line(passage.text, 300),
                        part=statement.part,
                    )
                    yield PairVerdict(statement.position, entry.covered + 0.9 * statement.is_compound, found)
