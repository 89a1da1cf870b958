"""Which switch in config.yaml a cut uses."""

from functools import reduce

import pytest

from hermes_tui.engine.config_edits import edited
from hermes_tui.engine.prompt.cuts import edits_for
from hermes_tui.engine.prompt.model import Cut, Kind
from hermes_tui.engine.prompt.schemas import FirstRequest

ENABLED = {"file": ["patch"], "web": ["web_search"], "notes": ["note"], "kanban": ["card"], "research": ["web_search"]}
REQUEST = FirstRequest("", (), (), ENABLED, {}, {}, ["file", "web"], ["notes"], {}, {}, {})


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
    after = reduce(edited, edits_for([Cut(Kind.TOOLSET, name)], "cli", config, REQUEST), config)
    assert after == {"platform_toolsets": {"cli": left}, **elsewhere}
