"""How entries, diffs and verdicts look, wherever the pane or its dialogs show them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from textual.content import Content

from ...engine.display import one_line
from ...engine.memory.advisor.flags import masked_spans
from ...engine.memory.batch import Batch, OperationResult
from ...engine.memory.diff import Difference, changed_words
from ...engine.memory.format import RulesBasis
from ...engine.memory.threats import spell_invisible
from ...engine.secrets.masking import mask_secrets
from ...engine.values import Span
from ...workbench.memory.batches import Checked
from ...workbench.memory.saving import StoreChange, WritePlan
from ..text import Part, lines, styled

_LONGEST_SHOWN = 20_000
_MARGIN = 8000
"""Masked beyond a cut, since half a secret is not recognised."""
_COLOURS = {"removed": "$error", "added": "$success", "moved": "$secondary"}


@lru_cache(maxsize=2048)
def _masked(text: str) -> str:
    return mask_secrets(text)


@dataclass(frozen=True)
class Wording:
    """Turns stored text into what is shown, with secrets masked unless `revealed`."""

    revealed: bool

    def line(self, text: str) -> str:
        return one_line(spell_invisible(self._safe(text[:_MARGIN])), 300)

    def entry(
        self, text: str, spans: Iterable[Span] = (), style: str = "", mark: str = "bold underline $accent"
    ) -> Content:
        """An entry, with some spans marked. `spans` count characters of the text as stored."""
        head = text[: _LONGEST_SHOWN + _MARGIN]
        shown, position, parts = self._safe(head)[:_LONGEST_SHOWN], 0, []
        for start, end in sorted(spans if self.revealed or not spans else masked_spans(head, spans)):
            start, end = max(start, position), max(end, position)
            parts += [(shown[position:start], style), (shown[start:end], mark)]
            position = end
        parts.append((shown[position:], style))
        if len(text) > _LONGEST_SHOWN:
            parts.append((f"… ({len(text):,} characters in all)", "$muted"))
        return styled(*((spell_invisible(piece), look) for piece, look in parts))

    def diff(self, found: Sequence[Difference]) -> Iterator[Content]:
        spans: dict[int, list[Span]] = {}
        for index in range(1, len(found)):
            if (found[index - 1].change, found[index].change) == ("removed", "added"):
                spans[index - 1], spans[index] = changed_words(found[index - 1].text, found[index].text)
        for index, each in enumerate(found):
            colour = _COLOURS[each.change]
            text = self.entry(each.text, spans.get(index, ()), colour, f"bold underline {colour}")
            yield styled((f"{each.sign} ", f"bold {colour}"), _indented(text))

    def plan(self, plan: WritePlan, notes: Sequence[str] = ()) -> Content:
        """A write's diff and warnings. Warnings come first, where a long diff cannot push them out of sight."""
        blocks = [lines(*self._change(change)) for change in plan.changes]
        if warnings := [*notes, *plan.warnings]:
            blocks.insert(0, lines(*((f"! {warning}", "$warning") for warning in warnings)))
        return Content("\n\n").join(blocks)

    def verdict(self, checked: Checked) -> Content:
        verdict = checked.verdict
        rows: list[Part] = [(verdict.reason, "bold $success" if verdict.ok else "bold $error")]
        if checked.offer:
            rows.append(("ctrl+f rewrites it in the form that Hermes accepts. ctrl+s stages it as it is.", "$accent"))
        if verdict.file.drift or verdict.file.unreadable:
            rows.append(("R in the Memory pane offers a repair.", "$muted"))
        rows += [(f"! {warning}", "$warning") for warning in verdict.warnings]
        for number, step in enumerate(verdict.operations, 1):
            rows += ["", *self._step(number, step)]
        tried = verdict.basis is RulesBasis.TRIED
        note = "Tried on your Hermes, on a scratch copy." if tried else "Not tried on your Hermes."
        return lines(*rows, "", (checked.scan.caveat or note, "$muted"))

    def gist(self, batch: Batch) -> str:
        """A batch's first operations, on one line."""
        steps = (f"{each.action} {self.line(each.content or each.old_text)}" for each in batch.operations[:3])
        return f"{batch.target.file_name}: {'; '.join(steps)}"

    def exports(self, exports: Iterable[tuple[Checked, Path | None]]) -> Content:
        """Each exported batch, with its verdict and the file that it was saved as."""
        rows: list[Part] = []
        for checked, path in exports:
            rows.append((checked.verdict.reason, "bold $success" if checked.verdict.ok else "bold $error"))
            rows.append((f"Saved as {path}" if path else "Not saved: read-only.", "$muted"))
            rows += [self.entry(checked.as_json), ""]
        return lines(*rows)

    def _change(self, change: StoreChange) -> Iterator[Part]:
        before, after = ("unreadable" if f.chars is None else f"{f.chars:,}" for f in (change.before, change.after))
        yield styled(
            (change.target.file_name, "bold"), (f"  {before} → {after} / {change.after.limit:,} chars", "$muted")
        )
        yield from self.diff(change.differences)
        for text in () if change.differences else change.after.entries:
            yield styled(("= ", "$muted"), _indented(self.entry(text)))

    def _step(self, number: int, step: OperationResult) -> Iterator[Part]:
        action = step.operation.action
        state = ("ok", "bold $success") if step.ok else ("FAILS", "bold $error")
        yield styled((f"{number}. {one_line(self._safe(action), 12) or '?'} ", "bold"), state, f"  {step.reason}")
        for match in step.matches:
            sign, colour = ("- ", "$error") if step.ok else ("? ", "")
            yield styled(
                (sign, colour or "$muted"), _indented(self.entry(match.entry, [(match.start, match.end)], colour))
            )
            if match.suggestion:
                yield styled(("  selected by ", "$muted"), self.entry(match.suggestion, style="bold $secondary"))
        if step.ok and step.leaves:
            start = step.matches[0].start if action == "patch" else None
            spans = [] if start is None else [(start, start + len(step.operation.text))]
            added = self.entry(step.leaves, spans, "$success", "bold underline $success")
            yield styled(("+ ", "bold $success"), _indented(added))
        if step.warning:
            yield (f"! {step.warning}", "$warning")

    def _safe(self, text: str) -> str:
        return text if self.revealed else _masked(text)


def _indented(text: Content) -> Content:
    return Content("\n  ").join(text.split("\n", allow_blank=True))


def key_hints(*pairs: tuple[str, str]) -> Content:
    return Content("  ").join(styled((key, "bold $accent"), (f" {label}", "$muted")) for key, label in pairs)
