"""Whether a fact is still said somewhere, for naming what a write would lose."""

from collections.abc import Sequence

from ...values import Span
from ..clauses import clauses_of, heading_end
from ..diff import cut_spans
from .terms import ParsedText, Sort, read, term_keys

_MOST_HEIRS = 20
_SAID_AGAIN = 0.75
"""The share of a fact's terms that another wording must have."""


def lost_facts(before: Sequence[str], after: Sequence[str]) -> list[tuple[str, Span]]:
    """The clauses of `before` that no text of `after` says, each as its entry and its span.

    It errs towards naming a fact: a loose paraphrase, or a changed value, counts as a loss.
    """
    staying, lost = set(after), []
    gone, new = [entry for entry in dict.fromkeys(before) if entry not in staying], staying - set(before)
    known = [(text, term_keys(text)) for text in after] if gone else []
    heirs = sorted(new, key=len)[::-1][:_MOST_HEIRS]
    for entry in gone:
        cuts = next(filter(None, (cut_spans(entry, text) for text in heirs)), None)
        unsaid = [clause for clause in clauses_of(entry) if not _is_said(entry, clause, known)]
        lost += [(entry, _going(entry, clause, cuts)) for clause in unsaid]
    return lost


def _going(entry: str, clause: Span, cuts: Sequence[Span] | None) -> Span:
    """What to name of a clause: the part that was cut out of it, or else all of it, with a heading that goes too."""
    if cuts is None:
        return (0, clause[1]) if clause[0] <= heading_end(entry) else clause
    inside = [
        (max(start, clause[0]), min(end, clause[1])) for start, end in cuts if start < clause[1] and clause[0] < end
    ]
    return (inside[0][0], inside[-1][1]) if inside else clause


def _is_said(entry: str, clause: Span, known: Sequence[tuple[str, set[str]]]) -> bool:
    words = entry[slice(*clause)]
    fact, subject = read(words), term_keys(entry[: heading_end(entry)])
    return any(
        (_covers(keys, fact) and _agrees(fact, text)) if fact.terms else words in text
        for text, keys in known
        # "Port 22" under one heading is not said by "port 22" under another.
        if not subject or subject & keys or not heading_end(text)
    )


def _covers(keys: set[str], fact: ParsedText) -> bool:
    missing = [term for key, term in fact.terms.items() if key not in keys]
    is_specific = any(term.sort in (Sort.NUMBER, Sort.LITERAL, Sort.NAME) or term.group for term in missing)
    return not is_specific and sum(term.weight for term in missing) <= (1 - _SAID_AGAIN) * fact.weight


def _agrees(fact: ParsedText, text: str) -> bool:
    """Whether the clause that is most like the fact denies something only if the fact does."""
    clauses = (read(text[slice(*clause)]) for clause in clauses_of(text))
    nearest = max(clauses, key=lambda clause: len(clause.terms.keys() & fact.terms.keys()))
    return bool(fact.negated) == bool(nearest.negated & fact.terms.keys())
