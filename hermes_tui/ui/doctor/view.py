"""How the Doctor pane draws a report and a finding."""

from collections.abc import Sequence

from textual.content import Content

from ...engine.compaction.trigger import FigureSource
from ...engine.display import byte_size, plural, short_number
from ...engine.doctor.findings import Finding, Remedy, Severity
from ...workbench.doctor.report import DoctorReport
from ..graphics import bar
from ..text import Part, dotted, lines, styled
from ..widgets.row_list import Column

COLUMNS = (Column(width=7), Column(width=10, needs=100), Column(), Column(width=8, right=True, needs=60))
_STYLES = {Severity.ERROR: "bold $error", Severity.WARNING: "bold $warning", Severity.INFO: "$muted"}
_SOURCES = {FigureSource.RECORDED: "recorded", FigureSource.HERMES: "by Hermes", FigureSource.OURS: "by our rules"}
_REMEDIES = {
    Remedy.EDIT_CONFIG: ("fix", "review the config edit, then write it"),
    Remedy.HANDOFF: ("handoff", "write a brief for a fresh conversation"),
    Remedy.OPEN_COMPACTION: ("history", "see what was lost"),
    Remedy.OPEN_MEMORY: ("memory", "open the Memory pane"),
    Remedy.OPEN_PLUGIN: ("plugin", "install the plugin again"),
    Remedy.OPTIMIZE: ("optimize", "have Hermes optimize the store"),
    Remedy.COPY: ("copy", "copy the command"),
}


def finding_cells(finding: Finding) -> Sequence[Part]:
    remedy = _REMEDIES[finding.remedy][0] if finding.remedy else ""
    return [
        (finding.severity, _STYLES[finding.severity]),
        (finding.area, "$muted"),
        finding.message,
        (remedy, "$accent"),
    ]


def finding_title(finding: Finding) -> str:
    return f"{finding.severity.capitalize()} · {finding.area}"


def finding_detail(finding: Finding) -> Content:
    rows: list[Part] = [(finding.message, _STYLES[finding.severity] if finding.is_problem else "bold")]
    if finding.evidence:
        rows += ["", ("Evidence", "bold $muted"), *finding.evidence]
    if finding.fix:
        rows += ["", ("Fix", "bold $muted"), _with_commands(finding.fix)]
    if finding.remedy:
        rows += ["", styled(("enter", "bold $accent"), f" {_REMEDIES[finding.remedy][1]}")]
    return lines(*rows)


def _with_commands(text: str) -> Content:
    return styled(*((part, "$primary") if index % 2 else part for index, part in enumerate(text.split("`"))))


def verdict(report: DoctorReport) -> Part:
    worst = report.findings[0]
    return report.verdict, _STYLES[worst.severity] if worst.is_problem or not report.is_complete else "$success"


def trigger_card(report: DoctorReport, width: int, _height: int) -> Content:
    window, trigger = report.limits.window_tokens, report.limits.trigger_tokens
    if not window or not trigger:
        return _blank_card("Off" if not report.limits.settings.enabled else "Unknown", width)
    source = report.limits.trigger.source
    figure = f"{'~' * (source is FigureSource.OURS)}{trigger:,}"
    return lines(
        styled((figure, "bold"), f" of {window:,}"),
        bar(width, window, [(trigger, "$primary")]),
        (f"{trigger / window:.0%} {_SOURCES[source]}, {report.limits.share_set:.0%} set", "$muted"),
    )


def summarizer_card(report: DoctorReport, width: int, _height: int) -> Content:
    sizing, window = report.sizing, report.limits.summarizer_room
    if not sizing or not window:
        return _blank_card("Unknown", width)
    style = "$primary" if sizing.needed_tokens <= window.tokens else "$warning"
    return lines(
        styled((f"~{sizing.needed_tokens:,}", "bold"), f" of {window.tokens:,}"),
        bar(width, window.tokens, [(sizing.middle_tokens, style), (sizing.headroom_tokens, "$secondary")]),
        dotted(
            (f"middle {short_number(sizing.middle_tokens)}", style),
            (f"headroom {short_number(sizing.headroom_tokens)}", "$secondary"),
        ),
    )


def store_card(report: DoctorReport, width: int, _height: int) -> Content:
    if not (facts := report.store):
        return _blank_card("None to read", width)
    total = facts.size_bytes + facts.wal_bytes
    data = total - facts.index_bytes - facts.free_bytes
    return lines(
        styled((byte_size(total), "bold"), f", {plural(facts.messages, 'message')}"),
        bar(width, total, [(data, "$primary"), (facts.index_bytes, "$secondary")]),
        dotted(
            ("data", "$primary"),
            (f"index {facts.index_share:.0%}", "$secondary"),
            (f"free {facts.free_bytes / total:.0%}", "$muted"),
        ),
    )


def _blank_card(word: str, width: int) -> Content:
    return lines((word, "$muted"), bar(width, 1, []))


CARDS = {"Compacts at": trigger_card, "A summary needs": summarizer_card, "Store": store_card}
