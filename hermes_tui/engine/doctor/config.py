"""Finds where config.yaml as written differs from the config in force.

Hermes has hundreds of keys, so an unknown one is never flagged.
"""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ..config_edits import (
    ABSENT,
    ConfigEdit,
    DeleteKey,
    DropShadowed,
    KeyPath,
    SetValue,
    dotted,
    list_in_string,
    same,
    value_at,
)
from ..errors import WorkbenchError
from ..values import number, positive_integer
from .findings import Finding, Severity

Data = Mapping[Any, Any]

_NAME_LISTS = ("agent.disabled_toolsets", "platform_toolsets.*", "plugins.enabled", "plugins.disabled")
_OTHER_LISTS = (
    *("toolsets", "skills.disabled", "skills.platform_disabled.*", "skills.external_dirs", "command_allowlist"),
    *("fallback_providers", "custom_providers", "terminal.env_passthrough"),
    *("mcp_servers.*.args", "mcp_servers.*.tools.include", "mcp_servers.*.tools.exclude"),
)
NEWER_STRING_LISTS = {
    **dict.fromkeys(("platform_toolsets.*", "command_allowlist"), ("literal",)),
    **dict.fromkeys(("agent.disabled_toolsets", "skills.disabled", "skills.platform_disabled.*"), ("literal", "name")),
}
"""The forms of a string that releases after 0.19 read as a list, for when Hermes cannot be asked."""
_SIZES = ("model.context_length", "auxiliary.compression.context_length")
_SIZE = re.compile(r"(\d{1,9}(?:\.\d{1,3})?) ?([km]?)")
_TYPING_MISTAKES = {
    "```": "is a Markdown code fence, which is not YAML",
    " *\t": "is indented with a tab; YAML needs spaces",
    "[^#\xa0]*\xa0": "holds a no-break space",
}
_SUMMARIZER = ("auxiliary", "compression")


def fallback_wording(backup: str | None) -> tuple[str, str]:
    """What Hermes runs on when it rejects config.yaml, and what that means."""
    if backup:
        return "its last good backup", f"In force instead, and behind the figures here: {backup}."
    return "its defaults", "No model, default memory limits, and none of your toolset or compression settings."


def broken_config(error: WorkbenchError, text: str, backup: str | None) -> Finding:
    instead, effect = fallback_wording(backup)
    return Finding(
        "config-broken",
        Severity.ERROR,
        f"{error.message} Hermes runs on {instead}.",
        f"{error.hint} Nothing will be written to it until then.",
        (*_likely_causes(text), effect),
    )


def _likely_causes(text: str) -> Iterator[str]:
    """The typing mistakes that are hard to see in an editor, or that the parser's message does not name."""
    for pattern, cause in _TYPING_MISTAKES.items():
        lines = (
            line
            for line, written in enumerate(text.removeprefix("\ufeff").splitlines(), 1)
            if re.match(pattern, written)
        )
        if line := next(lines, None):
            yield f"Line {line} {cause}."


def check_config(data: Data, working_lists: Mapping[str, Sequence[str]], reads_max_tokens: bool) -> Iterator[Finding]:
    """Every finding about the settings.

    `working_lists` has, for each list setting, the forms of a string that this Hermes reads as a list.
    """
    yield from _lists_as_strings(data, working_lists)
    yield from _sizes(data, (*_SIZES, "model.max_tokens") if reads_max_tokens else _SIZES)
    for check in (_dead_summary_keys, _empty_providers, _ignored_summarizer, _shares):
        yield from check(data)
    if not reads_max_tokens and _is_set(value_at(data, ("model", "max_tokens"))):
        yield Finding(
            "ignored-setting",
            Severity.INFO,
            "This Hermes ignores model.max_tokens: it neither limits the reply nor lowers the trigger.",
            "Delete it. To compact sooner, set compression.threshold_tokens.",
            subject="model.max_tokens",
            edits=(DeleteKey(("model", "max_tokens")),),
        )


def fatal_duplicate(finding: Finding, backup: str | None) -> Finding:
    """Turn a finding of `duplicate_key` into an error, for a Hermes that does not let the last one win."""
    instead, effect = fallback_wording(backup)
    lines, *lost = finding.evidence
    return replace(
        finding,
        severity=Severity.ERROR,
        message=f"{finding.subject} is written more than once, so Hermes rejects config.yaml and runs on {instead}.",
        fix="Merge the blocks into one." if lost else "Keep only the last one.",
        evidence=(lines.replace("In force", "Last").replace("Ignored", "Earlier"), effect),
    )


def duplicate_key(path: KeyPath, lines: Sequence[int], values: Sequence[Any], in_list: bool) -> Finding:
    *earlier, last = values
    lost: dict[KeyPath, Any] = {}
    # A list's item has no path that an edit could set.
    for value in () if in_list else earlier:
        # One model's address, key or window must not be lent to another.
        if all(same(value_at(value, (key,)), value_at(last, (key,))) for key in _route_keys(value, last)):
            lost.update(_lost_settings(value, last, path))
    harmless = all(value is not None and same(value, last) for value in earlier)
    ignored = ", ".join(map(str, lines[:-1]))
    return Finding(
        "duplicate-key",
        Severity.INFO if harmless else Severity.WARNING,
        f"{dotted(path)} is written {len(lines)} times in config.yaml, and only the last counts.",
        "Merge the blocks, which puts the lost settings in force." if lost else "Keep only the one that is in force.",
        (f"In force: line {lines[-1]}. Ignored: line {ignored}.", *(f"Lost: {dotted(key)}" for key in lost)),
        dotted(path),
        (DropShadowed(path), *(SetValue(key, value) for key, value in lost.items())),
    )


def _route_keys(*blocks: Any) -> list[str]:
    """The keys naming a model or provider that all these blocks have."""
    return [key for key in ("default", "model", "provider") if all(value_at(b, (key,)) is not ABSENT for b in blocks)]


def _lost_settings(earlier: Any, last: Any, path: KeyPath) -> Iterator[tuple[KeyPath, Any]]:
    if isinstance(earlier, dict) and (last is None or isinstance(last, dict)):
        for key, value in earlier.items():
            if last and key in last:
                yield from _lost_settings(value, last[key], (*path, key))
            else:
                yield (*path, key), value


def _matching(data: Any, pattern: str, path: KeyPath = ()) -> Iterator[tuple[KeyPath, Any]]:
    first, _, rest = pattern.partition(".")
    for key, value in data.items() if isinstance(data, Mapping) else ():
        if first in ("*", key):
            yield from _matching(value, rest, (*path, key)) if rest else [((*path, key), value)]


def string_lists(data: Data) -> Iterator[tuple[str, KeyPath, str, list[Any]]]:
    """Each list that is saved as a string: the setting, its path, the string and the items meant."""
    for pattern in (*_NAME_LISTS, *_OTHER_LISTS):
        for path, value in _matching(data, pattern):
            items = list_in_string(value)
            if items is None and pattern in _NAME_LISTS and isinstance(value, str) and "${" not in value:
                items = value.replace(",", " ").split() or None
            if items is not None:
                yield pattern, path, value, items


def _form(text: str, items: list[Any]) -> str | None:
    """How a list was written as a string: `literal` as Python would write it, or `name` for one bare name."""
    with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        if isinstance(ast.literal_eval(text.strip()), list):
            return "literal"
    return "name" if items == [text.strip()] else None


def _lists_as_strings(data: Data, working: Mapping[str, Sequence[str]]) -> Iterator[Finding]:
    for pattern, path, value, items in string_lists(data):
        if _form(value, items) in working.get(pattern, ()):
            continue
        plain = all(isinstance(item, str) for item in items) and path[-1] != "args"
        written = f"{path[-1]}: [{', '.join(map(str, items))}]"
        yield Finding(
            "list-as-string",
            Severity.WARNING,
            f"{dotted(path)} is saved as a string, so Hermes does not read it as a list.",
            f"Write it without the quotes, as `{written}`." if plain else "Write it as a YAML list.",
            (f"Written: {value!r}",) if plain else (),
            dotted(path),
            (SetValue(path, items),),
        )


def _dead_summary_keys(data: Data) -> Iterator[Finding]:
    removals: list[ConfigEdit] = []
    moves: list[ConfigEdit] = []
    evidence, misleading = [], False
    in_use = any(_is_set(value_at(data, (*_SUMMARIZER, name))) for name in ("model", "provider", "base_url"))
    for name in ("model", "provider", "base_url"):
        dead, live = ("compression", f"summary_{name}"), (*_SUMMARIZER, name)
        if (written := value_at(data, dead)) is ABSENT:
            continue
        in_force = value_at(data, live)
        removals.append(DeleteKey(dead))
        shown = repr(in_force) if _is_set(in_force) else "not set"
        evidence.append(f"{dotted(dead)} is {written!r}; {dotted(live)} is {shown}.")
        misleading |= _is_set(written) and written != in_force
        # Half of one route and half of another would be worse than either.
        if _is_set(written) and not in_use:
            moves.append(SetValue(live, written))
    if removals:
        keys = ", ".join(dotted(edit.path) for edit in removals)
        yield Finding(
            "dead-summary-keys",
            Severity.WARNING if misleading else Severity.INFO,
            f"Hermes no longer reads {keys}; it uses auxiliary.compression.",
            "Move the values to auxiliary.compression." if moves else "Delete the dead keys.",
            tuple(evidence),
            edits=(*moves, *removals),
        )


def _is_set(value: Any) -> bool:
    return value is not ABSENT and value is not None and str(value).strip() not in {"", "auto", "{}", "[]"}


def _empty_providers(data: Data) -> Iterator[Finding]:
    for path, block in _matching(data, "providers.*"):
        if not (any(map(_is_set, block.values())) if isinstance(block, Mapping) else _is_set(block)):
            yield Finding(
                "empty-provider",
                Severity.WARNING,
                f"The provider block {dotted(path)} is empty, so it configures nothing.",
                "Give it a base_url and a key, or delete it.",
                ("Hermes skips a provider entry that has no address.",),
                dotted(path),
                (DeleteKey(path),),
            )
    listed = data.get("custom_providers")
    for position, entry in enumerate(listed if isinstance(listed, list) else (), 1):
        if not any(_is_set(value_at(entry, (key,))) for key in ("base_url", "baseUrl", "url", "api")):
            name = value_at(entry, ("name",))
            yield Finding(
                "empty-provider",
                Severity.WARNING,
                f"Entry {position} of custom_providers has no base_url, so Hermes skips it.",
                "Give it a base_url, or delete it.",
                (f"Its name is {name!r}." if _is_set(name) else "It has no name either.",),
                f"custom_providers.{position}",
            )


def _ignored_summarizer(data: Data) -> Iterator[Finding]:
    def is_set(*names: str) -> bool:
        return any(_is_set(value_at(data, (*_SUMMARIZER, name))) for name in names)

    if is_set("base_url") and not is_set("provider", "api_key", "key_env", "api_key_env"):
        yield Finding(
            "summarizer-ignored",
            Severity.WARNING,
            "auxiliary.compression.base_url is ignored, so summaries go to the main provider.",
            "Set auxiliary.compression.provider to custom.",
            ("With provider auto and no key, Hermes does not use the address.",),
            edits=(SetValue((*_SUMMARIZER, "provider"), "custom"),),
        )


def _sizes(data: Data, settings: Sequence[str]) -> Iterator[Finding]:
    for path, value in (found for pattern in settings for found in _matching(data, pattern)):
        if value in (None, "", 0) or positive_integer(value) or "${" in str(value):
            continue
        match = _SIZE.fullmatch(str(value).lower().replace(",", "").strip())
        meant = int(float(match[1]) * {"": 1, "k": 1000, "m": 1_000_000}[match[2]]) if match else 0
        yield Finding(
            "bad-value",
            Severity.WARNING,
            f"{dotted(path)} is not a plain whole number, so Hermes ignores it.",
            f"Write it as {meant}." if meant else "Write a number such as 128000, or delete it.",
            (f"Written: {value!r}",),
            dotted(path),
            (SetValue(path, meant),) if meant else (),
        )


def _shares(data: Data) -> Iterator[Finding]:
    for name in ("threshold", "target_ratio", "protect_first_n", "protect_last_n"):
        path, is_share = ("compression", name), not name.startswith("protect")
        value = value_at(data, path)
        if value is ABSENT or "${" in str(value):
            continue
        parsed = number(value)
        if parsed is not None and not (is_share and parsed > 1):
            continue
        percent = number(str(value).rstrip("% ")) if is_share else None
        meant = percent / 100 if percent and 1 < percent <= 100 else None
        effect = "is not a number, so Hermes cannot start an agent" if parsed is None else "is a share, from 0 to 1"
        yield Finding(
            "bad-value",
            Severity.ERROR if parsed is None else Severity.WARNING,
            f"{dotted(path)} {effect}.",
            f"Write it as {meant:g}." if meant else "Delete it, to use Hermes' default.",
            (f"Written: {value!r}",),
            dotted(path),
            (SetValue(path, meant) if meant else DeleteKey(path),),
        )
