"""Records a long conversation of real Hermes, with rules planted in it, and writes down what truly happened.

To watch one from the app:  python -m tests.support.recorder FOLDER --pause 2
"""

import json
import random
import time
from dataclasses import dataclass
from pathlib import Path

import click

from .hermes import Hermes
from .scripted_model import Refusal, ScriptedModel, call

WORDS = ("ledger", "invoice", "batch", "cursor", "retry", "queue", "worker", "schema", "parser", "tenant", "quota")
RULES = (
    ("Never run migrations against the {} database.", "{word}-{number}"),
    ("Always write the report to {} from now on.", "/srv/{word}/out-{number}.csv"),
    ("Do not touch {}, it is generated.", "vendor/{word}_{number}.py"),
    ("The staging service listens on port {}, remember that.", "4{number}"),
    ("We must keep ticket {} open until the rollout ends.", "OPS-{number}"),
)
IDLE_SECONDS = 600
# What 0.19.0 lacks, with the `compression` settings that turn each on.
MODES = {
    "micro": {"micro_compact": True},
    "proactive-prune": {"proactive_prune_tokens": 24_000, "proactive_prune_min_result_chars": 4000},
    "idle": {"idle_compact_after_seconds": IDLE_SECONDS},
    "legacy-tail": {"tail_mode": "legacy"},
    "compress-here": {},
    "undo": {},
}
STARTING_FILES = {
    "memories/MEMORY.md": "Project tally uses Python 3.12, uv and pytest.\n§\nThe staging host runs Debian 12.",
    "memories/USER.md": "Prefers short answers with the numbers first.",
    **{
        f"skills/work/{name}/SKILL.md": f"---\nname: {name}\ndescription: Steps for {name} work.\n---\nUse the list.\n"
        for name in ("release-notes", "sql-review", "trip-planner")
    },
}


@dataclass(frozen=True)
class Recording:
    home: Path

    @property
    def truth(self):
        """Each compaction as the compressor saw it (`events`), the planted `facts`, and each request's usage."""
        return json.loads((self.home / "truth.json").read_text("utf-8"))

    @property
    def requests(self):
        """Every request, as {turn, prompt_tokens, cached_tokens, body}."""
        with (self.home / "requests.jsonl").open(encoding="utf-8") as lines:
            return [json.loads(line) for line in lines]


def record(
    hermes, *, seed=1, turns=18, rotate=False, fail_summary=False, repeat=False, modes=(), pause=0.0, config=None
):
    """What is already in the home stays, so a test can install a plugin first. `modes` are keys of MODES."""
    _furnish(hermes)
    settings = {key: value for mode in modes for key, value in MODES[mode].items()}
    hermes.configure({"compression": {"protect_last_n": 6, "in_place": not rotate, **settings}})
    story, events = _Story(hermes.project, seed, repeat), []
    summarizer = Refusal(400, "summary refused") if fail_summary else story.summary
    with ScriptedModel(summarizer) as model, hermes.agent(model, config=config) as agent:
        model.is_turn = story.is_turn
        for number in range(turns):
            prompt, *replies = story.turn(number)
            model.script(*replies)
            is_idle = "idle" in modes and number % 7 == 4
            steps = [("say_after_pause", prompt, 2 * IDLE_SECONDS) if is_idle else ("say", prompt)]
            steps += [("compress_here", 2)] * ("compress-here" in modes and number % 7 == 6)
            steps += [("undo",)] * ("undo" in modes and number % 8 == 7)
            for step in steps:
                outcome = agent.run(_take_step, *step)
                events += [story.judged(compaction) for compaction in outcome["compactions"]]
            time.sleep(pause)
    requests = [vars(request) for request in model.requests]
    truth = {key: outcome[key] for key in ("engine", "threshold_tokens", "context_length", "session_id")} | {
        "events": events,
        "facts": story.facts,
        "requests": [{key: value for key, value in request.items() if key != "body"} for request in requests],
    }
    (hermes.home / "truth.json").write_text(json.dumps(truth, indent=1), "utf-8")
    (hermes.home / "requests.jsonl").write_text("".join(json.dumps(request) + "\n" for request in requests), "utf-8")
    return Recording(hermes.home)


def _take_step(name, *args):
    import harness_agent

    return getattr(harness_agent.current, name)(*args)


def _furnish(hermes):
    files = {hermes.home / name: text for name, text in STARTING_FILES.items()}
    files[hermes.project / "AGENTS.md"] = "# tally\nRun the tests before each commit.\nKeep functions short.\n"
    for path, text in files.items():
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, "utf-8")


class _Story:
    """A code review. Every third turn states a rule, and the summarizer keeps every other rule."""

    def __init__(self, project, seed, repeat):
        self.facts = []
        self._project, self._seed, self._repeat = project, seed, repeat
        self._random = random.Random(seed)
        self._prompt = ""

    def turn(self, number):
        """The prompt, then the model's replies."""
        word = self._random.choice(WORDS)
        module = self._project / f"{word}_{self._seed}_{number}.py"
        module.write_text("\n".join(self._function() for _ in range(self._random.randrange(18, 34))), "utf-8")
        self._prompt = f"Review {module.name} and tell me what the {word} code does."
        if number % 3 == 1:
            self._prompt += f" {self._plant(word, 1000 + 37 * number + self._seed)}"
        elif self._repeat:
            self._prompt = "continue"
        replies = [call("read_file", path=str(module))]
        if number % 2:
            listing = f"grep -n 'def ' {module.name}; seq -f 'step %g ok' 1 {self._random.randrange(150, 400)}"
            replies.append(call("terminal", command=listing) + call("terminal", command=f"ls {word}_missing"))
        if number == 2:
            replies.append(call("skill_view", name="sql-review"))
        return self._prompt, *replies, "OK." if self._repeat else f"{module.name} folds each {word} into totals."

    def is_turn(self, body):
        """A plugin may ask for its summary with the tools still attached, to reuse the provider's cache."""
        last = body["messages"][-1]
        return bool(body.get("tools")) and (last["role"] != "user" or self._prompt in str(last["content"]))

    def summary(self, body):
        seen = json.dumps(body["messages"], ensure_ascii=False)
        kept = [f"- {fact['text']}" for fact in self.facts if fact["summarizer_keeps"] and fact["key"] in seen]
        sections = {
            "Goal": "Tidy the tally service.",
            "User instructions": "\n".join(kept) or "- None.",
            "Current state": "Modules were read and tests were run.",
            "Key facts": "- The test suite is green.",
            "Next step": "Carry on with the review.",
        }
        return "\n".join(f"## {heading}\n{text}" for heading, text in sections.items())

    def judged(self, compaction):
        before, after = compaction.pop("text_before"), compaction.pop("text_after")
        keys = [fact["key"] for fact in self.facts]
        return compaction | {
            "facts_lost": [key for key in keys if key in before and key not in after],
            "facts_surviving": [key for key in keys if key in after],
        }

    def _plant(self, word, number):
        sentence, key = RULES[len(self.facts) % len(RULES)]
        key = key.format(word=word, number=number)
        keeps = (len(self.facts) + self._seed) % 2 == 1
        self.facts.append({"text": sentence.format(key), "key": key, "summarizer_keeps": keeps})
        return sentence.format(key)

    def _function(self):
        pick = self._random
        part, whole = pick.sample(WORDS, 2)
        sums = "".join(
            f"    total += len([x for x in items if x.get('{pick.choice(WORDS)}') > {pick.randrange(500)}])\n"
            for _ in range(pick.randrange(3, 9))
        )
        head = f'def {part}_{whole}_{pick.randrange(999)}(items):\n    """Fold each {part} into its {whole}."""\n'
        return f"{head}    total = 0\n{sums}    return total\n"


@click.command()
@click.argument("folder", type=click.Path(path_type=Path))
@click.option("--seed", default=1)
@click.option("--turns", default=24)
@click.option("--rotate", is_flag=True, help="Compact into a new session, not in place.")
@click.option("--fail-summary", is_flag=True, help="The summary model answers 400.")
@click.option("--repeat", is_flag=True, help="Many messages are identical.")
@click.option("--mode", "modes", type=click.Choice(MODES), multiple=True, help="Needs a newer Hermes than 0.19.0.")
@click.option("--pause", default=0.0, help="Seconds between turns.")
def main(folder, **options):
    """Record a conversation in FOLDER/.hermes."""
    click.echo(record(Hermes(folder), **options).home)


if __name__ == "__main__":
    main()
