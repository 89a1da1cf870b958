"""Separates what the user wrote from what Hermes, a skill or the clipboard put in the same message."""

import re
from functools import lru_cache

from ..conversation import carried
from ..conversation.markers import is_from_user, own_text, sent_mid_turn
from ..conversation.messages import Message
from .pastes import without_pastes

REMINDER_HEADING = "Reminder: these instructions of mine still apply, and a later one overrides an earlier one:"
SENDER = re.compile(r"\A(?:\[[^\[\]\n]{1,60}\] )+")
"""The name that a gateway puts before a message in a group."""

# Nobody types more than this. What they say about a long paste is at one of its ends.
_END_CHARS = 16_000
_NOTICES = ("[SYSTEM", "[IMPORTANT:", "[Cron delivery", "[Delivered from ", "[Session was just handed", "Cronjob Resp")
_SKILL = "[IMPORTANT: The user has invoked the "
_BESIDE_SKILL = "instruction alongside the skill invocation: "
_BESIDE_BUNDLE = "\nUser instruction: "
_APPENDED = (
    *("[Your active task list was preserved", "[Planning state preserved", "--- Attached Context ---"),
    *("--- Context Warnings ---", "[Runtime note:", "[Loaded as part of the ", "[Content of "),
    *(carried.STANDING_OPENING, carried.WITHDRAWN_OPENING, carried.RECORD_OPENING),
)
# In a group, other people's recent messages come first.
_ENDS_OF_OTHERS = ("[New message]\n", "[End of thread context]", "[Current addressed message")
_MID_TURN = re.compile(r"^\[/?OUT-OF-BAND USER MESSAGE[^\]\n]*\]$", re.MULTILINE)
_TRANSCRIPT = re.compile(
    r'\[The user sent a voice message~ Here\'s what they said: (".*?")\](?=\s*\n|\s*\Z)', re.DOTALL
)
_NOTE = re.compile(
    r"""(?:^|(?<=\]\ ))\[(?:Replying\ to.*?"\](?=[ \t]*\n|\Z) | Voice\ input[^\]]*\]\ ?
    | (?:System\ note|System:|Note:|The\ user\ |User\ (?:sent|attached)|Image\ attached|If\ you\ need\ a\ closer
      |Examine\ it\ |You\ can\ |Triggering\ message|Voice\ channel|voice\ message|Attach|Observed\ |screenshot)
      (?:.{0,8000}?\](?=[ \t]*\n|\s*\Z)|[^\]]*\]))""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)


def own_words(message: Message) -> str:
    """What the user typed or dictated in this message, unchanged. Empty for any other message."""
    if message.role == "tool":
        return _typed(sent) if (sent := sent_mid_turn(message)) else ""
    return _typed(own_text(message)) if is_from_user(message) else ""


def _typed(text: str) -> str:
    return _typed_in(_ends_of(_without_scaffolding(text.strip())))


@lru_cache(maxsize=512)
def _typed_in(text: str) -> str:
    sender = SENDER.match(text)
    words = without_pastes(
        text[sender.end() if sender else 0 :].replace(f"{REMINDER_HEADING} ", f"{REMINDER_HEADING}\n")
    )
    return sender[0] + words if sender and words else words


def _ends_of(text: str) -> str:
    """Drops the middle of a very long text, along with the two sentences that the cuts go through."""
    if len(text) <= 2 * _END_CHARS:
        return text
    text = re.sub(r"```.*?```", "\n\n", text, flags=re.DOTALL)
    head, tail = text[:_END_CHARS], text[max(_END_CHARS, len(text) - _END_CHARS) :]
    head_end = max(head.rfind(mark) for mark in ("\n", ". ", "。")) if tail else len(head)
    tail_start = min((at for mark in ("\n", ". ", "。") if (at := tail.find(mark)) >= 0), default=_END_CHARS)
    return f"{head[: head_end + 1]}\n\n{tail[tail_start + 1 :]}"


def _without_scaffolding(text: str) -> str:
    if "[" in text:
        for marker in _ENDS_OF_OTHERS:
            if marker in text:
                text = text.rpartition(marker.rstrip("\n"))[2].partition("\n")[2]
        text = _NOTE.sub("", _TRANSCRIPT.sub(r"\1", _MID_TURN.sub("", text))).strip()
    if text.startswith(_SKILL):
        text = _beside_skill(text)
    elif text.startswith(_NOTICES):
        return ""
    for marker in _APPENDED:
        text = text.partition(marker)[0]
    return text.strip()


def _beside_skill(text: str) -> str:
    if " skill bundle," in text.partition("\n")[0]:
        return text.partition("[Loaded as part of the ")[0].partition(_BESIDE_BUNDLE)[2]
    return text.rpartition(_BESIDE_SKILL)[2] if _BESIDE_SKILL in text else ""
