"""The built-in checks. Each compares an answer with what a template makes of its case."""

import re
import unicodedata
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import Any

from ....journal.design import FrozenGrader
from ....journal.events import UnitWritten
from ....journal.value import digest
from ...errors import Place
from ...experiment.cases import Case
from ...experiment.settings import GraderSettings
from ...experiment.templates import JsonTemplate, Template, fields_of
from ...files import jsontext, numbers
from ...files.numbers import DecimalMark
from ..context import Context
from .extract import NOTHING_EXTRACTED, Extract
from .grader import AnswerToGrade, Columns, Grader
from .patterns import Matcher, PatternError, compile_pattern

Test = Callable[[str], str | None]
"""From an answer's text, why it fails. None if it passes."""

_CODE_FENCE = re.compile(r"```[\w-]*[ \t]*\n(.*?)```", re.DOTALL)
_LONGEST_QUOTE = 80
_LARGEST_EXACT_FLOAT = 10**15


class CheckGrader(Grader):
    def __init__(self, place: Place, name: str, settings: GraderSettings, kind: str) -> None:
        """`kind` is the key that names the check, such as "equals"."""
        self.name = name
        self._place = place.at(kind)
        self._settings = settings
        self._kind = kind
        self._matcher = Matcher()
        self._json = JsonTemplate(self._place, settings.json)
        sources = [] if kind == "json" else settings.contains or [getattr(settings, kind)]
        self._templates = [Template(self._place, source) for source in sources]
        self.fields = [*self._json.fields, *fields_of(*self._templates)]
        if settings.path is not None:
            from ...endpoints.self_reporting import check_path  # Most runs need no JMESPath.

            check_path(place.at("path"), settings.path)
        self._extract = Extract(place, settings)

    def freeze(self, columns: Columns) -> FrozenGrader:
        spec = digest(self.name, self._settings, columns.decimal_marks[self.name], length=12)
        return FrozenGrader(self.name, spec)

    async def grade(self, context: Context, answer: AnswerToGrade) -> None:
        test = self._test_for(answer.case, answer.columns.decimal_marks[self.name])
        context.require_run()
        try:
            text = self._extract.last_match(answer.text)
            fault = NOTHING_EXTRACTED if text is None else test(text)
        except PatternError as error:
            grade = answer.grade(self.name, cause="error", retry=True)
            context.write(UnitWritten(grade, detail=str(error)))
            return
        passed = fault is None
        grade = answer.grade(self.name, passed=passed, score=float(passed))
        context.write(UnitWritten(grade, detail=fault or ""))

    def _test_for(self, case: Case, decimal_mark: DecimalMark) -> Test:
        """Raises InputError if the case gives nothing usable to compare with."""
        expected = [template.render(case.fields, case.where) for template in self._templates]
        try:
            match self._kind:
                case "equals":
                    return partial(self._equals, expected[0])
                case "contains":
                    _require_text_to_look_for(expected)
                    return partial(self._contains, expected)
                case "regex":
                    _require_pattern(expected[0])
                    return partial(self._matches, expected[0])
                case "number":
                    number = numbers.quantity(expected[0], decimal_mark)
                    return partial(self._same_number, number, expected[0])
                case _:
                    readings = self._json_readings(self._json.render(case.fields, case.where))
                    return partial(self._same_json, readings)
        except ValueError as error:
            cure = ' Set cases.decimal to "." or ",".' if "ambiguous" in str(error) else ""
            raise self._place.error(f"on {case.where}, {error}.{cure}") from None

    def _plain(self, text: str) -> str:
        text = unicodedata.normalize("NFC", text).replace("\r\n", "\n").strip()
        return text.casefold() if self._settings.ignore_case else text

    def _equals(self, expected: str, text: str) -> str | None:
        if self._plain(text) == self._plain(expected):
            return None
        return _mismatch(expected, text)

    def _contains(self, parts: list[str], text: str) -> str | None:
        plain_text = self._plain(text)
        for part in parts:
            if self._plain(part) not in plain_text:
                return f'lacks "{_short(part)}"'
        return None

    def _matches(self, pattern: str, text: str) -> str | None:
        if self._matcher.find_all(pattern, text, self._settings.ignore_case):
            return None
        return f"nothing matches {_short(pattern)}"

    def _same_number(self, expected: Fraction, as_written: str, text: str) -> str | None:
        try:
            found = [numbers.quantity(text)]
        except ValueError:
            found = numbers.quantities_in(text)
        if not found:
            return f'found no number in "{_short(text)}"'
        # In a whole answer the last number is the result. What was extracted should be just one.
        if self._settings.extract and len(set(found)) > 1:
            return f'found several numbers in "{_short(text)}"'
        if abs(found[-1] - expected) <= Fraction(self._settings.tolerance or 0):
            return None
        return _mismatch(as_written, _as_decimal(found[-1]))

    def _json_readings(self, expected: Any) -> list[Any]:
        """The values that would pass. A table's cell is text, which may be meant as JSON."""
        if not isinstance(expected, str):
            return [expected]
        try:
            return [expected, jsontext.parse(expected)]
        except ValueError:
            if self._settings.path is None:
                raise ValueError(f'"{_short(expected)}" is not JSON') from None
            return [expected]

    def _same_json(self, readings: list[Any], text: str) -> str | None:
        try:
            found = jsontext.parse_strictly(_unfenced(text))
        except ValueError as error:
            return f"not JSON: {error}"
        path = self._settings.path
        if path is not None:
            from ...providers.reported import search  # Most runs need no JMESPath.

            found = search(path, found)
        elif self._settings.json is True:
            return None  # Any JSON will do.
        if any(_equal_as_json(found, reading) for reading in readings):
            return None
        return _mismatch(jsontext.dump(readings[-1]), jsontext.dump(found))


def _require_text_to_look_for(parts: list[str]) -> None:
    if not all(part.strip() for part in parts):
        raise ValueError("the text to look for is empty, so every answer would pass")


def _require_pattern(pattern: str) -> None:
    if not pattern:
        raise ValueError("the regular expression is empty, so every answer would pass")
    compile_pattern(pattern)


def _unfenced(text: str) -> str:
    """The last code fence, unless the text starts as JSON, whose strings may hold a fence."""
    if "```" not in text or text.lstrip()[0] in '{["':
        return text
    fenced = _CODE_FENCE.findall(text)
    return fenced[-1] if fenced else text


def _equal_as_json(first: Any, second: Any) -> bool:
    """As ==, except that true is not 1."""
    if first != second or isinstance(first, bool) != isinstance(second, bool):
        return False
    pairs = list(zip(jsontext.as_list(first), jsontext.as_list(second), strict=True))
    for key, value in jsontext.as_dict(first).items():
        pairs.append((value, second[key]))
    return all(_equal_as_json(*pair) for pair in pairs)


def _as_decimal(value: Fraction) -> str:
    if value.denominator == 1 or abs(value) > _LARGEST_EXACT_FLOAT:
        return str(value)
    return f"{float(value):.15g}"


def _mismatch(expected: str, found: str) -> str:
    return f'expected "{_short(expected)}", found "{_short(found)}"'


def _short(text: str) -> str:
    if len(text) <= _LONGEST_QUOTE:
        return text
    return text[: _LONGEST_QUOTE - 3] + "..."
