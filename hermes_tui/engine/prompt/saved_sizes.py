"""Reads what `hermes prompt-size --json` printed, which has sizes but no text."""

import json
from dataclasses import dataclass
from typing import Any

from ..errors import WorkbenchError
from ..tokens import Basis, Tokens
from ..values import decode_text
from .model import Bucket, Part, PartKind
from .parts import Buckets, joined

# Bytes to a token of o200k, measured on Hermes' own prompts and schemas.
_PROSE, _SCHEMA = 4.7, 4.2


@dataclass(frozen=True)
class SavedSizes:
    platform: str
    system: Buckets
    schemas: Buckets


def read_saved_sizes(data: bytes, name: str) -> SavedSizes:
    """Parse the saved output. Warnings or a code fence around the JSON are passed over."""
    text = decode_text(data, "replace")
    try:
        start = 0 if text.lstrip().startswith("{") else text.index("\n{")
        sizes, _ = json.JSONDecoder().raw_decode(text, text.index("{", start))
        return SavedSizes(str(sizes.get("platform") or "cli"), _system(sizes), _schemas(sizes))
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        hint = "Save it with `hermes prompt-size --json > sizes.json`."
        raise WorkbenchError(f"{name} is not the output of `hermes prompt-size --json`.", hint) from error


def _part(kind: PartKind, name: str, chars: int, size: int, per_token: float) -> Part:
    if min(chars, size) < 0:
        raise ValueError("the sizes do not add up")
    return Part(kind, name, chars=chars, tokens=Tokens(round(size / per_token), Basis.ESTIMATED))


def _system(sizes: dict[str, Any]) -> Buckets:
    keys = {Bucket.SKILLS: "skills_index", Bucket.MEMORY: "memory", Bucket.PROFILE: "user_profile"}
    known = {bucket: (int(sizes[key]["chars"]), int(sizes[key]["bytes"])) for bucket, key in keys.items()}
    for label, chars, size in sizes.get("sections") or ():
        if label.startswith("context"):
            known[Bucket.RULES] = (int(chars), int(size))
    whole = sizes["system_prompt"]
    known[Bucket.OTHER] = (
        int(whole["chars"]) - sum(chars for chars, _ in known.values()),
        int(whole["bytes"]) - sum(size for _, size in known.values()),
    )
    return {bucket: _part(PartKind.BUCKET, bucket, *figures, _PROSE) for bucket, figures in known.items()}


def _schemas(sizes: dict[str, Any]) -> Buckets:
    whole = int(sizes["tools"]["json_bytes"])
    found: dict[Bucket, list[Part]] = {}
    for entry in sizes.get("toolsets_breakdown") or ():
        name, size = str(entry["toolset"]), int(entry["json_bytes"])
        bucket = Bucket.DELEGATION if name == "delegation" else Bucket.TOOLS
        found.setdefault(bucket, []).append(_part(PartKind.TOOLSET, name, size, size, _SCHEMA))
    if not found:
        return {Bucket.TOOLS: _part(PartKind.BUCKET, Bucket.TOOLS, whole, whole, _SCHEMA)}
    return {bucket: joined(Part(PartKind.BUCKET, bucket), parts) for bucket, parts in found.items()}
