"""Makes an edit in YAML text, leaving every other character as the user wrote it.

Each attempt is parsed again and compared with the intended data. A layout that defeats the smallest change gets a
wider one, and if none gives the intended data the edit is refused.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import yaml

from ..engine.config_edits import ABSENT, ConfigEdit, DropShadowed, KeyPath, dotted, edited, same, value_at
from ..engine.errors import RefusedError
from .config import parse_config
from .yaml_layout import Node, layout_of
from .yaml_text import BARE_EXPONENT, SHORT_BOOLEAN

BOM = "\ufeff"


def edit_yaml(text: str, edits: Iterable[ConfigEdit]) -> str:
    body = text.removeprefix(BOM)
    for edit in edits:
        body = _edit(body, edit)
    return BOM + body if text.startswith(BOM) else body


def parses_to(text: str, data: object) -> bool:
    """Whether the text is valid, and parses to exactly this data."""
    config = parse_config(text)
    return config.error is None and same(config.data, data)


def _edit(text: str, edit: ConfigEdit) -> str:
    old = parse_config(text).data
    new = edited(old, edit)
    if same(old, new) and not isinstance(edit, DropShadowed):
        return text
    for attempt in _attempts(_Document(text, old, new), edit):
        if parses_to(attempt, new):
            return attempt
    raise RefusedError(
        f"{dotted(edit.path)} cannot be changed without disturbing the rest of config.yaml.", "Change it in an editor."
    )


def _attempts(document: "_Document", edit: ConfigEdit) -> Iterator[str]:
    for depth in range(len(edit.path), 0, -1):
        path = edit.path[:depth]
        for source in (document, document.without_aliases_into(path)):
            yield source.drop_shadowed(edit.path) if isinstance(edit, DropShadowed) else source.update(path)
        yield document.update(path, at_end=False)


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


# Newer Hermes would not read these as text, so they are quoted.
_Dumper.add_implicit_resolver("tag:yaml.org,2002:bool", SHORT_BOOLEAN, None)
_Dumper.add_implicit_resolver("tag:yaml.org,2002:float", BARE_EXPONENT, None)


def _inline(value: Any, quote: str = "") -> str:
    """A value as one line of YAML that is also valid inside brackets."""
    breaks = any(isinstance(text, str) and not text.isprintable() for text in _leaves(value))
    style = '"' if breaks else quote if quote in {"'", '"'} and isinstance(value, str) else None
    options: dict[str, Any] = {"default_flow_style": True, "default_style": style, "width": 10**9, "sort_keys": False}
    return str(yaml.dump([value], Dumper=_Dumper, allow_unicode=True, **options)).strip()[1:-1]


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, dict | list):
        for child in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _leaves(child)
    else:
        yield value


def _takes_own_lines(value: Any) -> bool:
    return isinstance(value, dict | list) and bool(value)


@dataclass
class _Document:
    """YAML text, with the data that it has and the data that it should have."""

    text: str
    old: Any
    new: Any

    def __post_init__(self) -> None:
        self.root = layout_of(self.text)
        self.newline = "\r\n" if "\r\n" in self.text else "\r" if "\r" in self.text else "\n"
        self.step, self.list_step = self._indents()

    def update(self, path: KeyPath, at_end: bool = True) -> str:
        """Bring the value at `path` into line with the new data. A new key goes at the end of its block, or first."""
        block = self.root
        if block is None:
            lines = [line for key, value in self.new.items() for line in self._pair_lines(key, value)]
            gap = self.newline if self.text and not self.text.endswith(("\n", "\r")) else ""
            return self.text + gap + self.newline.join([*lines, ""])
        depth = 0
        while (pairs := block.pairs_named(path[depth])) and depth + 1 < len(path) and pairs[-1][1].kind == "block":
            block, depth = pairs[-1][1], depth + 1
        path = path[: depth + 1]
        old, new = value_at(self.old, path), value_at(self.new, path)
        if new is ABSENT:
            return self._remove_pairs(block, pairs)
        if not pairs and not at_end and not block.flow:
            return self._prepend(block, self._pair_lines(path[-1], new))
        if not pairs:
            return self._append(block, self._pair_lines(path[-1], new), f"{_inline(path[-1])}: {_inline(new)}")
        key, value = pairs[-1]
        if value.kind == "list" and isinstance(new, list) and (changed := self._update_list(value, old, new)):
            return changed
        return self._replace(block, key, value, new)

    def drop_shadowed(self, path: KeyPath) -> str:
        blocks = self._nodes_along(path[:-1])
        return self._remove_pairs(blocks[-1], blocks[-1].pairs_named(path[-1])[:-1]) if blocks else self.text

    def without_aliases_into(self, path: KeyPath) -> "_Document":
        """Write out each alias that would change along with `path`, or be left without its anchor."""
        along = self._nodes_along(path)
        if self.root is None or len(along) < 2:
            return self
        inside = [node for _, value in along[-2].pairs_named(path[len(along) - 2]) for node in value.walk()]
        names = {node.anchor for node in along + inside if node.anchor and node.kind != "alias"}
        loader, text = yaml.SafeLoader(self.text), self.text
        try:
            anchored = {node.start_mark.index: node for node in _composed(loader.get_single_node())}
            nodes = list(self.root.walk())
            values = {n.anchor: anchored.get(n.start) for n in nodes if n.anchor in names and n.kind != "alias"}
            for node in reversed(nodes):
                if node.kind == "alias" and (source := values.get(node.anchor or "")):
                    text = text[: node.start] + _inline(loader.construct_document(source)) + text[node.end :]
        except yaml.YAMLError:
            return self
        return _Document(text, self.old, self.new)

    def _nodes_along(self, path: KeyPath) -> list[Node]:
        nodes = [self.root] if self.root else []
        for key in path:
            if nodes and nodes[-1].kind == "list" and key in range(len(nodes[-1].children)):
                nodes.append(nodes[-1].children[key])
            elif nodes and (pairs := nodes[-1].pairs_named(key)):
                nodes.append(pairs[-1][1])
            else:
                break
        return nodes

    def _update_list(self, node: Node, old: list[Any], new: list[Any]) -> str | None:
        if node.children and len(new) == len(old) + 1 and same(new[:-1], old):
            item = _inline(new[-1], node.children[-1].style)
            return self._append(node, [f"- {item}"], item)
        gone = [index for index, item in enumerate(old) if item not in new]
        if new and gone and same([item for item in old if item in new], new):
            return self._remove(node, [(child, child) for child in node.children], gone)
        return None

    def _replace(self, block: Node, key: Node, value: Node, new: Any) -> str:
        text, colon = self.text, self.text.find(":", key.end) + 1
        below = value.kind in {"list", "block"} and not value.flow
        line_end = self._line_end(colon if below else max(value.end, colon))
        if block.flow or not _takes_own_lines(new) or (value.flow and value.children):
            written = _inline(new, value.style)
            if below:
                return f"{text[:colon]} {written}{self._comment(colon, line_end)}{text[self._line_end(value.end) :]}"
            if value.start == value.end:
                return f"{text[:colon]} {written}{text[colon:]}"
            return text[: value.start] + written + text[value.end :]
        comment = self._comment(colon if below else max(value.end, colon), line_end)
        lines = self._indented(self._pair_lines("", new)[1:], self._column(key.start))
        return text[:colon] + comment + lines + text[self._line_end(max(value.end, colon)) :]

    def _append(self, node: Node, lines: list[str], inline: str) -> str:
        if node.flow:
            at = node.children[-1].end if node.children else node.end - 1
            return self.text[:at] + (", " if node.children else "") + inline + self.text[at:]
        at = self._line_end(node.end)
        return self.text[:at] + self._indented(lines, self._margin(node)) + self.text[at:]

    def _prepend(self, block: Node, lines: list[str]) -> str:
        """Put lines first in a block.

        That is for one that ends in a block of text, which a line after it would give another line break.
        """
        at, margin = block.children[0].start, " " * self._margin(block)
        return self.text[:at] + "".join(line + self.newline + margin for line in lines) + self.text[at:]

    def _remove_pairs(self, block: Node, removed: list[tuple[Node, Node]]) -> str:
        pairs = block.pairs()
        return self._remove(block, pairs, [index for index, pair in enumerate(pairs) if pair in removed])

    def _remove(self, node: Node, members: list[tuple[Node, Node]], gone: list[int]) -> str:
        """Remove the members at the indexes in `gone`. A member is given by its first and last node."""
        text, last_kept = self.text, max(set(range(len(members))) - set(gone), default=-1)
        for index in reversed(gone):
            start, end = members[index][0].start, members[index][1].end
            if not node.flow and node.kind == "block" and self.text[self._line_start(start) : start].strip():
                # The first key of a list's item shares its line with the dash, which the next key takes over.
                following = next((first.start for first, _ in members[index + 1 :]), end)
                end = following if index + 1 not in gone else self._line_start(following)
                rest = text[end:].lstrip(" ") if index + 1 in gone else text[end:]
                text, end = text[:start] + rest, start
            elif not node.flow:
                start, end = self._line_start(start), self._line_end(end)
                end += 2 if self.text.startswith("\r\n", end) else 1
            elif index < last_kept:
                end = members[index + 1][0].start
            elif index:
                start = members[index - 1][1].end
            text = text[:start] + text[end:]
        if last_kept < 0 and not node.flow and self.root and node is not self.root:
            # With nothing under it the key would be null, which is not the same as empty.
            key = next(key for parent in self.root.walk() for key, value in parent.pairs() if value is node)
            colon = text.find(":", key.end) + 1
            return f"{text[:colon]} {{}}{self._comment(colon, self._line_end(colon))}{text[self._line_end(colon) :]}"
        return text

    def _pair_lines(self, key: Any, value: Any) -> list[str]:
        if not _takes_own_lines(value):
            return [f"{_inline(key)}: {_inline(value)}"]
        if isinstance(value, list):
            return [f"{_inline(key)}:", *(f"{' ' * self.list_step}- {_inline(item)}" for item in value)]
        lines = (line for name, child in value.items() for line in self._pair_lines(name, child))
        return [f"{_inline(key)}:", *(" " * self.step + line for line in lines)]

    def _indents(self) -> tuple[int, int]:
        """How far this file indents a block, and a list, under its key."""
        found: dict[str, int] = {}
        for parent in self.root.walk() if self.root else ():
            for key, value in parent.pairs():
                if value.children and not value.flow:
                    found.setdefault(value.kind, self._margin(value) - self._column(key.start))
        step = found.get("block", 2)
        return step, found.get("list", step)

    def _margin(self, node: Node) -> int:
        first = node.children[0].start
        return self._column(first if node.kind == "block" else self.text.rfind("-", 0, first))

    def _indented(self, lines: list[str], margin: int) -> str:
        return "".join(self.newline + " " * margin + line for line in lines)

    def _comment(self, start: int, end: int) -> str:
        before, mark, comment = self.text[start:end].partition("#")
        return before[len(before.rstrip()) :] + mark + comment if mark else ""

    def _column(self, index: int) -> int:
        return index - self._line_start(index)

    def _line_start(self, index: int) -> int:
        return self.text.rfind(self.newline[-1], 0, index) + 1

    def _line_end(self, index: int) -> int:
        end = self.text.find(self.newline[-1], index)
        return len(self.text) if end < 0 else end - self.text.endswith("\r", index, end)


def _composed(node: Any) -> Iterator[yaml.Node]:
    yield node
    if isinstance(node, yaml.CollectionNode):
        for child in node.value:
            for part in child if isinstance(child, tuple) else [child]:
                yield from _composed(part)
