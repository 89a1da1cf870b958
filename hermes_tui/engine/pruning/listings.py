"""Listings whose form is known, and which can say the same in less. Each is recognised by its text."""

import re
from collections import Counter
from collections.abc import Iterator

_COMMIT = re.compile(r"^commit ([0-9a-f]{40,64})(.*)\n((?:[A-Z]\w+: .*\n)+)\n?", re.MULTILINE)
_MATCH = re.compile(r"([^\s:]*[./][^\s:]*):(\d+):(.*)")
_HUNK = re.compile(r"^(?=@@ -\d|diff )", re.MULTILINE)
_VENDORED = re.compile(r"(?:^|/)(\.git|node_modules|__pycache__|\.?venv|\.\w+_cache|\.tox|target/debug)/")
_NO_DIGITS = str.maketrans("", "", "0123456789")
_FEWEST = 12
_MANY_FILES = 8
_LONGEST_MATCH = 500


def is_diff(text: str) -> bool:
    return "\n@@ -" in text and "\n+++ " in text


def fold_listing(text: str, command: str) -> str | None:
    """None if the text is not one of the known listings."""
    if is_diff(text):
        return _diff(text)
    if _COMMIT.match(text):
        return _commits(text)
    lines = text.split("\n")
    if len(lines) < _FEWEST:
        return None
    return _matches(lines, command) or _folders(text)


def _diff(text: str) -> str:
    """Every changed line stays. A hunk that makes the same change as an earlier one loses its context."""
    seen: set[str] = set()
    parts = []
    for hunk in _HUNK.split(text):
        if hunk.startswith("@@"):
            header, *lines = hunk.split("\n")
            end = next((n for n, line in enumerate(lines) if not line.startswith((" ", "+", "-", "\\"))), len(lines))
            changed = [line for line in lines[:end] if not line.startswith(" ")]
            change = "\n".join(changed).translate(_NO_DIGITS)
            if change in seen:
                hunk = "\n".join([f"{header} [… context]", *changed, *lines[end:]])
            seen.add(change)
        parts.append(hunk)
    return "".join(parts)


def _commits(text: str) -> str:
    """The newest commit stays whole. The others keep their message, but not a line that a newer one has too."""
    parts = _COMMIT.split(text)[1:]
    commits = list(zip(parts[::4], parts[1::4], parts[2::4], parts[3::4], strict=True))
    name, refs, headers, body = commits[0]
    folded = [f"commit {name}{refs}\n{headers}\n{body.rstrip()}", "", "[… headers and lines only where they change]"]
    seen, last = set(body.split("\n")), headers.splitlines()
    for name, refs, headers, body in commits[1:]:
        subject, *rest = body.split("\n")
        new = [" ".join(header.split()) for header in headers.splitlines() if header not in last]
        folded.append("  ".join([f"{name[:12]}{refs} {subject.strip()}", *new]))
        folded += [line for line in rest if line.strip() and (line not in seen or not line.startswith("    "))]
        seen.update(rest)
        last = headers.splitlines()
    return "\n".join(folded)


def _matches(lines: list[str], command: str) -> str | None:
    """grep -n: a line that one file or many files repeat is given once, with its other places."""
    if sum(_MATCH.match(line[:300]) is not None for line in lines[:_FEWEST]) < _FEWEST - 2:
        return None
    if not re.search(r"\b(?:[ef]?grep|rg|ag|ack)\b", command):
        return None
    matches = [_MATCH.fullmatch(line) if len(line) <= _LONGEST_MATCH else None for line in lines]
    files_with = Counter(text for _, text in {(match[1], match[3]) for match in matches if match})
    entries: dict[object, list[str]] = {}
    last_file: dict[object, str] = {}
    for number, (line, match) in enumerate(zip(lines, matches, strict=True)):
        if match is None:
            entries[number] = [line]
            continue
        file, place, text = match.groups()
        key = text if files_with[text] >= _MANY_FILES else (file, text)
        entry = entries.setdefault(key, [])
        entry.append(f"{'' if last_file[key] == file else file}:{place}" if entry else line)
        last_file[key] = file
    return "\n".join(f"{line} [… also {' '.join(more)}]" if more else line for line, *more in entries.values())


def _folders(text: str) -> str | None:
    """ls -R: the names in a folder go on one line, and folders with the same names share it."""
    sections = [section.split("\n") for section in text.strip("\n").split("\n\n")]
    if len(sections) < 3 or not all(section[0].endswith(":") for section in sections[1:]):
        return None
    if sum("/" in section[0] for section in sections) < len(sections) - 1 or "\ntotal " in text:
        return None
    folders: dict[tuple[str, ...], list[str]] = {}
    for folder, *names in sections:
        folders.setdefault(tuple(names), []).append(folder)
    return "\n".join(line for names, alike in folders.items() for line in _folder_lines(alike, names))


def _folder_lines(folders: list[str], names: tuple[str, ...]) -> Iterator[str]:
    for start in range(0, len(folders), _FEWEST):
        yield " ".join(folders[start : start + _FEWEST])
    for start in range(0, len(names), _FEWEST):
        yield "  " + "  ".join(names[start : start + _FEWEST])


def vendored_lines(lines: list[str], command: str) -> set[int]:
    """In a search of a tree, all but the first path inside each folder of tools' files, unless it was asked for."""
    if not re.search(r"\b(?:find|fd|du|ls|grep|rg)\b", command):
        return set()
    seen: Counter[str] = Counter()
    inside = set()
    for number, line in enumerate(lines):
        if (match := _VENDORED.search(line.partition(":")[0])) and match[1] not in command:
            seen[folder := line[: match.end()].rpartition("\t")[2]] += 1
            if seen[folder] > 1:
                inside.add(number)
    return inside
