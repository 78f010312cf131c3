"""Spend as it built up, with the pauses and crashes along the way."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from msgspec import Struct

from ....journal.events import LimitsChanged, Record, RunFinished, RunPaused, RunStarted
from ....journal.money import Usd, to_usd
from ...folds.budget import Budget
from ...folds.fold import EventContext
from ...folds.ledger import EntryChange, Ledger
from ...folds.runs import Run, Runs

_MOST_POINTS = 400
"""Apart from the last, and those where the limit changed."""
_STARTS_AND_ENDS_OF_RUNS = (RunStarted, RunPaused, RunFinished)


class Point(Struct, frozen=True):
    attempts: int
    """How many had ended. Clock time would be mostly the gaps between runs."""
    settled_usd: Usd
    with_unknown_usd: Usd
    limit_usd: Usd | None


class Interruption(Struct, frozen=True):
    attempts: int
    kind: str
    """pause or crash."""
    text: str


class Timeline(Struct, frozen=True):
    points: list[Point]
    interruptions: list[Interruption]


class _Spent(Struct, frozen=True, gc=False):
    """By the attempts that have ended so far, in picodollars."""

    attempts: int = 0
    settled: int = 0
    unknown: int = 0


class _RawPoint(Struct, frozen=True, gc=False):
    """Most are dropped, so they become dollars only once they are kept."""

    spent: _Spent
    limit: int | None


def timeline(records: Iterable[Record], running: bool = False) -> Timeline:
    """`running` says that a writer holds the journal's lock."""
    # Only the folds that it needs, since the report has already folded the whole state.
    ledger = Ledger()
    runs = Runs()
    limit = None
    spent = _Spent()
    points: list[_RawPoint] = []
    # A run's count goes on until the next starts, so it takes in the attempts that a crash cut off.
    ended_by_run: dict[int, int] = {}
    for record in records:
        event = record.event
        if change := ledger.apply(record):
            spent = _after(change, spent)
        elif isinstance(event, LimitsChanged):
            limit = Budget(event.limits).lifetime_usd
        elif isinstance(event, _STARTS_AND_ENDS_OF_RUNS):
            Runs.HANDLERS[type(event)](runs, event, EventContext(record, ledger))
        else:
            continue
        if not runs.all:
            continue
        ended_by_run[runs.all[-1].number] = spent.attempts
        point = _RawPoint(spent, limit)
        if not points or point != points[-1]:
            points.append(point)
    return Timeline(
        points=[_in_dollars(point) for point in _thinned(points)],
        interruptions=list(_interruptions(runs.all, ended_by_run, running)),
    )


def _after(change: EntryChange, spent: _Spent) -> _Spent:
    before = change.before
    after = change.after
    if before is None:
        return spent  # The attempt has only started.
    attempts = spent.attempts
    unknown = spent.unknown
    if before.outcome == "open":
        attempts += 1
    if before.outcome == "unknown":
        unknown -= before.committed
    if after.outcome == "unknown":
        unknown += after.committed
    settled = spent.settled + (after.cost or 0) - (before.cost or 0)
    return _Spent(attempts, settled, unknown)


def _thinned(points: Sequence[_RawPoint]) -> Iterator[_RawPoint]:
    stride = len(points) // _MOST_POINTS + 1
    last = len(points) - 1
    for index, point in enumerate(points):
        if index % stride == 0 or index == last or point.limit != points[index - 1].limit:
            yield point


def _in_dollars(point: _RawPoint) -> Point:
    spent = point.spent
    return Point(
        attempts=spent.attempts,
        settled_usd=to_usd(spent.settled),
        with_unknown_usd=to_usd(spent.settled + spent.unknown),
        limit_usd=to_usd(point.limit),
    )


def _interruptions(
    runs: Sequence[Run], ended_by_run: Mapping[int, int], running: bool
) -> Iterator[Interruption]:
    for run in runs:
        attempts = ended_by_run[run.number]
        still_going = running and run is runs[-1]
        if run.pause:
            yield Interruption(attempts, "pause", run.pause.reason)
        elif run.end is None and not still_going:
            yield Interruption(attempts, "crash", f"Run {run.number} ended without warning.")
