"""The `json` check."""

from functools import partial
from typing import Any

from ....experiment.cases import Case
from ....files import jsontext
from ....files.numbers import DecimalMark
from ..fences import unfenced
from .check import Check, CheckResult, CheckSetup, Test, of_text, short
from .field_data import as_data


class Json(Check):
    takes_json = True

    def __init__(self, setup: CheckSetup) -> None:
        settings = setup.settings
        self._template = setup.templates.json(setup.place.at("json"), settings.json)
        self._source = settings.json
        self._path = settings.path
        self._any_will_do = settings.json is True and settings.path is None
        self.fields = self._template.fields
        if settings.path is not None:
            from ....endpoints.self_reporting import check_path  # Most runs need no JMESPath.

            check_path(setup.place.at("path"), settings.path)

    def test_for(self, case: Case, decimal_mark: DecimalMark) -> Test:
        rendered = self._template.render(case.fields, case.where)
        readings = self._readings(as_data(self._source, rendered, case, lone_values=True))
        if case.nodes:  # A 1.10 may also be meant as text, such as a version.
            readings[:0] = rendered, as_data(self._source, rendered, case)
        return of_text(partial(self._same_json, readings))

    def _readings(self, expected: Any) -> list[Any]:
        """The values that would pass. A table's cell is text, which may be meant as JSON."""
        if not isinstance(expected, str):
            return [expected]
        try:
            return [expected, jsontext.parse(expected)]
        except ValueError:
            if self._path is None:
                raise ValueError(f'"{short(expected)}" is not JSON') from None
            return [expected]

    def _same_json(self, readings: list[Any], text: str) -> CheckResult:
        try:
            found = jsontext.parse_strictly(unfenced(text))
        except ValueError as error:
            # As with `extract`, an answer in which the part cannot be looked for has failed.
            when_negated = "opposite" if self._path is None else "same"
            return CheckResult(False, f"not JSON: {error}", when_negated=when_negated)
        if self._any_will_do:
            return CheckResult(True, "is JSON")
        if self._path is not None:
            from ....providers.reported import search  # Most runs need no JMESPath.

            found = search(self._path, found)
        if any(_equal_as_json(found, reading) for reading in readings):
            subject = self._path or "the JSON"
            return CheckResult(True, f"{subject} is {short(jsontext.dump(found))}")
        # JSON has its own quotes, which tell the text "7" from the number 7.
        wanted, given = short(jsontext.dump(readings[-1])), short(jsontext.dump(found))
        return CheckResult(False, f"expected {wanted}, found {given}")


def _equal_as_json(first: Any, second: Any) -> bool:
    """As ==, except that true is not 1."""
    if first != second or isinstance(first, bool) != isinstance(second, bool):
        return False
    pairs = list(zip(jsontext.as_list(first), jsontext.as_list(second), strict=True))
    for key, value in jsontext.as_dict(first).items():
        pairs.append((value, second[key]))
    return all(_equal_as_json(*pair) for pair in pairs)
