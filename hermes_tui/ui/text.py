"""Builds what the screen shows. Strings are taken literally: never as markup, never as terminal escapes."""

import re
from collections.abc import Iterable

from textual.content import Content

from ..engine.display import hanging_indent, visible

Part = str | tuple[str, str] | Content
"""Plain text, text with a style such as "bold $warning", or something already built."""
BULLET = "• "
DOT = " · "
_PATH = re.compile(r"(?:\w+ )?(~?/\S+)")
_LONGEST_PATH = 4096
FATE_STYLES = {"summarized": "$secondary", "trimmed": "$warning", "kept": "$success"}
_PLACE_STYLES = {"missing": "bold $error", "value only": "$warning"}


def styled(*parts: Part) -> Content:
    return Content.assemble(*map(_safe, parts))


def _safe(part: Part) -> Part:
    if isinstance(part, Content):
        return part
    return visible(part) if isinstance(part, str) else (visible(part[0]), part[1])


def lines(*rows: Part) -> Content:
    return Content("\n").join(map(styled, rows))


def dotted(*parts: Part | None) -> Content:
    """Join the parts that are not empty: shop · cli · following."""
    return styled((DOT, "$muted")).join(styled(part) for part in parts if part)


def staged_status(count: int) -> Content:
    return dotted((f"{count:,} staged", "bold $secondary"), ("nothing written", "$secondary"))


def leading_parts(content: Content, width: int) -> Content:
    """As many whole parts of a dotted line as fit, and at least the first."""
    parts = content.split(DOT)
    while len(parts) > 1 and dotted(*parts).cell_length > width:
        parts = parts[:-1]  # the list is Content's own, cached
    return dotted(*parts)


def hanging(content: Content, width: int) -> list[Content]:
    """Wrap the content, with what runs over from a line set under the line's last column."""
    rows: list[Content] = []
    for line in content.split("\n", allow_blank=True):
        if indent := hanging_indent(line.plain, width) if len(line) > width else 0:
            lead = line[:indent]
            first, *rest = line[indent:].wrap(width - lead.cell_length) or [Content("")]
            rows += [lead + first, *(row.pad_left(lead.cell_length) for row in rest)]
        else:
            rows += line.wrap(width) or [line]
    return rows


def highlighted(text: str, spans: Iterable[tuple[int, int]], style: str = "bold reverse $accent") -> Content:
    """The text with these spans in `style`. Offsets are into `text` as stored."""
    parts: list[Part] = []
    position = 0
    for start, end in sorted(spans):
        if end > position:
            parts += [text[position:start], (text[max(start, position) : end], style)]
            position = end
    return styled(*parts, text[position:])


def fit(content: Content, width: int, *, right: bool = False) -> Content:
    """Exactly `width` cells on one line: padded, or cut with an ellipsis. A path keeps its end, the file's name."""
    if width <= 0:
        return Content("")
    if len(content) > width and (path := _PATH.fullmatch(content.plain[:_LONGEST_PATH])) and path.start(1) < width // 2:
        content = content[: path.start(1)] + "…" + content[len(content) - width + path.start(1) + 1 :]
    if len(content) > width * 4:
        content = content[: width * 4]
    if "\n" in content.plain or "\t" in content.plain:
        content = Content(content.plain.replace("\n", " ").replace("\t", " "), list(content.spans))
    spare = width - content.cell_length
    if spare < 0:
        return content.truncate(width, ellipsis=True)
    return content.pad_left(spare) if right else content.pad_right(spare)


def spread(left: Content, right: Content, width: int) -> Content:
    """One line with a text at each edge. The left one is cut if both do not fit."""
    return fit(fit(left, width - right.cell_length - 1) + " " + right, width)


def diff_content(diff: str) -> Content:
    """Colour a unified diff."""
    styles = {"+": "$success", "-": "$error", "@": "$muted"}
    rows = diff.rstrip("\n").split("\n")
    return lines(*((row, "bold" if row.startswith(("+++ ", "--- ")) else styles.get(row[:1], "")) for row in rows))


def place_label(place: str) -> tuple[str, str]:
    """The label and style of a `Place`, or of its word."""
    return place.upper() if place == "missing" else str(place), _PLACE_STYLES.get(place, "$success")
