"""Where an experiment stands: its state, its progress and what is left of its limits."""

from msgspec import Struct

from ...journal.design import Calibration, Selection
from ...journal.limits import Limit
from ...journal.money import Usd, to_usd
from ...journal.units import Grade
from ..folds.runs import RunState
from ..folds.state import State
from ..folds.units import cause_of
from ..formatting import timestamp
from ..grades.panel import panel_comparisons
from ..grades.table import GradeTable
from .spend import Totals, total


class UnitCount(Struct, frozen=True):
    """Units of one kind. Skipped ones are not planned, and `done` includes `ungraded`."""

    units: str
    planned: int
    done: int
    ungraded: int


class LimitUse(Struct, frozen=True):
    name: str
    limit: Usd | float
    used: Usd | float
    remaining: Usd | float


class Status(Struct, frozen=True, kw_only=True):
    name: str
    state: RunState
    pause_code: str | None
    pause_reason: str | None
    simulated: bool
    runs: int
    revision: int | None
    position: int
    updated: str | None
    progress: list[UnitCount]
    limits: list[LimitUse]
    spend: Totals


def status(state: State, running: bool = False) -> Status:
    totals, run = total(state.ledger, state.ledger.entries.values()), state.runs.leading
    pause = run and run.pause
    return Status(
        name=state.revisions.name,
        state=state.runs.state(running),
        pause_code=pause.code if pause else None,
        pause_reason=pause.reason if pause else None,
        simulated=state.revisions.simulated,
        runs=len(state.runs.all),
        revision=state.runs.all[-1].revision if state.runs.all else None,
        position=state.position,
        updated=timestamp(state.head.at) if state.head else None,
        progress=_progress(state),
        limits=[_use(state, limit) for limit in state.budget.limits],
        spend=totals,
    )


def in_measure(limit: Limit, value: int) -> Usd | float:
    """Dollars, seconds or a count."""
    return (
        to_usd(value)
        if limit.measure == "usd"
        else value / 1000
        if limit.measure == "seconds"
        else value
    )


def _use(state: State, limit: Limit) -> LimitUse:
    used = (
        state.runs.time_used(limit) if limit.measure == "seconds" else state.budget.used_of(limit)
    )
    return LimitUse(
        limit.name, *(in_measure(limit, v) for v in (limit.value, used, max(limit.value - used, 0)))
    )


def _progress(state: State) -> list[UnitCount]:
    causes: dict[str, list[str | None]] = {}
    if design := state.revisions.design:
        grid = GradeTable(state, design)
        causes["answers"] = [
            answer.cause if (answer := grid.answer(arm, case, repeat)) else "pending"
            for arm in design.arms
            for case in range(len(design.cases))
            if not grid.skips(arm, case)
            for repeat in grid.repeats
        ]
        rows = [
            row
            for arm in design.arms
            for grader in design.graders
            for row in grid.rows(arm, grader)
        ]
        causes["grades"] = [cell.cause for row in rows for cell in row if not cell.skipped]
        causes["pairs"] = [
            bout.cause for sitting in panel_comparisons(grid) for bout in sitting.pairs
        ]
    selection = next((run.selection for run in reversed(state.runs.all) if run.selection), None)
    if selection and state.revisions.calibration:
        causes["labels"] = _label_causes(state, state.revisions.calibration, selection)
    return [
        UnitCount(units, len(each), done, done - each.count(None))
        for units, each in causes.items()
        if each
        for done in [len(each) - each.count("pending")]
    ]


def _label_causes(state: State, design: Calibration, selection: Selection) -> list[str | None]:
    grades = [
        state.units.get(Grade, graders[label.rubric].spec, label.content, repeat)
        for label in filter(selection.includes, design.labels)
        for candidate in design.candidates
        for graders in candidate.graders.values()
        for repeat in range(design.repeats)
    ]
    return [cause_of(grade) if grade else "pending" for grade in grades]
