"""How the `memory` commands present stores, verdicts and writes."""

import json
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from ...engine.display import one_line, token_figure
from ...engine.memory.advisor.flags import masked_spans
from ...engine.memory.diff import Difference, entry_id
from ...engine.memory.draft import Draft
from ...engine.memory.export import batch_as_json
from ...engine.memory.format import Target
from ...engine.memory.threats import spell_invisible
from ...engine.secrets.masking import shown
from ...engine.tokens import Tokens
from ...engine.values import Span
from ...workbench.context import Workbench
from ...workbench.memory.forgetting import REVOKE, Forgetting, secrets_dropped
from ...workbench.memory.recovery import about_holders, holders_of_old_copy
from ...workbench.memory.saving import WritePlan
from .. import output

if TYPE_CHECKING:
    from ...engine.memory.room import Way
    from ...workbench.memory.batches import Checked
    from ...workbench.memory.overview import Advice, MemoryOverview
    from ...workbench.memory.versions import LoggedVersion

Mask = Callable[[str], str]
Report = dict[str, Any]


def masker(reveal: bool) -> Mask:
    return partial(shown, reveal=reveal)


def store_report(
    target: Target,
    overview: "MemoryOverview",
    draft: Draft,
    advice: Mapping[int, Sequence["Advice"]],
    tokens: Tokens,
    mask: Mask,
) -> Report:
    file = overview.stores[target]
    entries = [
        {
            "id": entry_id(slot.text),
            "text": mask(slot.text),
            "chars": len(slot.text),
            "withheld": bool(reason := overview.why_withheld(target, slot.text)),
            "withheld_reason": reason,
            "flags": [_flag_report(finding, mask) for finding in advice[slot.key]],
        }
        for slot in draft.slots_of(target)
    ]
    problems = [problem for repair in overview.repairs if repair.file.target is target for problem in repair.problems]
    return {
        "chars": file.chars,
        "limit": file.limit,
        "tokens": None if file.unreadable else tokens,
        "enabled": file.enabled,
        "unreadable": file.unreadable,
        "drift": file.drift,
        "problems": problems,
        "entries": entries,
    }


def _flag_report(finding: "Advice", mask: Mask) -> Report:
    flag, other = finding.flag, finding.other and entry_id(finding.other.text)
    evidence = {"other": other, "source": flag.source or None, "quote": flag.quote or None}
    span = flag.span and _part(finding.text, flag.span, mask)
    return {"kind": flag.kind, "reason": flag.reason, "chars_freed": flag.chars_freed, "span": span, **evidence}


def _part(text: str, span: Span, mask: Mask) -> str:
    """A part of an entry, cut from the masked whole: by itself, a secret may not be recognised."""
    masked = mask(text)
    return masked[slice(*(span if masked == text else masked_spans(text, [span])[0]))]


def way_report(way: "Way") -> Report:
    entry = way.slot and entry_id(way.slot.text)
    return {"kind": way.kind, "reason": way.reason, "chars_freed": way.chars_freed, "entry": entry}


def print_store(target: Target, report: Report) -> None:
    chars, limit = report["chars"], report["limit"]
    size = "unreadable" if chars is None else f"{chars:,} / {limit:,} chars ({chars * 100 // max(limit, 1)}%)"
    cost = f", {token_figure(report['tokens'])} tokens" if report["tokens"] else ""
    output.heading(f"{target.file_name}  {size}{cost}")
    for entry in report["entries"]:
        output.line(f"  {entry['id']} {entry['chars']:>5}  {_indented(entry['text'], 18)}")
        if entry["withheld"]:
            output.line(f"{'':18}withheld: {entry['withheld_reason']}", color="red")
        for flag in entry["flags"]:
            other = f" (see {flag['other']})" if flag["other"] else ""
            output.line(f"{'':18}{flag['kind']}: {flag['reason']}{other}", color="yellow")
            if flag["span"]:
                output.line(f"{'':18}only this should go: {_indented(flag['span'], 18)}", color="yellow")
    if not report["entries"] and chars is not None:
        output.line("  No entries.", dim=True)
    if report["room"]:
        output.line("  Ways to make room, by the characters freed. In the Memory pane, + stages them.", bold=True)
    for way in report["room"]:
        figure = f"{'~' * way['kind'].startswith('shorten')}{way['chars_freed']:,}"
        output.line(f"  {figure:>14}  {way['reason']}")
    output.line()


def verdict_report(checked: "Checked", mask: Mask) -> Report:
    verdict = checked.verdict
    # An offer is there to be applied, and a masked one would write its stars into memory.
    has_secret = bool(checked.offer and checked.offer.with_texts(mask) != checked.offer)
    operations = [
        {
            "ok": step.ok,
            "reason": step.reason,
            "outcome": step.outcome,
            "action": mask(step.operation.action),
            "warning": step.warning,
            "entry_after": mask(step.leaves) if step.ok and step.leaves else None,
            "matches": [
                {"text": mask(m.entry), "suggestion": m.suggestion and mask(m.suggestion)} for m in step.matches
            ],
        }
        for step in verdict.operations
    ]
    return {
        "ok": verdict.ok,
        "outcome": verdict.outcome,
        "reason": verdict.reason,
        "target": checked.batch.target,
        "chars_before": verdict.file.chars,
        "chars_after": verdict.chars_after,
        "limit": verdict.file.limit,
        "operations": operations,
        "warnings": verdict.warnings,
        "partial": checked.scan.caveat,
        "basis": verdict.basis,
        "offer": batch_as_json(checked.offer) if checked.offer and not has_secret else None,
        "offer_is_masked": has_secret,
    }


def print_verdict(report: Report) -> None:
    for number, step in enumerate(report["operations"], 1):
        state, color = ("ok  ", None) if step["ok"] else ("FAIL", "red")
        output.line(f"{state} {number}. {one_line(step['action'], 20) or '?'}: {step['reason']}", color=color)
        for match in step["matches"]:
            output.line(f"        entry: {_indented(match['text'], 15)}", dim=True)
            if match["suggestion"]:
                output.line(f"        selected by: “{match['suggestion']}”")
        if step["entry_after"] and step["action"] == "patch":
            output.line(f"        after: {_indented(step['entry_after'], 15)}")
        if step["warning"]:
            output.line(f"        ! {step['warning']}", color="yellow")
    for warning in filter(None, [*report["warnings"], report["partial"]]):
        output.warning(warning)
    output.line(report["reason"], color="green" if report["ok"] else "red", bold=True)
    if report["offer"]:
        output.line("`hermes-tui memory apply` can still carry it out. For Hermes, this form does the same:")
        for line in json.dumps(report["offer"], ensure_ascii=False, indent=2).split("\n"):
            output.line(line)
    if report["offer_is_masked"]:
        output.line(
            "`hermes-tui memory apply` can still carry it out. The form for Hermes holds a secret: add --reveal."
        )
    if report["outcome"] in {"drift", "unreadable"}:
        output.line("`hermes-tui memory repair` shows a fix.")


def version_report(version: "LoggedVersion", mask: Mask) -> Report:
    fields = {name: getattr(version, name) for name in ("id", "target", "time", "source", "summary", "chars")}
    return {**fields, "entries": [{"id": entry_id(text), "text": mask(text)} for text in version.entries]}


def plan_report(plan: WritePlan, mask: Mask) -> Report:
    changes = [
        {
            "target": change.target,
            "chars_before": change.before.chars,
            "chars_after": change.after.chars,
            "differences": [{"change": each.change, "text": mask(each.text)} for each in change.differences],
        }
        for change in plan.changes
    ]
    lost = [_part(entry, span, mask) for entry, span in plan.lost_facts]
    return {"changes": changes, "warnings": plan.warnings, "lost_facts": lost}


def print_plan(plan: WritePlan, mask: Mask) -> None:
    for change in plan.changes:
        before, after = ("unreadable" if f.chars is None else f"{f.chars:,}" for f in (change.before, change.after))
        output.heading(f"{change.target.file_name}  {before} -> {after} / {change.after.limit:,} chars")
        print_differences(change.differences, mask)
        for text in () if change.differences else change.after.entries:
            output.line(f"  = {_indented(mask(text), 4)}")
    for effect in plan.effects:
        output.line(mask(effect.preview(True)))
    for entry, span in plan.lost_facts:
        output.line(f"Leaves both stores: {_indented(_part(entry, span, mask), 4)}", color="yellow")
    for warning in plan.warnings:
        output.warning(warning)


def print_differences(found: Sequence[Difference], mask: Mask, indent: int = 2) -> None:
    for each in found:
        color = {"removed": "red", "added": "green"}.get(each.change)
        output.line(f"{'':{indent}}{each.sign} {_indented(mask(each.text), indent + 2)}", color=color)


def report_write(
    workbench: Workbench, plan: WritePlan, wrote: bool, as_json: bool, reveal: bool, extra: Report
) -> None:
    written, mask = wrote and bool(plan.changes), masker(reveal)
    holders = holders_of_old_copy(workbench, plan) if written else []
    is_done = wrote and not plan.is_empty
    to_forget = list(map(entry_id, secrets_dropped(workbench, plan))) if written else []
    if as_json:
        after = {"written": is_done, "old_copy_in": holders, "forget": to_forget}
        output.print_json({"ok": True, **plan_report(plan, mask), **extra, **after})
        return
    print_plan(plan, mask)
    about = about_holders(holders, workbench.now()) if written else "No entry changed."
    output.line(f"Written. {about}" if is_done else "Nothing was written.")
    if to_forget:
        output.line("A secret went, but the kept versions still hold it, and Hermes' state.db may.", color="yellow")
        output.line("This erases our copies for good, and names Hermes' own:")
        output.line(f"  hermes-tui memory forget {' '.join(to_forget)}", bold=True)
        output.line(REVOKE)


def report_forgetting(workbench: Workbench, result: Forgetting, wrote: bool, as_json: bool, mask: Mask) -> None:
    if as_json:
        texts = {"entries": result.entries, "others": result.others}
        named = {key: [{"id": entry_id(text), "text": mask(text)} for text in each] for key, each in texts.items()}
        state = {"ok": result.is_complete, "written": wrote, "revoke": result.has_secret}
        output.print_json({**state, **vars(result), **named})
        return
    for text in result.entries:
        output.line(f"- {entry_id(text)}  {_indented(mask(text), 12)}", color="red")
    for name in result.already:
        output.line(f"{name} was already forgotten.")
    sections = {
        "Erased from" if wrote else "Would be erased from": result.steps(workbench.home.path),
        "Still in" if wrote else "Would stay in": result.left(workbench.home.path),
        "Not searched": list(result.problems),
    }
    for title, rows in sections.items():
        if rows:
            output.heading(title)
            for row in rows:
                output.line(f"  {row}")
    if any(remnant.sessions for remnant in result.remnants):
        output.line("We never change state.db. `hermes sessions delete ID` removes a session.", dim=True)
    if result.has_secret:
        output.line(REVOKE, color="yellow")
    output.line("Forgotten. This cannot be undone." if wrote else "Nothing was erased. Forgetting cannot be undone.")


def _indented(text: str, width: int) -> str:
    return spell_invisible(text).replace("\n", "\n" + " " * width)
