import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hermes_tui.engine.memory.batch import Batch, Operation, check_batch
from hermes_tui.engine.memory.export import batch_between
from hermes_tui.engine.memory.format import Rules, Target
from hermes_tui.engine.memory.matching import select, unique_substring

from .support import FACTS, OCTOBER, SECRET, add, file_of, patch, remove, swap


def check(file, *operations, other=()):
    return check_batch(Batch(Target.MEMORY, tuple(Operation(**each) for each in operations)), file, other=other)


def test_every_failing_operation_is_reported():
    verdict = check(file_of(*FACTS), remove("nothing"), remove("kiln"), remove("s"), add(" "), add("a\u200db"))
    assert [step.outcome for step in verdict.operations] == ["no_match", "ok", "ambiguous", "invalid", "blocked"]
    assert (verdict.ok, verdict.writes) == (False, False)


@pytest.mark.parametrize(
    ("stored", "typed", "named"),
    [
        ("it’s fired daily", "it's fired", "right single quotation mark (U+2019); curly"),
        ("cone 6 — never 10", "6 - never", "em dash (U+2014)"),
        (unicodedata.normalize("NFD", "the café opens"), "café opens", "decomposed (NFD)"),
        ("the café opens", unicodedata.normalize("NFD", "café opens"), "composed (NFC)"),
        ("Uses Docker", "docker", "upper and lower case"),
        ("10\u00a0kg bags", "10 kg", "no-break space (U+00A0)"),
        ("first\nsecond", "first second", "line break (U+000A)"),
        ("端口：８０", "端口:80", "fullwidth colon"),
        ("backups run nightly", "backups ran nightly", "character 10"),
        ("we do deploys from nine", "deploy from", "character 7"),
    ],
)
def test_a_near_miss_names_the_character_and_offers_a_working_text(stored, typed, named):
    file = file_of(*FACTS, stored)
    (step,) = check(file, remove(typed)).operations
    assert step.outcome == "no_match" and named in step.reason
    assert check(file, remove(step.matches[0].suggestion)).entries == FACTS


def test_other_reasons_for_a_miss_are_told_apart():
    operations = remove("kiln"), remove("Fridays"), remove("metric"), remove("Supply.\n§\nShelves")
    steps = check(file_of(*FACTS), *operations, other=["Prefers metric units."]).operations
    assert "earlier operation" in steps[1].reason
    assert "USER.md" in steps[2].reason
    assert "across a separator" in steps[3].reason


def test_an_entry_inside_another_has_no_suggestion():
    (step,) = check(file_of("test", "tests pass"), remove("test")).operations
    assert [match.suggestion for match in step.matches] == [None, "tests pass"]
    assert "no old_text selects it" in step.reason


def test_a_suggestion_is_never_a_piece_of_a_secret():
    entries = [f"The deploy key is {SECRET}", "The deploy key is lost"]
    assert unique_substring(entries[0], entries, Rules()) == entries[0]


@given(st.lists(st.text("ab c茶", min_size=1).map(str.strip).filter(bool), min_size=1, max_size=5, unique=True))
def test_a_suggestion_selects_its_entry_alone(entries):
    suggestion = unique_substring(entries[0], entries, Rules())
    if suggestion is None:
        assert any(entries[0] in other for other in entries[1:])
    else:
        assert [match.entry for match in select(entries, suggestion, Rules())] == entries[:1]


def test_what_passes_but_loses_something_is_warned_of():
    assert "Most of the entry is lost" in check(file_of(*FACTS), swap("Fridays", "Mondays")).operations[0].warning
    assert "2 entries" in check(file_of(), add("a\n§\nb")).operations[0].warning
    assert "All 2 copies" in check(file_of("a", "b", "a"), remove("a")).operations[0].warning
    assert check(file_of("a"), remove("a")).warnings == ("This empties MEMORY.md.",)


@pytest.mark.parametrize(
    ("rule", "raw", "operation", "old", "new"),
    [
        ({"exact_match_wins": True}, "test\n§\ntests", remove("test"), "ambiguous", "ok"),
        ({"folds_typography": True}, "it’s", remove("it's"), "no_match", "ok"),
        ({"new_text_alias": True}, "", {"action": "add", "new_text": "a"}, "invalid", "ok"),
        ({"batch_may_empty": False}, "a", remove("a"), "ok", "would_empty"),
        ({"spacing_is_drift": False}, "a\n\n§\nb", remove("a"), "drift", "ok"),
        ({"removals_skip_budget": True}, "a\n§\nbbbbbbbbb\n§\nccccccccc", remove("a"), "over_limit", "ok"),
        ({"strips_bom": True}, "\ufeff" + "a" * 14, add("a" * 14), "drift", "ok"),
    ],
)
def test_newer_rules_change_the_verdict(rule, raw, operation, old, new):
    assert check(file_of(raw, limit=14), operation).outcome == old
    assert check(file_of(raw, limit=14, **rule), operation).outcome == new


@pytest.mark.parametrize(
    ("operation", "outcome", "words"),
    [
        (patch("00", "11"), "ambiguous", "2 times"),
        (patch("tea", "tea"), "invalid", "changes nothing"),
        (patch("tea", " "), "invalid", "longer span"),
        (patch("it's tea", "rum"), "no_match", "exactly as the entry has it"),
        (patch("tea", "t\u200bea"), "blocked", "a patched entry"),
        ({**patch("milk", "rum"), "matched_entry": "it’s tea for 1000"}, "no_match", "exactly"),
        ({**remove("tea"), "matched_entry": "it’s tea"}, "no_match", "no other is touched"),
        ({**add("rum"), "stray_target": True}, "invalid", "one store"),
        (swap("tea", "rum"), "invalid", "has no replace"),
        (remove("\\n"), "no_match", "No entry"),
    ],
)
def test_each_way_to_fail_under_the_newer_rules_is_named(operation, outcome, words):
    verdict = check(file_of("it’s tea for 1000", "milk", **OCTOBER), operation)
    assert verdict.outcome == outcome and words in verdict.operations[0].reason


def test_a_patch_keeps_its_white_space_and_the_rest_of_the_entry():
    assert check(file_of("green tea daily", **OCTOBER), patch(" tea ", " rum, ")).entries == ("green rum, daily",)


def test_a_patch_is_offered_only_the_span_that_was_meant():
    file = file_of("Uses Docker Compose on staging", "backups run nightly", **OCTOBER)
    steps = check(file, patch("docker compose", "Podman"), patch("backups ran nightly", "none")).operations
    assert [step.matches[0].suggestion for step in steps] == ["Docker Compose", None]


def test_an_exported_patch_stays_clear_of_a_secret_in_its_entry():
    file = file_of(f"The token is {SECRET} and it is for staging only.", *FACTS, **OCTOBER)
    wanted = (file.entries[0].replace("staging", "the shop"), *FACTS)
    exported = batch_between(file, wanted)
    assert exported.operations == (Operation("patch", " and it is for the shop only.", " and it is for staging only."),)
    assert check_batch(exported, file).entries == wanted


def test_an_export_is_a_lone_remove_where_a_batch_would_be_refused():
    assert batch_between(file_of("tea", **OCTOBER), []).single
    assert batch_between(file_of(*FACTS, limit=45), FACTS[1:]).single
    assert not batch_between(file_of(*FACTS), FACTS[1:]).single
