import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from hermes_tui.engine.config_edits import AddToList, DeleteKey, DropShadowed, RemoveFromList, SetValue, edited
from hermes_tui.engine.errors import RefusedError
from hermes_tui.hermes.yaml_edit import edit_yaml
from hermes_tui.workbench.config_edits import apply_staged, config_changes, stage_edits, stage_undo
from hermes_tui.workbench.context import open_workbench

AB = ("a", "b")


@pytest.mark.parametrize(
    ("before", "edit", "after"),
    [
        ("# é😀\na:\n  b: 1  # why\nc: 2\n", SetValue(AB, 5), "# é😀\na:\n  b: 5  # why\nc: 2\n"),
        ("a:\n  b: 'x'\n", SetValue(AB, "y"), "a:\n  b: 'y'\n"),
        ("a:\n  b: x\n", SetValue(AB, "off"), "a:\n  b: 'off'\n"),
        ("a:\n    x: 1\n\n# next\nc: 2", SetValue(AB, [1]), "a:\n    x: 1\n    b:\n        - 1\n\n# next\nc: 2"),
        ("\ufeffa:\r\n  x: 1\r\n", SetValue(AB, True), "\ufeffa:\r\n  x: 1\r\n  b: true\r\n"),
        ("# top\nc: |\n  Be brief.", SetValue(AB, 1), "# top\na:\n  b: 1\nc: |\n  Be brief."),
        ("a:\n  x: |+\n    Be brief.\n\n\n", SetValue(AB, 1), "a:\n  b: 1\n  x: |+\n    Be brief.\n\n\n"),
        ("a:\r\n  x: >\r\n    Hi", SetValue(AB, [1]), "a:\r\n  b:\r\n    - 1\r\n  x: >\r\n    Hi"),
        ("", AddToList(AB, "x"), "a:\n  b:\n    - x\n"),
        ("# only a comment", SetValue(("a",), 1), "# only a comment\na: 1\n"),
        ("a:  # empty\nc: 1\n", SetValue(AB, 1), "a:  # empty\n  b: 1\nc: 1\n"),
        ("a: {x: 1}\n", SetValue(AB, 2), "a: {x: 1, b: 2}\n"),
        ("a:\n  b:\n  - x # one\n", AddToList(AB, "z"), "a:\n  b:\n  - x # one\n  - z\n"),
        ('a:\n  b: ["x"] # c\n', AddToList(AB, "z"), 'a:\n  b: ["x", "z"] # c\n'),
        ("a:\n  b: [] # c\n", AddToList(AB, "z"), "a:\n  b: # c\n    - z\n"),
        ("a:\n  b: '[\"x\"]'\n", AddToList(AB, "z"), "a:\n  b:\n    - x\n    - z\n"),
        ("a:\n  b: [x, z, x]\n", RemoveFromList(AB, "x"), "a:\n  b: [z]\n"),
        ("a:\n  b:\n  - x\n  # keep\n  - z\n", RemoveFromList(AB, "x"), "a:\n  b:\n  # keep\n  - z\n"),
        ("a:\n  b: # c\n  - x\nd: 1\n", RemoveFromList(AB, "x"), "a:\n  b: [] # c\nd: 1\n"),
        ("a:\n  b: 1\n  # note\nc: 1\n", DeleteKey(AB), "a: {}\n  # note\nc: 1\n"),
        ("a:\n  b: |\n    text\n\n  c: 1\n", DeleteKey(AB), "a:\n\n  c: 1\n"),
        ("a: 1\nc: 2\na: 3\n", SetValue(("a",), 4), "a: 1\nc: 2\na: 4\n"),
        ("a: 1\nc: 2\na: 3\n", DeleteKey(("a",)), "c: 2\n"),
        ("a:\n  x: 1\nc: 2\na: 3\n", DropShadowed(("a",)), "c: 2\na: 3\n"),
        ("a: &l\n- x\nc: *l\n", AddToList(("a",), "z"), "a: &l\n- x\n- z\nc: [x]\n"),
        ("a: &l\n- x\nc: *l\n", AddToList(("c",), "z"), "a: &l\n- x\nc:\n- x\n- z\n"),
        ("d: &d\n  b: 1\na:\n  <<: *d\n", SetValue(AB, 2), "d: &d\n  b: 1\na:\n  <<: *d\n  b: 2\n"),
        ("d: &d\n  b: 1\n  x: 2\na:\n  <<: *d\n", DeleteKey(AB), "d: &d\n  b: 1\n  x: 2\na:\n  x: 2\n"),
        ("---\na: 1\n...\n", SetValue(("c",), 2), "---\na: 1\nc: 2\n...\n"),
    ],
)
def test_an_edit_changes_only_what_it_must(before, edit, after):
    assert edit_yaml(before, [edit]) == after


keys = st.sampled_from(["a", "b", "c", "on", "é"])
scalars = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(2, 9),
    st.sampled_from(["x", "off", "a: b", "# c", "😀", "1\n2\n", "", "x, y"]),
)
values = st.recursive(scalars, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner), max_leaves=8)
paths = st.lists(keys, min_size=1, max_size=3).map(tuple)
edits = st.one_of(
    st.builds(SetValue, paths, values),
    st.builds(DeleteKey, paths),
    st.builds(AddToList, paths, scalars),
    st.builds(RemoveFromList, paths, scalars),
)


@st.composite
def documents(draw):
    data = draw(st.dictionaries(keys, values, min_size=1))
    if draw(st.booleans()):
        data["shared"] = next(iter(data.values()))
    flow, indent = draw(st.sampled_from([False, None])), draw(st.sampled_from([2, 4]))
    body = yaml.safe_dump({**data, "z": {"y": {}}}, default_flow_style=flow, indent=indent, allow_unicode=True)
    text = f"# head\n{body}last:   'as written'  # tail\n"
    return draw(st.sampled_from(["", "\ufeff"])) + text.replace("\n", draw(st.sampled_from(["\n", "\r\n"])))


@settings(max_examples=250)
@given(documents(), edits)
def test_any_edit_gives_the_intended_data_and_leaves_the_rest(text, edit):
    try:
        intended = edited(yaml.safe_load(text), edit)
    except RefusedError:
        return
    result = edit_yaml(text, [edit])
    assert yaml.safe_load(result) == intended
    assert result.startswith(text[:7]) and "last:   'as written'  # tail" in result
    assert result.count("\r\n") in {0, result.count("\n")}


@pytest.fixture
def bench(tmp_path):
    (tmp_path / "config.yaml").write_bytes(b"model:\r\n  api_key: plainword\r\n  x: 1 # mine\r\nlist: [a]\r\n")
    return open_workbench(tmp_path)


def change(bench, *edits):
    return apply_staged(bench, stage_edits(bench, edits, "test"))


def undo(bench):
    fresh = open_workbench(bench.home.path)
    apply_staged(fresh, stage_undo(fresh))


def test_undo_restores_the_bytes_step_by_step(bench):
    original = bench.home.config_file.read_bytes()
    assert change(bench, DeleteKey(("model", "x"))).read_bytes() == original
    change(bench, AddToList(("list",), "b"))
    undo(bench)
    undo(bench)
    assert bench.home.config_file.read_bytes() == original
    assert [c.undone for c in config_changes(bench)] == [True, True]
    with pytest.raises(RefusedError, match="no change"):
        undo(bench)


def test_undo_keeps_later_edits_and_brings_comments_back(bench):
    change(bench, DeleteKey(("model", "x")))
    file = bench.home.config_file
    file.write_bytes(b"first: 1\r\n" + file.read_bytes())
    undo(bench)
    assert file.read_bytes() == b"first: 1\r\nmodel:\r\n  api_key: plainword\r\n  x: 1 # mine\r\nlist: [a]\r\n"


def test_undo_works_after_hermes_rewrote_the_file(bench):
    change(bench, AddToList(("list",), "b"), SetValue(("new", "ours"), 1))
    bench.home.config_file.write_text(yaml.safe_dump({"list": ["a", "b", "c"], "new": {"ours": 1, "theirs": 2}}))
    undo(bench)
    assert bench.config().data == {"list": ["a", "c"], "new": {"theirs": 2}}


def test_undo_refuses_to_overwrite_a_later_value(bench):
    change(bench, SetValue(("model", "x"), 2))
    bench.home.config_file.write_text("model: {x: 3}\n")
    with pytest.raises(RefusedError, match=r"model\.x was changed again"):
        undo(bench)


def test_undo_removes_a_file_that_we_created(tmp_path):
    bench = open_workbench(tmp_path)
    change(bench, SetValue(AB, 1))
    undo(bench)
    assert not bench.home.config_file.exists()


def test_a_file_that_changed_after_the_diff_is_left_alone(bench):
    staged = stage_edits(bench, [SetValue(("model", "x"), 2)], "test")
    assert "plainword" not in staged.diff() and "+  x: 2 # mine" in staged.diff()
    bench.home.config_file.write_text("theirs: 1\n")
    with pytest.raises(RefusedError, match="changed after"):
        apply_staged(bench, staged)
    assert bench.config().data == {"theirs": 1} and config_changes(bench) == []


@pytest.mark.parametrize("content", [b"a:\n    b: 1\n  c: 2\n", "a: 1\n".encode("utf-16"), b"- a\n"])
def test_a_broken_file_is_not_edited(bench, content):
    bench.home.config_file.write_bytes(content)
    with pytest.raises(RefusedError, match="Nothing was written"):
        change(bench, SetValue(AB, 1))


def test_read_only_writes_nothing(bench):
    with pytest.raises(RefusedError, match="read-only"):
        change(open_workbench(bench.home.path, read_only=True), SetValue(AB, 1))
    assert not bench.home.our_folder.exists()
