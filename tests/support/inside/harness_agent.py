"""Runs on Hermes' interpreter: a real agent, and a watch on what its compressor does."""

import copy
import functools
import inspect
import json
import ssl
import time

# Hermes reads the whole certificate bundle three times a turn, which is most of what a scripted turn costs.
ssl.create_default_context = functools.cache(ssl.create_default_context)

current = None
"""The conversation that this process holds."""


class Conversation:
    def __init__(self, url, platform, options):
        from hermes_cli.config import load_config
        from hermes_cli.plugins import discover_plugins
        from hermes_cli.tools_config import _get_platform_tools
        from hermes_state import SessionDB
        from run_agent import AIAgent

        discover_plugins()
        store = SessionDB()
        defaults = {
            "model": "scripted",
            "provider": "custom",
            "base_url": url,
            "api_key": "local",
            "quiet_mode": True,
            "platform": platform,
            "session_db": store,
            "enabled_toolsets": sorted(_get_platform_tools(load_config(), platform)),
        }
        self.agent = AIAgent(**defaults | options)
        self.history = store.get_messages_as_conversation(options["session_id"]) if "session_id" in options else []
        self.compactions = []
        if type(self.agent.context_compressor).__name__ == "ContextCompressor":
            self._watch(self.agent.context_compressor)

    def say(self, prompt):
        outcome = self.agent.run_conversation(prompt, conversation_history=self.history)
        self.history = outcome["messages"]
        compactions, self.compactions = self.compactions, []
        engine = self.agent.context_compressor
        return {
            "reply": outcome.get("final_response"),
            "messages": self.history,
            "compactions": compactions,
            "session_id": self.agent.session_id,
            "engine": getattr(engine, "name", "compressor"),
            "threshold_tokens": engine.threshold_tokens,
            "context_length": engine.context_length,
        }

    def _watch(self, engine):
        compress = engine.compress
        accepted = inspect.signature(compress).parameters

        def watched(messages, *args, **kwargs):
            before = copy.deepcopy(messages)
            for position, message in enumerate(messages):
                message["_position"] = position
            after = compress(messages, *args, **{name: kwargs[name] for name in kwargs if name in accepted})
            survivors = {message["_position"]: message for message in after if "_position" in message}
            for message in [*messages, *after]:
                message.pop("_position", None)
            self._note(before, after, survivors)
            return after

        engine.compress = watched

    def _note(self, before, after, survivors):
        fates = [fate(message, survivors.get(i)) for i, message in enumerate(before) if message["role"] != "system"]
        if "summarized" in fates:
            self.compactions.append(
                {
                    "session_id": self.agent.session_id,
                    "time": time.time(),
                    "messages_before": len(fates),
                    "messages_after": sum(message["role"] != "system" for message in after),
                    "fates": fates,
                    "text_before": json.dumps(before, ensure_ascii=False),
                    "text_after": json.dumps(after, ensure_ascii=False),
                }
            )


def fate(original, survivor):
    if survivor is None:
        return "summarized"
    unchanged = all(original.get(key) == survivor.get(key) for key in ("content", "tool_calls"))
    holds_the_summary = "[CONTEXT COMPACTION" in str(survivor.get("content"))
    return "kept" if unchanged or holds_the_summary else "trimmed"
