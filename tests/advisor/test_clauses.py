"""Flags name a part of an entry, and following them loses nothing else."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hermes_tui.engine.memory.advisor.advise import advise, followed
from hermes_tui.engine.memory.advisor.facts import lost_facts
from hermes_tui.engine.memory.advisor.flags import AdvisedEntry
from hermes_tui.engine.memory.clauses import clauses_of, facts_of, without
from tests.advisor.scoring import STORES, TODAY, read_stores

GOOD = [
    text
    for name in ("dense.txt", "trades.txt")
    for store in read_stores(STORES / name)
    for label, text in store
    if label == "keep"
]
JUNK = [
    "the import was started with nohup, PID 55120",
    "fixed the export bug in PR #731 today",
    "the freeze lasts until 2026-02-17",
    "TODO: finish the audit notes tomorrow",
    "the kiosk password is Heron!4471x",
]
UPGRADES = [
    ("the kiosk runs Alpine 3 with Sway", "Kiosk upgraded to Alpine 4.", "Sway"),
    ("the wiki is on Trac 11 behind Traefik", "Wiki upgraded to Trac 12.", "Traefik"),
]


def flags_of(texts):
    return advise([AdvisedEntry("memory", text) for text in texts], [], TODAY)


def cleaned(*texts):
    return [left for text, flags in zip(texts, flags_of(texts), strict=True) if (left := followed(text, flags))]


def mixed_store(chance):
    """Good entries with junk and outdated clauses put in, beside copies and overlapping parts of them."""
    good = chance.sample(GOOD, 10)
    facts = [text[slice(*clause)] for text in good for clause in clauses_of(text)]
    entries, extras = list(good), chance.sample(JUNK, 3)
    for old, new, beside in chance.sample(UPGRADES, chance.randint(0, 2)):
        extras.append(old)
        entries.append(new)
        facts += [beside, new.rstrip(".")]
    for place, extra in zip(chance.sample(range(len(good)), len(extras)), extras, strict=True):
        end = chance.choice(clauses_of(good[place]))[1]
        entries[place] = f"{good[place][:end]}; {extra}{good[place][end:]}"
    entries += chance.choices(entries, k=2)
    entries += [max(facts_of(text), key=len) for text in chance.sample(good, 3)]
    one, two = chance.sample(good, 2)
    entries.append(f"{chance.choice(facts_of(one)).rstrip('.。')}; {two[slice(*clauses_of(two)[-1])]}")
    chance.shuffle(entries)
    return entries, facts


@pytest.mark.parametrize("seed", range(60))
def test_following_every_flag_in_any_order_keeps_every_good_fact(seed):
    chance = random.Random(seed)
    entries, facts = mixed_store(chance)
    at_once, in_turn = cleaned(*entries), list(entries)
    while flagged := [(at, flag) for at, flags in enumerate(flags_of(in_turn)) for flag in flags]:
        at, flag = chance.choice(flagged)
        in_turn[at : at + 1] = filter(None, [followed(in_turn[at], [flag])])
    for left in (at_once, in_turn):
        text = "\n".join(left).casefold()
        assert [fact for fact in facts if fact.casefold() not in text] == []
        assert "heron" not in text and "55120" not in text


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "Gateway runs as svc under systemd (PID 4411); never kill it.",
            "Gateway runs as svc under systemd; never kill it.",
        ),
        ("Fixed the retry bug (PR #317). The API needs a nonce.", "The API needs a nonce."),
        ("Office: desk 14; badge works until 2026-03-01; no dogs.", "Office: desk 14; no dogs."),
        ("Feed: channel 88410, write API: R4TQ8ZK2M7XW5HB9. Reads high.", "Feed: channel 88410. Reads high."),
        ("Safe: the code is 482916, and it is serviced each May.", "Safe: it is serviced each May."),
        ("接口:地址 erp.test,appSecret 为 Zq81mKd0Pw7Ys3Hn6Tb2,限调50次。", "接口:地址 erp.test,限调50次。"),
        ("NAS password is Kestrel88!; .env holds the rest.", ".env holds the rest."),
        ("# Setup\n- Uses zsh\n- Server started, PID 9912\n- Tabs", "# Setup\n- Uses zsh\n- Tabs"),
        ("平台:账号 ops01,接口密钥 Lp04Xv7Qa92Kd6Me;每日上限2000条。", "平台:账号 ops01;每日上限2000条。"),
    ],
)
def test_only_the_flagged_part_goes_and_the_rest_reads_well(before, after):
    assert cleaned(before) == [after]


def test_an_upgrade_takes_the_old_version_and_leaves_what_stood_beside_it():
    texts = ["Shop runs on Debian 12 behind the bastion; no deploys on Friday.", "Shop upgraded to Debian 13."]
    assert cleaned(*texts) == ["Shop runs behind the bastion; no deploys on Friday.", texts[1]]


def test_an_old_version_goes_without_the_subject_of_what_follows():
    texts = ["Proxy is nginx 1.24, installed under /opt/web; reloads are safe.", "Proxy upgraded to nginx 1.28."]
    assert cleaned(*texts) == ["Proxy is nginx, installed under /opt/web; reloads are safe.", texts[1]]


@pytest.mark.parametrize(
    "text",
    [
        "Tunnel to the test database is open in the background (PID 71344) on port 15432.",
        "Video export running in tmux, pid 77120; check back when it finishes.",
        "Grant report due 2026-03-31; needs the publication list.",
        "Release freeze until 2026-04-06; do not deploy.",
        "2025 年 11 月 1 日到 12 日封网，禁止发布。",
        "Booked the boiler service today; engineer comes tomorrow between 8 and 12.",
    ],
)
def test_no_scrap_is_left_of_a_passing_note(text):
    assert cleaned(text) == []


def test_a_narrower_denial_is_no_contradiction():
    texts = ["Ansible: lint in CI; run playbooks only from the bastion.", "Never run Ansible playbooks locally."]
    assert cleaned(*texts)[0] == texts[0]


@pytest.mark.parametrize(
    "texts",
    [
        ["Refunds (agreed 2026-03-04): by bank transfer only."],
        ["2026-02-14: images are pinned by digest."],
        ["Firm: two partners. Limited company, accounts filed, awaiting a licence. Quotes are in EUR."],
        ["Style > Replies: **Short** — one idea each", "Style > Replies: **Plain** — no jargon"],
        ["Service alpha: Go, chi; listens on port 8081.", "Service beta: Rust, axum; listens on port 8082."],
        ["Got burned by a wrong figure on 2025-11-14, so any total must be checked twice."],
        ["Tried Selenium for the bank site, it gets blocked; the working route is the CSV export."],
        ["Switched the player from VLC to the built-in one in April 2026; VLC is no longer used."],
        ["Closed files are kept seven years.", "Chinese New Year closes the port for two weeks."],
        [
            "On-call handover is Thursday at 10:00.",
            "Задания: 8–10 задач, ответы отдельным файлом, с телефона не читать.",
        ],
        ["say what is finished and what is still waiting on her."],
        ["Likes green tea and jazz.", "Likes green tea and chess."],
    ],
)
def test_good_entries_that_look_like_junk_are_left_alone(texts):
    assert not any(flags_of(texts))


def test_each_fact_keeps_its_heading_and_nothing_is_cut_inside_brackets_or_code():
    assert facts_of("Build: run `a; b` (e.g. nightly; or not). Ask Dr. Lin first.") == [
        "Build: run `a; b` (e.g. nightly; or not).",
        "Build: Ask Dr. Lin first.",
    ]


def test_a_lost_fact_is_named_unless_another_entry_says_it():
    entry = "Shop: Debian 12; backups at 02:00; never restart the worker."
    lost = lost_facts([entry], ["Shop backups run at 02:00.", "Restart the worker of the shop."])
    assert [text[slice(*span)] for text, span in lost] == ["Shop: Debian 12", "never restart the worker"]
    ((text, span),) = lost_facts(["Laptop runs Fedora 41 with GNOME; fish."], ["Laptop runs GNOME; fish."])
    assert text[slice(*span)] == "Fedora 41 with"


@given(st.text("ab1 ;.,:()`\n。；-é", min_size=1).map(str.strip).filter(bool), st.data())
def test_taking_out_a_clause_takes_no_other_word(text, data):
    start, end = data.draw(st.sampled_from(clauses_of(text)))
    left = without(text, [(start, end)])
    letters = [each for each in text[:start] + text[end:] if each.isalnum()]
    assert [each for each in left.lower() if each.isalnum()] == letters or len(clauses_of(text)) == 1
