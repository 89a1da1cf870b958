"""What some sessions cost, and the prices of their requests. Both are cheap: no message and no log is read."""

from collections.abc import Iterable

from ...engine.cost.prices import Prices, Rates, fitted_rates, with_given_price
from ...engine.cost.usage import Spend, UsageRow, spend_in
from ...hermes.store.usage import priced_usage, usage_of
from ..context import Workbench


def read_spend(workbench: Workbench, session_ids: Iterable[str]) -> dict[str, Spend]:
    """What each session cost, reviews and summaries included. A conversation's is `sum(values, Spend())`."""
    return {name: spend_in(rows) for name, rows in read_usage(workbench, session_ids).items()}


def read_prices(workbench: Workbench, session_ids: Iterable[str]) -> Prices:
    """What is needed to price the requests of these sessions."""
    rows = [row for own in read_usage(workbench, session_ids).values() for row in own]
    return Prices(rows, read_rates(workbench, {row.model for row in rows}))


def read_usage(workbench: Workbench, session_ids: Iterable[str]) -> dict[str, list[UsageRow]]:
    given = workbench.settings.prices
    found = usage_of(workbench.store, session_ids)
    return {name: [with_given_price(row, given) for row in rows] for name, rows in found.items()} if given else found


def read_rates(workbench: Workbench, models: Iterable[str]) -> dict[str, Rates]:
    """The rates of those models that have a price: from the settings, or else from Hermes' totals."""
    given = workbench.settings.prices
    found = {model: given.get(model) or fitted_rates(priced_usage(workbench.store, model)) for model in models}
    return {model: rates for model, rates in found.items() if rates}
