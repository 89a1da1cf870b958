import pytest

from hermes_tui.engine.cost.prices import Rates, fitted_rates
from hermes_tui.engine.cost.usage import MAIN, TokenUse, UsageRow
from hermes_tui.workbench.cost.prices import read_spend
from tests.support.builders import HomeBuilder, every_schema

USES = [(9000, 0, 0, 300), (2000, 900_000, 0, 5000), (40_000, 200_000, 0, 20_000), (500, 0, 0, 900)]


def rows_at(rates, uses=USES):
    return [UsageRow("s", "m", MAIN, 1, TokenUse(*use), rates.price(TokenUse(*use)), 0, 0) for use in uses]


def test_rates_are_worked_back_from_the_totals():
    fitted = fitted_rates(rows_at(Rates(2.5, 1.25, 0, 10)))
    assert (fitted.input, fitted.cache_read, fitted.output) == pytest.approx((2.5, 1.25, 10), rel=0.001)


def test_after_a_change_of_price_the_usual_ratios_stand():
    fitted = fitted_rates(rows_at(Rates(3, 0.3, 0, 15)) + rows_at(Rates(1, 0.5, 0, 2)))
    assert (fitted.cache_read / fitted.input, fitted.output / fitted.input) == pytest.approx((0.1, 5))


@every_schema
def test_a_session_costs_what_hermes_stored_with_its_summaries(tmp_path, schema):
    home = HomeBuilder(tmp_path, schema)
    chat = home.chat(priced=True).filler(6).compact().turn("More.")
    table = "session_model_usage" if schema >= 22 else "sessions"
    [(stored,)] = home.sql(f"SELECT sum(estimated_cost_usd) FROM {table}")
    assert sum(each.usd for each in read_spend(home.workbench(), chat.session_ids).values()) == pytest.approx(stored)


def test_without_a_price_there_are_tokens_and_no_dollars(tmp_path):
    home = HomeBuilder(tmp_path)
    chat = home.chat().turn("One.", tokens=1000)
    spent = read_spend(home.workbench(), [chat.id])[chat.id]
    assert spent.usd is None and spent.unpriced_tokens == spent.tokens > 1000
