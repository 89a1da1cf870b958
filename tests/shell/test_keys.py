"""A letter means one thing everywhere."""

import importlib
import pkgutil
from collections import defaultdict

from textual.binding import Binding

import hermes_tui.ui

# Each letter, with the names of the actions that may have it. They are one meaning, said of different things.
MEANINGS = {
    "a": "add approve",
    "b": "batch",
    "c": "compactions compaction",
    "d": "drop delete remove reject",
    "e": "edit",
    "f": "filter period",
    "g": "first",
    "h": "collapse fold switch_box previous_value previous_list",
    "i": "ignore dismiss",
    "j": "down leave",
    "k": "up leave",
    "l": "expand fold switch_box next_value next_list facts read",
    "m": "merge",
    "n": "plan",
    "o": "order sort next_axis",
    "p": "pin project",
    "q": "leave back",
    "r": "recheck ask_again replay",
    "s": "choose conversation source",
    "t": "transcript",
    "u": "undo",
    "v": "reveal",
    "w": "write fix install",
    "x": "export",
    "y": "copy remind copy_command",
    "D": "drop_other reject_dead",
    "F": "forget agree",
    "S": "split next_split",
    "W": "ask rewrite ask_window",
}


def actions_by_letter():
    found = defaultdict(set)
    for module in pkgutil.walk_packages(hermes_tui.ui.__path__, "hermes_tui.ui."):
        for value in vars(importlib.import_module(module.name)).values():
            for binding in vars(value).get("BINDINGS", ()) if isinstance(value, type) else ():
                if value.__module__ == module.name and isinstance(binding, Binding):
                    for letter in filter(str.isalpha, (key for key in binding.key.split(",") if len(key) == 1)):
                        found[letter].add(binding.id.rpartition(".")[2])
    return found


def test_a_letter_has_one_meaning():
    found = actions_by_letter()
    shared = {letter: names for letter, names in found.items() if letter in MEANINGS or len(names) > 1}
    assert shared == {letter: set(names.split()) for letter, names in MEANINGS.items()}
