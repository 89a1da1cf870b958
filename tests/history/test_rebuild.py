from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hermes_tui.demo.rows import WrittenRow
from hermes_tui.engine.conversation.markers import SUMMARY_END, SUMMARY_OPENING
from hermes_tui.engine.conversation.model import Status
from hermes_tui.engine.history.export import unsaved_note
from tests.support.builders import HomeBuilder, every_schema

from .support import compactions_of, fates

QUOTE = f"{SUMMARY_OPENING} Read on:\n## Goal\nNothing.\n\n{SUMMARY_END} ---"


@every_schema
def test_every_store_format(tmp_path, schema):
    chat = HomeBuilder(tmp_path, schema).chat().filler(3).bookkeeping().compact(tail=4).filler(2).compact(tail=4)
    assert [fates(c) for c in compactions_of(tmp_path, chat.id)] == ["kktssssskkkk", "sssssssssssskkkk"]


STEPS = st.one_of(
    st.sampled_from(["same", "same", "work", "undo", "quote", "image"]),
    st.fixed_dictionaries(
        {
            "tail": st.integers(2, 6),
            "head": st.sampled_from([0, 3]),
            "failure": st.sampled_from([None, "refused"]),
            **{name: st.booleans() for name in ("rotate", "merged", "trim_tail", "reloaded")},
        }
    ),
)


@settings(max_examples=60)
@given(schema=st.sampled_from([22, 31]), steps=st.lists(STEPS, min_size=3, max_size=14))
def test_any_conversation_is_rebuilt_as_it_was_written(tmp_path_factory, schema, steps):
    home = HomeBuilder(tmp_path_factory.mktemp("home"), schema)
    expected = []
    with home.transaction():
        chat = home.chat()
        for step in steps:
            if isinstance(step, dict):
                while len(chat.live) < 12:
                    chat.turn("continue")
                mergeable = all(isinstance(row.content, str) for row in chat.live)
                chat.compact(**step | {"merged": step["merged"] and mergeable})
                expected.append(("".join(fate[0] for fate in chat.compactions[-1].fates), len(chat.live)))
            elif step == "work":
                chat.filler(1)
            elif step == "image":
                chat.image("continue").assistant("OK.")
            else:
                chat.turn(QUOTE.replace("Nothing", home.new_id(6)) if step == "quote" else "continue")
                if step == "undo":
                    chat.undo()
    assert [(fates(c), len(c.after)) for c in compactions_of(home.path, chat.id)] == expected


@every_schema
def test_look_alikes_are_not_compactions(tmp_path, schema):
    chat = HomeBuilder(tmp_path, schema).chat().filler(3).turn(QUOTE).turn("continue").undo().turn("continue")
    helper = chat.delegate().filler(1).end("agent_close")
    chat.compact()
    assert len(compactions_of(tmp_path, chat.id)) == 1
    assert compactions_of(tmp_path, helper.id) == ()
    assert compactions_of(tmp_path, chat.branch().turn("continue").id) == ()


def test_undoing_everything_and_typing_it_again(tmp_path):
    chat = HomeBuilder(tmp_path).chat().turn("continue").undo().turn("continue")
    assert compactions_of(tmp_path, chat.id) == ()


def test_an_heir_stored_just_before_its_parent_ended(tmp_path):
    home = HomeBuilder(tmp_path)
    chat = home.chat().filler(3).compact(rotate=True)
    home.sql("UPDATE sessions SET started_at = started_at - 0.5 WHERE id = ?", chat.id)
    assert len(compactions_of(tmp_path, chat.session_ids[0])) == 1


def test_a_message_that_was_never_saved_is_named_as_such(tmp_path):
    home = HomeBuilder(tmp_path)
    chat = home.chat().filler(3).user("continue")
    unsaved = chat.live[-1].id
    chat.compact(tail=5).assistant("OK.")
    home.sql("DELETE FROM messages WHERE id = ?", unsaved)
    [compaction] = compactions_of(tmp_path, chat.id)
    assert fates(compaction) == "kktssssskkkkk"
    assert [outcome.message.text for outcome in compaction.outcomes if not outcome.saved] == ["continue"]


def test_several_unsaved_messages_among_the_copies_do_not_end_them(tmp_path):
    home = HomeBuilder(tmp_path, 31)
    chat = home.chat().filler(3).user("Go on.").assistant("i").user("You meant to call a tool.").assistant("So.")
    unsaved = [row.id for row in chat.live[-3:-1]]
    chat.filler(1).compact(tail=8).turn("Next.")
    home.sql("DELETE FROM messages WHERE id IN (?, ?)", *unsaved)
    [compaction] = compactions_of(tmp_path, chat.id)
    assert len(compaction.after) == 12 and sum(not outcome.saved for outcome in compaction.outcomes) == 2


def commit(home, chat, rows):
    """What Hermes stores for whatever list a plugin's engine returns."""
    home.sql("UPDATE messages SET active = 0, compacted = 1 WHERE active = 1")
    chat.wait(2)._restart_with(rows, keep_times=False)


@pytest.mark.parametrize("later", [False, True])
def test_a_pass_that_only_shortens_results(tmp_path, later):
    home = HomeBuilder(tmp_path)
    chat = home.chat().filler(3).compact(tail=4).filler(1)
    commit(home, chat, [replace(row, content="gone") if row is chat.live[-2] else row for row in chat.live])
    if later:
        chat.filler(2).compact()
    found = compactions_of(tmp_path, chat.id)
    assert [c.status for c in found] == [Status.OK, Status.PRUNED, Status.OK][: 2 + later]
    assert fates(found[1]) == "kkkkkkkkkktk"


@pytest.mark.parametrize("later", [False, True])
def test_an_engine_that_does_not_mark_its_summary(tmp_path, later):
    home = HomeBuilder(tmp_path)
    chat = home.chat().filler(4)
    commit(home, chat, [WrittenRow("user", "So far: four parts."), *chat.live[-3:]])
    if later:
        chat.filler(2).compact()
    first = compactions_of(tmp_path, chat.id)[0]
    assert (first.status, fates(first)) == (Status.UNMARKED, "s" * 13 + "kkk")


def test_the_exchanges_that_compress_here_holds_back_are_named(tmp_path):
    home = HomeBuilder(tmp_path)
    chat = home.chat().filler(4)
    commit(home, chat, [WrittenRow("assistant", QUOTE), *chat.live[-8:-4]])
    [compaction] = compactions_of(tmp_path, chat.id)
    assert fates(compaction) == "sssssssskkkkssss"
    assert "The last 4 messages had no copy saved" in unsaved_note(compaction)


def test_the_request_that_hermes_puts_back_counts_as_kept(tmp_path):
    home = HomeBuilder(tmp_path)
    chat = home.chat().user("Fix the build.")
    for number in range(5):
        chat.terminal(f"make step{number}", "ok")
    request, tail = chat.live[0], chat.live[-4:]
    commit(home, chat, [WrittenRow("user", QUOTE), *tail[:2], request, *tail[2:]])
    assert [fates(c) for c in compactions_of(tmp_path, chat.id)] == ["ksssssskkkk"]
