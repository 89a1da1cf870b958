"""Whether a word could be a secret, going by its spelling alone."""

import re

from . import words
from .scan import lazy

SHORTEST_PASSWORD = 4
STRONG_LENGTH = 8
_SHORTEST_KEY_OF_LETTERS = 20
_LONGEST_PLACEHOLDER = 200

ORDINARY = frozenset(words.ORDINARY.split())
QUOTED = r"""\\?["'`“„«「‘](?P<quoted>[^\s"'`“”»」’\\][^\n"'`“”»」’\\]{2,300}+)\\?["'`“”»」’]"""

_PLACEHOLDER = lazy(
    r"[$%]\(?[A-Za-z_]+\)?[s%]?|\$[A-Z_\d]+|\$\d"  # $TOKEN, %(name)s
    r"|[$#]?[{<(\[].*"  # ${TOKEN}, <password>
    r"|.*(?:\*\*\*|\.\.\.|…).*|[xX*•._-]+"  # sk-..., xxxx
    r"|(?i:(?:your|my)[-_ ][a-z_ -]*|redacted|pass(?:word)?|secret|token)"  # your-key-here
)
_REFERENCE = lazy(
    r"(?:~|\.{0,2})/[\w./~-]*|[A-Za-z]:\\.*|\w+://.*"  # ~/keys/a.pem, C:\keys, https://…
    r"|[A-Z][A-Z\d]*(?:_[A-Z\d]+)*_[A-Z]+\d?"  # DB_PASSWORD
    r"|[\w.+-]+@[\w-]+\.[a-z.]+"  # ann@example.test
    r"|[A-Za-z_][\w-]{0,24}(?:[./][A-Za-z_][\w-]{0,24})*[./][A-Za-z_]+\d{0,3}"  # self.token, conf/key.txt
    r"|--?[a-z-]+"  # --password-file
    r"|[\w.]*[(\[<{].*|.*[\]}>]"  # getpass(), env[name]
    r"|_*[a-z]+\d{0,2}(?:_+[a-z]+\d{0,2})+"  # default_token2
)
_NAME_PART = lazy(r"[A-Za-z][a-z]{0,15}(?:\d{1,5}(?:[a-z]{3,15})?)?|[A-Z]{2,10}\d?|\d{1,12}")  # q1, OPS2, 2026
_SPOKEN = lazy(r"(?i)[aeiou][a-z]{2}|[a-z][aeiou][a-z]|[a-z]{2}[aeiou]")
_TECHNICAL = lazy(words.TECHNICAL, re.IGNORECASE)
_DIGIT_OR_SYMBOL = lazy(r"\d|\w[!@#$%^&*+?]+\w|[a-z][A-Z].*!$")  # hunter2, p@ss, openSesame!


def is_placeholder(value: str) -> bool:
    """Whether it is $TOKEN, <password>, {key} or the like, or is masked already."""
    return bool(_PLACEHOLDER().fullmatch(value[:_LONGEST_PLACEHOLDER]))


def stands_for_a_value(value: str) -> bool:
    """Whether it is a placeholder, a path, an address or a name in code."""
    return is_placeholder(value) or bool(_REFERENCE().fullmatch(value))


def is_technical(value: str) -> bool:
    return bool(_TECHNICAL().fullmatch(value))


def is_made_of_words(value: str) -> bool:
    """Whether it is a name such as reports/2026/q1.parquet or user:profile:v2, rather than a random string."""
    parts = re.split(r"[-_/.:#]+", value)
    is_licence_key = value.isupper() and len(parts) > 2
    if len(parts) < 2 or is_licence_key or not _SPOKEN().search(value):
        return False
    return all(_NAME_PART().fullmatch(part) for part in parts)


def is_password(value: str) -> bool:
    """Whether it has a digit or a symbol, and is not a path, a variable, a date or a technical term."""
    if len(value) < SHORTEST_PASSWORD or not _DIGIT_OR_SYMBOL().search(value):
        return False
    return not (stands_for_a_value(value) or is_technical(value))


def is_strong(value: str) -> bool:
    return len(value) >= STRONG_LENGTH and value not in (value.lower(), value.upper()) and is_password(value)


def is_random(value: str) -> bool:
    """Whether it is random enough to be a key or a token."""
    if len(value) < STRONG_LENGTH or not value.isascii() or " " in value or value.isdigit():
        return False
    if value.isalpha():
        # A camelCase name has far fewer capitals.
        capitals = sum(map(str.isupper, value))
        return len(value) >= _SHORTEST_KEY_OF_LETTERS and len(value) / 3 < capitals < len(value)
    return is_password(value) and any(map(str.isalpha, value))


def passes_luhn(number: str) -> bool:
    digits = [int(digit) for digit in reversed(number) if digit.isdigit()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0
