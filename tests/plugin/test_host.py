import ast
import re
from pathlib import Path

import hermes_tui.plugin

PLUGIN = Path(hermes_tui.plugin.__file__).parent


def private_names(source):
    """Those that a module reaches for on anything but its own classes, as attributes or by name."""
    nodes = list(ast.walk(ast.parse(source)))
    own = {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    own |= {node.attr for node in nodes if isinstance(node, ast.Attribute) and ast.unparse(node.value) == "self"}
    names = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    names |= {node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)}
    return {name for name in names - own if re.fullmatch(r"_(?!workbench)[a-z]\w+", name)}


def test_every_private_name_of_hermes_is_listed_in_host_and_used_only_beside_it():
    used = {path.stem: names for path in PLUGIN.rglob("*.py") if (names := private_names(path.read_text()))}
    assert used.keys() == {"host", "host_agent", "host_auxiliary"}
    listed = set(re.findall(r"\w+", (PLUGIN / "host.py").read_text()))
    assert used["host_agent"] | used["host_auxiliary"] <= listed
