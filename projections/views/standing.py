"""The part of a status that takes every case to work out: progress, and the history's results."""

from itertools import product
from typing import get_args

from msgspec import Struct

from ...journal.calibration import Calibration, Selection
from ...journal.units import Grade
from ..comparison.stopping.stopped_table import stopped_table
from ..folds.state import State
from ..folds.stints import stints
from ..folds.units import cause_of
from .case_tally import Causes, Tally, UnitKind, causes_in, tally_progress, tally_units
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


def standing_of(state: State, latest: int | None = None) -> Standing:
    """`latest` limits the history."""
    design = state.revisions.design
    stopped = stopped_table(state, design) if design else None
    table = stopped.table if stopped else None
    tally = tally_labels(state)
    if table:
        tally.update(tally_progress(table))
    return Standing(
        simulated=state.revisions.simulated,
        progress=progress_in(tally),
        early_stopping=early_stopping(stopped) if stopped else None,
        undone_stop=stopped.why_unfinished if stopped else None,
        batches=open_batches(state),
        history=history(state, latest=latest, today=table),
        stints=len(stints(state)),
    )


def progress_in(tally: Tally) -> list[UnitCount]:
    counts: list[UnitCount] = []
    for units in get_args(UnitKind):
        by_cause = causes_in(tally, units)
        if planned := by_cause.total():
            done = planned - by_cause["pending"]
            counts.append(UnitCount(units, planned, done, ungraded=done - by_cause[None]))
    return counts


def tally_labels(state: State) -> Tally:
    calibration = state.revisions.calibration
    selection = _last_selection(state)
    if calibration and selection:
        return tally_units("labels", _label_causes(state, calibration, selection))
    return Tally()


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
