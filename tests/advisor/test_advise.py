from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hermes_tui.engine.memory.advisor.advise import advise
from hermes_tui.engine.memory.advisor.flags import AdvisedEntry, Reference
from hermes_tui.workbench.context import open_workbench
from hermes_tui.workbench.memory.references import reference_texts
from tests.advisor.scoring import STORES, TODAY, score


def flags_of(*texts, references=(), today=TODAY):
    return advise([AdvisedEntry("memory", text) for text in texts], references, today)


def kinds_of(*texts, **options):
    return [[flag.kind for flag in flags] for flags in flags_of(*texts, **options)]


@pytest.mark.parametrize("path", sorted(STORES.glob("*.txt")), ids=lambda path: path.stem)
def test_the_labelled_stores_meet_the_targets(path):
    flagged, total, _ = score(path)
    # One password in short.txt is a plain word in the middle of a sentence, which is a documented limit.
    assert total["secret"] - flagged["secret"] <= (path.stem == "short")
    assert flagged["other bad"] >= 0.7 * total["other bad"]
    assert flagged["keep"] <= 0.04 * total["keep"]


def test_a_contradiction_points_at_the_words_that_differ():
    texts = ["Staging runs Debian 11 behind a bastion.", "Staging runs Debian 12 behind a bastion."]
    (flag,), others = flags_of(*texts)
    assert (flag.kind, flag.other, flag.chars_freed, others) == ("contradiction", 1, len(texts[0]) + 3, ())
    assert (texts[0][slice(*flag.spans[0])], texts[1][slice(*flag.other_spans[0])]) == ("11", "12")


def test_a_key_survives_reordering_but_not_an_edit():
    one, two = "Invoices are due in 30 days.", "Invoices are due in 14 days."
    key = flags_of(one, two)[0][0].key
    assert flags_of("Likes jazz.", two, one)[1][0].key == key
    assert flags_of(one, "Invoices are due in 7 days.")[0][0].key != key


def test_no_reason_quotes_a_secret():
    advice = flags_of("The router password is Kestrel88, port 22.", "The router password is Falcon99, port 23.")
    assert [flags[0].kind for flags in advice] == ["secret", "secret"]
    assert not any(word in repr(advice) for word in ("Kestrel", "Falcon"))


@pytest.mark.parametrize("count", [2, 12])
def test_a_numbered_list_is_not_a_conflict(count):
    rooms = [f"Room {number} sleeps {number + 20} guests." for number in range(1, count + 1)]
    assert kinds_of(*rooms) == [[]] * count


def test_headings_and_empty_labels_are_vague():
    assert kinds_of("## 索引\n──────\n## 环境", "Replies: ---", "Replies: lead with the figure") == [
        ["vague"],
        ["vague"],
        [],
    ]


def test_one_of_several_copies_is_kept():
    assert kinds_of(*["Prefers window seats on trains."] * 3) == [[], ["duplicate"], ["duplicate"]]


def test_a_few_everyday_words_do_not_make_a_replacement():
    long = (
        "The nightly export job moved from cron to the worker queue in spring. It writes one file per shop and retries."
    )
    assert kinds_of(long, "Works in Lisbon, and writes in English and Portuguese.") == [[], []]


@pytest.mark.parametrize(
    "text", ["Freeze until 2026-04-06.", "Away 2-6 April 2026.", "Urlaub bis 06.04.2026", "出差到2026年4月6日"]
)
def test_a_date_expires_the_day_after(text):
    assert kinds_of(text, today=date(2026, 4, 6)) == [[]]
    assert kinds_of(text, today=date(2026, 4, 7)) == [["stale"]]


def test_an_unexplained_abbreviation_is_vague():
    assert kinds_of("20 years HK experience", "Writes Python for a living") == [["vague"], []]


def test_entries_that_repeat_a_home_s_texts_are_found(tmp_path):
    (tmp_path / "skills/ops/deploy").mkdir(parents=True)
    (tmp_path / "skills/ops/deploy/SKILL.md").write_text("# Deploy\n- Drain the queue before restarting workers.\n")
    (tmp_path / "AGENTS.md").write_text("Run the tests before each commit.", "utf-16")
    references = reference_texts(open_workbench(tmp_path))
    advice = flags_of(
        "Always drain the queue before restarting the workers.",
        "Run tests before every commit.",
        "Never run the tests before a commit.",
        references=references,
    )
    assert [[flag.source for flag in flags if flag.source] for flags in advice] == [
        ["The skill deploy"],
        ["AGENTS.md"],
        [],
    ]


@given(st.lists(st.text() | st.text("密码是İß 12.3/§:年月-not until 2026"), max_size=5))
def test_any_text_gives_evidence_inside_it(texts):
    for text, flags in zip(texts, flags_of(*texts, references=[Reference("SOUL.md", "\n".join(texts))]), strict=True):
        assert all(0 <= start <= end <= len(text) for flag in flags for start, end in flag.spans)
