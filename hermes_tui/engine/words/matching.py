"""Guesses whether a rule is still in a context, even reworded, so that it need raise no alert.

It compares text and knows nothing of meaning. `quotes.py` has the exact answer.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from ..conversation.markers import own_text, summary_in
from ..conversation.messages import Message
from ..memory.format import entries_in_prompt
from .instructions import MAX_SENTENCE_CHARS
from .quotes import confirmed_in
from .speech import own_words
from .terms import OPPOSED, Terms, clauses, fold, occurrences, sentences, terms_of, without_reason

# The share of a rule's words that a line must hold. Fewer will do once a path or an id has matched.
_ENOUGH = 0.66
_ENOUGH_WITH_ANCHOR = 0.33
_REPLY_CHARS = 1500
_MAX_CANDIDATES = 200
_MAX_REWORDINGS = 20
_SEARCHES_BEFORE_INDEX = 30
_LEAD_CHARS = 24
_LINE_BREAK = re.compile(r"\n|\\n(?=\W|[A-Z])")  # A real one, or one spelt out in JSON
_PUNCTUATION = re.compile(r"[.,;:!?\n。\"]")
# A Markdown heading, a bold line or a short line that ends in a colon
_HEADING = re.compile(r"\s*(?:#{1,4} .{1,60}|\*\*[^*]{1,60}\*\*:?|[^\s*•-][^:：]{1,40}[:：])\s*")
_ABOUT_RULES = re.compile(
    r"constraint|prefer|préfér|präfer|rule|instruc|requirement|standing|critical|key facts|decision|restri|regla|regra"
    r"|règle|contrainte|consigne|vincol|regol|vorgabe|regel|einschränk|anweisung|ограничен|предпочт|правил"
    r"|约束|限制|偏好|规则|要求|制約|ルール|제약",
    re.IGNORECASE,
)
LEAST_SHARED = 2
_SECOND_RULE = re.compile(r",? and (?=always|never|don'?t|do not)", re.IGNORECASE)


class Place(StrEnum):
    """Where a likely rule seems to be."""

    VERBATIM = "verbatim"
    SUMMARY = "in summary"
    MEMORY = "in memory"
    VALUE_ONLY = "value only"
    """The summary lists the path or id that the rule gives, and says nothing about it."""
    MISSING = "missing"


class PromptMemory(NamedTuple):
    """The memory entries that a conversation's model was given, and the system prompt that held them."""

    entries: str = ""
    prompt: str = ""

    @classmethod
    def of(cls, prompt: str | None) -> "PromptMemory":
        stores = entries_in_prompt(prompt or "").values()
        return cls("\n".join(entry for entries in stores for entry in entries), prompt or "")


NO_MEMORY = PromptMemory()


@dataclass(frozen=True, slots=True)
class Sighting:
    """Where a rule was found."""

    place: Place
    line: str | None
    """The line that holds the rule or, if it is missing, the closest line of the summary."""


class IndexedLines:
    """Prose, indexed by its terms, and any other text in which only an exact quotation counts."""

    def __init__(self, prose: Sequence[str], other: Sequence[str] = ()) -> None:
        self._texts = [*prose, *other]
        self._searches = 0
        lines = (line for text in prose for line in _LINE_BREAK.split(text))
        self._lines = list(dict.fromkeys(unit for line in lines for unit in _units(line)))

    @cached_property
    def folded(self) -> str:
        return "\n".join(map(fold, self._texts))

    @cached_property
    def _tokens(self) -> frozenset[str]:
        return frozenset(self.folded.split())

    @cached_property
    def _index(self) -> dict[str, list[str]]:
        index: dict[str, list[str]] = {}
        for line in self._lines:
            for term in terms_of(line).present:
                index.setdefault(term, []).append(line)
        return index

    def find(self, rule: str, rivals: "Rivals") -> str | None:
        if not any(self._texts):
            return None
        if line := self._restatement(rule, rivals):
            return line
        if self._quotes(rule):
            return rule
        # Two rules in one sentence may have become two lines.
        parts = [part for part in clauses(without_reason(rule)) if terms_of(part).present]
        if len(parts) < 2 or any(len(terms_of(part).present) < 2 for part in parts):
            return None
        found = [self._restatement(part, rivals) or "" for part in parts]
        return " ".join(dict.fromkeys(found)) if all(found) else None

    def rewording(self, rule: str, rivals: "Rivals") -> str | None:
        """A looser match than `find`, for lines that are known to state rules."""
        core = without_reason(rule)
        terms = terms_of(core)
        near = (line for term in sorted(terms.present) for line in self._index.get(term, ())[:_MAX_REWORDINGS])
        for line, count in Counter(near).most_common(_MAX_REWORDINGS):
            if count >= LEAST_SHARED and rewords(terms_of(line), core) and not rivals.explain(terms_of(line), terms):
                return line
        return None

    def bare_value(self, rule: str) -> str | None:
        """A line with the rule's anchors and nothing else. For a ban that is no survival: it reads as an invitation."""
        terms = terms_of(without_reason(rule))
        if terms.negated or not terms.is_distinctive:
            return None
        lines = self._index.get(terms.anchors[0], ())[:_MAX_CANDIDATES]
        return next(
            (line for line in lines if (terms_of(line).anchors, terms_of(line).words) == (terms.anchors, ())), None
        )

    def closest(self, text: str, least_share: float = 0) -> str | None:
        terms = terms_of(text)
        # The words inside a path or an id count for half.
        weighted = [*sorted(terms.present), *terms.anchors, *terms.words]
        shared = Counter(line for term in weighted for line in self._index.get(term, ())[:_MAX_CANDIDATES])
        near = (line for line, count in shared.items() if count >= least_share * len(weighted))
        return max(near, key=lambda line: (shared[line], -len(line)), default=None)

    def _restatement(self, rule: str, rivals: "Rivals") -> str | None:
        terms = terms_of(without_reason(rule))
        # A match has every anchor and most words, so it has one of the rarest.
        sought = sorted(terms.anchors or terms.words, key=lambda term: len(self._index.get(term, ())))
        sought = sought[: 1 if terms.anchors else len(sought) // 2 + 1]
        for line in dict.fromkeys(line for term in sought for line in self._index.get(term, ())[:_MAX_CANDIDATES]):
            if _restates(terms_of(line), terms) and not rivals.claim(terms_of(line), terms):
                return line
        return None

    def _quotes(self, rule: str) -> bool:
        wanted = fold(rule).rstrip(".!。")
        self._searches += 1
        # Many searches of a long text would be quadratic, so after a few it pays to index its words.
        if self._searches > _SEARCHES_BEFORE_INDEX and not self._tokens.issuperset(wanted.split()[1:-1]):
            return False
        for count, (start, end) in enumerate(occurrences(wanted, self.folded)):
            lead = _PUNCTUATION.split(self.folded[max(0, start - _LEAD_CHARS) : start])[-1]
            if terms_of(lead + self.folded[start:end]).negated == terms_of(wanted).negated:
                return True
            if count == _MAX_CANDIDATES:
                break
        return False


class Rivals:
    """All the rules being looked for. A line that spells out one of them is no evidence for its near twin."""

    def __init__(self, rules: Sequence[str]) -> None:
        self._by_term: dict[str, list[frozenset[str]]] = {}
        for rule in rules:
            terms = terms_of(without_reason(rule))
            for term in terms.present:
                self._by_term.setdefault(term, []).append(terms.present)

    def claim(self, line: Terms, rule: Terms) -> bool:
        if set(rule.words) <= line.present:
            return False
        shared = rule.present & line.present
        others = (other for term in line.present - shared for other in self._by_term.get(term, ())[:_MAX_CANDIDATES])
        return any(shared <= other and len(other - line.present) < len(rule.present - shared) for other in others)

    def explain(self, line: Terms, rule: Terms) -> bool:
        """Another rule fits the line better, and leaves too little of it to be about this one."""
        shared = rule.present & line.present
        others = (other for term in shared for other in self._by_term.get(term, ())[:_MAX_CANDIDATES])
        return any(len(other & line.present) > len(shared) and len(shared - other) < LEAST_SHARED for other in others)


class Context:
    """What the model can see at one moment."""

    def __init__(self, messages: Sequence[Message], memory: PromptMemory = NO_MEMORY) -> None:
        summaries, prose, other = [], confirmed_in(messages), []
        self._carried = list(prose)
        for message in messages:
            text = own_text(message)
            if summary := summary_in(message):
                summaries.append(summary.body)
                prose += (summary.trailer, *(quote.text for quote in summary.carried))
                self._carried += (quote.text for quote in summary.carried)
            prose.append(text[:_REPLY_CHARS] if message.role == "assistant" else own_words(message))
            other += [text, *(call.arguments for call in message.tool_calls)]
        self.summary = IndexedLines(summaries)
        self._listed_rules = IndexedLines([line for body in summaries for line in listed_as_rules(body)])
        # The most lasting place comes first.
        self._places = {
            Place.MEMORY: IndexedLines([memory.entries], [memory.prompt]),
            Place.VERBATIM: IndexedLines(prose, other),
            Place.SUMMARY: self.summary,
        }

    def locate(self, rules: Sequence[str]) -> list[Sighting]:
        rivals = Rivals(rules)
        return [self._sighting(rule, rivals) for rule in rules]

    def _sighting(self, rule: str, rivals: Rivals) -> Sighting:
        for place, lines in self._places.items():
            if line := lines.find(rule, rivals):
                return Sighting(place, line)
            if place is Place.VERBATIM and (line := self._as_carried(rule)):
                return Sighting(place, line)
        if line := self._listed_rules.rewording(rule, rivals):
            return Sighting(Place.SUMMARY, line)
        if line := self.summary.bare_value(rule):
            return Sighting(Place.VALUE_ONLY, line)
        return Sighting(Place.MISSING, self.summary.closest(rule))

    def _as_carried(self, rule: str) -> str | None:
        """The rule as the guard carried it, with a credential withheld. Earlier releases masked any secret."""
        if not self._carried:
            return None
        from ..secrets.masking import mask_secrets, withhold_credentials

        forms = (hide(str(rule)) for hide in (withhold_credentials, mask_secrets))
        return next((form for form in forms if any(form in text for text in self._carried)), None)

    @cached_property
    def folded(self) -> str:
        return "\n".join(lines.folded for lines in self._places.values())

    def holds(self, detail: str) -> bool:
        return any(occurrences(fold(detail), self.folded))


def restates(sentence: str, rule: str) -> bool:
    """The sentence says all that the rule says, in much the same words."""
    said, wanted = terms_of(sentence), terms_of(without_reason(rule))
    return set(wanted.words) <= said.present and _restates(said, wanted)


def _units(line: str) -> Iterator[str]:
    for sentence in sentences(line):
        if len(sentence) <= MAX_SENTENCE_CHARS:
            yield sentence


def _restates(line: Terms, rule: Terms) -> bool:
    if not line.present.issuperset(rule.anchors) or contradicts(line, rule):
        return False
    if rule.words and not line.words and not line.negated:
        return False
    found = sum(word in line.present for word in rule.words)
    if not rule.is_distinctive:
        return found >= _ENOUGH * len(rule.words) and not swaps_a_word(line, rule)
    if is_translation(line, rule) and len(line.words) + bool(line.negated) >= 2:
        return True
    return found >= _ENOUGH_WITH_ANCHOR * len(rule.words) or 2 * found >= len(line.words) > 1


def listed_as_rules(summary: str) -> Iterator[str]:
    """The lines under a heading that announces rules.

    Such a list is made from the user's rules, so a line in it needs less in common with one to be taken for it.
    """
    is_listing = False
    for line in summary.splitlines():
        if _HEADING.fullmatch(line):
            is_listing = bool(_ABOUT_RULES.search(line))
        elif is_listing:
            yield line


def rewords(line: Terms, rule: str) -> bool:
    terms = terms_of(rule)
    shared = line.present & terms.present
    if not line.present.issuperset(terms.anchors) or contradicts(line, terms):
        return False
    if terms.anchors and is_translation(line, terms):
        return len(shared) >= LEAST_SHARED
    if len(shared) < LEAST_SHARED or _is_copy_with_a_swap(line, terms):
        return False
    # A sentence may hold two rules, of which the line keeps one.
    parts = (terms_of(clause).present for clause in _SECOND_RULE.split(rule))
    return not any(len(part) >= LEAST_SHARED and not part & shared for part in parts)


def is_translation(line: Terms, rule: Terms) -> bool:
    """A summary is often in English when the user is not."""
    return line.language is not rule.language and "other" not in {line.language.name, rule.language.name}


def contradicts(line: Terms, rule: Terms) -> bool:
    shared = line.present & rule.present
    negated_there, negated_here = bool(shared & line.negated), bool(shared & rule.negated)
    # "Never without a deposit" is "only with a deposit", and "never more than 15%" is "up to 15%".
    is_turned_round = line.has_exception != rule.has_exception and (rule.has_exception or negated_there)
    if negated_there != negated_here and not is_turned_round:
        return True
    denied_there, denied_here = shared & line.denied, shared & rule.denied
    # Only English word order says what a negation is about.
    if rule.language.name == "English" and denied_there and denied_here and not denied_there & denied_here:
        return True
    lost, gained = rule.present - shared, line.present - shared
    return any((a in lost and b in gained) or (b in lost and a in gained) for a, b in OPPOSED)


def swaps_a_word(line: Terms, rule: Terms) -> bool:
    """Another word stands where one of the rule's stood: "bowls stay…" for "vases stay…"."""
    return bool(_gaps(rule, line) & _gaps(line, rule))


def _is_copy_with_a_swap(line: Terms, rule: Terms) -> bool:
    """A sentence that differs only in its subject or only in its last word is a twin of the rule."""
    gaps = _gaps(rule, line)
    return len(gaps) == 1 and gaps == _gaps(line, rule) and "" in next(iter(gaps))


def _gaps(terms: Terms, other: Terms) -> set[tuple[str, str]]:
    """The shared words on either side of each run of words that `other` lacks."""
    gaps, previous, in_gap = set(), "", False
    for word in (*terms.words, ""):
        if word and word not in other.present:
            in_gap = True
            continue
        if in_gap:
            gaps.add((previous, word))
        previous, in_gap = word, False
    return gaps
