import doctest

from hermes_tui import api
from tests.support.hermes import CHECKOUT

PAGE = CHECKOUT / "docs/reference/api.md"


def test_the_examples_in_the_manual_are_true():
    results = doctest.testfile(str(PAGE), module_relative=False, optionflags=doctest.ELLIPSIS, encoding="utf-8")
    assert (results.failed, results.attempted > 10) == (0, True)


def test_every_public_name_is_in_the_manual():
    assert [name for name in api.__all__ if f"`{name}(" not in PAGE.read_text("utf-8")] == []
