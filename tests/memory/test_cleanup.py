"""Cleaning by clause, making room and clearing the queue, through the pane and the commands."""

import json
import threading

import pytest
from textual import events
from textual.widgets import TextArea

from hermes_tui.engine.errors import RefusedError
from hermes_tui.engine.live.alerts import alert_id
from hermes_tui.engine.memory.health import Backlog, MemoryCall, memory_troubles
from tests.support.scripted_model import call
from tests.support.ui import make_app, press, screen_text, settle, wait_until

from .support import FACTS, SECRET, MemoryHome, add, batch, file_of, patch, remove
from .test_pane import opened, said

DENSE = (
    "Project kiln: Python 3.12, uv; ruff before each commit; DB is Postgres 15 on port 5433.",
    "kiln DB upgraded to Postgres 16, now on port 5432; old 5433 cluster removed.",
    "Laptop runs Fedora 41 with GNOME; the shell is fish.",
    "Laptop upgraded to Fedora 43.",
)
CLEAN = ("Project kiln: Python 3.12, uv; ruff before each commit.", DENSE[1], "Laptop runs GNOME; the shell is fish.")
PROCEDURE = (
    "Glaze workflow: sieve the batch at 80 mesh first, then rest it overnight; check the gravity with the flask; "
    "log each result in the blue book."
)


@pytest.fixture
def full(tmp_path):
    return MemoryHome(tmp_path / "home", PROCEDURE, *FACTS, memory_char_limit=200)


@pytest.fixture
def queued(home):
    def rewording(text):
        return {"target": "memory", "operations": [{**remove("kiln"), "matched_entry": FACTS[0]}, add(text)]}

    home.pend("a1", rewording("The kiln is fired on Mondays."))
    home.pend("a2", {"target": "memory", **patch("40", "50"), "matched_entry": FACTS[2]})
    home.pend("a3", rewording("Firing day is Monday."))
    home.pend("a4", {"target": "memory", **add(FACTS[1])})
    home.pend("a5", {"target": "memory", **remove("Gone"), "matched_entry": "Gone long ago."})
    return home


def waiting(home):
    return sorted(path.stem for path in home.path.glob("pending/memory/*.json"))


async def test_d_takes_only_the_flagged_part_and_one_d_too_many_takes_nothing(home):
    home.put(*DENSE)
    async with opened(home) as pilot:
        await pilot.press("d", "d", "d", "d", "w")
        await wait_until(pilot, "• DB is Postgres 15 on port 5433")
        await press(pilot, "enter")
    assert home.entries() == (*CLEAN, DENSE[3])


async def test_x_drops_the_whole_entry_and_the_review_names_its_facts(home):
    home.put(*DENSE)
    async with opened(home) as pilot:
        await press(pilot, "X", "w")
        assert "3 facts leave both stores" in screen_text(pilot.app)
        assert "• ruff before each commit" in screen_text(pilot.app)


def test_show_gives_each_span_masked_and_drop_can_take_just_those(home, memory):
    home.put(*DENSE, f"Shelf sensor: channel 4, token {SECRET}; reads high.")
    shown = memory("show", "--json")
    flagged = [entry for entry in shown.json["memory"]["entries"] if entry["flags"]]
    spans = [entry["flags"][0]["span"] for entry in flagged]
    assert spans == ["DB is Postgres 15 on port 5433", "Fedora 41 with", "token ********"]
    dropped = memory("drop", "--flagged", *(entry["id"] for entry in flagged), "--json")
    assert home.entries() == (*CLEAN, DENSE[3], "Shelf sensor: channel 4; reads high.")
    assert SECRET[8:] not in shown.out + dropped.out and shown.json["memory"]["room"] == []


async def test_one_fact_is_moved_merged_or_split_off(home):
    home.put("Studio: opens at nine; no dogs; bins go out on Monday; lights off at ten.", FACTS[0])
    async with opened(home) as pilot:
        await press(pilot, "l", "greater_than_sign", "l", "m", "enter", "l", "S", "w")
        assert "both stores" not in screen_text(pilot.app)
        await press(pilot, "enter")
    assert home.entries() == (
        "Studio: lights off at ten.",
        "Studio: bins go out on Monday.",
        f"{FACTS[0]} Studio: no dogs.",
    )
    assert home.entries("USER.md")[-1] == "Studio: opens at nine."


async def test_a_procedure_moves_to_a_skill_and_one_undo_takes_it_all_back(full):
    skill = full.path / "skills/glaze-workflow/SKILL.md"
    async with opened(full) as pilot:
        await pilot.press("plus", "enter", "w")
        await wait_until(pilot, "+name: glaze-workflow")
        await press(pilot, "enter")
        assert full.entries() == FACTS and PROCEDURE in skill.read_text()
    async with opened(full) as pilot:
        await press(pilot, "u", "enter")
    assert full.entries() == (PROCEDURE, *FACTS) and not skill.parent.exists()


async def test_a_project_s_fact_moves_to_its_rules_file(full, tmp_path):
    (project := tmp_path / "pots").mkdir()
    (project / "CLAUDE.md").write_text("# Pots\n")
    full.put(fact := f"Site ({project}): build with make; no inline styles.", *FACTS)
    async with opened(full) as pilot:
        await press(pilot, "plus", "enter", "w", "enter")
    assert full.entries() == FACTS and (project / "CLAUDE.md").read_text() == f"# Pots\n\n- {fact}\n"


async def test_a_higher_limit_is_staged_written_and_undone(full):
    config = full.path / "config.yaml"
    before = config.read_bytes()
    async with opened(full) as pilot:
        await press(pilot, "plus", "G")
        assert "more tokens in every request" in screen_text(pilot.app)
        await press(pilot, "enter")
        assert "/ 400" in screen_text(pilot.app) and config.read_bytes() == before
        await press(pilot, "w", "enter")
        assert "memory_char_limit: 400" in config.read_text() and not pilot.app.pane.unsaved
        await press(pilot, "u", "enter")
    assert config.read_bytes() == before


def test_a_store_over_its_limit_has_ways_out_in_show_and_doctor(full, run):
    room = run("--home", full.path, "memory", "show", "--json").json["memory"]["room"]
    assert {way["kind"] for way in room} >= {"skill", "other_store", "shorten_by_clause", "raise_limit"}
    assert all(way["chars_freed"] > 0 for way in room)
    report = run("--home", full.path, "doctor", "--no-probe").out
    assert "over its limit" in report and "memory.memory_char_limit" in report


def test_a_full_store_is_a_trouble_only_while_writes_are_refused():
    def kinds(*errors, chars=95):
        calls = [MemoryCall(time, error) for time, error in enumerate(errors)]
        return [each.kind for each in memory_troubles([file_of("x" * chars, limit=100)], Backlog(), calls, 9)]

    refusal = "Memory at 95/100 chars. Adding this entry (20 chars) would exceed the limit."
    assert (kinds(), kinds(refusal), kinds(refusal, None), kinds(refusal, chars=40)) == ([], ["refused"], [], [])
    assert kinds("No entry matched 'x'.") == [] and kinds(chars=101) == ["full"]


def test_live_and_doctor_count_the_queue(queued, run):
    queued.builder.chat("Pots").turn("Hello.")
    for command in (["doctor", "--no-probe"], ["monitor", "--once"]):
        assert "5 memory writes wait for approval, the oldest for" in run("--home", queued.path, *command).out


def test_the_list_groups_rivals_and_marks_the_dead(queued, memory):
    queued.pend("a6", {"target": "memory", **remove("Firing"), "matched_entry": "Firing day is Monday."})
    listed = [(each["state"], each["group"]) for each in memory("pending", "--json").json["pending"]]
    assert [state for state, _ in listed] == ["ready", "ready", "ready", "dead", "dead", "blocked"]
    assert [group for _, group in listed][:5] == ["a1", None, "a1", None, None]


def test_rejecting_and_applying_are_undone(queued, memory):
    everything = waiting(queued)
    assert memory("reject", "a1", "nope").code and memory("reject", "a1", "--dry-run").code == 0
    assert waiting(queued) == everything
    assert memory("reject", "a1", "--dead", "--json").json["rejected"] == ["a1", "a4", "a5"]
    assert memory("apply", "a3").code == 0 and waiting(queued) == ["a2"]
    assert memory("undo").code == memory("undo").code == 0
    assert (waiting(queued), queued.entries()) == (everything, FACTS)
    assert memory("undo").code


async def test_the_queue_takes_one_key_for_each_decision(queued):
    async with opened(queued) as pilot:
        await press(pilot, "A")
        assert "“40” → “50”" in screen_text(pilot.app) and "one of 2 for this entry" in screen_text(pilot.app)
        await pilot.press("a", "a", "a", "D")
        await settle(pilot)
        assert not waiting(queued) and "d rejects it" in said(pilot)
        assert queued.entries() == (FACTS[1], "Shelves hold 50 kg at most.", "The kiln is fired on Mondays.")
        await press(pilot, "u")
        await wait_until(pilot, "3 dead")
    assert waiting(queued) == ["a3", "a4", "a5"]


async def test_a_opens_the_queue_from_another_pane_and_clearing_it_raises_no_alert(queued):
    app = make_app(queued.path, now=queued.builder.now)
    async with app.run_test(size=(120, 36)) as pilot:
        await wait_until(pilot, "5 memory writes wait")
        await pilot.press("A", "D")
        await wait_until(pilot, "3 writes wait for approval")
        await wait_until(pilot, lambda: app._panes["Live"]._announced == {alert_id("memory_pending", "", 3)})
        assert waiting(queued) == ["a1", "a2", "a3"] and not said(pilot)


def test_a_dead_write_is_listed_with_what_it_meant_to_do(queued, memory):
    assert "- Gone long ago." in memory("pending").out


async def test_the_rivals_of_an_approval_that_fails_are_not_rejected(queued, monkeypatch):
    go_on = threading.Event()

    def refuse(workbench, write):
        go_on.wait(60)
        raise RefusedError("MEMORY.md has changed.")

    monkeypatch.setattr("hermes_tui.ui.memory.queue.approve", refuse)
    everything = waiting(queued)
    async with opened(queued) as pilot:
        await press(pilot, "A")
        await pilot.press("a", "D")
        await wait_until(pilot, "writing 2…")
        go_on.set()
        await wait_until(pilot, "5 writes wait for approval · 2 dead ─")
    assert waiting(queued) == everything


async def test_read_only_decides_nothing(queued):
    before = queued.snapshot()
    async with opened(queued, read_only=True) as pilot:
        await press(pilot, "A", "a", "D")
        await wait_until(pilot, "5 writes wait")
    assert queued.snapshot() == before


async def test_a_paste_with_carriage_returns_is_read_as_lines_and_its_near_miss_is_quoted(home):
    home.put("Review of PR #212 is with Ana.", *FACTS)
    async with opened(home) as pilot:
        pilot.app.post_message(events.Paste("operations:\r  - action: remove\r    old_text: PR 212\r"))
        await wait_until(pilot, "selected by “Review of PR”")
        assert "⟦" not in pilot.app.screen.query_one(TextArea).text


def test_a_patch_is_offered_the_span_with_its_punctuation(home, memory):
    home.put("Review of PR #212 is with Ana.")
    checked = memory("check", "-", "--json", stdin=batch(patch("PR 212", "PR #213")))
    assert checked.json["operations"][0]["matches"][0]["suggestion"] == "PR #212"


async def test_slash_filters_the_entries_and_offers_the_messages_when_none_has_it(home):
    async with opened(home) as pilot:
        await press(pilot, "slash", *"glaze", "enter")
        assert [row.slot.text for row in pilot.app.pane.entries.rows] == [FACTS[1]]
        await press(pilot, "escape")
        assert len(pilot.app.pane.entries.rows) == 4
        await press(pilot, "slash", *"zebra")
        assert "Enter searches every message" in screen_text(pilot.app)
        await press(pilot, "enter")
        assert "Search every message" in screen_text(pilot.app)


async def test_hermes_loads_a_cleaned_store_its_new_skill_and_the_queue(hermes, tmp_path):
    def loaded(home):
        import os

        os.environ["HERMES_HOME"] = home
        from agent.prompt_builder import build_skills_system_prompt
        from tools.memory_tool import MemoryStore
        from tools.write_approval import list_pending

        store = MemoryStore()
        store.load_from_disk()
        pending = [record["id"] for record in list_pending("memory")]
        return list(store.memory_entries), build_skills_system_prompt(), pending, store.add("memory", "One more.")

    home = MemoryHome(tmp_path / "cleaned", *DENSE, PROCEDURE)
    home.pend("a1", {"target": "user", **add("Prefers tea.")})
    home.pend("a2", {"target": "user", **add("Prefers coffee.")})
    async with opened(home) as pilot:
        for keys in (["d", "d"], ["plus", "enter"], ["w", "enter"], ["A", "d"], ["d"], ["u"]):
            await press(pilot, *keys)
    entries, skills, pending, added = hermes.run(loaded, str(home.path))
    assert (tuple(entries), pending) == ((*CLEAN, DENSE[3]), ["a2"])
    assert "glaze-workflow: Glaze workflow" in skills and added["success"], json.dumps(added)


def test_doctor_and_live_tell_of_a_write_that_hermes_refused(hermes, model, run):
    (hermes.home / "memories").mkdir(exist_ok=True)
    (hermes.home / "memories/MEMORY.md").write_text(
        "\n§\n".join(f"Shelf {n} holds {'jars ' * 39}lids." for n in range(10))
    )
    with hermes.agent(model) as agent:
        agent.say("Remember it.", call("memory", target="memory", **add("The kiln " * 20)), "There is no room.")
    for command in (["doctor", "--no-probe"], ["monitor", "--once"]):
        assert "refused the agent's last write to MEMORY.md" in run("--home", hermes.home, *command).out
