"""Turns any change of a store into a batch that Hermes' substring rules carry out exactly."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import zip_longest

from ..secrets.masking import MASK, mask_secrets
from .batch import Batch, Operation, check_batch
from .format import SEPARATOR, MemoryFile, Target, distinct


def batch_between(target: Target, before: Sequence[str], after: Sequence[str]) -> Batch:
    """Each old_text is a whole entry, so the batch cannot hit another one if the store changes first."""
    before, after = distinct(before), distinct(after)
    if before == after:
        # Only a repeat on disk is left to drop. Removing it would remove the fact, but any write tidies it away.
        return Batch(target, tuple(Operation("add", entry) for entry in after[:1]))
    file = MemoryFile(target, SEPARATOR.join(before).encode(), limit=2**62)
    direct, rebuilding = (Batch(target, tuple(way(before, after))) for way in (_direct, _rebuilding))
    for batch in (_without_secrets(direct), direct, _without_secrets(rebuilding)):
        if (trial := check_batch(batch, file)).ok and trial.entries == after:
            return batch
    return rebuilding


def _without_secrets(batch: Batch) -> Batch:
    """A batch gets pasted around, so an entry that holds a secret is named by the words beside it."""

    def beside_secret(text: str) -> str:
        return text if (masked := mask_secrets(text)) == text else max(masked.split(MASK), key=len).strip()

    operations = (replace(each, old_text=beside_secret(each.old_text)) for each in batch.operations)
    return replace(batch, operations=tuple(operations))


def batch_as_json(batch: Batch) -> dict[str, object]:
    fields = ("action", "old_text", "content", "new_text")
    operations = [{name: value for name in fields if (value := getattr(each, name))} for each in batch.operations]
    return {"target": batch.target.value, **(operations[0] if batch.single else {"operations": operations})}


def _direct(before: Sequence[str], after: Sequence[str]) -> Iterator[Operation]:
    for tag, old_start, old_end, new_start, new_end in SequenceMatcher(None, before, after, False).get_opcodes():
        if tag == "equal":
            continue
        for old, new in zip_longest(before[old_start:old_end], after[new_start:new_end], fillvalue=""):
            yield Operation("replace" if old and new else "add" if new else "remove", new, old)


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
