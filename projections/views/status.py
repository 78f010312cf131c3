"""Where an experiment stands: its state, its progress and what is left of its limits."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain, product

from msgspec import Struct
from msgspec.structs import replace

from ...journal.design import Calibration, Selection
from ...journal.limits import Limit
from ...journal.money import Usd
from ...journal.units import Cause, Grade
from ..comparison.stopped_table import stopped_table
from ..folds.runs import RunState
from ..folds.state import State
from ..folds.stints import stints
from ..folds.units import cause_of
from ..formatting import Notice, in_measure, timestamp
from ..grades.panel import panel_comparisons
from ..grades.table import GradeTable
from .early_stopping import EarlyStopping, early_stopping
from .history import HistoryRow, history
from .open_batches import OpenBatchView, open_batches
from .shared_budget import BudgetStatus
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
    warnings: list[Notice] = []
    early_stopping: EarlyStopping | None = None
    batches: list[OpenBatchView] = []
    """Those that are open."""
    round: str | None = None
    history: list[HistoryRow] = []
    history_left_out: int = 0
    """The earlier rows that were not asked for."""
    shared: BudgetStatus | None = None
    """It is read from the budget's own journal."""


Causes = Iterator[Cause | None]
"""For each planned unit, why it has no result, or None if it has one."""


def status(state: State, running: bool = False, latest: int | None = None) -> Status:
    """`running` says that a writer holds the journal's lock. `latest` limits the history."""
    runs = state.runs
    pause = runs.representative.pause if runs.representative else None
    revision = runs.all[-1].revision if runs.all else None
    updated = timestamp(state.head.at) if state.head else None
    limits = [_use(state, limit) for limit in state.budget.limits]
    design = state.revisions.design
    stopped = stopped_table(state, design) if design else None
    table = stopped.table if stopped else None
    stopping = early_stopping(stopped) if stopped else None
    rows = history(state, running, latest)
    found = Status(
        name=state.revisions.name,
        state=runs.state(running),
        pause_code=pause.code if pause else None,
        pause_reason=pause.reason if pause else None,
        simulated=state.revisions.simulated,
        runs=len(runs.all),
        revision=revision,
        position=state.position,
        updated=updated,
        progress=_progress(state, table),
        limits=limits,
        spend=total(state.ledger, state.ledger.entries.values(), state.own_code.names()),
        early_stopping=stopping,
        batches=open_batches(state),
        round=state.ledger.rounds.get(state.revisions.design_revision or 0),
        history=rows,
        history_left_out=len(stints(state)) - len(rows),
    )
    if stopped and stopped.undone and found.state == "complete":
        return replace(
            found, state="paused", pause_code="recheck", pause_reason=stopped.why_unfinished
        )
    return found


def _use(state: State, limit: Limit) -> LimitUse:
    if limit.measure == "seconds":
        used = state.runs.time_used(limit)
    else:
        used = state.budget.used_of(limit)
    return LimitUse(
        name=limit.name,
        limit=in_measure(limit, limit.value),
        used=in_measure(limit, used),
        remaining=in_measure(limit, max(limit.value - used, 0)),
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
