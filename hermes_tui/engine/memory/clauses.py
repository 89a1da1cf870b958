"""Finds the separate facts in one dense entry, and takes one out so that what is left still reads well."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from ..values import Span

_LONGEST_SPLIT = 20_000
"""The rest of a longer entry counts as one fact."""
_ENCLOSED = re.compile(
    r"```.*?```|`[^`\n]+`|[(（](?:[^()（）\n]|\([^()\n]*\))*[)）]|\"[^\"\n]+\"|“[^”\n]+”|«[^»\n]+»|「[^」\n]+」", re.S
)
_ABBREVIATION = r"(?i:\b(?:e\.g|i\.e|vs|dr|mrs?|ms|prof|st|approx|incl|ca|bzw|z\. ?b|nr|sra?|[^\W\d_]))\."
_ORDINAL = r"(?:(?<=\b\d)|(?<=\b\d\d))\. (?=bis|und|des|(?:Jan|Feb|Mär|Apr|Mai|Ju[nl]|Aug|Sep|Okt|Nov|Dez)[a-z]{0,6}\b)"
_CLAUSE_BREAK = re.compile(
    rf"(?P<not>{_ABBREVIATION}(?= )|(?:^|(?<=\n))[ \t]*\d\d?\. |{_ORDINAL}|&\w+;)"
    r"|(?:(?<=\S)[.!?]| ?;)(?:\s+|$)|;(?=[\w +/.-]{0,12}[^\x00-\x7f])|(?<=[^\x00-\x7f]);"
    r"|[。；！？]\s*|\s*\n\s*| \| |(?=[①-⑳])"
)
_PHRASE_BREAK = re.compile(r",\s+|[，、]|,(?=(?:[A-Za-z]{2,20} ?)?[^\x00-\x7f])|(?<=[^\x00-\x7f]),|\s[—–→]\s")
_HEADING = re.compile(r"[^\n:：;；。.!?]{2,70}?(?::\**(?=\s|[^\x00-\x7f])|：|(?<=[^\x00-\x7f]):(?!\d\d\b))\s*")
_BULLET = re.compile(r"[-*•] +|\d\d?[.)] +")
_CONJUNCTION = re.compile(r"^(?:and|but|und|aber|pero|et|mais|и|но) +(?=\S)")
_JOINT_CHARS = " \t\n,;.!?|，、；。！？—–→"
_STRENGTH = (",，、—–→", ";；|", ".!?。！？", "\n")
"""The marks that join two parts of an entry, the weakest first."""


def heading_end(text: str) -> int:
    """Where an entry's heading, such as `Backups:`, ends. 0 if it has none."""
    match = _HEADING.match(_blanked(text))
    return match.end() if match and match.end() < len(text) else 0


@lru_cache(maxsize=1024)
def clauses_of(text: str) -> tuple[Span, ...]:
    """The entry's facts, without its heading or the marks between them. Brackets, quotes and code are never cut."""
    start = heading_end(text)
    breaks = (match for match in _CLAUSE_BREAK.finditer(_blanked(text), start) if not match["not"])
    return tuple(_between(text, (start, len(text)), breaks)) or ((0, len(text)),)


def phrases_of(text: str, clause: Span) -> tuple[Span, ...]:
    """The parts of a clause between its commas."""
    return tuple(_between(text, clause, _PHRASE_BREAK.finditer(_blanked(text), *clause))) or (clause,)


def asides_of(text: str, within: Span) -> tuple[Span, ...]:
    """The parts in round brackets, brackets included."""
    return tuple(match.span() for match in _ENCLOSED.finditer(text, *within) if match[0][0] in "(（")


def fact_at(text: str, span: Span) -> str:
    """A part of an entry as an entry of its own: under the same heading, and ending as the entry does."""
    heading, fact = text[: min(heading_end(text), span[0])], text[slice(*span)]
    if bullet := _BULLET.match(fact):
        fact = fact[bullet.end() :]
    stop = text[-1] if text[-1] in ".。" and fact[-1:] not in ".。" else ""
    return f"{heading.rstrip()} {fact}{stop}" if "\n" in heading else _as_opening(f"{heading}{fact}{stop}", text)


def facts_of(text: str) -> list[str]:
    return [fact_at(text, clause) for clause in clauses_of(text)]


def with_fact(text: str, fact: str) -> str:
    """The entry with one more fact at its end. A heading that both have is not repeated."""
    if (end := heading_end(fact)) and text.startswith(fact[:end]):
        fact = fact[end:]
    if "\n" in text:
        return f"{text}\n{fact}"
    return text + ("" if text[-1] in "。！？" else " " if text[-1] in ".!?" else "; ") + fact


def without(text: str, spans: Iterable[Span]) -> str:
    """The entry less these parts, with the punctuation mended. Empty if nothing but its heading would be left."""
    for start, end in reversed(_merged(text, spans)):
        text = _cut(text, start, end)
    return text


def _merged(text: str, spans: Iterable[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and not text[merged[-1][1] : start].strip(_JOINT_CHARS):
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


def _cut(text: str, start: int, end: int) -> str:
    head, tail = text[:start].rstrip(_JOINT_CHARS), text[end:].lstrip(_JOINT_CHARS)
    # The dot of .env belongs to its name.
    if (
        tail
        and re.search(r"(?:^|[\s,;，、；。])\.+$", joint := text[end : len(text) - len(tail)])
        and tail[0].isascii()
    ):
        tail = joint[len(joint.rstrip(".")) :] + tail
    before, after = text[len(head) : start], text[end : len(text) - len(tail)]
    is_first = start <= heading_end(text) or not head
    if not tail:
        stop = next((mark for mark in before if mark in "!?！？"), after.strip() and after.strip()[-1])
        return "" if is_first else head + (stop if stop in _STRENGTH[2] else "")
    if is_first:
        tail = _CONJUNCTION.sub("", tail)
        return text[:start] + tail if head else _as_opening(tail, text)
    if head[-1] in "(（" or tail[0] in ")）":
        return head + tail
    joint = max(after, before, key=_strength)
    return head + joint + (_as_opening(tail, text[start:]) if joint is before and _strength(joint) > 1 else tail)


def _strength(joint: str) -> int:
    return max((rank for rank, marks in enumerate(_STRENGTH) if set(marks) & set(joint)), default=-1)


_SMALL_OPENING = re.compile(
    r"(?:the|a|an|it|its|all|no|never|always|use|run|do|don't|if|when|only|ask|keep|this|that|they|she|he|we) "
)


def _as_opening(text: str, model: str) -> str:
    """The text with a capital, if `model` opens with one. A word that may be a command or a name keeps its case."""
    return text[0].upper() + text[1:] if model[:1].isupper() and _SMALL_OPENING.match(text) else text


def _between(text: str, within: Span, breaks: Iterable[re.Match[str]]) -> Iterator[Span]:
    start = within[0]
    for end, following in (*(match.span() for match in breaks), (within[1], within[1])):
        if any(map(str.isalnum, piece := text[start:end])):
            yield start + len(piece) - len(piece.lstrip()), start + len(piece.rstrip())
        start = following


@lru_cache(maxsize=256)
def _blanked(text: str) -> str:
    """The text with all that is in brackets, quotes or code made into letters, so that no break is found there."""
    return _ENCLOSED.sub(lambda match: "x" * len(match[0]), text[:_LONGEST_SPLIT])
