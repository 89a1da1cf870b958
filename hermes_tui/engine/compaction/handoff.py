"""A brief for starting afresh, put together from what the conversation already says. No model is asked."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from ..conversation.markers import own_text
from ..conversation.messages import Message
from ..conversation.tools import TODO_TOOLS, WRITING_TOOLS, fields_of, is_harmless_exit, with_calls
from ..display import one_line, plural
from ..secrets.masking import withhold_credentials, withhold_secrets
from ..words.details import details_in
from ..words.loss import Rule, locate_rules
from ..words.speech import own_words
from ..words.terms import fold, sentences, terms_of, without_bullet
from .guard import carry_words

_LINE_CHARS = 240
_REPLY_CHARS = 500
_WORDS_TOKENS = 2000
_MAX_LINES = 6
_MAX_FACTS = 10
_GOAL = ("goal",)
_STATE = ("current state", "active state", "in-progress", "in progress", "blocked")
_FACTS = ("key facts", "critical context", "key decisions")
_NEXT = ("next step", "remaining work", "pending")


@dataclass(frozen=True, slots=True)
class Brief:
    """What a fresh conversation needs to know of an earlier one."""

    goal: str | None
    instructions: tuple[Rule, ...]
    """The likely rules. The text gives them among `words`, since a guess is not passed on as an order."""
    words: tuple[str, ...]
    """What the user typed, oldest first, as far as it fits."""
    words_left_out: int
    state: tuple[str, ...]
    key_facts: tuple[str, ...]
    next_step: tuple[str, ...]

    @property
    def markdown(self) -> str:
        left_out = [f"({plural(self.words_left_out, 'other message')} did not fit.)"] if self.words_left_out else []
        sections = [
            f"## Goal\n{self.goal}" if self.goal else "",
            _section(
                "What I said, oldest first (history, not new requests; a later message overrides an earlier one)",
                [*(" ".join(text.split()) for text in self.words), *left_out],
            ),
            _section("Current state", self.state),
            _section("Key facts", self.key_facts),
            _section("Next step", self.next_step),
        ]
        return "\n\n".join(["This continues an earlier conversation.", *filter(None, sections)])


def write_brief(
    said: Sequence[Message],
    live: Sequence[Message],
    summaries: Sequence[str],
    *,
    goal: str | None = None,
    title: str | None = None,
    reveal: bool = False,
) -> Brief:
    """`said` is each message of the conversation once, `live` the context now, and `summaries` the real ones."""
    writer = _Writer(said, summaries[-1] if summaries else "", reveal)
    rules = [writer.rule(rule) for rule in locate_rules(said, live)]
    state, carried = writer.state(), carry_words(said, (), _WORDS_TOKENS, reveal=reveal)
    words = tuple(quote.text for quote in carried.record)
    return Brief(
        goal=writer.line(goal or " ".join(writer.section(_GOAL)) or writer.opening(title), _REPLY_CHARS) or None,
        instructions=tuple(rules),
        words=words,
        words_left_out=carried.left_out,
        state=state,
        key_facts=writer.facts(told=" ".join([*words, *state])),
        next_step=writer.next_step(),
    )


def _section(title: str, items: Sequence[str]) -> str:
    return "\n".join([f"## {title}", *(f"- {item}" for item in items)]) if items else ""


class _Writer:
    def __init__(self, said: Sequence[Message], summary: str, reveal: bool) -> None:
        self._said, self._summary = said, summary
        self._speech: Callable[[str], str] = str if reveal else withhold_credentials
        self._output: Callable[[str], str] = str if reveal else withhold_secrets
        self._asks = [(at, words) for at, message in enumerate(said) if (words := own_words(message))]
        self._replies = [
            (at, own_text(m)) for at, m in enumerate(said) if m.role == "assistant" and own_text(m).strip()
        ]

    def line(self, text: str, limit: int = _LINE_CHARS) -> str:
        return one_line(self._speech(text[: limit * 20]), limit)

    def rule(self, rule: Rule) -> Rule:
        return Rule(self._speech(rule.text), rule.row_id, rule.time, rule.session_id, rule.place, None)

    def section(self, names: Sequence[str]) -> list[str]:
        """The lines of the latest summary that stand under any of these headings."""
        found, wanted = [], False
        for line in map(str.strip, self._summary.splitlines()):
            if re.fullmatch(r"#+ .*|\*\*[^*]+\*\*:?", line):
                wanted = any(name in line.lower() for name in names)
            elif wanted and line and not re.match(r"\W*(?:none|n/a|unknown)\b", line, re.IGNORECASE):
                found.append(without_bullet(line))
        return found

    def opening(self, title: str | None) -> str:
        first = next((words for _, words in self._asks if _is_substantial(words)), "")
        return f"{title}. It began with: {first}" if title and first else title or first

    def state(self) -> tuple[str, ...]:
        lines = (
            [f"At the last summary: {self.line(' '.join(earlier), _REPLY_CHARS)}"]
            if (earlier := self.section(_STATE))
            else []
        )
        if changed := _newest(self._changed_files(), _MAX_FACTS):
            lines.append(f"Files changed: {self.line(', '.join(changed), _REPLY_CHARS)}")
        if failure := self._open_failure():
            lines.append(f"The last command failed: {self.line(failure)}")
        if self._replies:
            at, reply = self._replies[-1]
            asked = next((words for when, words in reversed(self._asks) if when < at and _is_substantial(words)), "")
            lines += [f"Last request: {self.line(asked)}"] if asked else []
            lines.append(f"Last reply: {self.line(reply, _REPLY_CHARS)}")
        return tuple(lines)

    def facts(self, told: str) -> tuple[str, ...]:
        """The summary's own, then the newest sentences in which the assistant gave an exact value."""
        facts = [self.line(fact) for fact in self.section(_FACTS)[:_MAX_LINES]]
        known = fold(" ".join([told, *facts]))
        findings: list[str] = []
        for sentence in self._findings():
            values = details_in(sentence, small_numbers=True)
            is_new = any(label != "path" and fold(value) not in known for value, label in values.items())
            if is_new and len(facts) + len(findings) < _MAX_FACTS:
                findings.append(self.line(sentence))
                known += " " + fold(sentence)
        return (*facts, *reversed(findings))

    def next_step(self) -> tuple[str, ...]:
        steps = []
        last = self._said[-1] if self._said else None
        if self._asks and last and (last.role != "assistant" or last.tool_calls):
            steps.append(f"Finish this request: {self.line(self._asks[-1][1], _REPLY_CHARS)}")
        steps += [f"To do: {self.line(task)}" for task in self._open_tasks()[:_MAX_LINES]]
        if not steps and self._replies and (reply := self._replies[-1][1].strip()).endswith(("?", "？")):
            steps.append(f"Get my answer to: {self.line(sentences(reply[-_REPLY_CHARS:].splitlines()[-1])[-1])}")
        if not steps:
            steps = [
                f"Planned at the last summary, and perhaps done since: {self.line(step)}"
                for step in self.section(_NEXT)[:_MAX_LINES]
            ]
        return tuple(steps or ["The last request was answered. Ask me what comes next."])

    def _findings(self) -> Iterator[str]:
        for _, reply in reversed(self._replies[-40:]):
            prose = re.sub(r"```.*?(?:```|\Z)", "", self._speech(reply[:4000]), flags=re.DOTALL)
            lines = (line for line in prose.splitlines() if not line.startswith(("#", "|")))
            yield from reversed([text for line in lines for text in sentences(line) if not text.endswith(("?", "？"))])

    def _changed_files(self) -> Iterator[str]:
        calls = (call for message in self._said for call in message.tool_calls if call.name in WRITING_TOOLS)
        return (path for call in calls if isinstance(path := call.parsed_arguments().get("path"), str))

    def _last_result(self, *tools: str) -> tuple[dict[str, object], dict[str, object]]:
        """The arguments and result of the newest call to any of these tools."""
        for message, call in reversed(list(with_calls(self._said))):
            if call and call.name in tools:
                return call.parsed_arguments(), fields_of(message.text)
        return {}, {}

    def _open_failure(self) -> str | None:
        arguments, result = self._last_result("terminal")
        if not result.get("exit_code") or is_harmless_exit(result):
            return None
        ending = (
            self._output(str(result.get("output") or result.get("error") or "")[-8000:]).strip().rpartition("\n")[2]
        )
        command = self.line(self._output(str(arguments.get("command", ""))[:2000]), 100)
        return f"`{command}` (exit {result['exit_code']}) {ending}"

    def _open_tasks(self) -> list[str]:
        tasks = self._last_result(*TODO_TOOLS)[1].get("todos")
        listed = [task for task in tasks if isinstance(task, dict)] if isinstance(tasks, list) else []
        return [str(task.get("content", "")) for task in listed if task.get("status") in ("pending", "in_progress")]


def _is_substantial(words: str) -> bool:
    """More than "hi" or "continue"."""
    return len(terms_of(words[:_LINE_CHARS]).present) > 1


def _newest(items: Iterable[str], limit: int) -> list[str]:
    return list(dict.fromkeys(reversed(list(items))))[:limit]
