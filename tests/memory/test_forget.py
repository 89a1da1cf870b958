"""`memory forget` is judged by the raw bytes that it leaves."""

import json
import sqlite3
import tarfile
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from hermes_tui.engine.memory.diff import entry_id
from hermes_tui.engine.memory.erasure import Erasure
from hermes_tui.engine.memory.format import SEPARATOR, Target
from hermes_tui.ledger.database import Ledger
from hermes_tui.ledger.originals import each_original, keep_original
from hermes_tui.ledger.savings import Saving
from hermes_tui.storage.config_changes import ChangeRecord, ConfigChange
from hermes_tui.storage.memory import writing_journal
from hermes_tui.storage.mnemosyne_changes import ChangeFiles, SavedChange
from hermes_tui.workbench.config_edits import config_changes, text_without
from hermes_tui.workbench.context import open_workbench
from tests.released import surface

from .support import FACTS, SECRET, MemoryHome, add, batch, remove, swap

ENTRY = f"The café's deploy token is {SECRET}\nAsk before using it."
ID, VALUE = entry_id(ENTRY), SECRET[4:]


def holds(raw, text=VALUE):
    return any(text.encode(codec) in raw for codec in ("utf-8", "utf-16-le", "utf-32-le"))


def holding(home, text=VALUE):
    return [path.name for path in (home / "hermes-tui").rglob("*") if path.is_file() and holds(path.read_bytes(), text)]


@pytest.fixture
def dropped(home, memory):
    home.put(FACTS[0], ENTRY, *FACTS[1:])
    return memory("drop", ID)


def test_a_dropped_secret_is_offered_erased_and_never_comes_back(home, memory, dropped):
    assert f"hermes-tui memory forget {ID}" in dropped.out and "Revoke" in dropped.out
    before = home.snapshot()
    assert memory("forget", ID, "--dry-run", "--json").json["versions"] == 1
    assert memory("forget", ID, "--read-only").code != 0 and memory("forget", ID, "e0000000").code != 0
    assert {path: raw for path, raw in home.snapshot().items() if path in before} == before
    done = memory("forget", ID)
    assert done.code == 0 and "cannot be undone" in done.out and VALUE not in done.out
    assert not holding(home.path) and not holding(home.path, "Ask before")
    assert "forgotten" in memory("undo", "--json").json["warnings"][0]
    assert not memory("restore", "1", "--json").json["written"] and memory("restore", ID).code != 0
    assert home.entries() == FACTS and not memory("lost", "--json").json["entries"] and not holding(home.path)
    assert memory("forget", ID, "--json").json["already"] == [ID]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252", "mac-roman"])
@pytest.mark.parametrize("place", range(3))
def test_a_version_loses_the_entry_and_keeps_its_other_bytes(codec, ending, place):
    def saved(*entries):
        return (SEPARATOR.join(entries) + "\n").replace("\n", ending).encode(codec)

    others = ["Crème brûlée on Fridays.", "Two\nlines."]
    assert Erasure((ENTRY,)).from_version(saved(*others[:place], ENTRY, *others[place:])) == saved(*others)


@pytest.mark.parametrize(
    "raw",
    [
        f"Tea.\n§ \n{ENTRY}\n\n§\n§\n{ENTRY}".encode(),
        f"Tea.\n§\n{ENTRY}".encode("utf-16")[:-1],
        "Tea, é.".encode() * 40 + f"\r\n{ENTRY}".encode("utf-16-le"),
        "Tea, é.\n§\n".encode() + ENTRY.encode("cp1252"),
        f"# Notes\n- Tea.\n- Backups of the shop run nightly from cron, with {SECRET}".encode(),
    ],
)
def test_a_malformed_version_loses_the_secret_too(raw):
    left = Erasure((ENTRY,)).from_version(raw)
    assert holds(raw) and not holds(left) and holds(left, "Tea")


def test_a_short_entry_or_pin_takes_nothing_that_only_contains_it():
    others = ["All tests pass.", "The router listens on port 44710."]
    erasure = Erasure(("test", "The garage code is 4471"))
    raw = SEPARATOR.join(["test", *others, "Garage code: 4471"]).encode()
    assert erasure.from_version(raw) == SEPARATOR.join(others).encode()


@pytest.mark.parametrize("journal_mode", ["delete", "wal"])
def test_both_stores_other_wordings_unsettled_saves_and_free_pages(home, memory, dropped, journal_mode):
    folder, unrelated = home.path / "hermes-tui", "Backups of the shop run nightly from cron, with "
    with writing_journal(folder) as journal:
        journal.observe({Target.USER: f"Deploy token: {SECRET}\n§\n{unrelated}{VALUE}".encode("utf-16")}, 1.0)
        journal.announce({Target.MEMORY: ENTRY.encode()}, f"pin {SECRET}", 2.0, None)
    with closing(sqlite3.connect(folder / "memory.db", isolation_level=None)) as other:
        other.executescript(f"PRAGMA secure_delete = OFF; PRAGMA journal_mode = {journal_mode}")
        other.execute("INSERT INTO dismissals VALUES (?, 1)", [ENTRY * 500])
        other.execute("DELETE FROM dismissals")
        assert memory("forget", ID).code == 0
        assert not holding(home.path)
    assert [each["text"] for each in memory("lost", "--json").json["entries"]] == [f"{unrelated}[forgotten]"]


def test_undo_keeps_the_entry_that_a_secret_was_edited_out_of(home, memory):
    home.put(ENTRY, *FACTS)
    memory("drop", entry_id(FACTS[2]))
    clean = "The café's deploy token is in the vault."
    edit = memory("apply", "-", "--json", stdin=batch(swap("deploy token", clean), remove("kiln"), add("Cone 6.")))
    assert edit.json["forget"] == [ID] and memory("forget", ID).code == 0
    memory("undo")
    assert sorted(home.entries()) == sorted([clean, *FACTS[:2]])
    memory("undo")
    assert sorted(home.entries()) == sorted([clean, *FACTS]) and not holding(home.path)


def test_undo_keeps_a_rewording_that_still_has_the_secret(home, memory):
    home.put(ENTRY, *FACTS)
    reworded = f"Deploy token: {SECRET}"
    assert not memory("apply", "-", "--json", stdin=batch(swap("deploy token", reworded))).json["forget"]
    assert entry_id(reworded) in memory("forget", ID).out
    assert memory("undo").code == 0 and home.entries() == (reworded, *FACTS)


def test_an_entry_that_a_file_still_holds(home, memory):
    home.put(ENTRY, *FACTS, ENTRY)
    home.put(ENTRY, twin := f"Token: {SECRET}", name="USER.md")
    refused = memory("forget", ID)
    assert refused.code != 0 and "MEMORY.md still holds" in refused.err and len(home.entries()) == 5
    (remnant,) = memory("forget", ID, "--drop", "--json").json["remnants"]
    assert (home.entries(), home.entries("USER.md")) == (FACTS, (twin,)) and entry_id(twin) in remnant["reason"]
    assert memory("drop", entry_id(twin), "--json").json["forget"] == [entry_id(twin)]
    assert memory("forget", entry_id(twin)).code == 0 and not holding(home.path)


def test_our_other_files(home, memory, dropped):
    folder, config = home.path / "hermes-tui", f"env: {{GH: {SECRET}}}\nlimit: "
    files = {
        "approved/ab12.json": json.dumps({"payload": add(ENTRY)}),
        "exports/memory-batch.json": batch(remove("café's deploy")),
        "exports/user-batch.json": batch(remove("metric units")),
        "exports/compaction-1.md": f"Before\n{ENTRY}\nAfter",
        "cache/probe/first_request-1.json": json.dumps({"text": json.dumps({"prompt": ENTRY})}),
        "running/1.json": json.dumps({"goal": f"Use {SECRET}", "pid": 1}),
    }
    for name, text in files.items():
        home.builder.file(f"hermes-tui/{name}", text)
    ChangeFiles(folder / "mnemosyne-changes").add(SavedChange(1, "default", "working", {"content": ENTRY}, None))
    ChangeRecord(folder / "config-changes").add(ConfigChange(1, "limit", 1), f"{config}1\n", f"{config}2\n")
    with Ledger(home.path).writing() as db:
        saving = Saving("s", "c", "o", 1.0, "", "terminal", "cat MEMORY.md", "age", {}, 1)
        keep_original(db, saving, f"1|{SECRET}\n2|Tea", "cut", 10_000)
    planned, done = (memory("forget", ID, "--json", *flag).json for flag in (["--dry-run"], []))
    assert planned["files"] == done["files"] and done["ok"] and not holding(home.path)
    assert [name for name in files if (folder / name).exists()] == [list(files)[index] for index in (2, 3, 5)]
    assert (folder / "exports/compaction-1.md").read_text() == "Before\n[forgotten]\nAfter"
    assert not ChangeFiles(folder / "mnemosyne-changes").newest_first()
    assert [each.text for each in each_original(Ledger(home.path))] == ["1|[forgotten]\n2|Tea"]
    bench = open_workbench(home.path)
    assert text_without(bench, config_changes(bench)[0], f"{config}2\n") == f"{config}1\n"


def test_a_copy_that_cannot_be_cleaned_is_named_and_fails_the_command(home, memory, dropped):
    (home.path / "hermes-tui/old.db").write_bytes((home.path / "hermes-tui/memory.db").read_bytes())
    outcome = memory("forget", ID)
    assert outcome.code == 1 and "old.db" in outcome.out and holding(home.path) == ["old.db"]


def test_hermes_own_copies_are_named_left_alone_and_no_longer_offered(home, memory, dropped):
    home.builder.chat().turn(f"Remember {SECRET}").tool("memory", **add(ENTRY)).turn("Something else.")
    home.builder.file("memories/MEMORY.md.bak.1", f"Token: {SECRET}")
    home.pend("ab12", add(ENTRY))
    theirs = {path: raw for path, raw in home.snapshot().items() if "hermes-tui" not in path.parts[-2:]}
    remnants = memory("forget", ID, "--json").json["remnants"]
    assert [(Path(each["path"]).name, each["count"]) for each in remnants] == [
        *(("state.db", 2), ("MEMORY.md.bak.1", 1), ("ab12.json", 1), ("agent.log", 1))
    ]
    assert all(path.read_bytes() == raw for path, raw in theirs.items() if not path.name.endswith("-shm"))
    lost = memory("lost", "--json").json
    assert not lost["entries"] and set(lost["forgotten"]) == {ID, entry_id(f"Token: {SECRET}")}
    assert "has been forgotten" in memory("restore", ID).err and not holding(home.path)
    memory("apply", "ab12")
    memory("drop", ID)
    assert [each["id"] for each in memory("lost", "--json").json["entries"]] == [ID]


@pytest.mark.parametrize("release", surface.RELEASES, ids=lambda release: release.name)
def test_a_released_database_keeps_its_format(run, tmp_path, release):
    surface.unpack(release, tmp_path / "released")
    home, text = tmp_path / "released/used", "The café opens at 7."
    assert holding(home, text) and run("--home", home, "memory", "forget", entry_id(text)).code == 0
    assert run("--home", home, "memory", "undo").code == run("--home", home, "memory", "undo").code == 0
    assert not holding(home, text) and "Deploys go through staging!" in (home / "memories/MEMORY.md").read_text()
    with closing(sqlite3.connect(home / "hermes-tui/memory.db")) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (1,)


@pytest.mark.hermes
def test_a_real_export_and_backup_carry_a_dropped_secret_until_it_is_forgotten(hermes, run):
    def archive(name):
        from argparse import Namespace

        from hermes_cli.backup import run_backup
        from hermes_cli.profiles import export_profile

        export_profile("work", f"{name}.tar.gz")
        run_backup(Namespace(output=f"{name}.zip"))

    def carriers(name):
        process.run(archive, str(hermes.folder / name))
        with (
            tarfile.open(hermes.folder / f"{name}.tar.gz") as tar,
            zipfile.ZipFile(hermes.folder / f"{name}.zip") as zip,
        ):
            files = [(each.name, tar.extractfile(each).read()) for each in tar if each.isfile()]
            return [name for name, raw in (*files, *((each, zip.read(each)) for each in zip.namelist())) if holds(raw)]

    home = MemoryHome(hermes.home / "profiles/work", ENTRY, *FACTS)
    run("--home", home.path, "memory", "drop", ID)
    with hermes.process() as process:
        assert carriers("before") == ["work/hermes-tui/memory.db", "profiles/work/hermes-tui/memory.db"]
        assert run("--home", home.path, "memory", "forget", ID).code == 0
        assert carriers("after") == []
