import pytest

from hermes_tui.engine.conversation.sessions import Origin
from hermes_tui.hermes.store.messages import messages_of
from hermes_tui.hermes.store.sessions import lineage_of, session_by_id, system_prompt_of
from tests.support.builders import HomeBuilder, every_schema
from tests.support.hermes import is_newer_hermes


@every_schema
def test_a_compacted_conversation_reads_back(tmp_path, schema):
    home = HomeBuilder(tmp_path, schema)
    chat = home.chat("Billing", system_prompt="Be brief.").filler(3).image("Look.").assistant("A cat.").compact("Gist")
    store = home.workbench().store

    assert chat.compactions[0].fates == ["kept", "kept", "trimmed", *["summarized"] * 9, "kept", "kept"]
    live = messages_of(store, chat.id, live_only=True)
    assert [message.role for message in live] == ["user", "assistant", "tool", "assistant", "user", "assistant"]
    assert "Gist" in live[3].text
    assert (live[4].text, live[4].images) == ("Look.", 1)
    assert system_prompt_of(store, chat.id) == "Be brief."
    assert len(lineage_of(store, session_by_id(store, chat.id))) == (1 if schema >= 17 else 2)
    assert f"done: session={chat.id} messages=14->6" in home.home.log_file.read_text()


@every_schema
def test_undo_branch_and_delegation(tmp_path, schema):
    home = HomeBuilder(tmp_path, schema)
    chat = home.chat().turn("One").bookkeeping().turn("Two").undo()
    helper, branch = chat.delegate(), chat.branch()
    store = home.workbench().store

    for conversation in (chat, branch):
        assert [message.text for message in messages_of(store, conversation.id, live_only=True)] == ["One", "OK."]
    assert [session_by_id(store, each.id).origin for each in (helper, branch)] == [Origin.DELEGATION, Origin.BRANCH]


def test_newer_stores_flag_the_carried_tail_like_an_undo(tmp_path):
    home = HomeBuilder(tmp_path, 31)
    home.chat().turn("One").turn("Two").compact(head=0)
    assert home.sql("SELECT active, compacted FROM messages") == [(0, 1)] * 2 + [(0, 0)] * 2 + [(1, 0)] * 3


def test_an_existing_store_is_never_written_to(tmp_path):
    (tmp_path / "state.db").write_bytes(b"precious")
    with pytest.raises(FileExistsError):
        HomeBuilder(tmp_path)
    assert (tmp_path / "state.db").read_bytes() == b"precious"


def test_built_columns_and_indexes_are_those_of_real_hermes(hermes, tmp_path):
    def layout(path):
        import sqlite3
        from pathlib import Path

        from hermes_state import SessionDB

        if not Path(path).exists():
            SessionDB(Path(path)).close()
        query = """SELECT m.name || '.' || c.name FROM sqlite_master m, pragma_table_info(m.name) c
                   UNION SELECT m.name || '.' || c.seqno || c.name FROM sqlite_master m, pragma_index_info(m.name) c
                   WHERE m.sql IS NOT NULL"""
        return [row[0] for row in sqlite3.connect(path).execute(query)]

    built = HomeBuilder(tmp_path / "built", 22, search_index=True)
    with hermes.process() as process:
        ours, real = (set(process.run(layout, path)) for path in (built.home.store_file, hermes.home / "state.db"))
    # A new store of a newer build has a search index that keeps no copy of the text.
    assert {name for name in ours - real if not (is_newer_hermes() and "_content." in name)} == set()
