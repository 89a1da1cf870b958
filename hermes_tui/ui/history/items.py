"""The rows of the Lost and Messages tabs, and what is shown beside them. Built off the UI thread."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from textual.content import Content

from ...engine.compaction.audit import AuditedMessage
from ...engine.compaction.audit_reading import audited_rows, explain_fate
from ...engine.conversation.messages import Message
from ...engine.conversation.model import Compaction, Fate, MessageOutcome
from ...engine.display import one_line, token_figure, when
from ...engine.history.reading import excerpt, preview, readable, speaker
from ...engine.history.wording import numbered
from ...engine.secrets.masking import Words, shown
from ...engine.tokens import Basis, Tokens, rough_tokens
from ...engine.words.loss import CAVEAT, Missing, reminder
from ...engine.words.matching import Place
from ...engine.words.trails import Trail
from ...workbench.history.explore import ConversationHistory
from ...workbench.history.originals import uncut
from ..text import FATE_STYLES, Part, highlighted, lines, place_label, styled
from ..widgets.row_list import Column

LOST_COLUMNS = (Column(width=11), Column(width=9, needs=70), Column())
MESSAGE_COLUMNS = (Column(width=10), Column(width=9), Column(width=6, right=True, needs=55), Column())
_FATE_ORDER = (Fate.TRIMMED, Fate.KEPT, Fate.SUMMARIZED)
_MARGIN = 240
_STEP_WORDS = {"kept": "kept", "summarized": "in summary", "in memory": "in memory", "missing": "not carried"}


@dataclass(frozen=True)
class ItemDetail:
    """What is shown beside a row."""

    title: str
    text: str | Content
    now_seen: str | None = None
    """What the model has in place of a trimmed message."""


@dataclass(frozen=True, eq=False)
class Item:
    """One row, and what the keys do with it."""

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
    said_in: int | None = None
    """For a likely rule, the row of the user's message."""


@dataclass(frozen=True)
class Items:
    """Makes the rows of one compaction."""

    opened: ConversationHistory
    compaction: Compaction
    reveal: bool

    def lost(self, *, details: bool) -> list[Item]:
        conversation = self.opened.conversation
        rows = {row.row_id: row for row in conversation.rows} | conversation.original_rows()
        gone = {rule.text for rule in self.opened.rules if rule.place is Place.MISSING}
        missing = self.opened.loss(self.compaction, details=details).missing
        return [self._lost(item, rows.get(item.row_id), item.text in gone) for item in missing]

    def messages(self, *, by_fate: bool) -> list[Item]:
        first = self.opened.conversation.original_rows()
        outcomes = sorted(self.compaction.outcomes, key=lambda o: _FATE_ORDER.index(o.fate) if by_fate else 0)
        audited = audited_rows(self.compaction, self.opened.audit(self.compaction))
        return [self._message(o, first.get(o.message.row_id), audited.get(o.message.row_id)) for o in outcomes]

    def _lost(self, item: Missing, source: Message | None, is_still_gone: bool) -> Item:
        words, is_rule = Words(item.text), item.kind == "instruction"
        state = ("rule?", "bold $error") if is_still_gone else ("rule? back", "$success")
        clipboard = reminder([words]) if is_rule else Words(item.quote) if item.kind == "skill" else words
        return Item(
            key=item.text,
            cells=[
                state if is_rule else (item.label, "bold $warning" if item.kind == "skill" else "$warning"),
                (speaker(source) if source else "", "$muted"),
                one_line(shown(item.quote if item.label == "number" else item.text, self.reveal)),
            ],
            detail=partial(self._explain, item, source),
            in_full=partial(self._turn, source),
            exact=partial(replace(self, reveal=True)._turn, source),
            clipboard=lambda: clipboard,
            sentence=None if item.kind == "skill" else Words(item.quote or item.text),
            missing_rule=is_rule and is_still_gone,
            said_in=source.row_id if is_rule and source else None,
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

    def _explain(self, item: Missing, source: Message | None) -> ItemDetail:
        title = f"Original: {self._who(source)}" if source else "Original"
        if item.kind == "skill":
            told = f"The model had loaded the skill {item.text}, and this compaction dropped its text."
            return ItemDetail(
                title, lines(told, "", styled(("y", "bold $accent"), "  copy a reminder to load it again"))
            )
        rows: list[Part] = [self._in_its_message(source, item.text) if source else shown(item.text, self.reveal), ""]
        for trail in self.opened.trails if item.kind == "instruction" else ():
            if trail.text == item.text:
                rows.append(styled(("Trail       ", "$muted"), trail_content(self.opened, trail)))
        if item.closest:
            rows.append(styled(("Closest     ", "$muted"), one_line(shown(item.closest, self.reveal), 400)))
        return ItemDetail(title, lines(*rows, (CAVEAT, "italic $muted")))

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


def trail_content(history: ConversationHistory, trail: Trail) -> Content:
    numbers = {stage.id: numbered(stage.number, stage.passes) for stage in history.stages}
    steps: list[Part] = []
    for step in trail.steps:
        if step.compaction_id is None:
            steps.append(f"{step.event} {when(step.time, history.workbench.now())}")
        else:
            words = f"#{numbers[step.compaction_id]} {_STEP_WORDS.get(step.event, step.event)}"
            steps.append((words, "$error" if step.event == "missing" else ""))
    gone = trail.place is Place.MISSING
    steps.append(("still missing", "bold $error") if gone else (f"now {trail.place}", place_label(trail.place)[1]))
    return styled((" › ", "$muted")).join(map(styled, steps))


def _differs(first: Message, copy: Message) -> bool:
    return first.role == "tool" and first.text != copy.text
