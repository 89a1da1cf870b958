"""The rows of the Rules and Messages tabs, and what is shown beside them. Built off the UI thread."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from textual.content import Content

from ...engine.compaction.audit import AuditedMessage
from ...engine.compaction.audit_reading import audited_rows, explain_fate
from ...engine.conversation.messages import Message
from ...engine.conversation.model import Compaction, Fate, MessageOutcome
from ...engine.conversation.runs import ends_of
from ...engine.display import one_line, token_figure, when
from ...engine.history.reading import excerpt, preview, readable, speaker
from ...engine.history.wording import numbered
from ...engine.secrets.masking import Words, shown
from ...engine.tokens import Basis, Tokens, rough_tokens
from ...engine.words.findings import LossFinding, lost_at
from ...engine.words.loss import CAVEAT, reminder
from ...engine.words.matching import Place
from ...engine.words.trails import Trail
from ...workbench.history.explore import ConversationHistory
from ...workbench.history.originals import uncut
from ..text import FATE_STYLES, Part, highlighted, lines, place_label, styled
from ..widgets.row_list import Column

RULE_COLUMNS = (Column(width=11), Column(width=9, needs=70), Column())
MESSAGE_COLUMNS = (Column(width=10), Column(width=9), Column(width=6, right=True, needs=55), Column())
_FATE_ORDER = (Fate.TRIMMED, Fate.KEPT, Fate.SUMMARIZED)
_MARGIN = 240
_STEP_WORDS = {"kept": "kept", "summarized": "in summary", "in memory": "in memory", "missing": "not carried"}


@dataclass(frozen=True)
class ItemDetail:
    title: str
    text: str | Content
    now_seen: str | None = None
    """What the model has in place of a trimmed message."""


@dataclass(frozen=True, eq=False)
class Item:
    key: Hashable
    cells: Sequence[Part]
    detail: Callable[[], ItemDetail]
    in_full: Callable[[], str]
    exact: Callable[[], str]
    """`in_full` without masks."""
    clipboard: Callable[[], Words]
    sentence: Words | None = None
    """What would be pinned to memory."""
    missing_rule: bool = False


@dataclass(frozen=True)
class Items:
    opened: ConversationHistory
    compaction: Compaction
    reveal: bool

    def rules(self, *, details: bool) -> list[Item]:
        return [self._rule(finding) for finding in self.opened.findings(self.compaction, details=details)]

    def messages(self, *, by_fate: bool) -> list[Item]:
        first = self.opened.conversation.original_rows()
        outcomes = sorted(self.compaction.outcomes, key=lambda o: _FATE_ORDER.index(o.fate) if by_fate else 0)
        audited = audited_rows(self.compaction, self.opened.audit(self.compaction))
        return [self._message(o, first.get(o.message.row_id), audited.get(o.message.row_id)) for o in outcomes]

    def _rule(self, finding: LossFinding) -> Item:
        text, source = shown(finding.text, self.reveal), finding.source
        words = Words(finding.text)
        sentence = Words(finding.missing.quote) if finding.missing and finding.missing.quote else words
        return Item(
            key=finding.text,
            cells=[_state(finding), (speaker(source) if source else "", "$muted"), one_line(text)],
            detail=partial(self._explain, finding),
            in_full=partial(self._turn, source),
            exact=partial(replace(self, reveal=True)._turn, source),
            clipboard=lambda: words if finding.is_detail else reminder([words]),
            sentence=sentence,
            missing_rule=finding.is_gone and not finding.is_detail,
        )

    def _message(self, outcome: MessageOutcome, first: Message | None, audited: AuditedMessage | None) -> Item:
        message = outcome.message
        size = token_figure(Tokens(rough_tokens(message.sent_text), Basis.ESTIMATED))
        fate = (outcome.word, FATE_STYLES[outcome.fate])
        look_up = partial(uncut, self.opened.workbench, self.opened.conversation, first or message)

        def exact() -> str:
            return readable((pruned.message if (pruned := look_up()) else None) or first or message)

        def original() -> str:
            return shown(exact(), self.reveal)

        def detail() -> ItemDetail:
            seen = outcome.copy if outcome.fate is not Fate.SUMMARIZED else message
            changed = seen and (
                outcome.fate is Fate.TRIMMED
                or outcome.merged
                or message.api_text
                or (first and _differs(first, message))
            )
            note = "" if outcome.saved else " (never saved: this is its copy)"
            note += f" · {explain_fate(audited)}" if audited else ""
            now_seen = shown(seen.sent_text, self.reveal) if seen and changed else None
            if pruned := look_up():
                beside = self._words(seen) if seen and (changed or pruned.message) else None
                return ItemDetail(f"{pruned.note}: {self._who(first or message)}{note}", original(), beside)
            return ItemDetail(
                f"{'What the screen showed: ' if changed else ''}{self._who(first or message)}{note}",
                original(),
                now_seen,
            )

        cells: list[Part] = [fate, (speaker(message), "$muted"), (size, "$muted"), preview(message, self.reveal)]
        return Item(message.row_id, cells, detail, original, exact, lambda: Words(exact()))

    def _words(self, message: Message) -> str:
        return shown(readable(message), self.reveal)

    def _who(self, message: Message) -> str:
        return f"{speaker(message)}, {when(message.time, self.opened.workbench.now())}, row {message.row_id}"

    def _turn(self, source: Message | None) -> str:
        turn = self.opened.conversation.turn_of(source.row_id) if source else []
        return "\n\n".join(f"── {self._who(message)} ──\n{self._words(message)}" for message in turn)

    def _explain(self, finding: LossFinding) -> ItemDetail:
        text = shown(finding.text, self.reveal)
        rows: list[Part] = [self._in_its_message(finding.source, finding.text) if finding.source else text, ""]
        if finding.trail:
            rows += [styled(("Trail       ", "$muted"), self._trail(finding.trail)), ""]
        if missing := finding.missing:
            sought = ", ".join(f'"{shown(term, self.reveal)}"' for term in missing.looked_for) or "its words"
            rows.append(styled(("Looked for  ", "$muted"), sought))
            rows.append(styled(("Not in      ", "$muted"), ", ".join(missing.looked_in)))
        if finding.line:
            label = "Closest summary line  " if finding.place is Place.MISSING else "Found       "
            rows.append(styled((label, "$muted"), one_line(shown(finding.line, self.reveal), 400)))
        if finding.place is Place.MISSING:
            rows.append((CAVEAT, "italic $muted"))
        if finding.is_gone and not finding.is_detail:
            rows += ["", styled(("y", "bold $accent"), "  copy a reminder for Hermes (works now)")]
            rows.append(styled(("p", "bold $accent"), "  pin to memory (loads at the next compaction)"))
        return ItemDetail(f"Original: {self._who(finding.source)}" if finding.source else "Original", lines(*rows))

    def _in_its_message(self, source: Message, text: str) -> Content:
        whole = readable(source)
        at = whole.find(text)
        if at < 0:
            return styled((shown(text, self.reveal), "bold"))
        start, end = max(0, at - _MARGIN), at + len(text) + _MARGIN
        start = max(start, whole.rfind("\n", start, max(start, whole.rfind("\n", start, at))) + 1)
        lead, own, rest = (
            excerpt(whole, a, b, self.reveal) for a, b in ((start, at), (at, at + len(text)), (at + len(text), end))
        )
        rest = "\n".join(rest.split("\n")[:2])
        return highlighted(lead + own + rest, [(len(lead), len(lead) + len(own))], "bold $accent")

    def _trail(self, trail: Trail) -> Content:
        numbers = {stage.id: numbered(stage.number, stage.passes) for stage in self.opened.stages}
        steps: list[Part] = []
        for step in trail.steps:
            if step.compaction_id is None:
                steps.append(f"{step.event} {when(step.time, self.opened.workbench.now())}")
            else:
                words = f"#{numbers[step.compaction_id]} {_STEP_WORDS.get(step.event, step.event)}"
                steps.append((words, "$error" if step.event == "missing" else ""))
        gone = trail.place is Place.MISSING
        steps.append(("still missing", "bold $error") if gone else (f"now {trail.place}", place_label(trail.place)[1]))
        return styled((" › ", "$muted")).join(map(styled, steps))


def _differs(first: Message, copy: Message) -> bool:
    return first.role == "tool" and first.text != copy.text


def _state(finding: LossFinding) -> Part:
    if finding.missing and finding.is_detail:
        return f"lost {finding.missing.label}", "$warning"
    if finding.lost_earlier:
        # A run of micro passes has the number of its last, and any of them may have lost it.
        first, last = ends_of((lost_at(finding.trail) if finding.trail else None) or "")
        return f"LOST {'IN' if first == last else 'BY'} #{finding.lost_earlier}", "bold $error"
    if finding.is_gone:
        return place_label(Place.MISSING)
    if finding.place is Place.MISSING:
        return "restated", "$success"
    return place_label(finding.place)
