"""Parses YAML as Hermes does, but refuses documents built to exhaust time or memory."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import yaml

from ..engine.errors import WorkbenchError

MAX_CHARS = 4_000_000
MAX_DEPTH = 100
MAX_VALUES = 500_000
"""Counted with every alias expanded."""

SHORT_BOOLEAN = re.compile(r"[yYnN]$")
BARE_EXPONENT = re.compile(r"[-+]?[0-9][0-9_]*(?:\.[0-9_]*)?[eE][-+]?[0-9]+$")
_QUOTED = re.compile(r"(?<= ')[^'<][^']{2,}(?=')")
_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


@dataclass(frozen=True)
class Dialect:
    """Where a Hermes' parser departs from PyYAML, which 0.19.0 uses."""

    rejects_duplicates: bool = False
    reuses_anchors: bool = False
    short_booleans: bool = False
    """A bare `y` or `n` is true or false."""
    bare_exponents: bool = False
    """`2e5` is a number."""


class YamlError(WorkbenchError):
    HINT = "Correct the file in an editor."

    def __init__(self, name: str, problem: str, line: int | None = None, column: int | None = None) -> None:
        from ..engine.secrets.masking import MASK, mask_secrets  # slow to import, and the parser may quote a value

        place = f" at line {line}, column {column}" if line else ""
        super().__init__(f"{name} cannot be read{place}: {mask_secrets(_QUOTED.sub(MASK, problem))}.", self.HINT)
        self.line = line
        self.column = column


class DuplicateKeyError(YamlError):
    HINT = "`hermes-tui doctor fix` shows the repair."

    def __init__(self, name: str, key: Any) -> None:
        problem = f"{key.value} is written twice, for which this Hermes rejects the whole file"
        super().__init__(name, problem, key.start_mark.line + 1, key.start_mark.column + 1)


def parse_yaml(text: str, name: str, dialect: Callable[[], Dialect] = Dialect) -> Any:
    """Parse a document.

    `name` is what errors call the document. `dialect` is called only for text on which parsers disagree.
    """
    if len(text) > MAX_CHARS:
        raise YamlError(name, f"it is longer than {MAX_CHARS:,} characters")
    try:
        duplicate, disputed = _scan_events(text, name)
        if duplicate and dialect().rejects_duplicates:
            raise DuplicateKeyError(name, duplicate)
        return yaml.load(text, _loader_for(dialect()) if disputed else _Loader)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        place = (mark.line + 1, mark.column + 1) if mark else ()
        problem = "an anchor's name is used twice" if "duplicate anchor" in (error.context or "") else error.problem
        raise YamlError(name, problem or "invalid YAML", *place) from error
    except (yaml.YAMLError, ValueError) as error:
        raise YamlError(name, str(error).splitlines()[0]) from error
    except (LookupError, AttributeError, TypeError, OverflowError) as error:
        # pyyaml does not check a tagged value before converting it, as in `!!bool maybe`.
        raise YamlError(name, "a value does not fit its type") from error


class _AnchorReuser(yaml.SafeLoader):
    def compose_node(self, parent: Any, index: Any) -> Any:
        if not isinstance(event := self.peek_event(), yaml.AliasEvent):  # type: ignore[no-untyped-call]
            self.anchors.pop(event.anchor, None)
        return super().compose_node(parent, index)


def _loader_for(dialect: Dialect) -> Any:
    booleans = {**yaml.SafeLoader.bool_values, "y": True, "n": False}
    loader: Any = type("Loader", (_AnchorReuser if dialect.reuses_anchors else _Loader,), {"bool_values": booleans})
    if dialect.short_booleans:
        loader.add_implicit_resolver("tag:yaml.org,2002:bool", SHORT_BOOLEAN, list("yYnN"))
    if dialect.bare_exponents:
        loader.add_implicit_resolver("tag:yaml.org,2002:float", BARE_EXPONENT, list("-+0123456789"))
    return loader


@dataclass
class _OpenCollection:
    """A collection whose end has not been reached."""

    anchor: str | None
    start: int
    keys: set[tuple[str, bool]] | None
    """None for a list."""
    members: int = 0
    repeats: list[Any] = field(default_factory=list)

    def add(self, event: Any) -> None:
        if self.keys is not None and self.members % 2 == 0 and isinstance(event, yaml.ScalarEvent):
            # 7 and "7" are two keys.
            key = event.value, not event.style and event.value.isdecimal()
            self.repeats += [event] * (key in self.keys)
            self.keys.add(key)
        self.members += 1

    def duplicates(self) -> list[Any]:
        """The keys that are written twice.

        The stricter parser does not look for them in a block that merges another in.
        """
        merges = ("<<", False) in (self.keys or ())
        return [event for event in self.repeats if not merges or event.value == "<<"]


def _scan_events(text: str, name: str) -> tuple[Any, bool]:
    """Check the document's size. Gives a key that is written twice, and whether parsers disagree on anything else.

    The size is measured from the event stream, which costs the same however far the aliases would expand.
    """
    values, duplicate, disputed = 0, None, False
    open_collections: list[_OpenCollection] = []
    anchor_sizes: dict[str | None, int] = {}
    for event in yaml.parse(text, _Loader):
        if isinstance(event, yaml.NodeEvent) and open_collections:
            open_collections[-1].add(event)
        if isinstance(event, yaml.AliasEvent):
            if any(collection.anchor == event.anchor for collection in open_collections):
                raise YamlError(name, f"the alias *{event.anchor} contains itself")
            values += anchor_sizes.get(event.anchor, 1)
        elif isinstance(event, yaml.CollectionEndEvent):
            ended = open_collections.pop()
            anchor_sizes[ended.anchor] = max(values - ended.start, anchor_sizes.get(ended.anchor, 0))
            duplicate = duplicate or next(iter(ended.duplicates()), None)
        elif isinstance(event, yaml.NodeEvent):
            disputed |= event.anchor is not None and event.anchor in anchor_sizes
            anchor_sizes.setdefault(event.anchor, 1)
            if isinstance(event, yaml.CollectionStartEvent):
                keys: Any = set() if isinstance(event, yaml.MappingStartEvent) else None
                open_collections.append(_OpenCollection(event.anchor, values, keys))
            elif isinstance(event, yaml.ScalarEvent) and not event.style:
                disputed |= bool(SHORT_BOOLEAN.match(event.value) or BARE_EXPONENT.match(event.value))
            values += 1
        if len(open_collections) > MAX_DEPTH:
            raise YamlError(name, f"it is nested more than {MAX_DEPTH} levels deep")
        if values > MAX_VALUES:
            raise YamlError(name, f"it expands to more than {MAX_VALUES:,} values")
    return duplicate, disputed
