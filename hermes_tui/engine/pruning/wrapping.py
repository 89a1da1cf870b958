"""How Hermes wraps a tool's text: in a JSON object, and for `read_file` with a number before each line."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..conversation.tools import has_failed, split_result

NOTE_KEY = "pruned"
_TEXT_KEYS = ("output", "content", "result", "stdout", "text", "output_preview")
_NUMBER = re.compile(r"^ {0,7}\d{1,9}\|", re.MULTILINE)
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
