"""Finds the lines for which Hermes withholds a project's rules file."""

from dataclasses import replace
from pathlib import Path

from ...engine.doctor.findings import Finding, Severity
from ...engine.doctor.history import SHOWN, quote
from ...engine.memory.threats import ThreatScan, spell_invisible
from ...files import read_file
from ..context import Workbench
from ..memory.scan import ask_hermes


def with_matching_lines(workbench: Workbench, finding: Finding, *, probe: bool) -> Finding:
    """The finding, with the lines that Hermes' scan objects to. It is only a note if the file now passes."""
    path = Path(finding.subject)
    try:
        text = read_file(path).decode(errors="replace") if path.is_absolute() else ""
    except (OSError, ValueError):
        text = ""
    if not text:
        return replace(finding, evidence=(*finding.evidence, "The file cannot be read from here, to find the line."))
    lines = text.split("\n")
    scan = ask_hermes(workbench, [text, *lines], scope="context") if probe else ThreatScan()
    if not (scan.partial or scan.threat_in(text)):
        passed = "The file passes the scan now. A conversation that began earlier still lacks it."
        return replace(finding, severity=Severity.INFO, evidence=(*finding.evidence, passed))
    matches = [
        f"Line {number}: {quote(spell_invisible(line))}" for number, line in enumerate(lines, 1) if scan.threat_in(line)
    ]
    why_none = f"The line was not looked for. {scan.partial}" if scan.partial else "The match spans several lines."
    return replace(finding, evidence=(*(matches[:SHOWN] or [why_none]), *finding.evidence))
