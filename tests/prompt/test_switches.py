from functools import reduce

import pytest

from hermes_tui.engine.config_edits import edited
from hermes_tui.engine.prompt.model import PartKind, PromptCut
from hermes_tui.engine.prompt.schemas import FirstRequest
from hermes_tui.engine.prompt.switches import switch_edits

from .homes import CONFIG, shop

REQUEST = FirstRequest("", (), (), {"file": ["patch"]}, listable=("file", "web"), defer_list=["todo", "cron"])
WEB, WIKI = PromptCut(PartKind.TOOLSET, "web", True), PromptCut(PartKind.SERVER, "wiki", True)
SERVERS = {"mcp_servers": {"wiki": {}, "mail": {}}}


def listing(*names):
    return {"platform_toolsets": {"telegram": list(names)}}


def deferring(*names):
    return {"tools": {"tool_search": {"defer": list(names)}}}


@pytest.mark.parametrize(
    ("before", "cuts", "after"),
    [
        ({}, [WEB], listing("file", "web")),
        (listing("file"), [WEB], listing("file", "web")),
        ({"agent": {"disabled_toolsets": '["web", "tts"]'}}, [WEB], {"agent": {"disabled_toolsets": ["tts"]}}),
        (SERVERS | listing("file", "no_mcp"), [WIKI], SERVERS | listing("file", "wiki")),
        (SERVERS | listing("file", "mail"), [WIKI, WEB], SERVERS | listing("file", "mail", "wiki", "web")),
        ({"mcp_servers": {"wiki": {"enabled": "no"}}}, [WIKI], {"mcp_servers": {"wiki": {"enabled": True}}}),
        (
            {"skills": {"platform_disabled": {"telegram": ["a", "b"], "slack": ["a"]}}},
            [PromptCut(PartKind.SKILL, "a", True)],
            {"skills": {"platform_disabled": {"telegram": ["b"], "slack": ["a"]}}},
        ),
        ({}, [PromptCut(PartKind.TOOL, "patch"), PromptCut(PartKind.TOOL, "todo", True)], deferring("cron", "patch")),
        (deferring(), [PromptCut(PartKind.TOOL, "patch")], deferring("patch")),
    ],
)
def test_a_switch_changes_only_what_keeps_it_as_it_is(before, cuts, after):
    assert reduce(edited, switch_edits(cuts, "telegram", before, REQUEST), before) == after


@pytest.mark.parametrize(
    ("flag", "said"), [("--restore", "Nothing named 'file' is off"), ("--defer", "needs a Hermes")]
)
def test_a_switch_that_does_not_exist_is_an_error(tmp_path, run, flag, said):
    home = shop(tmp_path)[0]
    done = run("--home", home.path, "prompt", "cut", flag, "file", "--apply")
    assert done.code and said in done.err and (home.path / "config.yaml").read_text() == CONFIG
