"""How likely an old result is to be used again, and so whether it is still worth its place in each request.

The chance that a request needs a result falls with the time since its last use, while its price stays the same. So a
result keeps its place until its size, times the requests since that use, passes a limit.
"""

import posixpath
import re
from collections import Counter
from collections.abc import Sequence

from ...conversation.messages import Message
from ...conversation.tools import called
from ...plugin_settings import TOOL_NAME, PluginSettings
from ...tokens import rough_tokens
from ..request import files_shown
from .results import Result

_READ_WEIGHT = 12
"""An edit has to quote the file's own lines, so reads are needed again far more often than other output."""
_FETCHED_AGAIN_WEIGHT = 3
"""What the model has had to fetch a second time ages so many times more slowly."""
CALL_ID = re.compile(r"[\w-]{5,}")
_POINTER_CHARS = 1000
"""A reply of Hermes' that only points to an earlier result is shorter than this."""


class Reuse:
    """When each result in a context was last of use."""

    def __init__(self, messages: Sequence[Message], results: Sequence[Result], settings: PluginSettings) -> None:
        self._settings = settings
        self._ages = _ages(messages)
        self._file_used: dict[str, int] = {}
        self._pointed_to: dict[str, int] = {}
        for age, message in zip(self._ages, messages, strict=True):
            for call in map(called, message.tool_calls):
                args = call.parsed_arguments()
                paths = [args.get("path"), *files_shown(call.name, args)]
                self._file_used.update((_file(path), age) for path in paths if path and isinstance(path, str))
            if message.role == "tool" and len(message.text) < _POINTER_CHARS:
                self._pointed_to.update(dict.fromkeys(CALL_ID.findall(message.text), age))
        asked: Counter[object] = Counter()
        self._fetched_again = set()
        for result in results:
            if result.tool == TOOL_NAME or (result.path and asked[result.request]):
                self._fetched_again.add(result.position)
            asked[result.request] += 1

    def age(self, position: int) -> int:
        """The requests that have been answered since this message."""
        return self._ages[position]

    def idle(self, result: Result) -> int:
        """The requests since the result arrived, a reply pointed to it, or a call named the file that it shows."""
        uses = [self._pointed_to.get(result.call.id), self._file_used.get(_file(result.path)) if result.path else None]
        return min([self.age(result.position), *(age for age in uses if age is not None)])

    def is_worth_keeping(self, result: Result, text: str) -> bool:
        """Whether this text, which is the result or a shorter form of it, still earns its place."""
        idle = self.idle(result) / (_FETCHED_AGAIN_WEIGHT if result.position in self._fetched_again else 1)
        weight = _READ_WEIGHT if result.path or result.tool == "read_file" else 1
        settings = self._settings
        return idle < settings.prune_keep_requests or rough_tokens(text) * idle < weight * settings.prune_patience


def _ages(messages: Sequence[Message]) -> list[int]:
    """For each message, the replies that come after it. One reply may be several messages in a row."""
    ages, replies = [], 0
    for at in reversed(range(len(messages))):
        ages.append(replies)
        replies += messages[at].role == "assistant" and (at == 0 or messages[at - 1].role != "assistant")
    return ages[::-1]


def _file(path: str) -> str:
    """A file's name alone. One call may give its path from the project, and another from the root."""
    return posixpath.basename(path)
