import pytest
from hypothesis import given
from hypothesis import strategies as st

from hermes_tui.engine.compaction.guard import carry_rules
from hermes_tui.engine.conversation import markers
from hermes_tui.engine.conversation.carried import write_block
from hermes_tui.engine.conversation.messages import Message
from hermes_tui.engine.tokens import estimate_tokens
from hermes_tui.engine.words.loss import locate_rules

TABS, SPACES = "Always indent with tabs.", "From now on indent with four spaces."


def said(*texts):
    return [Message("user", text) for text in texts]


def summary(body="Work went on.", block="", role="user"):
    return Message(role, f"{markers.SUMMARY_OPENING} Preamble.\n{body}\n\n{markers.SUMMARY_END} ---\n\n{block}")


def test_only_what_is_missing_is_carried():
    rules = ["Never push to the release-9 branch.", "Always answer in French.", "Do not touch vendor/a.py.", TABS]
    after = [summary(f"- {rules[0]}"), *said(rules[2])]
    assert carry_rules(said(*rules), after, 500, memory=rules[1]).rules == (TABS,)


@pytest.mark.parametrize(
    "after",
    [[summary(), Message("tool", TABS)], [summary(f"User asked (deterministic, from compacted turns): {TABS!r}")]],
)
def test_a_rule_that_is_only_quoted_is_carried(after):
    assert carry_rules(said(TABS), after, 500).rules == (TABS,)


def test_a_rule_said_again_moves_to_its_last_place():
    assert carry_rules(said(TABS, SPACES, TABS), [summary()], 500).rules == (SPACES, TABS)


@pytest.mark.parametrize("after", [[summary(f"- {SPACES}")], [*said(SPACES), summary()]], ids=["summary", "head"])
def test_a_correction_that_survives_above_the_block_follows_the_rule_that_it_corrects(after):
    assert carry_rules(said(TABS, SPACES), after, 500).rules == (TABS, SPACES)


def test_a_correction_in_the_tail_needs_no_carrying():
    assert carry_rules(said(TABS, SPACES), [summary(), *said(SPACES)], 500).rules == (TABS,)


@pytest.mark.parametrize(
    "message",
    [
        Message("tool", TABS),
        Message("assistant", TABS),
        Message("user", f"What does this do?\n```\n{TABS}\n```"),
        summary(TABS),
        summary(block=write_block([TABS])),
    ],
)
def test_only_the_users_own_words_qualify(message):
    assert carry_rules([message], [], 500).block == ""


@given(st.integers(0, 700))
def test_the_block_keeps_to_its_budget_and_to_the_order_given(budget):
    rules = [f"Never write to the table orders_{number}." for number in range(10, 50)]
    carried = carry_rules(said(*rules), [summary()], budget)
    assert estimate_tokens(carried.block) <= budget
    assert list(carried.rules) == rules[carried.left_out :]
    assert not (carried.rules and carried.left_out) or f"{carried.left_out} more did not fit" in carried.block


def test_an_old_order_outranks_newer_remarks():
    remarks = [f"The invoice service number {number} has a queue of its own." for number in range(100, 200)]
    carried = carry_rules(said(TABS, *remarks), [summary()], 200)
    assert carried.rules[0] == TABS
    assert carried.left_out > 50


@pytest.mark.parametrize("role", ["user", "assistant"])
def test_the_loss_check_sees_the_block_and_takes_nobody_to_have_said_it(role):
    rules = said(f"Always sign in with the token ghp_{'a1B2c3' * 6}.", "Never do these:\n- push to main\n- skip tests")
    carried = carry_rules(rules, [summary()], 500)
    row = summary(block=carried.block, role=role)
    assert "ghp_a1" not in row.text
    assert markers.summary_in(row).carried == carried.rules
    assert [rule.place for rule in locate_rules(rules, [row])] == ["verbatim", "verbatim"]
    assert (markers.own_text(row), markers.is_from_user(row)) == ("", False)
