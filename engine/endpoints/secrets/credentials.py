"""Tells credentials from other text, by their names and their shapes.

Removing text that is no secret can change an answer. So a name such as `api_key` or `password` is
taken by itself, and anything less certain counts only if the value looks generated.

No pattern here backtracks over a long match, so each takes linear time.
"""

import re
from collections.abc import Iterator

from ....journal.events import REDACTED

_PLACEHOLDERS = frozenset(
    {
        *("anything", "whatever", "placeholder", "redacted", "lmstudio"),
        *("notneeded", "notrequired", "notused", "nokeyneeded", "nokeyrequired"),
    }
)
"""What local servers' guides say to give as a key. The list is closed, since a guess could leak."""

_SEPARATORS = re.compile(r"[-_./: ]")
_WORDLIKE_PART = re.compile(
    r"""
    (?: [A-Z]{1,15}                                     # STOP
      | [A-Z]?[a-z]{1,15} (?:[A-Z][a-z]{2,15})*         # stop, or finishReason
    ) \d{0,2}                                           # qwen2
    | \d{1,3} [A-Za-z]                                  # 4o
    | \d+
    """,
    re.VERBOSE | re.ASCII,
)
_PART_OF_A_KEY = re.compile(r"(sk|pk|key|apikey|token|secret|pass|password)\d*", re.IGNORECASE)
_UNBROKEN_RUN = re.compile(r"[A-Za-z0-9]{12,}")
_SHORTEST_GENERATED = 16

# The words of api_key, x-api-key, apiKey and APIKey.
_WORD_OF_A_NAME = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
# This and the next two match a name's words, in lower case and joined by spaces.
_NAMES_A_CREDENTIAL = re.compile(
    r"""
    \b
    (?: (?:api|access|secret|private|subscription) [ ]? keys?
      | (?:api|access|auth|authorization|bearer|refresh|session) [ ]? token
      | secret | password | passwd | passphrase | authorization | connection[ ]string
    )$
    """,
    re.VERBOSE,
)
_MAY_NAME_A_CREDENTIAL = re.compile(r"\b(?:key|token|secret|auth|cookie|pass|pwd|pat|sig)\b")
_NAMES_AN_ID = re.compile(r"\b(?:(?:cache|idempotency|public|gpg) key|(?:next|page) token)$")

_REFERENCE = re.compile(r"\{\{|\{%|\$\{|^\$\w+$|^\$\(")
"""A template or a variable, which stands for a value and is none."""

_STARTS_LIKE_A_KEY = re.compile(
    r"""
    (?<![\w-])
    (?: (?: sk-|sk_|gsk_|xai-|pplx-|csk-|nvapi-|tvly-|hf_|r8_|fw_|AIza
          | gh[opsu]_|github_pat_|glpat-|xox[abp]- ) [\w-]+
      | A[KS]IA [A-Z0-9]{16} \b                         # AWS
      | eyJ [\w-]+ (?: \. [\w-]+ )*                     # A JSON Web Token
      | (?<=Bearer[ ]) [\w.~+/=-]+
    )
    """,
    re.VERBOSE | re.ASCII,
)
_PASSWORD_IN_URL = re.compile(r"(?P<user>://[^\s/:@]*+:)(?P<password>[^\s/@]++)@")
_ASSIGNMENT = re.compile(
    r"""
    (?<![\w-])
    (?P<name> --[\w-]++ [ ] | [\w-]++ ["']? [=:] [ ]? )         # --key, key= or "key":
    ["']? (?P<value> [\w+/~] [\w.+/~=-]* )
    """,
    re.VERBOSE | re.ASCII,
)


def is_placeholder(value: str) -> bool:
    # The keys in AWS's manuals end so. People set them for stand-ins, and cases quote them.
    if value.endswith(("EXAMPLE", "EXAMPLEKEY")):
        return True
    return _SEPARATORS.sub("", value.lower().removeprefix("sk-")) in _PLACEHOLDERS


def is_wordlike(value: str) -> bool:
    """Whether it is made of words and numbers, as text that is no secret might be."""
    parts = _SEPARATORS.split(value)
    if len(parts) > 1 and any(map(_PART_OF_A_KEY.fullmatch, parts)):
        return False
    return all(map(_WORDLIKE_PART.fullmatch, parts))


def looks_generated(value: str) -> bool:
    """Whether it has a long run that is no word, and so is in no text by chance."""
    if len(value) < _SHORTEST_GENERATED or " " in value or "://" in value:
        return False
    return not all(map(is_wordlike, _UNBROKEN_RUN.findall(value)))


def is_credential(name: str, value: str) -> bool:
    """Whether a variable, a setting, a flag or a header with this name and value holds one."""
    if not value or _REFERENCE.search(value):
        return False
    words = " ".join(_WORD_OF_A_NAME.findall(name)).lower()
    if _NAMES_A_CREDENTIAL.search(words) or name == "--token":
        return True
    if not _MAY_NAME_A_CREDENTIAL.search(words) or _NAMES_AN_ID.search(words):
        return False
    # SSH_AUTH_SOCK and the like hold a path.
    return looks_generated(value) and not value.startswith("/")


def in_value(text: str) -> Iterator[str]:
    """The credentials inside a longer value, such as a URL, a header or a script."""
    yield from filter(looks_generated, _STARTS_LIKE_A_KEY.findall(text))
    for found in _PASSWORD_IN_URL.finditer(text):
        if not is_wordlike(found["password"]) and not _REFERENCE.search(found["password"]):
            yield found["password"]
    for name, value in _ASSIGNMENT.findall(text):
        if looks_generated(value) and is_credential(name, value):
            yield value


def without_keys(error: str) -> str:
    """It goes by shapes alone, since a traceback's code has many a `key=name`."""

    def unless_a_name(found: re.Match[str]) -> str:
        # hf_hub_download starts like a key too.
        return REDACTED if looks_generated(found[0]) else found[0]

    error = _STARTS_LIKE_A_KEY.sub(unless_a_name, error)
    return _PASSWORD_IN_URL.sub(rf"\g<user>{REDACTED}@", error)
