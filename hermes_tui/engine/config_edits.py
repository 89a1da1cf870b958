"""Changes to Hermes' settings as plain data: what each one means, and how to take one back."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from .errors import RefusedError
from .values import json_value

KeyPath = tuple[Any, ...]
ABSENT: Any = object()


@dataclass(frozen=True)
class SetValue:
    path: KeyPath
    value: Any


@dataclass(frozen=True)
class DeleteKey:
    path: KeyPath


@dataclass(frozen=True)
class AddToList:
    """Append an item to a list. Does nothing if the item is there. A missing list is created."""

    path: KeyPath
    item: Any


@dataclass(frozen=True)
class RemoveFromList:
    path: KeyPath
    item: Any


@dataclass(frozen=True)
class DropShadowed:
    """Of a key that is written several times, keep the last: the one that is in force."""

    path: KeyPath


ConfigEdit = SetValue | DeleteKey | AddToList | RemoveFromList | DropShadowed


def dotted(path: KeyPath) -> str:
    return ".".join(map(str, path))


def value_at(data: Any, path: KeyPath) -> Any:
    for key in path:
        data = data.get(key, ABSENT) if isinstance(data, Mapping) else ABSENT
    return data


def list_in_string(value: object) -> list[Any] | None:
    """The items of a list that was saved as text, as `hermes config set key '["a", "b"]'` does."""
    if not isinstance(value, str) or not (value.strip().startswith("[") and value.strip().endswith("]")):
        return None
    if isinstance(parsed := json_value(value), list):
        return parsed
    if "{" in value:
        return None
    items = (item.strip().strip("'\"") for item in value.strip()[1:-1].split(","))
    return [item for item in items if item]


def written_list(data: Any, path: KeyPath) -> list[str]:
    """The names in a list setting, however it was saved. Empty if it is anything else."""
    value = value_at(data, path)
    return [str(item) for item in _as_list(value, path)] if isinstance(value, list | str) else []


def same(one: Any, other: Any) -> bool:
    """Whether two settings are equal. Unlike ==, true is not 1, and .nan equals itself."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(same(value, other[key]) for key, value in one.items())
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(same, one, other))
    return type(one) is type(other) and bool(one == other or (one != one and other != other))


def edited(data: Mapping[Any, Any], edit: ConfigEdit) -> dict[Any, Any]:
    """A copy with the edit made. Whatever shares the old value through an anchor keeps it."""
    old = value_at(data, edit.path)
    match edit:
        case SetValue():
            return _with(data, edit.path, edit.value)
        case DeleteKey() if old is not ABSENT:
            return _with(data, edit.path, ABSENT)
        case AddToList():
            items = _as_list(old, edit.path)
            return _with(data, edit.path, items if edit.item in items else [*items, edit.item])
        case RemoveFromList() if edit.item in (items := _as_list(old, edit.path)):
            return _with(data, edit.path, [item for item in items if item != edit.item])
    return dict(data)


def _as_list(value: Any, path: KeyPath) -> list[Any]:
    if isinstance(value, list):
        return value
    if value is ABSENT or value in (None, ""):
        return []
    if isinstance(value, str):
        return [value] if (items := list_in_string(value)) is None else items
    raise RefusedError(f"{dotted(path)} in config.yaml is not a list.", "Correct it in an editor.")


def _with(data: Any, path: KeyPath, value: Any, depth: int = 0) -> dict[Any, Any]:
    if data is ABSENT or data in (None, ""):
        data = {}
    if not isinstance(data, Mapping):
        raise RefusedError(
            f"{dotted(path[:depth])} in config.yaml is not a block of settings, so {dotted(path)} cannot be set.",
            "Correct it in an editor.",
        )
    key = path[depth]
    child = value if depth + 1 == len(path) else _with(data.get(key), path, value, depth + 1)
    return {name: item for name, item in {**data, key: child}.items() if item is not ABSENT}


def reverted(before: Any, after: Any, current: Any, path: KeyPath = ()) -> Any:
    """`current` without the change from `before` to `after`. Everything that was changed since then stays."""
    if same(before, after) or same(current, before):
        return current
    if same(current, after):
        return before
    was_empty = before is ABSENT or before in (None, "")
    if isinstance(after, dict) and isinstance(current, dict) and (was_empty or isinstance(before, dict)):
        old = {} if was_empty else before
        merged = {
            key: reverted(old.get(key, ABSENT), after.get(key, ABSENT), current.get(key, ABSENT), (*path, key))
            for key in {**current, **old}
        }
        return {key: value for key, value in merged.items() if value is not ABSENT}
    if isinstance(after, list) and isinstance(current, list) and (was_empty or isinstance(before, list)):
        items = [] if was_empty else before
        kept = [item for item in current if item in items or item not in after]
        return kept + [item for item in items if item not in after and item not in kept]
    raise RefusedError(
        f"{dotted(path)} was changed again afterwards, and undoing would overwrite that.", "Nothing was written."
    )


def edits_between(old: Any, new: Any, path: KeyPath = ()) -> Iterator[ConfigEdit]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in {**new, **old}:
            yield from edits_between(old.get(key, ABSENT), new.get(key, ABSENT), (*path, key))
    elif not same(old, new):
        yield DeleteKey(path) if new is ABSENT else SetValue(path, new)
