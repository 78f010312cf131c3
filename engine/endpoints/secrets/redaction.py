"""Takes known secrets out of text and JSON, and leaves what only resembles them.

A key that a provider issued is in no text by chance, so it goes wherever it stands. But people give
their own servers keys such as `completion` or `12345678`, and replies are full of those. So:

    wordlike   A secret made of words or digits stays wherever a cost or an ending depends on it.
    common     If it is short too, it stays in JSON's names, and in the values that a format itself
               supplies, such as a role or a timestamp. There it is no echo, and a gap would only
               show what the secret is.

JSON is edited one string at a time, so it stays JSON, and the rest stays as it came.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

from msgspec import Struct

from ....journal.events import REDACTED
from ...files.jsontext import as_dict, as_list, parse_or_none
from .credentials import is_wordlike

_LONGEST_COMMON = 19

# No encoder needs to escape these characters, and few do.
_PLAIN_RUN = re.compile(r"[A-Za-z0-9_-]+")
_ESCAPE_OF_A_PLAIN_CHARACTER = re.compile(r"\\u00(?:2[dD]|3\d|[4-7])")
# JSON inside a JSON string has its backslashes doubled, at each level.
_BACKSLASHES = r"\\{1,8}"
_SHORT_ESCAPES = {"\b": "b", "\f": "f", "\n": "n", "\r": "r", "\t": "t"}
_OTHER_SPELLINGS = {" ": r"\+", "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"}
"""In a form's fields, and in the HTML of a gateway's error page."""
# No digit of the same number comes before. The last digit of an escape is not one.
_START_OF_A_NUMBER = r"(?:(?<!\d)(?<!\d\.)|(?<=%[0-9A-Fa-f]{2})|(?<=\\u[0-9A-Fa-f]{4}))"

_JSON_TOKEN = re.compile(
    r"""
    (?P<string> " (?:[^"\\]++|\\.)*+ " )
    (?P<colon> \s*: \s* (?P<opening> [\[{] )? )?       # With a colon, it is a name.
    | -?\d [\d.eE+-]*
    """,
    re.VERBOSE | re.DOTALL,
)
_SUPPLIED_BY_THE_FORMAT = re.compile(
    r"""
    id | object | role | type | status | phase | provider | speed | created(_at)?
    | model(Version)? | \w+_?[rR]eason | \w+_?[tT]ier | trafficType | \w*_tokens | \w+Count
    """,
    re.VERBOSE,
)


class Secret:
    def __init__(self, value: str, is_in_a_name: bool = False) -> None:
        """`is_in_a_name` says that it is part of a model's name, which every reply repeats."""
        self.value = value
        self.wordlike = is_in_a_name or is_wordlike(value)
        self.common = is_in_a_name or (self.wordlike and len(value) <= _LONGEST_COMMON)
        self.plain_part: str = max(_PLAIN_RUN.findall(value), key=len, default="")
        """Nearly every encoding leaves this as it is, so it is quick to look for."""

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        """It matches the secret with any of its characters escaped, as in JSON or a URL."""
        spelled = "".join(map(_spellings_of, self.value))
        if self.common and self.value.isdigit():
            return re.compile(rf"{_START_OF_A_NUMBER}{spelled}(?!\d)")
        return re.compile(spelled)


def _spellings_of(character: str) -> str:
    utf16 = character.encode("utf-16-be", "surrogatepass")
    utf8 = character.encode("utf-8", "surrogatepass")
    as_json = "".join(f"{_BACKSLASHES}u(?i:{unit})" for unit in utf16.hex(" ", 2).split())
    in_url = "".join(f"%(?i:{byte:02x})" for byte in utf8)
    spellings = [as_json, in_url]
    if character in _SHORT_ESCAPES:
        spellings.append(_BACKSLASHES + _SHORT_ESCAPES[character])
    if character in "\"'/\\":
        spellings.append(_BACKSLASHES + re.escape(character))
    if character in _OTHER_SPELLINGS:
        spellings.append(_OTHER_SPELLINGS[character])
    # The character itself comes last, so that an escape which starts with it is taken whole.
    spellings.append(re.escape(character))
    return f"(?:{'|'.join(spellings)})"


def suspects(text: str, secrets: Sequence[Secret]) -> Sequence[Secret]:
    """Those that the text may hold. It is quick, and nearly always finds none."""
    if secrets and _ESCAPE_OF_A_PLAIN_CHARACTER.search(text):
        return secrets
    return [secret for secret in secrets if secret.plain_part in text]


def uncommon(secrets: Iterable[Secret]) -> list[Secret]:
    return [secret for secret in secrets if not secret.common]


class _Edit(Struct, frozen=True):
    start: int
    end: int
    replacement: str = REDACTED


def from_text(text: str, secrets: Sequence[Secret]) -> str:
    found = suspects(text, secrets)
    return _edited(text, _text_edits(text, found)) if found else text


def from_data(value: Any, secrets: Sequence[Secret]) -> Any:
    """A copy of plain data."""
    if isinstance(value, str):
        return from_text(value, secrets)
    if items := as_list(value):
        return [from_data(item, secrets) for item in items]
    if members := as_dict(value).items():
        for_names = uncommon(secrets)
        return {from_text(name, for_names): from_data(item, secrets) for name, item in members}
    return value


def from_body(body: str, secrets: Sequence[Secret], meaning: Callable[[str], object]) -> str:
    """`meaning` gives what is read from a body that a wordlike secret must not change."""
    if issued := [secret for secret in secrets if not secret.wordlike]:
        body = _edited(body, _body_edits(body, issued))
    edits = _body_edits(body, [secret for secret in secrets if secret.wordlike])
    if not edits:
        return body
    meant = meaning(body)
    made: list[_Edit] = []

    def make_the_harmless(some: Sequence[_Edit]) -> None:
        """By halves, since a body can have thousands of edits, and few of them matter."""
        if meaning(_edited(body, [*made, *some])) == meant:
            made.extend(some)
        elif len(some) > 1:
            middle = len(some) // 2
            make_the_harmless(some[:middle])
            make_the_harmless(some[middle:])

    make_the_harmless(edits)
    return _edited(body, made)


def _edited(text: str, edits: Iterable[_Edit]) -> str:
    """The edits are in order, and do not overlap."""
    pieces: list[str] = []
    position = 0
    for edit in edits:
        pieces += [text[position : edit.start], edit.replacement]
        position = edit.end
    pieces.append(text[position:])
    return "".join(pieces)


def _text_edits(text: str, secrets: Sequence[Secret]) -> list[_Edit]:
    spans = [found.span() for secret in secrets for found in secret.pattern.finditer(text)]
    edits: list[_Edit] = []
    for start, end in sorted(spans):
        # Secrets that overlap go as one, so that no part of either is left.
        if edits and start < edits[-1].end:
            earlier = edits.pop()
            edits.append(_Edit(earlier.start, max(earlier.end, end)))
        else:
            edits.append(_Edit(start, end))
    return edits


def _body_edits(body: str, secrets: Sequence[Secret]) -> list[_Edit]:
    if not secrets:
        return []
    start = _start_of_json(body)
    return [*_text_edits(body[:start], secrets), *_json_edits(body, start, secrets)]


def _start_of_json(body: str) -> int:
    """JSON is all of a body, or the last line of a command's output. With none, the end."""
    last_line = body.rstrip().rfind("\n") + 1
    for start in (0, last_line):
        if isinstance(parse_or_none(body[start:]), dict | list):
            return start
    return len(body)


def _json_edits(body: str, start: int, secrets: Sequence[Secret]) -> Iterator[_Edit]:
    never_by_chance = uncommon(secrets)
    name = ""  # Of the member whose value comes next.
    for token in _JSON_TOKEN.finditer(body, start):
        literal = token["string"] or token[0]
        is_name = token["colon"] is not None
        if suspects(literal, secrets):
            is_supplied = _SUPPLIED_BY_THE_FORMAT.fullmatch(name)
            unwanted = never_by_chance if is_name or is_supplied else secrets
            if replacement := _literal_without(literal, unwanted):
                yield _Edit(token.start(), token.start() + len(literal), replacement)
        has_plain_value = is_name and not token["opening"]
        name = literal[1:-1] if has_plain_value else ""


def _literal_without(literal: str, secrets: Sequence[Secret]) -> str | None:
    """What is to replace a JSON string or number, or None if it holds no secret."""
    text = json.loads(literal, strict=False) if literal.startswith('"') else literal
    scrubbed = from_text(text, secrets)
    if scrubbed == text:
        return None
    return json.dumps(scrubbed, ensure_ascii=False)
