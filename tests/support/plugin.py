"""Puts the plugin in a harness home, without the installer's slow check through the probe."""

import random

from hermes_tui.engine.plugin_settings import PLUGIN_NAME, read_plugin_settings
from hermes_tui.hermes.home import Home
from hermes_tui.hermes.plugin_copy import PluginCopy
from hermes_tui.ledger.database import Ledger

from .hermes import is_newer_hermes
from .scripted_model import call

_WORDS = "module folds batch into totals ledger rows then each report sums daily counts from its queue"


def prose(chars):
    """Filler of this length. Newer builds cut a reply off when it repeats itself."""
    choose = random.Random(chars).choices
    return "".join(f"{' '.join(choose(_WORDS.split(), k=9))}. " for _ in range(chars // 36 + 1))[: chars - 1] + "."


def deferred(name, /, **arguments):
    """A reply that calls a tool which newer builds put behind tool search."""
    if is_newer_hermes():
        return call("tool_call", calls=[{"name": name, "arguments": arguments}])
    return call(name, **arguments)


def install_plugin(hermes, **settings):
    """install_plugin(hermes, guard=True, guard_budget_tokens=200) gives the home's ledger."""
    PluginCopy(Home(hermes.home)).write()
    plugins = {"enabled": [PLUGIN_NAME], "entries": {PLUGIN_NAME: {"settings": settings}}}
    hermes.configure({"plugins": plugins})
    without_titles(hermes)
    if read_plugin_settings({"plugins": plugins})[0].needs_engine:
        hermes.configure({"context": {"engine": PLUGIN_NAME}})
    return Ledger(hermes.home)


def without_titles(hermes):
    """Newer builds ask a model for a title, at a moment of their own choosing."""
    hermes.configure({"auxiliary": {"title_generation": {"enabled": False}}})


def plugin_warnings(hermes):
    """The plugin swallows its own faults, so a test has to look for them."""
    log = hermes.home / "logs" / "agent.log"
    text = log.read_text("utf-8") if log.exists() else ""
    return [f"hermes-tui: {record[:3000]}" for record in text.split(": hermes-tui: ")[1:]]


def compress(focus=None):
    """For `agent.run`: what /compress does. Gives the context afterwards."""
    import harness_agent

    chat = harness_agent.current
    agent = chat.agent
    chat.history, _ = agent._compress_context(chat.history, None, focus_topic=focus, force=True)
    agent._flush_messages_to_session_db(chat.history, chat.history)
    return chat.history


def slash(line, known=True):
    """For `agent.run`: a slash command, typed in the terminal or (known=False) where Hermes names no conversation."""
    from types import SimpleNamespace

    import harness_agent
    from hermes_cli.plugins import get_plugin_command_handler, get_plugin_manager

    get_plugin_manager()._cli_ref = SimpleNamespace(agent=harness_agent.current.agent) if known else None
    name, _, arguments = line.lstrip("/").partition(" ")
    handler = get_plugin_command_handler(name)
    return handler and handler(arguments)
