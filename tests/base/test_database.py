from concurrent.futures import ThreadPoolExecutor

import pytest

from hermes_tui.ledger.faults import UnusableDatabaseError
from hermes_tui.storage.database import OwnDatabase


def create_notes(database):
    database["notes"].create({"text": str})


def add_stars(database):
    database["notes"].add_column("stars", int)


def notes(visit):
    with visit() as database:
        return list(database["notes"].rows)


@pytest.fixture
def old(tmp_path):
    database = OwnDatabase(tmp_path / "ours" / "notes.db", [create_notes])
    with database.writing() as opened:
        opened["notes"].insert({"text": "kept"})
    return database


def test_reading_a_missing_database_creates_nothing(tmp_path):
    assert notes(OwnDatabase(tmp_path / "ours" / "notes.db", [create_notes]).reading) == []
    assert not list(tmp_path.iterdir())


def test_an_older_database_is_upgraded_on_disk_only_by_a_write(old):
    new, before = OwnDatabase(old.path, [create_notes, add_stars]), old.path.read_bytes()
    assert notes(new.reading) == [{"text": "kept", "stars": None}]
    assert old.path.read_bytes() == before
    assert notes(new.writing) == [{"text": "kept", "stars": None}]
    with pytest.raises(UnusableDatabaseError, match=r"format 2.*Upgrade"):
        notes(old.reading)


@pytest.mark.parametrize("visit", ["reading", "writing"])
def test_a_newer_or_damaged_database_is_refused_and_left_alone(old, visit):
    notes(OwnDatabase(old.path, [create_notes, add_stars]).writing)
    for data, reason in ((old.path.read_bytes(), "format 2"), (b"not a database" * 99, "damaged")):
        old.path.write_bytes(data)
        with pytest.raises(UnusableDatabaseError, match=reason):
            notes(getattr(old, visit))
        assert old.path.read_bytes() == data


def test_an_interrupted_migration_can_be_run_again(old):
    def interrupted(database):
        add_stars(database)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        notes(OwnDatabase(old.path, [create_notes, interrupted]).writing)
    assert notes(OwnDatabase(old.path, [create_notes, add_stars]).writing) == [{"text": "kept", "stars": None}]


def test_first_writers_may_race(tmp_path):
    shared = OwnDatabase(tmp_path / "notes.db", [create_notes, add_stars])

    def add(number):
        with shared.writing() as database:
            database["notes"].insert({"stars": number})

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(add, range(6)))
    assert sorted(note["stars"] for note in notes(shared.reading)) == list(range(6))
