"""Plays a story from stories.toml into a conversation, one event at a time."""

from collections import deque
from collections.abc import Iterator
from itertools import count, cycle, islice
from random import Random
from typing import Any

from .conversation import ConversationWriter
from .outputs import Outputs
from .texts import fill, texts

_TAIL_MESSAGES, _TURNS_TO_REVIEW, _CACHE_S = 10, 10, 300
Turn = tuple[str, list[str], str]


class Story:
    """One scripted conversation, and how far it has been played."""

    def __init__(self, script: dict[str, Any], conversation: ConversationWriter) -> None:
        self.conversation = conversation
        self._script = script
        self._random = Random(script["title"])
        self._outputs = Outputs(self._random)
        self._chapters = self._all_chapters()
        self._routine = self._routine_turns()
        self._scripted: deque[Turn] = deque()
        self._routine_is_due = True
        self._turn_numbers = count(1)
        self._begin_chapter()

    def play_until_now(self) -> None:
        """Play up to the last chapter's `fill`, spreading the turns over the story's `minutes`."""
        conversation = self.conversation
        start, seconds = conversation.time, self._script["minutes"] * 60
        while self._progress() < 1 or self._scripted:
            pause = max(0, start + seconds * min(self._progress(), 1) - conversation.time)
            conversation.wait(pause, loses_cache=pause > _CACHE_S)
            for _ in self._turn():
                pass

    def events(self) -> Iterator[None]:
        """Play on without end. Each item is one event, already written."""
        while True:
            yield from self._turn()

    def _turn(self) -> Iterator[None]:
        prompt, calls, reply = self._next_turn()
        self.conversation.user(prompt)
        yield
        for name in calls:
            yield from self._compact_if_full()
            call = self._outputs.named(name)
            if call.name == "delegate_task":
                self._delegate(call.arguments["goal"])
            self.conversation.tools(call)
            yield
        yield from self._compact_if_full()
        self.conversation.assistant(reply)
        if next(self._turn_numbers) % _TURNS_TO_REVIEW == 0:
            self.conversation.review()
        yield

    def _delegate(self, goal: str) -> None:
        subagent = Story(texts("stories")["subagents"][goal] | {"title": goal}, self.conversation.delegate(goal))
        subagent.play_until_now()
        self.conversation.time = subagent.conversation.end("agent_close").time

    def _next_turn(self) -> Turn:
        """The next turn to play.

        A routine turn comes between two scripted ones, in a story that is long enough to have any.
        """
        self._routine_is_due = not self._routine_is_due
        if self._scripted and not (self._routine_is_due and "fill" in self._script):
            return self._scripted.popleft()
        return next(self._routine)

    def _compact_if_full(self) -> Iterator[None]:
        if self.conversation.context_tokens >= self.conversation.setup.trigger:
            self.conversation.compact(
                self._chapter.get("summary", ""),
                tail=_TAIL_MESSAGES,
                rotate=self._script.get("rotate", False),
                failure=self._chapter.get("failure"),
            )
            self._begin_chapter()
            yield

    def _begin_chapter(self) -> None:
        self._chapter = next(self._chapters)
        self._scripted.extend(self._chapter["turns"])
        self._routine_is_due = True
        self._tokens_at_start = self.conversation.context_tokens

    def _progress(self) -> float:
        chapters, done = len(self._script["chapter"]), len(self.conversation.compactions)
        if "fill" not in self._script:
            return 1 - len(self._scripted) / len(self._chapter["turns"])
        goal = self._script["fill"] if done == chapters - 1 else self.conversation.setup.trigger
        share = (self.conversation.context_tokens - self._tokens_at_start) / max(goal - self._tokens_at_start, 1)
        return float((done + min(share, 1)) / chapters)

    def _all_chapters(self) -> Iterator[dict[str, Any]]:
        """The chapters in order. The last chapter repeats, each time with a new rule for its summary to lose."""
        *earlier, last = self._script["chapter"]
        yield from earlier
        rules = (fill(rule, number=n) for n, rule in zip(count(10), cycle(self._script.get("later_rules", []))))
        turns = last["turns"]
        while True:
            yield last | {"turns": [*turns, *((rule, [], "Understood.") for rule in islice(rules, 1))]}
            turns = []

    def _routine_turns(self) -> Iterator[Turn]:
        routine = texts("stories")["routine"]
        while True:
            for prompts, calls, reply in self._random.sample(routine, len(routine)):
                prompt = self._random.choice(prompts)
                module, other = self._random.sample(texts("outputs")["modules"], 2)
                prompt, reply, *calls = (fill(text, module=module, other=other) for text in (prompt, reply, *calls))
                yield prompt, calls, reply
