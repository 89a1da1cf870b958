from hermes_tui.plugin.conversations import MOST_CONVERSATIONS, Conversations


def test_a_quiet_conversation_is_forgotten_unless_its_agent_still_holds_it():
    conversations = Conversations()
    held = conversations.get("held")
    conversations.get("quiet").state(list).append("something")
    for number in range(MOST_CONVERSATIONS):
        conversations.get(str(number))
    assert conversations.get("held") is held
    assert conversations.get("quiet").state(list) == []


def test_both_ids_lead_to_a_rotated_conversation():
    conversations = Conversations()
    conversation = conversations.get("old")
    conversations.rotate(conversation, "new")
    assert conversations.get("old") is conversations.get("new") is conversation
    assert conversation.session_id == "new"
