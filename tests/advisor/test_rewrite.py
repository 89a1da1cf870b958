import json

import pytest

from hermes_tui.engine.errors import RefusedError, WorkbenchError
from hermes_tui.engine.memory.rewrite import hide_credentials, read_rewrite
from hermes_tui.hermes.home import Home
from hermes_tui.hermes.probe.mirror import build_mirror, share_logins
from hermes_tui.workbench.context import open_workbench
from hermes_tui.workbench.memory.rewrite import request_rewrite
from hermes_tui.workbench.own_model import Destination, find_destination
from tests.advisor.interpreters import fenced_python

KEY = "aB3dE6gH9jK2mN5pQ8sT1vW4"
ENTRIES = ["The user really likes to get short answers.", f"The wifi key is sk-{KEY}", "Fixed the lamp today."]
STORE = hide_credentials(ENTRIES)


@pytest.mark.parametrize("wrapping", ["{}", "Sure!\n```json\n{}\n```", '<think>["no"]</think>{}', '{{"entries": {}}}'])
def test_secrets_are_put_back_however_the_answer_is_wrapped(wrapping):
    answer = wrapping.format(json.dumps(["Short answers.", "Wifi: <<SECRET-1>>"]))
    assert read_rewrite(answer, STORE) == (("Short answers.", f"Wifi: sk-{KEY}"), ())


@pytest.mark.parametrize("line", ["Wifi: ********", "Wifi: <SECRET-1>", "Wifi: <<SECRET-9>>", "Wifi: [REDACTED]", ""])
def test_a_secret_that_does_not_come_back_keeps_its_entry(line):
    entries, notes = read_rewrite(json.dumps(["Short answers.", line]), STORE)
    assert entries == ("Short answers.", ENTRIES[1])
    assert "kept as they were" in notes[-1]


def test_a_secret_is_hidden_where_another_entry_repeats_it():
    store = hide_credentials([*ENTRIES, f"{KEY} works upstairs too; see <<SECRET-1>>"])
    assert KEY not in "".join(store.hidden)
    assert read_rewrite(json.dumps(store.hidden), store)[0] == store.entries


@pytest.mark.parametrize("line", ["Wifi: ********", "Wifi: [REDACTED]", "Wifi: Tulip", ""])
def test_other_words_go_as_they_are_and_a_password_that_the_model_masks_keeps_its_entry(line):
    entries = ("Never touch the S3 key reports/2026/q1.parquet", "The wifi password is Tulip-4471x")
    store = hide_credentials(entries)
    assert store.hidden == entries
    rewritten, _ = read_rewrite(json.dumps([entries[0], line]), store)
    assert set(entries) <= set(rewritten) <= {*entries, "Wifi: Tulip"}


@pytest.mark.parametrize("answer", ["", "I cannot help.", "[]", '[" "]', '["cut off', '["a", 1]'])
def test_an_unusable_answer_never_empties_the_store(answer):
    with pytest.raises(WorkbenchError, match="Nothing was staged"):
        read_rewrite(answer, STORE)


def test_read_only_refuses_because_a_refreshed_login_could_not_be_saved(tmp_path):
    with pytest.raises(RefusedError, match="read-only"):
        find_destination(open_workbench(tmp_path, read_only=True))


@pytest.mark.hermes
def test_real_hermes_sends_all_but_credentials_and_only_where_it_said(hermes, model, tmp_path):
    hermes.use_model(model)
    model.aside = json.dumps(["Likes short answers.", "Wifi password: <<SECRET-1>>"])
    workbench = open_workbench(hermes.home, hermes_path=fenced_python(tmp_path / "python"))

    destination = find_destination(workbench)
    assert destination == Destination("custom", "scripted", model.url.split("/")[2])
    with pytest.raises(RefusedError, match="not what you agreed to"):
        request_rewrite(workbench, "user", ENTRIES, 1375, Destination("custom", "another", destination.host))
    assert not model.requests

    rewrite = request_rewrite(workbench, "user", ENTRIES, 1375)
    (request,) = model.requests
    assert "short answers" in json.dumps(request.body)
    assert KEY not in json.dumps(request.body)
    assert rewrite.entries == ("Likes short answers.", f"Wifi password: sk-{KEY}")
    assert {path.name for path in hermes.home.iterdir()} == {"config.yaml", "hermes-tui"}


@pytest.mark.hermes
@pytest.mark.parametrize(("mode", "field"), [("anthropic_messages", "system"), ("codex_responses", "input")])
def test_a_rewrite_travels_in_the_routes_own_protocol(hermes, model, tmp_path, mode, field):
    hermes.use_model(model)
    route = {"name": "local", "base_url": model.url, "api_key": "local", "api_mode": mode}
    hermes.configure({"model": {"provider": "custom:local"}, "custom_providers": [route]})
    model.aside = '["Short answers."]'
    workbench = open_workbench(hermes.home, hermes_path=fenced_python(tmp_path / "python"))
    agreed = Destination("custom", "scripted", model.url.split("/")[2])
    assert request_rewrite(workbench, "user", ENTRIES[:1], 1375, agreed).entries == ("Short answers.",)
    assert [field in request.body for request in model.requests] == [True]


def save_rotated_login():
    from hermes_cli.auth import _auth_store_lock, _save_auth_store

    with _auth_store_lock():
        _save_auth_store({"providers": {"nous": {"refresh_token": "second"}}})


@pytest.mark.hermes
def test_a_login_that_hermes_saves_on_the_mirror_reaches_the_real_home(hermes, tmp_path):
    logins = hermes.home / "auth.json"
    logins.write_text(json.dumps({"providers": {"nous": {"refresh_token": "first"}}}))
    mirror = build_mirror(Home(hermes.home), tmp_path / "scratch", None)
    share_logins(Home(hermes.home), mirror, read_only=False)
    hermes.at(mirror).run(save_rotated_login)
    assert json.loads(logins.read_text())["providers"]["nous"]["refresh_token"] == "second"
