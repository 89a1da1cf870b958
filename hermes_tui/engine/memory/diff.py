"""What differs between two versions of a store, entry by entry and word by word."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from ..values import Span, digest

_WORD = re.compile(r"[\u2e80-\u9fff]|[^\W\u2e80-\u9fff]+|\S")
_MOST_WORDS = 1500


@dataclass(frozen=True)
class Difference:
    change: str
    """removed, added or moved."""
    text: str

    @property
    def sign(self) -> str:
        return {"removed": "-", "added": "+", "moved": "↕"}[self.change]


def differences(before: Sequence[str], after: Sequence[str]) -> list[Difference]:
    found: list[Difference] = []
    for tag, old_start, old_end, new_start, new_end in SequenceMatcher(None, before, after).get_opcodes():
        if tag != "equal":
            found += [Difference("removed", text) for text in before[old_start:old_end]]
            found += [Difference("added", text) for text in after[new_start:new_end]]
    old, new = Counter(before), Counter(after)
    return [
        Difference("moved", each.text) if old[each.text] == new[each.text] else each
        for each in found
        if each.change == "added" or old[each.text] != new[each.text]
    ]


def summary(found: Sequence[Difference]) -> str:
    """Such as: 2 removed, 1 added."""
    return ", ".join(f"{count} {change}" for change, count in Counter(each.change for each in found).items())


def changed_words(old: str, new: str) -> tuple[list[Span], list[Span]]:
    """Where two similar texts differ. Nothing for texts that have little in common."""
    ours, theirs = list(_WORD.finditer(old)), list(_WORD.finditer(new))
    if max(len(ours), len(theirs)) > _MOST_WORDS:
        return [], []
    matcher = SequenceMatcher(None, [word[0] for word in ours], [word[0] for word in theirs])
    edits = [edit for edit in matcher.get_opcodes() if edit[0] != "equal"] if matcher.ratio() >= 0.5 else []
    return (
        [(ours[start].start(), ours[end - 1].end()) for _, start, end, _, _ in edits if start < end],
        [(theirs[start].start(), theirs[end - 1].end()) for _, _, _, start, end in edits if start < end],
    )


def entry_id(text: str) -> str:
    """Names an entry by its text, so a command cannot hit another one after the store has changed."""
    return "e" + digest(text, 7)
