"""Finds credentials in any text, and masks them.

It runs on megabytes of tool output, so patterns are only tried where `str.find` has met a literal, and each looks
a bounded distance ahead. Patterns are compiled on first use.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from .secret_cues import MASK, Found, is_placeholder, near_cues, occurrences

__all__ = ["MASK", "Secret", "find_secrets", "mask_secrets"]


@dataclass(frozen=True, slots=True)
class Secret:
    """`text[start:end]` is what must be hidden. A public prefix such as `sk-` is left outside."""

    start: int
    end: int
    reason: str


# What it is, the prefixes that issuers use, and the least length of the rest.
_PREFIXED = (
    ("an API key", "sk- sk_ rk_live_ rk_test_ whsec_ gsk_ xai- pplx- r8_ hf_ nvapi- tvly- fal_ fc- csk- lin_api_", 16),
    ("a GitHub or GitLab token", "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- glrt-", 16),
    ("a Slack token", "xoxb- xoxp- xoxa- xoxr- xoxs- xapp-", 10),
    ("a Google credential", "AIza ya29. GOCSPX-", 20),
    ("an access token", "npm_ pypi- dop_v1_ shpat_ shpss_ ntn_ sbp_ hvs. tskey- dckr_pat_ SG. AGE-SECRET-KEY-", 20),
)
# A literal to look for, a pattern that starts there and whose group is the secret, and what it is.
_SHAPES = (
    ("AKIA", r"(?<![A-Za-z0-9])AKIA([A-Z0-9]{16})\b", "an AWS access key"),
    ("ASIA", r"(?<![A-Za-z0-9])ASIA((?=[A-Z]{0,15}\d)[A-Z0-9]{16})\b", "an AWS access key"),
    ("eyJ", r"(?<![\w-])(eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+)", "a signed web token"),
    ("://", r"://[^\s/:@\"'<>]{0,100}+:(?!\d+[/?,\"])([^\s/\"'<>]{1,200})@(?=[\w\[])", "a password in a URL"),
    ("@", r"(?<=\w)@[\w.-]{3,60}+ / ((?=\S{0,40}\d)[A-Za-z][^\s,;/]{4,40}[^\s,;/.])", "a password"),
    (":AA", r"(?<=\d{8}):(AA[\w-]{30,40})(?![\w-])", "a Telegram bot token"),
    ("hooks.slack.com/", r"hooks\.slack\.com/services/([\w/]{20,200})", "a webhook address"),
    ("/api/webhooks/", r"/api/webhooks/\d{6,30}/([\w-]{20,200})", "a webhook address"),
    ("earer ", r"(?<=[Bb])earer ((?=[\w.~+/-]{0,60}\d)[\w.~+/-]{12,}+=*)", "a bearer token"),
    (
        "uthorization",
        r"uthorization\\?[\"']?: ?\\?[\"']?(?i:basic|bearer|token|bot) ([\w.~+/-]{8,}+=*)",
        "an Authorization header",
    ),
    ("Cookie: ", r"Cookie: [\w.-]{1,60}=([^\s\"'\\;]{12,}+(?:; [\w.-]{1,60}=[^\s\"'\\;]++)*+)", "a cookie"),
    ("curl ", r"curl [^\n]{0,200}?(?<= )(?:-u|--user) [\"']?[\w.@-]{1,60}:([^\s\"']{3,200})", "a password"),
    ("mysql", r"mysql\w{0,5} [^\n]{0,120}?(?<= )-p[\"']?([^\s\"']{4,200})", "a password"),
    ("sshpass ", r"sshpass -p ?[\"']?([^\s\"']{3,200})", "a password"),
    (
        "PRIVATE KEY",
        r"PRIVATE KEY(?: BLOCK)?-----(?:\s|\\{1,2}[rn]){0,8}+"
        r"((?:[\w-]{4,12}: [^\n\\]{1,80}(?:\s|\\{1,2}[rn]){1,8}){0,3}[A-Za-z0-9+/=]{8,}+"
        r"(?:(?:\s|\\{1,2}[rn]|\d{1,6}\|){1,20}+(?:[A-Za-z0-9+/=]{16,}+|[A-Za-z0-9+/=]++(?=(?:\s|\\+n|\d+\|){1,9}-----)))*+)",
        "a private key",
    ),
)


def find_secrets(text: str) -> list[Secret]:
    """In order, and never overlapping."""
    found: list[Secret] = []
    for start, end, reason in sorted(
        (*_prefixed(text), *_shaped(text), *_password_like(text), *near_cues(text)), key=lambda hit: hit[0]
    ):
        if not found or start > found[-1].end:
            found.append(Secret(start, end, reason))
        else:
            found[-1] = Secret(found[-1].start, max(end, found[-1].end), found[-1].reason)
    return found


def mask_secrets(text: str) -> str:
    pieces: list[str] = []
    position = 0
    for secret in find_secrets(text):
        pieces += (text[position : secret.start], MASK)
        position = secret.end
    return "".join((*pieces, text[position:]))


def _prefixed(text: str) -> Iterator[Found]:
    for reason, prefixes, least in _PREFIXED:
        for prefix in prefixes.split():
            if prefix not in text:
                continue
            # The look-behind comes second so that the search can skip to the literal. `\n` may be spelt out, in JSON.
            lead = re.escape(prefix)
            for match in _compiled(
                rf"{lead}(?:(?<![\w-]{lead})|(?<=\\n{lead}))((?:[\w-]|\.(?=[\w-]{{16}}))++)"
            ).finditer(text):
                if len(match[1]) >= least and _is_key_body(match[1]):
                    yield match.start(1), match.end(1), reason


def _is_key_body(body: str) -> bool:
    """Not a name that happens to start like a key, such as hf_hub_download_v2 or npm_config_registry."""
    parts = re.split("[-_.]", body)
    if any(len(part) >= 16 and len(set(part)) > 1 for part in parts):
        return True
    has_digits = any(len(part) >= 4 and not part.isalpha() for part in parts)
    return has_digits and not body.islower()


def _shaped(text: str) -> Iterator[Found]:
    for literal, pattern, reason in _SHAPES:
        covered = 0
        for position in occurrences(text, literal) if literal in text else ():
            if position >= covered and (match := _compiled(pattern).match(text, position)):
                covered = match.end()
                if not is_placeholder(match[1]):
                    yield match.start(1), match.end(1), reason


def _password_like(text: str) -> Iterator[Found]:
    """A word of capitals, small letters, digits and a symbol needs no cue: little else is spelt so."""
    for sign in _compiled(r"[!#$@&%](?:(?<=[A-Za-z\d].)(?:(?=[A-Za-z\d]{0,20}\d)|(?<=\d.)))").finditer(text):
        start = text.rfind(" ", max(0, sign.start() - 24), sign.start()) + 1
        word = _compiled(r"[A-Z][a-z]{2}[A-Za-z\d!#$@&%_-]{5,28}+(?=[.,;]?(?:\s|$))").match(text, start)
        if (
            word
            and word.end() > sign.start()
            and not _compiled(r"[A-Za-z-]+[#@]\d{1,3}|.*%[\dA-F]{2}.*").fullmatch(word[0])
        ):
            yield word.start(), word.end(), "what looks like a password"


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.ASCII)
