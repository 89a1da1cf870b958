"""What is going wrong in a conversation. Each rule gives a Live alert, a Doctor finding and a note in History."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple

from ..display import duration, plural, short_number
from .logs import events as log
from .model import RewriteKind
from .record import ConversationRecord, committed_attempts
from .requests import CACHE_LIFETIME_S, ModelRequest
from .timeline import TimelineEntry

_HOUR_S = 3600
_SMALLEST_CACHED = 4096
"""Some providers cache no prompt that is shorter."""
_MISSES_IN_A_ROW = 5
"""A cache that is kept on a best-effort basis misses now and then, but not this often by chance."""
_PAUSES_JUDGED, _FEWEST_EXPIRIES = 10, 4
_WORTH_A_WARNING = 50_000
"""Tokens paid for twice. Fewer cost cents."""
_IN_A_ROW = 3
_LEFT_SHARE = 0.7
"""A compaction is meant to leave a summary and a short tail: well under half of what it found."""
_SOON_S, _SOON_REQUESTS = 1800, 20
_SMALLEST_TRIGGER = 54_400
_LARGE_CONTEXT, _WIDE_TRIGGER = 100_000, 250_000
"""No window of 256,000 or less has a trigger above the second, and most compact near the first."""
_LONG_RUN, _MUCH_RESENT, _OUT_OF_REACH = 20, 5_000_000, 100
_PASSES_JUDGED, _UNCHANGED_SHARE = 10, 0.9
_BLOCKED = r"(?m)^\[BLOCKED: (.{1,300}?) contained potential prompt injection \(([^)\n]*)\)\. Content not loaded"
_CUT = r"(?m)^\[\.\.\.truncated (.{1,300}?): kept (\d{1,9})\+(\d{1,9}) of (\d{1,12}) chars"


class Trouble(NamedTuple):
    """One thing that is going wrong. Its words may hold the name of a model or a file, and are not yet masked."""

    kind: str
    label: str
    """A few words, for a column or a status line. It holds figures and fixed words only."""
    message: str
    evidence: tuple[str, ...]
    fix: str
    time: float
    """When it was last seen."""
    episode: object
    """The same for as long as the cause lasts."""
    ongoing: bool = True
    setting: tuple[str, object] | None = None
    """A key of config.yaml, and the value that cures it."""


class SummarySpend(NamedTuple):
    """What Hermes stored of one model's summaries in a conversation."""

    model: str
    calls: int
    cost_usd: float | None
    last_seen: float


class Circumstances(NamedTuple):
    """What the rules need to know beyond the record. A rule that lacks its part says less, or nothing."""

    trigger: int | None = None
    can_cap_trigger: bool = True
    """Whether this Hermes has `compression.threshold_tokens`."""
    summarizer: str | None = None
    """The model that config.yaml names for summaries. Empty for the main model, and None for a provider's default."""
    configured_at: float = 0.0
    engine: str = ""
    """Another plugin's context engine."""
    keeps_cache_an_hour: bool = False
    summaries: Sequence[SummarySpend] = ()
    rules_faults: Sequence[log.RulesFileFault] = ()
    """Those that the stored system prompt shows."""


def troubles_of(record: ConversationRecord, circumstances: Circumstances) -> list[Trouble]:
    """A conversation's troubles, the most harmful first. Failed summaries and loops are the record's own."""
    rules = (_rules_files, _stalls, _recompaction, _cache, _unexpected_summarizer, _idle_passes, _out_of_reach)
    return [trouble for rule in rules for trouble in rule(record, circumstances)]


def labels_of(record: ConversationRecord, circumstances: Circumstances) -> list[str]:
    """All that needs a look in a conversation, in a few words each, the most harmful first."""
    own = {"summary failed": record.failed_summaries(), "compaction loops": record.loops(circumstances.trigger)}
    return [label for label, found in own.items() if found] + [t.label for t in troubles_of(record, circumstances)]


def rules_faults_in(system_prompt: str) -> list[log.RulesFileFault]:
    """The rules files that Hermes withheld from a prompt or cut short, by the marks that it leaves there."""
    blocked = re.findall(_BLOCKED, system_prompt) if "[BLOCKED: " in system_prompt else []
    cut = re.findall(_CUT, system_prompt) if "[...truncated " in system_prompt else []
    return [
        *(log.RulesFileFault(0, None, file, patterns) for file, patterns in blocked),
        *(log.RulesFileFault(0, None, file, "", int(chars), int(head) + int(tail)) for file, head, tail, chars in cut),
    ]


def _rules_files(record: ConversationRecord, circumstances: Circumstances) -> Iterator[Trouble]:
    # Only the log tells of a file that was met in a subfolder. A compaction has the prompt's files read again.
    since = record.full_compactions[-1].time if record.full_compactions else 0
    logged = [e for e in record.logged if isinstance(e, log.RulesFileFault) and e.time >= since]
    time = record.requests[-1].time if record.requests else record.sessions[-1].started_at
    for file, fault in {fault.file: fault for fault in (*logged, *circumstances.rules_faults)}.items():
        source = "Hermes' log says so." if fault.time else "The stored system prompt says so."
        if fault.chars:
            left_out = fault.chars - fault.kept_chars
            yield Trouble(
                "rules_cut",
                "project rules cut short",
                f"{left_out:,} of the {fault.chars:,} characters of {file} are left out of the prompt",
                (f"Hermes keeps the start and the end, and drops the middle. {source}",),
                f"Split or shorten {file}, or raise context_file_max_chars to {fault.chars:,}, which adds "
                f"~{short_number(left_out / 4)} tokens to every request. It counts from the next conversation.",
                time,
                file,
            )
        elif file != "SOUL.md":  # The scan of memory covers that one.
            yield Trouble(
                "rules_withheld",
                "project rules withheld",
                f"Hermes' scan withheld all of {file}, so the model has none of its rules",
                (f"It matched {fault.patterns}. {source}",),
                "Reword the line that matched, and start a new conversation. `hermes-tui doctor` shows that line.",
                time,
                file,
            )


def _stalls(record: ConversationRecord, circumstances: Circumstances) -> Iterator[Trouble]:
    stalls = [event for event in record.logged if isinstance(event, log.CompactionTimedOut)]
    worked = record.full_compactions[-1].time if record.full_compactions else 0
    current = [stall for stall in stalls if stall.time > worked]
    if not current and len(stalls) < _IN_A_ROW:
        return
    stalls = current or stalls
    last = stalls[-1]
    chosen = [e.model for e in record.logged if isinstance(e, log.SummarizerChosen) and e.time <= last.time]
    summarizer = chosen[-1] if chosen else circumstances.summarizer or _main_model(record)
    lost = duration(sum(stall.seconds or 0 for stall in stalls))
    yield Trouble(
        "compaction_stalled",
        "compaction times out",
        f"{plural(len(stalls), 'attempt')} to compact timed out waiting for {summarizer}, {lost} in all",
        ("Hermes went on without compacting, so the context kept growing.",),
        f"Set auxiliary.compression.model to a faster model than {summarizer}, or raise compression.{last.setting}.",
        last.time,
        stalls[0].time,
        ongoing=bool(current),
    )


def _recompaction(record: ConversationRecord, circumstances: Circumstances) -> Iterator[Trouble]:
    """Compactions that come thick and fast because each leaves the context nearly as full as it found it."""
    forced = [each for each in record.full_compactions if each.trigger not in {"manual", "idle", "engine"}]
    if len(forced) < _IN_A_ROW:
        return
    runs: list[list[tuple[TimelineEntry, int, int]]] = [[]]
    for rewrite in forced:
        before, after = _sizes(record, rewrite)
        trigger = rewrite.trigger_tokens or circumstances.trigger or _SMALLEST_TRIGGER
        frees_little = 2 * before >= trigger and after > _LEFT_SHARE * before
        if runs[-1] and not (frees_little and _is_soon(record, runs[-1][-1][0].time, rewrite.time)):
            runs.append([])
        runs[-1] += [(rewrite, before, after)] * frees_little
    run = next((run for run in reversed(runs) if len(run) >= _IN_A_ROW), None)
    if run is None or any(loop.time >= run[-1][0].time for loop in record.loops(circumstances.trigger)):
        return
    first, last = run[0][0], run[-1][0]
    before, after = sum(each[1] for each in run) // len(run), sum(each[2] for each in run) // len(run)
    span = duration(last.time - first.time + (first.seconds or 0))
    waited = sum(rewrite.seconds or 0 for rewrite, _, _ in run)
    newest = record.requests[-1].time if record.requests else last.time
    yield Trouble(
        "recompaction",
        "keeps compacting",
        f"{len(run)} compactions in {span}, each freeing only {1 - after / before:.0%} "
        f"({short_number(before)} to {short_number(after)})",
        (
            f"~{short_number(min(record.fixed_tokens, after))} of what stays is the prompt and the tools; "
            "the rest is the summary and the tail.",
            "Each one loses detail and breaks the cache." + f" They took {duration(waited)}." * (waited >= 1),
        ),
        "Start afresh with `hermes-tui handoff`. To keep less, lower compression.protect_last_n and "
        "compression.target_ratio, or cut the fixed part in the Prompt pane.",
        last.time,
        first.id,
        ongoing=last is forced[-1] and _is_soon(record, last.time, newest),
    )


def _sizes(record: ConversationRecord, rewrite: TimelineEntry) -> tuple[int, int]:
    """The context before and after a rewrite, both by the log or both by the rows. Zeros if neither says."""
    if rewrite.tokens_before and rewrite.tokens_after:
        # The last request can be far smaller than what a large tool result then made of the context.
        return max(rewrite.tokens_before.value, rewrite.trigger_tokens or 0), rewrite.tokens_after.value
    if rewrite.message_tokens_before and rewrite.message_tokens_after:
        return record.fixed_tokens + rewrite.message_tokens_before, record.fixed_tokens + rewrite.message_tokens_after
    return 0, 0


def _is_soon(record: ConversationRecord, start: float, end: float) -> bool:
    return end - start <= _SOON_S or 0 < sum(start < each.time <= end for each in record.requests) <= _SOON_REQUESTS


class _Resend(NamedTuple):
    """A request that began with all of the one before, so that a cache could have served that part."""

    request: ModelRequest
    reusable: int
    pause: float

    @property
    def repaid(self) -> int:
        return max(0, self.reusable - (self.request.cached_tokens or 0))

    @property
    def missed(self) -> bool:
        return 2 * self.repaid > self.reusable


def _resends(record: ConversationRecord) -> list[_Resend]:
    """Those on the route in use, if that has shown a cache: Hermes logs a miss as it logs a provider without one."""
    logged = [request for request in record.requests if type(request.logged) is log.Request]
    routes = [(request.logged.model, request.logged.provider) for request in logged]
    own = [request for request, route in zip(logged, routes, strict=True) if route == routes[-1]]
    if not any(request.logged.cached_tokens or request.logged.cache_written_tokens for request in own):
        return []
    return [
        _Resend(b, min(a.tokens, b.tokens), b.time - (b.seconds or 0) - a.time)
        for (a, b), pair in zip(pairwise(logged), pairwise(routes), strict=True)
        if pair == (routes[-1], routes[-1]) and a.compactions_before == b.compactions_before
        # A pruning pass breaks the cache on purpose, unless it was cold anyway.
        if not b.freed_tokens or b.time - (b.seconds or 0) - a.time > CACHE_LIFETIME_S
        if b.cached_tokens is not None and min(a.tokens, b.tokens) >= _SMALLEST_CACHED
    ]


def _cache(record: ConversationRecord, circumstances: Circumstances) -> Iterator[Trouble]:
    resends = _resends(record)
    run = list(takewhile(lambda each: each.missed, reversed(resends)))[::-1]
    in_time = sum(each.pause <= CACHE_LIFETIME_S for each in run)
    if in_time >= _MISSES_IN_A_ROW and (repaid := sum(each.repaid for each in run)) >= _WORTH_A_WARNING:
        last = run[-1].request
        read = "less than half" if any(each.request.cached_tokens for each in run) else "nothing"
        paid = sum(each.request.tokens - (each.request.cached_tokens or 0) for each in run)
        yield Trouble(
            "cache_stopped",
            f"no cache for {len(run)} requests",
            f"The last {len(run)} requests read {read} from the cache: {short_number(paid)} tokens paid in full",
            (
                f"{short_number(repaid)} of those had just been sent to {last.logged.model}, which has a cache.",
                f"{in_time} came within {duration(CACHE_LIFETIME_S)} of the last, with no compaction between.",
            ),
            "Something changes the start of each request, or each goes to another server. Suspect a plugin or a "
            "memory provider that edits the prompt, a proxy, or a router with no fixed provider (provider_routing).",
            last.time,
            run[0].request.time,
        )
    else:
        yield from _expiries(resends, circumstances)


def _expiries(resends: Sequence[_Resend], circumstances: Circumstances) -> Iterator[Trouble]:
    """Turns that mostly come just too late for the cache. After more than an hour, no setting would have kept it."""
    openings = [b for a, b in pairwise([None, *resends]) if b and (a is None or a.request.turn != b.request.turn)]
    expired = [each for each in openings if each.missed and CACHE_LIFETIME_S < each.pause <= _HOUR_S]
    judged = openings[-_PAUSES_JUDGED:]
    recent = [each for each in expired[-_PAUSES_JUDGED:] if each.request.time >= judged[0].request.time]
    repaid = sum(each.repaid for each in expired)
    if len(recent) < max(_FEWEST_EXPIRIES, len(judged) / 2) or repaid < _WORTH_A_WARNING:
        return
    last, pause = recent[-1].request, sorted(each.pause for each in recent)[len(recent) // 2]
    can_be_kept = "claude" in last.logged.model.lower() and not circumstances.keeps_cache_an_hour
    yield Trouble(
        "cache_expires",
        "cache expires between turns",
        f"The cache had expired at {len(recent)} of the last {len(judged)} turns, after pauses of about "
        f"{duration(pause)}",
        (f"{short_number(repaid)} tokens were paid for again, at {plural(len(expired), 'turn')} in all.",),
        "Set prompt_caching.cache_ttl to 1h. A write then costs 2 times the input price, not 1.25."
        if can_be_kept
        else "Run /compress before a pause, so that less is sent again. prompt_caching.cache_ttl: 1h helps only "
        "where the provider honours it.",
        last.time,
        expired[0].request.time,
        setting=("prompt_caching.cache_ttl", "1h") if can_be_kept else None,
    )


def _unexpected_summarizer(record: ConversationRecord, circumstances: Circumstances) -> Iterator[Trouble]:
    """Summaries that another model wrote in the summarizer's place. Only the present config is known."""
    fallbacks = [event for event in record.logged if isinstance(event, log.SummarizerFellBack)]
    mains = {request.logged.model for request in record.requests} | {session.model for session in record.sessions}
    seen = [(event.time, event.model or _main_model(record)) for event in fallbacks]
    if (wanted := circumstances.summarizer) is not None:
        # A local server may answer under the name of its file, so a stored name counts only with a price.
        named = [(each.last_seen, each.model) for each in circumstances.summaries if each.cost_usd]
        named += [(event.time, model) for event in record.logged if wanted and (model := _summarizer_in(event))]
        seen += [
            (time, model)
            for time, model in named
            if time > circumstances.configured_at
            and not any(_is_same(model, m) for m in ([wanted] if wanted else mains))
        ]
    if not seen:
        return
    time, model = max(seen)
    paid = [each for each in circumstances.summaries if each.cost_usd and _is_same(each.model, model)]
    cost = sum(each.cost_usd or 0 for each in paid)
    price = f", for ${cost:,.2f}" if cost >= 0.005 else ", at its own price and speed"
    writer = f"The main model, {model}," if model in mains else model
    intended = wanted or ("the summarizer" if wanted is None or model in mains else "the main model")
    cause = f" ({fallbacks[-1].cause})" if fallbacks and fallbacks[-1].cause else ""
    yield Trouble(
        "summarizer_fallback",
        "summary by another model" + f", ${cost:,.2f}" * (cost >= 0.005),
        f"{writer} wrote the summary in place of {intended}{cause}{price}",
        (
            *(event.message for event in fallbacks[-_IN_A_ROW:]),
            *(
                f"Hermes stored ${each.cost_usd:,.2f} for {plural(each.calls, 'call')} to {each.model}."
                for each in paid
            ),
        )
        or (f"{model} was asked, and config.yaml names {intended}.",),
        "Check the provider, address, model name, key and timeout in auxiliary.compression, and the models in its "
        "fallback_chain.",
        time,
        (model, len(record.full_compactions)),
        ongoing=all(rewrite.time - (rewrite.seconds or 0) - 5 <= time for rewrite in record.full_compactions[-1:]),
    )


def _summarizer_in(event: log.LogEvent) -> str | None:
    if isinstance(event, log.SummarizerChosen) and event.model != "default":
        return event.model
    return event.word("aux_model") if isinstance(event, log.CompactionTelemetry) else None


def _is_same(one: str, other: str) -> bool:
    """Whether two names are one model's. A provider adds its own prefix, a date or a tag, and respells the version."""

    def plain(name: str) -> str:
        bare = re.sub(r"-(?:\d{4}-?\d\d-?\d\d|\d{3,4}|latest)$|:\w+$", "", name.lower().rpartition("/")[2])
        return bare.replace(".", "-")

    return plain(one) == plain(other)


def _main_model(record: ConversationRecord) -> str:
    return record.logged_limits.model or record.sessions[-1].model or "the main model"


def _idle_passes(record: ConversationRecord, circumstances: Circumstances) -> Iterator[Trouble]:
    """Compactions that Hermes logged as done, and that left the context as it was."""
    if sum(isinstance(event, log.CompactionDone) for event in record.logged) < _IN_A_ROW:
        return
    passes = [each for each in committed_attempts(record.logged) if each.kind is RewriteKind.SUMMARY][-_PASSES_JUDGED:]
    idle = [
        each
        for each in passes
        if each.messages_before and (each.messages_after or 0) >= each.messages_before
        # Trimming tool results frees room and keeps the count.
        if not (each.tokens_before and each.tokens_after)
        or each.tokens_after.value >= _UNCHANGED_SHARE * each.tokens_before.value
    ]
    if len(idle) < _IN_A_ROW:
        return
    trigger = passes[-1].trigger_tokens or circumstances.trigger
    largest = max((each.tokens_before.value for each in passes if each.tokens_before), default=0)
    early = f" at under {largest * 100 // trigger + 1}% of its trigger" if trigger and 0 < 2 * largest < trigger else ""
    engine = circumstances.engine
    yield Trouble(
        "idle_passes",
        f"{len(idle)} passes freed nothing",
        f"{f'The context engine {engine}' if engine else 'Hermes'} compacted {len(passes)} times{early}, and "
        f"{len(idle)} passes changed nothing ({idle[-1].messages_before} to {idle[-1].messages_after} messages)",
        (
            *([f"The largest was at {largest:,} tokens, and the trigger is {trigger:,}."] if early else []),
            "Each pass holds up a turn and has the system prompt built again, which can break the cache.",
        ),
        f"Raise the size at which {engine} does its maintenance, in its own settings, or remove context.engine."
        if engine
        else "All that is left is protected. Lower compression.protect_last_n, or start afresh with "
        "`hermes-tui handoff`.",
        idle[-1].time,
        idle[0].id,
    )


def _out_of_reach(record: ConversationRecord, circumstances: Circumstances) -> Iterator[Trouble]:
    """A large context that is sent again and again, and grows too slowly to reach a wide window's trigger."""
    trigger = circumstances.trigger or 0
    if trigger < _WIDE_TRIGGER:
        return
    since = record.full_compactions[-1].time if record.full_compactions else 0
    run = list(takewhile(lambda r: r.tokens >= _LARGE_CONTEXT and r.time > since, reversed(record.requests)))[::-1]
    if len(run) < _LONG_RUN or (total := sum(request.tokens for request in run)) < _MUCH_RESENT:
        return
    recent = run[-_LONG_RUN:]
    growth = (recent[-1].tokens - recent[0].tokens) / (len(recent) - 1)
    if run[-1].tokens + max(growth, 0) * _OUT_OF_REACH >= trigger:
        return
    starts = [b.time for a, b in pairwise(run) if a.turn != b.turn]
    gaps = sorted(b - a for a, b in pairwise(starts))
    is_timed = len(gaps) >= _LONG_RUN // 2 and 60 <= gaps[len(gaps) * 9 // 10] <= 1.2 * gaps[len(gaps) // 10]
    what = f"{len(run)} {'timed turns' if is_timed and len(starts) + 1 == len(run) else 'requests'}"
    sizes = [request.tokens for request in run]
    cached = sum(request.cached_tokens or 0 for request in run)
    lower = (
        f"Set compression.threshold_tokens, to {_LARGE_CONTEXT:,} for example"
        if circumstances.can_cap_trigger
        else "Lower compression.threshold (later releases have compression.threshold_tokens)"
    )
    yield Trouble(
        "never_compacts",
        f"{short_number(total)} re-sent, never compacts",
        f"{what} each re-sent {short_number(min(sizes))} to {short_number(max(sizes))} tokens, about "
        f"{short_number(total)} in all, and the trigger of {trigger:,} is out of reach",
        (
            f"At this pace it is ~{round((trigger - run[-1].tokens) / growth):,} requests away."
            if growth >= 1
            else "The context is not growing.",
            f"{cached / total:.0%} was read from the cache." if cached else "The log shows no reads from a cache.",
            *([f"A turn comes every {duration(gaps[len(gaps) // 2])}."] if is_timed else []),
        ),
        f"{lower}, or run /compress or /new in this conversation.",
        run[-1].time,
        len(record.full_compactions),
    )
