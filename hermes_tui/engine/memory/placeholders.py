"""Makes stored text safe to put in an editor, and gets it back exactly."""

import re

from ..display import visible
from ..errors import RefusedError
from ..secrets.masking import Words, find_secrets
from .threats import spell_invisible

_STAND_IN = re.compile("⟦[^⟦⟧\n]{1,20}⟧")
_BROKEN = re.compile(r"⟦(?:secret|U\+)[\w ]{0,6}⟧?|(?:secret \d+|U\+[0-9A-F]{4,6})⟧|⟦[a-z]{0,6} ?\d{1,3}⟧")


class Placeholders:
    """Secrets, controls and invisible characters become stand-ins such as ⟦secret 1⟧, which can be kept or deleted."""

    def __init__(self, *, reveal: bool) -> None:
        self._reveal = reveal
        self._originals: dict[str, str] = {}
        self._first: str | None = None

    def hide(self, text: str) -> str:
        self._first = Words(text).exact if self._first is None else self._first
        pieces, position = [], 0
        for secret in () if self._reveal else find_secrets(text):
            stand_in = self._keep(f"secret {len(self._originals) + 1}", text[secret.start : secret.end])
            pieces += [self._spell(text[position : secret.start]), stand_in]
            position = secret.end
        return "".join([*pieces, self._spell(text[position:])])

    def restore(self, text: str) -> str:
        return _STAND_IN.sub(lambda match: self._originals.get(match[0], match[0]), text)

    def exact(self, text: str) -> str:
        """Like `restore`, but it refuses a stand-in that was damaged, or pasted from another editor."""
        restored = self.restore(text)
        if stray := [each for each in _BROKEN.findall(restored) if each not in (self._first or "")]:
            raise RefusedError(f"{stray[0].strip()} stands for nothing here.", "Mend it, or delete all of it.")
        return restored

    def _spell(self, text: str) -> str:
        unsafe = [character for character in set(text) if visible(spell_invisible(character)) != character]
        stand_ins = {ord(character): self._keep(f"U+{ord(character):04X}", character) for character in unsafe}
        return text.translate(stand_ins)

    def _keep(self, name: str, original: str) -> str:
        self._originals[f"⟦{name}⟧"] = original
        return f"⟦{name}⟧"
