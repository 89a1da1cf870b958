"""The JSON of the `prompt` commands."""

from typing import Any

from ...engine.prompt import snapcompact
from ...engine.prompt.model import ABOUT, Breakdown, Offer, Part, PartKind, Use
from ...engine.tokens import Tokens
from ...workbench.prompt.cuts import CutPlan
from ...workbench.prompt.outcome import CutOutcome

Json = dict[str, Any]
LARGEST_MESSAGES = 20


def breakdown_json(breakdown: Breakdown, outcome: CutOutcome | None) -> Json:
    def sized(part: Part) -> Json:
        share = breakdown.share(part)
        rounded = None if share is None else round(share, 5)
        return {"chars": part.chars, "tokens": _value(part.tokens), "window_share": rounded}

    def used(part: Part) -> Json:
        return {"name": part.name, **sized(part), **_use(part.use)}

    reported, usage, reference = breakdown.reported, breakdown.usage, breakdown.reference_tokens
    messages = sorted(breakdown.parts(PartKind.MESSAGE), key=lambda part: -part.size)[:LARGEST_MESSAGES]
    return {
        "session_id": breakdown.session.id if breakdown.session else None,
        "platform": breakdown.platform,
        "total_tokens": _value(breakdown.total),
        "basis": _basis(breakdown.total),
        "fixed_tokens": _value(breakdown.fixed),
        "window_tokens": breakdown.window_tokens,
        "first_request_tokens": breakdown.first_request_tokens,
        "reported_tokens": reported and reported.tokens,
        "cached_tokens": reported and reported.cached_tokens,
        "tokens_since_reported": reported and reported.tokens_since,
        "unexplained_tokens": breakdown.unexplained_tokens,
        "sources": {"system_prompt": breakdown.system_source, "schemas": breakdown.schema_source},
        "buckets": [
            {"id": bucket, **sized(part), "basis": _basis(part.tokens), "need": ABOUT[bucket].need}
            for bucket, part in breakdown.buckets.items()
        ],
        "tools": [
            {
                **used(tool),
                "toolset": f"mcp-{group.name}" if group.kind is PartKind.SERVER else group.name,
                "sent": bool(tool.text),
            }
            for group in breakdown.parts(PartKind.TOOLSET, PartKind.SERVER)
            for tool in group.children
        ],
        "toolsets": [used(part) for part in breakdown.parts(PartKind.TOOLSET)],
        "mcp_servers": [used(part) for part in breakdown.parts(PartKind.SERVER)],
        "skills": [used(part) for part in breakdown.parts(PartKind.SKILL)],
        "files": [{"name": part.name, **sized(part)} for part in breakdown.parts(PartKind.FILE)],
        "largest_messages": [{"row_id": part.row_id, "name": part.name, **sized(part)} for part in messages],
        "usage": usage and {"days": usage.days, "conversations": usage.conversations},
        "not_sent": breakdown.not_sent,
        "cuts": [offer_json(offer) for offer in breakdown.offers],
        "last_cut": outcome and outcome_json(outcome),
        "snapcompact_estimate": {"reference_tokens": reference, "as_images": snapcompact.as_images(reference)},
        "notes": breakdown.notes,
        "problems": breakdown.problems,
    }


def offer_json(offer: Offer) -> Json:
    figures = {"saved_tokens": offer.saved.value, **_use(offer.use), "recommended": offer.recommended}
    return {
        "kind": offer.cut.kind,
        "name": offer.cut.name,
        **figures,
        "needed_by": offer.needed_by,
        "tools": offer.tools,
    }


def outcome_json(outcome: CutOutcome) -> Json:
    figures = {"predicted_tokens": _value(outcome.predicted), "actual_tokens": outcome.actual_tokens}
    return {**figures, "session_id": outcome.session_id}


def plan_json(plan: CutPlan, diff: str, backup: object) -> Json:
    return {
        "saved_tokens": _value(plan.saved),
        "basis": _basis(plan.saved),
        "saved_chars": plan.saved_chars,
        "confirmed": plan.confirmed,
        "platform": plan.platform,
        "cuts": [offer_json(offer) for offer in plan.offers],
        "diff": diff,
        "applied": backup is not None,
        "backup": backup,
        "notes": plan.remarks,
        "tools": plan.tools,
        "every_platform": plan.everywhere,
    }


def _use(use: Use | None) -> Json:
    return {"calls": use.calls if use else None, "last_used": use.last_used if use else None}


def _value(tokens: Tokens | None) -> int | None:
    return tokens.value if tokens else None


def _basis(tokens: Tokens | None) -> str | None:
    return tokens.basis if tokens else None
