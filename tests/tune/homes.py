"""Homes with conversations that are long enough to tune."""

import json

from tests.support.builders import HomeBuilder
from tests.support.plugin import prose

CLAUDE = {"model": "anthropic/claude-sonnet-4.5", "provider": "openrouter", "base_url": "https://openrouter.ai/api/v1"}
CONFIG = f"""\
# my settings
model:
  default: {CLAUDE["model"]}  # the good one
  provider: openrouter
  context_length: 200000
"""
SYSTEM_PROMPT = prose(40_000)


def long_chat(home, turns=45, *, pause=0, compact_at=None, priced=True, **options):
    """Each turn is two requests, and adds about 2,000 tokens."""
    setup = CLAUDE | {"window": 200_000, "trigger": compact_at or 150_000, "system_prompt": SYSTEM_PROMPT} | options
    with home.transaction():
        chat = home.chat(priced=priced, **setup)
        for turn in range(turns):
            chat.wait(pause, loses_cache=pause > 300).user(f"Read part {turn}.")
            chat.tool("read_file", json.dumps({"content": prose(10_000 + turn)}), path=f"{turn}.py")
            chat.assistant("It adds up.")
            if compact_at and chat.context_tokens >= compact_at:
                chat.compact(prose(8000), tail=20)
    return chat


def tunable(folder, schema=31, config=CONFIG, **options):
    home = HomeBuilder(folder, schema).config(config)
    long_chat(home, **options)
    return home


def with_catalogue(home):
    def listed(prompt, window=200_000):
        pricing = {"prompt": f"{prompt / 1e6:.9f}", "completion": f"{5 * prompt / 1e6:.9f}"}
        return {"context_length": window, "pricing": pricing}

    models = {
        "other/tiny": listed(0.1, window=32_000),
        "other/flash": listed(0.3),
        "anthropic/claude-haiku-4.5": listed(1),
        "claude-haiku-4.5": listed(1),
        "anthropic/claude-opus-4.5": listed(5),
    }
    return home.file("cache/openrouter_model_metadata.json", json.dumps(models))
