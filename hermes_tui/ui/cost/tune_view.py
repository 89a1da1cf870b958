"""How the Tune tab draws its settings."""

from collections.abc import Sequence
from dataclasses import dataclass

from textual.content import Content

from ...engine.config_edits import dotted as dotted_key
from ...engine.display import dollars, plural
from ...engine.tune import wording
from ...engine.tune.proposals import DEFER, HELPER, Effect, Option, Proposal
from ...workbench.tune.tuning import Tuning, TuningPlan
from ..graphics import bar
from ..text import BULLET, Part, diff_content, dotted, fit, hanging, leading_parts, lines, styled
from ..widgets.row_list import Column

COLUMNS = (Column("setting"), Column("saves", 17, right=True), Column("would miss", 14, right=True, needs=66))
_LABEL, _FIGURE, _SAVING, _MISSES, _COMPACTIONS = 6, 10, 17, 7, 12
_WHOLE_LIST = "A defer list replaces Hermes' own, so it also names the tools that are on demand already."


@dataclass(frozen=True)
class SettingRow:
    """A setting with its proposal, or with the reason that it has none."""

    id: str
    proposal: Proposal | None = None
    reason: str = ""


def rows_of(tuning: Tuning) -> list[SettingRow]:
    proposed = [SettingRow(proposal.id, proposal) for proposal in tuning.proposals]
    return [*proposed, *(SettingRow(name, reason=reason) for name, reason in tuning.unavailable.items())]


def cells(tuning: Tuning, row: SettingRow, option: Option | None, is_ticked: bool) -> Sequence[Part]:
    if row.proposal and option:
        effect, box = row.proposal.effects[option], ("[x] ", "bold $success") if is_ticked else ("[ ] ", "$muted")
        return [styled(box, option.message), _saving(effect), wording.risk(effect, tuning.now)]
    if row.id == HELPER:
        return [styled(("[ ] ", "$muted"), wording.NAMES[HELPER]), ("you pick one", "$muted"), ""]
    return [(f"    {wording.NAMES[row.id]}", "$muted"), ("not on offer", "$muted"), ""]


def _saving(effect: Effect) -> Part:
    text = wording.saving(effect)
    return text, "$muted" if text == "nothing" else "$success" if effect.saved_share > 0 else "$error"


def headline(tuning: Tuning, effect: Effect | None, width: int, height: int) -> Content:
    """What the ticked settings do together, the bill without and with them, and the last tuning's result."""
    now, outcome = tuning.now, tuning.outcome
    if effect:
        said = wording.saving_sentence(effect)
        missed = wording.misses(effect)
        top = dotted(
            (said[0].upper() + said[1:], f"bold {'$success' if effect.saved_share > 0 else '$error'}"),
            f"{missed}, now {wording.percent(now.missed_share)}" if width >= 72 else None,
        )
    else:
        top = styled(("Nothing is ticked." if tuning.recommended else "No change is recommended.", "bold"))
    left = 1 - (effect.saved_share if effect else 0)
    cost = tuning.tuner.replayed(tuning.tuner.present).cost if tuning.history.is_priced else None

    def bill(label: str, share: float, colour: str) -> Content:
        figure = f"{share:.0%}" if cost is None else f"~{dollars(share * cost)}"
        gauge = bar(width - _LABEL - _FIGURE, max(left, 1), [(share, colour)])
        return styled((label.ljust(_LABEL), "$muted"), gauge, figure.rjust(_FIGURE))

    bills = [bill("now", 1, "$primary"), bill("tuned", left, "$success" if left <= 1 else "$error")]
    hint = "Once it is written, the real result is shown here." if effect else ""
    last = leading_parts(dotted(*outcome.parts), width) if outcome else styled((hint, "$muted"))
    return lines(*(fit(row, width) for row in ([top, *bills, last] if height >= 4 else [top, last][:height])))


def detail(tuning: Tuning, row: SettingRow, chosen: Option | None, width: int, _height: int) -> Content:
    if not (row.proposal and chosen):
        reason = "Press space to pick one, and see what it saves." if row.id == HELPER else row.reason
        return lines(*hanging(lines((reason, "bold"), "", (wording.ABOUT[row.id], "$muted")), width))
    effects = row.proposal.effects
    label = min(max(len(option.value) for option in effects) + 3, width // 3)
    is_wide = width >= label + _SAVING + _MISSES + _COMPACTIONS
    room, best = width - label - _SAVING - _MISSES - _COMPACTIONS, max(abs(e.saved_share) for e in effects.values())

    def table_row(name: Part, gauge: Part, *figures: Part) -> Content:
        widths = (_SAVING, _MISSES, _COMPACTIONS * is_wide)
        right = (fit(styled(text), size, right=True) for text, size in zip(figures, widths, strict=True))
        return styled(fit(styled(name), label), fit(styled(gauge), room), *right)

    def value_row(name: Part, effect: Effect, saving: Part) -> Content:
        length = round((room - 1) * abs(effect.saved_share) / best) if best and room > 4 else 0
        gauge = ("━" * length, "$success" if effect.saved_share > 0 else "$error")
        return table_row(name, gauge, saving, wording.percent(effect.missed_share), f"{effect.compactions:,}")

    table = [
        table_row("", "", *((title, "$muted") for title in ("saves", "miss", "compactions"))),
        value_row(("  now", "$muted"), tuning.now, ""),
        *(
            value_row((f"▸ {option.value}", "bold $accent") if option == chosen else f"  {option.value}", e, _saving(e))
            for option, e in effects.items()
        ),
    ]
    keys = ", ".join(dict.fromkeys(dotted_key(edit.path) for edit in chosen.edits))
    tools = [", ".join(chosen.names) + "."] if row.id == DEFER else []
    return lines(*table, "", *hanging(lines(wording.ABOUT[row.id], *tools, (f"Sets {keys}.", "$muted")), width))


def notes(tuning: Tuning) -> Content:
    requests = round(tuning.tuner.replayed(tuning.tuner.present).requests)
    said = [
        *([tuning.outcome.sentence] if tuning.outcome else []),
        f"{plural(len(tuning.history.all), 'conversation')} and {plural(requests, 'request')}, with their real pauses.",
        *tuning.notes,
        "A request would miss something if it used a name or line that had left the context. Fetching it is charged.",
        wording.CAVEAT,
    ]
    return lines(*(styled((BULLET, "$muted"), (sentence, "$muted")) for sentence in said))


def review(tuning: Tuning, plan: TuningPlan, revealed: bool) -> Content:
    effect = plan.effect
    saving = (wording.saving_sentence(effect), f"bold {'$success' if effect.saved_share > 0 else '$error'}")
    missed, now = wording.misses(effect), wording.percent(tuning.now.missed_share)
    return lines(
        *(styled((BULLET, "$muted"), option.message) for option in plan.options),
        styled("Replayed, this ", saving, f". {missed}; now {now}."),
        ("It holds for new conversations, on every platform.", "$muted"),
        *[(_WHOLE_LIST, "$muted")] * any(option.id == DEFER for option in plan.options),
        "",
        diff_content(plan.staged.diff(revealed)),
    )
