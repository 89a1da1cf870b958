"""The block in which the plugin's guard carries the user's instructions, just after a summary's end marker."""

from collections.abc import Sequence

BLOCK_OPENING = "[STANDING INSTRUCTIONS FROM THE USER]"
BLOCK_END = "[END OF STANDING INSTRUCTIONS]"
_PREAMBLE = (
    "This is not part of the summary. The user said these earlier in this conversation, in these words, "
    "and they still apply. They are in the order given: a later one overrides an earlier one, and anything that "
    "the user has said since overrides them all."
)
_ITEM = "\n\n- "


def write_block(rules: Sequence[str], left_out: int = 0) -> str:
    note = f" {left_out} more did not fit." if left_out else ""
    return f"{BLOCK_OPENING} {_PREAMBLE}{note}{''.join(_ITEM + rule for rule in rules)}\n{BLOCK_END}"


def split_block(trailer: str) -> tuple[tuple[str, ...], str]:
    """The rules in the block that `trailer` opens with, if it does, and the text after it."""
    block, end, rest = trailer.partition(f"\n{BLOCK_END}")
    if not (end and block.startswith(BLOCK_OPENING)):
        return (), trailer
    return tuple(block.split(_ITEM)[1:]), rest.strip()


def stands_for(carried: str, rule: str) -> bool:
    """Whether a carried rule is this one with something left out."""
    from ..secrets.masking import MASK, WITHHELD

    first, *pieces = carried.replace(MASK, WITHHELD).split(WITHHELD)
    if not (pieces and rule.startswith(first) and rule.endswith(pieces[-1])):
        return False
    position = len(first)
    return all((position := rule.find(piece, position + 1)) >= 0 for piece in pieces[:-1])
