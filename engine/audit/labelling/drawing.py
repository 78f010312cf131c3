"""Draws whole cases to label, and journals the draw so that the labels can be held to it.

The cases are taken in an order that rests on the seed and their ids alone. So the draw is uniform,
and a larger one with the same seed starts with the smaller one.
"""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from ....journal.calibration import Split
from ....journal.design import Design, FrozenGrader
from ....journal.events import CasesDrawn, DrawnAnswer
from ....journal.round_specs import without_round
from ....journal.units import Answer
from ....journal.value import digest
from ....projections.folds.texts import Texts, as_text
from ....projections.formatting import counted
from ....projections.grades.drawn import (
    edited_since_seen,
    graded_cases,
    grading_digest,
    identity_of,
    population_of,
)
from ....projections.grades.table import GradeTable
from ...errors import InputError, suggest
from ...experiment.drawn_labels import ID_PREFIX
from ...experiment.labels import answer_digest
from ...files.names import Fields, fold
from ...paying.appender import Appender
from ...queries.label_sample import Sheet, label_rows, sheet_of
from .carried_labels import carried_labels
from .shown_fields import shown_fields


class CaseSample(Struct, frozen=True):
    sheet: Sheet
    cases: int
    grader: str
    filled: int
    """Rows that were given their labels from an earlier draw."""
    follows_an_edit: bool
    """The same cases were drawn before, and an arm or the grader has changed since."""
    other_fields: list[str]
    """Those that are shown though no judge reads them."""
    blanks_show_an_arm: bool
    """The rows that are left to label are all one arm's."""


def draw_cases(
    folder: Path,
    size: int,
    seed: int,
    split: Split,
    named: str | None,
    hidden: Sequence[str] = (),
    check: Callable[[Sheet], None] = lambda _: None,
) -> CaseSample:
    """`named` is the grader that the labels are to correct. `hidden` are fields to leave out.

    If `check` raises, the draw is not journaled.
    """
    with Appender(folder) as appender:
        state = appender.state
        design = state.revisions.design
        if design is None:
            raise InputError(f"{folder}: no experiment has been run here, so there are no answers.")
        table = GradeTable(state, design)
        grader = _grader_to_correct(design, named)
        _require_a_finished_run(table, grader)

        cases = _in_drawing_order(table, grader, seed)[:size]
        answers: dict[str, Answer] = {}
        for case in cases:
            # Sorted by id, so that a row's place says nothing of its arm.
            answers.update(sorted(_answers_by_id(table, case).items()))
        if not answers:
            raise InputError(f"{folder}: the cases drawn have no answers to label.")

        populations = {
            arm.plain_spec: population_of(design, table.ids, arm, grader) for arm in design.arms
        }
        draw = CasesDrawn(
            seed=seed,
            grader=grader.name,
            grading=grading_digest(grader),
            populations=populations,
            cases=tuple(design.cases[case] for case in cases),
            answers=tuple(_as_drawn(answers, appender.texts)),
        )
        revision = state.revisions.numbered(state.revisions.design_revision or 0)
        fields = _without(hidden, shown_fields(state, appender.texts, revision, draw))
        rows = label_rows(answers, fields, appender.texts, split, grader.assertions)
        carried = carried_labels(state, appender.texts, draw)
        _fill_in(rows, carried)
        edited = edited_since_seen(draw, state.draws.by_position.values(), draw.grading)
        sheet = _with_own_checks(sheet_of(state, rows, grader.name), answers, appender.texts)
        check(sheet)
        if draw not in state.draws.by_position.values():
            appender.commit(draw)
        blank_arms = {each.arm_spec for each in draw.answers if each.id not in carried}
        return CaseSample(
            sheet=sheet,
            cases=len(cases),
            grader=grader.name,
            filled=len(carried),
            follows_an_edit=bool(edited),
            other_fields=[name for name in fields if name not in design.judged_fields],
            blanks_show_an_arm=bool(carried) and len(blank_arms) == 1 < len(design.arms),
        )


def _without(hidden: Sequence[str], fields: Sequence[str]) -> list[str]:
    for name in hidden:
        if fold(name) not in map(fold, fields):
            raise InputError(f'--hide: the rows show no field "{name}". {suggest(name, fields)}')
    return [name for name in fields if fold(name) not in map(fold, hidden)]


def _with_own_checks(sheet: Sheet, answers: dict[str, Answer], texts: Texts) -> Sheet:
    column = sheet.grader_settings.get("checks")
    if not column:
        return sheet
    own_checks: dict[str, Any] = {}
    for row_id, answer in answers.items():
        own_checks[row_id] = Fields(texts.fields(answer.content)).get(column)
    return replace(sheet, own_checks=own_checks)


def _grader_to_correct(design: Design, named: str | None) -> FrozenGrader:
    graders = {each.name: each for each in design.graders}
    if not graders:
        raise InputError(
            "--by-case: there is no grader to correct. A label passes or fails one answer, "
            "so it cannot correct the panel."
        )
    if named is not None:
        if named not in graders:
            raise InputError(f'--grader: there is no grader "{named}". {suggest(named, graders)}')
        return graders[named]
    if design.deciding_grader:
        return design.deciding_grader
    choices = [each for each in design.graders if each.judges] or list(design.graders)
    if len(choices) > 1:
        names = ", ".join(each.name for each in choices)
        raise InputError(f"Say which grader the labels are to correct with --grader: {names}.")
    return choices[0]


def _require_a_finished_run(table: GradeTable, grader: FrozenGrader) -> None:
    pending = 0
    for arm in table.design.arms:
        pending += sum(cell.cause == "pending" for cell in table.cells(arm, grader))
    if pending:
        raise InputError(
            f"--by-case: the draw must be from all the cases, and {counted(pending, 'result')} "
            "are still to come. Finish the run first, without decide.stop_early."
        )


def _in_drawing_order(table: GradeTable, grader: FrozenGrader, seed: int) -> list[int]:
    cases: set[int] = set()
    for arm in table.design.arms:
        cases.update(graded_cases(table.ids, arm, grader))
    return sorted(cases, key=lambda case: digest("label", seed, table.ids[case]))


def _answers_by_id(table: GradeTable, case: int) -> dict[str, Answer]:
    answers: dict[str, Answer] = {}
    for arm in table.design.arms:
        if table.skips(arm, case):
            continue
        for repeat in table.repeats:
            answer = table.answer(arm, case, repeat)
            identity = identity_of(answer)
            if answer and identity:
                row_id = digest(arm.plain_spec, answer.content, repeat, identity, length=11)
                answers[ID_PREFIX + row_id] = answer
    return answers


def _as_drawn(answers: dict[str, Answer], texts: Texts) -> Iterator[DrawnAnswer]:
    for row_id, answer in answers.items():
        identity = identity_of(answer)
        assert identity is not None
        shown = answer_digest(as_text(texts.answer(answer)))
        arm_spec = without_round(answer.spec)
        yield DrawnAnswer(row_id, arm_spec, answer.content, answer.repeat, identity, shown)


def _fill_in(rows: Sequence[dict[str, str]], labels: dict[str, bool]) -> None:
    for row in rows:
        if row["id"] in labels:
            row["expected.passed"] = "yes" if labels[row["id"]] else "no"
