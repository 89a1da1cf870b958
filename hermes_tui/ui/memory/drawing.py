"""The parts of the pane: gauges, notices, the cells of a row, and the detail of the row under the cursor."""

import sys
from collections.abc import Iterator, Sequence

from textual.content import Content

from ...engine.display import duration, plural, token_figure
from ...engine.memory.diff import differences
from ...engine.memory.draft import Slot
from ...engine.memory.format import Target
from ...engine.values import Span
from ...workbench.memory.overview import Advice, hoarding_note
from ..graphics import bar
from ..text import Part, fit, lines, styled
from ..widgets.row_list import Column
from .state import EntryRow, MemoryEditState
from .wording import Wording, key_hints

COLUMNS = (Column("", 4), Column("file", 6), Column("chars", 5, right=True), Column("why", 9), Column("entry"))
NARROW_COLUMNS = (Column("", 1), Column("", 9), Column())
BARE_COLUMNS = (Column("", 1), Column("", 9, needs=sys.maxsize), Column())
"""For a narrow list in which nothing is flagged or staged: the empty column is left out."""
_LABELS = {"task_note": "task note", "contradiction": "conflict?", "secret": "secret?"}
_CHANGE_COLOURS = {"drop": "$error", "add": "$success", "edit": "$secondary"}


def gauges(state: MemoryEditState, full_percent: int, width: int) -> Content:
    figures = {target: _figures(state, target, roomy=width >= 70) for target in Target}
    room = max(4, min(60, width - 11 - max(figure.cell_length for figure in figures.values())))
    return lines(
        *(
            styled((f"{target.file_name:10}", "bold"), _gauge(state, target, full_percent, room), " ", figures[target])
            for target in Target
        )
    )


def _gauge(state: MemoryEditState, target: Target, full_percent: int, width: int) -> Content:
    file, after = state.stores[target], state.draft.chars(target)
    if file.chars is None:
        return bar(width, 1, [])
    colour = "$error" if after > file.limit else "$warning" if after * 100 >= file.limit * full_percent else "$primary"
    kept = min(file.chars, after)
    return bar(width, file.limit, [(kept, colour), (after - kept, "$success"), (file.chars - kept, "$muted")])


def _figures(state: MemoryEditState, target: Target, *, roomy: bool) -> Content:
    file, after = state.stores[target], state.draft.chars(target)
    if file.chars is None:
        return styled(("unreadable", "bold $error"))
    parts: list[Part] = [(f"{file.chars:,} → ", "$muted")] if after != file.chars else []
    parts += [(f"{after:,}", "bold"), (f" / {file.limit:,}{' chars' if roomy else ''}", "$muted")]
    parts.append((f"  {after * 100 // max(file.limit, 1)}%", "bold $error" if after > file.limit else ""))
    if not file.enabled:
        parts.append(("  off", "bold $warning"))
    if roomy and target in state.tokens:
        parts.append((f"  {token_figure(state.tokens[target], exact=True)} tokens", "$muted"))
    return styled(*parts)


def notices(state: MemoryEditState, now: float) -> list[Content]:
    """What is wrong with a whole file, and what is waiting, each with its key."""
    overview = state.overview
    repairable = {repair.file.target.file_name for repair in overview.repairs}
    found = [_notice(problem.reason, "R", "repair") for repair in overview.repairs for problem in repair.problems]
    found += [
        _notice(item.reason) for item in overview.withheld if item.kind != "unreadable" or item.file not in repairable
    ]
    for target, file in state.stores.items():
        chars = state.draft.chars(target)
        if chars > file.limit:
            found.append(_notice(f"{target.file_name} is {chars - file.limit:,} over its limit.", "+", "make room"))
        elif note := hoarding_note(target, chars):
            found.append(_notice(note))
    if waiting := len(overview.pending):
        since = min((each.time for each in overview.pending if each.time), default=None)
        age = f" ({duration(int(now - since))})" if since else ""
        found.append(_notice(f"{plural(waiting, 'write waits', 'writes wait')} for approval{age}.", "A", "review"))
    return found


def _notice(text: str, *hint: str) -> Content:
    return styled(("! ", "bold $warning"), (text, "$warning"), *(("  ", key_hints((hint[0], hint[1]))) if hint else ()))


def columns(rows: Sequence[EntryRow], *, narrow: bool) -> Sequence[Column]:
    if not narrow:
        return COLUMNS
    return NARROW_COLUMNS if any(row.needs_a_look or row.slot.change for row in rows) else BARE_COLUMNS


def cells(row: EntryRow, wording: Wording, *, narrow: bool) -> Sequence[Part]:
    slot = row.slot
    change = (slot.change, f"bold {_CHANGE_COLOURS[slot.change]}") if slot.change else ""
    file = (slot.target.name[: 1 if narrow else None], "$muted" if slot.target is Target.MEMORY else "$secondary")
    text: Part = (wording.line(slot.text), "strike $muted" if slot.after is None else "")
    if row.parts and slot.after:
        # What `d` would drop may lie far past the end of the row.
        going, whole = " … ".join(wording.part(slot.text, span) for span in row.parts), wording.line(slot.text)
        rest = whole.removeprefix(going) if whole.startswith(going) else f"  in: {whole}"
        text = styled((going, "$warning"), (rest, "$muted"))
    if narrow:
        return [file, _why(row) if row.needs_a_look else change or _why(row), text]
    return [change, file, (f"{len(slot.text):,}", "$muted"), _why(row), text]


def _why(row: EntryRow) -> Part:
    if not (row.threat or row.advice):
        return ""
    grave = row.threat or row.advice[0].flag.kind == "secret"
    colour = "$muted" if row.slot.after is None else "$error" if grave else "$warning"
    return ("withheld" if row.threat else _label(row.advice[0]), colour)


def _label(advice: Advice) -> str:
    return _LABELS.get(advice.flag.kind, advice.flag.kind)


def detail_title(row: EntryRow, state: MemoryEditState) -> str:
    return f"{place(row.slot, state)} · {plural(len(row.slot.text), 'char')}"


def place(slot: Slot, state: MemoryEditState) -> str:
    keys = [each.key for each in state.draft.slots_of(slot.target)]
    return f"{slot.target.file_name} #{keys.index(slot.key) + 1}" if slot.key in keys else slot.target.file_name


def detail(row: EntryRow, state: MemoryEditState, wording: Wording) -> Content:
    slot = row.slot
    if row.parts and slot.after:
        parts: list[Part] = [wording.entry(slot.text, row.parts, mark="strike $warning")]
    elif slot.change == "edit":
        parts = [*wording.diff(differences([slot.before or ""], [slot.text]))]
    else:
        parts = [wording.entry(slot.text, [span for advice in row.advice for span in _marks(advice)[0]])]
    parts.append("")
    if reason := state.overview.why_withheld(slot.target, slot.text):
        parts += [styled(("Withheld  ", "bold $error"), reason)]
    for advice in row.advice:
        parts += _evidence(advice, state, wording)
    return lines(*parts)


def _marks(advice: Advice) -> tuple[Sequence[Span], Sequence[Span]]:
    """The spans to mark in this entry and in the other. Of duplicates, only the clause that is kept."""
    flag = advice.flag
    return (
        ((), (flag.other_span,) if flag.other_span else ())
        if flag.kind == "duplicate"
        else (flag.spans, flag.other_spans)
    )


def _evidence(advice: Advice, state: MemoryEditState, wording: Wording) -> Iterator[Part]:
    flag = advice.flag
    freed = f"  frees {plural(flag.chars_freed, 'char')}" if flag.chars_freed else ""
    yield styled((_label(advice).capitalize(), "bold $warning"), (freed, "$muted"), f"  {flag.reason}")
    if advice.other:
        yield styled((f"{place(advice.other, state)}  ", "$muted"), wording.entry(advice.other.text, _marks(advice)[1]))
    if flag.quote:
        yield styled((f"{flag.source}  ", "$muted"), flag.quote)


def next_steps(row: EntryRow) -> Content:
    if row.slot.after is None:
        return key_hints(("u", "undo"), ("w", "review and write"))
    drop = [("d", "drop that part"), ("X", "drop all")] if row.parts else [("d", "drop")]
    if any(advice.other for advice in row.advice):
        return key_hints(*drop, ("D", "drop other"), ("m", "merge"), ("i", "keep both"))
    if row.advice:
        return key_hints(*drop, ("e", "edit"), ("i", "keep, stop asking"))
    return key_hints(("l", "facts"), ("e", "edit"), ("m", "merge"), (">", f"to {row.slot.target.other.file_name}"))


def staged(state: MemoryEditState, wording: Wording, width: int, height: int) -> Content:
    draft = state.draft
    signs = {"drop": "-", "add": "+", "edit": "~"}
    rows = [
        styled((f"{signs[slot.change]} {wording.line(slot.text)}", _CHANGE_COLOURS[slot.change]))
        for slot in draft.slots
        if slot.change
    ]
    rows += [
        styled((f"↕ {target.file_name} is reordered", "$secondary")) for target in Target if draft.reordered(target)
    ]
    rows += [styled((f"→ {effect.summary}", "$secondary")) for effect in state.effects]
    if len(rows) > height > 0:
        rows[height - 1 :] = [styled((f"and {len(rows) - height + 1} more", "$muted"))]
    return lines(*(fit(row, width) for row in rows))
