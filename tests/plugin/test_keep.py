"""Words that are kept from outside reach a running Hermes."""

import pytest

from hermes_tui.engine.conversation.carried import STANDING_OPENING, WITHDRAWN_OPENING, standing_in
from hermes_tui.workbench.history.keeping import DELIVERY
from tests.support.hermes import Hermes
from tests.support.plugin import install_plugin, plugin_warnings
from tests.support.scripted_model import ScriptedModel
from tests.support.ui import make_app, press, settle

from .support import open_chat, text_sent, work_then_compress

pytestmark = pytest.mark.hermes

WORDS = "the grey box by the router is off limits"


@pytest.mark.parametrize(("guard", "in_place"), [(True, True), (False, False)], ids=["guarded", "rotated, unguarded"])
@pytest.mark.slow
async def test_kept_words_are_in_the_next_request_and_outlast_compactions(tmp_path, run, guard, in_place):
    hermes = Hermes(tmp_path)
    install_plugin(hermes, guard=guard)
    with ScriptedModel() as model:
        hermes.use_model(model)
        hermes.configure({"compression": {"in_place": in_place, "protect_first_n": 0, "protect_last_n": 4}})
        with hermes.process() as process:
            chat = open_chat(process, model, enabled_toolsets=["file"])
            chat.say("hello")
            for prompts in ([WORDS], []):
                work_then_compress(chat, *prompts)
            session = chat.say("What next?")["session_id"]
            before = model.turns[-1].body["messages"]
            assert STANDING_OPENING not in text_sent(model.turns[-1])

            async with make_app(hermes.home, pane="History").run_test(size=(120, 36)) as pilot:
                await settle(pilot)
                await press(pilot, "enter", "tab", "slash", *"grey", "enter", "p", "enter")
                assert [note.message for note in pilot.app._notifications] == [DELIVERY]
            chat.say("And then?")
            sent = model.turns[-1].body["messages"]
            assert sent[: len(before)] == before
            assert standing_in([sent[-1]["content"]]) == [WORDS]

            chat.say("And after that?")
            assert model.turns[-1].body["messages"][: len(sent)] == sent
            assert text_sent(model.turns[-1]).count(STANDING_OPENING) == 1

            for _ in range(2):
                work_then_compress(chat)
                session = chat.say("Still there?")["session_id"]
                assert standing_in([text_sent(model.turns[-1])]) == [WORDS]

            listed = run("--home", hermes.home, "history", "words", "--session", session, "--json").json["words"]
            (kept,) = [each for each in listed if each["kept"]]
            assert (kept["text"], kept["place"]) == (WORDS, "quoted")
            assert not any(STANDING_OPENING in each["text"] for each in listed)
            run("--home", hermes.home, "history", "unkeep", kept["row_id"])
            for prompt in ("One more.", "And the last."):
                chat.say(prompt)
                assert standing_in([text_sent(model.turns[-1])]) == []
                assert text_sent(model.turns[-1]).count(WITHDRAWN_OPENING) == 1
    assert plugin_warnings(hermes) == []
