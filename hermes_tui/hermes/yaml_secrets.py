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
_ALL_VALUES_SECRET = ("env", "environment", "headers", "args")
_SERVERS = "mcp_servers"
# A server can take a credential anywhere, so only these of its settings are shown.
_SHOWN_OF_A_SERVER = re.compile(r"url|enabled|transport|include|exclude|\w*timeout")
_PROGRAM = re.compile(r"[\w./~-]+")
_FLAG_OR_PACKAGE = re.compile(r"--?[a-z][a-z-]{0,30}|-[A-Z]|@[a-z][a-z-]*/[a-z][a-z-]*(?:@[\w.]{1,12})?")
_NO_SECRET = re.compile(r"""["']?(?:(?:\w+ )?\$\{[^}]*\})?["']?|true|false|null|~""")
_URL = re.compile(r"""://(?:([^\s"']+)@(?=[\w\[]))?[^\s"'/?#;]*([^\s"'?#;]*)(?:[?#;]([^\s"']+))?""")
_SEGMENT = re.compile(r"[^/]+")
_PLAIN_SEGMENT = re.compile(r"[a-z]{1,12}(?:[-_.][a-z]{1,12}){0,3}|v\d{1,2}[a-z]{0,5}\d?")
_LONG_RUN = re.compile(r"(?<![\w-])(?=[\w-]*\d)[\w-]{16,}")
_SETTING = re.compile(r"([\w-]+)[\"']?[ \t]*[:=][ \t]*(\S.*)|# *- +(\S.*)")
_COMMENT = re.compile(r"(?:^|[ \t])#.*", re.MULTILINE)


def masked_lines(text: str) -> list[str]:
    """The lines with their secrets masked: one for each of `text.splitlines()`, so that a diff of the real lines can
    show these.
    """
    spans = [*((secret.start, secret.end) for secret in find_secrets(text)), *_in_addresses(text)]
    root = None
    with suppress(yaml.YAMLError):
        root = layout_of(text)
    servers = range(0)
    if root:
        nodes = list(_secret_nodes(root))
        aliased = {node.anchor for node in nodes if node.kind == "alias"}
        nodes += [inner for node in root.walk() if node.anchor in aliased for inner in _values_in(node)]
        spans += [_value_span(node, text) for node in nodes if node.kind == "scalar"]
        for key, _ in root.pairs_named(_SERVERS):
            following = (other.start for other, _ in root.pairs() if other.start > key.start)
            servers = range(key.start, next(following, len(text)))
    # People comment old keys out. Text that is not YAML can only be read in the same way.
    for loose in _COMMENT.finditer(text) if root else re.finditer(r".+", text):
        spans += _in_loose_text(loose[0], loose.start(), any_setting=loose.start() in servers)
    return _with_masks(text, [span for span in spans if not _NO_SECRET.fullmatch(text[span[0] : span[1]])]).splitlines()


def _secret_nodes(parent: Node, in_server: bool = False) -> Iterator[Node]:
    for key, value in parent.pairs():
        is_name_of_variable = key.text.endswith("_env") and value.kind == "scalar"
        if key.text == "args" and value.kind == "list":
            yield from _secret_arguments(value)
        elif _SECRET_NAME.search(key.text) or (_holds_secrets(key.text) and not is_name_of_variable):
            yield from _values_in(value)
        elif key.text == "command" and value.kind == "scalar":
            yield from [] if _PROGRAM.fullmatch(value.text) else [value]
        elif in_server and value.kind != "block":
            yield from [] if _SHOWN_OF_A_SERVER.fullmatch(key.text) else _values_in(value)
        else:
            yield from _secret_nodes(value, in_server or key.text == _SERVERS)
    for item in parent.children if parent.kind == "list" else ():
        yield from _secret_nodes(item)


def _holds_secrets(name: str) -> bool:
    return name.rpartition("_")[2] in _ALL_VALUES_SECRET


def _values_in(node: Node) -> Iterator[Node]:
    for child in node.children[1::2] if node.kind == "block" else node.children:
        yield from _values_in(child)
    if not node.children:
        yield node


def _secret_arguments(arguments: Node) -> Iterator[Node]:
    """The arguments to mask.

    Any word can be a password, so only the names of flags and of scoped packages are shown.
    """
    flag = ""
    for argument in arguments.children:
        if _SECRET_NAME.search(flag) or not _FLAG_OR_PACKAGE.fullmatch(argument.text):
            yield from _values_in(argument)
        flag = argument.text


def _value_span(scalar: Node, text: str) -> Span:
    """The stretch of a scalar to mask. A block of text keeps its header."""
    is_block = scalar.style in {"|", ">"}
    return scalar.start + (len(text[scalar.start : scalar.end].splitlines()[0]) if is_block else 0), scalar.end


def _in_addresses(text: str) -> Iterator[Span]:
    """What to mask in URLs: the login, the query, and each part of the path that is not a plain word."""
    for url in _URL.finditer(text):
        yield from (url.span(group) for group in (1, 3) if url[group])
        segments = _SEGMENT.finditer(text, *url.span(2))
        yield from (segment.span() for segment in segments if not _PLAIN_SEGMENT.fullmatch(segment[0].rstrip(".,)]}")))


def _in_loose_text(line: str, offset: int, *, any_setting: bool) -> Iterator[Span]:
    for run in _LONG_RUN.finditer(line):
        if not is_made_of_words(run[0]):
            yield offset + run.start(), offset + run.end()
    if setting := _SETTING.search(line):
        name, value = setting[1] or "", setting.lastindex or 0
        if any_setting or _SECRET_NAME.search(name) or _holds_secrets(name):
            yield offset + setting.start(value), offset + setting.start(value) + len(setting[value].rstrip())


def _with_masks(text: str, spans: list[Span]) -> str:
    pieces, position = [], 0
    for start, end in sorted(spans, key=lambda span: (span[0], -span[1])):
        if end > position:
            lines = text[max(start, position) : end].splitlines(keepends=True)
            pieces += [text[position:start], *(line.replace(line.strip() or MASK, MASK) for line in lines)]
            position = end
    return "".join([*pieces, text[position:]])
