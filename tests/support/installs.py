"""The test Hermes as other people have it: laid out by its source installer, or with a private name gone."""

import json
import subprocess
from pathlib import Path

import pytest

from .hermes import is_newer_hermes

_REMOVER = """
import importlib.machinery, sys
class Remover:
    def find_spec(self, name, path=None, target=None):
        if name in {names!r} and (spec := importlib.machinery.PathFinder.find_spec(name, path)):
            load = spec.loader.exec_module
            spec.loader.exec_module = lambda module: (load(module), vars(module).pop({names!r}[name], None))
            return spec
sys.meta_path.insert(0, Remover())
"""


def remove_name(python, *places):
    """`python` is a `fenced_python`. Each place is the `module:attribute` where some build has the name."""
    packages = next(python.parents[1].glob("lib/*/site-packages"))
    (packages / "remover.py").write_text(_REMOVER.format(names=dict(place.split(":") for place in places)))
    (packages / "remover.pth").write_text("import remover\n")


def source_install(hermes):
    """No venv: a checkout, a bare Python and a generation of dependencies in the home. Gives the `hermes` command."""
    if not is_newer_hermes():
        pytest.skip("this Hermes has no such installer")
    python, checkout = hermes.run(_lay_out, hermes.home)
    publish = (
        "import pathlib, sys; sys.path.insert(0, sys.argv[1]); from hermes_cli import _launchers;"
        " _launchers.ensure_install_launchers(*map(pathlib.Path, sys.argv[1:]))"
    )
    commands = hermes.folder / ".local/bin"
    subprocess.run([python, "-c", publish, checkout, commands], env=hermes.environment(), check=True)
    Path(checkout, "install-stamp.json").write_text(json.dumps({"updateMechanism": "self"}))
    return commands / "hermes"


def _lay_out(home):
    import importlib.metadata
    import json
    import shutil
    import sys
    import sysconfig
    from pathlib import Path

    from pm.environments import install_key

    home, packages, version = Path(home), Path(sysconfig.get_path("purelib")), sysconfig.get_python_version()
    checkout, python = home / "hermes-agent", home / "tools/python/bin/python3"
    state = home / "installs" / install_key(checkout)
    generation = state / "environments/first"
    dependencies = generation / f"lib/python{version}/site-packages"
    for folder in (checkout, dependencies, python.parent):
        folder.mkdir(parents=True)
    wheel = next(found for found in importlib.metadata.distributions() if found.name.startswith("hermes-agent"))
    own = {file.parts[0] for file in wheel.files} - {".."}
    for item in packages.iterdir():
        if item.name in own:
            (shutil.copytree if item.is_dir() else shutil.copy2)(item, checkout / item.name)
        else:
            (dependencies / item.name).symlink_to(item)
    shutil.copy2(Path(sys.executable).resolve(), python)
    (home / "tools/python/lib").symlink_to(Path(sys.base_prefix, "lib"))
    (generation / "pyvenv.cfg").write_text(f"version = {version}.0\n")
    (home / "tools/facts.json").write_text(json.dumps({"packages": {"python": {"entry": "python"}}}))
    (state / "facts.json").write_text(json.dumps({"packages": {"venv": {"environment": str(generation)}}}))
    return python, checkout
