import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hermes_tui.engine.prompt.model import PartKind
from hermes_tui.engine.prompt.parts import system_buckets
from hermes_tui.engine.prompt.sections import split_prompt
from tests.support.shared import RECORDINGS, recorded_home

from .homes import BLOCKS, PROMPT, store_block


def texts(prompt):
    return {str(bucket): part.whole_text.rstrip("\n") for bucket, part in system_buckets(prompt).items()}


@given(st.permutations(list(BLOCKS)[1:]))
def test_any_order_gives_the_same_buckets(order):
    assert texts("\n\n".join(BLOCKS[name] for name in ["identity", *order])) == BLOCKS


@given(st.lists(st.sampled_from([*PROMPT.split("\n"), "\n", "\n\n", "\n\n\n", "\ud800", "</available_skills>"])))
def test_nothing_is_lost_or_repeated_whatever_the_text(pieces):
    prompt = "".join(pieces)
    assert "".join(section.text for section in split_prompt(prompt)) == prompt
    assert sum(len(part.whole_text) for part in system_buckets(prompt).values()) == len(prompt)


@pytest.mark.parametrize("owner", ["identity", "rules", "memory"])
@pytest.mark.parametrize("quoted", ["guidance", "skills", "environment", "profile", "other"])
def test_the_users_text_may_quote_hermes(owner, quoted):
    quoting = f"{BLOCKS[owner]}\n\n{BLOCKS[quoted]}\n\nThe end."
    if owner == "memory":
        quoting = store_block("MEMORY (your personal notes)", f"A note.\n\n{BLOCKS[quoted]}")
    blocks = BLOCKS | {owner: quoting}
    assert texts("\n\n".join(blocks.values())) == blocks


def test_a_providers_unmarked_text_is_not_charged_to_the_profile():
    found = texts(PROMPT.replace("\n\nConversation started", "\n\nRecall is on.\n\nConversation started"))
    assert found["profile"] == BLOCKS["profile"]
    assert found["other"].startswith("Recall is on.")


def test_skills_and_rules_files_are_parts_of_their_own():
    prompt = PROMPT.replace("  work:\n", "  art [names only]: ascii-art, p5js\n  work:\n    - kit:draw\n")
    buckets = system_buckets(prompt.replace("Run the tests.", "Run.\n\n## .cursor/rules/api.mdc\n\nVersion it."))
    skills = [part.name for part in buckets["skills"].children if part.kind is PartKind.SKILL]
    assert skills == ["ascii-art", "p5js", "kit:draw", "sql-review", "trip-planner"]
    assert [p.name for p in buckets["rules"].children if p.kind is PartKind.FILE] == [
        "AGENTS.md",
        ".cursor/rules/api.mdc",
    ]


@pytest.mark.parametrize("name", RECORDINGS)
def test_recordings_add_up(name, tmp_path, run):
    home = recorded_home(name, tmp_path)
    sent = json.loads((home / "wire.json").read_text())["last"]["messages"][0]["content"]
    found = texts(sent)
    assert found["rules"].endswith("Keep functions short.")
    assert found["memory"].endswith("second review.") and found["profile"].endswith("Portuguese.")
    assert found["skills"].startswith("## Skills") and found["skills"].endswith("to the task.")
    assert found["other"].startswith("Conversation started") and "\n\n" not in found["other"] + found["identity"]

    report = run("--home", home, "prompt", "--json").json
    assert sum(bucket["chars"] for bucket in report["buckets"][:8]) == len(sent)
    assert sum(bucket["tokens"] or 0 for bucket in report["buckets"]) == report["total_tokens"]
