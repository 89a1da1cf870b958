"""Scores the loss check and the guard on invented, model-labelled conversations: python -m tests.loss.labelled

In the .txt files, `==` starts a conversation, `U:` a user message and `S:` the summary that replaces them all.
⟦…⟧ marks a rule that the summary lost, ⟪…⟫ one that it kept, ⟬…⟭ one that was withdrawn, and ⸢…⸣ a paste.
The signs were tuned on `development` and `development_2`. Nothing may be tuned on `unseen`.
"""

import re
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

from hermes_tui.engine.compaction.guard import carry_words
from hermes_tui.engine.conversation.markers import SUMMARY_END, SUMMARY_OPENING
from hermes_tui.engine.conversation.messages import Message
from hermes_tui.engine.plugin_settings import PluginSettings
from hermes_tui.engine.words.loss import check_loss


def summary(body, role="user"):
    return Message(role, f"{SUMMARY_OPENING} Earlier turns were compacted.\n{body}\n\n{SUMMARY_END} ---")


@dataclass
class Score:
    lost_listed: list = field(default_factory=list)
    lost_unlisted: list = field(default_factory=list)
    lost_uncarried: list = field(default_factory=list)
    listed_rules: list = field(default_factory=list)
    listed_junk: list = field(default_factory=list)
    pasted_carried: list = field(default_factory=list)
    pasted_dropped: list = field(default_factory=list)
    list_sizes: list = field(default_factory=list)


def names(item, rule, messages):
    """Whether a listed item overlaps a rule, in one message, by 60% of the shorter."""
    for text in messages:
        if item in text and rule in text:
            starts = text.index(item), text.index(rule)
            return min(starts[0] + len(item), starts[1] + len(rule)) - max(starts) >= 0.6 * min(len(item), len(rule))
    return False


def score(name):
    result = Score()
    for conversation in Path(__file__).with_name(f"{name}.txt").read_text(encoding="utf-8").split("\n== "):
        said, _, kept = conversation.partition("\nS: ")
        texts = [re.sub("[⟦⟧⟪⟫⟬⟭⸢⸣]", "", text) for text in said.split("\nU: ")[1:]]
        before, after = [Message("user", text) for text in texts], [summary(kept)]
        listed = [item.text for item in check_loss(before, after, max_details=0).instructions]
        record = "\n".join(
            quote.text for quote in carry_words(before, after, PluginSettings.guard_budget_tokens).record
        )
        for rule in re.findall("⟦(.*?)⟧", said):
            (result.lost_listed if any(names(item, rule, texts) for item in listed) else result.lost_unlisted).append(
                rule
            )
            result.lost_uncarried += [rule] * (rule not in record)
        rules = re.findall("[⟦⟪⟬](.*?)[⟧⟫⟭]", said)
        for item in listed:
            (result.listed_rules if any(names(item, rule, texts) for rule in rules) else result.listed_junk).append(
                item
            )
        for line in filter(str.strip, "\n".join(re.findall("⸢(.*?)⸣", said, re.DOTALL)).splitlines()):
            is_carried = line.strip() in (record if len(line) > 20 else map(str.strip, record.splitlines()))
            (result.pasted_carried if is_carried else result.pasted_dropped).append(line)
        result.list_sizes.append(len(listed))
    return result


if __name__ == "__main__":
    for name in ("development", "development_2", "unseen"):
        *lists, (_, sizes) = vars(score(name)).items()
        print(name, {key: len(texts) for key, texts in lists}, "median listed:", median(sizes))
