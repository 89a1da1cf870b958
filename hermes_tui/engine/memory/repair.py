"""Lossless fixes for a file that Hermes misreads: its encoding, its separators, or the lack of any."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import pairwise

from ..display import plural
from ..errors import WorkbenchError
from .encodings import decode, likely_encodings
from .format import BOM, MemoryFile, split_entries, unix_lines

_SEPARATOR_LINES = {"§", "Â§"}
_HEADING = re.compile(r"#{1,6}[ \t]")
_BULLET = re.compile(r"(?:[-*+•]|\d{1,3}[.)])[ \t]")


class Split(StrEnum):
    """Where to cut Markdown into entries."""

    HEADING = "heading"
    BULLET = "bullet"
    NONE = "none"


@dataclass(frozen=True)
class Problem:
    """One thing that is wrong with a file."""

    kind: str
    """encoding, bom, separators or unsplit."""
    reason: str


@dataclass(frozen=True)
class Repair:
    """A file's problems, and the entries that it holds once they are fixed."""

    file: MemoryFile
    problems: tuple[Problem, ...]
    entries: tuple[str, ...]
    encoding: str | None = None
    encodings: tuple[str, ...] = ()
    """Every encoding that can read the file, likeliest first."""


def plan_repair(file: MemoryFile, encoding: str | None = None, split: Split = Split.HEADING) -> Repair | None:
    """Work out a file's repair. None when nothing is wrong, or when no encoding can read the file."""
    if not file.raw:
        return None
    name, text, problems = file.target.file_name, file.text, []
    encodings: list[str] = []
    # UTF-16 without a mark can pass for UTF-8 that is full of zeros.
    if text is None or text.count("\0") > max(1, len(text) // 50):
        encodings = likely_encodings(file.raw)
    if text is None or (encodings and not encodings[0].startswith("utf-8")):
        if not (encoding := encoding or next(iter(encodings), None)):
            return None
        text = _decode(file.raw, encoding, name)
        problems.append(Problem("encoding", f"{name} reads as {encoding.upper()}, and Hermes reads only UTF-8."))
    lines = text.split("\n")
    if any(line.startswith(BOM) for line in lines):
        lines = [line.lstrip(BOM) for line in lines]
        problems.append(Problem("bom", f"{name} has a byte-order mark (BOM), which gets its entry withheld."))
    if faulty := _faulty_lines(lines):
        problems.append(Problem("separators", _about_separators(file, faulty)))
    entries = _tidy(lines)
    pieces = [piece for entry in entries for piece in _split_if_fused(entry, len(entries) == 1, file.limit, split)]
    if len(pieces) > len(entries):
        what = f"all of {name}" if len(entries) == 1 else f"a long stretch of {name}"
        problems.append(Problem("unsplit", f"Hermes sees {what} as ONE entry, so one replace would overwrite it all."))
    if not problems:
        return None
    return Repair(file, tuple(problems), tuple(pieces), encoding if file.text != text else None, tuple(encodings))


def readable_entries(file: MemoryFile) -> tuple[str, ...]:
    """The entries, in our best reading where Hermes has none."""
    repair = plan_repair(file, split=Split.NONE) if file.unreadable else None
    return repair.entries if repair else file.entries


def _decode(raw: bytes, encoding: str, name: str) -> str:
    try:
        text = decode(raw, encoding)
        text.encode()
    except (LookupError, UnicodeError) as error:
        raise WorkbenchError(f"{name} cannot be read as {encoding}: {error}.", "Try another encoding.") from error
    return unix_lines(text)


def _is_separator(line: str) -> bool:
    return line.strip() in _SEPARATOR_LINES


def _tidy(lines: Iterable[str]) -> list[str]:
    groups: list[list[str]] = [[]]
    for line in lines:
        if _is_separator(line):
            groups.append([])
        else:
            groups[-1].append(line)
    return [entry for group in groups if (entry := "\n".join(group).strip())]


def _faulty_lines(lines: Sequence[str]) -> list[int]:
    """The numbers of the separator lines that are not exactly § with text right above and right below."""
    padded = ["", *lines, ""]
    return [
        number
        for number, (above, line, below) in enumerate(zip(padded, lines, padded[2:], strict=False), 1)
        if _is_separator(line) and not (line == "§" and above[-1:].strip() and below[:1].strip() and above != "§")
    ]


def _about_separators(file: MemoryFile, numbers: Sequence[int]) -> str:
    listed = ", ".join(map(str, numbers[:8])) + ("…" if len(numbers) > 8 else "")
    effect = "refuses to edit the file (drift)" if file.drift else "may fuse the entries around it"
    return (
        f"{file.target.file_name} has {plural(len(numbers), 'separator')} with stray space or no entry on one side "
        f"({'lines' if len(numbers) > 1 else 'line'} {listed}), so Hermes {effect}."
    )


def _split_if_fused(entry: str, alone: bool, limit: int, split: Split) -> Sequence[str]:
    if split is Split.NONE or not (alone or len(entry) > limit):
        return [entry]
    pieces = split_markdown(entry, split)
    return pieces if len(pieces) > 2 or len(entry) > limit or _HEADING.match(pieces[-1]) else [entry]


def split_markdown(text: str, split: Split) -> list[str]:
    """Cut Markdown into entries.

    Every word is kept. A bullet takes its heading along, as it often means nothing alone.
    """
    sections = _cut(text, _HEADING)
    if split is Split.HEADING and len(sections) > 1:
        return sections
    pieces = [piece for section in sections for piece in _bullets(section)]
    if len(pieces) > 1 or "```" in text:
        return pieces
    return list(split_entries(text.replace("\n\n" if "\n\n" in text else "\n", "\n§\n")))


def _bullets(section: str) -> Iterator[str]:
    heading, _, body = section.partition("\n")
    if not _HEADING.match(heading) or not body.strip():
        yield from _cut(section, _BULLET)
        return
    for piece in _cut(body, _BULLET):
        bullet = _BULLET.match(piece)
        yield f"{heading.lstrip('#').strip().rstrip(':')}: {piece[bullet.end() if bullet else 0 :]}"


def _cut(text: str, start: re.Pattern[str]) -> list[str]:
    """Cut before each line that `start` matches, except inside a code fence."""
    lines, cuts, fenced = text.split("\n"), [0], False
    for number, line in enumerate(lines):
        fenced ^= line.lstrip().startswith("```")
        if not fenced and start.match(line):
            cuts.append(number)
    pieces = ("\n".join(lines[first:last]).strip() for first, last in pairwise([*cuts, len(lines)]))
    return list(filter(None, pieces))
