"""What a label expects of a grader, from its `expected` columns."""

import re
from collections.abc import Iterator
from typing import Any, cast

from ...journal.calibration import Expectation
from ..files import numbers
from ..files.jsontext import as_dict, field_text, parse_or_none
from ..files.numbers import DecimalMark

_COLUMN_FORMS = (
    "expected.passed, expected.score, expected.assertions.ID.passed, expected.assertions.ID.score"
)
# Any of those forms. An assertion's id may have dots of its own.
_COLUMN = re.compile(
    r"expected\.(?:assertions\.(?P<assertion>.+)\.)?(?P<part>passed|score)", re.IGNORECASE
)


def is_expectation_column(name: str) -> bool:
    return name.lower().startswith("expected.")


def expects_nothing(cells: dict[str, Any]) -> bool:
    return not any(field_text(value).strip() for value in _expectation_cells(cells).values())


def read_expectations(cells: dict[str, Any], mark: DecimalMark) -> dict[str | None, Expectation]:
    """By assertion, with None for the answer as a whole. Raises ValueError."""
    parts_by_assertion: dict[str | None, dict[str, Any]] = {}
    for column, value in _expectation_cells(cells).items():
        text = field_text(value).strip()
        if not text:
            continue
        found = _COLUMN.fullmatch(column)
        if found is None:
            raise ValueError(
                f'"{column}" is not something a label can expect. Use: {_COLUMN_FORMS}.'
            )
        parts = parts_by_assertion.setdefault(found["assertion"], {})
        try:
            if found["part"].lower() == "passed":
                parts["passed"] = numbers.truth(text)
            else:
                parts["score"] = _score(text, mark)
        except ValueError as error:
            raise ValueError(f"{column}: {error}.") from None
    if not parts_by_assertion:
        raise ValueError(
            "the label expects nothing. Fill in expected.passed or another part, or remove the row."
        )
    return {assertion: Expectation(**parts) for assertion, parts in parts_by_assertion.items()}


def _expectation_cells(cells: dict[str, Any]) -> dict[str, Any]:
    """By dotted name, whether they came as columns or nested in one `expected` object."""
    nested = cells.get("expected")
    if isinstance(nested, str):
        nested = parse_or_none(nested)
    columns = {name: value for name, value in cells.items() if is_expectation_column(name)}
    return dict(_flattened("expected", as_dict(nested))) | columns


def _flattened(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for key, item in cast(dict[str, Any], value).items():
            yield from _flattened(f"{name}.{key}", item)
    else:
        yield name, value


def _score(text: str, mark: DecimalMark) -> float:
    # A score of 1,000 could only be 1, whichever the file's decimal mark.
    if mark == "?":
        mark = ","
    score = float(numbers.proportion(text, mark))
    if not 0 <= score <= 1:
        raise ValueError(f"{text} is not between 0 and 1")
    return score
