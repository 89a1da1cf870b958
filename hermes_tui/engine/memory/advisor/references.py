"""Finds entries that repeat a skill, AGENTS.md or SOUL.md."""

import re
from collections.abc import Iterator, Sequence

from ...display import one_line
from ...secrets.masking import mask_secrets
from .flags import AdvisorFinding, Reference
from .pairs import PairVerdict, TermIndex, is_restated, sides
from .terms import ParsedText, read, term_keys

_PASSAGE_END = re.compile(r"\n(?![ \t]*[a-zа-я])")


def judge_references(readings: Sequence[ParsedText], references: Sequence[Reference]) -> Iterator[PairVerdict]:
    index = TermIndex(readings)
    known = {key for reading in readings for key in reading.terms}
    for reference in references:
        for text in _PASSAGE_END.split(reference.text):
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
