"""Which lines say again what others have said. A line's shape is what is left without its times, ids and numbers."""

import re
import string
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from .outliers import odd_rows

OFTEN = 8
_MANY_RECORDS = 40
_COMMON_WORD = 5

_TIME = re.compile(rb"[0-9][0-9](?:[0-9][0-9][-/][0-9][0-9][-/][0-9][0-9][T ][0-9][0-9])?:[0-9][0-9]:[0-9:.,]++")
_ID = re.compile(
    rb"(?<![0-9A-Za-z])(?:[0-9a-f]{8}-[0-9a-f-]{27}|(?=[0-9A-Za-z]{6})"
    rb"(?:[A-Za-z]*+[0-9]++[A-Za-z]++[0-9][0-9A-Za-z]*+|(?:[a-f]++[0-9]|[0-9]++[a-f])[0-9a-f]*+(?![g-zG-Z])))"
)
# Times and ids are slow to look for, so each search is skipped unless digits and letters fall as they would.
_KINDS = bytes.maketrans((string.digits + string.ascii_letters).encode(), b"0" * 10 + b"a" * 52)
_FILLER = (string.digits + "#=>").encode()
_LETTERS = string.ascii_letters.encode() + bytes(range(128, 256))
_ONLY_WORDS = bytes(byte if byte in _LETTERS else 32 for byte in range(256))
_ONLY_NUMBERS = bytes(byte if chr(byte) in "0123456789.\n" else 32 for byte in range(256))
_RECORD = re.compile(rb".{0,50}\0|\W{0,3}(?:INFO|DEBUG|TRACE|info|debug)\b|\{|(?:[^,\t|]*+[,\t|](?! [a-z])){3}")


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
        if len(self.groups) >= _MANY_RECORDS // 2:
            records = list(self._records())
            if records:
                # Every line is compared with all the records of its form, however few share its shape.
                taken = {number for group, _ in records for number in group}
                kinds = [group for group in kinds if group[0] not in taken] + [group for group, _ in records]
                repeated = (repeated - taken).union(*(ordinary for _, ordinary in records))
        figures = self._masked.translate(_ONLY_NUMBERS).replace(b" .", b"  ").split(b"\n") if kinds else []
        for group in kinds:
            repeated.difference_update(map(group.__getitem__, odd_rows(list(map(figures.__getitem__, group)))))
        return repeated

    def _records(self) -> Iterator[tuple[list[int], set[int]]]:
        """Log lines and rows in which words vary too: all of one form, and those with no new or rare word."""
        forms: dict[bytes, list[list[int]]] = defaultdict(list)
        for shape, group in self.groups.items():
            forms[shape.translate(None, _LETTERS + b"/_")].append(group)
        masked: list[bytes] = []
        for groups in forms.values():
            if len(groups) < OFTEN or sum(map(len, groups)) < _MANY_RECORDS:
                continue
            if not _RECORD.match(self.untimed[groups[1][0]]):
                continue
            masked = masked or self._masked.split(b"\n")
            numbers = sorted(number for group in groups for number in group)
            counts = Counter(b" ".join(map(masked.__getitem__, numbers)).translate(_ONLY_WORDS).split())
            rare = {word for word, count in counts.items() if count < min(_COMMON_WORD, 2 + len(numbers) / 100)}
            seen: set[bytes] = set()
            ordinary: set[int] = set()
            for group in groups:
                words = masked[group[0]].translate(_ONLY_WORDS).split()
                if rare.isdisjoint(words):
                    ordinary.update(group if seen.issuperset(words) else group[1:])
                    seen.update(words)
            yield numbers, ordinary - {numbers[-1]}
