import pytest

from tests.support.builders import HomeBuilder

MODEL = "model:\n  default: big\n  provider: custom\n  base_url: http://box/v1\n  context_length: 200000\n"


@pytest.fixture
def home(tmp_path):
    built = HomeBuilder(tmp_path / "home")
    built.config(MODEL)
    return built


@pytest.fixture
def problems(home, run):
    """The errors and warnings, by id."""

    def find():
        outcome = run("--home", home.path, "doctor", "--json")
        found = {item["id"]: item for item in outcome.json["findings"] if item["severity"] != "info"}
        assert outcome.code == any(item["severity"] == "error" for item in found.values())
        return found

    return find
