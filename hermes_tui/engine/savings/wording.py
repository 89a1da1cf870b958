"""The phrases for savings, the same in the pane, the command and the web page."""

from ..display import plural, short_number
from .model import SavingsOrigin, SavingsReport

TITLES = {
    SavingsOrigin.PLUGIN: "Kept out by the plugin",
    SavingsOrigin.REPLAY: "Replay of your history",
    SavingsOrigin.HMC: "HMC's own count",
}
_CLAIMS = {
    SavingsOrigin.PLUGIN: "Pruning kept out",
    SavingsOrigin.REPLAY: "Pruning would have kept out",
    SavingsOrigin.HMC: "HMC reports",
}
STRATEGIES = {
    "short_circuit": "a success, in brief",
    "fold_logs": "repeated lines",
    "truncate": "the middle of output",
    "outline": "bodies of old source",
    "superseded_read": "files read again",
    "duplicate": "identical results",
    "near_duplicate": "look-alike results",
    "old_error": "failures long past",
    "mask": "old results",
    "edit_arguments": "text of old edits",
    # Only in cuts that an earlier version recorded.
    "fold_listings": "long lists of paths",
    "fold_json": "look-alike records",
}


def claim(report: SavingsReport) -> str:
    return _CLAIMS[report.source]


def figure(tokens: int) -> str:
    return f"~{short_number(tokens)}"


def aging(report: SavingsReport) -> str:
    if not (read := report.progress) or not read.aging_tokens:
        return ""
    return f"Masking old results could keep out {figure(read.aging_tokens)} more."


def without_cuts(report: SavingsReport) -> str:
    """The main finding of a report that has no cuts."""
    if (read := report.progress) and read.aging_tokens:
        part, whole = figure(read.aging_tokens), figure(read.result_tokens)
        return f"Masking old results could keep out up to {part} of their {whole} tokens"
    return "Nothing to cut so far" if read else "Nothing has been kept out so far"


def basis(report: SavingsReport) -> str:
    """What the figure rests on."""
    cuts = len(report.entries)
    if report.source is SavingsOrigin.HMC:
        return "The highest total of each session and strategy. Not checked against requests, and not added to ours."
    if (read := report.progress) is None:
        unsent = f" {report.unsent:,} more never reached a request, and are not counted." if report.unsent else ""
        return f"{plural(cuts, 'cut')}, each seen in a real request and counted once.{unsent}"
    scope = "" if read.complete else f", in the newest {read.sessions:,} of {plural(read.sessions_stored, 'session')}"
    return f"{cuts:,} of {plural(read.results, 'tool result')} would be cut on arrival{scope}."
