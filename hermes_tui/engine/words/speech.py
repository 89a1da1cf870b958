"""Separates what the user wrote from what Hermes, a skill or the clipboard put in the same message."""

import re

from ..conversation.markers import is_from_user, own_text
from ..conversation.messages import Message

REMINDER_HEADING = "Reminder: these instructions of mine still apply, and a later one overrides an earlier one:"

# Nobody types more than this. What they say about a long paste is at one of its ends.
_END_CHARS = 8000

_NOTICES = ("[SYSTEM:", "[IMPORTANT:")
_SKILL = "[IMPORTANT: The user has invoked the "
_BESIDE_SKILL = "instruction alongside the skill invocation: "
_BESIDE_BUNDLE = "\nUser instruction: "
_APPENDED = (
    *("[Your active task list was preserved", "--- Attached Context ---", "--- Context Warnings ---"),
    *("[Runtime note:", "[Loaded as part of the ", "[Content of "),
)
_NOTE = re.compile(r"\s*\[(?:System note|Note:|Replying to|The user |User (?:sent|attached)|Image attached)")
_NOTE_END = re.compile(r"\](?:[ \t]*\n|\s*\Z)")
_SENDER = re.compile(r"\A(?:\[[^\[\]\n]{1,60}\] )+")
_QUOTED_BLOCK = re.compile(
    r"(```|~~~|\"\"\").*?(?:\1|\Z)|"
    r"<(memory-context|context|document|file|email|article|log)\b"
    r"[^<>]{0,200}>.*?(?:</\2>|\Z)",
    re.DOTALL,
)
_MACHINE_LINE = re.compile(
    r"""^(?:\s*[>$#%]\s | \s*(?://|/\*|\#!|\#include|@@|\+\+\+|---|[{}<|]|"[^"]{1,60}":)
    | (?:\ {4}|\t)\s*(?![-*•]\s|\d+[.)]\s)\S
    | \W{0,3}(?:\d{4}[-/]\d\d[-/]\d\d[ T]\d|\d\d:\d\d:\d\d|[A-Z][a-z]{2}\ +\d+\ \d\d:)
    | \W{0,3}(?:ERROR|WARN|WARNING|INFO|DEBUG|FATAL|TRACE|FAILED|Traceback|npm\ ERR|E\ \ )
    | \s*(?:[\w.]{0,60}(?:Error|Exception|Warning)|error|warning|fatal|hint|remote|panic)(?:\[\w+\])?:
    | \S{1,200}:\d+(?::\d+)?:\s | \s*[\w.\[\]]{1,60}\ ?[-+:]?=\ ?\S+$
    | \s*(?:def|class|import|const|let|var|func|fn|function|return|SELECT|INSERT)\ (?:\S+$|.*[(=*])
    | from\ \S+\ import\ )""",
    re.VERBOSE,
)
_PASTE_LEAD = re.compile(
    r"\b(?:e-?mail|message|letter|logs?|output|error|trace|traceback|readme|article|text|page|post|review|transcript|"
    r"snippet|excerpt|paragraph|draft|wrote|says|said|sent|translate|summari[sz]e|proofread|rewrite|correo|texto|"
    r"mensaje|mensagem|texte|courriel|nachricht|письмо|текст|лог)\b|邮件|日志|翻译|这段|メール|ログ|文章",
    re.IGNORECASE,
)
_RULES_LEAD = re.compile(
    r"rule|remember|instruction|always|never|every|when(?:ever)? |from now|convention|guideline|preference|constraint|"
    r"requirement|in mind|regla|regra|règle|consigne|regel|правил|规则|要求|记住|ルール",
    re.IGNORECASE,
)


def own_words(message: Message) -> str:
    """The prose that the user wrote in this message, unchanged. Empty for any other message."""
    if not is_from_user(message):
        return ""
    text = _QUOTED_BLOCK.sub("\n\n", _without_scaffolding(own_text(message).strip()))
    if len(text) > 2 * _END_CHARS:
        text = _ends_of(text)
    lines = text.replace(REMINDER_HEADING + " ", REMINDER_HEADING + "\n").splitlines()
    return "\n".join("" if _is_machine_line(line) else line for line in _without_quotation(lines)).strip()


def introduces_rules(line: str) -> bool:
    return bool(_RULES_LEAD.search(line))


def _ends_of(text: str) -> str:
    """Drop the middle, along with the two sentences that the cuts go through."""
    head, tail = text[:_END_CHARS], text[-_END_CHARS:]
    head_end = max(head.rfind(mark) for mark in ("\n", ". ", "。"))
    tail_start = min((at for mark in ("\n", ". ", "。") if (at := tail.find(mark)) >= 0), default=_END_CHARS)
    return f"{head[: head_end + 1]}\n\n{tail[tail_start + 1 :]}"


def _without_scaffolding(text: str) -> str:
    start = 0
    while _NOTE.match(text, start):
        end = _NOTE_END.search(text, start)
        start = end.end() if end else text.find("]", start) + 1 or len(text)
        if not end:
            break
    text = text[start:].lstrip()
    if text.startswith(_SKILL):
        text = _beside_skill(text)
    elif text.startswith(_NOTICES):
        return ""
    for marker in _APPENDED:
        text = text.partition(marker)[0]
    # A group chat puts other people's recent messages first.
    return _SENDER.sub("", text.rpartition("[New message]\n")[2])


def _beside_skill(text: str) -> str:
    if " skill bundle," in text.partition("\n")[0]:
        return text.partition("[Loaded as part of the ")[0].partition(_BESIDE_BUNDLE)[2]
    return text.rpartition(_BESIDE_SKILL)[2] if _BESIDE_SKILL in text else ""


def _is_machine_line(line: str) -> bool:
    if re.match(r"#{1,3} .{1,40}$", line) and introduces_rules(line):
        return False
    return bool(_MACHINE_LINE.match(line[:400])) or line.rstrip().endswith(("{", "}", ");"))


def _without_quotation(lines: list[str]) -> list[str]:
    """Drop what follows "Here is their email:". A last paragraph after it is the user again."""
    for at, line in enumerate(lines):
        lead, colon, rest = line.replace("：", ":").partition(":")
        lead = re.split(r"[.!?。] ?(?=[^a-z]|$)", lead[-200:])[-1]
        opens_quote = not rest.strip() or rest.lstrip()[0] in '"“«「'
        if not (colon and opens_quote and _PASTE_LEAD.search(lead)) or introduces_rules(lead):
            continue
        if rest.strip():
            lines[at] = re.sub(r'["“«「][^"”»」]*.?', "\n", line, count=1)
            continue
        quoted = "\n".join(lines[at + 1 :]).strip()
        return [*lines[: at + 1], "", *(quoted.rpartition("\n\n")[2].splitlines() if "\n\n" in quoted else [])]
    return lines
