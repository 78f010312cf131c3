"""Draws a blind sample of an experiment's answers, as rows that become a labels file once filled in."""

from ...journal.design import Split
from ...journal.value import digest
from ...projections.folds.texts import Texts, as_text
from ...projections.grades.table import GradeTable
from ..errors import InputError, suggest
from ..experiment.labels import CASE_PREFIX, OWN_COLUMNS, SPLITS, answer_digest
from ..files.jsontext import dump, field_text
from .read import Snapshot


def draw(
    seen: Snapshot, size: int, seed: int, split: Split, grader: str | None
) -> list[dict[str, str]]:
    """No row shows its arm or its grades, and their order says nothing of either."""
    if (design := seen.state.revisions.design) is None:
        raise InputError(
            f"{seen.journal.folder}: no experiment has been run here, so there are no answers."
        )
    rubrics = {each.name: each for each in design.graders if each.assertions}
    if grader is not None and grader not in rubrics:
        raise InputError(
            f'--grader: there is no rubric grader "{grader}". {suggest(grader, rubrics)}'
        )
    chosen = rubrics.get(grader or next(iter(rubrics), "")) if grader or len(rubrics) == 1 else None
    to_fill = ["expected.passed", "expected.score"]
    to_fill += [
        f"expected.assertions.{assertion.id}.passed"
        for assertion in (chosen.assertions if chosen else ())
    ]
    grid, texts = GradeTable(seen.state, design), Texts(seen.state, seen.journal.record)
    # Two arms that gave the same answer to a case need only one label.
    answers = {
        "L" + digest(answer.content, answer.digest, length=11): answer
        for arm in design.arms
        for row in grid.answers(arm)
        for answer in row
        if not answer.cause
    }
    if not answers:
        raise InputError(f"{seen.journal.folder}: there are no answers to label yet.")
    rows: list[dict[str, str]] = []
    order = sorted(answers, key=lambda name: digest(seed, name))
    # Each split starts at its own third, so that the draws for several do not overlap.
    start = SPLITS.index(split) * len(order) // len(SPLITS)
    for name in (order[start:] + order[:start])[:size]:
        fields, text = texts.fields(answers[name].content), as_text(texts.answer(answers[name]))
        shown = {
            f"{CASE_PREFIX}{f}" if f in OWN_COLUMNS else f: fields.get(f, "")
            for f in design.judged_fields
        }
        not_text = [column for column, value in shown.items() if not isinstance(value, str)]
        cells = {column: field_text(value) for column, value in shown.items()}
        blank = dict.fromkeys([*to_fill, "feedback", "tags"], "")
        ties = {
            "answer_digest": answer_digest(text),
            "json_columns": dump(not_text) if not_text else "",
        }
        rows.append({"id": name, "split": split, **cells, "answer": text, **blank, **ties})
    if not any(row["json_columns"] for row in rows):
        return [
            {column: cell for column, cell in row.items() if column != "json_columns"}
            for row in rows
        ]
    return rows
