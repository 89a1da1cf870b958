"""Scores the loss check on model-labelled conversations: python -m tests.loss.labelled

In the .txt files, `==` starts a conversation, `U:` a user message and `S:` the summary that replaces them all.
⟦…⟧ marks a rule that the summary lost, and ⟪…⟫ one that it kept.
"""

import re
from dataclasses import dataclass, field
from pathlib import Path

from hermes_tui.engine.conversation.markers import SUMMARY_END, SUMMARY_OPENING
from hermes_tui.engine.conversation.messages import Message
from hermes_tui.engine.words.loss import check_loss

SETS = ("tuning", "tuning_2", "tuning_3")


def summary(body, role="user"):
    return Message(role, f"{SUMMARY_OPENING} Earlier turns were compacted.\n{body}\n\n{SUMMARY_END} ---")


@dataclass
class Score:
    found: list = field(default_factory=list)
    missed: list = field(default_factory=list)
    spared: list = field(default_factory=list)
    wrongly_lost: list = field(default_factory=list)
    other: list = field(default_factory=list)


def score(name):
    result = Score()
    for conversation in Path(__file__).with_name(f"{name}.txt").read_text(encoding="utf-8").split("\n== "):
        said, _, kept = conversation.partition("\nS: ")
        before = [Message("user", re.sub("[⟦⟧⟪⟫]", "", text)) for text in said.split("\nU: ")[1:]]
        listed = [item.text for item in check_loss(before, [summary(kept)], max_details=0).instructions]
        lost, surviving = re.findall("⟦(.*?)⟧", said), re.findall("⟪(.*?)⟫", said)
        for rule in lost:
            (result.found if any(rule in text for text in listed) else result.missed).append(rule)
        for rule in surviving:
            (result.wrongly_lost if any(rule in text for text in listed) else result.spared).append(rule)
        result.other += [text for text in listed if not any(rule in text for rule in lost + surviving)]
    return result


if __name__ == "__main__":
    for name in (*SETS, "reworded", "final"):
        print(name, {key: len(texts) for key, texts in vars(score(name)).items()})
