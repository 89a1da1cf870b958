"""What is masked on screen reaches memory, the clipboard and the model in the user's own words."""

import pytest

from hermes_tui import api
from hermes_tui.engine.checkpoints.model import Checkpoint
from hermes_tui.engine.checkpoints.progress import after_request
from hermes_tui.engine.compaction.guard import carry_words
from hermes_tui.engine.conversation.carried import Quote
from hermes_tui.engine.conversation.messages import Message
from hermes_tui.engine.history.reading import excerpt_for_model
from hermes_tui.engine.secrets.masking import MASK, WITHHELD, Words, mask_secrets
from tests.support.builders import HomeBuilder
from tests.support.shared import shared_path
from tests.support.ui import make_app, press, screen_text, settle, wait_until

VALUE = "id_ed25519_2026"
RULE = f"Always use the SSH key {VALUE} for the NAS."
CREDENTIAL = "Always call billing with sk-proj-Zx81kQm2Lw9Rt4Vb7Ny3 from now on."
CARRIED = f"Always call billing with sk-{WITHHELD} from now on."
SUMMARY = [{"role": "user", "content": "Modules were read."}]


def home_that_lost(rule, folder):
    home = HomeBuilder(folder).memory("Uses uv.")
    chat = home.chat("Backups").filler(2).turn(rule).filler(12)
    chat.compact("## Goal\nTidy up.").turn("Go on.")
    return home


@pytest.mark.parametrize(
    ("pane", "keys"),
    [
        ("Live", []),
        ("History", ["enter", "tab"]),
        ("History", ["c"]),
        ("Memory", ["slash", *"SSH key", "enter"]),
    ],
    ids=["live", "words", "compaction", "search"],
)
async def test_a_rule_is_copied_and_pinned_exactly(tmp_path, pane, keys):
    home = home_that_lost(RULE, tmp_path)
    app = make_app(home.path, now=home.now + 5, pane=pane)
    async with app.run_test(size=(120, 36)) as pilot:
        await settle(pilot)
        await press(pilot, *keys)
        await wait_until(pilot, f"SSH key {MASK}")
        await press(pilot, "y")
        assert app.clipboard.endswith(f"- {RULE}")
        assert VALUE not in screen_text(app) + "".join(note.message for note in app._notifications)
        await press(pilot, "p", "j", "enter", "enter")
    assert (home.path / "memories/MEMORY.md").read_text() == f"Uses uv.\n§\n{RULE}"


async def test_a_credential_is_withheld_until_it_is_revealed(tmp_path):
    home = home_that_lost(CREDENTIAL, tmp_path)
    app = make_app(home.path, now=home.now + 5)
    async with app.run_test(size=(120, 36)) as pilot:
        await wait_until(pilot, "likely rule no longer quoted")
        await press(pilot, "y")
        assert app.clipboard.endswith(CARRIED)
        await press(pilot, "v", "y")
        assert app.clipboard.endswith(CREDENTIAL)


async def test_a_message_that_is_read_in_full_is_copied_exactly(tmp_path):
    home = home_that_lost(RULE, tmp_path)
    app = make_app(home.path, now=home.now + 5, pane="History")
    async with app.run_test(size=(120, 36)) as pilot:
        await settle(pilot)
        await press(pilot, "c", "enter", "y")
        assert RULE in app.clipboard and VALUE not in screen_text(app)


def test_the_handoff_is_exact_and_the_reports_are_masked(tmp_path, run):
    home = home_that_lost(f"{RULE} {CREDENTIAL}", tmp_path)
    assert f"- {RULE} {CARRIED}" in run("--home", home.path, "handoff").out
    for flags in (["--once"], ["--once", "--json"]):
        shown = run("--home", home.path, "monitor", *flags).out
        assert "SSH key" in shown and VALUE not in shown


def test_the_guard_recall_and_checkpoints_give_the_model_exact_words():
    assert MASK in mask_secrets(RULE)
    said = f"{RULE} {CREDENTIAL}"
    assert f"> {RULE} {CARRIED}" in api.guard_block([{"role": "user", "content": said}], SUMMARY)
    assert excerpt_for_model(said, 0, len(said)) == f"{RULE} {CARRIED}"
    assert after_request(Checkpoint("", "", 0), Message("user", said)).current_task == f"{RULE} {CARRIED}"


def test_stars_that_an_earlier_release_carried_are_not_carried_on():
    starred = ["Never touch the S3 key ********.", "Always send the token ******** to billing."]
    said = [Message("user", "Never touch the S3 key reports/2026/q1.parquet.")]
    record = carry_words(said, [], 1500, carried_before=list(map(Quote, starred))).record
    assert [quote.text for quote in record] == [f"Always send the token {WITHHELD} to billing.", said[0].text]


def test_the_sample_of_harmless_values_is_neither_masked_nor_withheld():
    for line in shared_path("inputs/harm/not-secrets.txt").read_text("utf-8").splitlines():
        assert Words(line).outgoing() == mask_secrets(line) == line
