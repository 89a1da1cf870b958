"""Scans every row for text, newest first, in visits short enough never to hold Hermes up.

Hermes' full-text index cannot help: it finds words rather than literal text, and may be missing or stale.
"""

import json
import re
import time
from collections.abc import Iterator

from .connection import Store, StoreReader
from .messages import newest_row_id
from .values import as_text

_FIRST_PAGE, _LARGEST_PAGE, _VISIT_S = 2000, 100_000, 0.07
_LONGEST_ANCHOR = 200
# What JSON would have escaped, and the ": " that is put between a field's name and its value.
_UNSURE = re.compile(r'["\\\x00-\x1f\ud800-\udfff]|: |→ ')


def scan(store: Store, text: str) -> Iterator[tuple[list[tuple[int, str]], float]]:
    """Pages of (row id, session id) that may hold the text, each with the share of the store that is done."""
    newest = top = newest_row_id(store)
    page = _FIRST_PAGE
    while top > 0:
        began = time.monotonic()
        with store.read() as reader:
            condition, patterns = _condition(reader, text)
            sql = f"SELECT id, session_id FROM messages WHERE id > ? AND id <= ? AND ({condition})"
            rows = reader.rows(sql, [top - page, top, *patterns])
            top = reader.rows("SELECT max(id) FROM messages WHERE id <= ?", [top - page])[0][0] or 0
        took = max(time.monotonic() - began, 1e-4)
        page = max(100, min(_LARGEST_PAGE, page * 4, int(page * _VISIT_S / took)))
        yield sorted(((row[0], as_text(row[1]) or "") for row in rows), reverse=True), 1 - top / newest


def _condition(reader: StoreReader, text: str) -> tuple[str, list[str]]:
    """The SQL test for rows that may hold the text, and its parameters.

    It may let through too much, and never too little, short of mixed case outside ASCII.
    """
    anchor = max(_UNSURE.split(text), key=len)[:_LONGEST_ANCHOR]
    if not anchor:
        return "1", []
    spellings = {anchor}
    # LIKE ignores case only in ASCII, so a word in another script is tried as it is usually spelt.
    if any(not letter.isascii() and letter.lower() != letter.upper() for letter in anchor):
        word = max(re.findall(r"\w+", anchor) or [anchor], key=len)
        # Without its first letter, one spelling serves for both small and capitalised.
        stem = word[1:] if len(word) > 3 else word
        spellings = {stem, stem.lower(), stem.upper(), word.capitalize()[-len(stem) :]}
    patterns = sorted({f"%{form}%" for spelling in spellings for form in (spelling, _as_json(spelling))})
    columns = ["content", *({"api_content", "tool_calls"} & reader.columns("messages"))]
    tests = [f"({column} IS NOT NULL AND {column} LIKE ?)" for column in columns[1:] for _ in patterns]
    # Content with images starts with a NUL, at which LIKE stops reading.
    after_nul = "CAST(substr(CAST(content AS BLOB), 2) AS TEXT)"
    tests += ["content LIKE ?"] * len(patterns)
    tests += [f"(content < char(1) AND {after_nul} LIKE ?)"] * len(patterns)
    return " OR ".join(tests), patterns * (len(columns) + 1)


def _as_json(text: str) -> str:
    """A LIKE pattern for the text with \\u escapes, whose backslashes are doubled in a call's arguments."""
    return json.dumps(text)[1:-1].replace("\\", "%")
