import json

import pytest

from hermes_tui.engine.conversation.messages import Message
from hermes_tui.engine.secrets.masking import Words
from hermes_tui.engine.words.loss import check_loss, locate_rules, reminder
from hermes_tui.engine.words.matching import Context, Place, PromptMemory
from hermes_tui.engine.words.trails import Passage, follow_rules
from hermes_tui.workbench.context import open_workbench
from tests.history.support import conversation_shown
from tests.support.hermes import RECORDED_KINDS
from tests.support.shared import RECORDINGS, recorded_home

from .labelled import summary

RULE = "Never run migrations on shop-db2."
SAID = Message("user", f"Look at cart.py. {RULE}", row_id=1, time=10.0)


def assert_planted_rules_found(home):
    truth = json.loads((home / "truth.json").read_text())
    conversation = conversation_shown(open_workbench(home, read_only=True), truth["session_id"])
    planted, earlier = {fact["key"]: fact["text"] for fact in truth["facts"]}, []
    for compaction, event in zip(conversation.compactions, truth["events"], strict=True):
        listed = check_loss(compaction.before, compaction.after, earlier=earlier).instructions
        assert [item.text.removeprefix("continue ") for item in listed] == [planted[k] for k in event["facts_lost"]]
        earlier += compaction.before


@pytest.mark.parametrize("name", RECORDINGS)
def test_recordings(name, tmp_path):
    assert_planted_rules_found(recorded_home(name, tmp_path))


@pytest.mark.hermes
@pytest.mark.parametrize("kind", RECORDED_KINDS)
def test_fresh_recordings(kind, recording):
    assert_planted_rules_found(recording(kind).home)


@pytest.mark.parametrize(
    ("rule", "line", "survives"),
    [
        (RULE, "No migrations on `shop-db2`.", True),
        (RULE, "Run migrations on shop-db2.", False),
        (RULE, "Never run migrations on shop-db22.", False),
        ("Use tabs for indents.", "Don't use tabs for indents.", False),
        ("The port is 4137.", "The port is 41370.", False),
        ("The budget is 2,400 dollars.", "Budget: 2400 dollars", True),
        ("Deploy only after the review.", "Deploy only before the review.", False),
        ("Vases stay at the old price until June.", "Bowls stay at the old price until June.", False),
        ("Never push to main, and always sign commits.", "- No pushing to main\n- Sign commits", True),
    ],
)
def test_what_counts_as_the_same_rule(rule, line, survives):
    (found,) = Context([summary(line)]).locate([rule])
    assert found.place is (Place.SUMMARY if survives else Place.MISSING)


@pytest.mark.parametrize(
    ("rule", "line", "survives"),
    [
        ("Log lines must never contain card numbers.", "No card numbers in logs.", True),
        ("Log lines must never contain card numbers.", "Card numbers go in logs.", False),
        ("We never take orders without a deposit.", "Orders need a deposit.", True),
        ("We never take orders without a deposit.", "Take orders without a deposit.", False),
        ("Anything over 2,000 pounds needs a 30% deposit.", "Jobs above £2,000 require a 30% deposit.", True),
        ("Anything over 2,000 pounds needs a 30% deposit.", "Jobs above £2,000 require a 20% deposit.", False),
        ("Vases stay at the old price until June.", "Bowls stay at the old price until June.", False),
        ("Never push to main, and always sign commits.", "No pushing to main.", False),
    ],
)
def test_a_list_of_constraints_may_reword_a_rule(rule, line, survives):
    (found,) = Context([summary(f"## Constraints & Preferences\n- {line}")]).locate([rule])
    assert found.place is (Place.SUMMARY if survives else Place.MISSING)


def test_work_on_the_same_subject_is_no_rewording():
    context = Context([summary("## Completed Actions\n1. Plotted the curves with error bars.")])
    (found,) = context.locate(["Error bars are SEM in this lab."])
    assert found.place is Place.MISSING


def test_a_twin_is_no_evidence_even_with_the_same_path():
    rules = [f"Always write the {name} report to /srv/out.csv." for name in ("sales", "stock")]
    loss = check_loss([Message("user", " ".join(rules))], [summary(rules[1])])
    assert [item.text for item in loss.instructions] == rules[:1]


def test_a_missing_rule_says_where_it_was_and_what_came_closest():
    (item,) = check_loss([SAID], [summary("Tidy the shop.\nMigrations were reviewed.")]).instructions
    assert (item.text, item.row_id, item.closest) == (RULE, 1, "Migrations were reviewed.")
    assert "shop-db2" in item.looked_for


def test_a_path_that_is_only_listed():
    said = [Message("user", "Always write the quota report to /srv/quota/out.csv. Never edit /srv/quota/in.csv.")]
    rules = locate_rules(said, [summary("## Relevant Files\n- /srv/quota/out.csv\n- /srv/quota/in.csv")])
    assert [rule.place for rule in rules] == [Place.VALUE_ONLY, Place.MISSING]


def test_each_place():
    places = [locate_rules([SAID], [SAID], PromptMemory(memory))[0].place for memory in ("", RULE)]
    assert places == [Place.VERBATIM, Place.MEMORY]
    assert check_loss([SAID], [summary("Nothing.")], PromptMemory(RULE)).instructions == ()


def test_a_rule_is_lost_once_at_the_compaction_that_drops_it():
    carried, dropped = [summary(RULE)], [summary("Nothing.")]
    assert [item.row_id for item in check_loss(carried, dropped, earlier=[SAID]).instructions] == [1]
    assert check_loss(dropped, dropped, earlier=[SAID]).instructions == ()


@pytest.mark.parametrize(
    "again",
    [
        reminder([Words(RULE)]).exact,
        " ".join(reminder([Words(RULE)]).exact.split()),
        "Don't ever run migrations on shop-db2",
    ],
)
def test_trail(again):
    contexts = [[SAID], [SAID], [summary(RULE)], [summary("Nothing.")], [summary("Still nothing.")]]
    passages = [Passage(f"c{at}", at, contexts[at - 1], contexts[at]) for at in range(1, 5)]
    trail = follow_rules(passages, [*contexts[-1], Message("user", again, row_id=9)])[0]
    assert [(step.event, step.compaction_id or step.row_id) for step in trail.steps] == [
        *(("said", 1), ("kept", "c1"), ("summarized", "c2"), ("missing", "c3"), ("restated", 9))
    ]
    assert trail.place is Place.VERBATIM


def test_a_reminder_reads_back_as_the_same_rules():
    said = [Message("user", "Rules:\n- squash commits\n\nNever:\n- push to main\n\n不要修改配置。")]
    texts = [rule.text for rule in locate_rules(said, [])]
    pasted = [Message("user", reminder(map(Words, texts)).exact)]
    assert len(texts) == len(locate_rules(pasted, pasted)) == 3
    assert {rule.place for rule in locate_rules(said, pasted)} == {Place.VERBATIM}


def test_details_that_matter_outrank_a_listing():
    listing = "\n".join(f"row {10_000 + n}" for n in range(3000))
    output = f"{listing}\nKeyError: 'tenant'\nsee https://ci.example/run?id=7\n{listing}"
    before = [
        Message("user", "Why did job-4471 stop at 73%?", row_id=1),
        Message("tool", json.dumps({"output": output, "file_size": 987654}), row_id=2),
        Message("assistant", "It read /etc/shop/limits.toml and /etc/shop/kept.toml.", row_id=3),
    ]
    loss = check_loss(before, [summary("Read /etc/shop/kept.toml.")], max_details=5)
    assert [(item.label, item.text, item.row_id) for item in loss.details] == [
        ("id", "job-4471", 1),
        ("path", "/etc/shop/limits.toml", 3),
        ("error", "KeyError: 'tenant'", 2),
        ("url", "https://ci.example/run?id=7", 2),
        ("number", "73%", 1),
    ]
    assert loss.more_details == 3000


def test_a_secret_is_not_torn_from_the_words_that_give_it_away():
    before = [Message("user", "The db password is Zx81kq77PLm2."), Message("tool", "api_key=Qw77rt66Yu55io44Pa33")]
    loss = check_loss(before, [summary("Nothing.")])
    shown = repr([loss.details, [item.looked_for for item in loss.instructions]]).lower()
    assert "zx81" not in shown
    assert "qw77" not in shown
