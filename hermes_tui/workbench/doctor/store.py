"""Inspects the store, has Hermes optimize it, and makes worker homes that do not share it."""

import sqlite3
import time
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from ...engine.conversation.logs.events import StoreLocked
from ...engine.display import byte_size, plural
from ...engine.doctor.findings import Finding, ranked
from ...engine.doctor.store import StoreFacts, StoreHolder, store_findings
from ...engine.errors import RefusedError, WorkbenchError
from ...engine.secrets.masking import mask_secrets
from ...files import private_file, private_folder
from ...hermes.home import Home
from ...hermes.log import open_log
from ...hermes.maintenance import run_hermes, sessions_commands
from ...hermes.store.health import store_facts
from ...hermes.store.holders import can_see_holders, holders_of
from ..context import Workbench
from ..probe import install_of

# Linked even while missing: a later login then lands in one place, and both homes refresh it under one lock.
_ALWAYS_SHARED = ("config.yaml", ".env", "auth.json", "auth.lock")
_SHARED_IF_THERE = (".anthropic_oauth.json", "mcp-tokens", "skills", "plugins", "SOUL.md")


@dataclass(frozen=True)
class StoreReport:
    facts: StoreFacts
    holders: tuple[StoreHolder, ...]
    lock_errors: int
    findings: tuple[Finding, ...]


@dataclass(frozen=True)
class OptimizePlan:
    arguments: tuple[str, ...]
    before: StoreFacts
    may_follow: tuple[str, ...] = ()
    """Run afterwards if free pages remain: `optimize-storage` does nothing to an index that is already compact."""

    @property
    def command(self) -> str:
        return " ".join(("hermes", *self.arguments))

    @property
    def vacuums(self) -> bool:
        return "--no-vacuum" not in self.arguments


@dataclass(frozen=True)
class Optimized:
    before: StoreFacts
    after: StoreFacts

    @property
    def freed_bytes(self) -> int:
        return self.before.size_bytes + self.before.wal_bytes - self.after.size_bytes - self.after.wal_bytes

    @property
    def sentence(self) -> str:
        change = f"Freed {byte_size(self.freed_bytes)}" if self.freed_bytes > 0 else "No disk space was freed"
        counts = f"It still holds {plural(self.after.sessions, 'session')} and {plural(self.after.messages, 'message')}"
        return f"{change}; the store is now {byte_size(self.after.size_bytes + self.after.wal_bytes)}. {counts}."


def inspect_store(workbench: Workbench) -> StoreReport:
    facts, holders = _facts(workbench), holders_of(workbench.store.path)
    locks: list[StoreLocked] = []
    latest_use = 0.0
    # The doctor names an unreadable log by itself.
    with suppress(OSError):
        log = open_log(workbench.home, workbench.store)
        if locks := log.lock_errors():
            latest_use = max((event.time for event in log.recent_events()), default=0.0)
    findings = ranked(store_findings(facts, holders, locks, latest_use, workbench.now()))
    return StoreReport(facts, tuple(holders), len(locks), findings)


def plan_optimize(workbench: Workbench) -> OptimizePlan:
    facts = _facts(workbench)
    _require_idle(workbench)
    commands = sessions_commands(install_of(workbench), workbench.settings.limits.probe_seconds)
    if "optimize-storage" in commands:
        flags = () if facts.room_for_vacuum else ("--no-vacuum",)
        vacuum = ("sessions", "optimize") if facts.room_for_vacuum and "optimize" in commands else ()
        return OptimizePlan(("sessions", "optimize-storage", "--yes", *flags), facts, vacuum)
    if "optimize" not in commands:
        raise RefusedError("This Hermes has no command to optimize its store.", "Upgrade it to 0.16 or later.")
    if not facts.room_for_vacuum:
        needed, free = byte_size(facts.vacuum_needs_bytes), byte_size(facts.disk_free_bytes)
        raise RefusedError(
            f"A vacuum needs up to {needed}, and {free} is free.",
            "Free some space, or upgrade to a Hermes that can optimize without one.",
        )
    return OptimizePlan(("sessions", "optimize"), facts)


def optimize(workbench: Workbench, plan: OptimizePlan, on_line: Callable[[str], None]) -> Optimized:
    workbench.require_writable()
    before = _facts(workbench)
    _require_idle(workbench)
    lines: list[str] = []

    def on_output(line: str) -> None:
        lines.append(mask_secrets(line))
        on_line(lines[-1])

    code = run_hermes(install_of(workbench), workbench.home, plan.arguments, on_output)
    after = _facts(workbench)
    if plan.may_follow and after.free_bytes and not code and not _errors(lines):
        plan = OptimizePlan(plan.may_follow, after)
        on_line(f"Free pages remain, so `{plan.command}` follows.")
        code = run_hermes(install_of(workbench), workbench.home, plan.arguments, on_output)
        after = _facts(workbench)
    if after.sessions < before.sessions or after.messages < before.messages:
        raise RefusedError(
            f"After `{plan.command}` the store has {after.sessions:,} sessions and {after.messages:,} messages; "
            f"it had {before.sessions:,} and {before.messages:,}.",
            "Unless something else removed them meanwhile, restore a backup before using Hermes again.",
        )
    errors = _errors(lines)
    if code or errors:
        reason = (errors or lines or [f"exit code {code}"])[-1]
        raise RefusedError(f"`{plan.command}` failed: {reason.rstrip('.')}.", "No session or message is missing.")
    return Optimized(before, after)


def _errors(lines: list[str]) -> list[str]:
    """The lines that report an error. Hermes reports a failed vacuum in words, and still exits with 0."""
    return [line for line in lines if line.lower().startswith("error")]


def isolate(workbench: Workbench, folder: Path) -> tuple[Path, list[str]]:
    """Make a worker home with a store of its own. Returns the new home, and the names that it shares with this one."""
    workbench.require_writable()
    source, worker = workbench.home.path, folder.expanduser().absolute()
    if worker.exists() and (not worker.is_dir() or any(worker.iterdir())):
        raise RefusedError(f"{worker} already exists, and is not an empty folder.", "Choose a new folder.")
    root = workbench.home.root.resolve()
    if worker.resolve().is_relative_to(root) and worker.resolve().parent != root / "profiles":
        raise RefusedError(
            f"{worker} is inside the Hermes home, where Hermes may take it for the active profile.",
            "Choose a folder outside it.",
        )
    shared = [*_ALWAYS_SHARED, *(name for name in _SHARED_IF_THERE if (source / name).exists())]
    private_folder(worker).chmod(0o700)
    try:
        for name in shared:
            (worker / name).symlink_to(source / name, target_is_directory=(source / name).is_dir())
    except OSError:
        for name in shared:
            (worker / name).unlink(missing_ok=True)
        raise
    # A database with no tables: Hermes adds its own schema, whichever release it is.
    with closing(sqlite3.connect(private_file(Home(worker).store_file))) as connection:
        connection.execute("VACUUM")
    return worker, shared


def _facts(workbench: Workbench) -> StoreFacts:
    if not workbench.store.path.exists():
        raise WorkbenchError(f"There is no store at {workbench.store.path}.", "Hermes makes one when it first runs.")
    return store_facts(workbench.store)


def _require_idle(workbench: Workbench) -> None:
    path = workbench.store.path
    if not can_see_holders(path):
        raise RefusedError(f"{path} belongs to another user, whose processes we cannot see.", "Run this as that user.")
    if holders := holders_of(path):
        # Another hermes-tui has it open for a few milliseconds at a time.
        time.sleep(0.2)
        holders = holders_of(path)
    if holders:
        raise RefusedError(
            f"The store is open in {', '.join(map(str, holders))}.",
            "Nothing was changed. Close that first; `hermes gateway stop` stops a gateway.",
        )
