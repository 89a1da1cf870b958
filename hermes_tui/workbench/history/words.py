"""What the user said: in one conversation or in all, with what they kept and what their model made of it."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import astuple, dataclass, replace
from pathlib import Path

from ...engine.conversation.markers import summary_in
from ...engine.conversation.messages import Message
from ...engine.conversation.model import Conversation
from ...engine.conversation.sessions import HELPER_PLATFORMS, Origin
from ...engine.display import plural
from ...engine.errors import WorkbenchError
from ...engine.values import digest, json_value
from ...engine.words.instructions import Instruction, may_lift_a_hold
from ...engine.words.loss import Rule, locate_rules
from ...engine.words.matching import Place, PromptMemory
from ...engine.words.quotes import Quotations, UserWords, WordsPlace, is_acknowledgement, list_words, sentences_of
from ...engine.words.review import UNMEASURED, NamedRule, RuleStatus, messages_to_send, read_review, review_question
from ...files import read_file, write_atomically
from ...hermes.store.sessions import newest_sessions, system_prompt_of
from ...ledger.kept import read_kept
from ..context import Workbench
from ..conversations import read_conversation
from ..memory.stores import memory_text, read_stores
from ..own_model import Destination, ask_own_model

_PAGE_SESSIONS = 200


@dataclass(frozen=True, slots=True)
class ListedWords:
    """One message of the user's, as History lists it."""

    words: UserWords
    title: str
    """Of its conversation."""
    missing_rules: tuple[Rule, ...] = ()
    """Its likely rules of which the context seems to hold not even a paraphrase. Live's alert lists the same."""
    reworded_rules: tuple[Rule, ...] = ()
    """Those that are no longer quoted, and may have survived in other words."""
    kept: tuple[str, ...] = ()
    """The parts that the user has made standing instructions of this conversation."""
    saved: bool = False
    """A memory file holds it now, or its likely rules. A running conversation loads that at its next compaction."""
    named: tuple[tuple[str, RuleStatus], ...] = ()
    """The rules that the user's model found in it."""

    @property
    def is_likely_rule(self) -> bool:
        return bool(self.words.rules)

    @property
    def may_be_rule(self) -> bool:
        """Whether it has a mark that says so."""
        return self.mark not in {"", "lifted"}

    @property
    def mark(self) -> str:
        """One word on whether it is a rule: the user's answer, else their model's, else our guess."""
        statuses = {status for _, status in self.named}
        if self.kept:
            return "kept"
        if statuses:
            return "lifted" if statuses == {RuleStatus.WITHDRAWN} else "rule"
        return "rule?" if self.is_likely_rule else ""


def tally(listed: Sequence[ListedWords]) -> list[str]:
    """How many messages stand where, in a few words each."""
    places = Counter(each.words.place for each in listed)
    names = {WordsPlace.VERBATIM: "still seen", WordsPlace.QUOTED: "quoted", WordsPlace.MEMORY: "in memory"}
    rules = sum(each.words.place is WordsPlace.GONE and each.may_be_rule for each in listed)
    of_which = f", of which {rules:,} {'looks like a rule' if rules == 1 else 'look like rules'}" * bool(rules)
    return [
        plural(len(listed), "message"),
        *([f"{places[WordsPlace.GONE]:,} gone{of_which}"] if places[WordsPlace.GONE] else []),
        *(f"{places[place]:,} {name}" for place, name in names.items() if places[place]),
    ]


def words_of(
    workbench: Workbench, conversation: Conversation, memory: Quotations | None = None, newest: int = 0
) -> list[ListedWords]:
    """What the user typed in one conversation, oldest first: all of it, or the `newest` messages."""
    memory = Quotations([memory_text(read_stores(workbench))]) if memory is None else memory
    prompt = system_prompt_of(workbench.store, conversation.sessions[-1].id) or ""
    words = list_words(conversation, prompt, newest)
    unquoted = _unquoted_rules(words, conversation, prompt)
    kept, named = read_kept(workbench.home.path, conversation.id), _saved_review(workbench, conversation)
    title = conversation.title if words else ""
    return [
        ListedWords(
            each,
            title,
            tuple(rule for rule in unquoted.get(each.row_id, ()) if rule.place is Place.MISSING),
            tuple(rule for rule in unquoted.get(each.row_id, ()) if rule.place is not Place.MISSING),
            tuple(mark.text for mark in kept if mark.row_id == each.row_id),
            bool(memory) and all(map(memory.holds, each.rules or sentences_of(each.text) or [each.text])),
            tuple((each.text[rule.start : rule.end], rule.status) for rule in named if rule.row_id == each.row_id),
        )
        for each in words
    ]


def _unquoted_rules(
    words: Sequence[UserWords], conversation: Conversation, prompt: str
) -> dict[int | None, list[Rule]]:
    """By row, the likely rules of the messages that are gone, and where each seems to be."""
    if not any(each.rules and each.gone for each in words):
        return {}
    telling = [Message("user", each.text) for each in words if each.rules or may_lift_a_hold(each.text)]
    found = {
        Instruction(rule.text).key: rule for rule in locate_rules(telling, conversation.live, PromptMemory.of(prompt))
    }
    return {
        each.row_id: [
            replace(found[key], text=rule)
            for rule in each.rules
            if (key := Instruction(rule).key) in found and any(rule in text or text in rule for text in each.gone)
        ]
        for each in words
        if each.rules
    }


def unsaved_words(workbench: Workbench) -> Iterator[list[ListedWords]]:
    """What the user said that no memory file holds, a conversation at a time, the latest begun first.

    Bare acknowledgements are left out, and so are cron runs and subagents, whose messages nobody typed.
    """
    memory, seen, offset = Quotations([memory_text(read_stores(workbench))]), set[str](), 0
    while sessions := newest_sessions(workbench.store, _PAGE_SESSIONS, offset):
        offset += len(sessions)
        for session in sessions:
            is_typed = session.origin is not Origin.DELEGATION and session.platform not in {"cron", *HELPER_PLATFORMS}
            if is_typed and session.id not in seen:
                conversation = read_conversation(workbench, session)
                seen.update(member.id for member in conversation.sessions)
                if conversation.sessions[0].origin is not Origin.DELEGATION:
                    listed = words_of(workbench, conversation, memory)
                    yield [each for each in listed if not (each.saved or is_acknowledgement(each.words.text))]


@dataclass(frozen=True)
class Review:
    """How a model's answer went."""

    rules: int
    set_aside: int
    """Its quotes that were not the user's exact words."""
    was_cached: bool

    @property
    def sentence(self) -> str:
        inexact = f" {plural(self.set_aside, 'answer')} that did not quote you exactly went unused." * bool(
            self.set_aside
        )
        cached = " Nothing was sent, since it has been asked the same." * self.was_cached
        return f"Your model named {plural(self.rules, 'rule')}.{inexact}{cached} {UNMEASURED}"


def review_words(workbench: Workbench, conversation: Conversation, agreed: Destination) -> Review:
    """Ask the user's model to name the rules, unless it has been asked the same. `words_of` then has its answer."""
    workbench.require_writable()
    if not (sent := messages_to_send(list_words(conversation))):
        raise WorkbenchError("You have said nothing in this conversation that could be a rule.")
    summary = "\n\n".join(found.written for row in conversation.live if (found := summary_in(row)))
    question = review_question(sent, summary)
    key, path = digest(json.dumps([question, agreed.model])), _review_file(workbench, conversation)
    with suppress(OSError, TypeError, KeyError):
        if (saved := json_value(read_file(path)))["key"] == key:
            return Review(len(saved["rules"]), saved["set_aside"], True)
    rules, set_aside = read_review(ask_own_model(workbench, question, agreed), sent)
    # Spans and no text, so the cache gives nothing away.
    saved = {"key": key, "began": conversation.sessions[0].started_at, "rules": [*map(astuple, rules)]}
    write_atomically(path, json.dumps(saved | {"set_aside": set_aside}).encode())
    return Review(len(rules), set_aside, False)


def _saved_review(workbench: Workbench, conversation: Conversation) -> list[NamedRule]:
    with suppress(OSError, TypeError, KeyError, ValueError):
        saved = json_value(read_file(_review_file(workbench, conversation)))
        if saved["began"] == conversation.sessions[0].started_at:
            return [NamedRule(int(row), int(a), int(b), RuleStatus(status)) for row, a, b, status in saved["rules"]]
    return []


def _review_file(workbench: Workbench, conversation: Conversation) -> Path:
    return workbench.home.our_folder / "cache" / "words" / f"{digest(conversation.id)}.json"
