"""How entries, diffs and verdicts look, wherever the pane or its dialogs show them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from textual.content import Content

from ...engine.display import one_line, plural
from ...engine.memory.advisor.flags import masked_spans
from ...engine.memory.batch import Operation, OperationResult
from ...engine.memory.diff import Difference, changed_words, paired
from ...engine.memory.format import RulesBasis
from ...engine.memory.threats import spell_invisible
from ...engine.secrets.masking import mask_secrets
from ...engine.values import Span
from ...workbench.memory.batches import Checked
from ...workbench.memory.saving import StoreChange, WritePlan
from ..text import Part, diff_content, lines, styled

_LONGEST_SHOWN = 20_000
_MARGIN = 8000
"""Masked beyond a cut, since half a secret is not recognised."""
_MOST_LOSSES = 40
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
        head, spans = text[: _LONGEST_SHOWN + _MARGIN], tuple(spans)
        shown, position, parts = self._safe(head)[:_LONGEST_SHOWN], 0, []
        for start, end in sorted(spans if self.revealed or not spans else masked_spans(head, spans)):
            start, end = max(start, position), max(end, position)
            parts += [(shown[position:start], style), (shown[start:end], mark)]
            position = end
        parts.append((shown[position:], style))
        if len(text) > _LONGEST_SHOWN:
            parts.append((f"… ({len(text):,} characters in all)", "$muted"))
        return styled(*((spell_invisible(piece), look) for piece, look in parts))

    def part(self, text: str, span: Span) -> str:
        """A part of an entry on one line. It is cut from the masked whole: alone, a secret may not be recognised."""
        head = text[: span[1] + _MARGIN]
        start, end = span if self.revealed else masked_spans(head, [span])[0]
        return one_line(spell_invisible(self._safe(head)[start:end]), 300)

    def losses(self, lost: Sequence[tuple[str, Span]]) -> list[Content]:
        """The facts that a write takes out of both stores."""
        rows = [styled(("• ", "$warning"), self.part(*each)) for each in lost[:_MOST_LOSSES]]
        more = [styled((f"and {len(lost) - len(rows):,} more", "$muted"))] if len(lost) > len(rows) else []
        title = styled((f"{plural(len(lost), 'fact leaves', 'facts leave')} both stores:", "bold $warning"))
        return [title, *rows, *more] if lost else []

    def diff(self, found: Sequence[Difference]) -> Iterator[Content]:
        for group in paired(found):
            spans = changed_words(group[0].text, group[1].text) if group[1:] else ([],)
            for each, marked in zip(group, spans, strict=True):
                colour = _COLOURS[each.change]
                text = self.entry(each.text, marked, colour, f"bold underline {colour}")
                yield styled((f"{each.sign} ", f"bold {colour}"), _indented(text))

    def plan(self, plan: WritePlan, notes: Sequence[str] = ()) -> Content:
        """A write's diff. Warnings and lost facts come first, where a long diff cannot push them out of sight."""
        blocks = [lines(*self._change(change)) for change in plan.changes]
        blocks += [diff_content(effect.preview(self.revealed)) for effect in plan.effects]
        if lost := self.losses(plan.lost_facts):
            blocks.insert(0, lines(*lost))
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

    def gist(self, checked: Checked) -> Content:
        """What a batch changes, on one line. New text comes first, as that tells rewordings apart."""
        steps = sorted(checked.performed.operations[:4], key=lambda step: step.operation.action == "remove")
        return Content("  ").join(map(self._gist, steps))

    def _gist(self, step: OperationResult) -> Content:
        operation = step.operation
        if operation.action == "patch" and step.ok:
            return self._patched(step)
        if operation.action == "remove":
            return styled((f"- {self.line(step.matches[0].entry if step.ok else _sought(operation))}", "$error"))
        return styled((f"{'+' if operation.action == 'add' else '~'} {self.line(operation.text)}", "$success"))

    def proposed(self, checked: Checked) -> list[Content]:
        """A batch as a diff. An operation that fails is shown as it was meant."""
        rows: list[Content] = []
        found: list[Difference] = []
        for step in checked.performed.operations:
            operation = step.operation
            if operation.action == "patch" and step.ok:
                rows += [self._patched(step), self._in_entry(step)]
                continue
            if operation.action != "add":
                found.append(Difference("removed", step.matches[0].entry if step.ok else _sought(operation)))
            if operation.action != "remove":
                found.append(Difference("added", operation.text))
        return [*rows, *self.diff(found)]

    def _patched(self, step: OperationResult) -> Content:
        match = step.matches[0]
        old = self.part(match.entry, (match.start, match.end))
        new = self.part(step.leaves or "", (match.start, match.start + len(step.operation.text)))
        return styled(("~ ", "bold $secondary"), (f"“{old}”", "$error"), " → ", (f"“{new}”", "$success"))

    def _in_entry(self, step: OperationResult) -> Content:
        span = (step.matches[0].start, step.matches[0].start + len(step.operation.text))
        return styled("  ", _indented(self.entry(step.leaves or "", [span], "$muted", "bold underline $success")))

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
        is_patched = step.ok and action == "patch"
        yield from (self._patched(step), self._in_entry(step)) if is_patched else ()
        for match in () if is_patched else step.matches:
            sign, colour = ("- ", "$error") if step.ok else ("? ", "")
            yield styled(
                (sign, colour or "$muted"), _indented(self.entry(match.entry, [(match.start, match.end)], colour))
            )
            if match.suggestion:
                yield styled(("  selected by ", "$muted"), "“", self.entry(match.suggestion, style="$secondary"), "”")
        if step.ok and step.leaves and not is_patched:
            yield styled(("+ ", "bold $success"), _indented(self.entry(step.leaves, style="$success")))
        if step.warning:
            yield (f"! {step.warning}", "$warning")

    def _safe(self, text: str) -> str:
        return text if self.revealed else _masked(text)


def _sought(operation: Operation) -> str:
    return operation.matched_entry or operation.old_text


def _indented(text: Content) -> Content:
    return Content("\n  ").join(text.split("\n", allow_blank=True))


def key_hints(*pairs: tuple[str, str]) -> Content:
    return Content("  ").join(styled((key, "bold $accent"), (f" {label}", "$muted")) for key, label in pairs)
