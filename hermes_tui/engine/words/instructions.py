"""Finds the user's standing instructions: what they said that is meant to outlast the turn."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache

from ..conversation.messages import Message
from .languages.cues import RuleCues, spell_out
from .languages.detect import OTHER, language_of
from .languages.english import ENGLISH, ERRANDS
from .speech import introduces_rules, own_words
from .terms import fold, sentences, terms_of, without_bullet

MAX_SENTENCE_CHARS = 1000
_OPENING_CHARS = 200
_INSISTENCE_CHARS = 40
_MOST_JOINS = 8
# In words. A sentence in a language with no word lists needs more to count.
_SHORTEST_STATEMENT = 3
_SHORTEST_UNREAD = 5

# Where one clause ends and the next begins: ", but ", " – ", " und "
_JOIN = re.compile(
    r"(?:[,;:] | [-–—]+ |—| \()(?:(?:and|but) )?| (?:and|but|y|pero|e|mas|et|mais|und|aber|и|но) |[，；、：]"
)
# A line break in the middle of a sentence, after a full line
_WRAPPED = re.compile(r"(?<=[^\n]{55}[\w,])\n(?=[a-z]+ )")
_SUBORDINATE = re.compile(r" (?:why|whether|if|what|which|that|how|where|who) ")
# "shorten the intro"
_OBJECT_FIRST = re.compile(r"\^ [a-z]+ (?:the|this|these|those|a|an|my|our|me|it|up|out) ")
# First words that are no command: "prices", "usually", "monday", "during"
_NOT_A_VERB = re.compile(
    r"\^ (?:[a-z]+s|[a-z]+ly|[a-z]+ing|[a-z]+day|all|both|for|in|on|at|to|with|from|during|after) "
)
# "Write dates as ISO", "put new tests in tests/unit": a plural with no article speaks of all of them.
_HABIT = re.compile(
    r"\^ \S+ (?:me )?(?:everything (?:as|in|with|to) |anything |(?:all|any|every) (?!the |of |these |those )|"
    r"(?:(?!the |these |those |my |this |some |a |an |both |\d)\S+ ){0,2}(?!this |its |us )[a-z]+[^s\W]s "
    r"(?:as|in|with|to|under|using|by|at|like|without|before|only) )"
)
_CONDITION = re.compile(r"\^ (?:when|if|before|after|unless|until|for (?:all|any|every)) ")
# "could you always…"
_POLITE = re.compile(
    r"\^ (?:can|could|would|will) you (?:please )?(?=always|never|stop \S+ing|not |avoid|keep|only|use)"
)
# "stop apologising", "no emojis"
_BAN = re.compile(
    r"\^ (?:(?:stop|quit) \w+ing |"
    r"no (?!thanks|changes|errors|results|complaints|questions|news|\w+ss)\w+s (?:please |thanks )?\$)"
)
# "I pasted the file", "the fan is rattling": news of the moment, unless it brings a figure or a date.
_NEWS = re.compile(
    r"\^ (?:(?:i|we|he|she|(?:the|my|our) \w+) \w\w+[^e]ed (?:(?:the|an?|it|my|that|this|up|out) |\$)|"
    r"(?:\S+ ){1,3}(?:is|are) \w{2,}ing )"
)
_ABOUT_IT = re.compile(r"\^ keep it \w+(?: and \w+)? \$")  # "Write to Ann. Keep it friendly."
_INTERJECTION = re.compile(r"\w+(?: \w+)?, ")  # "Right then, "
_FIGURE = re.compile(r"(?<![\w.-])\d|\w/\w|\w@\w")  # 40, src/app, ann@example.test


@dataclass(frozen=True, slots=True)
class Instruction:
    text: str
    """Exactly as the user wrote it."""
    row_id: int | None = None
    time: float | None = None
    session_id: str | None = None

    @property
    def key(self) -> str:
        return fold(self.text).rstrip(".!。")


class Mood(Enum):
    RULE = auto()
    STATEMENT = auto()
    REQUEST = auto()
    PASSING = auto()


def find_instructions(messages: Iterable[Message]) -> list[Instruction]:
    """In the order given. One that is repeated, or copied by a compaction, keeps its first row."""
    found: dict[str, Instruction] = {}
    for message in messages:
        for instruction in instructions_in(message):
            found.setdefault(instruction.key, instruction)
    return list(found.values())


def instructions_in(message: Message) -> list[Instruction]:
    words = own_words(message)
    return [Instruction(text, message.row_id, message.time, message.session_id) for text in _read(words) if words]


def is_request(sentence: str) -> bool:
    return sentence.endswith(("?", "？")) or _mood(sentence) is Mood.REQUEST


def is_explicit_rule(instruction: str) -> bool:
    """It tells the model what to do, rather than stating a fact."""
    return "\n" in instruction or _mood(instruction) is Mood.RULE


@lru_cache(maxsize=1024)
def _read(words: str) -> tuple[str, ...]:
    found: list[str] = []
    for heading, lines in _blocks(words):
        listed = introduces_rules(heading) or bool(heading and _mood(heading) is Mood.RULE)
        if heading and _governs(heading):
            # "push to main" would say the opposite without the "Never:" above it.
            found.append("\n".join([heading, *lines]))
        elif listed:
            found += (text for line in lines for text in sentences(line) if not text.endswith(("?", "？")))
        else:
            found += (text for line in [heading, *lines] for text in _rules_in_line(line))
    return tuple(text for text in found if len(text) <= MAX_SENTENCE_CHARS and terms_of(text).present)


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
    terms, spelled = terms_of(heading), spell_out(heading)
    negative = any(word in terms.language.negations.split() for word in spelled.split())
    return (negative or spelled.startswith(("^ when", "^ if ", "^ before "))) and "forget" not in spelled


def _rules_in_line(line: str) -> Iterator[str]:
    parts = [part for part in sentences(line) if len(part) <= MAX_SENTENCE_CHARS and not _is_heading(part)]
    for at, sentence in enumerate(parts):
        following = parts[at + 1] if at + 1 < len(parts) else ""
        if _only_insists(following):
            yield sentence
        elif at and _ABOUT_IT.fullmatch(spell_out(sentence)) and is_request(parts[at - 1]):
            continue
        elif not _only_insists(sentence) and (rule := _rule_in(sentence, opens_line=at == 0)):
            yield rule


def _only_insists(sentence: str) -> bool:
    """A bare "Remember that." makes a rule of the sentence before it."""
    if not 0 < len(sentence) < _INSISTENCE_CHARS:
        return False
    spelled = spell_out(sentence)
    return language_of(spelled).lasting.found_in(spelled) and _is_empty(sentence)


def _is_empty(words: str) -> bool:
    return not terms_of(words).present - {"forget"}


def _rule_in(sentence: str, *, opens_line: bool) -> str | None:
    """The sentence, or the part of it from where a request or an aside turns into a rule."""
    spelled = spell_out(sentence)
    language = language_of(spelled)
    joins = list(_JOIN.finditer(sentence))[:_MOST_JOINS]
    opening = sentence[: joins[0].start()] if joins else sentence
    opening_mood = _mood(opening, language) if joins else None
    if opening_mood in {Mood.REQUEST, Mood.PASSING}:
        for join in joins:
            rest = sentence[join.end() :]
            if _is_empty(rest):
                continue
            mood, paused = _mood(rest, language), not join[0].strip().isalpha()
            if mood is Mood.RULE and _stands_alone(rest, language):
                # "For Python files, use ruff" is no rule without its opening.
                return rest if opening_mood is Mood.REQUEST or _is_empty(opening) else sentence
            if mood is Mood.STATEMENT and paused and _states_fact(rest, language):
                return rest
    mood = _mood(sentence, language)
    if mood is Mood.STATEMENT and language is OTHER and not _states_fact(sentence, language):
        # With no words to go by: a request usually comes first, and a fact usually has a figure.
        return (
            sentence
            if _FIGURE.search(sentence) or (not opens_line and _word_count(spelled) >= _SHORTEST_UNREAD)
            else None
        )
    return sentence if mood in {Mood.RULE, Mood.STATEMENT} else None


def _stands_alone(clause: str, language: RuleCues) -> bool:
    """The cue is in this clause, not a later one."""
    join = _JOIN.search(clause)
    return join is None or _mood(clause[: join.start()], language) not in {Mood.REQUEST, Mood.PASSING}


def _states_fact(clause: str, language: RuleCues) -> bool:
    """A subject and then a verb such as "is", with no "what" or "that" to make it part of a request."""
    opening = _SUBORDINATE.split(spell_out(clause))[0] + " "
    return language.states.found_in(opening[opening.find(" ", 2) :] if language.states.spaced else opening)


def _mood(sentence: str, language: RuleCues | None = None) -> Mood:
    spelled = spell_out(sentence)
    language = language or language_of(spelled)
    spelled = language.fillers.strip_from(spelled)
    if sentence.rstrip("\"')").endswith(("?", "？", "؟")):
        asks_for_habit = _POLITE.match(spelled) or (language.lasting.found_in(spelled) and " you " in spelled[:12])
        return Mood.RULE if asks_for_habit and not spelled.startswith(("^ do ", "^ did ")) else Mood.REQUEST
    spans_time = language.spans.found_in(spelled)
    if language.idioms.found_in(spelled) and not spans_time:
        return Mood.PASSING
    if language.lasting.found_in(spelled) or _BAN.match(spelled):
        return Mood.RULE
    if _is_imperative(spelled, language):
        return Mood.RULE if _orders_habit(spelled, language) else Mood.REQUEST
    if language.rules.found_in(spelled) or _is_conditional(sentence, spelled):
        return Mood.RULE
    is_news = language.passing.found_in(spelled) or (_NEWS.match(spelled) and not terms_of(sentence).anchors)
    if is_news and not spans_time:
        return Mood.PASSING
    opening = _INTERJECTION.match(sentence)
    if opening and _mood(sentence[opening.end() :][:_OPENING_CHARS], language) is Mood.REQUEST:
        return Mood.REQUEST
    return Mood.STATEMENT if _word_count(spelled) >= _SHORTEST_STATEMENT else Mood.PASSING


def _word_count(spelled: str) -> int:
    """Two characters of a script without spaces count as a word."""
    unspaced = 0 if spelled.isascii() else sum(character >= "\u3040" for character in spelled)
    return len(spelled.strip("^$").split()) + unspaced // 2


def _is_imperative(spelled: str, language: RuleCues) -> bool:
    if language not in (ENGLISH, OTHER):
        return language.requests.found_in(spelled) or _opens_with_object(spelled, language)
    if _OBJECT_FIRST.match(spelled):
        opens_otherwise = (
            _NOT_A_VERB.match(spelled) or _CONDITION.match(spelled) or ENGLISH.passing.found_in(spelled[:8])
        )
        return language.requests.found_in(spelled) or not opens_otherwise
    # Many verbs are nouns too: "test data lives in fixtures/".
    return language.requests.found_in(spelled) and not _has_subject(spelled)


def _opens_with_object(spelled: str, language: RuleCues) -> bool:
    """An unlisted verb and then an article, as in "ordena las fotos"."""
    first, article = [*spelled.split()[1:3], "", ""][:2]
    is_verb = first not in language.common.split() and not language.states.found_in(spelled)
    return is_verb and article in language.articles.split()


def _has_subject(spelled: str) -> bool:
    words = spelled.split()[1:5]
    nouns = not any(word in {"you", "we", "i", "to", "and", "sure", "the", "a", "for", "of"} for word in words[:3])
    return nouns and _states_fact(" ".join(words), ENGLISH)


def _orders_habit(spelled: str, language: RuleCues) -> bool:
    if language not in (ENGLISH, OTHER):
        return language.rules.found_in(spelled)
    main_clause = _SUBORDINATE.split(spelled)[0] + " "
    if language.rules.found_in(main_clause):
        return True
    return not ERRANDS.found_in(spelled) and bool(
        _HABIT.match(spelled) or re.search(" (?:until|unless|only) ", main_clause)
    )


def _is_conditional(sentence: str, spelled: str) -> bool:
    """As in "If a test fails, stop and ask", but not "When I run it, it hangs"."""
    if not _CONDITION.match(spelled) or spelled.startswith(("^ if so", "^ if not", "^ if it ", "^ if that ")):
        return False
    return ENGLISH.requests.found_in(ENGLISH.fillers.strip_from(spell_out(sentence.partition(", ")[2])))
