"""How one of Mnemosyne's memories is shown."""

from textual.content import Content

from ...engine.display import one_line, plural
from ...engine.memory.advisor.flags import masked_spans
from ...engine.values import Span
from ...workbench.mnemosyne.listing import FlaggedMemory, Listing
from ..text import Part, dotted, highlighted, lines, styled
from ..widgets.row_list import Column

COLUMNS = (Column("why", 13), Column("layer", 10, needs=70), Column("added", 10, needs=95), Column("memory"))


def cells(listed: FlaggedMemory, reveal: bool) -> list[Part]:
    memory = listed.memory
    colour = "$error" if listed.why == "secret" else "$warning" if listed.flags else "$muted"
    text = (one_line(listed.text(reveal)), "$muted" if memory.is_retired else "")
    return [(listed.why, colour), (memory.layer, "$muted"), (str(memory.created or "")[:10], "$muted"), text]


def detail(listed: FlaggedMemory, listing: Listing, reveal: bool) -> Content:
    memory = listed.memory
    rows: list[Part] = [_marked(listed, listed.flags[0].spans if listed.flags else (), reveal)]
    for flag in listed.flags:
        rows += ["", styled((flag.reason, "$warning"), (f" Frees {len(memory.text):,} characters.", "$muted"))]
        if flag.other is not None:
            rows.append(styled(("other  ", "$muted"), _marked(listing.memories[flag.other], flag.other_spans, reveal)))
        elif flag.quote:
            rows.append(styled(("there  ", "$muted"), flag.quote))
    facts = (
        memory.id,
        memory.layer,
        memory.bank != "default" and f"bank {memory.bank}",
        memory.source,
        memory.scope and f"{memory.scope} scope",
        memory.recalls is not None and f"recalled {plural(memory.recalls, 'time')}",
        memory.is_retired and "no longer recalled",
    )
    return lines(*rows, "", dotted(*((str(fact), "$muted") for fact in facts if fact)))


def _marked(listed: FlaggedMemory, spans: tuple[Span, ...], reveal: bool) -> Content:
    return highlighted(
        listed.text(reveal), spans if reveal else masked_spans(listed.memory.text, spans), "bold underline"
    )
