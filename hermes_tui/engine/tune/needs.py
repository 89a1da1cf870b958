"""The names and lines that each reply took from earlier messages, which is what a smaller context puts at risk."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from ..conversation.messages import Message
from ..conversation.tools import calls_in
from ..values import json_value, strings_in
from ..yielding import yield_to_ui

Need = tuple[int, ...]
"""The places of the earlier messages that hold one string. Any one of them in context will do."""

_WORD = re.compile(r"[A-Za-z0-9][\w-]{7,80}", re.ASCII)
_DISTINCTIVE = re.compile(r"[A-Za-z0-9]_[A-Za-z0-9]|[a-z][A-Z]|[A-Za-z]\d|\d[A-Za-z]|\d{8}")
_LINE_NUMBER = re.compile(r"^ {0,7}\d{1,9}[|\t:]", re.MULTILINE)
_QUOTED_ARGUMENT = "old_string"
_WRITTEN_ARGUMENTS = frozenset({"content", "new_string"})
"""Text that the model makes up. Most of its names are common ones, which it would know without having seen them."""
_SHORTEST_LINE = 25
_MOST_HOLDERS = 4


def needs_of(messages: Sequence[Message], system_prompt: str) -> dict[int, set[Need]]:
    """What each reply needed, by its place. `messages` has each message of a conversation once, in order."""
    used = {at: set(_used_by(message)) for at, message in enumerate(messages) if message.role == "assistant"}
    wanted = set[str]().union(*used.values()) - _held_in(system_prompt)
    holders, needs = defaultdict[str, list[int]](list), {}
    for at, message in enumerate(messages):
        yield_to_ui()
        if found := {tuple(holders[text][-_MOST_HOLDERS:]) for text in used.get(at, ()) if text in holders}:
            needs[at] = found
        for text in wanted & _held_in(_plain_text(message)):
            holders[text].append(at)
    return needs


def _used_by(reply: Message) -> Iterator[str]:
    texts = [reply.text]
    for call in (inner for outer in reply.tool_calls for inner in calls_in(outer)):
        for name, value in call.parsed_arguments().items():
            if name == _QUOTED_ARGUMENT:
                yield from (line for line in _lines(str(value)) if len(line) >= _SHORTEST_LINE)
            elif name not in _WRITTEN_ARGUMENTS:
                texts += strings_in(value)
    yield from filter(_DISTINCTIVE.search, set(_WORD.findall("\n".join(texts))))


def _held_in(text: str) -> set[str]:
    return {*_WORD.findall(text), *_lines(text), *_lines(_LINE_NUMBER.sub("", text))}


def _lines(text: str) -> Iterator[str]:
    return map(str.strip, text.splitlines())


def _plain_text(message: Message) -> str:
    """A message's text and arguments, out of the JSON that they come in."""
    texts = [message.text, *(call.arguments for call in message.tool_calls)]
    return "\n".join(part for text in texts for part in strings_in((text[:1] == "{" and json_value(text)) or text))
