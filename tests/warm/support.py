"""Conversations with real Hermes that can compact warmly, several to a process."""

import json
import re
import threading
from contextlib import contextmanager

from hermes_tui.engine.compaction.warm import OPENING
from hermes_tui.engine.conversation.markers import split_summary
from hermes_tui.ledger.audits import read_audits
from tests.support.hermes import Agent, _start_agent
from tests.support.plugin import compress, install_plugin, plugin_warnings, prose
from tests.support.scripted_model import SUMMARY, ScriptedModel

LINE = re.compile(
    r"warm_compaction: path=(\S+) reason=(\S+) elapsed_s=[\d.]+ prompt_tokens=(\S+) cached_tokens=(\S+)$", re.M
)


def handoff(goal="Tidy the tally service."):
    return (
        f"## Goal\n{goal}\n\n## User instructions\nNone.\n\n## Current state\nHalf reviewed.\n\n"
        "## Key facts\nIt listens on 8042.\n\n## Next step\nReview the rest."
    )


def is_warm(body):
    return OPENING in json.dumps(body.get("messages", body.get("input"))[-1])


def summary_of(rows):
    (summary,) = filter(None, (split_summary(row["content"] or "") for row in rows))
    return summary


class WarmModel(ScriptedModel):
    """Answers a request for a handoff with `handoff`, and leaves the script alone."""

    def __init__(self):
        super().__init__()
        self.handoff = handoff()
        self.released = threading.Event()

    def answer(self, body):
        if is_warm(body):
            self._replies.appendleft(self.handoff)
        return super().answer(body)

    def stall(self, _):
        self.released.wait(60)
        return handoff()


class Bench:
    def __init__(self, hermes, model, process, ledger):
        self.hermes, self.model, self.process, self.ledger = hermes, model, process, ledger

    def agent(self, mode="chat_completions", in_place=True, **options):
        """A new agent. It takes the place of the last."""
        self.model.handoff, self.model.aside = handoff(), SUMMARY
        self.hermes.configure({"compression": {"in_place": in_place}})
        self.process.run(
            _start_agent, self.model.url, "cli", {"api_mode": mode, "enabled_toolsets": ["file"], **options}
        )
        return Agent(self.process, self.model)

    def talk(self, agent, turns=5, name="part", words=500):
        """Gives the last turn's outcome."""
        return [agent.say(f"Review {name} {n}.", f"On {name} {n}: {prose(5 * words)}") for n in range(turns)][-1]

    def compress(self, focus=None):
        return self.process.run(compress, focus)

    @property
    def lines(self):
        return LINE.findall((self.hermes.home / "logs/agent.log").read_text("utf-8"))

    @property
    def outcome(self):
        """The path and reason of the last attempt."""
        return self.lines[-1][:2]

    def audits(self):
        return sorted(read_audits(self.ledger), key=lambda audit: audit.id)

    def warm_exchange(self):
        """The last warm request, and the main request before it."""
        turns = self.model.turns
        at = max(at for at, request in enumerate(turns) if is_warm(request.body))
        return turns[at - 1], turns[at]

    @contextmanager
    def restarted(self):
        with self.hermes.process() as process:
            yield Bench(self.hermes, self.model, process, self.ledger)


@contextmanager
def warm_bench(hermes, **settings):
    ledger = install_plugin(hermes, warm=True, **settings)
    with WarmModel() as model:
        hermes.use_model(model)
        with hermes.process() as process:
            yield Bench(hermes, model, process, ledger)
    assert not plugin_warnings(hermes)


def remembered():
    import harness_agent

    return harness_agent.current.agent.context_compressor._previous_summary
