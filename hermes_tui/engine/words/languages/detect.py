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

# Openings of a ban, and phrases that say "from now on", "every time", "I prefer" or "you need not", in Dutch, the
# Nordic languages, Finnish, Polish, Czech, Ukrainian, Turkish, Indonesian, Vietnamese, Arabic, Hebrew, Persian, Hindi
# and Greek.
_OTHER_RULES = """^altijd, ^nooit, voortaan, vanaf nu, elke keer, ik wil geen, ik wil niet, liever, je hoeft, je
    mag niet, ^alltid, ^aldrig, från och med nu, i fortsättningen, hädanefter, framöver, varje
    gång, hellre, jag vill inte, jag vill ha, du ska, du behöver inte, får inte, får aldrig, ska
    alltid, ska aldrig, ^inga, ^sluta, ^rör inte, ^använd, ^altid, ^aldri, fra nå av, fra nu af,
    hver gang, jeg vil ikke, du skal, må ikke, ^aina, ^älä, tästä lähtien, ^zawsze, ^nigdy, od
    teraz, pamiętaj, za każdym razem, wolę, nie chcę, nie musisz, nie wolno, ^vždy, ^nikdy,
    odteď, nechci, ^завжди, ^ніколи, відтепер, ^daima, ^asla, bundan sonra, her zaman,
    istemiyorum, ^selalu, jangan, mulai sekarang, tidak usah, ^luôn, đừng, từ giờ, từ nay, lần
    sau, ^mỗi, không được, không cần, ^chỉ, ^nhớ, دائما, دائمًا, دائماً, من الآن, ^أبدا, ^תמיד,
    ^אל, מעכשיו, همیشه, هرگز, हमेशा, मत, ^πάντα, ^μην, ^ποτέ"""
_NEVER = "nooit aldrig aldri älä nigdy nikdy ніколи asla jangan đừng أبدا أبدًا أبداً לעולם هرگز कभी ποτέ"
_NOT = "niet geen inte ikke nie không tidak değil لا לא אל नहीं मत μην δεν"

OTHER = replace(
    ENGLISH,
    name="other",
    rules=Cues(_OTHER_RULES),
    negations=f"{ENGLISH.negations} {_NEVER} {_NOT}",
)
"""Any other language. Terse English lands here too, so English signs are looked for as well."""


@cache
def _speakers() -> dict[str, list[RuleCues]]:
    speakers: dict[str, list[RuleCues]] = {}
    for language in _LATIN:
        for word in {*language.common.split(), *language.negations.split()}:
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
    if not spelled.isascii():
        votes.update(language for letters, language in _OWN_LETTERS if any(map(spelled.__contains__, letters)))
    best = max(_LATIN, key=lambda language: votes[language])
    # One short word in common with Spanish or French proves nothing.
    sure = best is ENGLISH or votes[best] > 1 or _is_marked(spelled, best)
    if sure and votes[best] * 5 >= len(words):
        return best
    return ENGLISH if best is ENGLISH and _PLURAL_SUBJECT.match(spelled) and spelled.isascii() else OTHER
