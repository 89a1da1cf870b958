"""The text by which Hermes' own insertions can be told from what people and models wrote."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from .carried import Quote, split_blocks
from .messages import Message

SUMMARY_OPENING = "[CONTEXT COMPACTION — REFERENCE ONLY]"
SUMMARY_END = "--- END OF CONTEXT SUMMARY"
MERGED_OPENING = "[PRIOR CONTEXT"
MERGED_DIVIDER = "[END OF PRIOR CONTEXT — COMPACTION SUMMARY BELOW]"
PASS_MARK = ". Aged: "
"""In the note on each result that the plugin's pruning pass has shortened."""
_LEGACY_OPENING = "[CONTEXT SUMMARY]:"

# Hermes cuts a long stand-in summary short, and its usual admission comes last.
_FAILED = re.compile(r"^(?:Summary generation was unavailable|Recovered from a deterministic fallback)", re.MULTILINE)
_MICRO_LAYOUT = re.compile(r"[^\n]*\n\n## Historical Task Snapshot\n")
_APPENDED_SECTION = re.compile(
    r"^## (?:Anchor Index \(mechanically|User Messages \(verbatim|Context Recovery$).*(?:\n(?!## ).*)*\n?", re.MULTILINE
)
_REPLAY_OPENING = "[STILL IN PROGRESS — "
_ADDED_BY_COMPACTION = (
    "[Your active task list was preserved",
    "Continue from the compressed conversation context above.",
)
_SYNTHETIC_USER = (
    *_ADDED_BY_COMPACTION,
    "[System: ",
    "[IMPORTANT: Background process ",
    "[IMPORTANT: MCP servers have been reloaded",
    "[ASYNC DELEGATION ",
    "[Continuing toward ",
    "You just executed tool calls but returned an ",
    "You've reached the maximum number of tool-calling iterations",
)
_MID_TURN_OPENING, _MID_TURN_END = "\n\n[OUT-OF-BAND USER MESSAGE", "\n[/OUT-OF-BAND USER MESSAGE]"
_TRIMMED_OPENINGS = ("[Duplicate tool output", "[Old tool output cleared", "[screenshot removed", "<persisted-output>")
_TRIMMED_NOTES = ("⟪HERMES-CONTEXT-COMPRESSION:", " output demoted at compaction — ")
_ONE_LINER = re.compile(r"\[[\w.:-]{1,120}\] ")
_LONGEST_ONE_LINER = 2000
_REMOVED_CALL = "(tool call removed)"
_CUT_ARGUMENTS = ("...[truncated]", "⟪HERMES-CONTEXT-COMPRESSION:")
_UNSAVED_IMAGE = "[screenshot]"
_IMAGE_NOTE = re.compile(r"\[(?:Attached image — stripped|screenshot)[^\]\n]{0,80}\]")


@dataclass(frozen=True, slots=True)
class Summary:
    """A summary row's text, taken apart."""

    body: str
    """What the summarizer wrote, without Hermes' preamble and end marker."""
    carrier: str | None = None
    """The text of the message that it was merged into. None for a summary that stands alone."""
    trailer: str = ""
    """What follows the end marker: before Hermes 0.18, the message that it was merged into."""
    carried: tuple[Quote, ...] = ()
    """The words of the user's that the plugin's guard put after the end marker."""

    @property
    def failed(self) -> bool:
        """Whether the summarizer gave nothing, and Hermes wrote a stand-in."""
        return _FAILED.search(self.body) is not None

    @property
    def written(self) -> str:
        """The body without the index, quotations and advice that Hermes appends by itself."""
        return _APPENDED_SECTION.sub("", self.body).strip()


def split_summary(text: str) -> Summary | None:
    """Take apart text that is laid out as a summary. Only its place among the rows proves that it is one."""
    carrier, rest = None, text.lstrip()
    if rest.startswith(MERGED_OPENING) and MERGED_DIVIDER in rest:
        prior, _, rest = rest.rpartition(MERGED_DIVIDER)
        carrier, rest = prior.partition("\n")[2].strip(), rest.lstrip()
    if rest.startswith(_LEGACY_OPENING):
        rest = rest.removeprefix(_LEGACY_OPENING)
    elif rest.startswith(SUMMARY_OPENING):
        rest = _without_preamble(rest.removeprefix(SUMMARY_OPENING))
    else:
        return None
    body, _, ending = f"\n{rest}".partition(f"\n{SUMMARY_END}")
    carried, trailer = split_blocks(ending.partition("\n")[2].strip())
    return Summary(body.strip(), carrier, _without_replay_note(trailer.strip()), carried)


def _without_preamble(text: str) -> str:
    """Drops Hermes' preamble. Its wording varies by release, but it is always the rest of the first line."""
    rest = text.partition("\n")[2]
    return rest if rest.strip() and not rest.lstrip().startswith(SUMMARY_END) else text


def _without_replay_note(text: str) -> str:
    return text.partition("\n")[2] if text.startswith(_REPLAY_OPENING) else text


def is_replayed(message: Message) -> bool:
    """Whether it is a request that was still being worked on, which Hermes states again after the summary."""
    return message.role == "user" and message.text.startswith(_REPLAY_OPENING)


def has_micro_layout(summary_row: Message) -> bool:
    """Whether a micro pass wrote this summary.

    Only a micro pass leaves a blank line between the preamble and the first heading.
    """
    return summary_row.text.startswith(SUMMARY_OPENING) and _MICRO_LAYOUT.match(summary_row.text) is not None


def summary_in(message: Message) -> Summary | None:
    return split_summary(message.text) if message.role in {"user", "assistant"} else None


def own_text(message: Message) -> str:
    """The message without any summary that was merged into it. Empty for a summary that stands alone."""
    summary = summary_in(message)
    if summary is None:
        return _without_replay_note(message.text) if message.role == "user" else message.text
    return summary.trailer if summary.carrier is None else summary.carrier


def is_synthetic(message: Message) -> bool:
    """Whether it is a user row that Hermes wrote itself, such as the task list or a nudge to go on."""
    return message.role == "user" and own_text(message).lstrip().startswith(_SYNTHETIC_USER)


def is_added_by_compaction(message: Message) -> bool:
    return message.role == "user" and message.text.startswith(_ADDED_BY_COMPACTION)


def holds_a_new_pass(before: Sequence[Message], copies: Sequence[Message]) -> bool:
    """Whether the plugin's pruning pass has just shortened one of these results."""
    earlier = {row.text for row in before if row.role == "tool"}
    return any(row.role == "tool" and PASS_MARK in row.text and row.text not in earlier for row in copies)


def is_from_user(message: Message) -> bool:
    """Whether a person wrote this, or at least its `own_text`."""
    return message.role == "user" and bool(message.images or own_text(message).strip()) and not is_synthetic(message)


def sent_mid_turn(message: Message) -> str:
    """What the user sent while a tool ran. Hermes 0.19 puts it at the very end of that tool's result."""
    if message.role != "tool" or not message.text.endswith(_MID_TURN_END):
        return ""
    sent = message.text.split(_MID_TURN_OPENING)[1:]
    return "\n".join(part.partition("\n")[2].removesuffix(_MID_TURN_END) for part in sent)


def is_trimmed_result(text: str) -> bool:
    """Whether a tool result has been replaced by a note about it."""
    if text.startswith(_TRIMMED_OPENINGS) or any(note in text for note in _TRIMMED_NOTES):
        return True
    return len(text) <= _LONGEST_ONE_LINER and _ONE_LINER.match(text) is not None


def has_cut_arguments(arguments: str) -> bool:
    return any(note in arguments for note in _CUT_ARGUMENTS)


def without_placeholders(text: str) -> str:
    """Drop the notes that stand where an image or an unanswered tool call was."""
    return "" if text == _REMOVED_CALL else _IMAGE_NOTE.sub("", text)


def pictures_in(message: Message) -> int:
    """How many images it has or had.

    Hermes saves a note in place of each image, yet a compaction's copy holds the image itself.
    """
    return message.images + message.text.count(_UNSAVED_IMAGE)
