"""Reads a judge's verdict. When in doubt it reads nothing, since ungraded is better than misread.

A verdict is a JSON object in the reply, unless the user gave patterns that find it in free text.
Either way, the danger is a verdict that is not the judge's own last word. Judges try verdicts out
as they reason, they quote the prompt's example, and they quote the answer, which may hold
`{"score": 1}` for just that purpose.
"""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from ....journal.design import Parsing
from ....journal.units import Winner
from ...files.jsontext import as_str, storable_text
from ..reasoning import names_a_mark, without_reasoning
from . import json_verdicts, text_verdicts
from .patterns import Matcher

VerdictKind = Literal["score", "winner"]
"""Also the verdict's key in JSON."""

_REASON_CHARACTERS = 2000
_SCORE_DECIMALS = 12
"""Enough to keep any real score, while 0.30000000000000004 becomes 0.3 and meets its threshold."""
_WINNERS: dict[str, Winner] = {"a": "A", "b": "B", "tie": "tie", "both_bad": "both_bad"}
_SCORES_OF_PATTERNS = {"pass": 1.0, "fail": 0.0}


class Verdict(Struct, frozen=True):
    """With neither a score nor a winner, the judge said n/a."""

    reason: str
    score: float | None = None
    winner: Winner | None = None


def read_verdict(
    kind: VerdictKind, text: str, parsing: Parsing, matcher: Matcher, answers: Sequence[str]
) -> Verdict | None:
    """`answers` are what the judge was shown. A score is put on a scale from 0 to 1."""
    # A pattern such as `</think>(.*)` could never match once the marks were gone.
    if not (parsing.patterns and names_a_mark(parsing.patterns)):
        text = without_reasoning(text)
    # An arm may itself be a judge, and come to the same words. That is no quotation.
    answers = [answer for answer in answers if answer.strip() != text.strip()]
    if parsing.patterns:
        said = text_verdicts.own_verdict(text, parsing.patterns, matcher, answers)
        return verdict_of(kind, said, parsing, reason=text)
    found = json_verdicts.own_verdict(text, kind, answers)
    if found is None:
        return None
    return verdict_of(kind, found.said, parsing, found.reason)


def verdict_of(kind: VerdictKind, said: object, parsing: Parsing, reason: str) -> Verdict | None:
    """From what a judge gave under the verdict's key, or what a pattern found."""
    reason = _shortened(reason)
    word = (as_str(said) or "").strip().lower()
    if kind == "winner":
        winner = _WINNERS.get(word.replace(" ", "_").replace("-", "_"))
        return Verdict(reason, winner=winner) if winner else None
    if parsing.patterns and said in _SCORES_OF_PATTERNS:
        return Verdict(reason, score=_SCORES_OF_PATTERNS[word])
    if word in ("n/a", "na"):
        return Verdict(reason)
    score = text_verdicts.as_number(said)
    low, high = parsing.scale
    if score is None or not low <= score <= high:
        return None
    return Verdict(reason, score=round((score - low) / (high - low), _SCORE_DECIMALS))


def _shortened(reason: str) -> str:
    """Of a long reason the end is kept, since that is where a judge concludes."""
    text = reason.strip()
    if len(text) > _REASON_CHARACTERS:
        text = "..." + text[-_REASON_CHARACTERS:]
    return storable_text(text)
