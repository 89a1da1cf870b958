import re
import subprocess
import sys
from pathlib import Path

import click
import pytest

from hermes_tui import __version__
from hermes_tui.cli import app as app_commands
from hermes_tui.cli.main import cli
from hermes_tui.workbench.settings import read_settings
from tests.support.builders import HomeBuilder

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def every_command(command=cli, path=()):
    yield path, command
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from every_command(command.get_command(context, name), (*path, name))


def test_version_and_completion_need_no_home(run):
    assert __version__ in run("--version").out
    assert "_HERMES_TUI_COMPLETE=bash_complete" in run("completion", "bash").out


def test_global_options_may_follow_the_command(run, tmp_path):
    HomeBuilder(tmp_path).memory("Uses uv.")
    assert run("memory", "show", "--json", "--home", tmp_path).json["memory"]["chars"] == 8


def test_with_no_home_a_command_says_so_and_the_app_opens_the_demo(run, monkeypatch):
    refused = run("history")
    assert (refused.code, refused.out) == (2, "")
    assert "There is no Hermes home" in refused.err

    opened = []
    monkeypatch.setattr(app_commands, "run_app", lambda bench, greeting: opened.append((bench, greeting)))
    assert run().code == 0
    [(bench, greeting)] = opened
    assert bench.is_demo
    assert "There is no Hermes home" in greeting
    assert not bench.home.path.exists()


def test_commands_never_import_textual(tmp_path):
    HomeBuilder(tmp_path).chat("Billing").filler(4).compact()
    script = """
import sys
from hermes_tui.cli.main import cli
for command in ("--help", "monitor --once", "history", "memory show", "prompt", "doctor", "savings"):
    cli(["--home", sys.argv[1], *command.split()], standalone_mode=False)
sys.exit("textual" in sys.modules)
"""
    finished = subprocess.run([sys.executable, "-c", script, tmp_path], capture_output=True, text=True)
    assert (finished.returncode, "Billing" in finished.stdout) == (0, True), finished.stderr


def test_the_manual_names_every_command_and_flag():
    words = set(re.findall(r"[\w-]+", " ".join(page.read_text("utf-8") for page in PAGES)))
    for path, command in every_command():
        options = [option.opts for option in command.params if isinstance(option, click.Option)]
        assert words.issuperset(path), path
        assert not [names for names in options if words.isdisjoint(names)], path


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_in_the_manual_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.+)", linked.read_text("utf-8"), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings}


def test_the_manual_gives_the_default_settings(tmp_path, monkeypatch):
    defaults = read_settings()
    example = re.search(r"```toml\n(.*?)```", (ROOT / "docs/keys-and-settings.md").read_text("utf-8"), re.DOTALL)
    (tmp_path / "settings.toml").write_text(example[1], "utf-8")
    monkeypatch.setenv("HERMES_TUI_SETTINGS", str(tmp_path / "settings.toml"))
    written = read_settings()
    assert (written.theme, written.limits, written.keys["memory.drop"]) == (defaults.theme, defaults.limits, "delete")


def test_json_before_a_subcommand_counts_as_its_own(tmp_path, run):
    HomeBuilder(tmp_path).chat().turn("Hello.")
    assert run("--home", tmp_path, "doctor", "--json", "fix").json["applied"] is False
    assert run("--home", tmp_path, "prompt", "--json", "text", "conversation").json["name"] == "conversation"
