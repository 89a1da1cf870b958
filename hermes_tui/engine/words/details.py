"""Finds the exact values in a context (paths, ids, numbers, URLs, error text) and ranks them by likely worth."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..conversation.markers import own_text, summary_in
from ..conversation.messages import Message
from ..conversation.tools import fields_of
from .speech import own_words

_PATTERN = re.compile(
    r"""(?<![\w/.~@:\\-])(?:
      (?P<url>[a-z]{2,10}://[\w/.~@:%?&=+\#,;!$-]{3,400})
    | (?P<id>[\w.+-]{1,64}@[\w-]{1,63}\.[\w.]{2,60} | \#\d{2,8}\b | \d{1,3}(?:\.\d{1,3}){3}(?::\d{1,5})?)
    | (?P<number>[$€£¥]?\d[\d.,:/-]{0,30}(?:%|[kKmMgGT]?[Bs]?\b)(?![\w-]))
    | (?P<path>(?:[A-Z]:\\[\w.\\-]{2,250} | (?:~|\.{1,2})?/[\w.@-]{1,100}/[\w./@-]{1,250}
        | [\w.][\w./-]{1,250}\.(?:py|[jt]sx?|json|ya?ml|toml|md|txt|csv|sql|sh|rs|go|java|rb|c|cpp|h|html|css|pdf|xlsx?
            |docx?|png|jpe?g|log|env|ini|conf|cfg|db|zip|gz|lock|xml)\b(?!\()))
    | (?P<code>(?=[A-Za-z_-]{0,40}\d)[A-Za-z\d][\w.-]{4,80})
    )""",
    re.VERBOSE | re.ASCII,
)
_ERROR_WORDS = (
    "Error",
    "Exception",
    "error:",
    "ERROR",
    "FAILED",
    "fatal:",
    "panic:",
    "denied",
    "refused",
    "No such file",
)
_ERROR_LINE = re.compile(
    r"(?:Error|Exception)(?::| \w+:)|error:|ERROR\b|FAILED\b|fatal:|panic:|denied|refused|No such file"
)
_SOURCE_CODE = re.compile(r"\b(?:raise|except|catch|throw|class|import|def)\b.{0,40}(?:Error|Exception)")
_BOOKKEEPING = frozenset({"total_lines", "file_size", "bytes_written", "total_count", "duration_seconds", "hint"})
_MAX_ERRORS = 12
_WHO = {"user": 100, "summary": 75, "assistant": 60, "call": 40, "tool": 10}
_WHAT = {"error": 45, "url": 30, "path": 15, "id": 15, "number": 0}
# A result that holds many values of one kind is a listing, and no single one of them matters much.
_CROWD = 8
# A file name without its folder is one listing away, whoever mentioned it.
_BARE_NAME = 85


@dataclass(frozen=True, slots=True)
class LostDetail:
    """An exact value, and where it stood."""

    text: str
    label: str
    message: Message
    """Where it weighed most."""
    source: str
    """The text that it was found in."""


def rank_details(messages: Sequence[Message]) -> list[LostDetail]:
    """The values in these messages, the likeliest to matter first.

    Bare numbers come last. Otherwise who said it counts most, then what it is, how often it came, and how late.
    """
    best: dict[str, tuple[float, LostDetail]] = {}
    speakers: dict[str, set[str]] = {}
    for position, message in enumerate(messages):
        for speaker, text in _sources(message):
            found = details_in(text, small_numbers=speaker in {"user", "assistant", "summary"})
            crowds = Counter(found.values())
            for value, label in found.items():
                crowding = min(40, max(0, crowds[label] - _CROWD) * 2)
                bare = _BARE_NAME * (label == "path" and "/" not in value and "\\" not in value)
                score = _WHO[speaker] + _WHAT[label] - crowding - bare + position / len(messages)
                speakers.setdefault(value, set()).add(speaker)
                if value not in best or int(score) > best[value][0]:
                    best[value] = score, LostDetail(value, label, message, text)
    ranked = sorted(best.values(), key=lambda entry: -entry[0] - 5 * len(speakers[entry[1].text]))
    return sorted((detail for _, detail in ranked), key=lambda detail: detail.label == "number")


def details_in(text: str, *, small_numbers: bool = False) -> dict[str, str]:
    """Each value with its label, in order."""
    plain = text.replace("\\n", "\n").replace("\\t", " ").replace('\\"', '"')
    found = dict.fromkeys(_error_lines(plain), "error")
    shortest = 2 if small_numbers else 4
    # Output repeats itself, so searching each distinct word once is several times faster.
    words = " ".join(word for word in dict.fromkeys(plain.split()) if len(word) >= shortest and not word.isalpha())
    for match in _PATTERN.finditer(words):
        value, label = match[0].rstrip(".,:;/\\-"), match.lastgroup or ""
        if label == "path" and value.startswith(("a/", "b/")) and f"+++ b/{value[2:]}" in plain:
            value = value[2:]
        if label != "number" or len(value) >= shortest:
            found.setdefault(value, "id" if label == "code" else label)
    return found


def _sources(message: Message) -> Iterator[tuple[str, str]]:
    if message.role == "tool":
        yield "tool", _result_text(message.text)
    elif message.role != "system":
        if summary := summary_in(message):
            yield "summary", summary.written
        if message.role == "user":
            yield "user", own_words(message)
        yield "assistant" if message.role == "assistant" else "call", own_text(message)
        yield from (("call", call.arguments) for call in message.tool_calls)


def _result_text(result: str) -> str:
    """A result without the JSON that Hermes wraps it in."""
    fields = fields_of(result)
    wanted = ((name, value) for name, value in fields.items() if name not in _BOOKKEEPING and value)
    return "\n".join(f"{name}:\n{value}" if name != "error" else f"error: {value}" for name, value in wanted) or result


def _error_lines(text: str) -> Iterator[str]:
    for word in _ERROR_WORDS:
        at = text.find(word)
        for _ in range(_MAX_ERRORS):
            if at < 0:
                break
            before = re.split(r'\n|": "', text[max(0, at - 100) : at])[-1]
            before = before.partition(" ")[2] if len(before) == 100 else before  # It may begin inside a word.
            line = before + re.split(r'\n|", "|"}', text[at : at + 160])[0]
            if _ERROR_LINE.search(line) and not _SOURCE_CODE.search(line):
                yield line.strip()
            at = text.find(word, at + 20)
