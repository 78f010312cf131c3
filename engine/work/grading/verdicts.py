"""Reads a judge's verdict. When in doubt it reads nothing, since ungraded is better than misread.

A verdict is a JSON object in the reply, unless the user gave patterns that find it in free text.
Either way, the danger is a verdict that is not the judge's own. Judges quote the prompt's example,
and they quote the answer, which may hold `{"score": 1}` for just that purpose.
"""

import json
import re
from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from ....journal.design import Parsing
from ....journal.units import Winner
from ...files.jsontext import as_str, storable_text
from .patterns import Match, Matcher, PatternError, captured

# Bounds on the work that one reply can cause.
_SEARCHED_CHARACTERS = 100_000
_MOST_OBJECTS = 1000
_CHARACTERS_BEFORE_A_MATCH = 2000
_CHARACTERS_AFTER_A_MATCH = 200

_REASON_CHARACTERS = 2000
_SCORE_DECIMALS = 12
"""Enough to keep any real score, while 0.30000000000000004 becomes 0.3 and meets its threshold."""
_WINNERS: dict[str, Winner] = {"a": "A", "b": "B", "tie": "tie", "both_bad": "both_bad"}


class Verdict(Struct, frozen=True):
    """With neither a score nor a winner, the judge said n/a."""

    reason: str
    score: float | None = None
    winner: Winner | None = None


def read_score(
    text: str, parsing: Parsing, matcher: Matcher, answers: Sequence[str] = ()
) -> Verdict | None:
    """`answers` are what the judge was shown. The score is put on a scale from 0 to 1."""
    if parsing.patterns:
        said = _said_by_patterns(text, parsing, matcher)
        reason = _reason(text)
        if said == "pass":
            return Verdict(reason, score=1.0)
        if said == "fail":
            return Verdict(reason, score=0.0)
    else:
        fields = _last_object(text, "score", answers)
        said = fields.get("score")
        reason = _reason(fields.get("reason"))

    if isinstance(said, str) and said.strip().lower() in ("n/a", "na"):
        return Verdict(reason)
    score = _as_number(said)
    low, high = parsing.scale
    if score is None or not low <= score <= high:
        return None
    return Verdict(reason, score=round((score - low) / (high - low), _SCORE_DECIMALS))


def read_winner(
    text: str, parsing: Parsing, matcher: Matcher, answers: Sequence[str] = ()
) -> Verdict | None:
    if parsing.patterns:
        said = _said_by_patterns(text, parsing, matcher)
        reason = _reason(text)
    else:
        fields = _last_object(text, "winner", answers)
        said = as_str(fields.get("winner"))
        reason = _reason(fields.get("reason"))

    if said is None:
        return None
    word = said.strip().lower().replace(" ", "_").replace("-", "_")
    if word not in _WINNERS:
        return None
    return Verdict(reason, winner=_WINNERS[word])


def _reason(value: object) -> str:
    """Of a long reason the end is kept, since that is where a judge concludes."""
    text = (as_str(value) or "").strip()
    if len(text) > _REASON_CHARACTERS:
        text = "..." + text[-_REASON_CHARACTERS:]
    return storable_text(text)


def _as_number(value: object) -> float | None:
    """Judges also write numbers as text, and with a decimal comma."""
    if value is None or isinstance(value, bool):
        return None
    try:
        return float(str(value).replace(",", "."))
    except ValueError:
        return None


# Verdicts in JSON.


def _without_conflicts(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A key that is given two different values has none. JSON's own rule would take the last."""
    last_values = dict(pairs)
    conflicts = {key: None for key, value in pairs if last_values[key] != value}
    return last_values | conflicts


# Not strict, since judges put raw line breaks inside their reasons.
_DECODER = json.JSONDecoder(strict=False, object_pairs_hook=_without_conflicts)
# A brace and then a key's opening quote, which leaves out most braces in prose and code.
_OBJECT_START = re.compile(r'\{\s*"')


class _JsonObject(Struct, frozen=True):
    fields: dict[str, Any]
    written: str
    """Exactly as the reply has it."""
    end: int
    """Where it ends in the reply."""


class _Scan(Struct):
    objects: list[_JsonObject] = []
    """In order, and without those that are inside another."""
    saw_malformed: bool = False
    """Something began as an object, but was not JSON."""


def _last_object(text: str, key: str, answers: Sequence[str]) -> dict[str, Any]:
    """The fields of the judge's own verdict, or none if it cannot be told for certain.

    That is the last object that has the key, since judges reason first and conclude last. An object
    that was copied from an answer does not count.
    """
    text = text[-_SEARCHED_CHARACTERS:]
    scan = _scan_for_objects(text)
    if scan is None:
        return {}

    verdict = None
    copied_after: list[_JsonObject] = []
    for candidate in scan.objects:
        if key not in candidate.fields:
            continue
        if _is_copied(candidate, text, answers):
            copied_after.append(candidate)
        else:
            verdict = candidate
            copied_after = []
    if verdict is None:
        return {}

    # If the judge's own verdict is malformed, the one that we found is only something it quoted.
    # What comes after gives that away.
    rest = text[verdict.end :]
    for copied in copied_after:
        rest = rest.replace(copied.written, "")
    if _has_key(rest, key):
        return {}  # The malformed verdict comes later.
    if scan.saw_malformed and rest.count("}") > rest.count("{"):
        return {}  # The malformed verdict encloses this one.
    return verdict.fields


def _scan_for_objects(text: str) -> _Scan | None:
    """None if there are too many to reach the last of them."""
    scan = _Scan()
    position = 0
    for _ in range(_MOST_OBJECTS):
        opening = _OBJECT_START.search(text, position)
        if opening is None:
            return scan
        try:
            fields, position = _DECODER.raw_decode(text, opening.start())
        except (ValueError, RecursionError):
            scan.saw_malformed = True
            position = opening.end()
        else:
            written = text[opening.start() : position]
            scan.objects.append(_JsonObject(fields, written, end=position))
    return None


def _is_copied(candidate: _JsonObject, text: str, answers: Sequence[str]) -> bool:
    """An object that is the whole reply is the judge's own, whatever the answers hold."""
    without_code_fence = text.strip().removeprefix("```json").strip("` \r\n")
    if candidate.written == without_code_fence:
        return False
    return any(candidate.written in answer for answer in answers)


def _has_key(text: str, key: str) -> bool:
    """As a key of something like JSON: `"score":`, `'score':`, `{score:` or `, score:`."""
    return re.search(rf"""["'{{,]\s*{key}["']?\s*:""", text) is not None


# Verdicts in free text.


def _said_by_patterns(text: str, parsing: Parsing, matcher: Matcher) -> str | None:
    """The one verdict that the patterns find: a pattern's name, or the score that it captured."""
    found: set[str] = set()
    for name, pattern in parsing.patterns.items():
        try:
            matches = matcher.find_all(pattern, text)
        except PatternError:
            return None
        for match in matches:
            if not _is_quotation(text, match):
                found.add(captured(match).strip() if name == "score" else name)

    # A judge may repeat itself, even as "8" and then "8.0", but must not contradict itself.
    meanings = {_meaning(said) for said in found}
    if len(meanings) != 1:
        return None
    return min(found)


def _meaning(said: str) -> float | str:
    number = _as_number(said)
    return said if number is None else number


def _is_quotation(text: str, match: Match) -> bool:
    """Judges repeat the prompt's example, as in: use the format "Rating: [[5]]", where...

    So a quotation is a match that ends a quoted phrase in the middle of a sentence.
    """
    start, end = match.span()
    if not text.startswith('"', end):
        return False
    line_start = text.rfind("\n", 0, start) + 1
    before = text[max(line_start, start - _CHARACTERS_BEFORE_A_MATCH) : start]
    if before.count('"') % 2 == 0:
        return False  # No quotation is open.
    after = text[end : end + _CHARACTERS_AFTER_A_MATCH]
    if not re.search(r"\w", after):
        return False  # It is the judge's last word.
    lead_in = before[: before.rindex('"')].strip()
    if not lead_in:
        return False  # The judge began a line with its own verdict, in quotation marks.
    is_json_value = lead_in.endswith('":')
    return not is_json_value
