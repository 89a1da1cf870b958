"""Each source fails alone: what went wrong is kept under its name, and the work goes on without it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from ..engine.errors import WorkbenchError, explain

T = TypeVar("T")


class Problems(dict[str, WorkbenchError]):
    """The sources that failed, by name."""

    @contextmanager
    def noting(self, source: str) -> Iterator[None]:
        try:
            yield
        except (WorkbenchError, OSError) as error:
            self[source] = explain(error)

    def attempt(self, source: str, read: Callable[[], T]) -> T | None:
        with self.noting(source):
            return read()
        return None
