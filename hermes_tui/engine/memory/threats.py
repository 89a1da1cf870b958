"""The part of Hermes' threat scan that needs no Hermes, and the wording of what a scan finds."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from .format import Rules, RulesBasis

_INVISIBLE = re.compile("[\u200b-\u200d\u2060\u2062-\u2064\ufeff\u202a-\u202e\u2066-\u2069]")
_INVISIBLE_ID = "invisible_unicode_U+"
SCANNED_CHARS = 65_536
_NAMES = {"\ufeff": "byte-order mark", "\n": "line break", "\t": "tab", "\r": "carriage return"}


@dataclass(frozen=True)
class ThreatScan:
    """What the installed Hermes said about some texts, and the rules that it follows."""

    findings: Mapping[str, Sequence[str]] = field(default_factory=dict)
    rules: Rules = field(default_factory=Rules)
    partial: str | None = "Hermes was not asked."
    """Why only invisible characters were checked. None after a full scan."""
    basis: RulesBasis = RulesBasis.ASSUMED
    """Where `rules` come from."""
    failed: Mapping[str, str] = field(default_factory=dict)
    """The parts of Hermes' answer that are missing, each with the reason."""

    def threat_in(self, text: str) -> str | None:
        """What Hermes objects to, as a noun phrase."""
        found = self.findings[text] if text in self.findings else _invisible_characters(text)
        return " and ".join(map(_describe, sorted(found))) or None

    @property
    def caveat(self) -> str | None:
        return self.partial and f"The threat check is partial: only invisible characters were checked. {self.partial}"


def name_character(character: str) -> str:
    # Quotes, dashes and spaces are named, since each has several that look alike.
    if character.isascii() and (character.isalnum() or character in "#$%&*+/<=>@^_|~()[]{}"):
        return f"“{character}”"
    return f"{_NAMES.get(character) or unicodedata.name(character, 'control').lower()} (U+{ord(character):04X})"


def spell_invisible(text: str) -> str:
    """Show where the characters that get an entry withheld are."""
    return _INVISIBLE.sub(lambda match: f"<U+{ord(match[0]):04X}>", text)


def _invisible_characters(text: str) -> set[str]:
    return {f"{_INVISIBLE_ID}{ord(character):04X}" for character in _INVISIBLE.findall(text[:SCANNED_CHARS])}


def _describe(finding: str) -> str:
    if re.fullmatch(f"{re.escape(_INVISIBLE_ID)}[0-9A-F]{{4,5}}", finding):
        return f"an invisible {name_character(chr(int(finding.removeprefix(_INVISIBLE_ID), 16)))}"
    return f"a match for the threat pattern {finding}"
