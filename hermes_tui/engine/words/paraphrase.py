"""Recognises a rule that a summary has reworded.

A summary's list of constraints is made from the user's rules, so there a line needs less in common with one to be
taken for it. Elsewhere, shared words more often mean that the same subject was worked on.
"""

import re
from collections.abc import Iterator

from .terms import OPPOSED, Terms, clauses, terms_of

# A Markdown heading, a bold line or a short line that ends in a colon
_HEADING = re.compile(r"\s*(?:#{1,4} .{1,60}|\*\*[^*]{1,60}\*\*:?|[^\s*•-][^:：]{1,40}[:：])\s*")
_ABOUT_RULES = re.compile(
    r"constraint|prefer|préfér|präfer|rule|instruc|requirement|standing|critical|key facts|decision|restri|regla|regra"
    r"|règle|contrainte|consigne|vincol|regol|vorgabe|regel|einschränk|anweisung|ограничен|предпочт|правил"
    r"|约束|限制|偏好|规则|要求|制約|ルール|제약",
    re.IGNORECASE,
)
LEAST_SHARED = 2
_SHARE_OF_RULE = 0.33
_SHARE_OF_LINE = 0.5


def listed_as_rules(summary: str) -> Iterator[str]:
    """The lines under a heading that announces rules."""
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
    parts = (terms_of(clause).present for clause in clauses(rule))
    if any(len(part) >= LEAST_SHARED and not part & shared for part in parts):
        return False
    return len(shared) >= min(_SHARE_OF_RULE * len(terms.present), _SHARE_OF_LINE * len(line.present))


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
