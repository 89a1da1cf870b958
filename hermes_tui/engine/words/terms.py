"""Reduces a sentence to what must still be there for it to count as the same rule."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache

from .languages.cues import RuleCues, spell_out, word_set
from .languages.detect import has_exception, language_of
from .languages.english import CALENDAR, ENGLISH, NUMBER_WORDS, OPPOSITES, SYNONYMS

_SENTENCE_END = re.compile(
    r"(?<=[.!?؟।])(?=\s)(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<!\b[DM]r\.)(?<!\bMs\.)"
    r"(?<!\bMrs\.)(?<!\b\w\.\w\.)"
    r"(?<!\bz\. B\.)(?<!\bz\.)(?<!\bS[rt]\.)(?<!\bapprox\.)"
    r"(?<!\b(?:am|um|is|em|ab|en) \d\.)(?<!\b(?:am|um|em|ab) \d\d\.)"
    r"\s+|(?<=[。！？])"
)
_BULLET = re.compile(r"\s*(?:[-*•+–] +(?:\[[ x]\] )?|[・]|\(?\d{1,2}(?:[.)] +|[、）]))")
_CLAUSE_END = re.compile(r"[;；，、()]|, | [-–—]+ |—| (?:but|and|pero|mas|mais|aber|und|но) ")
_REASON = re.compile(
    r"(?:,| [-–—]+|;) (?:it|they|that)(?:'s|'re| is| are)? |"
    r" (?:because|since|so that|porque|parce que|weil|потому что) |因为"
)
_TIME_FRAME = re.compile(
    r"for (?:the rest|future|the record)|(?:from (?:now|here|today)|by the way|whatever you do)\b", re.I
)
# "No more than 300" and "limited to 300" say the same, though only one is negative.
_CEILING = re.compile(
    r"(?:\bnot?|n't|\bcannot|\bnever) (?:be |go )?(?:(?:more|longer|larger|bigger|higher) than|exceed|over|above)|"
    r"at most"
)
_THOUSANDS_COMMA = re.compile(r"(?<=\d),(?=\d{3}\b)")  # 2,400
_NOON = 12
_AFTERNOON = re.compile(r"\b(1[3-9]|2[0-3]):00\b")  # 18:00, which is also "6"
_PLAINER = (
    (re.compile(r"\b0?(\d\d?):00\b"), r"\1"),  # 08:00
    (re.compile(r"\b([a-z]{3,20})-free\b"), r"no \1"),  # nut-free
    (re.compile(r"\bleave ([^,;]{1,60}?) (?:alone|untouched|unchanged|as (?:it is|is|they are))\b"), r"not change \1"),
    (re.compile(r"\b(?:is|are) (?:read-only|off[ -]limits)\b"), "not change"),
)
_ASCII_TOKEN = re.compile(r"[\w~/.@:\\'=+%-]+")
# Wide ranges are slow to compile, so this one waits until a text needs it.
_TOKEN = r"(?:[^\W\u3040-\ud7af]|[~/.@:\\'=+%\u0900-\u0963-])+|[^\W\x00-\u303f]+"
_CONNECTED = re.compile(r"[\d/_@\\]|\w\.\w\w|^--|^\.\w")  # shop-db2, a/b, cart.py, --force, .env
_FIGURE = re.compile(r"(\d[\d.]*)(?:%|st|nd|rd|th|[a-z]{1,2}|-[a-z]+)?")  # 15%, 3rd, 5pm, 2-day
_ELISION = re.compile(r"^(?:[ldnjs]|qu|dell|all)'")  # l'adresse
_PIECE = re.compile(r"[^\W\d_]{3,}")
_CALENDAR = frozenset(CALENDAR.split())
_NUMBERS = {word: str(value) for value, word in enumerate(NUMBER_WORDS.split()) if word != "one"}


@dataclass(frozen=True, slots=True)
class Terms:
    anchors: tuple[str, ...]
    """Paths, ids, numbers and dates. They must recur exactly."""
    words: tuple[str, ...]
    """Stems, in order."""
    spellings: tuple[str, ...]
    """The words as written."""
    present: frozenset[str]
    """Anchors, words, and the words inside anchors."""
    negated: frozenset[str]
    """What shares a clause with a negation."""
    denied: frozenset[str]
    """What follows the negation: "spaces" in "tabs not spaces"."""
    language: RuleCues
    has_exception: bool
    """Says "without", "unless" or "more than", which turn a ban into a condition."""

    @property
    def is_distinctive(self) -> bool:
        """Has an anchor that would not turn up by chance."""
        return any(len(anchor) >= 4 and anchor not in _CALENDAR for anchor in self.anchors)


def fold(text: str) -> str:
    """Even out case, width, quotes, emphasis and white space."""
    plain = text if text.isascii() else unicodedata.normalize("NFKC", text).replace("’", "'")
    return " ".join(plain.lower().replace("`", "").replace("*", "").split())


def occurrences(wanted: str, text: str) -> Iterator[tuple[int, int]]:
    """Where `wanted` stands on its own: 4137 is not in 41370."""
    start = text.find(wanted) if wanted else -1
    while start >= 0:
        end = start + len(wanted)
        escaped_break = text[max(0, start - 2) : start] == "\\n"
        if (escaped_break or not _joined(text[start - 1 : start], wanted[0])) and not _continues(text, end):
            yield start, end
        start = text.find(wanted, end)


def _continues(text: str, end: int) -> bool:
    return _joined(text[end - 1], text[end : end + 1]) or bool(re.match(r"\d[.,]\d", text[end - 1 : end + 2]))


def _joined(left: str, right: str) -> bool:
    pair = left + right
    return len(pair) == 2 and pair.isalnum() and max(pair) < "\u3040"


def sentences(line: str) -> list[str]:
    return [text for part in _SENTENCE_END.split(without_bullet(line)) if (text := without_bullet(part).strip())]


def without_bullet(line: str) -> str:
    return line[bullet.end() :] if (bullet := _BULLET.match(line)) else line


@lru_cache(maxsize=4096)
def clauses(sentence: str) -> tuple[str, ...]:
    return tuple(clause for clause in _CLAUSE_END.split(sentence) if clause.strip())


@lru_cache(maxsize=4096)
def without_reason(sentence: str) -> str:
    """A summary may drop the "because", or an opening "for the rest of this job", and still keep the rule."""
    opening, _, rest = sentence.partition(", ")
    if rest and len(opening) < 40 and _TIME_FRAME.match(opening):
        sentence = rest
    reason = _REASON.search(sentence, 12)
    return sentence[: reason.start()] if reason else sentence


@lru_cache(maxsize=4096)
def terms_of(sentence: str) -> Terms:
    folded = _THOUSANDS_COMMA.sub("", fold(sentence))
    folded = _CEILING.sub(" max", folded.replace("can't", "cannot"))
    afternoon = [str(int(hour) - _NOON) for hour in _AFTERNOON.findall(folded)]
    for wording, plain in _PLAINER:
        folded = wording.sub(plain, folded)
    spelled = spell_out(folded)
    language = language_of(spelled)
    anchors: list[str] = []
    words: dict[str, str] = {}
    negated: set[str] = set()
    denied: set[str] = set()
    for clause in clauses(folded):
        seen: list[str] = []
        negation_at = None
        for token in _tokens(clause, language):
            if token in word_set(language.negations):
                negation_at = len(seen) if negation_at is None else negation_at
            elif anchor := _anchor(token):
                anchors.append(anchor)
                seen.append(anchor)
            elif token in _CONTRASTS or token not in word_set(language.common):
                seen.append(stem(token))
                words.setdefault(seen[-1], token)
        if negation_at is not None:
            negated.update(seen)
            denied.update(seen[negation_at:])
    inside = (stem(piece) for anchor in anchors for piece in _PIECE.findall(anchor))
    return Terms(
        anchors=tuple(dict.fromkeys(anchors)),
        words=tuple(words),
        spellings=tuple(words.values()),
        present=frozenset((*anchors, *words, *inside, *afternoon)),
        negated=frozenset(negated),
        denied=frozenset(denied),
        language=language,
        has_exception=has_exception(spelled),
    )


def _tokens(clause: str, language: RuleCues) -> list[str]:
    tokens: list[str] = []
    for token in _ASCII_TOKEN.findall(clause) if clause.isascii() else re.findall(_TOKEN, clause):
        if token.isascii() and token.isalpha():
            tokens.append(token)
        elif "\u3040" <= token[0] <= "\ud7af":
            tokens += _pairs(token, language)
        elif token := _ELISION.sub("", token.rstrip(".:'-=/").lstrip(":'").removesuffix("'s")):
            whole = token in word_set(language.negations) or (_CONNECTED.search(token) and not _is_compound(token))
            tokens += [token] if whole else filter(None, token.split("-"))
    return tokens


def _is_compound(token: str) -> bool:
    return bool(re.fullmatch(r"\d+-[a-z]+", token))


def _pairs(run: str, language: RuleCues) -> list[str]:
    """Without spaces to go by, neighbouring characters stand in for words."""
    negations, tokens = word_set(language.negations), []
    for piece in _splitter(language).split(run):
        if piece in negations or piece in word_set(language.common):
            tokens.append(piece)
            continue
        # Hiragana is mostly inflection.
        for part in re.findall("[^\u3040-\u309f]+", piece):
            tokens += [part[at : at + 2] for at in range(max(1, len(part) - 1))]
    return tokens


@cache
def _splitter(language: RuleCues) -> re.Pattern[str]:
    known = sorted(f"{language.negations} {language.common}".split(), key=len, reverse=True)
    return re.compile(f"({'|'.join(map(re.escape, known))})")


@lru_cache(maxsize=8192)
def _anchor(token: str) -> str | None:
    if token in _CALENDAR or token.removesuffix("s") in _CALENDAR:
        return token.removesuffix("s")
    if figure := _FIGURE.fullmatch(token):
        return figure[1]
    return token if _CONNECTED.search(token) else _NUMBERS.get(token)


def _root(word: str) -> str:
    """One crude stemmer for every language, since a terse summary line may not show which it is in."""
    if not word.isascii():
        word = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", word)) if word < "\u0400" else word
        if not word.isascii():
            return word[: max(3, min(5, len(word) - 1))]
    for ending, replacement in (("ies", "y"), ("ied", "y"), ("ss", "ss"), ("s", "")):
        if word.endswith(ending) and len(word) > 3:
            word = word.removesuffix(ending) + replacement
            break
    for ending in ("ly", "ing", "ion", "ed", "en", "er", "ar", "ir", "e", "a", "o"):
        if word.endswith(ending) and len(word) - len(ending) >= 3:
            word = word.removesuffix(ending)
    return (word[:-1] if len(word) > 3 and word[-1] == word[-2] else word)[:7].replace("y", "i")


_SYNONYMS = {_root(word): _root(line.split()[0]) for line in SYNONYMS.splitlines() for word in line.split()}
_CONTRASTS = frozenset(OPPOSITES.replace("/", " ").split()) & frozenset(ENGLISH.common.split())


@lru_cache(maxsize=8192)
def stem(word: str) -> str:
    root = _root(word)
    return _SYNONYMS.get(root, root)


OPPOSED = tuple((stem(one), stem(other)) for pair in OPPOSITES.split() for one, other in [pair.split("/")])
