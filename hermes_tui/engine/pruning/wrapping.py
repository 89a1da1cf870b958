"""How Hermes wraps a tool's text: in a JSON object, and for `read_file` with a number before each line."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from ..conversation.tools import has_failed, split_result

NOTE_KEY = "pruned"
_TEXT_KEYS = ("output", "content", "result", "stdout", "text", "output_preview")
_NUMBER = re.compile(r"^ {0,7}\d{1,9}\|", re.MULTILINE)
_SHORT_VALUE = 200
_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class Wrapped:
    """A tool result, split into its text and the JSON around it."""

    text: str
    """What the tool printed or read. The whole result, if it has no field for that."""
    fields: Mapping[str, Any] | None = None
    """None unless the result is a JSON object."""
    key: str | None = None
    trailer: str = ""
    """Hermes appends hints and warnings after the JSON."""

    @property
    def exit_code(self) -> int | None:
        code = (self.fields or {}).get("exit_code")
        return code if isinstance(code, int) else None

    @property
    def failed(self) -> bool:
        """Whether the result says that the call failed. A pipe hides an exit code, so see also `signals.has_error`."""
        return has_failed(self.text, self.fields)

    def rewrap(self, text: str, note: str) -> str:
        """The same result around other text, with a note for the model. Every other field is kept."""
        if self.fields is None:
            return f"{text}\n[{NOTE_KEY}: {note}]"
        if self.key is None:
            return dump({"output": text, NOTE_KEY: note}) + self.trailer
        return dump({**self.fields, self.key: text, NOTE_KEY: note}) + self.trailer


def unwrap(result: str) -> Wrapped:
    fields, trailer = split_result(result)
    if fields is None:
        return Wrapped(result)
    keys = [key for key in _TEXT_KEYS if isinstance(fields.get(key), str)]
    key = max(keys, key=lambda key: len(fields[key]), default=None)
    return Wrapped(fields[key] if key else result.removesuffix(trailer), fields, key, trailer)


def dump(value: object) -> str:
    """JSON as Hermes writes it, but a lone surrogate stays escaped, because no request could carry it."""
    text = json.dumps(value, ensure_ascii=False)
    try:
        text.encode()
    except UnicodeEncodeError:
        return _SURROGATE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)
    return text


def without_numbers(text: str) -> str:
    """`read_file`'s text as the file has it, line for line."""
    return _NUMBER.sub("", text) if _NUMBER.match(text) else text


def numbered_lines(text: str) -> list[tuple[int, str]]:
    """A text's lines, each with the number by which it can be asked for. A read's lines have the file's numbers."""
    lines = text.split("\n")
    first = _NUMBER.match(lines[0])
    return list(enumerate(lines, int(first[0][:-1]) if first else 1))


def readable_text(result: str) -> str:
    """All that a result says, with real line breaks: its main text first, and then its other texts by name."""
    wrapped = unwrap(result)
    if wrapped.fields is None:
        return result
    others = {key: value for key, value in wrapped.fields.items() if key != wrapped.key}
    if wrapped.key is None:
        return "\n".join(_named_values(others))
    told = {key: value for key, value in others.items() if key == NOTE_KEY or len(str(value)) > _SHORT_VALUE}
    return "\n".join([wrapped.text, *_named_values(told)])


def _named_values(value: object, name: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        yield from (line for key, each in value.items() for line in _named_values(each, key))
    elif isinstance(value, list):
        yield from (line for each in value for line in _named_values(each, name))
    else:
        text = value if isinstance(value, str) else dump(value)
        yield f"{name}:\n{text}" if "\n" in text else f"{name}: {text}"
