"""Draws a blind sample of an experiment's answers, as rows that are a labels file once filled in.

No row shows its arm or its grades, and their order says nothing of either.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from msgspec import Struct

from ...journal.calibration import Split
from ...journal.design import Design, FrozenAssertion
from ...journal.units import Answer
from ...journal.value import digest
from ...projections.folds.state import State
from ...projections.folds.texts import Texts, as_text
from ...projections.grades.table import GradeTable
from ..errors import InputError, suggest
from ..experiment.expectations import is_expectation_column
from ..experiment.labels import CASE_PREFIX, OWN_COLUMNS, SPLITS, answer_digest
from ..files.jsontext import as_dict, dig, dump, field_text
from ..files.names import fold
from .read import Snapshot


class Sheet(Struct, frozen=True):
    """Rows to label, and what they are to be judged by."""

    rows: list[dict[str, str]]
    experiment: str
    grader: str | None
    grader_settings: dict[str, Any]
    sample: str
    """A digest of which answers these are, and whose. The labels in the rows are no part of it."""
    own_checks: dict[str, Any] = {}
    """By the id of a row, its case's own list, if that is what the grader goes by."""


def sheet_of(state: State, rows: list[dict[str, str]], grader: str | None) -> Sheet:
    """With no grader named, it is the only rubric, if there is just one."""
    revisions = state.revisions
    assert revisions.design is not None and revisions.design_revision is not None
    grader = grader or _only_rubric(revisions.design)
    settings = revisions.numbered(revisions.design_revision).settings
    answers = sorted((row["id"], row["answer"]) for row in rows)
    return Sheet(
        rows=rows,
        experiment=revisions.name,
        grader=grader,
        grader_settings=as_dict(dig(settings, "graders", grader or "")),
        sample=digest(state.ledger.journal_id, grader, answers),
    )


def draw(
    seen: Snapshot, size: int, seed: int, split: Split, grader: str | None
) -> list[dict[str, str]]:
    folder = seen.journal.folder
    design = seen.state.revisions.design
    if design is None:
        raise InputError(f"{folder}: no experiment has been run here, so there are no answers.")
    assertions = _assertions_to_label(design, grader)
    answers = _answers_by_label_id(GradeTable(seen.state, design), grader)
    if not answers:
        raise InputError(f"{folder}: there are no answers to label yet.")

    drawn = {label_id: answers[label_id] for label_id in _shuffled(answers, seed, split)[:size]}
    texts = Texts(seen.state, seen.journal.record)
    return label_rows(drawn, design.judged_fields, texts, split, assertions)


def label_rows(
    answers: Mapping[str, Answer],
    names: Sequence[str],
    texts: Texts,
    split: Split,
    assertions: Sequence[FrozenAssertion],
) -> list[dict[str, str]]:
    """`answers` are by the id of their row. `names` are the fields of a case to show."""
    blank_cells = dict.fromkeys(_columns_to_fill(assertions), "")
    rows: list[dict[str, str]] = []
    for label_id, answer in answers.items():
        row = {"id": label_id, "split": split}
        row |= _cells(answer, names, texts, blank_cells)
        rows.append(row)
    if not any(row["json_columns"] for row in rows):
        for row in rows:
            del row["json_columns"]
    return rows


def _columns_to_fill(assertions: Sequence[FrozenAssertion]) -> list[str]:
    columns = ["expected.passed", "expected.score"]
    for assertion in assertions:
        columns.append(assertion_column(assertion.id))
    return [*columns, "feedback", "tags"]


def assertion_column(assertion: str) -> str:
    return f"expected.assertions.{assertion}.passed"


def _assertions_to_label(design: Design, grader: str | None) -> tuple[FrozenAssertion, ...]:
    """Those of the rubric that was named, or else of the only one."""
    rubrics = {each.name: each.assertions for each in design.graders if each.assertions}
    if grader is None:
        only = _only_rubric(design)
        return rubrics[only] if only else ()
    if grader not in rubrics:
        raise InputError(
            f'--grader: there is no rubric grader "{grader}". {suggest(grader, rubrics)}'
        )
    return rubrics[grader]


def _only_rubric(design: Design) -> str | None:
    names = [each.name for each in design.graders if each.assertions]
    return names[0] if len(names) == 1 else None


def _skipped_ids(design: Design, grader: str | None) -> set[str]:
    """The cases whose labels there would be no grade to compare with."""
    named = [each for each in design.graders if each.name == grader]
    judged = [each for each in design.graders if each.judges]
    skipped = [set(each.skipped) for each in named or judged or design.graders]
    return skipped[0].intersection(*skipped) if skipped else set()


def _answers_by_label_id(table: GradeTable, grader: str | None) -> dict[str, Answer]:
    """Two arms that gave the same answer to a case need only one label, so they share an id."""
    skipped = _skipped_ids(table.design, grader)
    answers: dict[str, Answer] = {}
    for arm in table.design.arms:
        for answers_to_a_case in table.answers(arm):
            for answer in answers_to_a_case:
                if not answer.cause and answer.case not in skipped:
                    # The letter keeps a spreadsheet from reading the id as a number.
                    label_id = "L" + digest(answer.content, answer.digest, length=11)
                    answers[label_id] = answer
    return answers


def _shuffled(label_ids: Collection[str], seed: int, split: Split) -> list[str]:
    order = sorted(label_ids, key=lambda label_id: digest(seed, label_id))
    # Each split starts at its own third, so that the draws for several do not overlap.
    start = SPLITS.index(split) * len(order) // len(SPLITS)
    return order[start:] + order[:start]


def _cells(
    answer: Answer, names: Sequence[str], texts: Texts, blank_cells: dict[str, str]
) -> dict[str, str]:
    fields = texts.fields(answer.content)
    shown: dict[str, Any] = {}
    for name in names:
        is_taken = fold(name) in map(fold, OWN_COLUMNS) or is_expectation_column(name)
        column = f"{CASE_PREFIX}{name}" if is_taken else name
        shown[column] = fields.get(name, "")
    case_cells = {column: field_text(value) for column, value in shown.items()}
    json_columns = [column for column, value in shown.items() if not isinstance(value, str)]
    text = as_text(texts.answer(answer))
    return {
        **case_cells,
        "answer": text,
        **blank_cells,
        # With these two, whoever reads the labels can tell that a spreadsheet has changed the
        # answer, and can turn a cell back into the data that it stands for.
        "answer_digest": answer_digest(text),
        "json_columns": dump(json_columns) if json_columns else "",
    }
