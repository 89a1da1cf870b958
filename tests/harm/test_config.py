"""config.yaml is shown without its secrets, and can be written wherever people keep it."""

import difflib
import subprocess
import sys

import pytest

from hermes_tui.workbench.config_edits import StagedConfig
from tests.support.shared import shared_path

SECRETS = """\
shared: &key LEAK
model:
  api_key:
    LEAK
  base_url: https://ann:LEAK@host.test/v1?k=LEAK
auxiliary:
  api_key: >-
    LEAK
    LEAK
  token: *key
  # api_key: LEAK
  extra_headers: {X-Tenant: LEAK}
mcp_servers:
  a: {command: npx, args: [--token=LEAK, --password, LEAK, -H, "X-Auth: LEAK", LEAK2x9f, "postgres://a:LEAK@h/d"]}
  b:
    command: serve --key LEAK2x9f
    env:
      GITLAB_PAT: LEAK
      ANYTHING: 'LEAK'
  c:
    url: https://mcp.test/s/LEAKc1d07be24f6a8c55e0b1d/mcp
    client_cert: [/a.pem, /a.key, LEAK]
    # args: ["--password", "LEAK"]
  d: {url: "https://bob:a/LEAK+7@mcp.test/k/LEAKq/mcp?LEAK", args: [localhost, root, LEAK, --licence, LEAK-PLMZ]}
  e:
    url: https://mcp.test/sse#token=LEAK
    environment: {SERVICE: LEAK}
    args:
      - -y
      # - LEAK
"""
HARMLESS = """\
model:
  default: claude-sonnet-4-5-20250929
  max_tokens: 4096
  key_env: OPENAI_API_KEY
  api_key: ${OPENAI_API_KEY}
  base_url: http://127.0.0.1:8080/v1
mcp_servers:
  files:
    command: /usr/bin/python3
    args: [-y, "@scope/server-files@1.2.0", --verbose]
    timeout: 8080
    headers: {Authorization: "Bearer ${TOKEN}"}
"""


@pytest.mark.parametrize("text", [SECRETS, SECRETS.replace("\n", "\r\n"), "\ufeff" + SECRETS])
def test_a_diff_masks_a_secret_wherever_it_stands(text):
    staged = StagedConfig("", "", text)
    assert "LEAK" not in staged.diff()
    assert staged.diff(reveal=True).count("LEAK") == SECRETS.count("LEAK")
    assert staged.diff().count("\n") == staged.diff(reveal=True).count("\n")


def test_a_line_of_context_is_masked_though_its_key_is_out_of_sight():
    before = "env:\n  A: 1\n  B: 2\n  C: LEAK\n  D: LEAK\nlast: 1\n"
    assert "LEAK" not in StagedConfig("", before, before.replace("last: 1", "last: 2")).diff()


def test_text_that_is_not_yaml_is_masked_by_the_line():
    assert "LEAK" not in StagedConfig("", "a: [\napi_key: LEAK\n", "").diff()


@pytest.mark.parametrize("before", ["", HARMLESS.replace("4096", "1").replace("--verbose", "-v"), HARMLESS + "x: 1\n"])
def test_the_rest_is_an_ordinary_diff(before):
    usual = difflib.unified_diff(before.splitlines(), HARMLESS.splitlines(), *["config.yaml"] * 2, n=2, lineterm="")
    assert StagedConfig("", before, HARMLESS).diff() == "\n".join(usual)


@pytest.mark.parametrize("value", ["!LEAKhunter2 x", "*LEAKhunter2", "!!int LEAKhunter2"])
def test_a_parsers_error_quotes_no_value(run, tmp_path, value):
    (tmp_path / "config.yaml").write_text(f"mcp_servers:\n  a:\n    env:\n      PW: {value}\n")
    for command in (["doctor"], ["prompt"], ["prompt", "cut", "--mcp", "a"]):
        outcome = run("--home", tmp_path, *command)
        said = outcome.out + outcome.err
        assert "config.yaml cannot be read" in said and "LEAK" not in said and "config.yaml: config.yaml" not in said


def test_cutting_the_sample_servers_prints_none_of_their_keys(run, tmp_path):
    (tmp_path / "config.yaml").write_bytes(shared_path("inputs/harm/mcp-secrets.yaml").read_bytes())
    cut = run("--home", tmp_path, "prompt", "cut", "--mcp", "a,b,c,d")
    assert cut.out.count("+    enabled: false") == 4 and "f3a9c1d0" not in cut.out


@pytest.mark.parametrize("ending", ["|\n    Be brief.", "|+\n    Be brief.\n\n"])
def test_the_plugin_is_installed_in_a_config_that_ends_in_a_block_of_text(run, tmp_path, ending):
    text = f"model:\n  default: scripted\nagent:\n  system_prompt: {ending}"
    (tmp_path / "config.yaml").write_text(text)
    assert run("--home", tmp_path, "plugin", "install", "--guard").code == 0
    assert (tmp_path / "config.yaml").read_text().endswith(text)
    assert run("--home", tmp_path, "plugin", "uninstall").code == 0
    assert (tmp_path / "config.yaml").read_text() == text


def test_a_config_that_is_mounted_by_itself_is_written_in_place(tmp_path):
    home, outside = tmp_path / "home", tmp_path / "on-the-host.yaml"
    home.mkdir()
    (home / "config.yaml").touch()
    outside.write_text("compression:\n  summary_model: a-small-model-with-a-long-name\n  summary_provider: ''\n")
    mounted = ["unshare", "-rm", "sh", "-c", 'mount --bind "$1" "$2" && shift 2 && exec "$@"', "sh"]
    mounted += [outside, home / "config.yaml"]
    if sys.platform != "linux" or subprocess.run([*mounted, "true"]).returncode:
        pytest.skip("needs a mount namespace")
    before = outside.read_text()
    doctor = [*mounted, sys.executable, "-m", "hermes_tui", "--home", home, "doctor"]
    subprocess.run([*doctor, "fix", "dead-summary-keys", "--apply"], check=True)
    assert "auxiliary:" in outside.read_text()
    subprocess.run([*doctor, "undo"], check=True)
    assert outside.read_text() == before
    assert not list(home.glob(".config*"))
