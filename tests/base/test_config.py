import pytest

from hermes_tui.hermes.config import parse_config, read_config
from hermes_tui.hermes.home import Home
from hermes_tui.hermes.yaml_text import MAX_CHARS

ALIAS_BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 40))


def config_of(folder, data):
    (folder / "config.yaml").write_bytes(data)
    return read_config(Home(folder))


def test_a_missing_or_empty_file_is_no_error(tmp_path):
    for config in (read_config(Home(tmp_path)), config_of(tmp_path, b"# nothing yet\n")):
        assert (config.data, config.error, config.model) == ({}, None, "")


def test_a_file_from_notepad_is_read_and_its_bytes_are_kept(tmp_path):
    written = "\ufeffmodel:\r\n  default: small\r\n"
    config = config_of(tmp_path, written.encode())
    assert (config.model, config.text) == ("small", written)


def test_lookups(monkeypatch):
    monkeypatch.setenv("LIMIT", "900")
    config = parse_config("model: first\nmodel: last\nmemory: {a: '${LIMIT}', b: '${UNSET_NAME}', c: null, d: .inf}")
    assert config.model == "last"
    assert [config.integer(f"memory.{key}") for key in "abcd"] == [900, None, None, None]
    assert config.get("memory.b") == "${UNSET_NAME}"
    assert config.get("memory.c", 5) == config.get("model.default.deeper", 5) == 5


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        pytest.param("a:\n  b: 1\n c: 2\n", "line 3, column 2", id="indent"),
        pytest.param("- a\n", "top level", id="list"),
        pytest.param("a: \0", "cannot be read", id="nul"),
        pytest.param("a: !!python/name:os.getcwd ''", "constructor", id="python tag"),
        pytest.param("a: 2026-13-45", "month", id="date"),
        pytest.param("a: !!bool maybe", "does not fit", id="bool tag"),
        pytest.param("a: !!int ''", "does not fit", id="int tag"),
        pytest.param("a: !!timestamp soon", "does not fit", id="timestamp tag"),
        pytest.param("a: &a [*a]", "contains itself", id="cycle"),
        pytest.param(ALIAS_BOMB, "expands to more than", id="aliases"),
        pytest.param("a: " + "[" * 500 + "]" * 500, "nested more than", id="depth"),
        pytest.param("#" * (MAX_CHARS + 1), "longer than", id="length"),
    ],
)
def test_a_broken_file_gives_the_defaults_and_the_reason(tmp_path, text, reason):
    config = config_of(tmp_path, text.encode())
    assert config.data == {}
    assert reason in str(config.error)


def test_an_unreadable_file_gives_the_reason(tmp_path):
    assert "not UTF-8" in str(config_of(tmp_path, "model: x".encode("utf-16")).error)
    (tmp_path / "other" / "config.yaml").mkdir(parents=True)
    assert "directory" in str(read_config(Home(tmp_path / "other")).error)
