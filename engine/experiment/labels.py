"""The labels file: answers, their cases' fields, and what a grader is expected to make of them."""

import re
from collections.abc import Collection
from typing import Any, cast, get_args

from msgspec import Struct

from ...journal.design import Expectation, FrozenLabel, Split
from ...journal.value import digest
from ...projections.folds.texts import as_text
from ..errors import InputError, suggest
from ..files import numbers
from ..files.formulas import unguarded
from ..files.jsontext import as_dict, as_list, field_text, parse, parse_or_none
from ..files.names import fold
from ..files.numbers import DecimalMark
from ..files.tables import Row, read_table
from .cases import INPUT_FIELDS, Case, content_of
from .load import Experiment, beside

SPLITS: tuple[Split, ...] = get_args(Split)
OWN_COLUMNS = (
    "id",
    "split",
    "answer",
    "answer_digest",
    "json_columns",
    "rubric",
    "feedback",
    "tags",
    "expected",
)
CASE_PREFIX = "case."
"""For a field of the case whose name is one of the label's own."""

_EXPECTED = re.compile(
    r"expected\.(?:assertions\.(?P<assertion>.+)\.)?(?P<part>passed|score)", re.IGNORECASE
)


class Label(Struct, frozen=True):
    frozen: FrozenLabel
    case: Case
    answer: Any


def answer_digest(text: str) -> str:
    """Spreadsheets change line endings and trim spaces. The letter keeps them from reading it as a number."""
    return "d" + digest(text.split(), length=11)


def read_labels(experiment: Experiment, needed: Collection[str]) -> list[Label]:
    spec = experiment.settings.calibrate
    assert spec is not None
    path = beside(experiment.file, ("calibrate", "labels"), spec.labels)
    optional = (*OWN_COLUMNS, *INPUT_FIELDS, *needed, "expected.passed", "expected.score")
    table = read_table(path, ("id", "split", "answer"), optional)
    mark = table.mark(*(name for name in table.columns if fold(name).endswith("score")))
    labels: list[Label] = []
    for row in table.rows:
        try:
            labels.append(_label(row, f"{path}:{row.line}", mark))
        except ValueError as error:
            raise InputError(f"{path}:{row.line}: {error}") from None
    _require_separate_splits(labels, spec.allow_repeated_answers)
    return labels


def _label(row: Row, where: str, mark: DecimalMark) -> Label:
    cells = row.fields
    if "answer_digest" in cells:
        cells = {
            name: unguarded(value) if isinstance(value, str) else value
            for name, value in cells.items()
        }
    for column in as_list(parse_or_none(field_text(cells.get("json_columns")))):
        # A spreadsheet saves true as TRUE.
        written = field_text(cells.get(column))
        cells = cells | {
            column: parse(written.lower() if written in ("TRUE", "FALSE") else written or "null")
        }
    name, split = (field_text(cells.get(key)).strip() for key in ("id", "split"))
    for key, missing in (
        ("id", not name),
        ("split", not split),
        ("answer", cells.get("answer") is None),
    ):
        if missing:
            raise ValueError(f'the label has no "{key}". Every label needs id, split and answer.')
    if (known := split.lower()) not in SPLITS:
        raise ValueError(f'"{split}" is not a split. {suggest(split, SPLITS)}')
    answer = cells["answer"]
    if tie := cells.get("answer_digest"):
        # A spreadsheet may have taken the guarding apostrophe off already.
        answer = next(
            (a for a in (answer, row.fields["answer"]) if answer_digest(as_text(a)) == tie), None
        )
        if answer is None:
            raise ValueError(
                "the answer is not the one that was drawn. Import the column as text, unedited."
            )
    fields = {
        key.removeprefix(CASE_PREFIX): value
        for key, value in cells.items()
        if key not in OWN_COLUMNS and not key.lower().startswith("expected.")
    }
    expectations = _expectations(cells, mark)
    tags = as_list(cells.get("tags")) or as_list(parse_or_none(field_text(cells.get("tags"))))
    tags = tags or (
        [] if cells.get("tags") in ([], "[]") else re.split("[,;|]", field_text(cells.get("tags")))
    )
    content = content_of(name, answer, fields=fields)
    frozen = FrozenLabel(
        name,
        content,
        known,
        expectations.pop(None, Expectation()),
        {key: value for key, value in expectations.items() if key},
        rubric=field_text(cells.get("rubric")).strip(),
        feedback=field_text(cells.get("feedback")),
        tags=tuple(filter(None, (field_text(tag).strip() for tag in tags))),
    )
    return Label(frozen, Case(name, content, fields, where), answer)


def _flattened(prefix: str, value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        return {prefix: value}
    return {
        k: v
        for key, item in as_dict(cast(object, value)).items()
        for k, v in _flattened(f"{prefix}.{key}", item).items()
    }  # pyright: ignore[reportUnknownArgumentType]


def _expectations(cells: dict[str, Any], mark: DecimalMark) -> dict[str | None, Expectation]:
    """By assertion, with None for the case as a whole."""
    nested = cells.get("expected")
    columns = _flattened(
        "expected", as_dict(parse_or_none(nested) if isinstance(nested, str) else nested)
    )
    columns |= {key: value for key, value in cells.items() if key.lower().startswith("expected.")}
    parts: dict[str | None, dict[str, Any]] = {}
    for column, value in columns.items():
        if not (text := field_text(value).strip()):
            continue
        if (found := _EXPECTED.fullmatch(column)) is None:
            forms = "expected.passed, expected.score, expected.assertions.ID.passed, expected.assertions.ID.score"
            raise ValueError(f'"{column}" is not something a label can expect. Use: {forms}.')
        part = found["part"].lower()
        try:
            # A score of 1,000 could only be 1, whichever the file's decimal mark.
            read = (
                numbers.truth(text)
                if part == "passed"
                else float(numbers.proportion(text, _or_comma(mark)))
            )
        except ValueError as error:
            raise ValueError(f"{column}: {error}.") from None
        if not 0 <= read <= 1:
            raise ValueError(f"{column}: {text} is not between 0 and 1.")
        parts.setdefault(found["assertion"], {})[part] = read
    if not parts:
        raise ValueError(
            "the label expects nothing. Fill in expected.passed or another part, or remove the row."
        )
    return {key: Expectation(**given) for key, given in parts.items()}


def _or_comma(mark: DecimalMark) -> DecimalMark:
    return "," if mark == "?" else mark


def _require_separate_splits(labels: list[Label], allow_repeated_answers: bool) -> None:
    ids: dict[str, Label] = {}
    answers: dict[str, Label] = {}
    for label in labels:
        own, where = label.frozen, label.case.where
        if (first := ids.setdefault(own.id, label)) is not label:
            splits = f" in the splits {first.frozen.split} and {own.split}" * (
                first.frozen.split != own.split
            )
            raise InputError(
                f'{where}: duplicate id "{own.id}"{splits}; {first.case.where} has it too.'
            )
        text = answer_digest(as_text(label.answer))
        first = answers.setdefault(
            content_of(text, fields=label.case.fields) if allow_repeated_answers else text, label
        )
        if first.frozen.split != own.split:
            raise InputError(
                f'{where}: "{own.id}" ({own.split}) has the same answer as "{first.frozen.id}" '
                f"({first.frozen.split}), so one split would leak into the other. Keep them in one split, or "
                "set calibrate.allow_repeated_answers if they answer different cases."
            )
