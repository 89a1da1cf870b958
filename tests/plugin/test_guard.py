import pytest
from hypothesis import given
from hypothesis import strategies as st

from hermes_tui import api
from hermes_tui.engine.compaction.guard import carry_words
from hermes_tui.engine.conversation import carried, markers
from hermes_tui.engine.conversation.carried import Quote
from hermes_tui.engine.conversation.messages import Message
from hermes_tui.engine.tokens import estimate_tokens
from hermes_tui.engine.words.loss import locate_rules
from hermes_tui.engine.words.quotes import confirmed_in

TABS, SPACES = "Always indent with tabs.", "From now on indent with four spaces."
RELEASED_BLOCK = (
    f"{carried.STANDING_OPENING} The user gave these earlier, and they still apply.\n\n- {TABS}\n{carried.STANDING_END}"
)


def said(*texts):
    return [Message("user", text) for text in texts]


def summary(body="Work went on.", block="", role="user"):
    return Message(role, f"{markers.SUMMARY_OPENING} Preamble.\n{body}\n\n{markers.SUMMARY_END} ---\n\n{block}")


def record_of(messages, after, budget=1000, memory="", **options):
    return [quote.text for quote in carry_words(messages, after, budget, memory, **options).record]


def test_all_that_the_user_typed_is_carried_as_history_and_none_of_it_as_an_instruction():
    typed = ["the nas is the grey box by the router", "fix the header", "ne touche pas à la prod"]
    block = api.guard_block([{"role": "user", "content": text} for text in typed], [])
    assert block.startswith(carried.RECORD_OPENING) and "history, not new requests" in block
    assert [line for line in block.splitlines() if line.startswith("> ")] == [f"> {text}" for text in typed]
    assert carried.STANDING_OPENING not in block


def test_only_what_the_context_lacks_is_carried():
    rules = ["Never push to the release-9 branch.", "Always answer in French.", "Do not touch vendor/a.py.", TABS]
    assert record_of(said(*rules), [summary(f"- {rules[0]}"), *said(rules[2])], memory=rules[1]) == [TABS]


@pytest.mark.parametrize(
    "after",
    [[summary(), Message("tool", TABS)], [summary("Indent with tabs, always.")], [summary(f"Not {TABS.lower()}")]],
    ids=["a tool", "a paraphrase", "the opposite"],
)
def test_what_is_no_quotation_does_not_stand_for_the_words(after):
    assert record_of(said(TABS), after) == [TABS]


def test_a_quoted_sentence_leaves_a_marked_gap():
    assert record_of(said(f"Look at cart.py first. {TABS} Then run it."), [summary(TABS)]) == [
        "Look at cart.py first. […] Then run it."
    ]


def test_pastes_and_bare_acknowledgements_are_left_out():
    pasted = "this failed\n\nme@nas:~$ sudo dd if=a.img of=/dev/sdb\ndd: no space left\n\nwhy is that"
    assert record_of(said("ok thanks", pasted, "👍", "sí, dale"), []) == ["this failed\nwhy is that"]


def test_words_said_again_move_to_their_last_place():
    assert record_of(said(TABS, SPACES, TABS), [summary()]) == [SPACES, TABS]


@pytest.mark.parametrize(
    "message",
    [
        Message("tool", TABS),
        Message("assistant", TABS),
        Message("user", f"```\n{TABS}\n```"),
        summary(TABS),
        summary(block=carried.write_record([Quote(TABS)])),
    ],
)
def test_only_the_users_own_words_qualify(message):
    assert carry_words([message], [], 500).block == ""


@given(st.integers(0, 700))
def test_the_block_keeps_to_its_budget_and_says_what_did_not_fit(budget):
    rules = [f"Never write to the table orders_{number}." for number in range(10, 50)]
    result = carry_words(said(*rules), [summary()], budget)
    assert estimate_tokens(result.block) <= budget
    assert [quote.text for quote in result.record] == rules[result.left_out :]
    assert not (result.record and result.left_out) or f"({result.left_out} message" in result.block


def test_over_budget_kept_words_come_first_then_rules_with_their_withdrawal_then_the_newest():
    kept, ban, lifted = "the grey box is the nas", "Never restart the kestrel service.", "restarting kestrel is allowed"
    talk = [f"what does the invoice queue number {number} hold" for number in range(100, 200)]
    result = carry_words(said(kept, ban, *talk[:9], lifted, *talk[9:]), [summary()], 400, kept=[kept])
    texts = [quote.text for quote in result.record]
    assert (result.standing, texts[:2], texts[-1]) == ((kept,), [ban, lifted], talk[-1])
    assert result.left_out == len(talk) - len(texts) + 2 > 50
    assert carry_words(said(kept, ban), [summary()], 60, kept=[kept]).block == carried.write_standing([kept])


def test_the_record_is_dated_and_reads_back():
    quotes = (Quote("one\n\n> two", 1_780_000_020), Quote("three", 1_780_000_080), Quote("four", 1_780_090_020))
    record = carried.write_record(quotes, 2)
    assert record.count("2026-") == 2
    assert carried.split_blocks(f"{record}\n\nAnd now?") == (quotes, "\n\nAnd now?")


def test_a_block_of_an_earlier_release_is_read_and_its_lines_are_not_taken_as_confirmed():
    row = summary(block=RELEASED_BLOCK)
    assert (markers.summary_in(row).carried, markers.own_text(row), confirmed_in([row])) == ((Quote(TABS),), "", [])
    result = carry_words([], [summary()], 500, carried_before=markers.summary_in(row).carried)
    assert (result.record, result.standing) == ((Quote(TABS),), ())


def test_a_withdrawal_ends_a_standing_instruction_until_it_is_kept_again():
    given, withdrawn = carried.write_standing([TABS, SPACES]), carried.write_withdrawn([TABS])
    assert carried.standing_in([given, withdrawn]) == [SPACES]
    assert carried.standing_in([given, withdrawn, carried.write_standing([TABS])]) == [SPACES, TABS]


@pytest.mark.parametrize("role", ["user", "assistant"])
def test_the_loss_check_sees_the_block_and_takes_nobody_to_have_said_it(role):
    rules = said(f"Always sign in with the token ghp_{'a1B2c3' * 6}.", "Never do these:\n- push to main\n- skip tests")
    result = carry_words(rules, [summary()], 500)
    row = summary(block=result.block, role=role)
    assert "ghp_a1" not in row.text
    assert markers.summary_in(row).carried == result.record
    assert [rule.place for rule in locate_rules(rules, [row])] == ["verbatim", "verbatim"]
    assert (markers.own_text(row), markers.is_from_user(row)) == ("", False)
