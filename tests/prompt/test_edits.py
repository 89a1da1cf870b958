"""Which switch in config.yaml a cut uses."""

from functools import reduce

import pytest

from hermes_tui.engine.config_edits import edited
from hermes_tui.engine.prompt.cuts import already_cut, cut_everywhere, edits_for
from hermes_tui.engine.prompt.model import PartKind, PromptCut
from hermes_tui.engine.prompt.schemas import FirstRequest

ENABLED = {"file": ["patch"], "web": ["web_search"], "notes": ["note"], "kanban": ["card"], "research": ["web_search"]}
REQUEST = FirstRequest("", (), (), ENABLED, listable=["file", "web"], plugin_toolsets=["notes"])


@pytest.mark.parametrize(
    ("entries", "name", "left", "elsewhere"),
    [
        (None, "web", ["file", "notes"], {}),
        (["hermes-cli", "no_mcp"], "web", ["file", "notes", "no_mcp"], {}),
        (["web", "file"], "web", ["file"], {}),
        (["file", "notes"], "notes", ["file"], {"known_plugin_toolsets": {"cli": ["notes"]}}),
        (["file"], "kanban", ["file"], {"agent": {"disabled_toolsets": ["kanban"]}}),
        (["web", "research"], "web", ["web", "research"], {"agent": {"disabled_toolsets": ["web"]}}),
    ],
)
def test_toolsets(entries, name, left, elsewhere):
    config = {"platform_toolsets": {"cli": entries}}
    after = reduce(edited, edits_for([PromptCut(PartKind.TOOLSET, name)], "cli", config, REQUEST), config)
    assert after == {"platform_toolsets": {"cli": left}, **elsewhere}


@pytest.mark.parametrize(
    ("entries", "names", "left"),
    [
        (None, ["crm"], ["file", "web", "notes", "wiki"]),
        (["file"], ["crm"], ["file", "wiki"]),
        (["file", "crm"], ["crm"], ["file", "no_mcp"]),
        (["file"], ["crm", "wiki"], ["file", "no_mcp"]),
        ('["file", "crm", "wiki"]', ["crm"], ["file", "web", "notes", "wiki"]),
    ],
)
def test_a_server_leaves_one_platform(entries, names, left):
    servers = {"crm": {}, "wiki": {}, "old": {"enabled": False}}
    config = {"mcp_servers": servers, "platform_toolsets": {"telegram": entries}}
    cuts = [PromptCut(PartKind.SERVER, name) for name in names]
    edits = edits_for(cuts, "telegram", config, REQUEST)
    after = reduce(edited, edits, config)
    assert (after, cut_everywhere(edits)) == ({**config, "platform_toolsets": {"telegram": left}}, ())
    assert [already_cut(cuts[0], platform, after) for platform in ("telegram", "cli")] == [True, False]
