"""The probe for a workbench's home."""

from ..hermes.install import Install, NoHermesError, find_install
from ..hermes.probe.process import stop_probes
from ..hermes.probe.runner import Probe
from .context import Workbench

__all__ = ["NoHermesError", "install_of", "probe_of", "stop_probes"]


def install_of(workbench: Workbench) -> Install:
    if workbench.is_demo:
        raise NoHermesError("The demo does not run Hermes.", "Open your own home to use this.")
    return find_install(workbench.home, workbench.hermes_path)


def probe_of(workbench: Workbench) -> Probe:
    return Probe(install_of(workbench), workbench.home, workbench.read_only, workbench.settings.limits.probe_seconds)
