from hermes_tui.workbench.context import open_workbench
from hermes_tui.workbench.history.conversations import read_conversation


def compactions_of(home, session_id):
    return read_conversation(open_workbench(home), session_id).compactions


def fates(compaction):
    """One letter a message: kept, merged, trimmed or summarized."""
    return "".join(outcome.word[0] for outcome in compaction.outcomes)


def true_fates(event):
    return "".join(fate[0] for fate in event["fates"])
