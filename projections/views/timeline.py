"""Spend as it built up, with the pauses and crashes along the way."""

from collections.abc import Iterable

from msgspec import Struct

from ...journal.events import Record, RunPaused
from ...journal.money import Usd, to_usd
from ..folds.state import State

_MOST_POINTS = 400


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
    marks: list[Interruption]


def timeline(records: Iterable[Record], running: bool = False) -> Timeline:
    state = State()
    budget, runs = state.budget, state.runs
    ended = settled = unknown = 0
    steps: list[tuple[int, int, int, int | None]] = []
    ended_by_run: dict[int, int] = {}
    for record in records:
        change = state.apply(record)
        if change and change.before:
            before, after = change.before, change.after
            ended += before.outcome == "open"
            unknown -= before.committed if before.outcome == "unknown" else 0
            unknown += after.committed if after.outcome == "unknown" else 0
            settled += after.cost or 0
            settled -= before.cost or 0
        step = ended, settled, settled + unknown, budget.lifetime_usd
        if runs.all and (not steps or step != steps[-1]):
            steps.append(step)
        ended_by_run[len(runs.all)] = ended
    stride = len(steps) // _MOST_POINTS + 1
    kept = [
        step
        for index, step in enumerate(steps)
        if index % stride == 0 or index == len(steps) - 1 or step[3] != steps[index - 1][3]
    ]
    marks: list[Interruption] = []
    for run in runs.all:
        if isinstance(run.end, RunPaused):
            marks.append(Interruption(ended_by_run[run.number], "pause", run.end.reason))
        elif run.end is None and not (running and run is runs.all[-1]):
            marks.append(
                Interruption(
                    ended_by_run[run.number], "crash", f"Run {run.number} ended without warning."
                )
            )
    return Timeline(
        [Point(n, to_usd(a), to_usd(b), to_usd(limit)) for n, a, b, limit in kept], marks
    )
