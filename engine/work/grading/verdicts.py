"""Reads a judge's verdict. When in doubt it reads nothing, since ungraded is better than misread."""

import json
import re
from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from ....journal.design import Parsing
from ....journal.units import Winner
from ...files.jsontext import as_dict, as_str, storable_text
from .patterns import Matcher, PatternError, captured

_SEARCHED_CHARACTERS = 100_000
_MOST_OBJECTS = 1000
_REASON_CHARACTERS = 2000
_OPENING = re.compile(r'\{\s*"')
_DECODER = json.JSONDecoder(strict=False, object_pairs_hook=lambda pairs: _without_conflicts(pairs))
_WINNERS: dict[str, Winner] = {"a": "A", "b": "B", "tie": "tie", "both_bad": "both_bad"}


class Verdict(Struct, frozen=True):
    """With neither a score nor a winner, the judge said n/a."""

    reason: str
    score: float | None = None
    winner: Winner | None = None


def read_score(
    text: str, parsing: Parsing, matcher: Matcher, answers: Sequence[str] = ()
) -> Verdict | None:
    if parsing.patterns:
        found, reason = _by_patterns(text, parsing, matcher), _reason(text)
        if found in ("pass", "fail"):
            return Verdict(reason, float(found == "pass"))
    else:
        verdict = _last_object(text, "score", answers)
        found, reason = verdict.get("score"), _reason(verdict.get("reason"))
    if isinstance(found, str) and found.strip().lower() in ("n/a", "na"):
        return Verdict(reason)
    score, (low, high) = _as_float(found), parsing.scale
    if score is None or not low <= score <= high:
        return None
    return Verdict(reason, round((score - low) / (high - low), 12))


def read_winner(
    text: str, parsing: Parsing, matcher: Matcher, answers: Sequence[str] = ()
) -> Verdict | None:
    if parsing.patterns:
        found, reason = _by_patterns(text, parsing, matcher), _reason(text)
    else:
        verdict = _last_object(text, "winner", answers)
        found, reason = as_str(verdict.get("winner")), _reason(verdict.get("reason"))
    winner = _WINNERS.get(re.sub(r"[ -]", "_", (found or "").strip().lower()))
    return Verdict(reason, winner=winner) if winner else None


def _reason(value: object) -> str:
    text = (as_str(value) or "").strip()
    return storable_text(
        text if len(text) <= _REASON_CHARACTERS else "..." + text[-_REASON_CHARACTERS:]
    )


def _as_float(value: object) -> float | None:
    try:
        return (
            None
            if isinstance(value, bool) or value is None
            else float(str(value).replace(",", "."))
        )
    except ValueError:
        return None


def _without_conflicts(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    return found | {key: None for key, value in pairs if found[key] != value}


def _last_object(text: str, key: str, answers: Sequence[str]) -> dict[str, Any]:
    """The last JSON object that has the key, unless something suggests that it is only a quotation."""
    text = text[-_SEARCHED_CHARACTERS:]
    bare = text.strip().removeprefix("```json").strip("` \r\n")
    last: dict[str, Any] = {}
    position = last_end = 0
    inside_broken = False
    quoted: list[str] = []
    for _ in range(_MOST_OBJECTS):
        if (opening := _OPENING.search(text, position)) is None:
            break
        try:
            value, position = _DECODER.raw_decode(text, opening.start())
        except (ValueError, RecursionError):
            position, inside_broken = opening.end(), True
            continue
        written = text[opening.start() : position]
        if key in as_dict(value) and (
            written == bare or not any(written in answer for answer in answers)
        ):
            last, last_end, quoted = value, position, list[str]()
        elif key in as_dict(value):
            quoted.append(written)
    else:
        return {}
    tail = text[last_end:]
    for written in quoted:
        tail = tail.replace(written, "")
    # The judge's own verdict came later but is malformed, or is malformed and encloses this one.
    if re.search(rf"""["'{{,]\s*{key}["']?\s*:""", tail) or (
        inside_broken and tail.count("}") > tail.count("{")
    ):
        return {}
    return last


def _by_patterns(text: str, parsing: Parsing, matcher: Matcher) -> str | None:
    """The one verdict that the patterns find: a pattern's name, or the score that it captured."""
    try:
        found = {
            captured(match).strip() if name == "score" else name
            for name, pattern in parsing.patterns.items()
            for match in matcher.find_all(pattern, text)
            if not _is_quotation(text, match.start(), match.end())
        }
    except PatternError:
        return None
    distinct = {_as_float(each) if _as_float(each) is not None else each for each in found}
    return min(found) if len(distinct) == 1 else None


def _is_quotation(text: str, start: int, end: int) -> bool:
    """Judges repeat the prompt's example, as in: use the format "Rating: [[5]]", where..."""
    before = text[max(text.rfind("\n", 0, start) + 1, start - 2000) : start]
    if (
        not text.startswith('"', end)
        or before.count('"') % 2 == 0
        or not re.search(r"\w", text[end : end + 200])
    ):
        return False
    lead = before[: before.rindex('"')].strip()
    return bool(lead) and not lead.endswith('":')
