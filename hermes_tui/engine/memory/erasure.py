"""Takes entries, and the secrets in them, out of old versions of a store and out of any other text."""

import codecs
import json
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from ..secrets.masking import UNCHECKED, find_credentials, find_secrets
from .encodings import MIXED, decode, likely_encodings
from .format import BOM, unix_lines

FORGOTTEN = "[forgotten]"
"""Stands where something was cut out of a text that stays."""
_SEPARATOR = re.compile(r"((?:\r\n?|\n)[ \t]*Â?§[ \t]*(?:\r\n?|\n))")
"""Looser than Hermes' own, so that an entry is also found where stray space has fused it with the next."""
_WORD = re.compile(r"[\u2e80-\u9fff]|[^\W\u2e80-\u9fff]+")
_UNICODE = ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")
# Anything shorter, in bytes, turns up by chance: an entry then has to fill a line, and a secret to be a word.
_DISTINCT_ENTRY_BYTES, _DISTINCT_PIECE_BYTES = 12, 8


@dataclass(frozen=True)
class Erasure:
    """The entries to forget, and how to find and cut them in a text or a version."""

    entries: tuple[str, ...]
    spared: tuple[str, ...] = ()
    """The entries that the stores hold now. A version keeps these whole, as the next look would bring them back."""

    @cached_property
    def secrets(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(secret for entry in self.entries for secret in secrets_in(plain(entry))))

    @property
    def search_terms(self) -> list[str]:
        """Strings to search for: every text that holds something to erase has one of them."""
        texts = dict.fromkeys((*self.secrets, *self._pieces))
        return [text for text in texts if not any(each in text for each in self.secrets if each != text)]

    def is_in(self, text: str) -> bool:
        return any(spelling in text for spelling in self._patterns) and bool(self._pattern.search(text))

    def is_in_bytes(self, raw: bytes) -> bool:
        return self.is_in(raw.decode("utf-8", "replace")) or (b"\0" in raw and self._without_bytes(raw) != raw)

    def is_quoted_by(self, text: str) -> bool:
        """Whether the text is a piece of an entry, as a batch's `old_text` is."""
        text = plain(text)
        return text in self._pieces or (
            _size(text) >= _DISTINCT_PIECE_BYTES and any(text in each for each in self._pieces)
        )

    def takes_whole(self, entry: str) -> bool:
        """Whether an entry goes whole: it is one of ours, or has the same secret and little else to say."""
        if (entry := plain(entry)) in self._pieces:
            return True
        if not self.is_in(entry):
            return False
        words = _words(self.cut_from(entry).replace(FORGOTTEN, " "))
        holders = [piece for piece in self._pieces if any(each in piece and each in entry for each in self.secrets)]
        return any(len(words - _words(piece)) <= max(2, len(words) // 2) for piece in holders)

    def cut_from(self, text: str, mark: str = FORGOTTEN) -> str:
        return self._pattern.sub(mark, text) if self.is_in(text) else text

    def from_version(self, raw: bytes) -> bytes:
        """A version of a store without the entries.

        What stays keeps its encoding, its byte-order mark and its line endings.
        """
        if b"\0" not in raw:
            with suppress(UnicodeDecodeError):
                return self._from_store(raw.decode()).encode()
        # Every reading is tried, since the user may have repaired the file by another than the likeliest.
        # One that misses the separators sees a single entry and could take all of it, so it comes last.
        for name in sorted(likely_encodings(raw), key=lambda name: -len(_SEPARATOR.findall(decode(raw, name)))):
            with suppress(UnicodeError):
                codec = _with_byte_order(name, raw)
                if (left := self._from_store(text := decode(raw, codec))) != text:
                    raw = left.encode("utf-8" if codec == MIXED else codec)
        # A file that is cut short, or was appended to in another encoding, has no one reading.
        return self._without_bytes(raw, self.spared)

    def heirs(self, before: Sequence[str], after: Sequence[str]) -> list[str]:
        """What a write made of the entries that it edited, as when it took the secret out and kept the rest."""
        edited = [_words(entry) for entry in before if entry not in after and self._left_of(entry) is None]
        left = filter(None, (self._left_of(entry) for entry in after if entry not in before))
        added = [(entry, _words(entry)) for entry in left] if edited else []
        return [entry for entry, new in added if any(2 * len(old & new) >= min(len(old), len(new)) for old in edited)]

    def _left_of(self, entry: str) -> str | None:
        if plain(entry) in self._spared:
            return entry
        return None if self.takes_whole(entry) else self.cut_from(entry)

    def _from_store(self, text: str) -> str:
        if not any(spelling in text for spelling in self._patterns):
            return text
        body = text.lstrip(BOM).rstrip()
        mark, parts = text[: len(text) - len(text.lstrip(BOM))], ["", *_SEPARATOR.split(body)]
        kept = [
            (separator, left)
            for separator, entry in zip(parts[::2], parts[1::2], strict=True)
            if (left := self._left_of(entry)) is not None
        ]
        if not kept:
            return ""
        return mark + "".join(part for pair in kept for part in pair)[len(kept[0][0]) :] + text[len(mark + body) :]

    def _without_bytes(self, raw: bytes, spared: Iterable[str] = ()) -> bytes:
        live = "\n".join(spared)
        for spelling in self._patterns:
            if (spelling in self.secrets or _size(spelling) >= _DISTINCT_ENTRY_BYTES) and unix_lines(
                spelling
            ) not in live:
                for codec in _UNICODE:
                    raw = raw.replace(spelling.encode(codec, "surrogatepass"), FORGOTTEN.encode(codec))
        return raw

    @cached_property
    def _pieces(self) -> tuple[str, ...]:
        return _pieces_of(self.entries)

    @cached_property
    def _spared(self) -> frozenset[str]:
        return frozenset(_pieces_of(self.spared))

    @cached_property
    def _patterns(self) -> dict[str, str]:
        """A regular expression for each spelling, the longest first."""
        line, word = (r"(?<![^\r\n\ufeff]){}(?![^\r\n])", r"(?:(?<![A-Za-z0-9])|(?<=\\n)){}(?![A-Za-z0-9])")
        forms = {piece: "{}" if _size(piece) >= _DISTINCT_ENTRY_BYTES else line for piece in self._pieces}
        forms |= {secret: "{}" if _size(secret) >= _DISTINCT_PIECE_BYTES else word for secret in self.secrets}
        found = {each: form.format(re.escape(each)) for text, form in forms.items() for each in _spellings(text)}
        return {spelling: found[spelling] for spelling in sorted(found, key=len, reverse=True)}

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile("|".join(self._patterns.values()))


def secrets_in(entry: str) -> list[str]:
    """The secrets in an entry.

    A credential also counts without its issuer's prefix, which the words before it can draw into the secret.
    """
    found = (*find_secrets(entry), *find_credentials(entry))
    return [entry[secret.start : secret.end] for secret in found if secret.reason != UNCHECKED]


def plain(entry: str) -> str:
    """The entry without what its file's encoding added."""
    return unix_lines(entry.replace("\0", "").replace(BOM, "")).strip()


def _pieces_of(entries: Iterable[str]) -> tuple[str, ...]:
    pieces = (piece.strip() for entry in entries for piece in _SEPARATOR.split(plain(entry))[::2])
    return tuple(dict.fromkeys(filter(None, pieces)))


def _spellings(text: str) -> set[str]:
    """The ways that a text may be stored: with any line ending, and inside JSON that may itself be inside JSON."""
    found = {text.replace("\n", ending) for ending in ("\n", "\r\n", "\r")}
    for _ in range(2):
        found |= {json.dumps(each, ensure_ascii=escaped)[1:-1] for each in found for escaped in (True, False)}
    return found


def _with_byte_order(name: str, raw: bytes) -> str:
    """The codec that names its byte order. It leaves the mark in the text, so it is written back as it was."""
    if name in ("utf-16", "utf-32"):
        return f"{name}-le" if raw.startswith(codecs.BOM_UTF16_LE) else f"{name}-be"
    return name


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.casefold()))


def _size(text: str) -> int:
    return len(text.encode("utf-8", "surrogatepass"))
