"""Where each key and value stands in YAML text. pyyaml's own tree forgets where an alias was written."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

import yaml

from ..engine.config_edits import KeyPath

_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


@dataclass
class Node:
    """A key, value or collection, and its place in the text."""

    kind: Literal["scalar", "alias", "list", "block"]
    start: int
    end: int
    """For an indented collection, the end of its last value: the comments after that are not its own."""
    line: int
    anchor: str | None = None
    text: str = ""
    style: str = ""
    flow: bool = False
    children: list["Node"] = field(default_factory=list)

    def pairs(self) -> list[tuple["Node", "Node"]]:
        return list(zip(self.children[::2], self.children[1::2], strict=True)) if self.kind == "block" else []

    def pairs_named(self, key: object) -> list[tuple["Node", "Node"]]:
        return [(name, value) for name, value in self.pairs() if name.kind == "scalar" and name.text == str(key)]

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.walk()


def layout_of(text: str) -> Node | None:
    """The tree of nodes, or None if the text holds no settings. `text` is valid YAML with no byte-order mark."""
    top = Node("list", 0, 0, 0)
    open_nodes = [top]
    for event in yaml.parse(text, _Loader):
        if isinstance(event, yaml.CollectionEndEvent):
            node = open_nodes.pop()
            node.end = event.end_mark.index if node.flow else node.children[-1].end  # type: ignore[union-attr]
        elif isinstance(event, yaml.NodeEvent):
            node = _node(event, text)
            open_nodes[-1].children.append(node)
            if isinstance(event, yaml.CollectionStartEvent):
                open_nodes.append(node)
    return next((node for node in top.children if node.kind == "block"), None)


def _node(event: Any, text: str) -> Node:
    start, end, line = event.start_mark.index, event.end_mark.index, event.start_mark.line + 1
    if isinstance(event, yaml.AliasEvent):
        return Node("alias", start, end, line, event.anchor)
    if isinstance(event, yaml.ScalarEvent):
        end = start + len(text[start:end].rstrip())
        return Node("scalar", start, end, line, event.anchor, event.value, event.style or "")
    kind: Literal["list", "block"] = "list" if isinstance(event, yaml.SequenceStartEvent) else "block"
    return Node(kind, start, end, line, event.anchor, flow=bool(event.flow_style))


def repeated_keys(text: str) -> Iterator[tuple[KeyPath, list[int], list[Any], bool]]:
    """Each key that a block holds more than once: the line and the value of every time, and whether a list holds it."""
    text = text.removeprefix("\ufeff")
    root = layout_of(text)
    blocks: list[tuple[KeyPath, Node, bool]] = [((), root, False)] if root else []
    for path, block, in_list in blocks:
        if block.kind == "list":
            blocks += [((*path, position), item, True) for position, item in enumerate(block.children)]
        by_name: dict[str | int, list[tuple[Node, Node]]] = {}
        for key, value in block.pairs():
            if key.kind == "scalar" and key.text != "<<":
                is_number = not key.style and key.text.isdecimal() and len(key.text) < 30 and key.text[0] != "0"
                by_name.setdefault(int(key.text) if is_number else key.text, []).append((key, value))
        for name, pairs in by_name.items():
            blocks.append(((*path, name), pairs[-1][1], in_list))
            if len(pairs) > 1:
                values = [_value_of(text, *pair) for pair in pairs]
                yield (*path, name), [key.line for key, _ in pairs], values, in_list


def _value_of(text: str, key: Node, value: Node) -> Any:
    """Parse one key's value. None if it cannot be read apart from the rest, as when it holds an alias."""
    margin = key.start - max(text.rfind(ending, 0, key.start) for ending in "\r\n") - 1
    try:
        return next(iter(yaml.load(" " * margin + text[key.start : value.end], _Loader).values()))
    except (yaml.YAMLError, ValueError, AttributeError):
        return None
