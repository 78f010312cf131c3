"""The built-in checks. Each compares an answer with what a template makes of its case."""

import re
import unicodedata
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from ...errors import Place
from ...experiment.cases import Case
from ...experiment.load import Experiment
from ...experiment.templates import JsonTemplate, Template
from ...files import jsontext, numbers
from ...files.numbers import DecimalMark
from .patterns import Matcher, PatternError, captured, compile_pattern

Test = Callable[[str], tuple[bool, str]]
"""From an answer's text, whether it passes and why."""

_FENCE = re.compile(r"```[\w-]*[ \t]*\n(.*?)```", re.DOTALL)


class Extract:
    def __init__(self, experiment: Experiment, name: str) -> None:
        grader = experiment.settings.graders[name]
        self._pattern, self._ignore_case, self._matcher = (
            grader.extract,
            grader.ignore_case,
            Matcher(),
        )
        try:
            compile_pattern(grader.extract or "")
        except PatternError as error:
            raise experiment.error(("graders", name, "extract"), f"{error}.") from None

    def last_match(self, text: str) -> str | None:
        if self._pattern is None:
            return text
        matches = self._matcher.find_all(self._pattern, text, self._ignore_case)
        return captured(matches[-1]) if matches else None


class Check:
    def __init__(self, experiment: Experiment, name: str, kind: str) -> None:
        self._grader = grader = experiment.settings.graders[name]
        self._kind, self._matcher = kind, Matcher()
        self.mark: DecimalMark = "."
        """The decimal mark of the columns that hold expected numbers."""
        place, value = ("graders", name, kind), getattr(grader, kind)
        self._json = JsonTemplate(Place(experiment.file, place), value if kind == "json" else None)
        sources: list[str] = [""] if kind == "json" else grader.contains or [value]
        self._templates = [Template(Place(experiment.file, place), source) for source in sources]
        self.fields = [
            *self._json.fields,
            *(field for each in self._templates for field in each.fields),
        ]
        if grader.path is not None:
            from ...endpoints.self_reporting import check_path

            check_path(experiment, ("graders", name, "path"), grader.path)

    def test_for(self, case: Case) -> Test:
        """Raises InputError if the case gives nothing usable to compare with."""
        expected = [template.render(case.fields, case.where) for template in self._templates]
        try:
            match self._kind:
                case "equals":
                    return lambda text: _said(
                        self._plain(text) == self._plain(expected[0]), expected[0], text
                    )
                case "contains":
                    return self._contains(expected)
                case "regex":
                    return self._regex(expected[0])
                case "number":
                    return self._number(expected[0])
                case _:
                    return self._equal_json(self._json.render(case.fields, case.where))
        except ValueError as error:
            cure = ' Set cases.decimal to "." or ",".' if "ambiguous" in str(error) else ""
            raise self._templates[0].error(f"on {case.where}, {error}.{cure}") from None

    def _plain(self, text: str) -> str:
        text = unicodedata.normalize("NFC", text).replace("\r\n", "\n").strip()
        return text.casefold() if self._grader.ignore_case else text

    def _contains(self, parts: list[str]) -> Test:
        if not all(part.strip() for part in parts):
            raise ValueError("the text to look for is empty, so every answer would pass")

        def test(text: str) -> tuple[bool, str]:
            missing = [part for part in parts if self._plain(part) not in self._plain(text)]
            return not missing, f'lacks "{_short(missing[0])}"' if missing else ""

        return test

    def _regex(self, pattern: str) -> Test:
        if not pattern:
            raise ValueError("the regular expression is empty, so every answer would pass")
        compile_pattern(pattern)

        def test(text: str) -> tuple[bool, str]:
            found = bool(self._matcher.find_all(pattern, text, self._grader.ignore_case))
            return found, "" if found else f"nothing matches {_short(pattern)}"

        return test

    def _number(self, written: str) -> Test:
        expected, tolerance = (
            numbers.quantity(written, self.mark),
            Fraction(self._grader.tolerance or 0),
        )

        def test(text: str) -> tuple[bool, str]:
            try:
                found = [numbers.quantity(text)]
            except ValueError:
                found = numbers.quantities_in(text)
            if not found or (self._grader.extract and len(set(found)) > 1):
                return (
                    False,
                    f'found {"several numbers" if found else "no number"} in "{_short(text)}"',
                )
            return _said(abs(found[-1] - expected) <= tolerance, written, _decimal(found[-1]))

        return test

    def _equal_json(self, expected: Any) -> Test:
        path, any_json = self._grader.path, self._grader.json is True and self._grader.path is None
        readings = [expected]
        if isinstance(expected, str):
            try:
                readings.append(jsontext.parse(expected))
            except ValueError:
                if path is None:
                    raise ValueError(f'"{_short(expected)}" is not JSON') from None

        def test(text: str) -> tuple[bool, str]:
            fenced = _FENCE.findall(text) if "```" in text and text.lstrip()[0] not in '{["' else []
            try:
                found = jsontext.parse_strictly(fenced[-1] if fenced else text)
            except ValueError as error:
                return False, f"not JSON: {error}"
            if path is not None:
                from ...providers.reported import search

                found = search(path, found)
            same = any_json or any(_same_json(found, reading) for reading in readings)
            return _said(same, jsontext.dump(readings[-1]), jsontext.dump(found))

        return test


def _same_json(a: Any, b: Any) -> bool:
    """As ==, except that true is not 1."""
    if a != b or isinstance(a, bool) != isinstance(b, bool):
        return False
    pairs = [*zip(jsontext.as_list(a), jsontext.as_list(b), strict=True)]
    pairs += [(value, b[key]) for key, value in jsontext.as_dict(a).items()]
    return all(_same_json(*pair) for pair in pairs)


def _decimal(value: Fraction) -> str:
    return str(value) if value.denominator == 1 or abs(value) > 10**15 else f"{float(value):.15g}"


def _said(passed: bool, expected: str, found: str) -> tuple[bool, str]:
    return passed, "" if passed else f'expected "{_short(expected)}", found "{_short(found)}"'


def _short(text: str) -> str:
    return text if len(text) <= 80 else text[:77] + "..."
