"""Reduces a text to what it is about, in a form that can be compared across wordings and languages."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum
from functools import cache, lru_cache

from ...secrets.scan import lower_case
from ...values import Span
from .cues import IDEOGRAPHS, SPACED, UNSPACED, find_cues
from .languages.glossary import GLOSSARY, NUMBERS

LONGEST_READ = 2000
"""An entry is judged by this much of its start."""


class Sort(Enum):
    """The kinds of term."""

    WORD = "word"
    MEANING = "meaning"
    NAME = "name"
    NUMBER = "number"
    LITERAL = "literal"
    """A path, an address or an identifier."""
    PAIR = "pair"
    """Two adjacent ideographs, which may or may not be a word."""


@dataclass(frozen=True, slots=True)
class Term:
    """A word, name or number of a text, and how much it counts."""

    sort: Sort
    span: Span
    weight: float
    group: str = ""


@dataclass(frozen=True)
class ParsedText:
    """A text with its terms, and what it denies or replaces."""

    text: str
    lower: str
    terms: dict[str, Term]
    """In the order of the text."""
    weight: float
    script: str
    negated: frozenset[str]
    """The terms in clauses that deny something."""
    replacing: tuple[Span, ...]

    def spans(self, keys: set[str]) -> tuple[Span, ...]:
        return tuple(term.span for key, term in self.terms.items() if key in keys)

    def without(self, keys: set[str]) -> "ParsedText":
        terms = {key: term for key, term in self.terms.items() if key not in keys}
        return replace(self, terms=terms, weight=sum(term.weight for term in terms.values()))

    def part(self, span: Span) -> "ParsedText":
        """The reading of one part alone. The text before it is blanked, so that spans keep their meaning."""
        start, end = span
        found = read(self.text[start:end])
        terms = {key: replace(t, span=(t.span[0] + start, t.span[1] + start)) for key, t in found.terms.items()}
        replacing = tuple((a + start, b + start) for a, b in found.replacing)
        return replace(
            found, text=" " * start + found.text, lower=" " * start + found.lower, terms=terms, replacing=replacing
        )

    def quote(self, span: Span) -> str:
        return self.text[span[0] : span[1]]


_LETTERS = rf"[^\W\d_{IDEOGRAPHS}]"
_TOKEN = re.compile(
    rf"(?P<wide>[{IDEOGRAPHS}]+)|(?P<number>\d+(?:[.,:-]\d+)*+)"
    r"|(?P<literal>(?<![\w/])~?/[a-z.][a-z\d_./<>-]++|[a-z][a-z\d-]*+(?:(?:[._@]|://)[a-z\d][a-z\d/-]++)+)"
    rf"|(?P<word>e-mails?|{_LETTERS}+)"
)
_CLAUSE_END = re.compile(r"[;,:，；。：(（—]|\. | (?:but|and|und|aber|y|pero|и|но|а) |$")
_NEW_IN_A_NAME = re.compile(r"(?<=\w )New [A-Z]|New (?:Year|York|Zealand|Delhi|Jersey)")
_LATIN = dict(zip("абвгдезийклмнопрстуфыэ", "abvgdeziiklmnoprstufie", strict=True))
_LATIN |= {"ж": "j", "х": "h", "ц": "k", "ч": "kh", "ш": "sh", "щ": "sh", "ю": "u", "я": "a", "ь": "", "ъ": ""}
_SOUNDS = str.maketrans(_LATIN | {"c": "k", "z": "k", "q": "k", "y": "i", "w": "v", "x": "ks", "з": "k"})
_ENDING = re.compile(r"(?<=...)(?:ing|ed|es|en|er|ami|om|ov|oi|[aeiou]+s?|s)$")


@dataclass(frozen=True)
class _Glossary:
    """The glossary, parsed for looking words up."""

    words: dict[str, tuple[str, str]]
    """A word, or a stem ending in ~, gives a meaning and its group."""
    fillers: frozenset[str]


@cache
def _glossary() -> _Glossary:
    words: dict[str, tuple[str, str]] = {}
    group = ""
    for line in f"{GLOSSARY}[number]{NUMBERS}".replace("\n ", " ").strip().splitlines():
        if line.startswith("["):
            group = line.strip("[]")
        else:
            words |= dict.fromkeys(line.split(), (line.split()[0].rstrip("~"), group))
    return _Glossary(words, frozenset(word for language in (*SPACED, *UNSPACED) for word in language.fillers.split()))


def read(text: str) -> ParsedText:
    text = text[:LONGEST_READ]
    lower = lower_case(text)
    terms: dict[str, Term] = {}
    for key, term in _terms(text, lower):
        terms.setdefault(key, term)
    negated = frozenset(key for cue in find_cues("negation", lower) for key in _denied(lower, terms, cue))
    weight = sum(term.weight for term in terms.values())
    replacing = tuple(cue for cue in find_cues("replacing", lower) if not _NEW_IN_A_NAME.match(text, cue[0]))
    return ParsedText(text, lower, terms, weight, _script(lower), negated, replacing)


def term_keys(text: str) -> set[str]:
    """The keys of `read(text).terms`, several times faster."""
    return set().union(*map(_keys_of_chunk, text[:LONGEST_READ].split()))


@lru_cache(maxsize=20_000)
def _keys_of_chunk(chunk: str) -> tuple[str, ...]:
    return tuple(key for key, _ in _terms(chunk, lower_case(chunk)))


def _denied(lower: str, terms: dict[str, Term], cue: Span) -> list[str]:
    """The terms that a negation covers: the rest of its clause or, where it comes last, the start."""
    breaks = [match.start() for match in _CLAUSE_END.finditer(lower)]
    start, end = max((at for at in breaks if at < cue[0]), default=0), min(at for at in breaks if at >= cue[1])
    clause = [key for key, term in terms.items() if start <= term.span[0] < end]
    return [key for key in clause if terms[key].span[0] >= cue[1]] or clause


def _script(lower: str) -> str:
    if re.search(f"[{IDEOGRAPHS}]", lower):
        return "han"
    return "cyrillic" if re.search("[а-я]", lower) else "latin"


def _terms(text: str, lower: str) -> Iterator[tuple[str, Term]]:
    for match in _TOKEN.finditer(lower):
        token, span = match[0], match.span()
        if match.lastgroup == "wide":
            yield from _wide_terms(token, span[0])
        elif match.lastgroup == "number":
            yield _number(token), Term(Sort.NUMBER, span, 1)
        elif match.lastgroup == "literal":
            yield token.rstrip("./"), Term(Sort.LITERAL, span, 1.5)
        elif token in _glossary().fillers:
            continue
        elif meaning := _meaning(token):
            yield _meant(meaning, span)
        elif len(token) > 1:
            is_name = text[span[0]].isupper() and text[max(0, span[0] - 2) : span[0]] not in ("", ". ", "- ", "**")
            yield _stem(token), Term(Sort.NAME if is_name else Sort.WORD, span, 1)


def _number(token: str) -> str:
    """A number in one spelling: 9:00 is 9, and 1,200 is 1200."""
    plain = re.sub(r"[.,](?=\d{3}(?!\d))", "", token).removesuffix(":00").replace(",", ".")
    return plain.lstrip("0") or "0"


def _meant(meaning: tuple[str, str], span: Span) -> tuple[str, Term]:
    name, group = meaning
    return (name, Term(Sort.NUMBER, span, 1)) if group == "number" else (f"={name}", Term(Sort.MEANING, span, 1, group))


@lru_cache(maxsize=20_000)
def _meaning(word: str) -> tuple[str, str] | None:
    words = _glossary().words
    word = word.replace("ё", "е")
    stems = (f"{word[:length]}~" for length in range(min(len(word), 16), 2, -1) if length > 4 or len(word) - length < 5)
    return words.get(word) or next((words[stem] for stem in stems if stem in words), None)


@lru_cache(maxsize=20_000)
def _stem(word: str) -> str:
    """The start of the word, roughly as it sounds, so that inflections and borrowed words meet."""
    plain = "".join(letter for letter in unicodedata.normalize("NFD", word) if not unicodedata.combining(letter))
    sound = plain.replace("ph", "f").replace("th", "t").replace("ß", "ss").translate(_SOUNDS)
    return _ENDING.sub("", re.sub(r"(.)\1", r"\1", sound))[:6]


def _wide_terms(run: str, offset: int) -> Iterator[tuple[str, Term]]:
    """The terms of a run of ideographs: the longest known word at each place, and overlapping pairs between."""
    glossary = _glossary()
    position = unknown = 0
    while position < len(run):
        candidates = (run[position : position + length] for length in range(5, 0, -1))
        word = next((word for word in candidates if word in glossary.words or word in glossary.fillers), "")
        if word:
            yield from _pairs(run[unknown:position], offset + unknown)
            if word not in glossary.fillers:
                yield _meant(glossary.words[word], (offset + position, offset + position + len(word)))
            unknown = position + len(word)
        position += len(word) or 1
    yield from _pairs(run[unknown:], offset + unknown)


def _pairs(run: str, offset: int) -> Iterator[tuple[str, Term]]:
    count = max(len(run) - 1, 1) if run else 0
    for start in range(count):
        pair = run[start : start + 2]
        yield pair, Term(Sort.PAIR, (offset + start, offset + start + len(pair)), len(run) / 2 / count)
