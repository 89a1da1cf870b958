"""What differs between two versions of a store, entry by entry and word by word."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from ..values import Span, digest

_WORD = re.compile(r"[\u2e80-\u9fff]|[^\W\u2e80-\u9fff]+|\S")
_MOST_WORDS = 1500
_MOST_PAIRED = 100
_WORDS_OF_A_CONDITION = 3
_CLAUSE_END = re.compile(r"(?<=[.;,!?])\s+|(?<=[。；，！？])|\n|\s[—–-]\s|\s(?=(?:and|but)\s|\()")
_NEGATION = re.compile(r"\b(?:never|not|no|cannot|avoid|nie|nicht|keine?|nunca|не|никогда)\b|n['’]t\b|[不别禁勿]", re.I)


@dataclass(frozen=True)
class Difference:
    """One entry that was removed, added or moved."""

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


def paired(found: Sequence[Difference]) -> list[tuple[Difference, ...]]:
    """The differences, with each entry that was rewritten as a pair: its old text and its new."""
    added = [each for each in found if each.change == "added"] if len(found) <= _MOST_PAIRED else []
    heirs = {}
    for old in (each for each in found if each.change == "removed"):
        words = _words(old.text).keys()
        shares = [(len(words & (new := _words(each.text).keys())) / len(words | new or "."), each) for each in added]
        share, heir = max(shares, key=lambda pair: pair[0], default=(0, None))
        if heir and (share >= 0.4 or (share and _words(heir.text).keys() <= words)):
            heirs[id(old)] = heir
            added = [each for each in added if each is not heir]
    taken = set(map(id, heirs.values()))
    return [(each, heirs[id(each)]) if id(each) in heirs else (each,) for each in found if id(each) not in taken]


def summary(found: Sequence[Difference]) -> str:
    """The differences counted, such as: 2 removed, 1 added."""
    return ", ".join(f"{count} {change}" for change, count in Counter(each.change for each in found).items())


def cut_spans(old: str, new: str) -> list[Span] | None:
    """The parts of `old` that were taken out to make `new`. None if words were added as well."""
    ours, theirs = ([word for word in _WORD.finditer(text) if word[0][0].isalnum()] for text in (old, new))
    if len(ours) > _MOST_WORDS:
        return None
    before, after = ([word[0].casefold() for word in side] for side in (ours, theirs))
    edits = [edit for edit in SequenceMatcher(None, before, after, autojunk=False).get_opcodes() if edit[0] != "equal"]
    if any(edit[0] != "delete" for edit in edits):
        return None
    return [(ours[start].start(), ours[end - 1].end()) for _, start, end, _, _ in edits]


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


def dropped_clauses(before: str, after: str, elsewhere: Sequence[str] = ()) -> list[str]:
    """The clauses of an entry that a rewrite took away: most of the words went, a condition, or the "never".

    A changed value is no loss, and nor is a clause that moved to a text `elsewhere`.
    """
    clauses = [clause.strip() for clause in _CLAUSE_END.split(before)]
    changed = [
        clause for clause in clauses if not any(clause.rstrip(".;,。；，") in text for text in (after, *elsewhere))
    ]
    # The words of the clauses that stayed say nothing about the ones that did not.
    stayed = sum(
        (_words(clause) for clause in clauses if clause not in changed and clause.rstrip(".;,。；，") in after),
        Counter(),
    )
    kept = (_words(after) - stayed).keys() | _words(" ".join(elsewhere)).keys()
    is_only_cut = _words(after).keys() <= _words(before).keys()
    lost_negation = len(_NEGATION.findall(after)) < len(_NEGATION.findall(before))

    def is_dropped(clause: str) -> bool:
        words = _words(clause).keys()
        gone = len(words - kept)
        mostly = gone * 2 > len(words)
        lost_words = (mostly or gone >= _WORDS_OF_A_CONDITION) if is_only_cut else (mostly and gone > 1)
        return lost_words or bool(lost_negation and _NEGATION.search(clause))

    return list(filter(is_dropped, changed))


def _words(text: str) -> Counter[str]:
    return Counter(word for word in _WORD.findall(text.casefold()) if word[0].isalnum())


def entry_id(text: str) -> str:
    """Names an entry by its text, so a command cannot hit another one after the store has changed."""
    return "e" + digest(text, 7)
