import sys
from pathlib import Path

import pytest

from hermes_tui.engine.errors import WorkbenchError
from hermes_tui.hermes.home import NoHomeError, find_home
from tests.support.hermes import is_newer_hermes

# HERMES_HOME, the profile asked for, the active profile, and the home that results.
PRECEDENCE = [
    (None, None, None, ".hermes"),
    (None, None, "work", ".hermes/profiles/work"),
    (None, "play", "work", ".hermes/profiles/play"),
    (None, "default", "work", ".hermes"),
    (".hermes", None, "work", ".hermes/profiles/work"),
    (".hermes/profiles/play", None, "work", ".hermes/profiles/play"),
    (".hermes/profiles/play", "default", None, ".hermes"),
    (".hermes/nested", None, None, ".hermes/nested"),
    (".hermes/nested", None, "work", ".hermes/profiles/work"),
    (".hermes/nested", "play", None, ".hermes/profiles/play"),
    ("data", None, "work", "data"),
    ("data", "ops", None, "data/profiles/ops"),
]
NESTED = (".hermes/nested", "own", None, ".hermes/nested/profiles/own")


@pytest.fixture
def user():
    for folder in (".hermes/profiles/work", ".hermes/profiles/play", NESTED[-1], "data/profiles/ops"):
        (Path.home() / folder).mkdir(parents=True)
        # Newer Hermes takes no empty folder for a profile.
        (Path.home() / folder / "config.yaml").touch()
    return Path.home()


@pytest.mark.parametrize(("variable", "profile", "active", "expected"), [*PRECEDENCE, NESTED])
def test_precedence(user, monkeypatch, variable, profile, active, expected):
    (user / ".hermes/active_profile").write_text(active or "")
    monkeypatch.setenv("HERMES_HOME", str(user / variable) if variable else "")
    assert find_home(profile=profile).path == user / expected


def test_real_hermes_has_the_same_precedence(user, hermes):
    def chosen_homes(user, cases):
        import os
        import sys
        from pathlib import Path

        from hermes_cli.main import _apply_profile_override
        from hermes_constants import get_hermes_home

        os.environ["HOME"] = user
        homes = []
        for variable, profile, active, _ in cases:
            Path(user, ".hermes/active_profile").write_text(active or "")
            os.environ["HERMES_HOME"] = str(Path(user, variable)) if variable else ""
            sys.argv = ["hermes", *(["-p", profile] if profile else []), "config", "path"]
            _apply_profile_override()
            homes.append(get_hermes_home().relative_to(user))
        return homes

    cases = PRECEDENCE
    if is_newer_hermes():
        # It looks for a nested home's profiles under that home, and stops if they are not there.
        cases = [case for case in cases if case[0] != ".hermes/nested" or case[3] == ".hermes/nested"] + [NESTED]
    assert hermes.run(chosen_homes, user, cases) == [case[-1] for case in cases]


def test_the_hermes_command_reads_the_config_that_we_do(user, hermes):
    (user / ".hermes/active_profile").write_text("work\n")
    answer = hermes.cli("config", "path", env={"HOME": user, "HERMES_HOME": None})
    assert answer.stdout.strip() == str(find_home().config_file)


def test_a_named_folder_is_taken_as_given(user):
    (user / ".hermes/active_profile").write_text("work")
    assert find_home(user / ".hermes").profile == "default"


def test_a_relative_folder_still_knows_its_profile(user, monkeypatch):
    monkeypatch.chdir(user / ".hermes/profiles/work")
    assert find_home(Path("../play")).profile == "play"
    assert [home.profile for home in find_home(Path("../play")).profiles()] == ["default", "play", "work"]


def test_a_deleted_profile_is_not_listed(user):
    (user / ".hermes/profiles/.deleted").mkdir()
    (user / ".hermes/profiles/.deleted/play").touch()
    assert [home.profile for home in find_home().profiles()] == ["default", "work"]


def test_an_unknown_profile_lists_the_known_ones(user):
    with pytest.raises(WorkbenchError, match=r"no profile '\.\./data'.*default, play, work"):
        find_home(profile="../data")


@pytest.mark.parametrize("folder", ["absent", "~no-such-user/.hermes"])
def test_only_a_missing_default_home_leads_to_the_demo(folder):
    with pytest.raises(NoHomeError):
        find_home()
    with pytest.raises(WorkbenchError, match="no Hermes home") as caught:
        find_home(Path(folder))
    assert not isinstance(caught.value, NoHomeError)


def test_windows_keeps_its_home_in_local_app_data(tmp_path, monkeypatch):
    (tmp_path / "hermes").mkdir()
    monkeypatch.setenv("LOCALAPPDATA", str(tmp_path))
    monkeypatch.setattr(sys, "platform", "win32")
    assert find_home().path == tmp_path / "hermes"
