import ast
import re
import subprocess
import sys
from pathlib import Path

import yaml

import hermes_tui.plugin
from hermes_tui.engine.plugin_settings import PLUGIN_NAME
from hermes_tui.hermes.home import Home
from hermes_tui.hermes.plugin_copy import PluginCopy
from hermes_tui.plugin.host.names import NEEDS, lacking

PLUGIN = Path(hermes_tui.plugin.__file__).parent


def private_names(source):
    """Those that a module reaches for on anything but its own classes, as attributes or by name."""
    nodes = list(ast.walk(ast.parse(source)))
    own = {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    own |= {node.attr for node in nodes if isinstance(node, ast.Attribute) and ast.unparse(node.value) == "self"}
    names = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    names |= {node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)}
    return {name for name in names - own if re.fullmatch(r"_(?!workbench)[a-z]\w+", name)}


def test_private_names_of_hermes_are_used_only_in_host():
    users = {path.parent.name for path in PLUGIN.rglob("*.py") if private_names(path.read_text())}
    assert users == {"host"}


def test_the_copy_has_all_that_the_plugin_imports_and_no_other_subject(tmp_path):
    PluginCopy(Home(tmp_path)).write()
    folder = (tmp_path / "plugins/hermes-tui").rename(tmp_path / "copied")
    modules = {".".join(path.relative_to(tmp_path).with_suffix("").parts) for path in folder.rglob("*.py")}
    # The engine alone needs Hermes to be imported.
    script = "".join(f"import {name}\n" for name in modules - {"copied.plugin.compressor"})
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert not [name for name in modules if re.match(r"copied\.(cli|hermes|engine\.(doctor|live|prompt))", name)]


def test_the_manifest_has_our_name_and_version():
    manifest = yaml.safe_load((PLUGIN.parent / "plugin.yaml").read_text())
    assert (manifest["name"], manifest["version"]) == (PLUGIN_NAME, hermes_tui.__version__)


def test_a_need_is_met_by_any_of_its_names(monkeypatch):
    monkeypatch.setitem(NEEDS, "moved", (("json:_gone", "json:loads"),))
    monkeypatch.setitem(NEEDS, "gone", (("json:loads",), ("json:_gone", "no_such_module:loads")))
    assert (lacking("moved"), lacking("gone")) == (None, "this Hermes has no json._gone")
