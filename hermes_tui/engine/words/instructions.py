"""Guesses which of the user's sentences are standing rules. It is strict, and misses most that are only implied.

Nothing depends on it but highlights, the order of a list, an alert, and what the guard drops last.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import dropwhile, pairwise

from ..conversation.messages import Message
from ..yielding import yielding_to_ui
from .languages.cues import RuleCues, spell_out
from .languages.detect import OTHER, language_of
from .languages.english import ENGLISH, ENOUGH_SIGNS, FILLERS, SIGNS
from .pastes import introduces_rules, surely_typed
from .speech import SENDER, own_words
from .terms import fold, sentences, terms_of, without_bullet

MAX_SENTENCE_CHARS = 1000
_RUN_ON_CHARS = 240
_INSISTENCE = re.compile(
    r"(?:please |and )?(?:remember (?:that|this)|don'?t forget(?: that| it)?|keep that in mind)\W*"
)
_FOR_NOW = re.compile(r"\b(?:yet|for now|for the (?:moment|time being)|until|till?|while|hold off)\b", re.IGNORECASE)
_GO_AHEAD = re.compile(r"\b(?:now|go ahead|you can|feel free|is (?:ok|fine)|all yours)\b", re.IGNORECASE)
_MOST_HOLDS = 20
_CLAUSE_END = re.compile(
    r"[,;:] | [-–—]+ |—| ?\(|\)|\.\.\.|[，；、：]| (?=(?:and|but|so|y|pero|mas|mais|aber|und|но) )"
)
# A line break in the middle of a sentence, after a full line
_WRAPPED = re.compile(r"(?<=[^\n]{55}[\w,])\n(?=[a-z]+ )")
_QUESTION = re.compile(r"\W*(?:what|whats|why|how|where|which|who|is|are|does|did|do (?:you|we|i)|should (?:i|we))\b")
_POLITE = re.compile(r"(?:can|could|would|will) (?:you|we) (?:please )?(?=always|never|stop \w+ing|not |avoid)")


@dataclass(frozen=True, slots=True)
class Instruction:
    """A likely rule, and the message that gave it."""

    text: str
    """Exactly as the user wrote it."""
    row_id: int | None = None
    time: float | None = None
    session_id: str | None = None

    @property
    def key(self) -> str:
        return fold(self.text).rstrip(".!。")


def find_instructions(messages: Iterable[Message]) -> list[Instruction]:
    """The likely rules, in the order given. One that is repeated, or copied by a compaction, keeps its first row.

    A "not yet" that the user seems to have lifted is left out.
    """
    found: dict[str, Instruction] = {}
    holds: list[Instruction] = []
    for message in yielding_to_ui(messages):
        for hold in [hold for hold in holds if _lifts(own_words(message), hold.text)]:
            holds.remove(hold)
            found.pop(hold.key, None)
        for instruction in instructions_in(message):
            if found.setdefault(instruction.key, instruction) is instruction and _FOR_NOW.search(instruction.text):
                holds = [*holds[-_MOST_HOLDS:], instruction]
    return list(found.values())


def may_lift_a_hold(words: str) -> bool:
    """Whether words with no rule of their own can still change what `find_instructions` finds."""
    return bool(_GO_AHEAD.search(words))


def _lifts(words: str, hold: str) -> bool:
    """Whether the words let something go ahead that an earlier "not yet" held back."""
    spoken = (
        (sentence for line in words.splitlines() for sentence in sentences(line)) if _GO_AHEAD.search(words) else ()
    )
    for sentence in spoken:
        if _GO_AHEAD.search(sentence) and not sentence.endswith("?") and len(sentence) <= _RUN_ON_CHARS:
            terms, held = terms_of(sentence), terms_of(_FOR_NOW.sub("", hold)).present
            if 3 * len((terms.present - terms.negated) & held) >= len(held) > 0:
                return True
    return False


def instructions_in(message: Message) -> list[Instruction]:
    rules = likely_rules(words) if (words := own_words(message)) else ()
    return [Instruction(text, message.row_id, message.time, message.session_id) for text in rules]


@lru_cache(maxsize=1024)
def likely_rules(words: str) -> tuple[str, ...]:
    """The parts of what the user typed that look like standing rules, each exactly as typed."""
    found: list[str] = []
    for heading, lines in _blocks(surely_typed(SENDER.sub("", words))):
        if heading and _governs(heading):
            # "push to main" would say the opposite without the "Never:" above it.
            found.append("\n".join([heading, *lines]))
        elif introduces_rules(heading):
            found += (text for line in lines for text in sentences(line) if not text.endswith(("?", "？")))
        else:
            found += (text for line in lines for text in _rules_in(line))
    return tuple(text for text in found if len(text) <= MAX_SENTENCE_CHARS and any(map(str.isalpha, text)))


def _blocks(words: str) -> Iterator[tuple[str, list[str]]]:
    """Each list with the sentence that introduces it, and each other line under no heading."""
    # A carriage return holds a wrapped sentence together, and no other is left by now.
    lines = [line.replace("\r", "\n") for line in _WRAPPED.sub("\r", words).split("\n") if line.strip()]
    at = 0
    while at < len(lines):
        line, at = lines[at].rstrip(), at + 1
        end = at
        while end < len(lines) and _is_heading(line) and without_bullet(lines[end]) != lines[end]:
            end += 1
        if end == at:
            yield "", [line]
        else:
            *earlier, heading = sentences(line)
            yield "", earlier
            yield heading, lines[at:end]
        at = end


def _is_heading(line: str) -> bool:
    return line.rstrip("*").endswith((":", "：")) or line.startswith("#")


def _governs(heading: str) -> bool:
    """Whether a list's items make no sense without their heading."""
    spelled = spell_out(heading)
    opening = spelled.split()[1:3]
    is_ban = not set(opening).isdisjoint(language_of(spelled).negations.split())
    return (is_ban or spelled.startswith(("^ when", "^ if you", "^ before "))) and "forget" not in spelled


def _rules_in(line: str) -> Iterator[str]:
    parts = [part.strip('"“”') for part in sentences(line) if not _is_heading(part)]
    for sentence, following in zip(parts, [*parts[1:], ""], strict=False):
        if _INSISTENCE.fullmatch(following.lower()):
            yield sentence
        elif len(sentence) > _RUN_ON_CHARS:
            yield from filter(_is_rule, _CLAUSE_END.split(sentence))
        elif not _INSISTENCE.fullmatch(sentence.lower()) and _is_rule(sentence):
            yield sentence


def _is_rule(sentence: str) -> bool:
    plain = sentence.lower().replace("’", "").replace("'", "")
    if polite := _POLITE.match(plain):
        plain = plain[polite.end() :].replace("not ", "dont ", 1)
    elif sentence.rstrip("\"')").endswith(("?", "？", "؟")):
        return False
    language = language_of(spell_out(sentence))
    if language is not ENGLISH and _has_cue(sentence, language):
        return True
    # One short word can make a sentence in an unlisted language look like Spanish or French.
    if language not in (ENGLISH, OTHER) and not sentence.isascii() and _has_cue(sentence, OTHER):
        return True
    return language in (ENGLISH, OTHER) and not _QUESTION.match(plain) and _weight(plain) >= ENOUGH_SIGNS


def _has_cue(sentence: str, language: RuleCues) -> bool:
    spelled = language.fillers.strip_from(spell_out(sentence))
    if language.idioms.found_in(spelled):
        return False
    clauses = (language.fillers.strip_from(spell_out(clause)) for clause in _CLAUSE_END.split(sentence))
    return language.rules.found_in(spelled) or any(map(language.lasting.found_in, clauses))


def _weight(sentence: str) -> int:
    """The weight of the signs in an English sentence's two most telling neighbouring clauses."""
    found = [_signs_in(clause) for clause in _CLAUSE_END.split(sentence) if clause.strip()]
    pairs = ([SIGNS[number][0] for number in one | other] for one, other in pairwise([*found, set()]))
    # The lightest signs count only beside another.
    return max((sum(weights) for weights in pairs if max(weights, default=0) > 1), default=0)


def _signs_in(clause: str) -> set[int]:
    """Their places in `SIGNS`. A sign against voids all but the heaviest."""
    marked = f"| {' '.join(dropwhile(FILLERS.__contains__, spell_out(clause).split()[1:-1]))} |"
    found = {number for number, sign in enumerate(_signs()) if sign.search(marked)}
    is_doubted = any(SIGNS[number][0] < 0 for number in found)
    return {number for number in found if SIGNS[number][0] > (ENOUGH_SIGNS if is_doubted else 0)}


@cache
def _signs() -> list[re.Pattern[str]]:
    return [re.compile(sign) for _, sign in SIGNS]
