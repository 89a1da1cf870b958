from hypothesis import given
from hypothesis import strategies as st

from hermes_tui.engine.memory.diff import differences
from hermes_tui.engine.memory.draft import Draft
from hermes_tui.engine.memory.format import SEPARATOR, Target, split_entries
from hermes_tui.engine.memory.placeholders import Placeholders

from .support import SECRET

MEMORY, USER = Target.MEMORY, Target.USER
stores = st.lists(st.sampled_from("abcdefg"), max_size=6)


def draft_of(*entries):
    draft = Draft.of({MEMORY: entries, USER: ()})
    return draft, [slot.key for slot in draft.slots]


def after_hermes(draft, *entries):
    rebased, overtaken = draft.rebased({MEMORY: entries, USER: ()})
    return "".join(rebased.entries(MEMORY)), [slot.before for slot in overtaken]


def test_edits_follow_their_text_when_hermes_shifts_the_entries():
    draft, (a, b, c) = draft_of(*"abc")
    assert after_hermes(draft.drop(b).edit(c, "C").add(MEMORY, "n"), *"xabcy") == ("xaCyn", [])
    assert after_hermes(draft.shift(a, 1), *"abcy") == ("bacy", [])


def test_when_both_changed_an_entry_both_texts_survive():
    draft, (a, b, _) = draft_of(*"abc")
    text, overtaken = after_hermes(draft.edit(a, "A").drop(b), *"xyc")
    assert (sorted(text), overtaken) == (sorted("Axyc"), ["a", "b"])


def test_dropping_a_repeat_keeps_the_fact_after_hermes_has_dropped_it_too():
    draft, keys = draft_of(*"aba")
    assert after_hermes(draft.drop(keys[0]), *"abx") == after_hermes(draft.drop(keys[2]), *"abx") == ("abx", [])


def test_a_move_can_be_moved_back():
    draft, (a, _) = draft_of(*"ab")
    moved = draft.transfer(a)
    assert (moved.entries(MEMORY), moved.entries(USER)) == (("b",), ("a",))
    assert moved.transfer(moved.slots[-1].key) == draft


@given(stores, stores.map(lambda entries: list(dict.fromkeys(entries))), stores)
def test_nothing_that_either_side_added_is_lost(base, ours, theirs):
    draft = Draft.of({MEMORY: base}).becoming(MEMORY, ours)
    assert list(draft.entries(MEMORY)) == ours
    assert list(draft.rebased({MEMORY: base})[0].entries(MEMORY)) == ours
    merged = set(draft.rebased({MEMORY: theirs})[0].entries(MEMORY))
    assert (set(ours) | set(theirs)) - set(base) | (set(ours) & set(theirs)) <= merged <= set(ours) | set(theirs)


@given(st.text("a§\n\r "))
def test_whatever_is_typed_survives_a_reload(text):
    draft, keys = draft_of("first", "middle", "last")
    entries = draft.edit(keys[1], text).entries(MEMORY)
    assert split_entries(SEPARATOR.join(entries)) == entries


def test_a_reordered_entry_is_shown_as_moved():
    assert [(each.change, each.text) for each in differences([*"abc"], [*"bca"])] == [("moved", "a")]


def test_the_editor_never_holds_a_secret_or_a_control_and_gives_both_back():
    shield, text = Placeholders(reveal=False), f"key {SECRET} \x1b[31m a\u200db"
    assert shield.hide(text) == "key ghp_⟦secret 1⟧ ⟦U+001B⟧[31m a⟦U+200D⟧b"
    assert shield.restore(shield.hide(text)) == text
