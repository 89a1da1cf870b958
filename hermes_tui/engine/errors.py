"""The errors that users see. Each says what went wrong and, where it can, what to do next."""

import os
import re

_EXCEPTION_NAMES = re.compile(r"^(?:Hermes could not answer: )?(?:[\w.]*(?:Error|Exception|Exit)\b:? ?)*")
_CHANGED_CODE = re.compile(r"(?:Attribute|Import|Index|Key|Name|Type)Error\b|this Hermes has no \w+\.\w")


class WorkbenchError(Exception):
    """Bad usage or unreadable input."""

    exit_code = 2

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(f"{message} {hint}".strip())
        self.message = message
        self.hint = hint


class RefusedError(WorkbenchError):
    """The request was understood, and carrying it out would do harm or break a rule."""

    exit_code = 1


class BusyError(WorkbenchError):
    """Another process holds what we need. The same request may work in a moment."""


class EncodingError(WorkbenchError):
    """A file that `decode_text` could not read, with the line where it stopped."""

    def __init__(self, name: str, error: UnicodeDecodeError) -> None:
        line = error.object[: error.start].decode(error.encoding, "replace").count("\n") + 1
        encoding = error.encoding.upper().removesuffix("-LE").removesuffix("-BE")
        super().__init__(f"{name} is not {encoding} (line {line}).", "Save it as UTF-8.")


def debugging() -> bool:
    """Whether a bug should show its traceback."""
    return bool(os.environ.get("HERMES_TUI_DEBUG"))


def plain_reason(reason: str) -> str:
    """Why a question to Hermes failed, as the end of a sentence of ours. Python's own words are only for debugging."""
    if _CHANGED_CODE.match(reason) and not debugging():
        return "its code differs from the builds that hermes-tui knows."
    return f"{_EXCEPTION_NAMES.sub('', reason).rstrip('.') or 'it gave no reason'}."


def with_source(source: str, problem: object) -> str:
    """A problem under its source's name, unless it opens with that."""
    return str(problem) if str(problem).startswith(source) else f"{source}: {problem}"


def explain(error: BaseException) -> WorkbenchError:
    """Turn any failure into one plain message."""
    if isinstance(error, WorkbenchError):
        return error
    if isinstance(error, OSError):
        where = f"{error.filename}: " if error.filename else ""
        return WorkbenchError(f"{where}{error.strerror or error}.", "Check the path, its permissions and free space.")
    return WorkbenchError(
        f"Unexpected {type(error).__name__}: {error}.",
        "This is a bug in hermes-tui. Set HERMES_TUI_DEBUG=1 to see the traceback, and please report it.",
    )
