"""The part of a status that takes every case to work out: progress, and the history's results."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain, product

from msgspec import Struct

from ...journal.calibration import Calibration, Selection
from ...journal.units import Cause, Grade
from ..comparison.stopping.stopped_table import stopped_table
from ..folds.state import State
from ..folds.stints import stints
from ..folds.units import cause_of
from ..grades.panel import panel_comparisons
from ..grades.table import GradeTable
from .early_stopping import EarlyStopping, early_stopping
from .history import HistoryRow, history
from .open_batches import OpenBatchView, open_batches


class UnitCount(Struct, frozen=True):
    """Units of one kind. Skipped ones are not planned, and `done` includes `ungraded`."""

    units: str
    planned: int
    done: int
    ungraded: int


class Standing(Struct, frozen=True, kw_only=True):
    """A run that finds everything done leaves it as it is."""

    simulated: bool
    progress: list[UnitCount]
    early_stopping: EarlyStopping | None
    undone_stop: str | None
    """Why a run that stopped early is no longer complete."""
    batches: list[OpenBatchView]
    history: list[HistoryRow]
    stints: int
    """Its history may have rows for only the latest."""

    def has_rows_for(self, latest: int | None) -> bool:
        return len(self.history) >= min(latest or self.stints, self.stints)


Causes = Iterator[Cause | None]
"""For each planned unit, why it has no result, or None if it has one."""


def standing_of(state: State, latest: int | None = None) -> Standing:
    """`latest` limits the history."""
    design = state.revisions.design
    stopped = stopped_table(state, design) if design else None
    table = stopped.table if stopped else None
    return Standing(
        simulated=state.revisions.simulated,
        progress=_progress(state, table),
        early_stopping=early_stopping(stopped) if stopped else None,
        undone_stop=stopped.why_unfinished if stopped else None,
        batches=open_batches(state),
        history=history(state, latest=latest, today=table),
        stints=len(stints(state)),
    )


def _progress(state: State, table: GradeTable | None) -> list[UnitCount]:
    counts: list[UnitCount] = []
    if table:
        counts.append(_count("answers", _answer_causes(table)))
        counts.append(_count("grades", _grade_causes(table)))
        counts.append(_count("pairs", _pair_causes(table)))
    calibration = state.revisions.calibration
    selection = _last_selection(state)
    if calibration and selection:
        counts.append(_count("labels", _label_causes(state, calibration, selection)))
    return [count for count in counts if count.planned]


def _count(units: str, causes: Causes) -> UnitCount:
    by_cause = Counter(causes)
    planned = by_cause.total()
    done = planned - by_cause["pending"]
    return UnitCount(units, planned=planned, done=done, ungraded=done - by_cause[None])


def _answer_causes(table: GradeTable) -> Causes:
    for arm in table.design.arms:
        for case in range(len(table.ids)):
            if table.skips(arm, case):
                continue
            for repeat in table.repeats:
                answer = table.answer(arm, case, repeat)
                yield answer.cause if answer else "pending"


def _grade_causes(table: GradeTable) -> Causes:
    for arm, grader in product(table.design.arms, table.design.graders):
        for cell in chain.from_iterable(table.rows(arm, grader)):
            if not cell.skipped:
                yield cell.cause


def _pair_causes(table: GradeTable) -> Causes:
    for comparison in panel_comparisons(table):
        for pair in comparison.pairs:
            yield pair.cause


def _last_selection(state: State) -> Selection | None:
    for run in reversed(state.runs.all):
        if run.selection:
            return run.selection
    return None


def _label_causes(state: State, design: Calibration, selection: Selection) -> Causes:
    labels = filter(selection.includes, design.labels)
    for label, candidate, repeat in product(labels, design.candidates, range(design.repeats)):
        for graders in candidate.graders.values():
            grade = state.units.get(Grade, graders[label.rubric].spec, label.content, repeat)
            yield cause_of(grade) if grade else "pending"
