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
        self.store = store = SessionDB()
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
        self._watch_passes(self.agent.context_compressor)

    def say(self, prompt):
        outcome = self.agent.run_conversation(prompt, conversation_history=self.history)
        self.history = outcome["messages"]
        return self._report(outcome.get("final_response"))

    def say_after_pause(self, prompt, seconds):
        """Hermes stamps its activity clock as a turn starts, before it measures the pause, so we withhold that."""
        touch = self.agent._touch_activity
        self.agent._touch_activity = lambda what, *args, **kwargs: (
            what == "starting new turn" or touch(what, *args, **kwargs)
        )
        self.agent._last_activity_ts = time.time() - seconds
        try:
            return self.say(prompt)
        finally:
            del self.agent._touch_activity

    def compress_here(self, turns):
        """`/compress here`. The compressor never sees the turns that are held back."""
        from agent.conversation_compression import finalize_context_engine_compression_notification
        from agent.conversation_compression_manual import compress_now, parse_compress_args

        count = len(self.history)
        self.history = list(compress_now(self.agent, self.history, parse_compress_args(f"here {turns}")).after_messages)
        finalize_context_engine_compression_notification(self.agent, committed=True)
        for event in self.compactions:
            event["fates"] += ["kept"] * (count - len(event["fates"]))
            event.update(manual=True, messages_before=count, messages_after=len(self.history))
            event["text_after"] = as_text(self.history)
        return self._report(None)

    def undo(self):
        self.history = list(self.store.rewind_user_turn(self.agent.session_id, -1, warm_history=self.history).prefix)
        self.agent._session_messages, self.agent._last_flushed_db_idx = self.history, len(self.history)
        return self._report(None)

    def _report(self, reply):
        compactions, self.compactions = self.compactions, []
        engine = self.agent.context_compressor
        return {
            "reply": reply,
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
            fates = [fate(message, survivors.get(position)) for position, message in enumerate(before)]
            if "summarized" in fates:
                self._note("summary", before, after, fates)
            return after

        engine.compress = watched

    def _watch_passes(self, engine):
        """Micro-compaction and proactive pruning, where this Hermes has them."""
        micro, prune = getattr(engine, "_micro_compact", None), getattr(engine, "prune_tool_results_only", None)

        def watched_micro(messages, *args, **kwargs):
            held, before = list(messages), copy.deepcopy(messages)
            after = micro(messages, *args, **kwargs)
            fates = [micro_fate(old, live, after) for old, live in zip(before, held, strict=True)]
            if set(fates) != {"kept"}:
                self._note("micro", before, after, fates)
            return after

        def watched_prune(messages, *args, **kwargs):
            before = copy.deepcopy(messages)
            after, count = prune(messages, *args, **kwargs)
            if count:
                self._note("prune", before, after, [fate(old, new) for old, new in zip(before, after, strict=True)])
            return after, count

        if micro and getattr(engine, "_micro_compact_enabled", False):
            engine._micro_compact = watched_micro
        if prune and getattr(engine, "proactive_prune_tokens", 0):
            engine.prune_tool_results_only = watched_prune

    def _note(self, kind, before, after, fates):
        fates = [each for each, message in zip(fates, before, strict=True) if message["role"] != "system"]
        self.compactions.append(
            {
                "kind": kind,
                "session_id": self.agent.session_id,
                "time": time.time(),
                "messages_before": len(fates),
                "messages_after": sum(message["role"] != "system" for message in after),
                "fates": fates,
                "text_before": as_text(before),
                "text_after": as_text(after),
            }
        )


def as_text(messages):
    return json.dumps(messages, ensure_ascii=False, default=str)


def micro_fate(original, live, after):
    """A pass keeps the very objects that it was given, and joins a request onto the one before it."""
    if any(live is message for message in after) and live.get("content") == original.get("content"):
        return "kept"
    requests = (str(message.get("content")) for message in after if message["role"] == "user")
    is_joined = original["role"] == "user" and any(str(original["content"]) in text for text in requests)
    return "merged" if is_joined else "summarized"


def fate(original, survivor):
    if survivor is None:
        return "summarized"
    unchanged = all(original.get(key) == survivor.get(key) for key in ("content", "tool_calls"))
    holds_the_summary = "[CONTEXT COMPACTION" in str(survivor.get("content"))
    return "kept" if unchanged or holds_the_summary else "trimmed"
