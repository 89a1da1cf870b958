"""Finds secrets in any text. A screen gets them masked; a model, the clipboard or memory gets all but credentials.

A secret is found by its wording, so some are not secrets at all, and stars in their place would garble what the user
said. A credential is a secret with a shape of its own, such as an issuer's prefix.

It runs on megabytes of tool output, so patterns are only tried where `str.find` has met a literal, and each looks
a bounded distance ahead. Once a text has used up its allowance of work, all the rest of it is masked.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from .cues import near_cues
from .scan import MASK, Found, SecretScan, TooMuchWorkError, lazy, text_before
from .values import is_made_of_words, is_password, is_placeholder, is_random

__all__ = [
    "MASK",
    "WITHHELD",
    "Masked",
    "Secret",
    "Words",
    "find_credentials",
    "find_secrets",
    "mask_secrets",
    "shown",
    "withhold_credentials",
    "withhold_secrets",
]

WITHHELD = "[credential withheld]"
_Detector = Callable[[SecretScan], Iterator[Found]]


class Masked(str):
    """Text with stars in it, which is fit only for display."""

    __slots__ = ()


class Words:
    """Exact text on its way to memory, the clipboard or a model. Those take this type, so that no mask reaches them."""

    __slots__ = ("exact",)

    def __init__(self, exact: str) -> None:
        self.exact = _unmasked(exact)

    @classmethod
    def from_screen(cls, text: str) -> "Words":
        """Words from text that is ours, or that exists only as shown.

        Each mask becomes a note that something is left out.
        """
        return cls(text.replace(MASK, WITHHELD))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Words) and self.exact == other.exact

    def __hash__(self) -> int:
        return hash(self.exact)

    def shown(self, reveal: bool) -> str:
        return shown(self.exact, reveal)

    def outgoing(self, reveal: bool = False) -> str:
        return self.exact if reveal else withhold_credentials(self.exact)


@dataclass(frozen=True, slots=True)
class Secret:
    """A secret's place in a text.

    `text[start:end]` is what must be hidden. A public prefix such as `sk-` is left outside.
    """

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
# What follows a prefix that starts a word. A line break may be spelt out, in JSON.
_STARTS_WORD = lazy(r"(?<![\w-])|(?<=\\n)", re.ASCII)
_KEY_BODY = lazy(r"(?:[\w-]++|\.(?=[\w-]{16}))++", re.ASCII)
_RANDOM_RUN = 16
_DIGIT_RUN = 4

_BLOCK_CHARS = 1 << 16
# More than any detector looks back from its lead, or needs to see a lead whole.
_MARGIN_CHARS = 200
_CHARS_PER_STEP = 20
_LABEL_CHARS = 24
UNCHECKED = "text with too many possible secrets to check"


@dataclass(frozen=True, slots=True)
class _Shape:
    literal: str
    pattern: Callable[[], re.Pattern[str]]
    """Starts at the literal. Its group is the secret."""
    reason: str
    accepts: Callable[[str], bool]


def _shape(literal: str, pattern: str, reason: str, accepts: Callable[[str], bool] = bool) -> _Shape:
    return _Shape(literal, lazy(pattern, re.ASCII), reason, accepts)


def _is_issued(value: str) -> bool:
    return is_random(value) and not is_made_of_words(value)


_BREAK = r"(?:\s|\\{1,2}[rn])"
_BASE64 = "[A-Za-z0-9+/=]"
_PEM_BODY = (
    rf"PRIVATE KEY(?: BLOCK)?-----{_BREAK}{{0,8}}+("
    rf"(?:[\w-]{{4,12}}: [^\n\\]{{1,80}}{_BREAK}{{1,8}}){{0,3}}"  # Proc-Type: 4,ENCRYPTED
    rf"{_BASE64}{{8,}}+(?:(?:{_BREAK}|\d{{1,6}}\|){{1,20}}+"  # Rows, which a tool may have numbered: 12|
    rf"(?:{_BASE64}{{16,}}+|{_BASE64}++(?=(?:\s|\\+n|\d+\|){{1,9}}-----)))*+)"  # Only the last may be short.
)
_SHAPES = (
    _shape("AKIA", r"(?<![A-Za-z0-9])AKIA([A-Z0-9]{16})\b(?<!EXAMPLE)", "an AWS access key"),
    _shape("ASIA", r"(?<![A-Za-z0-9])ASIA((?=[A-Z]{0,15}\d)[A-Z0-9]{16})\b", "an AWS access key"),
    _shape("eyJ", r"(?<![\w-])(eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+)", "a signed web token"),
    # redis://ann:hunter2@host
    _shape("://", r"://[^\s/:@\"'<>]{0,100}+:(?!\d+[/?,\"])([^\s/\"'<>]{1,200})@(?=[\w\[])", "a password in a URL"),
    # A variable that is named for a credential, and set to one
    *(
        _shape(f"{name}=", rf"{name}=\\?[\"']?([^\s\"'`\\,;&]{{3,400}}[^\s\"'`\\,;&.)])", reason, accepts)
        for names, reason, accepts in (
            ("PASSWORD PASSWD", "a password", is_password),
            ("API_KEY ACCESS_KEY SECRET_KEY SECRET _TOKEN", "a key or token", _is_issued),
        )
        for name in names.split()
    ),
    # 12345678:AAF…
    _shape(":AA", r"(?<=\d{8}):(AA[\w-]{30,40})(?![\w-])", "a Telegram bot token"),
    _shape("hooks.slack.com/", r"hooks\.slack\.com/services/([\w/]{20,200})", "a webhook address"),
    _shape("/api/webhooks/", r"/api/webhooks/\d{6,30}/([\w-]{20,200})", "a webhook address"),
    _shape("earer ", r"(?<=[Bb])earer ((?=[\w.~+/-]{0,60}\d)[\w.~+/-]{12,}+=*)", "a bearer token"),
    # "Authorization": "Basic dXNlcjpwYXNz"
    _shape(
        "uthorization",
        r"uthorization\\?[\"']?: ?\\?[\"']?(?i:basic|bearer|token|bot) ([\w.~+/-]{8,}+=*)",
        "an Authorization header",
    ),
    _shape("Cookie: ", r"Cookie: [\w.-]{1,60}=([^\s\"'\\;]{12,}+(?:; [\w.-]{1,60}=[^\s\"'\\;]++)*+)", "a cookie"),
    # curl -u ann:hunter2, mysql -phunter2, sshpass -p hunter2
    _shape("curl ", r"curl [^\n]{0,200}?(?<= )(?:-u|--user) [\"']?[\w.@-]{1,60}:([^\s\"']{3,200})", "a password"),
    _shape("mysql", r"mysql\w{0,5} [^\n]{0,120}?(?<= )-p[\"']?([^\s\"']{4,200})", "a password"),
    _shape("sshpass ", r"sshpass -p ?[\"']?([^\s\"']{3,200})", "a password"),
    _shape("PRIVATE KEY", _PEM_BODY, "a private key"),
)
_LOGINS = (
    # ann@example.test / hunter2
    _shape("@", r"(?<=\w)@[\w.-]{3,60}+ (?:/|and) ([A-Za-z][^\s,;/]{4,40}[^\s,;/.])", "a password", is_password),
    # admin:hunter2, root / hunter2
    *(
        _shape(
            name,
            rf"(?<![\w./-]){name}(?::| ?/ ?(?=[^\s/.]*[!#$&]\w)| / )([A-Za-z][^\s,;:/\"'`\\@]{{4,40}}\b!?)",
            "a password",
            is_password,
        )
        for name in ("admin", "root")
    ),
)

_SYMBOL_BY_DIGIT = lazy(r"[!#$@&%](?<=[A-Za-z\d].)(?:(?=[A-Za-z\d]{0,20}\d)|(?<=\d.))", re.ASCII)  # r!2, 6!
_CAPITALISED = lazy(r"[A-Z][a-z]{2}[A-Za-z\d!#$@&%_-]{5,28}+(?=[.,;]?(?:\s|$))", re.ASCII)  # Winter2026!
_NUMBERED_OR_ESCAPED = lazy(
    r"[A-Za-z-]+[#@]\d{1,3}|(?:Bug|Issue|Ticket|Order|Invoice)#\d+|.*%[\dA-F]{2}.*"
)  # Issue#412, Report%202026
_LABELLED_RUN = lazy(r": (?<=[A-Za-z]: )([A-Za-z\d]{24,64}+)(?=[.,;]?(?:\s|$))", re.ASCII)  # Pushover: uQiR…
_PUBLIC_LABEL = lazy(r"(?i)id\b|hash|sum|sha|digest|print|etag|nonce|folder|sheet|doc|address|wallet|public|data")
_ALTERNATING = lazy(r"\d[A-Za-z]++\d++[A-Za-z]++\d++[A-Za-z][A-Za-z\d]*+", re.ASCII)
_LONG_RUN = lazy(r"(?<![\w/.+%-])(?:[a-z]{2,4}_)?[A-Za-z\d]{14,64}+(?![\w/+=-]|\.\w)", re.ASCII)
_LABEL = lazy(r"([^\W\d_][\w-]*)(?: ?[:=：→] ?| )[`\"']?$")
_OPENS_A_SERVICE = lazy(r"(?i)(?:api|auth|key|appid|access|signing|hmac|hook|bot|subscription|接口|鉴权)(?: \w+)?\W*$")
_NAMES_A_THING = lazy(
    r"(?i)(?<!app)id(?![a-z])|hash|sum\b|sha|md5|digest|print|etag|nonce|folder|sheet|doc|address|wallet|public|data"
    r"|commit|rev\b|build|serial|s/n|vin\b|iban|order|track|ref|booking|ticket|invoice|licen[cs]e plate|number|version"
    r"|gpg|pgp"
    r"|model|job|run\b|request|trace|session|image|container|file|channel|playlist|video|cache|primary|seed|编号|单号"
)
_NOTE_CHARS = 60
_NOTE_WORDS = lazy(r"[^\W\d_]{2,}[ ,:]+[^\W\d_]{2,}|[^\x00-\x7f]{2}")
_CODE_MARKS = lazy(r"[{}\[\]\t|\\]|  |\w\(")


def find_secrets(text: str) -> list[Secret]:
    """Every secret in the text, in order, and never overlapping."""
    return _found(text, (_prefixed, _shaped, _logins, _password_like, _key_like, _scrambled_in_note, near_cues))


def find_credentials(text: str) -> list[Secret]:
    """The secrets that their own shape gives away."""
    return _found(text, (_prefixed, _shaped))


def shown(text: str, reveal: bool) -> str:
    return text if reveal else mask_secrets(text)


def mask_secrets(text: str) -> str:
    """Put stars in place of secrets, for display only. The result is `Masked` if anything was hidden."""
    secrets = find_secrets(text)
    return Masked(_replaced(text, secrets, MASK)) if secrets else text


def withhold_credentials(text: str) -> str:
    """Put a note in place of each credential, for someone's words that are passed on."""
    return _replaced(_unmasked(text), find_credentials(text), WITHHELD)


def withhold_secrets(text: str) -> str:
    """Put a note in place of each secret.

    It is for commands and their output that are passed on, where a secret is likelier and its loss matters less.
    """
    return _replaced(_unmasked(text), find_secrets(text), WITHHELD)


def _unmasked(text: str) -> str:
    if isinstance(text, Masked):
        raise TypeError("masked text is for display only")
    return text


def _replaced(text: str, secrets: list[Secret], stand_in: str) -> str:
    pieces: list[str] = []
    position = 0
    for secret in secrets:
        pieces += (text[position : secret.start], stand_in)
        position = secret.end
    return "".join((*pieces, text[position:]))


def _found(text: str, detectors: Sequence[_Detector]) -> list[Secret]:
    found: list[Secret] = []
    for start, end, reason in sorted(_hits(text, detectors), key=lambda hit: hit[0]):
        if not found or start > found[-1].end:
            found.append(Secret(start, end, reason))
        else:
            found[-1] = Secret(found[-1].start, max(end, found[-1].end), found[-1].reason)
    return found


def _hits(text: str, detectors: Sequence[_Detector]) -> Iterator[Found]:
    scan = SecretScan(text)
    try:
        for start in range(0, len(text), _BLOCK_CHARS):
            scan.move_to(start, start + _BLOCK_CHARS)
            for detector in detectors:
                yield from detector(scan)
    except TooMuchWorkError:
        yield max(0, scan.start - _MARGIN_CHARS), len(text), UNCHECKED


def _prefixed(scan: SecretScan) -> Iterator[Found]:
    text = scan.text
    for reason, prefixes, least in _PREFIXED:
        for prefix in filter(scan.vocabulary.__contains__, prefixes.split()):
            for start in scan.occurrences(prefix, text):
                if _STARTS_WORD().match(text, start) and (body := _KEY_BODY().match(text, start + len(prefix))):
                    scan.spend(len(body[0]) // _CHARS_PER_STEP)
                    if len(body[0]) >= least and _is_key_body(body[0]):
                        yield *body.span(), reason


def _is_key_body(body: str) -> bool:
    """Whether this is a key, and not a name that starts like one, such as hf_hub_download_v2 or npm_config_registry."""
    parts = re.split("[-_.]", body)
    if any(len(part) >= _RANDOM_RUN and len(set(part)) > 1 for part in parts):
        return True
    has_digits = any(len(part) >= _DIGIT_RUN and not part.isalpha() for part in parts)
    return has_digits and not body.islower()


def _logins(scan: SecretScan) -> Iterator[Found]:
    return _shaped(scan, _LOGINS)


def _shaped(scan: SecretScan, shapes: Sequence[_Shape] = _SHAPES) -> Iterator[Found]:
    for shape in shapes:
        covered = 0
        for position in (
            scan.occurrences(shape.literal, scan.text) if shape.literal.split()[0] in scan.vocabulary else ()
        ):
            scan.spend(1)
            if position >= covered and (match := shape.pattern().match(scan.text, position)):
                covered = match.end()
                scan.spend(1 + len(match[0]) // _CHARS_PER_STEP)
                if not is_placeholder(match[1]) and shape.accepts(match[1]):
                    yield *match.span(1), shape.reason


def _password_like(scan: SecretScan) -> Iterator[Found]:
    """Find words of capitals, small letters, digits and a symbol. They need no cue: little else is spelt so."""
    text = scan.text
    for sign in _SYMBOL_BY_DIGIT().finditer(text, scan.start, scan.end + _MARGIN_CHARS):
        scan.spend(1)
        word = _CAPITALISED().match(text, text.rfind(" ", max(0, sign.start() - _LABEL_CHARS), sign.start()) + 1)
        if word and word.end() > sign.start() and not _NUMBERED_OR_ESCAPED().fullmatch(word[0]):
            yield *word.span(), "what looks like a password"


def _key_like(scan: SecretScan) -> Iterator[Found]:
    """Find a long random run after a label, unless the label calls it an id or a checksum."""
    for run in _LABELLED_RUN().finditer(scan.text, scan.start, scan.end + _MARGIN_CHARS):
        scan.spend(1 + len(run[0]) // _CHARS_PER_STEP)
        letters = "".join(filter(str.isalpha, run[1]))
        if is_random(letters) and not _PUBLIC_LABEL().search(text_before(scan.text, run.start(), _LABEL_CHARS)):
            yield *run.span(1), "what looks like a key"


def _scrambled_in_note(scan: SecretScan) -> Iterator[Found]:
    """Find a scrambled word in a written note, unless the words before it call it an id, a serial or the like.

    Hexadecimal is mostly a hash, so it also needs a word such as "API" before it.
    """
    text = scan.text
    for lead in _ALTERNATING().finditer(text, scan.start, scan.end + _MARGIN_CHARS):
        # Lists of hashes are long, and have no words between them.
        if not _NOTE_WORDS().search(text, max(0, lead.start() - _NOTE_CHARS), lead.start()):
            continue
        runs = _LONG_RUN().finditer(text, max(0, lead.start() - _NOTE_CHARS), lead.end() + 2)
        if not (run := next((each for each in runs if each.end() == lead.end()), None)) or not is_random(run[0]):
            continue
        before = text_before(text, run.start(), _NOTE_CHARS).rpartition("\n")[2]
        if _CODE_MARKS().search(before) or not (_LABEL().search(before) and _NOTE_WORDS().search(before)):
            continue
        scan.spend(1)
        label = re.split(r"[,;，；。]|\. ", before)[-1][-_LABEL_CHARS:]
        is_plain = "_" not in run[0] and len(run[0]) >= _RANDOM_RUN and not re.fullmatch(r"(?i)(?:0x)?[\da-f]+", run[0])
        if (is_plain or _OPENS_A_SERVICE().search(label)) and not _NAMES_A_THING().search(label):
            yield *run.span(), "what looks like a key"
