"""Parses YAML as Hermes does, but refuses documents built to exhaust time or memory."""

from typing import Any

import yaml

from ..engine.errors import WorkbenchError

MAX_CHARS = 4_000_000
MAX_DEPTH = 100
MAX_VALUES = 500_000
"""Counted with every alias expanded."""

_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class YamlError(WorkbenchError):
    def __init__(self, name: str, problem: str, line: int | None = None, column: int | None = None) -> None:
        from ..engine.secrets.masking import mask_secrets  # slow to import, and the parser may quote a value

        place = f" at line {line}, column {column}" if line else ""
        super().__init__(f"{name} cannot be read{place}: {mask_secrets(problem)}.", "Correct the file in an editor.")
        self.line = line
        self.column = column


def parse_yaml(text: str, name: str) -> Any:
    """The last of two equal keys wins. `name` is what errors call the document."""
    if len(text) > MAX_CHARS:
        raise YamlError(name, f"it is longer than {MAX_CHARS:,} characters")
    try:
        _check_size(text, name)
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        place = (mark.line + 1, mark.column + 1) if mark else ()
        raise YamlError(name, error.problem or "invalid YAML", *place) from error
    except (yaml.YAMLError, ValueError) as error:
        raise YamlError(name, str(error).splitlines()[0]) from error
    except (LookupError, AttributeError, TypeError, OverflowError) as error:
        # pyyaml does not check a tagged value before converting it, as in `!!bool maybe`.
        raise YamlError(name, "a value does not fit its type") from error


def _check_size(text: str, name: str) -> None:
    """Measure from the event stream, which costs the same however far the aliases would expand."""
    values = 0
    open_collections: list[tuple[str | None, int]] = []
    anchor_sizes: dict[str | None, int] = {}
    for event in yaml.parse(text, _Loader):
        if isinstance(event, yaml.AliasEvent):
            if any(anchor == event.anchor for anchor, _ in open_collections):
                raise YamlError(name, f"the alias *{event.anchor} contains itself")
            values += anchor_sizes.get(event.anchor, 1)
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = open_collections.pop()
            anchor_sizes[anchor] = values - start
        elif isinstance(event, yaml.NodeEvent):
            if isinstance(event, yaml.CollectionStartEvent):
                open_collections.append((event.anchor, values))
            values += 1
        if len(open_collections) > MAX_DEPTH:
            raise YamlError(name, f"it is nested more than {MAX_DEPTH} levels deep")
        if values > MAX_VALUES:
            raise YamlError(name, f"it expands to more than {MAX_VALUES:,} values")
