"""How spend is worded, the same in the app and on the command line."""

from ..display import dollars, plural, short_number
from .report import Axis, CostReport, Group
from .usage import Spend

HEADINGS = {Axis.CAUSE: "cause, estimated", Axis.JOB: "cron job", Axis.PROFILE: "profile, this one and the others"}
_CENT = 0.005


def amount(spent: Spend, *, estimated: bool = False) -> str:
    """Dollars, or tokens where there is no price."""
    figure = f"{short_number(spent.tokens)} tokens" if spent.usd is None else dollars(spent.usd)
    return f"~{figure}" if estimated and not figure.startswith("<") else figure


def share(row: Group, total: Spend) -> str:
    """Of the dollars, or of the tokens where nothing has a price."""
    if total.usd and not row.usd:
        return ""
    part = (row.usd or 0) / total.usd if total.usd else row.tokens / max(total.tokens, 1)
    return "<1%" if 0 < part < 0.005 else f"{part:.0%}"


def period(days: int | None) -> str:
    return "In all" if days is None else "Last day" if days == 1 else f"Last {plural(days, 'day')}"


def pace(report: CostReport) -> str:
    return f"at this pace {monthly(report.pace_usd)} a month" if report.pace_usd else ""


def monthly(usd: float) -> str:
    return dollars(usd) if usd < 10 else f"${usd:,.0f}"


def notes(report: CostReport) -> list[str]:
    """What the total leaves out or takes in."""
    said = []
    if unpriced := [row.key for row in report.groups[Axis.MODEL] if row.unpriced_tokens]:
        tokens = short_number(report.total.unpriced_tokens)
        said.append(f"No price for {tokens} tokens of {', '.join(unpriced[:3])}. [prices] in settings.toml gives one.")
    if report.unrecorded.tokens:
        more = amount(report.unrecorded, estimated=True)
        said.append(f"Background reviews took {more} more. The log has them, but Hermes did not record them.")
    if report.days and (earlier := (report.total.usd or 0) - (report.insights_usd or 0)) >= _CENT:
        said.append(f"{dollars(earlier)} is of conversations begun earlier, which `hermes insights` leaves out.")
    return said
