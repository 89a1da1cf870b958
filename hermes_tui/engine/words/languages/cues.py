"""The shape of a language's data. Cues are plain substrings, so there is nothing to compile at start-up."""

import re
from dataclasses import dataclass
from functools import cache, cached_property

_WORD = re.compile(r"[^\s,;:!?¿¡()\[\]{}\"“”«»„*`，。、：；！？（）「」]+")


def spell_out(sentence: str) -> str:
    """The form that cues are looked for in: `^ lower case words $`."""
    words = _WORD.findall(sentence.lower().replace("’", "'"))
    return f"^ {' '.join(filter(None, (word.strip('.…-–—') for word in words)))} $"


@dataclass(frozen=True)
class Cues:
    """Comma-separated phrases. `^` and `$` tie one to an end of the sentence, and `*` stands for the rest of a word."""

    listed: str = ""
    spaced: bool = True
    leading: bool = False
    """Every phrase must open the sentence."""

    @cached_property
    def phrases(self) -> tuple[str, ...]:
        written = filter(None, (" ".join(phrase.split()) for phrase in self.listed.split(",")))
        return tuple(self._pad("^" + phrase if self.leading else phrase) for phrase in written)

    def _pad(self, phrase: str) -> str:
        gap = " " if self.spaced else ""
        left = "^ " if phrase[0] == "^" else "" if phrase[0] == "*" else gap
        right = " $" if phrase[-1] == "$" else "" if phrase[-1] == "*" else gap
        return left + phrase.strip("^$*") + right

    def found_in(self, spelled: str) -> bool:
        return spelled.startswith(self.phrases) if self.leading else any(map(spelled.__contains__, self.phrases))

    def strip_from(self, spelled: str) -> str:
        """Take leading phrases off the front, longest first."""
        for _ in range(6):
            if not self.found_in(spelled):
                break
            spelled = "^ " + spelled[max(len(p) for p in self.phrases if spelled.startswith(p)) :].lstrip()
        return spelled


@cache
def word_set(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


def openers(listed: str, *, spaced: bool = True) -> Cues:
    return Cues(listed, spaced, leading=True)


def unspaced(listed: str) -> Cues:
    return Cues(listed, spaced=False)


@dataclass(frozen=True, eq=False)
class RuleCues:
    """One language's words. English has weighted signs in place of most of these."""

    name: str
    common: str
    """Words that identify the language and carry no content."""
    fillers: Cues = Cues()
    """What may come before the sentence proper: "ok", "please", "by the way"."""
    lasting: Cues = Cues()
    """Says outright that the sentence is to hold: "from now on"."""
    rules: Cues = Cues()
    """Marks a rule unless an idiom explains it: "never", "must"."""
    idioms: Cues = Cues()
    """Only looks like a rule: "never mind"."""
    exceptions: Cues = Cues()
    """Turns a ban into a condition: "without", "more than"."""
    negations: str = ""
