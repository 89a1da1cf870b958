"""A snapshot under the keys that scripts rely on."""

from ...engine.conversation.model import RewriteKind
from ...engine.live.snapshot import Snapshot


def summary_of(snapshot: Snapshot) -> dict[str, object]:
    reading = snapshot.reading
    kinds = reading.kinds if reading and reading.compactions is not None else None
    context = reading.context if reading else None
    return {
        "session_id": reading and reading.conversation.session_id,
        "context_tokens": context and context.value,
        "context_basis": context and context.basis,
        "window_tokens": reading and reading.window_tokens,
        "trigger_tokens": reading and reading.trigger_tokens,
        "trigger_source": reading and reading.trigger_source,
        "turns_left": reading and reading.turns_left,
        "compactions": reading and reading.compactions,
        "micro_passes": None if kinds is None else kinds[RewriteKind.MICRO],
        "prunes": None if kinds is None else kinds[RewriteKind.PRUNE],
        "idle": snapshot.idle,
        "alerts": [{"id": a.id, "kind": a.kind, "message": a.message, "detail": a.detail} for a in snapshot.alerts],
    }


def details_of(snapshot: Snapshot) -> dict[str, object]:
    reading = snapshot.reading
    shown = reading.conversation if reading else None
    return {
        **{key: shown and getattr(shown, key) for key in ("title", "profile", "platform", "model", "last_active")},
        "activity": reading and reading.activity,
        "note": reading and reading.note,
        "fixed_tokens": reading and reading.fixed_tokens,
        "cache_rate": reading and reading.cache_rate,
        "cache_breaks": reading and reading.cache_breaks,
        "cost_usd": reading and reading.cost_usd,
        **{key: getattr(reading, key, ()) for key in ("largest", "rules", "turns", "latency")},
        "events": reading.feed if reading else (),
        "others": snapshot.others,
        "problems": {source.lower(): str(error) for source, error in snapshot.problems.items()},
    }
