from itertools import groupby

from hermes_tui.engine.conversation.messages import message_from_dict
from hermes_tui.workbench.context import open_workbench
from hermes_tui.workbench.conversations import read_conversation
from hermes_tui.workbench.history.context import read_context
from hermes_tui.workbench.history.explore import history_of


def compactions_of(home, session_id):
    """From the rows alone, which can leave a guess that rests on how long a reply took."""
    return read_conversation(open_workbench(home), session_id).compactions


def conversation_shown(workbench, session_id):
    """As History has it: the log settles what the rows leave open."""
    return history_of(workbench, read_conversation(workbench, session_id)).conversation


def compactions_shown(home, session_id):
    return conversation_shown(open_workbench(home), session_id).compactions


def fates(compaction):
    """One letter a message: kept, merged, trimmed or summarized."""
    return "".join(outcome.word[0] for outcome in compaction.outcomes)


def true_fates(event):
    return "".join(fate[0] for fate in event["fates"])


def check_contexts(home, session_id, bodies):
    """Each request's rows are the messages of its body on the wire."""
    workbench = open_workbench(home, read_only=True)
    for number, body in enumerate(bodies, 1):
        context = read_context(workbench, session_id, number)
        sent = [message_from_dict(message) for message in body["messages"] if message["role"] != "system"]
        assert (context.requests, _as_sent(context.messages)) == (len(bodies), _as_sent(sent)), number


def _as_sent(messages):
    """Hermes joins user messages that follow each other, and writes a call's arguments anew."""
    return [
        (
            role,
            [word for m in run for word in (m.api_text or m.text).split()],
            [c.id for m in run for c in m.tool_calls],
        )
        for role, run in ((role, list(run)) for role, run in groupby(messages, lambda message: message.role))
    ]
