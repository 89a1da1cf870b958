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


def through_the_gateway(session_id, text, other_task=False):
    """The gateway's own hook, session store and message, in the order in which it uses them."""
    import asyncio
    from types import SimpleNamespace

    from gateway.config import GatewayConfig, Platform
    from gateway.platforms.base import MessageEvent
    from gateway.run import GatewayRunner
    from gateway.session import SessionSource, SessionStore
    from hermes_cli.plugins import get_plugin_command_handler, get_plugin_manager, invoke_hook
    from hermes_constants import get_hermes_home

    get_plugin_manager()._cli_ref = None
    store = SessionStore(get_hermes_home() / "sessions", GatewayConfig())
    source = SessionSource(platform=Platform.TELEGRAM, chat_id=session_id, user_id=session_id)
    store.get_or_create_session(source).session_id = session_id
    runner = SimpleNamespace(session_store=store)
    runner._session_key_for_source = lambda source: GatewayRunner._session_key_for_source(runner, source)
    event = MessageEvent(text=text, source=source)

    async def command():
        return get_plugin_command_handler("workbench")(event.get_command_args().strip())

    async def handle():
        invoke_hook("pre_gateway_dispatch", event=event, gateway=runner, session_store=store)
        return await (asyncio.create_task(command()) if other_task else command())

    return asyncio.run(handle())


def review_in_the_background():
    import threading

    import harness_agent

    chat = harness_agent.current
    chat.agent._spawn_background_review(messages_snapshot=list(chat.history), review_memory=True)
    for thread in threading.enumerate():
        if thread.name == "bg-review":
            thread.join()
