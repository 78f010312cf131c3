"""The labels file: answers, their cases' fields, and what a grader is expected to make of them.

The file is written by hand, or drawn by `evalledger label` and filled in with a spreadsheet. A
drawn file has two more columns, which undo what that trip can do: `answer_digest` shows that the
answer is still the one that was drawn, and `json_columns` lists the cells that hold JSON.
"""

import re
from collections.abc import Collection
from typing import Any, get_args

from msgspec import Struct

from ...journal.calibration import Expectation, FrozenLabel, Split
from ...journal.value import digest
from ...projections.folds.texts import as_text
from ..errors import InputError, suggest
from ..files.formulas import unguarded
from ..files.jsontext import as_list, field_text, parse, parse_or_none
from ..files.names import fold
from ..files.numbers import DecimalMark
from ..files.tables.read_table import read_table
from ..files.tables.rows import Row
from .cases import INPUT_FIELDS, Case, content_of
from .encoding_notices import encoding_notices
from .expectations import is_expectation_column, read_expectations
from .load import Experiment, table_beside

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


class Label(Struct, frozen=True):
    frozen: FrozenLabel
    case: Case
    answer: Any


class LabelFile:
    def __init__(self, experiment: Experiment, needed: Collection[str]) -> None:
        """`needed` are the fields of a case that templates use."""
        settings = experiment.settings.calibrate
        assert settings is not None
        path = table_beside(experiment.file, ("calibrate", "labels"), settings.labels)
        table = read_table(
            path,
            needed=("id", "split", "answer"),
            optional=(*OWN_COLUMNS, *INPUT_FIELDS, *needed, "expected.passed", "expected.score"),
            of_cases=True,
        )
        self.notices = [*encoding_notices(path, table.encoding), *table.notices]

        score_columns = [name for name in table.columns if fold(name).endswith("score")]
        mark = table.decimal_mark(*score_columns)
        self.labels: list[Label] = []
        for row in table.rows:
            where = f"{path}:{row.position}"
            try:
                self.labels.append(_label(row, where, mark))
            except ValueError as error:
                raise InputError(f"{where}: {error}") from None
        _require_separate_splits(self.labels, settings.allow_repeated_answers)


def answer_digest(text: str) -> str:
    """Blind to spacing, since spreadsheets change line endings and trim spaces."""
    # The letter keeps a spreadsheet from reading it as a number.
    return "d" + digest(text.split(), length=11)


def _label(row: Row, where: str, mark: DecimalMark) -> Label:
    cells = _restored_cells(row)
    label_id = _required_text(cells, "id")
    written_split = _required_text(cells, "split")
    if cells.get("answer") is None:
        raise _missing("answer")
    split = written_split.lower()
    if split not in SPLITS:
        raise ValueError(f'"{written_split}" is not a split. {suggest(written_split, SPLITS)}')

    answer = _answer(cells, row)
    fields = _case_fields(cells)
    content = content_of(label_id, answer, fields=fields)
    expectations = read_expectations(cells, mark)
    by_assertion = {key: value for key, value in expectations.items() if key is not None}
    frozen = FrozenLabel(
        id=label_id,
        content=content,
        split=split,
        expected=expectations.get(None, Expectation()),
        assertions=by_assertion,
        rubric=field_text(cells.get("rubric")).strip(),
        feedback=field_text(cells.get("feedback")),
        tags=_tags(cells.get("tags")),
    )
    return Label(frozen, Case(label_id, content, fields, where), answer)


def _restored_cells(row: Row) -> dict[str, Any]:
    """The values as they were before `evalledger label` wrote them for a spreadsheet."""
    cells = dict(row.fields)
    if "answer_digest" in cells:
        for column, value in row.fields.items():
            if isinstance(value, str):
                cells[column] = unguarded(value)
    json_columns = parse_or_none(field_text(cells.get("json_columns")))
    for column in as_list(json_columns):
        written = field_text(cells.get(column))
        if written in ("TRUE", "FALSE"):  # As a spreadsheet saves true and false.
            written = written.lower()
        cells[column] = parse(written or "null")
    return cells


def _required_text(cells: dict[str, Any], column: str) -> str:
    text = field_text(cells.get(column)).strip()
    if not text:
        raise _missing(column)
    return text


def _missing(column: str) -> ValueError:
    return ValueError(f'the label has no "{column}". Every label needs id, split and answer.')


def _answer(cells: dict[str, Any], row: Row) -> Any:
    drawn_digest = cells.get("answer_digest")
    if not drawn_digest:
        return cells["answer"]
    # A spreadsheet may have taken the guarding apostrophe off already. Then one that the cell
    # still starts with is the answer's own.
    for answer in (cells["answer"], row.fields["answer"]):
        if answer_digest(as_text(answer)) == drawn_digest:
            return answer
    raise ValueError(
        "the answer is not the one that was drawn. Import the column as text, unedited."
    )


def _case_fields(cells: dict[str, Any]) -> dict[str, Any]:
    return {
        column.removeprefix(CASE_PREFIX): value
        for column, value in cells.items()
        if column not in OWN_COLUMNS and not is_expectation_column(column)
    }


def _tags(cell: Any) -> tuple[str, ...]:
    """From a list, from JSON text for one, or from text parted by commas, semicolons or bars."""
    text = field_text(cell)
    if text == "[]":
        return ()
    written = as_list(cell) or as_list(parse_or_none(text)) or re.split("[,;|]", text)
    tags = [field_text(tag).strip() for tag in written]
    return tuple(tag for tag in tags if tag)


def _require_separate_splits(labels: list[Label], allow_repeated_answers: bool) -> None:
    first_by_id: dict[str, Label] = {}
    first_by_answer: dict[str, Label] = {}
    for label in labels:
        first = first_by_id.setdefault(label.frozen.id, label)
        if first is not label:
            raise _duplicate_id(label, first)

        answer_key = answer_digest(as_text(label.answer))
        if allow_repeated_answers:
            answer_key = content_of(answer_key, fields=label.case.fields)
        first = first_by_answer.setdefault(answer_key, label)
        if first.frozen.split != label.frozen.split:
            raise _leak(label, first)


def _duplicate_id(label: Label, first: Label) -> InputError:
    problem = f'duplicate id "{label.frozen.id}"'
    if first.frozen.split != label.frozen.split:
        problem += f" in the splits {first.frozen.split} and {label.frozen.split}"
    return InputError(f"{label.case.where}: {problem}; {first.case.where} has it too.")


def _leak(label: Label, first: Label) -> InputError:
    return InputError(
        f'{label.case.where}: "{label.frozen.id}" ({label.frozen.split}) has the same answer as '
        f'"{first.frozen.id}" ({first.frozen.split}), so one split would leak into the other. '
        "Keep them in one split, or set calibrate.allow_repeated_answers if they answer "
        "different cases."
    )
