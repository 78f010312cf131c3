"""What math-verify would take for maths, but is not: words, times, dates and units.

To the library, `listen` is a product of six letters, and so equals `silent`.
"""

import re
import string
from contextlib import suppress

from ..numbers.latex import boxes
from ..numbers.words import COUNT, MAGNITUDE, PARTS
from .check import CheckResult, short, unreadable
from .math_forms import DIGITS_AND_MARKS, FUNCTIONS, marked_reference, stated_result

_TYPESETTING = re.compile(r"\\(?:text\w*|math(?:rm|bf)|mbox|[()\[\],; ])|[${}*`\"]")
_WORDS = re.compile(r"[^\W\d_]+(?:[ '-][^\W\d_]+)*")
_SHORT_WORDS = ("no", "on", "up", "in", "ok")
_CLOCK = re.compile(r"(?i)(?<![\d:])([012]?\d):([0-5]\d)(?![\d:]) *(?:([ap])\.?m\b)?")
_DATE_OR_RANGE = re.compile(r"\d+-\d+(?:-\d+)?|\d\d?/\d\d?/\d{2,4}")
_SPELLED_OUT = re.compile(rf"(?i)(?:(?:one|{COUNT}|{PARTS})\b[- ]?)+")
# The library drops the words, and keeps the number.
_CHANGED_BY_WORDS = re.compile(
    rf"""
      \A (?: at[ ](?:least|most) | (?:more|less|fewer|greater)[ ]than | over | under | negative
           | minus | twice | (?: {PARTS} | [¼-¾] ) [ ]of ) [ ] [\d.,]+ \D* \Z
    | \d [ ]? (?: {MAGNITUDE} | k | squared | cubed | factorial | (?:ten|hundred|thousand)ths?
                | or [ ] (?:more|less|fewer) ) \b \D* \Z
    | \A [\d.,]+ [ ] (?: hours? | minutes? | feet | ft ) [ ] (?:and[ ])? \d+ [ ] [a-z]+ \Z
    """,
    re.VERBOSE,
)
_UNITS = {
    "mm": "mm|millimet(?:er|re)s?",
    "cm": "cm|centimet(?:er|re)s?",
    "m": "m|met(?:er|re)s?",
    "km": "km|kilomet(?:er|re)s?",
    "inches": "inch(?:es)?",
    "feet": "ft|feet|foot",
    "yards": "yd|yards?",
    "miles": "miles?",
    "g": "g|grams?",
    "kg": "kg|kilograms?",
    "seconds": "sec|seconds?",
    "minutes": "min|minutes?",
    "hours": "hrs?|hours?",
    "days": "days?",
    "weeks": "weeks?",
    "months": "months?",
    "years": "years?",
    "cents": "cents?",
    "dollars": "dollars?",
}
_NEAR_THE_END = 1000


def result_in(text: str) -> str:
    """What is in the last box, or is stated as the answer, or else all of it, as plain text."""
    boxed = [box.contents for box in boxes(text) if box.contents]
    result = boxed[-1] if boxed else stated_result(text.strip())
    return " ".join(_TYPESETTING.sub(" ", result).split()).rstrip(".! ")


def is_in_words(reference: str) -> bool:
    """Unlike a product such as `xy`, `abc` or `mgh`, or the points `ABD`."""
    result = result_in(reference)
    folded = result.casefold()
    if folded in _SHORT_WORDS or folded == "yes":
        return True
    if len(result) < 3 or not _WORDS.fullmatch(result):
        return False
    if r"\text" in reference[-_NEAR_THE_END:] and " " not in result:
        return True
    if (
        re.search(rf"\b(?:{FUNCTIONS}|inf|infinity)\b", folded)
        or len(max(folded.split(), key=len)) < 3
    ):
        return False
    is_points = result.isupper() and len(result) < 4
    is_a_run = "".join(sorted(folded)) in string.ascii_lowercase
    return not (is_points or is_a_run) and bool(re.search(r"[aeiou]|y\b|[^ -~]", folded))


def with_letters_marked(reference: str, answer: str) -> str:
    """Where the reference is a product such as `abc`, a bare `cab` is maths too, and not prose."""
    found = result_in(answer)
    if found.isalpha() and result_in(reference).isalpha() and "\\" not in answer:
        with suppress(ValueError):
            return marked_reference(found)
    return answer


def doubt_in_words(answer: str, taken: str) -> str | None:
    """Why the words of an answer may not mean the part that the library has `taken` from it."""
    found = result_in(answer)[-_NEAR_THE_END:]
    if _SPELLED_OUT.fullmatch(found) and found.casefold() != "infinity":
        return f'"{short(found)}" is a number in words'
    changed = _CHANGED_BY_WORDS.search(found)
    if changed and DIGITS_AND_MARKS.fullmatch(taken) and taken[-1] in changed[0]:
        return f'the words around "{taken}" may change its value'
    return None


def compare_words(reference: str, answer: str) -> CheckResult:
    expected = result_in(reference)
    found = result_in(answer)
    if found.casefold() == expected.casefold():
        return CheckResult(True, f'the result is "{found}"')
    if re.search(rf"(?<!\w){re.escape(expected)}(?!\w)", found, re.IGNORECASE):
        return unreadable(f'"{expected}" is among other words. Ask for a box, or use extract')
    if _SPELLED_OUT.fullmatch(expected) and re.search(r"\d", found):
        return unreadable(f'the reference "{expected}" is a number in words. Give it in digits')
    factors = re.sub(r"\\cdot|\\times|\s", " ", found).split()
    if len(factors) > 1 and sorted("".join(factors)) == sorted(expected):
        return unreadable(f'"{expected}" is read as a word, but may be the product "{found}"')
    return CheckResult(False, f'expected "{expected}", found "{short(found)}"')


def reconsidered(result: CheckResult, reference: str, answer: str) -> CheckResult:
    """The library's result, unless it took a time or a date for a sum, or dropped a unit."""
    expected = result_in(reference)
    found = result_in(answer)[-_NEAR_THE_END:]
    expected_time = _CLOCK.fullmatch(expected)
    found_times = list(_CLOCK.finditer(found))
    if expected_time and found_times:
        return _compare_times(expected_time, found_times[-1])
    if not result.passed:
        return result
    if time := expected_time or _CLOCK.fullmatch(found):
        return unreadable(f'"{time[0]}" is equal as a ratio, but may be a time')
    if _DATE_OR_RANGE.fullmatch(expected) and expected not in found.replace("\N{EN DASH}", "-"):
        return unreadable(f'"{expected}" is equal as arithmetic, but may be a date or a range')
    expected_unit = _unit_of(expected)
    found_unit = _unit_of(found)
    if expected_unit and found_unit and expected_unit != found_unit:
        return CheckResult(False, f"the number is right, but in {found_unit}, not {expected_unit}")
    return result


def _compare_times(expected: re.Match[str], found: re.Match[str]) -> CheckResult:
    hour, minute = int(expected[1]), int(expected[2])
    found_hour, found_minute = int(found[1]), int(found[2])
    halves_of_the_day = {half.lower() for half in (expected[3], found[3]) if half}
    if len(halves_of_the_day) < 2:
        if (hour, minute) == (found_hour, found_minute):
            return CheckResult(True, f'the result is "{found[0].strip()}"')
        same_on_a_dial = (hour % 12, minute) == (found_hour % 12, found_minute)
        same_ratio = minute > 0 and hour * found_minute == found_hour * minute
        if same_on_a_dial or same_ratio:
            doubt = "the same time of day" if same_on_a_dial else "equal ratios, or different times"
            return unreadable(f'"{expected[0].strip()}" and "{found[0].strip()}" may be {doubt}')
    return CheckResult(False, f'expected "{expected[0].strip()}", found "{found[0].strip()}"')


def _unit_of(result: str) -> str | None:
    """Only of a result that is a number and a unit, and no more."""
    for name, spellings in _UNITS.items():
        if re.fullmatch(rf"-?[\d.,]+ ?(?:{spellings})", result):
            return name
    return None
