"""Lets each part of a script's answer fail alone, so that one moved name in Hermes costs one figure."""

from collections.abc import Callable
from typing import Any

from ....engine.lookup import MissingNameError


class Parts:
    def __init__(self) -> None:
        self.failed: dict[str, str] = {}
        """The reason, by part."""

    def attempt(self, part: str, work: Callable[[], Any], otherwise: Any = None) -> Any:
        try:
            return work()
        except (Exception, SystemExit) as error:
            self.failed[part] = reason_for(error)
            return otherwise


def reason_for(error: BaseException) -> str:
    return str(error) if isinstance(error, MissingNameError) else f"{type(error).__name__}: {error}"
