"""Turns any change of a store into a batch that a given Hermes carries out exactly."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import takewhile, zip_longest

from ..secrets.masking import MASK, mask_secrets
from .batch import Batch, Operation, Verdict, check_batch
from .format import SEPARATOR, MemoryFile, Rules, distinct, split_entries
from .matching import occurrences

_PIECE = re.compile(r"\s+|[\u2e80-\u9fff]|[^\s\u2e80-\u9fff]+")
_masked = lru_cache(maxsize=4096)(mask_secrets)
"""Every form of a batch holds the same few texts."""


def batch_between(file: MemoryFile, after: Sequence[str]) -> Batch:
    """The batch that turns a store into the given entries.

    It has the form that `file.rules` accept. Each old_text is a whole entry, unless that would show a secret.
    """
    return _best(file, distinct(after), [])


def accepted_form(batch: Batch, performed: Verdict) -> Batch:
    """A batch with the same effect, without the actions that this Hermes lacks. `performed` says what each did."""
    rules = performed.file.rules
    operations = [
        Operation(step.operation.action, step.operation.text, step.operation.old_text)
        if step.operation.action in rules.actions or not step.matches
        else _rewriting(step.matches[0].entry, step.leaves or "", rules)
        for step in performed.operations
    ]
    after = distinct(split_entries(SEPARATOR.join(performed.entries)))
    return _best(performed.file, after, [Batch(batch.target, tuple(operations), batch.single)])


def batch_as_json(batch: Batch) -> dict[str, object]:
    fields = ("action", "old_text", "content", "new_text", "matched_entry")
    operations = [
        {name: value for name in fields if (value := getattr(each, name))}
        | {name: value for name, value in each.extras if not (name in fields and getattr(each, name))}
        for each in batch.operations
    ]
    return {"target": batch.target.value, **(operations[0] if batch.single else {"operations": operations})}


def _best(file: MemoryFile, after: tuple[str, ...], preferred: Sequence[Batch]) -> Batch:
    """A batch that works and shows no secret, else one that works, else the plainest that fails only on size."""
    before = file.loaded
    if before == after:
        # Only a repeat on disk is left to drop. Removing it would remove the fact, but any write tidies it away.
        return Batch(file.target, tuple(Operation("add", entry) for entry in after[:1]))
    ways = [Batch(file.target, tuple(way)) for way in (_direct(before, after, file.rules), _rebuilding(before, after))]
    forms = [form for batch in (*preferred, *ways) for form in (_without_secrets(batch), batch)]
    # A lone remove may empty a store, or leave it over its limit, where a batch may not.
    forms = list(dict.fromkeys([*forms, *(replace(form, single=True) for form in forms if len(form.operations) == 1)]))
    forms.sort(key=lambda form: form.with_texts(_masked) != form)
    roomy = MemoryFile(file.target, SEPARATOR.join(before).encode(), 2**62, rules=file.rules)
    working = (form for store in (file, roomy) for form in forms if _gives(form, store, after))
    return next(working, None) or _without_secrets(ways[-1])


def _gives(batch: Batch, file: MemoryFile, after: tuple[str, ...]) -> bool:
    return (verdict := check_batch(batch, file)).ok and verdict.entries == after


def _without_secrets(batch: Batch) -> Batch:
    """The batch, reworded to show no secret.

    A batch gets pasted around, so an entry that holds a secret is named by the words beside it.
    """

    def beside_secret(operation: Operation) -> Operation:
        if (masked := _masked(operation.old_text)) == operation.old_text:
            return operation
        if operation.action == "patch":
            return _narrowed(operation)
        return replace(operation, old_text=max(masked.split(MASK), key=len).strip() or operation.old_text)

    return replace(batch, operations=tuple(map(beside_secret, batch.operations)))


def _narrowed(patch: Operation) -> Operation:
    """A patch of only the words that change, and those around them up to the nearest secret."""
    old, new = _PIECE.findall(patch.old_text), _PIECE.findall(patch.content)
    start = _shared_start(old, new)
    end = _shared_start(reversed(old[start:]), reversed(new[start:]))
    masked = _masked(patch.old_text)

    def is_plain(first: int, last: int) -> bool:
        return "".join(old[first : len(old) - last]) in masked

    while start and is_plain(start - 1, end):
        start -= 1
    while end and is_plain(start, end - 1):
        end -= 1
    span, content = ("".join(pieces[start : len(pieces) - end]) for pieces in (old, new))
    usable = is_plain(start, end) and span.strip() and occurrences(patch.old_text, span) == 1
    return Operation("patch", content, span) if usable else patch


def _shared_start(first: Iterable[str], second: Iterable[str]) -> int:
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(first, second, strict=False)))


def _rewriting(old: str, new: str, rules: Rules) -> Operation:
    return Operation("replace" if "replace" in rules.actions else "patch", new, old)


def _direct(before: Sequence[str], after: Sequence[str], rules: Rules) -> Iterator[Operation]:
    for tag, old_start, old_end, new_start, new_end in SequenceMatcher(None, before, after, False).get_opcodes():
        if tag == "equal":
            continue
        for old, new in zip_longest(before[old_start:old_end], after[new_start:new_end], fillvalue=""):
            yield _rewriting(old, new, rules) if old and new else Operation("add" if new else "remove", new, old)


def _rebuilding(before: Sequence[str], after: Sequence[str]) -> Iterator[Operation]:
    """Keep the longest usable start, remove the rest, and add the tail again.

    An add can only append, and an entry inside another can be selected only once that one has gone.
    """
    remaining = iter(before)
    kept = next((count for count, entry in enumerate(after) if entry not in remaining), len(after))
    while any(old in new for old in set(before) - set(after[:kept]) for new in after[:kept]):
        kept -= 1
    for entry in sorted((entry for entry in before if entry not in after[:kept]), key=len, reverse=True):
        yield Operation("remove", old_text=entry)
    for entry in after[kept:]:
        yield Operation("add", entry)
