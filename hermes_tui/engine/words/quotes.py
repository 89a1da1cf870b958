"""Finds where each message of the user's stands in a context. Only the user's exact words count."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

from ..conversation.carried import standing_in
from ..conversation.markers import is_from_user, own_text, sent_mid_turn, summary_in
from ..conversation.messages import Message
from ..conversation.model import Conversation
from ..secrets.masking import MASK, WITHHELD, mask_secrets, withhold_credentials
from ..yielding import yielding_to_ui
from .instructions import likely_rules
from .languages.cues import word_set
from .speech import SENDER, own_words
from .terms import fold, occurrences, sentences

_EDGES = " .!。！\"'“”«»>"
_SHORTEST_CHARS, _SHORTEST_UNSPACED = 16, 6
_ACKNOWLEDGEMENTS = word_set(
    """ok okay k kk yes yep yeah yup ya y no nope n sure fine good great nice
    cool perfect awesome excellent lovely right alright correct exactly
    agreed understood noted got it do done go on ahead carry keep going
    continue proceed next please pls thanks thank you thx ty ta cheers a
    lot much very so and then now looks sounds that that's thats is works
    lgtm lol haha hm hmm ah oh hi hello hey morning night bye sí si vale
    bueno gracias perfecto dale sigue listo hola sim obrigado obrigada
    valeu beleza oui non merci d'accord parfait super bonjour ja nein
    danke gut passt weiter genau grazie да нет ок ага хорошо спасибо
    отлично давай дальше 好 好的 嗯 是 对 可以 行 继续 谢谢 收到 はい 了解 続けて ありがとう お願いします 네
    응 감사합니다"""
)


class WordsPlace(StrEnum):
    """Where the model can read a message of the user's."""

    VERBATIM = "verbatim"
    QUOTED = "quoted"
    """In a summary, or in one of the plugin's blocks."""
    MEMORY = "in memory"
    """In the conversation's own system prompt."""
    GONE = "gone"


@dataclass(frozen=True, slots=True)
class UserWords:
    """What the user typed in one message, and where that stands now."""

    session_id: str | None
    row_id: int | None
    time: float | None
    text: str
    place: WordsPlace
    gone: tuple[str, ...]
    """The sentences that the model cannot read. Some of a gone message may be left."""
    rules: tuple[str, ...]
    """The sentences that look like standing rules."""


class Quotations:
    """Some texts, and which sentences they hold word for word, apart from case, spacing and emphasis."""

    def __init__(self, texts: Iterable[str]) -> None:
        # Hermes quotes the last request as Python writes a string.
        lines = [line for text in texts for line in text.replace("\\n", "\n").replace("\\'", "'").splitlines()]
        self._text = "\n".join(map(fold, lines))
        self._sentences = {_key(sentence) for line in lines for sentence in sentences(line.removeprefix("> ")[:4000])}
        self._hides_secrets = WITHHELD in self._text or any(MASK in line for line in lines)

    def __bool__(self) -> bool:
        return bool(self._text)

    def mentions(self, text: str) -> bool:
        """Whether the text is anywhere, even as part of a sentence."""
        return _key(text) in self._text

    def holds(self, sentence: str) -> bool:
        if not self._text:
            return False
        hidden = (hide(sentence) for hide in (withhold_credentials, mask_secrets) if self._hides_secrets)
        return self._holds(_key(sentence)) or any(self._holds(_key(form)) for form in hidden if form != sentence)

    def _holds(self, key: str) -> bool:
        if key in self._sentences:
            return True
        # It must open a clause: "never push to main" does not quote "push to main".
        return not is_short(key) and any(
            not self._text[max(0, start - 2) : start].rstrip(" ")[-1:].isalnum()
            for start, _ in occurrences(key, self._text)
        )


def _key(sentence: str) -> str:
    return fold(sentence.replace("\\n", " ").replace("\\'", "'")).strip(_EDGES)


def is_short(sentence: str) -> bool:
    """Whether it could turn up in another sentence by chance."""
    return len(sentence) < (_SHORTEST_CHARS if max(sentence, default="") < "\u3040" else _SHORTEST_UNSPACED)


def sentences_of(words: str) -> list[str]:
    return [sentence for line in words.splitlines() for sentence in sentences(line) if _key(sentence)]


def is_acknowledgement(words: str) -> bool:
    """Whether it says nothing without the message before it: "ok, go on", "B.", "👍"."""
    tokens = re.findall(r"[\w']+", SENDER.sub("", words[:200]).lower())
    return len(words) < 200 and all(
        token in _ACKNOWLEDGEMENTS or (len(token) == 1 and token.isascii()) for token in tokens
    )


def spoken_in(context: Iterable[Message]) -> Iterator[str]:
    """The text of the user's own messages in a context."""
    for message in context:
        if is_from_user(message) or sent_mid_turn(message):
            whole, typed = sent_mid_turn(message) or own_text(message), own_words(message)
            yield from {whole: None, typed: None}


def quoted_in(context: Sequence[Message]) -> Iterator[str]:
    """The texts in a context that can quote the user: summaries and the plugin's blocks."""
    for message in context:
        if summary := summary_in(message):
            yield summary.body
            yield from (quote.text for quote in summary.carried)
    yield from confirmed_in(context)


def confirmed_in(context: Sequence[Message]) -> list[str]:
    """The standing instructions that the plugin has given the model in this context, and not withdrawn."""
    return standing_in(each.api_text or each.text for each in context if each.role == "user" or summary_in(each))


def list_words(conversation: Conversation, system_prompt: str = "", newest: int = 0) -> list[UserWords]:
    """Each message in which the user typed something, oldest first, without those that they undid.

    With `newest`, only that many of the last are looked at.
    """
    live, first = conversation.live, conversation.original_rows()
    in_context = {first.get(row.row_id, row).row_id for row in live}
    sources = {
        WordsPlace.VERBATIM: Quotations(spoken_in(live)),
        WordsPlace.QUOTED: Quotations(quoted_in(live)),
        WordsPlace.MEMORY: Quotations([system_prompt]),
    }
    listed = []
    spoken = [row for row in conversation.said() if row.role == "user" or sent_mid_turn(row)][-newest:]
    for message, text in yielding_to_ui((row, text) for row in spoken if (text := own_words(row))):
        if message.row_id in in_context and message.role == "user":
            place, gone = WordsPlace.VERBATIM, tuple[str, ...]()
        else:
            place, gone = _place(text, sources)
        listed.append(
            UserWords(message.session_id, message.row_id, message.time, text, place, gone, likely_rules(text))
        )
    return listed


def _place(text: str, sources: dict[WordsPlace, Quotations]) -> tuple[WordsPlace, tuple[str, ...]]:
    """A message stands where its least visible sentence does. A few words of padding do not count."""
    parts = sentences_of(text)
    if is_acknowledgement(text):
        # Another "ok" in the context is not this one.
        sources = {WordsPlace.QUOTED: sources[WordsPlace.QUOTED]}
    telling = [part for part in parts if not is_acknowledgement(part)] or parts
    places = [
        next((place for place, known in sources.items() if known.holds(part)), WordsPlace.GONE) for part in telling
    ]
    gone = tuple(part for part, place in zip(telling, places, strict=True) if place is WordsPlace.GONE)
    return max(places, key=list(WordsPlace).index, default=WordsPlace.GONE), gone
