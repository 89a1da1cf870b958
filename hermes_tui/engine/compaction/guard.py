"""Chooses which of the user's words to carry across a compaction."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..conversation import carried, markers
from ..conversation.carried import Quote
from ..conversation.messages import Message
from ..secrets.masking import MASK, WITHHELD, withhold_credentials
from ..tokens import TokenCounter, estimate_tokens
from ..words.instructions import likely_rules
from ..words.quotes import Quotations, confirmed_in, is_acknowledgement, quoted_in, sentences_of, spoken_in
from ..words.speech import own_words
from ..words.terms import fold, sentences, terms_of

# Words that quoted one of these would break the summary row apart, for Hermes or for us.
BREAKING_MARKERS = (markers.SUMMARY_END, markers.MERGED_DIVIDER, *carried.MARKERS)
_GAP = "[…]"
_MESSAGE_TOKENS, _SENTENCE_TOKENS = 6, 2
"""What the record's layout adds to each."""
_FOLLOW_UPS = 2


@dataclass(frozen=True, slots=True)
class Carried:
    """What the guard puts after a summary. It is in the user's words and order, with any credential withheld."""

    record: tuple[Quote, ...] = ()
    standing: tuple[str, ...] = ()
    left_out: int = 0
    """How many messages did not fit the budget, in whole or in part."""

    @property
    def block(self) -> str:
        record = carried.write_record(self.record, self.left_out) if self.record else ""
        return "\n\n".join(filter(None, [record, carried.write_standing(self.standing) if self.standing else ""]))


class _Sentence(NamedTuple):
    """A sentence that the compacted context lacks, with the number of its message."""

    message: int
    text: str


def carry_words(
    said: Sequence[Message],
    after: Sequence[Message],
    budget_tokens: int,
    memory: str = "",
    *,
    kept: Sequence[str] = (),
    carried_before: Sequence[Quote] = (),
    count: TokenCounter = estimate_tokens,
    reveal: bool = False,
) -> Carried:
    """The user's words that the compacted context `after` lacks, as far as they fit the budget.

    `said` is the conversation so far, each message once. `kept` is what the user confirmed, and `carried_before` stands
    in for messages that are no longer stored. `reveal` leaves credentials in the record.
    """
    confirmed, delivered = [withhold_credentials(text) for text in kept], confirmed_in(after)
    standing: list[str] = []
    for text in reversed(confirmed):
        if text not in delivered and count(carried.write_standing([text, *standing])) <= budget_tokens:
            standing.insert(0, text)
    messages, repeated = _by_last_mention(said, carried_before, reveal)
    wanted = list(_lacking(messages, repeated, after, memory, confirmed))

    def carrying(chosen: set[_Sentence]) -> Carried:
        left_out = {sentence.message for sentence in wanted if sentence not in chosen}
        return Carried(tuple(_quotes(messages, chosen)), tuple(standing), len(left_out))

    if count((everything := carrying(set(wanted))).block) <= budget_tokens:
        return everything
    room = budget_tokens - count(Carried((Quote(""),), tuple(standing), len(messages)).block)
    groups = _best_that_fit(_by_priority(messages, wanted), room, count)
    while groups and count((result := carrying({each for group in groups for each in group})).block) > budget_tokens:
        groups.pop()
    return result if groups else carrying(set())


def _by_last_mention(
    said: Sequence[Message], carried_before: Sequence[Quote], reveal: bool
) -> tuple[list[Quote], set[int]]:
    """Each message once, at its last mention, and the numbers of those that were repeated.

    Someone who says A, then B, then A again means A.
    """
    spoken = [Quote(words, message.time) for message in said if (words := own_words(message))]
    forms = (form for quote in spoken for form in (quote.text, withhold_credentials(quote.text)))
    stored = Quotations(forms if carried_before else ())
    unstored = (quote for quote in carried_before if not _is_stored(quote.text, stored))
    quotes = [*(Quote(quote.text.replace(MASK, WITHHELD), quote.time) for quote in unstored), *spoken]
    latest: dict[str, Quote] = {}
    mentions = Counter[str]()
    for quote in sorted(quotes, key=_minute) if all(quote.time for quote in quotes) else quotes:
        if not is_acknowledgement(quote.text):
            latest.pop(key := fold(quote.text), None)
            latest[key] = quote if reveal else Quote(withhold_credentials(quote.text), quote.time)
            mentions[key] += 1
    return list(latest.values()), {number for number, key in enumerate(latest) if mentions[key] > 1}


def _minute(quote: Quote) -> float:
    """The record keeps no seconds."""
    return (quote.time or 0) // 60


def _is_stored(text: str, stored: Quotations) -> bool:
    """Whether a carried text comes from a stored message. Earlier releases carried clauses, with stars for secrets."""
    pieces = text.replace(MASK, _GAP).split(_GAP)
    return all(stored.mentions(sentence) for piece in pieces for sentence in sentences_of(piece))


def _lacking(
    messages: Sequence[Quote], repeated: set[int], after: Sequence[Message], memory: str, confirmed: Sequence[str]
) -> Iterator[_Sentence]:
    summary = max((at for at, message in enumerate(after) if markers.summary_in(message)), default=0)
    head, rest = after[:summary], after[summary:]
    later = Quotations([*spoken_in(rest), *quoted_in(rest), *confirmed])
    # These are read before the record, so they cannot stand for words that were said again after something else.
    earlier = Quotations([*spoken_in(head), *quoted_in(head), memory])
    for number, message in enumerate(messages):
        lacking = [
            sentence
            for sentence in dict.fromkeys(sentences_of(message.text))
            if not (later.holds(sentence) or (number not in repeated and earlier.holds(sentence)))
            if not any(marker in sentence for marker in BREAKING_MARKERS)
        ]
        if not all(map(is_acknowledgement, lacking)):
            yield from (_Sentence(number, sentence) for sentence in lacking)


def _by_priority(messages: Sequence[Quote], wanted: Sequence[_Sentence]) -> Iterator[list[_Sentence]]:
    """Likely rules, and then whole messages, each newest first.

    A rule goes with the later sentences that share most of its words, since one of those may withdraw it.
    """
    by_term: defaultdict[str, list[_Sentence]] = defaultdict(list)
    by_message: defaultdict[int, list[_Sentence]] = defaultdict(list)
    for sentence in wanted:
        by_message[sentence.message].append(sentence)
        for term in terms_of(sentence.text[:1000]).present:
            by_term[term].append(sentence)
    for number, parts in reversed(by_message.items()):
        for rule in reversed(likely_rules(messages[number].text)):
            own = [part for part in parts if part.text in rule or rule in part.text]
            shared: defaultdict[_Sentence, float] = defaultdict(float)
            for term in sorted(terms_of(rule).present):
                for other in by_term[term][-200:]:
                    shared[other] += (other.message > number) / len(by_term[term])
            follow_ups = sorted(filter(shared.get, shared), key=lambda other: -shared[other])[:_FOLLOW_UPS]
            yield [*own, *follow_ups] if own else []
    yield from reversed(by_message.values())


def _best_that_fit(groups: Iterator[list[_Sentence]], room: int, count: TokenCounter) -> list[list[_Sentence]]:
    fitting, chosen, opened = [], set[_Sentence](), set[int]()
    for group in groups:
        new = [sentence for sentence in group if sentence not in chosen]
        cost = sum(count(sentence.text) + _SENTENCE_TOKENS for sentence in new)
        cost += _MESSAGE_TOKENS * len({sentence.message for sentence in new} - opened)
        if new and cost <= room:
            room -= cost
            fitting.append(new)
            chosen.update(new)
            opened.update(sentence.message for sentence in new)
    return fitting


def _quotes(messages: Sequence[Quote], chosen: set[_Sentence]) -> Iterator[Quote]:
    """The chosen sentences in their messages. A whole line stays as typed, and a gap within a line is marked."""
    for number in sorted({sentence.message for sentence in chosen}):
        lines = []
        for line in messages[number].text.splitlines():
            parts = [part if _Sentence(number, part) in chosen else _GAP for part in sentences(line)]
            if set(parts) - {_GAP}:
                once = (part for at, part in enumerate(parts) if part != _GAP or parts[at - 1 : at] != [_GAP])
                lines.append(" ".join(once) if _GAP in parts else line)
        yield Quote("\n".join(lines), messages[number].time)
