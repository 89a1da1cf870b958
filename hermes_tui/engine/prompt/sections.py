"""Cuts a system prompt into sections that join up to it exactly.

Hermes marks no boundaries and has changed the order, so each section is known by its opening words. SOUL.md, rules
files and memory are the user's own text, and may quote any of those openings.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from .model import Bucket

_RULES, _SKILLS = "Project context", "Skills"
_PLATFORM = (
    r"You(?: are|'re) (?:a CLI AI|in a plain terminal|on (?:a text messaging|Telegram|WhatsApp|Signal|WeCom|QQ|Yuanbao)"
    r"|in an? (?:Discord|Slack|Mattermost|Matrix|Feishu)|communicating via|chatting (?:via|inside|through)"
    r"|running (?:as a scheduled cron|in the Hermes)|responding through an API|in the Hermes)"
)
_OPENINGS = (
    (Bucket.GUIDANCE, "About Hermes", r"You run on Hermes Agent|If the user asks about configuring, setting up"),
    (Bucket.GUIDANCE, "Finishing the job", r"# Finishing the job\n"),
    (Bucket.GUIDANCE, "Parallel tool calls", r"# Parallel tool calls\n"),
    (Bucket.GUIDANCE, "Memory and skills", r"You have persistent memory|When the user references something from a"),
    (Bucket.GUIDANCE, "Steering", r"## Mid-turn user steering\n"),
    (Bucket.GUIDANCE, "Tool-use enforcement", r"# Tool-use enforcement\n"),
    (Bucket.GUIDANCE, "Coding brief", r"You are a coding agent pairing"),
    (Bucket.SKILLS, _SKILLS, r"## Skills(?: \(mandatory\))?\n(?=(?s:.){0,4000}?<available_skills>)"),
    (Bucket.SKILLS, "Index", r"<available_skills>"),
    (Bucket.ENVIRONMENT, "Host", r"Host: (?:Linux|macOS|Windows|WSL|Darwin|.{1,200}\nUser home)|Terminal backend: "),
    (Bucket.ENVIRONMENT, "Runtime", r"# Hermes runtime environment\n"),
    (Bucket.ENVIRONMENT, "Workspace", r"Workspace \(snapshot"),
    (Bucket.ENVIRONMENT, "Python toolchain", r"Python toolchain: "),
    (Bucket.ENVIRONMENT, "Profile", r"Active Hermes profile: "),
    (Bucket.ENVIRONMENT, "Platform", _PLATFORM),
    (Bucket.RULES, _RULES, r"# Project Context\n"),
    (Bucket.OTHER, "Plugins", r"<!-- hermes-plugin-sections:start -->"),
    (Bucket.OTHER, "Date and model", r"Conversation started: "),
)
_OPENING = re.compile("|".join(f"({pattern})" for _, _, pattern in _OPENINGS))
_STORE = re.compile(r"═{10,200}\n(MEMORY|USER PROFILE) \([^\n]{1,60}\)(?: \[\d{1,4}% — ([\d,]{1,12})/.{1,30})?\n═+\n")
_PARAGRAPH = re.compile(r"\A|\n\n+")
_HEADING = re.compile(r"#{1,2} (.{1,60})\n")
_RULES_FILE = re.compile(r"## (\S{0,200}(?:\.md|\.mdc|\.cursorrules))\n", re.IGNORECASE)
_CLOSING = re.compile(
    r"(?:</available_skills>(?:\n\nOnly proceed .*(?:\n\(.*)?)?|<!-- hermes-plugin-sections:end -->"
    r"|<!-- End Hermes runtime environment -->)\n*"
)
_LATE = frozenset({Bucket.MEMORY, Bucket.PROFILE, Bucket.OTHER})
_UNMARKED = "Unmarked text"


@dataclass(frozen=True)
class Section:
    bucket: Bucket
    name: str
    text: str


@dataclass(frozen=True)
class _Mark:
    start: int
    bucket: Bucket
    name: str
    end: int | None = None
    """Where the section says that it ends. Nothing before that is taken for an opening."""


def split_prompt(prompt: str) -> list[Section]:
    marks = [*_boundaries(prompt), _Mark(len(prompt), Bucket.OTHER, "")]
    return [Section(a.bucket, a.name, prompt[a.start : b.start]) for a, b in pairwise(marks) if b.start > a.start]


def _boundaries(prompt: str) -> Iterator[_Mark]:
    starts = [match.end() for match in _PARAGRAPH.finditer(prompt)]
    openings = dict(_openings(prompt, starts))
    rules_start = max((m.start for m in openings.values() if m.name == _RULES), default=len(prompt))
    last = {mark.name: mark.start for mark in openings.values()}
    last_before_rules = {mark.name: mark.start for mark in openings.values() if mark.start <= rules_start}
    current, seen = _Mark(0, Bucket.IDENTITY, "Identity"), set[str]()
    yield current
    for start in starts:
        mark = openings.get(start)
        if current.end and start < current.end:
            seen.update([mark.name] if mark else [])
            continue
        if mark and current.bucket in {Bucket.IDENTITY, Bucket.RULES}:
            # Hermes writes each opening once, so of two the one in the user's text is a quotation.
            final = last_before_rules if current.bucket is Bucket.IDENTITY and mark.bucket not in _LATE else last
            if mark.name in seen or final.get(mark.name, start) != start:
                mark = None
        if mark:
            seen.add(mark.name)
            current = _with_end(prompt, mark)
            yield current
        elif following := _subsection(prompt, start, current):
            yield (current := following)


def _openings(prompt: str, starts: list[int]) -> Iterator[tuple[int, _Mark]]:
    stored_until = 0
    for start in starts:
        if start < stored_until:
            continue
        if header := _STORE.match(prompt, start):
            bucket, name = (Bucket.MEMORY, "MEMORY.md") if header[1] == "MEMORY" else (Bucket.PROFILE, "USER.md")
            end = header.end() + int("0" + (header[2] or "").replace(",", ""))
            believable = end == len(prompt) or prompt.startswith("\n\n", end)
            stored_until = end if believable else 0
            yield start, _Mark(start, bucket, name, stored_until or None)
        elif opening := _OPENING.match(prompt, start):
            bucket, name, _ = _OPENINGS[(opening.lastindex or 0) - 1]
            yield start, _Mark(start, bucket, name)


def _with_end(prompt: str, mark: _Mark) -> _Mark:
    if mark.name in {_SKILLS, "Index", "Runtime", "Plugins"}:
        closing = _CLOSING.search(prompt, mark.start, mark.start + 500_000)
        return _Mark(mark.start, mark.bucket, mark.name, closing.end() if closing else None)
    return mark


def _subsection(prompt: str, start: int, current: _Mark) -> _Mark | None:
    """What a paragraph with no known opening begins, if anything."""
    if current.end or current.name == "Date and model":
        return _Mark(start, Bucket.OTHER, _UNMARKED)
    if current.bucket is Bucket.RULES and (file := _RULES_FILE.match(prompt, start)):
        return _Mark(start, Bucket.RULES, file[1])
    if current.bucket in {Bucket.GUIDANCE, Bucket.OTHER} and (heading := _HEADING.match(prompt, start)):
        return _Mark(start, current.bucket, heading[1])
    return None
