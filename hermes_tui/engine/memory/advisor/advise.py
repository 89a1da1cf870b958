"""Runs every rule over a set of entries."""

import re
from collections.abc import Iterator, Sequence
from datetime import date

from ...display import one_line
from ...secrets.masking import find_secrets, mask_secrets
from ...yielding import yielding_to_ui
from ..format import SEPARATOR
from .alone import judge_alone
from .flags import KINDS, AdvisedEntry, AdvisorFinding, Flag, Reference, flag_key, stored_spans
from .pairs import PairVerdict, TermIndex, is_restated, judge_pairs, sides
from .terms import ParsedText, read, term_keys

MOST_ENTRIES = 5000
"""Those after it get no flags. A store at Hermes' default limit holds about twenty."""
_EXACT = 3
"""Stronger than any other verdict."""
_PASSAGE_END = re.compile(r"\n(?![ \t]*[a-zа-я])")


def advise(entries: Sequence[AdvisedEntry], references: Sequence[Reference], today: date) -> list[tuple[Flag, ...]]:
    """Each entry's flags, the gravest first. Give entries oldest first: of two alike, the later one is flagged."""
    entries, unread = entries[:MOST_ENTRIES], entries[MOST_ENTRIES:]
    readings = [read(mask_secrets(entry.text)) for entry in yielding_to_ui(entries)]
    findings: list[dict[str, AdvisorFinding]] = [{} for _ in entries]
    for position, reading in enumerate(yielding_to_ui(readings)):
        if finding := judge_alone(reading, today):
            findings[position][finding.kind] = finding
    flagged = {position for position, found in enumerate(findings) if found}
    verdicts = (*_copies(entries), *judge_pairs(readings), *judge_references(readings, references))
    replacers: set[int | None] = set()
    for verdict in sorted(verdicts, key=lambda verdict: -verdict.strength):
        finding = verdict.finding
        if not _is_sound(verdict, entries, readings, flagged) or (
            finding.kind == "stale" and finding.other in replacers
        ):
            continue
        if "vague" in findings[verdict.position] and verdict.strength < _EXACT:
            continue
        findings[verdict.position].setdefault(finding.kind, finding)
        flagged.add(verdict.position)
        if finding.kind == "stale":
            replacers.add(finding.other)
    judged = yielding_to_ui(zip(entries, findings, strict=True))
    return [_flags(entry, found, entries) for entry, found in judged] + [()] * len(unread)


def _copies(entries: Sequence[AdvisedEntry]) -> Iterator[PairVerdict]:
    seen: dict[str, int] = {}
    for position, entry in enumerate(entries):
        first = seen.setdefault(" ".join(entry.text.split()), position)
        if first != position:
            spans = ((0, len(mask_secrets(entry.text))),)
            yield PairVerdict(
                position, _EXACT, AdvisorFinding("duplicate", "Another entry is the same, word for word.", spans, first)
            )


def _is_sound(
    verdict: PairVerdict, entries: Sequence[AdvisedEntry], readings: Sequence[ParsedText], flagged: set[int]
) -> bool:
    """Whether a verdict is safe to follow.

    Following every flag must not lose a fact, so none may rest on an entry that is itself flagged.
    """
    position, other = verdict.position, verdict.finding.other
    if entries[position].text == (None if other is None else entries[other].text):
        return True
    # A secret, or the unread end of a long entry, may be exactly what the other text lacks.
    is_read_whole = readings[position].text == entries[position].text
    return other not in flagged and (is_read_whole or verdict.finding.kind != "duplicate")


def _flags(
    entry: AdvisedEntry, findings: dict[str, AdvisorFinding], entries: Sequence[AdvisedEntry]
) -> tuple[Flag, ...]:
    freed = len(entry.text) + len(SEPARATOR)
    flags = []
    if secrets := find_secrets(entry.text):
        reason = f"It holds {secrets[0].reason}, which goes to the model's provider with every request."
        spans = tuple((secret.start, secret.end) for secret in secrets)
        # Keyed on the masked text: the hash of a short PIN could be reversed.
        flags.append(
            Flag("secret", reason, spans, None, (), "", "", freed, flag_key("secret", mask_secrets(entry.text)))
        )
    for found in sorted(findings.values(), key=lambda found: KINDS.index(found.kind)):
        other = "" if found.other is None else entries[found.other].text
        key = flag_key(found.kind, mask_secrets(entry.text), mask_secrets(other) or found.source)
        spans, other_spans = stored_spans(entry.text, found.spans), stored_spans(other, found.other_spans)
        flags.append(
            Flag(found.kind, found.reason, spans, found.other, other_spans, found.source, found.quote, freed, key)
        )
    return tuple(flags)


def judge_references(readings: Sequence[ParsedText], references: Sequence[Reference]) -> Iterator[PairVerdict]:
    index = TermIndex(readings)
    known = {key for reading in readings for key in reading.terms}
    for reference in references:
        for text in yielding_to_ui(_PASSAGE_END.split(reference.text)):
            # Skills run to megabytes, so most passages must be turned away cheaply.
            if len(text) < 8 or len(keys := term_keys(text) & known) < 3 or not index.could_cover(keys):
                continue
            passage = read(mask_secrets(text))
            for position in index.candidates(passage):
                entry, other = sides(readings[position], passage)
                if is_restated(entry, other):
                    reason = f"{reference.name} already says this."
                    spans, quote = entry.reading.spans(entry.shared), one_line(passage.text, 300)
                    yield PairVerdict(
                        position,
                        entry.covered,
                        AdvisorFinding("duplicate", reason, spans, source=reference.name, quote=quote),
                    )
