"""The reference folder beside the checkout. Tests that read it skip where there is none."""

import shutil
import tarfile
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[3] / "shared"
RECORDINGS = sorted(path.name.removesuffix(".tar.xz") for path in SHARED.glob("homes/*.tar.xz"))
AWKWARD_HOMES = sorted(
    {
        str(marker.parent.relative_to(SHARED / "inputs/homes"))
        for name in ("memories", "config.yaml")
        for marker in SHARED.glob(f"inputs/homes/**/{name}")
    }
)


def shared_path(relative):
    if not (SHARED / relative).exists():
        pytest.skip(f"needs ../shared/{relative}")
    return SHARED / relative


def recorded_home(name, folder):
    with tarfile.open(shared_path(f"homes/{name}.tar.xz")) as archive:
        archive.extractall(folder, filter="tar")
    return folder / name


def awkward_home(name, folder):
    """A writable copy of one of the small homes."""
    home = Path(shutil.copytree(shared_path(f"inputs/homes/{name}"), folder / "home", copy_function=shutil.copyfile))
    for path in [home, *home.rglob("*")]:
        path.chmod(0o700 if path.is_dir() else 0o600)
    return home
