"""How two statements relate: one repeats the other, replaces it, or conflicts with it."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from .cues import find_cues
from .flags import AdvisorFinding
from .terms import ParsedText, Sort

_MOST_POSTINGS = 60
_MOST_CANDIDATES = 8
_ONLY = re.compile(r"\b(?:only|nur|s[oó]lo|só|apenas|seulement|только)\b|只|仅")
_LISTED = re.compile(r"(?:\b(?:and|und|y|e|et|и) |[和、])$")


class TermIndex:
    """Names the few texts worth comparing with one, which keeps the work linear in their number."""

    def __init__(self, readings: Sequence[ParsedText]) -> None:
        self._postings: dict[str, list[int]] = defaultdict(list)
        self._sizes = [len(reading.terms) for reading in readings]
        for position, reading in enumerate(readings):
            for key in reading.terms:
                self._postings[key].append(position)

    def could_cover(self, keys: set[str]) -> bool:
        """Whether the keys include most of the terms of any one text."""
        shared = Counter(position for key in keys for position in self._postings[key][:_MOST_POSTINGS])
        return any(count >= 3 and count >= 0.6 * self._sizes[position] for position, count in shared.items())

    def candidates(self, reading: ParsedText) -> list[int]:
        rarest = sorted((self._postings[key] for key in reading.terms if key in self._postings), key=len)
        shared: Counter[int] = Counter()
        for rank, positions in enumerate(rarest):
            if rank < 2 or len(positions) <= _MOST_POSTINGS:
                shared.update(positions[:_MOST_POSTINGS])
        return [position for position, _ in shared.most_common(_MOST_CANDIDATES)]


@dataclass(frozen=True)
class ComparedText:
    """One text, seen against another."""

    reading: ParsedText
    shared: set[str]

    @cached_property
    def own(self) -> set[str]:
        return self.reading.terms.keys() - self.shared

    @cached_property
    def shared_weight(self) -> float:
        return sum(self.reading.terms[key].weight for key in self.shared)

    @property
    def covered(self) -> float:
        return self.shared_weight / self.reading.weight

    def own_of(self, *sorts: Sort) -> set[str]:
        return {key for key in self.own if self.reading.terms[key].sort in sorts}

    def own_groups(self, prefix: str) -> set[str]:
        return {group for key in self.own if (group := self.reading.terms[key].group).startswith(prefix)}

    @property
    def opens_alone(self) -> bool:
        """Whether the other text lacks its first word, which usually names the subject."""
        return next(iter(self.reading.terms)) in self.own


@dataclass(frozen=True)
class PairVerdict:
    """A finding on the entry at `position`, from comparing it with another text."""

    position: int
    strength: float
    finding: AdvisorFinding


def sides(one: ParsedText, two: ParsedText) -> tuple[ComparedText, ComparedText]:
    shared = one.terms.keys() & two.terms.keys()
    return ComparedText(one, shared), ComparedText(two, shared)


def judge_pair(first: int, second: int, early: ComparedText, late: ComparedText) -> PairVerdict | None:
    strength = early.covered + late.covered
    if strength < 0.25 or early.own_groups("subject") & late.own_groups("subject"):
        return None
    if _are_numbered_apart(early.reading, late.reading):
        return None
    for old, new, position, other in ((early, late, first, second), (late, early, second, first)):
        if _replaces(new, old):
            cue = new.reading.replacing[0]
            reason = f"Another entry replaces it: that one says “{new.reading.quote(cue)}”."
            evidence = (*new.reading.replacing, *new.reading.spans(new.shared))
            return PairVerdict(
                position, strength, AdvisorFinding("stale", reason, old.reading.spans(old.shared), other, evidence)
            )
    if clash := _clash(early, late):
        if not _is_same_question(early, late, clash):
            return None
        spans, other_spans = early.reading.spans(clash), late.reading.spans(clash)
        here, there = early.reading.quote(spans[0]), late.reading.quote(other_spans[0])
        reason = f"It says “{here}” where another entry says “{there}”."
        if clash <= early.shared:
            reason = f"It disagrees with another entry about “{here}”."
        return PairVerdict(first, strength, AdvisorFinding("contradiction", reason, spans, second, other_spans))
    is_early_smaller = early.covered >= 0.75 and early.covered > late.covered + 0.2
    copy, kept, position, other = (early, late, first, second) if is_early_smaller else (late, early, second, first)
    if not _repeats(copy, kept):
        return None
    reason = "Another entry already says this." if copy.own else "Another entry says all of this."
    finding = AdvisorFinding(
        "duplicate", reason, copy.reading.spans(copy.shared), other, kept.reading.spans(kept.shared)
    )
    return PairVerdict(position, strength, finding)


def _are_numbered_apart(one: ParsedText, two: ParsedText) -> bool:
    """Whether a number tells their subjects apart.

    Room 1 has 4 beds and room 2 has 6: the first number names the subject.
    """
    numbers = [[key for key in reading.terms if key[0].isdigit()] for reading in (one, two)]
    if not all(
        len(keys) > 1 and keys[0] in list(reading.terms)[:2] for keys, reading in zip(numbers, (one, two), strict=True)
    ):
        return False
    return numbers[0][0] != numbers[1][0] and numbers[0][1:] != numbers[1][1:]


def is_restated(entry: ComparedText, passage: ComparedText) -> bool:
    """Whether a passage says all that the entry does.

    Stricter than between entries: among thousands of passages, a loose match is bound to turn up.
    """
    is_whole = entry.shared_weight >= 3 and entry.covered >= 0.75 and passage.covered >= 0.3
    return is_whole and not entry.own_of(Sort.NUMBER, Sort.LITERAL) and not _clash(entry, passage)


def _replaces(new: ComparedText, old: ComparedText) -> bool:
    if not new.reading.replacing or old.reading.replacing or new.covered < 0.15 or not new.own:
        return False
    if old.shared_weight >= 2 and old.covered >= 0.4 and new.covered >= 0.25:
        return True
    if not (old.opens_alone or new.opens_alone) and old.covered >= 0.25:
        return True
    ends = [end for _, end in find_cues("former", new.reading.lower)]
    named = [new.reading.terms[key] for key in new.shared]
    is_named_former = any(0 <= term.span[0] - end <= 6 for term in named for end in ends)
    is_specific = any(term.sort in (Sort.NAME, Sort.LITERAL) for term in named) or old.shared_weight >= 2
    return is_named_former and is_specific and old.covered >= 0.2


def _clash(one: ComparedText, two: ComparedText) -> set[str]:
    """The terms on which the two cannot both be right, if they are about the same thing."""
    if groups := one.own_groups("value") & two.own_groups("value"):
        return {key for side in (one, two) for key in side.own if side.reading.terms[key].group in groups}
    for sort in (Sort.NUMBER, Sort.LITERAL):
        if one.own_of(sort) and two.own_of(sort):
            return one.own_of(sort) | two.own_of(sort)
    if bool(one.reading.negated) != bool(two.reading.negated):
        denied = (one.reading.negated | two.reading.negated) & one.shared
        if denied and min(one.covered, two.covered) >= 0.5:
            return set(denied)
    return _swapped(one, two)


def _swapped(one: ComparedText, two: ComparedText) -> set[str]:
    """The terms that differ, where the two are one sentence with a name or two exchanged."""
    if not (one.own and two.own) or one.reading.script != two.reading.script:
        return set()
    orders = [[key for key in side.reading.terms if key in side.shared] for side in (one, two)]
    if orders[0] != orders[1] or max(side.reading.weight - side.shared_weight for side in (one, two)) > 2:
        return set()
    # Ideographs are paired without regard to words, so a pair that only adds to the other is the same word.
    letters = sorted((set("".join(side.own)) for side in (one, two)), key=len)
    if one.reading.script == "han" and letters[0] < letters[1]:
        return set()
    if one.opens_alone and two.opens_alone and len(one.own) != len(two.own):
        return set()
    # Two lists that end differently are both true: "tea and jazz", "tea and walks".
    if any(_LISTED.search(side.reading.lower, 0, min(side.reading.spans(side.own))[0]) for side in (one, two)):
        return set()
    places = [
        {sum(side.reading.terms[key].span < side.reading.terms[own].span for key in side.shared) for own in side.own}
        for side in (one, two)
    ]
    is_named = all(side.own_of(Sort.NAME) for side in (one, two))
    # With the same figures on both sides, another word in mid-sentence is only another wording.
    if not is_named and places[0] != {len(one.shared)} and any(key[0].isdigit() for key in one.shared):
        return set()
    return one.own | two.own if places[0] == places[1] and len(places[0]) == 1 else set()


def _is_same_question(one: ComparedText, two: ComparedText, clash: set[str]) -> bool:
    if _have_own_subjects(one, two, clash):
        return False
    # "Never apply it locally" leaves room for "apply it only from CI".
    for denying, other in ((one, two), (two, one)):
        if (
            clash <= denying.reading.negated
            and denying.reading.negated & denying.own
            and _ONLY.search(other.reading.lower)
        ):
            return False
    least, most = sorted(sum(side.reading.terms[key].weight for key in side.own - clash) for side in (one, two))
    if most > 2 and all(side.own_of(Sort.NAME, Sort.LITERAL) - clash for side in (one, two)):
        return False
    shared = one.shared_weight
    if shared < 2:
        is_choice = bool(one.own_groups("value") & two.own_groups("value"))
        is_figure = most <= 1 and not (one.opens_alone or two.opens_alone) and all(key[0].isdigit() for key in clash)
        return shared >= 1 and least == 0 and most <= 2 and (is_choice or is_figure)
    return shared / (shared + least) >= 0.6 and shared / (shared + most) >= 0.35


def _have_own_subjects(one: ComparedText, two: ComparedText, clash: set[str]) -> bool:
    """Whether each is about someone or something else. Mia swims on Monday and Leo swims on Friday: both are true."""
    if not (one.opens_alone and two.opens_alone):
        return False
    openers = [next(iter(side.reading.terms.items())) for side in (one, two)]
    answers = [
        term for key, term in openers if key in clash and (term.group.startswith("value") or term.sort is Sort.NUMBER)
    ]
    return not answers and not all(term.sort is Sort.MEANING for _, term in openers)


def _repeats(copy: ComparedText, kept: ComparedText) -> bool:
    if not copy.own:
        return copy.shared_weight >= 2 or not kept.own
    if copy.own_of(Sort.NUMBER, Sort.LITERAL) and copy.covered < 0.7:
        return False
    if copy.reading.script != kept.reading.script:
        least, most = sorted((copy.covered, kept.covered))
        return copy.shared_weight >= 2 and most >= 0.5 and (least >= 0.25 or copy.shared_weight >= 4)
    if copy.shared_weight < 3:
        return copy.shared_weight >= 2 and copy.covered >= 0.5 and copy.covered + kept.covered >= 0.9
    return copy.covered >= 0.5 or (copy.covered >= 0.37 and copy.covered + kept.covered >= 0.78)
