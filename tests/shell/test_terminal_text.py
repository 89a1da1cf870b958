import click
import pytest

from hermes_tui.cli import output
from hermes_tui.cli.main import cli
from hermes_tui.ui.text import fit, hanging, leading_parts, styled


@pytest.fixture
def terminal(monkeypatch):
    monkeypatch.setattr(output, "_terminal_width", lambda: 40)


def groups(group):
    yield group
    for name in group.list_commands(None):
        if isinstance(command := group.get_command(None, name), click.Group):
            yield from groups(command)


def test_no_summary_of_a_command_is_cut_at_80_columns():
    for group in groups(cli):
        listing = group.get_help(click.Context(group, terminal_width=78)).partition("Commands:")[2]
        assert listing and "..." not in listing


def test_text_hangs_under_its_column_on_a_terminal(terminal, capsys):
    output.line("warning  one two three four five six seven eight")
    assert capsys.readouterr().out == "warning  one two three four five six\n         seven eight\n"


def test_a_table_drops_spare_columns_then_shortens_but_keeps_ids(terminal, capsys):
    output.table(["id", "kept", "text"], [["a" * 20, 1, "b" * 19]], spare=["kept"])
    assert capsys.readouterr().out.splitlines()[1] == f"{'a' * 20}  {'b' * 17}…"


def test_a_pipe_gets_whole_lines(capsys):
    output.line("word " * 60)
    output.table(["id", "text"], [["a", "b" * 300]], spare=["text"])
    assert [len(row) for row in capsys.readouterr().out.splitlines()] == [300, 8, 304]


@pytest.mark.parametrize(("lead", "indent"), [("• ", 2), ("Trail  ", 7), ("日本  ", 6), ("", 0)])
def test_a_pane_hangs_text_in_the_same_way_and_loses_none(lead, indent):
    rows = [row.plain for row in hanging(styled(lead + "word " * 12 + "\n\nend"), 24)]
    assert rows[1].startswith(" " * indent + "word") and [row.strip() for row in rows[-2:]] == ["", "end"]
    assert "".join(rows).count("word") == 12


def test_a_long_path_keeps_the_name_of_its_file():
    assert fit(styled("/home/dev/shop/src/cart.py"), 12).plain == "…src/cart.py"
    assert fit(styled("read /home/dev/shop/src/cart.py"), 13).plain == "read …cart.py"


def test_a_status_gets_its_parts_back_when_there_is_room():
    status = styled("one · two · three")
    assert [leading_parts(status, width).plain for width in (0, 10, 20)] == ["one", "one · two", "one · two · three"]
