"""Several conversations in one Hermes process, as a gateway holds them."""

import json

from tests.support.hermes import Agent
from tests.support.plugin import compress, prose


def open_chat(process, model, /, name="chat", platform="cli", **options):
    """Opens a conversation and makes it the current one."""
    process.run(_open, name, model.url, platform, options)
    return Agent(process, model)


def switch_to(name):
    import harness_agent

    harness_agent.current = harness_agent.chats[name]
    return harness_agent.current.agent.session_id


def _open(name, url, platform, options):
    import harness_agent

    harness_agent.current = harness_agent.Conversation(url, platform, options)
    vars(harness_agent).setdefault("chats", {})[name] = harness_agent.current


def work_then_compress(chat, *prompts, turns=4):
    """These prompts, enough work after them to push them out of the tail, and /compress."""
    for prompt in [*prompts, *["Carry on."] * turns]:
        chat.say(prompt, prose(20_500))
    return chat.run(compress)


def text_sent(request):
    return "\n".join(str(message.get("content")) for message in request.body["messages"])


def tool_reply(outcome):
    return json.loads(next(m for m in reversed(outcome["messages"]) if m["role"] == "tool")["content"])
