"""Which lines say again what others have said. A line's shape is what is left without its times, ids and numbers."""

import re
import string
from collections import defaultdict
from collections.abc import Sequence

from .outliers import odd_rows

OFTEN = 8

_TIME = re.compile(rb"[0-9][0-9](?:[0-9][0-9][-/][0-9][0-9][-/][0-9][0-9][T ][0-9][0-9])?:[0-9][0-9]:[0-9:.,]++")
_ID = re.compile(
    rb"(?<![0-9A-Za-z])(?:[0-9a-f]{8}-[0-9a-f-]{27}|(?=[0-9A-Za-z]{6})"
    rb"(?:[A-Za-z]*+[0-9]++[A-Za-z]++[0-9][0-9A-Za-z]*+|(?:[a-f]++[0-9]|[0-9]++[a-f])[0-9a-f]*+(?![g-zG-Z])))"
)
# Times and ids are slow to look for, so each search is skipped unless digits and letters fall as they would.
_KINDS = bytes.maketrans((string.digits + string.ascii_letters).encode(), b"0" * 10 + b"a" * 52)
_FILLER = (string.digits + "#=>").encode()
_ONLY_NUMBERS = bytes(byte if chr(byte) in "0123456789.\n" else 32 for byte in range(256))


class Repetition:
    def __init__(self, lines: Sequence[str]) -> None:
        text = "\n".join(lines).encode(errors="replace")
        kinds = text.translate(_KINDS)
        if b"0:00:0" in kinds:
            text = _TIME.sub(b"\0", text)
        self.untimed = text.split(b"\n")
        """Each line with a NUL for each time."""
        if kinds.count(b"0a0") + kinds.count(b"0aa0") >= OFTEN:
            text = _ID.sub(b"", text)
        self._masked = text
        self.shapes = text.translate(None, _FILLER + b" ").split(b"\n")
        self.groups: dict[bytes, list[int]] = defaultdict(list)
        for number, shape in enumerate(self.shapes):
            self.groups[shape].append(number)

    def frequency(self, number: int) -> int:
        """How many lines have this one's shape."""
        return len(self.groups[self.shapes[number]])

    def repeated(self) -> set[int]:
        """All but the first, the last and the outliers of each kind of line that comes often."""
        kinds = [group for group in self.groups.values() if len(group) >= OFTEN]
        repeated = set[int]().union(*(group[1:-1] for group in kinds))
        figures = self._masked.translate(_ONLY_NUMBERS).replace(b" .", b"  ").split(b"\n") if kinds else []
        for group in kinds:
            repeated.difference_update(map(group.__getitem__, odd_rows(list(map(figures.__getitem__, group)))))
        return repeated
