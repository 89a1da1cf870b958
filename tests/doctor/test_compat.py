import pytest

from tests.advisor.interpreters import fenced_python
from tests.support.builders import HomeBuilder
from tests.support.installs import remove_name


def verdicts(outcome):
    return {check["feature"]: check["ok"] for check in outcome.json["checks"]}


def test_without_hermes_nothing_is_said_to_work_but_reading_the_store(run, tmp_path):
    HomeBuilder(tmp_path).chat().filler(5).compact("## Goal")
    outcome = run("--home", tmp_path, "doctor", "compat", "--json")
    assert (outcome.code, outcome.json["hermes"]) == (0, None)
    assert {feature: ok for feature, ok in verdicts(outcome).items() if ok is not None} == {"history": True}
    assert all(check["reason"] for check in outcome.json["checks"])


@pytest.mark.hermes
@pytest.mark.slow
def test_one_missing_name_fails_its_own_features_and_doctor_says_so(run, hermes, model, tmp_path):
    hermes.use_model(model)
    python = fenced_python(tmp_path / "python")
    hermes.configure({"mcp_servers": {"wiki": {"command": "true"}}})
    (hermes.home / "cache").mkdir()
    (hermes.home / "cache/mcp_schema_cache.json").write_text('{"wiki": {}}')
    remove_name(python, "tools.mcp_schema_cache:config_fingerprint")
    options = ("--home", hermes.home, "--hermes", python, "doctor")
    outcome = run(*options, "compat", "--json")
    assert (outcome.code, outcome.json["hermes"]) == (1, str(python))
    assert {feature: ok for feature, ok in verdicts(outcome).items() if not ok} == {
        "history": None,
        "prompt": False,
        "mnemosyne": None,
    }
    report = run(*options).out
    assert "No problems" not in report and "its cache of MCP tools" in report
