"""Where an experiment stands: its state, its progress and what is left of its limits."""

from msgspec import Struct
from msgspec.structs import replace

from ...journal.limits import Limit
from ...journal.money import Usd
from ..folds.runs import RunState
from ..folds.state import State
from ..formatting import Notice, in_measure, timestamp
from .early_stopping import EarlyStopping
from .history import HistoryRow, with_runs_now
from .open_batches import OpenBatchView
from .shared_budget import BudgetStatus
from .spending.spend import Totals
from .spending.summed_spend import whole_total
from .standing import Standing, UnitCount, standing_of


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


def status(state: State, running: bool = False, latest: int | None = None) -> Status:
    """`running` says that a writer holds the journal's lock. `latest` limits the history."""
    return status_given(standing_of(state, latest), state, running, latest)


def status_given(standing: Standing, state: State, running: bool, latest: int | None) -> Status:
    """It needs none of the state's rows."""
    runs = state.runs
    pause = runs.representative.pause if runs.representative else None
    rows = with_runs_now(standing.history[-latest:] if latest else standing.history, state, running)
    revision = runs.all[-1].revision if runs.all else None
    updated = timestamp(state.head.at) if state.head else None
    limits = [_use(state, limit) for limit in state.budget.limits]
    found = Status(
        name=state.revisions.name,
        state=runs.state(running),
        pause_code=pause.code if pause else None,
        pause_reason=pause.reason if pause else None,
        simulated=standing.simulated,
        runs=len(runs.all),
        revision=revision,
        position=state.position,
        updated=updated,
        progress=standing.progress,
        limits=limits,
        spend=whole_total(state),
        early_stopping=standing.early_stopping,
        batches=standing.batches,
        round=state.ledger.rounds.get(state.revisions.design_revision or 0),
        history=rows,
        history_left_out=standing.stints - len(rows),
    )
    if standing.undone_stop and found.state == "complete":
        return replace(
            found, state="paused", pause_code="recheck", pause_reason=standing.undone_stop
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
