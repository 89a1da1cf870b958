"""Masks the secrets in config.yaml. There the place of a value says that it is secret, whatever it looks like."""

import re
from collections.abc import Iterator
from contextlib import suppress

import yaml

from ..engine.secrets.masking import MASK, find_secrets
from ..engine.secrets.values import is_made_of_words
from ..engine.values import Span
from .yaml_layout import Node, layout_of

_SECRET_NAME = re.compile(
    r"(?:api_?key|[_-]key|^key|token|secret|password|passwd|passphrase|authorization|credentials?|cookie|dsn)$"
    r"|(?:^|[_-])(?:pat|pass|pwd|auth)$",
    re.IGNORECASE,
)
_ALL_VALUES_SECRET = ("env", "headers")
_SECRET_FLAG = re.compile(r"-H|-e|-p|-u|--(?:header|env|user)s?")
_NO_SECRET = re.compile(r"""["']?(?:(?:\w+ )?\$\{[^}]*\})?["']?|true|false|null|~""")
_PLAIN_ARGUMENT = re.compile(
    r"--?[A-Za-z][A-Za-z-]*|[@~./]*[A-Za-z_.-]*(?:/[A-Za-z_.-]*)*(?:(?:@|==)[\w.]{1,12})?|\d{1,5}"
)
_QUERY_VALUE = re.compile(r"[?&][\w.-]+=([^\s&\"'#]+)")
_URL = re.compile(r"://(?:([^\s/@\"']+)@)?[^\s\"']*")
_LONG_RUN = re.compile(r"(?<![\w-])(?=[\w-]*\d)[\w-]{16,}")
_SETTING = re.compile(r"([\w-]+)[\"']?[ \t]*[:=][ \t]*(\S.*)")
_COMMENT = re.compile(r"(?:^|[ \t])#.*", re.MULTILINE)


def masked_lines(text: str) -> list[str]:
    """One line for each of `text.splitlines()`, so that a diff of the real lines can show these."""
    spans = [(secret.start, secret.end) for secret in find_secrets(text)]
    root = None
    with suppress(yaml.YAMLError):
        root = layout_of(text)
    if root:
        nodes = list(_secret_nodes(root))
        aliased = {node.anchor for node in nodes if node.kind == "alias"}
        nodes += [inner for node in root.walk() if node.anchor in aliased for inner in _values_in(node)]
        spans += [_value_span(node, text) for node in nodes if node.kind == "scalar"]
        spans += _in_addresses(text, 0)
    # People comment old keys out. Text that is not YAML can only be read in the same way.
    for loose in _COMMENT.finditer(text) if root else re.finditer(r".+", text):
        spans += _in_loose_text(loose[0], loose.start())
    return _with_masks(text, [span for span in spans if not _NO_SECRET.fullmatch(text[span[0] : span[1]])]).splitlines()


def _secret_nodes(parent: Node) -> Iterator[Node]:
    for key, value in parent.pairs():
        is_name_of_variable = key.text.endswith("_env") and value.kind == "scalar"
        holds_secrets = key.text.rpartition("_")[2] in _ALL_VALUES_SECRET and not is_name_of_variable
        if holds_secrets or _SECRET_NAME.search(key.text):
            yield from _values_in(value)
        elif key.text == "args":
            yield from _secret_arguments(value)
        elif key.text == "command" and value.kind == "scalar" and not all(map(_is_plain, value.text.split())):
            yield value
    for child in parent.children:
        yield from _secret_nodes(child)


def _values_in(node: Node) -> Iterator[Node]:
    for child in node.children[1::2] if node.kind == "block" else node.children:
        yield from _values_in(child)
    if not node.children:
        yield node


def _secret_arguments(arguments: Node) -> Iterator[Node]:
    """Only what is plainly a flag, a package or a path is shown."""
    if arguments.kind != "list":
        yield arguments
        return
    flag = ""
    for argument in arguments.children:
        is_announced = _SECRET_NAME.search(flag) or _SECRET_FLAG.fullmatch(flag)
        if is_announced or argument.kind != "scalar" or not _is_plain(argument.text):
            yield from _values_in(argument)
        flag = argument.text if argument.text.startswith("-") else ""


def _is_plain(word: str) -> bool:
    return bool(_PLAIN_ARGUMENT.fullmatch(word)) or is_made_of_words(word.strip("@~./"))


def _value_span(scalar: Node, text: str) -> Span:
    """A block of text keeps its header."""
    is_block = scalar.style in {"|", ">"}
    return scalar.start + (len(text[scalar.start : scalar.end].splitlines()[0]) if is_block else 0), scalar.end


def _in_addresses(text: str, offset: int) -> Iterator[Span]:
    for url in _URL.finditer(text):
        found = [url.span(1)] if url[1] else []
        found += [value.span(1) for value in _QUERY_VALUE.finditer(text, *url.span())]
        found += [run.span() for run in _LONG_RUN.finditer(text, *url.span()) if not is_made_of_words(run[0])]
        yield from ((offset + start, offset + end) for start, end in found)


def _in_loose_text(line: str, offset: int) -> Iterator[Span]:
    yield from _in_addresses(line, offset)
    for run in _LONG_RUN.finditer(line):
        if not is_made_of_words(run[0]):
            yield offset + run.start(), offset + run.end()
    if (setting := _SETTING.search(line)) and _SECRET_NAME.search(setting[1]):
        yield offset + setting.start(2), offset + setting.start(2) + len(setting[2].rstrip())


def _with_masks(text: str, spans: list[Span]) -> str:
    pieces, position = [], 0
    for start, end in sorted(spans, key=lambda span: (span[0], -span[1])):
        if end > position:
            lines = text[max(start, position) : end].splitlines(keepends=True)
            pieces += [text[position:start], *(line.replace(line.strip() or MASK, MASK) for line in lines)]
            position = end
    return "".join([*pieces, text[position:]])
