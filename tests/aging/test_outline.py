import argparse
import ast
import inspect
import random
import re

import pytest

from hermes_tui.engine.pruning.aging.languages import language_of
from hermes_tui.engine.pruning.aging.outline import outline

# A line that holds BODY must go, and every other line must stay.
SAMPLES = {
    "a.py": '''
"""Rules."""
from x import (
    a,
)
LIMIT = 3
TABLE = {
    "BODY": 1,
}
class Book:
    """One book.

def not_code():
    """
    size: int = 0
    @cached
    async def total(
        self, rate=")",
    ) -> int:
        """Sum."""
        text = """BODY
def fake(): BODY
BODY"""
        # BODY
        def inner(row):
            return BODY
        return BODY
''',
    "a.rs": """
use std::{
    fmt,
};
/// A book.
#[derive(Debug)]
pub struct Book<'a> {
    name: &'a str,
}
impl<'a, T> Trait for Book<'a>
where
    T: Copy,
{
    /// Sum.
    pub(crate) async fn total<U>(
        &'a self,
    ) -> u8
    where
        U: Copy,
    {
        let quote = '"'; // BODY
        let raw = r#"BODY "
fn fake() { BODY
"#; BODY
    }
}
""",
    "a.go": """
package tally
import (
\t"fmt"
)
type Book struct {
\tName string
}
// Total sums.
func (b *Book) Total(
\trate int,
) (int, error) {
\tquery := `BODY
func fake() { BODY
`; BODY
BODY:
\tfor { BODY }
}
""",
    "a.js": """
const {
  a,
} = require('a')
;(function () {
  var x = BODY
  /** Sum. */
  function total (rows) {
    return /["'`]BODY/.test(rows)
  } // BODY
})()
export const show = async (row) => {
  return `BODY
}${BODY}`
}
""",
    "a.tsx": """
import type { A } from './a';
export interface Entry {
  cents: number;
}
export default function Page({
  title,
}: Props) {
  return <p>It's BODY</p>;
}
export class Store<T> {
  private rows: T[] = [];
  /** Adds. */
  async add(
    row: T,
  ): Promise<void> {
    if (BODY) {
      this.rows.push(BODY);
    } // BODY
  }
}
""",
}


def numbers_kept(lines, path, first=1):
    labels = [f"{n}|" for n in range(first, first + len(lines))]
    text = outline(lines, language_of(path), labels, partial=first > 1)
    return {int(number) for number in re.findall(r"^(\d+)\|", text, re.MULTILINE)}


@pytest.mark.parametrize("ending", ["", "\r"])
@pytest.mark.parametrize("path", SAMPLES)
def test_only_bodies_go(path, ending):
    lines = [line + ending for line in SAMPLES[path].split("\n")]
    kept = numbers_kept(lines, path)
    assert [lines[n - 1] for n in sorted(kept)] == [line for line in lines if line.strip() and "BODY" not in line]


def test_a_gap_is_marked():
    assert outline(["def a():", "    return 1", "", "x = 2"], language_of("a.py")) == "def a():\n    …\nx = 2"


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "def broken(:\n    x = (BODY\ndef after():\n    BODY"),
        ("a.rs", "fn broken() {\n    if x { { BODY\nfn after() {\n    BODY\n}"),
        ("a.py", '    BODY of a docstring.\n    """; BODY\ndef after():\n    """Doc."""\n    BODY'),
        ("a.go", "\t\tBODY\n\t} // BODY\n}\nfunc after() {\n\tBODY\n}"),
    ],
)
def test_broken_or_partial_source(path, text):
    shown = outline(text.split("\n"), language_of(path), partial=True)
    assert "after()" in shown
    assert "BODY" not in shown


def test_a_real_module_whole_and_in_pages():
    text = inspect.getsource(argparse)
    lines = text.split("\n")
    named = [node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.FunctionDef | ast.ClassDef)]
    heads = {node.lineno for node in named}
    kept = numbers_kept(lines, "a.py")
    assert heads | {node.body[0].end_lineno for node in named if ast.get_docstring(node)} <= kept
    assert len(kept) < len(lines) / 3
    for start in random.Random(1).sample(range(len(lines)), 40):
        page = numbers_kept(lines[start : start + 150], "a.py", start + 1)
        assert {n for n in heads if start < n <= start + 150} <= page


@pytest.mark.parametrize("path", SAMPLES)
def test_noise_never_raises_or_invents_a_line(path):
    pick = random.Random(path)
    pieces = ['"""', "'", "`", "/*", "*/", "{", "}", "(", "\n", "\n  ", "def a", "fn a", "\\", "\0", "\ud800", "/", "#"]
    for _ in range(200):
        lines = "".join(pick.choices(pieces, k=40)).split("\n")
        shown = outline(lines, language_of(path), partial=pick.random() < 0.5)
        assert all(line in lines or line.strip() in {"…", ""} for line in shown.split("\n"))
