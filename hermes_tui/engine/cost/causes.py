"""The causes of spend, and the tasks, with their names."""

from .usage import MAIN, REVIEW, SUMMARY

FIXED, ARGUMENTS, TALK, REPLIES, COLD, BREAKS = "fixed", "arguments", "talk", "replies", "cold_cache", "cache_breaks"
REVIEWS, SUMMARIES, OTHER_TASKS, UNSPLIT = "reviews", "summaries", "other_tasks", "unsplit"
RECALLED = "recalled"
RESULTS = "results"
"""The results of all tools. Each tool's are a cause of their own."""
_RESULTS = f"{RESULTS}:"

_CAUSES = {
    RESULTS: ("tool results", "What tools returned, sent again with every later request until a compaction."),
    FIXED: ("fixed prompt", "The system prompt and the tools' schemas, sent with every request. Prompt can cut them."),
    ARGUMENTS: ("call arguments", "Commands, patches and written files, sent again with every later request."),
    TALK: ("talk", "Your messages and the model's earlier answers, with any reasoning and images that are sent again."),
    RECALLED: ("recalled text", "What a memory provider, a plugin or Hermes added to your messages, sent with them."),
    REPLIES: ("replies", "The model's output, reasoning and tool calls included."),
    COLD: ("cache gone cold", "What was paid over the cached price after a pause of more than five minutes."),
    BREAKS: (
        "cache breaks",
        "What was paid over the cached price after a compaction or a pruning pass, or for no known reason.",
    ),
    REVIEWS: ("background review", "Hermes reads the conversation again after some turns, to save memory and skills."),
    SUMMARIES: ("summaries", "Writing each compaction's summary, and sending it with later requests."),
    OTHER_TASKS: ("other tasks", "Titles, images, approvals and Hermes' other small calls."),
    UNSPLIT: ("not split", "Spend whose messages have not been read yet, or are no longer stored."),
}
_TASKS = {MAIN: "conversation", REVIEW: "background review", SUMMARY: "summaries", "title_generation": "titles"}


def results_of(tool: str) -> str:
    return _RESULTS + tool


def tool_of(cause: str) -> str | None:
    return cause.removeprefix(_RESULTS) if cause.startswith(_RESULTS) else None


def family_of(cause: str) -> str:
    return RESULTS if cause.startswith(_RESULTS) else cause


def is_within(cause: str, asked: str) -> bool:
    """Whether a cause is the one asked for, or of its family. To ask for none is to ask for all."""
    return not asked or asked in {cause, family_of(cause)}


def cause_of_task(task: str) -> str:
    return {MAIN: UNSPLIT, REVIEW: REVIEWS, SUMMARY: SUMMARIES}.get(task, OTHER_TASKS)


def cause_label(cause: str) -> str:
    return _CAUSES[cause][0] if cause in _CAUSES else f"{tool_of(cause)} results"


def about_cause(cause: str) -> str:
    carried = f"What {tool_of(cause)} returned, sent again with every later request until a compaction."
    return _CAUSES[cause][1] if cause in _CAUSES else carried


def task_label(task: str) -> str:
    return _TASKS.get(task, task.replace("_", " "))
