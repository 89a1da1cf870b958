"""Explains one request: a stored conversation's newest, or a fresh conversation's first."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache, partial

from ...engine.conversation.messages import added_text
from ...engine.display import one_line
from ...engine.errors import WorkbenchError
from ...engine.prompt.cuts import SWITCHABLE, already_cut, make_offers
from ...engine.prompt.model import Breakdown, Bucket, Offer, Part, PartKind, Reported, Usage, Use
from ...engine.prompt.parts import (
    Buckets,
    conversation_bucket,
    count_parts,
    schema_buckets,
    system_buckets,
    unknown_buckets,
)
from ...engine.prompt.snapcompact import reference_rows
from ...engine.prompt.switches import make_switches
from ...engine.prompt.usage import count_use
from ...engine.secrets.masking import shown
from ...engine.tokens import estimate_tokens
from ...hermes.dependents import read_needs, skills_last_used
from ...hermes.store.connection import Store, StoreStamp
from ...hermes.store.tool_use import recent_calls
from ..context import Workbench
from ..limits import context_limits
from ..tokenizer import count_tokens
from .schema_sources import find_schemas
from .sources import PLATFORMS, PromptQuestion, PromptSources

_UNMEASURED = {"remote": "is remote, and Hermes is asked offline", "unstarted": "was not started"}


def read_breakdown(workbench: Workbench, question: PromptQuestion) -> Breakdown:
    return breakdown_of(PromptSources(workbench, question))


def breakdown_of(sources: PromptSources) -> Breakdown:
    usage = None if sources.question.quick else read_usage(sources)
    system_source, system = _system(sources, usage)
    schema_source, schemas = find_schemas(sources, usage)
    buckets = unknown_buckets() | system | schemas
    if sources.messages is not None and (sources.session or system):
        buckets[Bucket.CONVERSATION] = conversation_bucket(sources.messages)
    count = partial(count_tokens, sources.workbench)
    buckets = count_parts(buckets, count)
    messages, reference = buckets[Bucket.CONVERSATION].children, reference_rows(sources.messages or ())
    present = {part.cut for top in buckets.values() for part in top.walk() if part.kind in SWITCHABLE}
    offers = _offers(sources, buckets, usage)
    gone = present - {offer.cut for offer in offers}
    # Where the schemas are one lump, nothing is known to be missing from it.
    newcomers = [offer.cut.name for offer in offers if offer.cut not in present and buckets[Bucket.TOOLS].children]
    return Breakdown(
        platform=sources.platform,
        buckets=buckets,
        session=sources.session,
        window_tokens=context_limits(sources.workbench, sources.session, config=sources.config).window_tokens,
        system_source=system_source,
        schema_source=schema_source,
        first_request_tokens=sources.first_request.input_tokens if sources.first_request else None,
        reported=_reported(sources, messages),
        usage=usage,
        offers=tuple(offer for offer in offers if offer.cut in present),
        switches=tuple(make_switches(sources.platform, sources.config.data, sources.request, count)),
        switched_off=frozenset(cut for cut in gone if already_cut(cut, sources.platform, sources.config.data)),
        not_sent=_not_sent(sources),
        reference_tokens=sum(part.size for part in messages if part.row_id in reference),
        notes=(*filter(None, [buckets[Bucket.TOOLS].note]), *_notes(sources, newcomers)),
        problems={source: str(error) for source, error in sources.problems.items()},
    )


def _system(sources: PromptSources, usage: Usage | None) -> tuple[str | None, Buckets]:
    if sources.system_prompt:
        return "stored with the conversation", system_buckets(sources.system_prompt, usage)
    if sources.request and sources.request.system_prompt is not None:
        return f"asked of Hermes, in {sources.cwd}", system_buckets(sources.request.system_prompt, usage)
    if sources.sizes:
        return "saved prompt-size output, with Hermes' own text under Other", sources.sizes.system
    return None, {}


def _reported(sources: PromptSources, parts: tuple[Part, ...]) -> Reported | None:
    request, messages = sources.last_request, sources.messages
    if not (request and messages):
        return None
    # The newest reply answers that request, so it and whatever follows were not part of it.
    reply = max((n for n, message in enumerate(messages) if message.role == "assistant"), default=len(messages))
    since = (
        part.size + estimate_tokens(added_text(said))
        for part, said in zip(parts[reply:], messages[reply:], strict=False)
    )
    return Reported(request.tokens, request.cached_tokens, sum(since))


def _offers(sources: PromptSources, buckets: Buckets, usage: Usage | None) -> list[Offer]:
    """The cuts on offer.

    A cut changes the next conversation, so it is weighed on that one wherever Hermes can be asked.
    """
    count, request = partial(count_tokens, sources.workbench), sources.request
    if request:
        coming = system_buckets(request.system_prompt, usage) if request.system_prompt else {}
        buckets = count_parts(buckets | coming | schema_buckets(request.schemas, request.deferred, usage), count)
    needs = sources.attempt("cron jobs and pinned skills", lambda: read_needs(sources.workbench.home))
    parts = [part for top in buckets.values() for part in top.walk()]
    offers = make_offers(parts, request, needs or {}, count)
    if request is None:
        offers = [offer for offer in offers if not already_cut(offer.cut, sources.platform, sources.config.data)]
    return offers if needs is not None else [replace(offer, recommended=False) for offer in offers]


def _not_sent(sources: PromptSources) -> tuple[str, ...]:
    request = sources.request
    if request is None:
        return ()
    offered, others = request.tool_names, {*request.without, *request.servers}
    return tuple(name for name, tools in request.enabled.items() if name not in others and offered.isdisjoint(tools))


def _notes(sources: PromptSources, newcomers: list[str]) -> Iterator[str]:
    if newcomers:
        yield f"A fresh conversation would also carry {one_line(', '.join(newcomers), 120)}."
    if sources.no_hermes and not sources.workbench.is_demo:
        yield f"{sources.no_hermes} Or save `hermes prompt-size --json` where it runs, and pass it as --sizes FILE."
    if request := sources.request:
        if not request.schemas and sources.platform not in PLATFORMS:
            yield f"Hermes has no tools for a platform named {sources.platform}. Try {', '.join(PLATFORMS)}."
        for name, kind in request.servers.items():
            if name in request.enabled and name not in request.without:
                why = _UNMEASURED.get(kind, "offered no tools offline")
                yield f"The MCP server {name} {why}, so its cost is unknown."
        for part in request.failed:
            yield f"This Hermes could not be asked about {part}. `hermes-tui doctor compat` says more."


def find_part(breakdown: Breakdown, name: str) -> Part:
    """Find a bucket by its id, a message by its row, or anything else by its name."""
    parts = sorted(breakdown.parts(), key=lambda part: part.kind is not PartKind.BUCKET)
    if found := next((part for part in parts if name in {part.name, str(part.row_id or "")}), None):
        return found
    raise WorkbenchError(f"The prompt has no part named {name!r}.", f"Its buckets are {', '.join(Bucket)}.")


def text_of(part: Part, *, reveal: bool = False) -> str:
    """A part's whole text. Schemas and messages get a line break between them, and messages a heading."""
    pieces = []
    for leaf in part.walk():
        heading = f"── {leaf.name}\n" if leaf.kind is PartKind.MESSAGE and leaf is not part else ""
        pieces.append(
            heading + leaf.text + ("\n\n" if leaf.text and leaf.kind in {PartKind.TOOL, PartKind.MESSAGE} else "")
        )
    return shown("".join(pieces), reveal)


def read_usage(sources: PromptSources) -> Usage | None:
    store, days = sources.workbench.store, sources.workbench.settings.limits.usage_days
    if (counted := sources.attempt("state.db", lambda: _count(store, days, store.stamp()))) is None:
        return None
    since, usage = counted
    skills = dict(usage.skills)
    for name, time in (sources.attempt("skills", lambda: skills_last_used(sources.workbench.home)) or {}).items():
        use = skills.get(name, Use()) + Use(0, time)
        skills[name] = Use(use.calls or int(time >= since), use.last_used)
    return Usage(usage.days, usage.conversations, usage.tools, skills)


@lru_cache(maxsize=2)
def _count(store: Store, days: int, _unchanged: StoreStamp) -> tuple[float, Usage] | None:
    if (recent := recent_calls(store, days)) is None:
        return None
    covered = min(days, max(1, math.ceil((recent.until - recent.since) / 86400)))
    return recent.since, Usage(covered, recent.conversations, *count_use(recent.calls, recent.since))
