"""Whether the window, the trigger and the summarizer fit together."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from ..compaction.trigger import (
    DEFAULT_MESSAGE_LIMIT,
    MINIMUM_WINDOW,
    CompressionSettings,
    FigureSource,
    Route,
    Trigger,
    Window,
    WindowSource,
    threshold_key,
)
from ..config_edits import DeleteKey, KeyPath, SetValue, dotted
from .findings import Finding, Severity

INSTRUCTION_TOKENS = 2_000
NEWER_SUMMARY_CHARS = 160_000
"""The most transcript that releases after 0.19 send to the summarizer, for when Hermes cannot be asked."""
SAME_WINDOW = 0.05
"""128,000 and 131,072 are the same window, rounded differently."""


@dataclass(frozen=True)
class Sizing:
    """The largest request that a compaction can send to the summarizer."""

    usable_tokens: int
    trigger_tokens: int
    middle_tokens: int
    headroom_tokens: int
    summary_chars: int | None = None
    """Hermes sends no more of the transcript than this, and samples a longer one."""

    @property
    def needed_tokens(self) -> int:
        return self.middle_tokens + self.headroom_tokens

    @property
    def smallest_window(self) -> int:
        """The least window that a summarizer needs.

        Hermes also lowers the trigger for any summarizer whose window is below it.
        """
        return max(self.needed_tokens, self.trigger_tokens, MINIMUM_WINDOW)


def size_summary(window: int, reply: int | None, trigger: int, tail: int, summary_chars: int | None) -> Sizing:
    usable = window - reply if reply and reply < window else window
    middle = max(0, min(trigger - tail, summary_chars // 4 if summary_chars else trigger))
    summary = min(window // 20, 10_000)
    # The request holds the previous summary, and the reply is the next one.
    headroom = INSTRUCTION_TOKENS + 2 * summary
    return Sizing(usable, trigger, middle, headroom, summary_chars)


def trigger_findings(
    window: Window | None, trigger: Trigger, settings: CompressionSettings, share_set: float, starts: bool | None
) -> Iterator[Finding]:
    """Findings about the window and the trigger.

    `share_set` is the share that the config sets for this model. `starts` is None unless Hermes was asked.
    """
    if window is None:
        fix = "Press W in Live, or run `hermes-tui monitor --once --ask-window`, or set model.context_length."
        yield Finding("trigger", Severity.INFO, "Nothing in this home says how large the model's window is.", fix)
        return
    source = f"The window of {window.tokens:,} comes from {window.source}."
    if window.tokens < MINIMUM_WINDOW and not starts:
        message = f"The window is {window.tokens:,} tokens, and Hermes refuses to start under {MINIMUM_WINDOW:,}."
        fix = "Serve the model with a larger context and correct model.context_length, or choose another model."
        yield Finding("window-too-small", Severity.ERROR, message, fix, (source,))
    if trigger.tokens is None:
        fix = "" if settings.enabled else "Set compression.enabled to true, or run /compress yourself in time."
        yield Finding("trigger", Severity.INFO, trigger.reason, fix, (source,))
        return
    share = trigger.tokens / window.tokens
    steps = trigger.reason.removesuffix(trigger.source.sentence).rstrip(". ").split("; ")
    about = "~" if trigger.source is FigureSource.OURS else ""
    message = f"Hermes compacts at {about}{trigger.tokens:,} tokens, {share:.0%} of the window"
    if any(step.startswith(("a token cap", "compression.threshold_tokens caps")) for step in steps):
        message += f": a token cap, compression.threshold_tokens, overrides the {share_set:.0%} set for this model."
    else:
        message += "." if abs(share - share_set) < 0.005 else f", though compression.threshold says {share_set:.0%}."
    fix = "Upgrade Hermes: from 0.18 the trigger stays inside the window." if share >= 1 else ""
    evidence = (source, *(f"→ {step}" for step in steps), trigger.source.sentence)
    yield Finding("trigger", Severity.INFO, message, fix, evidence)


def message_limit(settings: CompressionSettings) -> Iterator[Finding]:
    """A note on a limit that ordinary chats reach. Configs that earlier releases wrote still hold their default."""
    if settings.enabled and settings.message_limit * 4 <= DEFAULT_MESSAGE_LIMIT:
        yield Finding(
            "message-limit",
            Severity.INFO,
            f"A gateway chat is compacted at {settings.message_limit:,} messages, however small they are: "
            f"far below the current default of {DEFAULT_MESSAGE_LIMIT:,}.",
            f"Raise compression.hygiene_hard_message_limit to {DEFAULT_MESSAGE_LIMIT:,}, unless you set it on purpose.",
            ("Each tool call and each result is a message. The terminal and cron jobs have no such limit.",),
            edits=(SetValue(("compression", "hygiene_hard_message_limit"), DEFAULT_MESSAGE_LIMIT),),
        )


def ignored_thresholds(settings: CompressionSettings, route: Route, trigger: Trigger) -> Iterator[Finding]:
    """Settings that look as if they applied to this model, and do not."""
    if trigger.tokens and settings.threshold_tokens and settings.threshold_tokens < trigger.tokens:
        message = f"compression.threshold_tokens is {settings.threshold_tokens:,}, and this Hermes does not apply it."
        fix = "Upgrade Hermes, or lower compression.threshold instead."
        yield Finding("ignored-setting", Severity.INFO, message, fix, subject="compression.threshold_tokens")
    if threshold_key(settings, route.model, route.provider) is None:
        for key in (key for key in settings.model_thresholds if key.lower() in route.model.lower()):
            yield Finding(
                "ignored-setting",
                Severity.INFO,
                f"The key {key} of compression.model_thresholds does not apply to {route.model}.",
                "Write a part of the model's name in the same case, and without a colon.",
                ("Keys are case-sensitive, and what stands before a colon is taken for a provider.",),
                f"compression.model_thresholds.{key}",
            )


def pinned_window(path: KeyPath, pinned: int, route: Route, real: Window | None) -> Iterator[Finding]:
    if real is None or abs(pinned - real.tokens) <= real.tokens * SAME_WINDOW:
        return
    too_large = pinned > real.tokens
    # Hermes' table goes by family name, and knows nothing of how someone serves the model.
    guessed = real.source is WindowSource.HERMES and (not too_large or route.provider.startswith("custom"))
    effect = "Requests can be refused before Hermes compacts." if too_large else "Hermes compacts sooner than it must."
    safe = real.source is not WindowSource.HERMES and real.tokens >= MINIMUM_WINDOW
    yield Finding(
        "pinned-window",
        Severity.INFO if guessed else Severity.WARNING,
        f"{dotted(path)} pins the window at {pinned:,}, but {route.model} has {real.tokens:,}.",
        "Delete the pin, unless you set it on purpose. It stays when you edit the model's name.",
        (f"{real.tokens:,} comes from {real.source}.", effect),
        dotted(path),
        (DeleteKey(path),) if safe else (),
    )


def summarizer_findings(
    sizing: Sizing,
    route: Route,
    window: Window | None,
    *,
    is_main: bool,
    others: Mapping[str, Sizing],
    refused: bool | None = None,
) -> Iterator[Finding]:
    """Findings about the summarizer's window.

    `others` are the profiles that use the same summarizer. `refused` is None unless Hermes was asked.
    """
    name = "the main model" if is_main else route.model or f"the default model of {route.provider}"
    sampled = (
        f"Hermes sends at most {sizing.summary_chars or 0:,} characters, and leaves out the rest of a longer middle."
    )
    evidence = (
        f"Usable prompt     {sizing.usable_tokens:>9,}",
        f"Trigger           {sizing.trigger_tokens:>9,}",
        f"Middle, at most   {sizing.middle_tokens:>9,}  sent in one request",
        f"Headroom          {sizing.headroom_tokens:>9,}  instructions, summaries",
        f"Needed            {sizing.needed_tokens:>9,}",
        f"Summarizer window {f'{window.tokens:,}' if window else 'unknown':>9}",
        *([f"That window comes from {window.source}."] if window else []),
        *([sampled] if sizing.summary_chars else []),
    )
    if window is None:
        message = f"The summarizer, {name}, needs ~{sizing.needed_tokens:,} tokens, and its window is unknown."
        yield Finding("summarizer", Severity.INFO, message, "Set auxiliary.compression.context_length.", evidence)
        return
    if window.tokens < sizing.smallest_window and (refused or not (is_main and window.tokens >= sizing.usable_tokens)):
        yield _too_small(sizing, name, window.tokens, evidence, refused)
    else:
        message = f"The summarizer, {name}, has room: ~{sizing.needed_tokens:,} of {window.tokens:,} tokens."
        yield Finding("summarizer", Severity.INFO, message, "", evidence)
    larger = {p: s for p, s in others.items() if s.smallest_window > max(window.tokens, sizing.smallest_window)}
    if larger:
        profile = max(larger, key=lambda p: larger[p].smallest_window)
        yield Finding(
            "summarizer-shared",
            Severity.WARNING,
            f"The summarizer {name} is shared with the profile {profile}, and is too small for it.",
            f"Give it a window of at least {larger[profile].smallest_window:,}, or give {profile} its own.",
            (
                f"It holds {window.tokens:,} tokens.",
                *(f"{p}: trigger {s.trigger_tokens:,}, needs ~{s.needed_tokens:,}" for p, s in others.items()),
            ),
        )


def _too_small(sizing: Sizing, name: str, window: int, evidence: tuple[str, ...], refused: bool | None) -> Finding:
    if window < MINIMUM_WINDOW and refused is not False:
        severity, effect = Severity.ERROR, f"Hermes refuses one under {MINIMUM_WINDOW:,}"
    elif window < sizing.trigger_tokens:
        severity, effect = Severity.WARNING, f"Hermes compacts there instead of at {sizing.trigger_tokens:,}"
    else:
        severity, effect = Severity.WARNING, f"a summary can need ~{sizing.needed_tokens:,}"
    message = f"The summarizer, {name}, holds only {window:,} tokens, and {effect}."
    fix = f"Set auxiliary.compression.model to one with a window of at least {sizing.smallest_window:,}."
    return Finding("summarizer-too-small", severity, message, fix, evidence)
