import pytest

from hermes_tui.engine.errors import WorkbenchError
from hermes_tui.workbench.settings import Limits, Settings, read_settings, settings_file


def settings_of(text, encoding="utf-8"):
    settings_file().parent.mkdir(parents=True)
    settings_file().write_bytes(text.encode(encoding))
    return read_settings()


def test_without_a_file_the_defaults_apply():
    assert read_settings() == Settings()


def test_a_variable_names_the_file(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    assert settings_file() == tmp_path / "hermes-tui" / "settings.toml"
    monkeypatch.setenv("HERMES_TUI_SETTINGS", str(tmp_path / "mine.toml"))
    assert settings_file() == tmp_path / "mine.toml"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_settings_are_read_however_an_editor_saved_them(encoding):
    text = 'theme = "light"\r\n[keys]\r\nmemory.drop = "x"\r\n[limits]\r\nusage_days = 7\r\n'
    assert settings_of(text, encoding) == Settings("light", keys={"memory.drop": "x"}, limits=Limits(usage_days=7))


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("theme = ", "Invalid value"),
        ('theme = "pink"', "theme must be"),
        ("colour = 1", "colour is not a setting"),
        ('mouse = "no"', "mouse must be a value like true"),
        ("keys = 1", "must be a table"),
        ("[keys]\nmemory.drop = 1", "key for memory.drop"),
        ("[limits]\nusage_days = 0", "at least 1"),
        ("[limits]\nusage_days = true", "value like 30"),
    ],
)
def test_a_mistake_is_named_with_its_file(text, reason):
    with pytest.raises(WorkbenchError, match=rf"settings\.toml: .*{reason}"):
        settings_of(text)
