"""Tells a sentence's language by its script, then by its common words."""

import re
from collections import Counter
from dataclasses import replace
from functools import cache, lru_cache

from .asian import CHINESE, JAPANESE, KOREAN
from .cues import Cues, RuleCues
from .english import ENGLISH
from .european import FRENCH, GERMAN, ITALIAN, PORTUGUESE, RUSSIAN, SPANISH

_LATIN = (ENGLISH, SPANISH, PORTUGUESE, FRENCH, GERMAN, ITALIAN)
# "Prices exclude VAT" has no common word to go by.
_PLURAL_SUBJECT = re.compile(r"\^ (?:[a-z]+ )?[a-z]{3,}s ")
_OWN_LETTERS = (("ñ", SPANISH), ("ãõ", PORTUGUESE), ("îûœ", FRENCH), ("ß", GERMAN))
_SCRIPTS = (
    (r"[\u3040-\u30ff]", JAPANESE),
    (r"[\uac00-\ud7af]", KOREAN),
    (r"[\u4e00-\u9fff]", CHINESE),
    (r"[\u0400-\u04ff]", RUSSIAN),
)

# "Always" and "never" in Dutch, the Nordic languages, Polish, Czech, Ukrainian, Turkish, Indonesian, Vietnamese,
# Arabic, Hebrew, Persian, Hindi and Greek.
_ALWAYS = """altijd voortaan alltid altid aina zawsze pamiętaj vždy завжди daima selalu luôn دائما دائمًا دائماً תמיד
        همیشه हमेशा πάντα"""
_NEVER = "nooit aldrig aldri älä nigdy nikdy ніколи asla jangan đừng أبدا أبدًا أبداً לעולם هرگز कभी ποτέ"
_NOT = "niet geen inte ikke nie không tidak değil لا לא אל नहीं मत μην δεν"

OTHER = replace(
    ENGLISH,
    name="other",
    rules=Cues(",".join([ENGLISH.rules.listed, *_ALWAYS.split(), *_NEVER.split()])),
    negations=f"{ENGLISH.negations} {_NEVER} {_NOT}",
)
"""Any other language. Terse English lands here too, so the English cues stay."""


@cache
def _speakers() -> dict[str, list[RuleCues]]:
    speakers: dict[str, list[RuleCues]] = {}
    for language in _LATIN:
        verbs = [phrase.strip("^ ") for phrase in language.requests.phrases + language.states.phrases]
        for word in {*language.common.split(), *language.negations.split(), *verbs}:
            speakers.setdefault(word, []).append(language)
    return speakers


def _is_marked(spelled: str, language: RuleCues) -> bool:
    negated = not set(language.negations.split()).isdisjoint(spelled.split())
    return negated or language.rules.found_in(spelled) or language.fillers.found_in(spelled)


def has_exception(spelled: str) -> bool:
    """In any language, since a terse line may not show which it is in."""
    return any(language.exceptions.found_in(spelled) for language in (*_LATIN, RUSSIAN, CHINESE))


@lru_cache(maxsize=1024)
def language_of(spelled: str) -> RuleCues:
    if not spelled.isascii() and max(spelled) >= "\u0400":
        for script, language in _SCRIPTS:
            if re.search(script, spelled):
                return language
    words, speakers = spelled.split()[1:-1], _speakers()
    votes = Counter(language for word in words for language in speakers.get(word, ()))
    for language in votes:
        votes[language] += language.requests.found_in(spelled)
    if not spelled.isascii():
        votes.update(language for letters, language in _OWN_LETTERS if any(map(spelled.__contains__, letters)))
    best = max(_LATIN, key=lambda language: votes[language])
    # One short word in common with Spanish or French proves nothing.
    sure = best is ENGLISH or votes[best] > 1 or _is_marked(spelled, best)
    if sure and votes[best] * 5 >= len(words):
        return best
    return ENGLISH if best is ENGLISH and _PLURAL_SUBJECT.match(spelled) and spelled.isascii() else OTHER
