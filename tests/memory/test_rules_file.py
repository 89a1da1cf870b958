import pytest

from hermes_tui.engine.errors import RefusedError
from hermes_tui.engine.secrets.masking import Words
from hermes_tui.workbench.context import open_workbench
from hermes_tui.workbench.rules_file import appends, plan_append, rules_file_for, undo_append, write_append

from .support import SECRET

RULE = "Leave vendor/ alone."
LAYOUTS = [
    ([], "app/AGENTS.md"),
    (["app/CLAUDE.md"], "app/CLAUDE.md"),
    (["app/CLAUDE.md", "app/AGENTS.md"], "app/AGENTS.md"),
    (["app/AGENTS.md", ".hermes.md"], ".hermes.md"),
    (["AGENTS.md"], "app/AGENTS.md"),
    (["app/.cursor/rules/style.mdc"], "app/.cursorrules"),
]


def project(root, files):
    for folder in (".git", "app"):
        (root / folder).mkdir(parents=True)
    for name in files:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(f"Rules of {name}\n")
    return root / "app"


@pytest.fixture
def workbench(home):
    return open_workbench(home.path)


@pytest.mark.parametrize(("files", "chosen"), LAYOUTS)
def test_the_file_is_the_one_that_hermes_loads(tmp_path, files, chosen):
    assert rules_file_for(project(tmp_path / "p", files)) == tmp_path / "p" / chosen


def test_hermes_loads_the_new_line_and_all_that_it_loaded_before(hermes, workbench, tmp_path):
    def prompts(folders):
        from agent.prompt_builder import build_context_files_prompt

        return [build_context_files_prompt(folder, skip_soul=True) for folder in folders]

    folders = [project(tmp_path / f"p{number}", files) for number, (files, _) in enumerate(LAYOUTS)]
    before = hermes.run(prompts, list(map(str, folders)))
    for folder in folders:
        write_append(workbench, plan_append(rules_file_for(folder), Words(RULE)), "keep")
    for old, new in zip(before, hermes.run(prompts, list(map(str, folders))), strict=True):
        assert RULE in new and all(line in new for line in old.splitlines() if line.startswith("Rules of"))


@pytest.mark.parametrize("before", [None, b"", b"# Rules", b"# Rules\r\n- One\r\n", b"\xef\xbb\xbfProse.\n"])
def test_an_append_is_undone_byte_for_byte(workbench, tmp_path, before):
    path = tmp_path / "AGENTS.md"
    if before is not None:
        path.write_bytes(before)
    plan = plan_append(path, Words(RULE))
    assert f"+- {RULE}" in plan.diff() and path.exists() == (before is not None)
    record = write_append(workbench, plan, "keep")
    assert path.read_text("utf-8").splitlines()[-1] == f"- {RULE}"
    assert write_append(workbench, plan, "keep") is None and appends(workbench) == [record]
    assert undo_append(workbench, record) and not appends(workbench)
    assert (path.read_bytes() if path.exists() else None) == before


def test_edits_made_meanwhile_outlive_the_write_and_the_undo(workbench, tmp_path):
    path = tmp_path / "AGENTS.md"
    plan = plan_append(path, Words(RULE))
    path.write_text("- Earlier")
    record = write_append(workbench, plan, "keep")
    path.write_text(path.read_text() + "- Later\n")
    assert undo_append(workbench, record) and path.read_text() == "- Earlier\n- Later\n"


def test_a_credential_is_withheld_and_another_encoding_is_refused(tmp_path):
    path = tmp_path / "AGENTS.md"
    assert SECRET not in plan_append(path, Words(f"Push with {SECRET}")).added
    path.write_text("Règles", "utf-16")
    with pytest.raises(RefusedError, match="not UTF-8"):
        plan_append(path, Words(RULE))
