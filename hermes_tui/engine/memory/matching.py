"""Which entries an old_text selects, why it nearly did, and what would select one."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from ..secrets.masking import mask_secrets
from .format import Rules
from .threats import name_character

_LONGEST_COMPARED = 5000
"""Explanations are skipped for longer text. The verdict never is."""
_TYPOGRAPHY = str.maketrans(dict.fromkeys('"`‘’‚‛“”„‟', "'") | dict.fromkeys("‐‑‒–—―−", "-"))
_LOOK_ALIKES = _TYPOGRAPHY | str.maketrans(dict.fromkeys("«»‹›′″ʼ´「」", "'") | {"。": ".", "、": ","})
_WORD = re.compile(r"[\u2e80-\u9fff]|[^\s\u2e80-\u9fff]+")
_READABLE = 12
"""A shorter piece does not show which entry is meant, and would soon match another too."""
_LONGEST_OPENING = 60


@dataclass(frozen=True)
class EntryMatch:
    """Where an old_text matches in an entry."""

    entry: str
    start: int
    end: int
    suggestion: str | None = None
    """An old_text that selects this entry and no other."""


def select(entries: Sequence[str], old_text: str, rules: Rules) -> tuple[EntryMatch, ...]:
    if rules.exact_match_wins and old_text in entries:
        return (EntryMatch(old_text, 0, len(old_text)),)
    found = [EntryMatch(entry, at, at + len(old_text)) for entry in entries if (at := entry.find(old_text)) >= 0]
    if not found and rules.folds_typography and any(map(str.isalnum, folded := _fold_typography(old_text))):
        found = [EntryMatch(entry, 0, len(entry)) for entry in entries if folded in _fold_typography(entry)]
    return tuple(found)


def occurrences(entry: str, span: str) -> int:
    """How often the span occurs in the entry. Overlapping ones count: 00 is twice in 1000."""
    count, at = 0, -1
    while (at := entry.find(span, at + 1)) >= 0:
        count += 1
    return count


def _fold_typography(text: str) -> str:
    return " ".join(text.replace("\\n", " ").translate(_TYPOGRAPHY).split())


def unique_substring(entry: str, entries: Sequence[str], rules: Rules) -> str | None:
    """A run of whole words that selects only this entry: its opening words, or else the shortest. None if none can."""
    others = [other for other in entries if other != entry]
    if any(entry in other for other in others):
        return entry if rules.exact_match_wins else None
    words = [word.span() for word in _WORD.finditer(entry[:_LONGEST_COMPARED])]
    masked, rest = mask_secrets(entry[:_LONGEST_COMPARED]), "\0".join(others)
    openings = (
        entry[:end] for _, end in words if _READABLE <= end <= _LONGEST_OPENING or end == len(entry) < _READABLE
    )
    if opening := next((run for run in openings if run not in rest and masked.startswith(run)), None):
        return opening
    best, last = entry, 0
    # Lengthening a unique run keeps it unique, so the end of the window never has to move back.
    for first, (start, _) in enumerate(words):
        last = max(last, first)
        while last < len(words) and (len(run := entry[start : words[last][1]]) < _READABLE or run in rest):
            last += 1
        if last < len(words) and len(run) < len(best) and run in masked:
            best = run
    return best


def look_alike(entries: Sequence[str], old_text: str) -> EntryMatch | None:
    """The first span that differs from old_text only in what the eye misses, or in its punctuation."""
    typed, _ = _fold(old_text[:_LONGEST_COMPARED])
    for entry in entries if typed.strip() else ():
        folded, origins = _fold(entry if len(entry) <= _LONGEST_COMPARED else "")
        if (at := folded.find(typed)) >= 0:
            return EntryMatch(entry, origins[at], origins[at + len(typed)])
    return _same_words(entries, old_text)


def _same_words(entries: Sequence[str], old_text: str) -> EntryMatch | None:
    """The first span with old_text's letters and digits, whatever stands between them: PR 212 finds PR #212."""
    words = re.findall(r"[^\W\d_]+|\d+", old_text[:200])
    pattern = re.compile(r"[\W_]{0,4}".join(map(re.escape, words)), re.IGNORECASE)
    found = (
        pattern.search(entry, 0, _LONGEST_COMPARED) for entry in entries if len(words) > 1 and len(old_text) <= 200
    )
    return next((EntryMatch(match.string, *match.span()) for match in found if match), None)


def near_miss(entries: Sequence[str], old_text: str) -> tuple[EntryMatch, str] | None:
    """The entry that was probably meant, and a sentence that names the first difference."""
    if match := look_alike(entries, old_text):
        return match, f"Near miss: {_difference(old_text, match.entry[match.start :])}."
    candidates = [entry for entry in entries if len(entry) <= _LONGEST_COMPARED]
    closest = max((_likeness(entry, old_text) for entry in candidates), key=lambda pair: pair[0], default=None)
    if closest and closest[0] >= 0.75:
        match = closest[1]
        return match, f"Closest entry: {_difference(old_text, match.entry[match.start :])}."
    return None


def _fold(text: str) -> tuple[str, list[int]]:
    """Drop every distinction that the eye misses, and note where each remaining character came from."""
    kept: list[str] = []
    origins: list[int] = []
    for index, character in enumerate(text):
        for part in unicodedata.normalize("NFKD", character.translate(_LOOK_ALIKES)).casefold():
            plain = " " if part.isspace() else part
            if unicodedata.category(part) not in {"Mn", "Cf"} and not (plain == " " and kept[-1:] == [" "]):
                kept.append(plain)
                origins.append(index)
    return "".join(kept), [*origins, len(text)]


def _likeness(entry: str, old_text: str) -> tuple[float, EntryMatch]:
    """Line old_text up with the entry at a piece that they share, and compare the two there."""
    typed = old_text[:200]
    anchors = ((offset, entry.find(typed[offset : offset + 4])) for offset in range(0, len(typed) - 3, 2))
    starts = list(dict.fromkeys(max(0, at - offset) for offset, at in anchors if at >= 0))[:4]
    scored = [(SequenceMatcher(None, typed, entry[at : at + len(typed)], autojunk=False).ratio(), at) for at in starts]
    score, start = max(scored, default=(0.0, 0))
    # After a missing letter the rest lines up one place on, but the difference is to be named from the true start.
    start = next((at for at in starts if abs(at - start) <= 3 and entry.startswith(typed[:4], at)), start)
    return score, EntryMatch(entry, start, min(len(entry), start + len(old_text)))


def _difference(typed: str, stored: str) -> str:
    shared = min(len(typed), len(stored))
    at = next((index for index in range(shared) if typed[index] != stored[index]), shared)
    if at == shared:
        return f"the entry ends after character {at} of old_text"
    ours, theirs = typed[at], stored[at]
    return (
        f"at character {at + 1}, old_text has {name_character(ours)} where the entry has {name_character(theirs)}"
        + _kind_of_difference(typed[at : at + 4], stored[at : at + 4])
    )


def _kind_of_difference(typed: str, stored: str) -> str:
    ours, theirs = typed[0], stored[0]
    if unicodedata.normalize("NFC", typed)[0] == unicodedata.normalize("NFC", stored)[0]:
        form = "composed (NFC)" if unicodedata.is_normalized("NFC", stored) else "decomposed (NFD)"
        return f"; the entry's accents are {form}"
    if ours.casefold() == theirs.casefold():
        return "; upper and lower case differ"
    if ours.isspace() or theirs.isspace():
        return "; the spacing differs"
    if (shared := ours.translate(_LOOK_ALIKES)) == theirs.translate(_LOOK_ALIKES):
        return {"'": "; curly and straight quotes differ", "-": "; the dashes differ"}.get(shared, "")
    return ""
