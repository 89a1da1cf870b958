from hermes_tui.engine.conversation.logs.parser import parse_log
from hermes_tui.engine.conversation.messages import Message
from hermes_tui.engine.conversation.model import Compaction, Conversation, Fate, MessageOutcome
from hermes_tui.engine.conversation.sessions import Session
from hermes_tui.engine.doctor.history import compaction_loop

DONE = "2026-01-05 10:00:00,000 INFO agent.conversation_compression: context compression done: session=s messages=2->2"


def test_passes_in_a_row_are_no_loop():
    events = list(parse_log(f"{DONE} rough_tokens=~9 awaiting_real_usage=true\n" * 3))
    row, session = Message("tool", "short"), Session(id="s", platform="cli", parent_id=None, started_at=0.0)
    swept = Compaction("c1", 1, "s", "s", 0.0, (MessageOutcome(row, Fate.TRIMMED, row),) * 2, (row, row), None, None)

    def findings(*compactions):
        return [finding.id for finding in compaction_loop(Conversation((session,), (), compactions, ()), events, 0)]

    assert findings() == ["compaction-loop:s"]
    assert findings(swept, swept, swept) == []
