"""Runs every rule over a set of entries."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date

from ...secrets.masking import MASK, find_secrets, mask_secrets
from ...values import Span
from ...yielding import yielding_to_ui
from ..clauses import asides_of, clauses_of, phrases_of, without
from ..format import SEPARATOR
from .alone import judge_alone
from .flags import KINDS, AdvisedEntry, AdvisorFinding, Flag, Reference, flag_key, masked_spans, stored_spans
from .pairs import PairVerdict
from .statements import judge_entries, judge_references, statements_of
from .terms import LONGEST_READ, ParsedText, read

MOST_ENTRIES = 5000
"""Those after it get no flags. A store at Hermes' default limit holds about twenty."""
_EXACT = 3
"""Stronger than any other verdict."""
_MOST_SECRETS = 20


def advise(entries: Sequence[AdvisedEntry], references: Sequence[Reference], today: date) -> list[tuple[Flag, ...]]:
    """Each entry's flags, the gravest first. Give entries oldest first: of two alike, the later one is flagged.

    Following any of them, in any order, loses no fact: a flag that rests on other words is given only if those stay.
    """
    entries, unread = entries[:MOST_ENTRIES], entries[MOST_ENTRIES:]
    readings = [read(mask_secrets(entry.text)) for entry in yielding_to_ui(entries)]
    findings = [
        [*_secrets(entry.text), *_within_reading(judge_alone(reading, today), entry, reading)]
        for entry, reading in yielding_to_ui(zip(entries, readings, strict=True))
    ]
    statements = statements_of(readings)
    verdicts = (*_copies(entries), *judge_entries(readings, statements), *judge_references(statements, references))
    relied_on: list[list[Span | None]] = [[] for _ in entries]
    replacers = set()
    for verdict in sorted(verdicts, key=lambda verdict: -verdict.strength):
        position, found = verdict.position, verdict.finding
        if verdict.strength < _EXACT:
            going = [each.part for each in findings[position] if not _go_together(each, found)]
            is_unsafe = _overlaps(found.part, [*going, *relied_on[position]]) or (
                found.other is not None and _overlaps(found.other_part, [each.part for each in findings[found.other]])
            )
            is_second = found.kind == "stale" and (found.other, found.other_part) in replacers
            if is_unsafe or is_second or not _is_read(found, entries[position], readings[position]):
                continue
            if found.other is not None:
                relied_on[found.other].append(found.other_part)
            if found.kind == "stale":
                replacers.add((found.other, found.other_part))
        findings[position].append(found)
    judged = yielding_to_ui(zip(entries, findings, strict=True))
    return [_flags(entry, found, entries) for entry, found in judged] + [()] * len(unread)


def _go_together(given: AdvisorFinding, new: AdvisorFinding) -> bool:
    """Whether a new finding adds a reason to one that is given, and is no rival cut of the same words."""
    return given.kind == "secret" or (given.part == new.part and given.kind not in (new.kind, "vague"))


def _overlaps(part: Span | None, others: Sequence[Span | None]) -> bool:
    return any(part is None or other is None or (part[0] < other[1] and other[0] < part[1]) for other in others)


def _within_reading(found: list[AdvisorFinding], entry: AdvisedEntry, reading: ParsedText) -> list[AdvisorFinding]:
    return [each for each in found if _is_read(each, entry, reading)]


def _is_read(found: AdvisorFinding, entry: AdvisedEntry, reading: ParsedText) -> bool:
    """Whether all that would go has been judged. A secret, or the unread end of a long entry, may be a fact."""
    start, end = found.part or (0, len(reading.text))
    if end >= LONGEST_READ or (found.part is None and len(reading.text) >= LONGEST_READ):
        return False
    return found.kind != "duplicate" or reading.text == entry.text or MASK not in reading.text[start:end]


def _secrets(text: str) -> Iterator[AdvisorFinding]:
    """A finding for each phrase that holds a secret. The facts beside it stay."""
    if not (secrets := find_secrets(text)):
        return
    masked, found = mask_secrets(text), dict[Span | None, AdvisorFinding]()
    spans = masked_spans(text, ((secret.start, secret.end) for secret in secrets))
    for secret, span in zip(secrets[:_MOST_SECRETS], spans, strict=False):
        part = _around_secret(masked, span) if len(secrets) <= _MOST_SECRETS else None
        reason = f"It holds {secret.reason}, which goes to the model's provider with the entry."
        earlier = found.get(part, AdvisorFinding("secret", reason, part=part))
        found[part] = replace(earlier, spans=(*earlier.spans, span))
    yield from found.values()


def _around_secret(masked: str, secret: Span) -> Span | None:
    clauses = clauses_of(masked)
    clause = next((each for each in clauses if each[0] <= secret[0] and secret[1] <= each[1]), None)
    if clause is None:
        return None
    for start, end in (*asides_of(masked, clause), *phrases_of(masked, clause)):
        # A phrase that is only the value has its name in the one before.
        if start < secret[0] and secret[1] <= end:
            clause = (start, end)
            break
    return clause if read(without(masked, [clause])).terms else None


def _copies(entries: Sequence[AdvisedEntry]) -> Iterator[PairVerdict]:
    seen: dict[str, int] = {}
    for position, entry in enumerate(entries):
        first = seen.setdefault(" ".join(entry.text.split()), position)
        if first != position:
            spans = ((0, len(mask_secrets(entry.text))),)
            yield PairVerdict(
                position, _EXACT, AdvisorFinding("duplicate", "Another entry is the same, word for word.", spans, first)
            )


def _flags(entry: AdvisedEntry, findings: list[AdvisorFinding], entries: Sequence[AdvisedEntry]) -> tuple[Flag, ...]:
    flags = []
    for found in sorted(findings, key=lambda found: KINDS.index(found.kind)):
        other = "" if found.other is None else entries[found.other].text
        # Keyed on the masked text: the hash of a short PIN could be reversed.
        against = () if found.kind == "secret" else (mask_secrets(other) or found.source,)
        key = flag_key(found.kind, mask_secrets(entry.text), *against)
        spans, other_spans = stored_spans(entry.text, found.spans), stored_spans(other, found.other_spans)
        span = found.part and stored_spans(entry.text, [found.part])[0]
        other_span = found.other_part and stored_spans(other, [found.other_part])[0]
        left = without(entry.text, [span]) if span else ""
        freed = len(entry.text) - len(left) if left else len(entry.text) + len(SEPARATOR)
        evidence = (spans, found.other, other_spans, found.source, found.quote)
        flags.append(Flag(found.kind, found.reason, *evidence, freed, key, span if left else None, other_span))
    return tuple(flags)


def followed(text: str, flags: Sequence[Flag]) -> str:
    """What is left of an entry once these flags are followed. Empty if nothing is."""
    spans = [flag.span for flag in flags if flag.span]
    return without(text, spans) if len(spans) == len(flags) else ""
