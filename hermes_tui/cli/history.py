"""`history`: past compactions, what they lost, the plan for the next, and search over everything that was said."""

import dataclasses
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..engine.compaction.audit_reading import audited_rows
from ..engine.conversation.messages import added_text
from ..engine.conversation.model import Compaction, Fate, Status
from ..engine.conversation.runs import grouped
from ..engine.conversation.timeline import Filter, TimelineEntry
from ..engine.display import dollars, one_line, plural, token_figure, when
from ..engine.history import wording
from ..engine.history.dates import read_moment
from ..engine.history.export import as_markdown, unsaved_note
from ..engine.history.reading import preview, speaker
from ..engine.secrets.masking import shown
from ..engine.words.loss import CAVEAT, Loss
from ..workbench.context import Workbench
from ..workbench.history.explore import ConversationHistory, export_compaction, open_compaction
from ..workbench.history.search import Hit, SearchProgress
from ..workbench.history.search import search as search_store
from ..workbench.history.timeline import Timeline, read_timeline
from . import output
from .options import global_options, json_option, limit_option, pass_workbench, reports_stored_text, session_option
from .words import keep, unkeep, words

if TYPE_CHECKING:
    from ..workbench.history.plan import CompactionPlan

_AUDIT_KEYS = ("path", "reason", "manual", "seconds", "context_tokens", "tokens_before", "tokens_after", "figures")
_AUDITED_KEYS = ("reason", "planned", "planned_reason")


@click.group(invoke_without_command=True)
@session_option
@click.option("--since", metavar="DATE", help="From 2026-03-01, '2026-03-01 14:30', today or 7d.")
@click.option("--until", metavar="DATE", help="Up to and including this date.")
@click.option("--platform", metavar="NAME", help="Only cli, telegram and so on.")
@click.option("--status", type=click.Choice([status.value for status in Status]))
@click.option("--passes", is_flag=True, help="List each micro pass, not each run of them.")
@limit_option
@json_option
@click.pass_context
def history(ctx: click.Context, /, **options: Any) -> None:
    """List past compactions, oldest first."""
    if ctx.invoked_subcommand is None:
        _list(global_options().workbench(), **options)
    else:
        # Options given before the subcommand's name count as its own.
        ctx.default_map = {ctx.invoked_subcommand: {name: value for name, value in options.items() if value}}


def _list(
    workbench: Workbench, session: str | None, limit: int | None, as_json: bool, passes: bool, **asked: str | None
) -> None:
    now = workbench.now()
    wanted = Filter(
        platform=asked["platform"],
        status=Status(asked["status"]) if asked["status"] else None,
        since=read_moment(asked["since"], now) if asked["since"] else None,
        until=read_moment(asked["until"], now, end=True) if asked["until"] else None,
    )
    timeline = read_timeline(workbench, session, wanted, limit, _show_progress)
    entries = timeline.entries
    for source, problem in timeline.problems.items():
        output.problem(f"{source} was left out: {problem}")
    if as_json:
        output.print_json(
            {
                "compactions": [_entry_json(entry) for entry in entries if entry.took_effect],
                "attempts": [_entry_json(entry) for entry in entries if not entry.took_effect],
                "problems": {source: str(problem) for source, problem in timeline.problems.items()},
            }
        )
    elif entries:
        _print_timeline(entries if passes else grouped(entries), now)
    else:
        output.line("No compactions." if wanted == Filter() else "No compactions fit those filters.")


def _show_progress(timeline: Timeline) -> None:
    if sys.stderr.isatty() and timeline.sessions > 100:
        status = "" if timeline.complete else f"Indexing {timeline.indexed:,} of {timeline.sessions:,} sessions"
        click.echo(f"\r{status:<50}\r", err=True, nl=False)


def _entry_json(entry: TimelineEntry, reveal: bool = False) -> dict[str, Any]:
    fields = {field.name: getattr(entry, field.name) for field in dataclasses.fields(entry)}
    for name in ("tokens_before", "tokens_after"):
        tokens = fields[name]
        fields |= {name: tokens and tokens.value, f"{name}_basis": tokens and tokens.basis}
    return fields | {"notes": [shown(note, reveal) for note in entry.notes]}


def _print_timeline(entries: Sequence[TimelineEntry], now: float) -> None:
    counts = ("summarized", "trimmed", "kept")
    rows = [
        (
            entry.id if entry.is_stored else "-",
            when(entry.time, now),
            one_line(entry.title, 28),
            wording.token_change(entry),
            wording.message_change(entry),
            *("-" if (count := getattr(entry, name)) is None else count for name in counts),
            wording.result(entry),
        )
        for entry in entries
    ]
    headers = ("id", "when", "conversation", "tokens", "messages", *counts, "status")
    output.table(headers, rows, right=counts, spare=(*reversed(counts), "messages"))


@history.command("list")
@limit_option
@json_option
@pass_workbench
def list_conversations(workbench: Workbench, limit: int | None, as_json: bool) -> None:
    """List every conversation, the most recently active first."""
    from ..workbench.history.listing import every_conversation

    listed = every_conversation(workbench)[:limit]
    since = Filter(since=min((each.sessions[0].started_at for each in listed), default=0)) if limit else None
    entries = read_timeline(workbench, None, since, progress=_show_progress).entries if listed else ()
    counts = Counter(e.conversation_id for e in entries if e.is_stored and e.took_effect and e.kind == "summary")
    if as_json:
        conversations = [
            {"session_id": each.sessions[-1].id, "conversation_id": each.id, "profile": workbench.home.profile}
            | {key: getattr(each, key) for key in ("title", "source", "last_active", "requests", "cost_usd", "job")}
            | {"compactions": counts[each.id], "parent_id": each.parent_session}
            for each in listed
        ]
        output.print_json({"conversations": conversations})
    elif listed:
        rows = [
            (
                *(each.sessions[-1].id, when(each.last_active, workbench.now()), one_line(each.title, 48), each.source),
                *(each.requests, counts[each.id] or "-", "-" if each.cost_usd is None else dollars(each.cost_usd)),
            )
            for each in listed
        ]
        figures = ("requests", "compactions", "cost")
        output.table(("id", "when", "conversation", "from", *figures), rows, right=figures, spare=figures[:2])
    else:
        output.line("No conversation yet.")


@history.command()
@click.argument("compaction_id", metavar="ID")
@reports_stored_text
def show(workbench: Workbench, compaction_id: str, as_json: bool, reveal: bool) -> None:
    """Show a compaction's losses, summary and each message's fate."""
    from ..workbench.tokenizer import count_tokens

    opened, compaction = open_compaction(workbench, compaction_id)
    entry, loss = opened.entry(compaction), opened.loss(compaction)
    counts = count_tokens(workbench, [message.sent_text for message in compaction.before])
    if as_json:
        report = _report_json(opened, compaction, loss, counts.values, reveal)
        output.print_json(_entry_json(entry, reveal) | report | {"tokens_basis": counts.basis})
        return
    _print_report(entry, compaction, loss, reveal, workbench.now())
    rows = [
        (o.message.row_id, o.word, speaker(o.message), token_figure(counts.tokens(n)), preview(o.message, reveal, 70))
        for n, o in enumerate(compaction.outcomes)
    ]
    output.line()
    output.table(("row", "fate", "from", "tokens", "text"), rows, right=("row", "tokens"))


def _report_json(
    opened: ConversationHistory, done: Compaction, loss: Loss, tokens: Sequence[int], reveal: bool
) -> dict[str, Any]:
    def masked(item: Any, *names: str) -> dict[str, Any]:
        fields = dataclasses.asdict(item)
        return fields | {name: fields[name] and shown(fields[name], reveal) for name in names}

    audit = opened.audit(done)
    audited = audited_rows(done, audit)
    return {
        "audit": audit and {name: getattr(audit, name) for name in _AUDIT_KEYS},
        "messages": [
            {
                "row_id": outcome.message.row_id,
                "role": outcome.message.role,
                "fate": outcome.fate,
                "merged": outcome.merged,
                "tokens": size,
                "saved": outcome.saved,
                "copy_row_id": outcome.copy and outcome.copy.row_id,
                "preview": preview(outcome.message, reveal),
                **{name: getattr(audited.get(outcome.message.row_id), name, None) for name in _AUDITED_KEYS},
            }
            for outcome, size in zip(done.outcomes, tokens, strict=True)
        ],
        "summary": done.summary and shown(done.summary.body, reveal),
        "carried": [shown(quote.text, reveal) for quote in (done.summary.carried if done.summary else ())],
        "missing": [masked(item, "text", "closest") for item in loss.missing],
        "more_details": loss.more_details,
        "rules": [masked(trail, "text") for trail in opened.trails],
        "caveat": CAVEAT,
    }


def _print_report(entry: TimelineEntry, compaction: Compaction, loss: Loss, reveal: bool, now: float) -> None:
    output.heading(
        f"Compaction {wording.numbered(entry.number, entry.passes)} of {entry.title}, {when(entry.time, now)}"
    )
    changes = f"{wording.token_change(entry)} tokens", f"{wording.message_change(entry)} messages"
    output.line(" · ".join([wording.result(entry), *changes, *wording.logged_facts(entry)]))
    for note in filter(None, [*entry.notes, unsaved_note(compaction)]):
        output.line(shown(note, reveal), color="yellow")
    output.line()
    output.heading(f"No longer quoted afterwards: {plural(len(loss.instructions), 'likely rule')}")
    for item in loss.instructions:
        output.line(f"  {shown(item.text, reveal)}  (row {item.row_id})", color="red")
        if item.closest:
            output.line(f"    closest in the summary: {shown(item.closest, reveal)}", dim=True)
    output.line("  `hermes-tui history words` lists all that you said, and where it stands now.", dim=True)
    if loss.skills:
        output.heading(f"Dropped: {plural(len(loss.skills), 'skill')}")
    for item in loss.skills:
        output.line(f"  {item.text}  (row {item.row_id}). To reload it, say: {item.quote}", color="red")
    output.heading(f"Missing afterwards: {plural(len(loss.details) + loss.more_details, 'detail')}")
    for item in loss.details:
        output.line(f"  {item.label:<6}  {one_line(shown(item.text, reveal), 100)}  (row {item.row_id})")
    output.line(f"{f'The first {len(loss.details)} are listed. ' if loss.more_details else ''}{CAVEAT}", dim=True)
    if compaction.summary:
        output.line()
        output.heading("Summary")
        output.line(shown(compaction.summary.body, reveal))
        for quote in compaction.summary.carried:
            output.line(f"Carried by the guard: {shown(quote.text, reveal)}", color="green")


@history.command()
@session_option
@click.option("--request", "number", type=int, metavar="N", help="Counted from 1. The default is the last.")
@reports_stored_text
def context(workbench: Workbench, session: str | None, number: int | None, as_json: bool, reveal: bool) -> None:
    """List the messages that the model was sent in one request."""
    from ..workbench.history.context import read_context
    from ..workbench.tokenizer import count_tokens

    sent = read_context(workbench, session, number)
    request, counts = sent.request, count_tokens(workbench, [message.sent_text for message in sent.messages])
    masked, originals = sent.masked, {row.message.row_id: row.original for row in sent.rows}
    if as_json:
        output.print_json(
            {
                "request": sent.number,
                "requests": sent.requests,
                "time": request.time,
                "reported_tokens": None if request.estimated else request.tokens,
                "cached_tokens": request.cached_tokens,
                "cost_usd": sent.cost_usd,
                "reconstructed": sent.reconstructed,
                "tokens_basis": counts.basis,
                "messages": [
                    {"row_id": row.row_id, "role": row.role, "tokens": tokens, "masked": row.row_id in masked}
                    | {"text": shown(row.api_text or row.text, reveal), "added_text": shown(added_text(row), reveal)}
                    | {
                        "tool_calls": [
                            {"name": c.name, "arguments": shown(c.arguments, reveal)} for c in row.tool_calls
                        ]
                    }
                    for row, tokens in zip(sent.messages, counts.values, strict=True)
                ],
            }
        )
        return
    output.heading(f"{sent.title}: request {sent.number} of {sent.requests}, {when(request.time, workbench.now())}")
    facts = (
        f"{'~' * request.estimated}{request.tokens:,} tokens with the system prompt and tools",
        request.cached_tokens is not None and f"{request.cached_tokens:,} cached",
        request.cache_break and f"cache break {request.cache_break}",
        sent.cost_usd is not None and f"~${sent.cost_usd:.4f}",
        sent.masked_note or None,
        *sent.reconstructed,
    )
    output.line(" · ".join(fact for fact in facts if isinstance(fact, str)), dim=True)
    rows = [
        (
            row.row_id,
            speaker(row),
            token_figure(counts.tokens(n)),
            f"masked · {preview(originals[row.row_id], reveal, 70)}"
            if row.row_id in masked
            else "with recalled text · " * bool(added_text(row)) + preview(row, reveal, 80),
        )
        for n, row in enumerate(sent.messages)
    ]
    output.table(("row", "from", "tokens", "text"), rows, right=("row", "tokens"))


@history.command()
@click.argument("text")
@session_option
@limit_option
@reports_stored_text
def search(
    workbench: Workbench, text: str, session: str | None, limit: int | None, as_json: bool, reveal: bool
) -> None:
    """Find TEXT in every message, compacted or not, newest first."""
    gaps: list[SearchProgress] = []

    def each_hit() -> Iterator[Hit]:
        for progress in search_store(workbench, text, session):
            yield from progress.hits
            if progress.caveat:
                gaps.append(progress)
                output.notice(progress.caveat)

    hits = islice(each_hit(), limit)
    if as_json:
        matches = [_hit_json(hit, reveal) for hit in hits]
        output.print_json({"matches": matches, "evicted_originals": sum(gap.evicted for gap in gaps)})
        return
    hit = None
    for hit in hits:
        message, removed_by = hit.match.message, hit.match.removed_by
        place = (
            f"{when(message.time, workbench.now())} · {hit.speaker} · {one_line(hit.title, 40)} · row {message.row_id}"
        )
        output.line(place, dim=True)
        output.line(f"  {one_line(hit.match.found.sentence(reveal), 500)}")
        removal = f" Removed by {removed_by.id}." if removed_by else " It was undone." if hit.match.undone else ""
        removal += " It was pruned from this result." if hit.pruned else ""
        removal += " It is masked; the agent can ask for it." if hit.match.masked else ""
        if hit.match.seen and not hit.match.whole:
            removal += f" There it reads: {one_line(hit.match.seen.sentence(reveal), 200)}"
        output.line(f"  {hit.verdict}{removal}", color="green" if hit.in_context else "red")
    if hit is None:
        output.line("No message holds that text.")


def _hit_json(hit: Hit, reveal: bool) -> dict[str, Any]:
    message = hit.match.message
    return {
        "session_id": message.session_id,
        "row_id": message.row_id,
        "text": hit.match.found.sentence(reveal),
        "in_context": hit.in_context,
        "in_memory": hit.in_memory,
        "seen": hit.match.sight.name.lower(),
        "seen_as": hit.match.seen and hit.match.seen.sentence(reveal),
        "removed_by": hit.match.removed_by and hit.match.removed_by.id,
        "undone": hit.match.undone,
        "pruned": hit.pruned,
        "masked": hit.match.masked,
        "role": message.role,
        "time": message.time,
        "title": hit.title,
    }


@history.command()
@click.argument("compaction_id", metavar="ID")
@click.option("-o", "--output", "path", type=click.Path(path_type=Path), metavar="FILE", help="Write a new file.")
@reports_stored_text
def export(workbench: Workbench, compaction_id: str, path: Path | None, as_json: bool, reveal: bool) -> None:
    """Print the messages that a compaction replaced, as Markdown."""
    opened, compaction = open_compaction(workbench, compaction_id)
    if path:
        export_compaction(opened, compaction, reveal, path)
    markdown = as_markdown(opened.conversation, compaction, reveal)
    if as_json:
        output.print_json({"id": compaction.id, "markdown": markdown, "path": path})
    else:
        output.verbatim(f"Wrote {path}." if path else markdown.rstrip("\n"))


@history.command()
@session_option
@click.option("--no-probe", is_flag=True, help="Use hermes-tui's own rules instead of running the installed Hermes.")
@reports_stored_text
def plan(workbench: Workbench, session: str | None, no_probe: bool, as_json: bool, reveal: bool) -> None:
    """Show what the next compaction would keep, trim and summarize."""
    from ..workbench.history.plan import read_plan

    result = read_plan(workbench, session, reveal=reveal, probe=not no_probe)
    if as_json:
        output.print_json(_plan_json(result))
    else:
        _print_plan(result)


def _plan_json(result: "CompactionPlan") -> dict[str, object]:
    return {
        "session_id": result.session_id,
        "context_tokens": result.context_tokens.value if result.context_tokens else None,
        "trigger_tokens": result.trigger_tokens,
        "trigger_source": result.trigger_source,
        "source": result.source,
        "tail_tokens": result.tail_tokens,
        **{fate.value: result.count(fate) for fate in Fate},
        "tokens_basis": result.tokens(Fate.KEPT).basis,
        "messages": [
            {
                "row_id": row.message.row_id,
                "role": row.message.role,
                "fate": row.fate,
                "reason": row.reason,
                "tokens": row.tokens.value,
                "oversized": row.oversized,
                "preview": row.preview,
            }
            for row in result.rows
        ],
        "at_risk": [{"text": rule.text, "row_id": rule.row_id, "place": rule.place} for rule in result.at_risk],
        "notes": result.notes,
    }


def _print_plan(result: "CompactionPlan") -> None:
    output.heading(f"If {result.title or result.session_id} were compacted now")
    output.line(f"{result.size_and_trigger}; {result.author}", dim=True)
    for fate in Fate:
        output.line(
            f"  {fate:<10}  {plural(result.count(fate), 'message')}, {token_figure(result.tokens(fate))} tokens"
        )
    for note in result.notes:
        output.line(note, color="yellow")
    output.line()
    output.table(
        ["row", "from", "fate", "why", "tokens", "", "text"],
        (
            [
                *(
                    row.message.row_id,
                    one_line(speaker(row.message), 10),
                    row.fate,
                    row.reason.words,
                    token_figure(row.tokens),
                ),
                *("oversized" if row.oversized else "", one_line(row.preview, 48)),
            ]
            for row in result.rows
        ),
        right={"row", "tokens"},
        spare=("", "why"),
    )
    output.line()
    if not result.at_risk:
        output.line("No rule is at risk.")
        return
    output.heading(f"{plural(len(result.at_risk), 'rule')} at risk: kept only if the summarizer repeats the words")
    for rule in result.at_risk:
        output.line(f"  {rule.place:<10}  {' '.join(rule.text.split())}")


for command in (words, keep, unkeep):
    history.add_command(command)
