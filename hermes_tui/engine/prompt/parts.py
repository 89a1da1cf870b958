"""Builds the tree of parts under each bucket, and counts its tokens."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from ..conversation.markers import summary_in
from ..conversation.messages import Message, ToolCall, added_text
from ..conversation.tools import subject_of, with_calls
from ..display import one_line, plural
from ..secrets.masking import mask_secrets
from ..tokens import Basis, Counts, Tokens
from .model import SCHEMA_BUCKETS, SYSTEM_BUCKETS, Bucket, Part, PartKind, PromptCut, Usage, Use, total_of
from .schemas import Schema
from .sections import Section, split_prompt

CountAll = Callable[[Sequence[str]], Counts]
Buckets = dict[Bucket, Part]
RECALLED = "recalled"

_SKILL_LINE = re.compile(r" +- (.+?)(?:: .*)?\n?")
_NAMES_ONLY = re.compile(r"( +\S.* \[names only\]: )(.+\n?)")
_DEFERRED = "Loaded on demand. Until then it costs at most a line in the description of tool_search."
_FILES = frozenset({Bucket.RULES, Bucket.MEMORY, Bucket.PROFILE})


def _bucket(bucket: Bucket, children: Iterable[Part]) -> Part:
    return Part(PartKind.BUCKET, bucket, chars=0, children=tuple(children))


def _leaf(kind: PartKind, name: str, text: str, use: Use | None = None, note: str = "") -> Part:
    return Part(kind, name, text, len(text), use=use, note=note)


def unknown_buckets() -> Buckets:
    return {bucket: Part(PartKind.BUCKET, bucket) for bucket in Bucket}


def system_buckets(prompt: str, usage: Usage | None = None) -> Buckets:
    found: dict[Bucket, list[Part]] = {bucket: [] for bucket in SYSTEM_BUCKETS}
    for section in split_prompt(prompt):
        if section.bucket is Bucket.SKILLS:
            found[section.bucket] += _skill_parts(section, usage)
        else:
            kind = PartKind.FILE if section.bucket in _FILES and "." in section.name else PartKind.SECTION
            found[section.bucket].append(_leaf(kind, mask_secrets(section.name), section.text))
    return {bucket: _bucket(bucket, parts) for bucket, parts in found.items()}


def _skill_parts(section: Section, usage: Usage | None) -> Iterator[Part]:
    def skill(name: str, text: str) -> Part:
        return _leaf(PartKind.SKILL, name, text, usage.skills.get(name, Use()) if usage else None)

    lead, tag, rest = section.text.partition("<available_skills>\n")
    index, closing, tail = rest.partition("</available_skills>")
    yield _leaf(PartKind.SECTION, "Instructions", lead + tag)
    for line in index.splitlines(keepends=True):
        if listed := _SKILL_LINE.fullmatch(line):
            yield skill(listed[1], line)
        elif names := _NAMES_ONLY.fullmatch(line):
            yield _leaf(PartKind.SECTION, "Instructions", names[1])
            yield from (skill(name.strip(", \n"), name) for name in re.findall(r",?[^,]+|,", names[2]))
        else:
            yield _leaf(PartKind.SECTION, "Instructions", line)
    yield _leaf(PartKind.SECTION, "Instructions", closing + tail)


def schema_buckets(sent: Sequence[Schema], deferred: Sequence[Schema], usage: Usage | None) -> Buckets:
    groups: defaultdict[tuple[Bucket, PromptCut], list[Part]] = defaultdict(list)

    def tool(schema: Schema, text: str, note: str = "") -> Part:
        return _leaf(PartKind.TOOL, schema.name, text, usage.tools.get(schema.name, Use()) if usage else None, note)

    for schema in sent:
        groups[schema.bucket, schema.group].append(tool(schema, schema.text))
    for schema in deferred:
        groups[schema.bucket, schema.group].append(replace(tool(schema, "", _DEFERRED), catalogue_entry=schema.text))
    found: dict[Bucket, list[Part]] = {bucket: [] for bucket in SCHEMA_BUCKETS}
    for (bucket, group), tools in groups.items():
        found[bucket].append(Part(group.kind, group.name, children=tuple(tools)))
    return {bucket: _bucket(bucket, parts) for bucket, parts in found.items()}


def conversation_bucket(messages: Sequence[Message]) -> Part:
    parts, recalled = [], []
    for sent, call in with_calls(messages):
        message = replace(sent, api_text=None) if added_text(sent) else sent
        recalled += [sent.sent_text.replace(message.sent_text, "", 1)] if message is not sent else []
        note = f"Also holds {plural(message.images, 'image')}, not counted." if message.images else ""
        part = _leaf(PartKind.MESSAGE, _title(message, call), message.sent_text, note=note)
        parts.append(replace(part, row_id=message.row_id))
    if recalled:
        note = f"A memory provider or a plugin added this to {len(recalled):,} of your messages, for the model alone."
        parts.append(replace(_leaf(PartKind.SECTION, RECALLED, "".join(recalled), note=note), title="Recalled text"))
    return _bucket(Bucket.CONVERSATION, parts)


def _title(message: Message, call: ToolCall | None) -> str:
    if summary_in(message):
        return "compaction summary"
    who, about = message.tool_name or message.role, message.sent_text
    if call:
        who, about = call.name, subject_of(call.parsed_arguments(), or_any=True)
    return one_line(f"{who}: {mask_secrets(about[:4000])}", 100).removesuffix(":")


def count_parts(buckets: Mapping[Bucket, Part], count: CountAll) -> Buckets:
    """Count every leaf in one batch, and add upwards. Parts that are unknown, or already weighed, stay as they are."""
    texts = list(dict.fromkeys(["", *(part.text for top in buckets.values() for part in top.walk())]))
    counts = count(texts)
    sizes = dict(zip(texts, counts.values, strict=True))
    return {bucket: _counted(part, sizes, counts.basis) for bucket, part in buckets.items()}


def _counted(part: Part, sizes: Mapping[str, int], basis: Basis) -> Part:
    if not part.children:
        return part if part.tokens or part.chars is None else replace(part, tokens=Tokens(sizes[part.text], basis))
    return joined(part, [_counted(child, sizes, basis) for child in part.children])


def joined(parent: Part, children: Sequence[Part]) -> Part:
    uses = [child.use for child in children if child.use]
    return replace(
        parent,
        children=tuple(children),
        chars=sum(child.chars or 0 for child in children),
        tokens=total_of([child.tokens for child in children]),
        use=sum(uses, Use()) if uses else None,
    )
