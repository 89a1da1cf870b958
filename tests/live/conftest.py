import pytest

from tests.support.builders import HomeBuilder

RULE = "Always write the report to /srv/quota/out.csv from now on."


@pytest.fixture
def home(tmp_path):
    return HomeBuilder(tmp_path).config({"model": {"default": "scripted", "context_length": 128_000}})


def lose_a_rule(chat, **options):
    return chat.filler(2).turn(RULE).filler(3).compact(**options).turn("Carry on.")
