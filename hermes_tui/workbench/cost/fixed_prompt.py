"""What the fixed prompt costs, by Cost's own model, so that Prompt can put a price on a cut."""

from ...engine.cost.causes import FIXED
from ...engine.cost.usage import MAIN, Spend
from ..context import Workbench
from .accounts import Accounts
from .spend import DAYS

_SAMPLE = 5
"""Only this many of the newest conversations are split, since all of them can take half a minute."""


def usd_per_fixed_token(workbench: Workbench, platform: str) -> float | None:
    """What one token of the fixed prompt cost over all of a platform's recent requests. None without a price."""
    accounts = Accounts(workbench, DAYS)
    priced = [each for each in accounts.all if each.owner.source == platform and each.spend.usd]
    newest = sorted(priced, key=lambda each: each.sessions[-1].started_at, reverse=True)[:_SAMPLE]
    charges = (charge for *_, bill in accounts.bills(newest, masked=True) for charge in bill.charges)
    fixed = sum((charge.spend_on(FIXED) for charge in charges if charge.row.usd), Spend())
    if not (fixed.usd and fixed.tokens):
        return None
    rows = (row for each in priced for row in each.rows if row.task == MAIN and row.usd)
    return fixed.usd / fixed.tokens * sum(row.calls * _share_after(accounts.since, row.first, row.last) for row in rows)


def _share_after(since: float, first: float, last: float) -> float:
    """How much of a total's span lies in the period."""
    return 1 if first >= since else max(last - since, 0) / (last - first or 1)
