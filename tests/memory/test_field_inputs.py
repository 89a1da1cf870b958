"""Every recorded case in the reference folder, through the commands."""

import json
import shutil

import pytest

from tests.support.shared import SHARED, awkward_home

EXPECTED = {
    path.parent.name: json.loads(path.read_text("utf-8")) for path in SHARED.glob("inputs/homes/*/expected.json")
}
CASES = [(name, case) for name in sorted(EXPECTED) for case in EXPECTED[name].get("cases", [])]


@pytest.mark.parametrize("name", [name for name in sorted(EXPECTED) if "load" in EXPECTED[name]])
def test_stores_load_as_in_hermes(run, tmp_path, name):
    shown = run("--home", awkward_home(name, tmp_path), "memory", "show", "--json", "--reveal")
    load = EXPECTED[name]["load"]
    if "exception" in load:
        assert (shown.code, shown.json["memory"]["chars"], len(shown.json["memory"]["entries"])) == (1, None, 2)
        assert all(entry["withheld"] for store in ("memory", "user") for entry in shown.json[store]["entries"])
        return
    for target in {"memory", "user"} & set(load):
        store, expected = shown.json[target], load[target]
        assert (store["chars"], store["limit"]) == (expected["chars"], expected["limit"])
        assert list(dict.fromkeys(entry["text"] for entry in store["entries"])) == expected["entries"]
        withheld = [index for index, entry in enumerate(store["entries"]) if entry["withheld"]]
        assert withheld == expected["blocked_indexes"] or not store["enabled"]


@pytest.mark.parametrize(("name", "case"), CASES, ids=[f"{name[:2]} {case['name']}" for name, case in CASES])
def test_cases_end_as_in_hermes(run, tmp_path, name, case):
    home = awkward_home(name, tmp_path)
    file = home / "memories" / f"{case['target'].upper()}.md"
    before = file.read_bytes() if file.exists() else None
    call = case["operations"][0] if case["via"] == "single" else {"operations": case["operations"]}
    result = run("--home", home, "memory", "apply", "-", "--json", stdin=json.dumps({"target": case["target"], **call}))
    assert result.json["outcome"] == {"exception": "unreadable"}.get(case["outcome"], case["outcome"])
    if case["outcome"] == "ok":
        assert (result.code, file.read_bytes().decode()) == (0, case["file_after"])
        assert result.json["chars_after"] == case["chars_after"]
        assert run("--home", home, "memory", "undo").code == 0
    else:
        assert result.code == 1
    assert (file.read_bytes() if file.exists() else None) == before
    assert not list(file.parent.glob("*.bak.*"))


def field_home(name, tmp_path):
    if not (source := SHARED / "inputs/field" / name / "home").is_dir():
        pytest.skip("needs the reference folder")
    return shutil.copytree(source, tmp_path / "home", copy_function=shutil.copyfile)


@pytest.mark.parametrize(("name", "code"), [("02-pending-patch", 0), ("03-pending-entry-changed", 1)])
def test_pending_writes_from_the_field(run, tmp_path, name, code):
    file = (home := field_home(name, tmp_path)) / "memories/MEMORY.md"
    before = file.read_text("utf-8")
    assert run("--home", home, "memory", "apply", "a1000000").code == code
    assert file.read_text("utf-8") == (before if code else before.replace("Debian 12", "Debian 13"))


def test_a_patch_from_the_field_that_drops_a_rule(run, tmp_path):
    home = field_home("07-patch-drops-rule", tmp_path)
    (lost,) = run("--home", home, "memory", "lost", "--json").json["entries"]
    assert lost["text"].startswith("Shop runs") and "payments worker" in lost["text"]
    assert "never restart the payments worker" in run("--home", home, "monitor", "--once").out


def test_a_stale_clause_from_the_field_goes_alone(run, tmp_path):
    shown = run("--home", field_home("32-stale-clause", tmp_path), "memory", "show", "--json").json["memory"]
    spans = [flag["span"] for entry in shown["entries"] for flag in entry["flags"]]
    assert spans == ["DB is Postgres 15 on port 5433", "Fedora 41 with"]


def test_a_queue_from_the_field_is_grouped(run, tmp_path):
    listed = run("--home", field_home("04-pending-unnoticed", tmp_path), "memory", "pending", "--json").json["pending"]
    assert [(each["dead"], each["group"]) for each in listed] == [(True, None)] * 2 + [(False, "a1002222")] * 5
