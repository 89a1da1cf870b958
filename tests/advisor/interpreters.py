"""Hermes' Python as the probe will find it: fenced to loopback, and with Mnemosyne added without touching Hermes."""

import subprocess

from tests.support.hermes import CHECKOUT, INSIDE, hermes_python, unavailable

MNEMOSYNE = CHECKOUT / ".cache/mnemosyne"


def fenced_python(folder, *, with_mnemosyne=False):
    if with_mnemosyne and not (MNEMOSYNE / "mnemosyne_hermes").is_dir():
        unavailable(f"needs Mnemosyne in {MNEMOSYNE}: run `make test`")
    hermes = hermes_python()
    subprocess.run([hermes, "-m", "venv", "--without-pip", folder], check=True)
    packages = next(hermes.parents[1].glob("lib/*/site-packages"))
    # The probe ignores PYTHONPATH, so the harness's fence has to come in this way.
    lines = [packages, f"import runpy; runpy.run_path({str(INSIDE / 'sitecustomize.py')!r})"]
    lines += [MNEMOSYNE] if with_mnemosyne else []
    (next(folder.glob("lib/*/site-packages")) / "hermes.pth").write_text("".join(f"{line}\n" for line in lines))
    return folder / "bin/python"
