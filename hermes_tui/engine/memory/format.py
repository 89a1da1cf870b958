"""How Hermes lays out its two memory stores, on disk and in the system prompt."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

SEPARATOR = "\n§\n"
BOM = "\ufeff"
ACTIONS = ("add", "replace", "patch", "remove")
"""All that we know. No Hermes has both replace and patch."""
HOARDING_CHARS = 3000
"""A store above this size usually holds task notes."""


class Target(StrEnum):
    """One of the two stores."""

    MEMORY = "memory"
    USER = "user"

    @property
    def file_name(self) -> str:
        return f"{self.name}.md"

    @property
    def other(self) -> "Target":
        return Target.USER if self is Target.MEMORY else Target.MEMORY


LIMIT_KEYS = {Target.MEMORY: "memory_char_limit", Target.USER: "user_char_limit"}
"""Each store's limit, under `memory` in config.yaml."""


@dataclass(frozen=True)
class Rules:
    """Where Hermes releases differ. The defaults are those of 0.19."""

    actions: tuple[str, ...] = ("add", "replace", "remove")
    exact_match_wins: bool = False
    folds_typography: bool = False
    strips_bom: bool = False
    new_text_alias: bool = False
    new_text_skips_scan: bool = False
    """In a batch, only `content` is scanned."""
    batch_may_empty: bool = True
    spacing_is_drift: bool = True
    removals_skip_budget: bool = False
    refuses_stray_target: bool = False
    refuses_disabled_store: bool = False
    needs_target: bool = False
    reads_pins: bool = False
    """A pin is an operation's `matched_entry`: the whole entry that it was proposed for."""
    approval_needs_pins: bool = False


OCTOBER_RULES = Rules(
    actions=("add", "patch", "remove"),
    exact_match_wins=True,
    folds_typography=True,
    strips_bom=True,
    new_text_alias=True,
    new_text_skips_scan=True,
    batch_may_empty=False,
    spacing_is_drift=False,
    refuses_stray_target=True,
    refuses_disabled_store=True,
    needs_target=True,
    reads_pins=True,
    approval_needs_pins=True,
)


class RulesBasis(StrEnum):
    """What a verdict rests on, the surest first."""

    TRIED = "tried"
    """The installed tool was given this very batch."""
    LEARNED = "learned"
    """Our copy of the rules, set by trying the installed tool."""
    RECORDED = "recorded"
    """Our copy, chosen by the actions that Hermes has recorded."""
    ASSUMED = "assumed"


def rules_with(actions: Iterable[str]) -> Rules:
    """The rules of the known Hermes that is most like one with these actions."""
    actions = tuple(actions)
    return replace(OCTOBER_RULES if "patch" in actions else Rules(), actions=actions)


def split_entries(text: str) -> tuple[str, ...]:
    """The entries of a store's text, repeats included. As in Hermes, every kind of line ending counts."""
    return tuple(filter(None, map(str.strip, unix_lines(text).split(SEPARATOR))))


def unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def distinct(entries: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(entries))


def size_of(entries: Iterable[str]) -> int:
    """What counts against the limit: code points, separators included."""
    return len(SEPARATOR.join(entries))


@dataclass(frozen=True)
class MemoryFile:
    """One store as it is on disk."""

    target: Target
    raw: bytes | None
    """None when there is no file, or it could not be opened."""
    limit: int
    enabled: bool = True
    open_error: str | None = None
    rules: Rules = Rules()

    @cached_property
    def text(self) -> str | None:
        """The file's text as Hermes reads it. None when it cannot."""
        if self.open_error:
            return None
        try:
            return unix_lines((self.raw or b"").decode("utf-8-sig" if self.rules.strips_bom else "utf-8"))
        except UnicodeDecodeError:
            return None

    @property
    def unreadable(self) -> str | None:
        """Why there are no entries to show. Check this before calling a store empty."""
        if self.text is not None:
            return None
        return self.open_error or f"{self.target.file_name} is not UTF-8, so Hermes cannot read it."

    @cached_property
    def entries(self) -> tuple[str, ...]:
        """The entries on disk, repeats included."""
        return split_entries(self.text or "")

    @cached_property
    def loaded(self) -> tuple[str, ...]:
        """The entries that Hermes keeps: each one once."""
        return distinct(self.entries)

    @cached_property
    def chars(self) -> int | None:
        return None if self.unreadable else size_of(self.loaded)

    @property
    def drift(self) -> str | None:
        """Why Hermes' guard against outside edits refuses to change this file."""
        if (longest := max(map(len, self.entries), default=0)) > self.limit:
            return f"one entry has {longest:,} characters, more than the whole limit of {self.limit:,}"
        if self.rules.spacing_is_drift and (self.text or "").strip() != SEPARATOR.join(self.entries):
            return "there is stray space around a separator, or an empty entry"
        return None


_BLOCK_HEADER = re.compile(
    r"═\n(MEMORY|USER PROFILE) \([^()\n]{1,60}\) \[\d{1,4}% — (\d[\d,]{0,11})/[\d,]{1,15} chars\]\n═{10,200}\n"
)


def entries_in_prompt(prompt: str) -> dict[Target, tuple[str, ...]]:
    """The stores as a system prompt froze them. A block has no end marker, but its header gives its length."""
    found: dict[Target, tuple[str, ...]] = {}
    position = 0
    while header := _BLOCK_HEADER.search(prompt, position):
        position = header.end() + int(header[2].replace(",", ""))
        found[Target.MEMORY if header[1] == "MEMORY" else Target.USER] = split_entries(prompt[header.end() : position])
    return found


def is_placeholder(entry: str) -> bool:
    """What Hermes puts in the prompt in place of an entry that failed its threat scan."""
    return entry.startswith("[BLOCKED:")
