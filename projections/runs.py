"""The runs of an experiment: when each began, how it ended, and how long they have taken."""

from typing import Literal

from msgspec import Struct

from ..journal.events import (
    AttemptAbandoned,
    CasesFrozen,
    LimitsChanged,
    Rechecked,
    Reconciled,
    Record,
    RevisionFrozen,
    RunFinished,
    RunPaused,
    RunStarted,
)
from ..journal.limits import Limit
from ..journal.revision import Selection

RunState = Literal["complete", "paused", "running", "interrupted"]

_ENDS = RunPaused, RunFinished
# These can be written long after a crash, and say nothing of how long the crashed run lasted.
_BETWEEN_RUNS = {AttemptAbandoned, CasesFrozen, LimitsChanged, Rechecked, Reconciled, RevisionFrozen}


class Run(Struct):
    number: int
    revision: int
    selection: Selection | None
    started: int
    last_seen: int
    end: RunPaused | RunFinished | None = None

    @property
    def ms(self) -> int:
        return max(self.last_seen - self.started, 0)

    @property
    def pause(self) -> RunPaused | None:
        return self.end if isinstance(self.end, RunPaused) else None


class Runs:
    def __init__(self) -> None:
        self.all: list[Run] = []
        self._open: Run | None = None

    def apply(self, record: Record) -> None:
        event = record.event
        if isinstance(event, RunStarted):
            self._open = Run(event.run, event.revision, event.selection, record.at, record.at)
            self.all.append(self._open)
        elif self._open is not None and type(event) not in _BETWEEN_RUNS:
            self._open.last_seen = record.at
            if isinstance(event, _ENDS):
                self._open.end, self._open = event, None

    @property
    def leading(self) -> Run | None:
        """The last run, unless that is a finished calibration, which cannot make a partial experiment complete."""
        last = self.all[-1] if self.all else None
        if last and isinstance(last.end, RunFinished):
            return next((run for run in reversed(self.all) if run.selection is None), last)
        return last

    def state(self, lock_held: bool, run: Run | None = None) -> RunState:
        run = run or self.leading
        if run and run.end:
            return "paused" if run.pause else "complete"
        return "running" if lock_held and run is self._open else "interrupted"

    def time_used(self, limit: Limit) -> int:
        return sum(run.ms for run in (self.all[-1:] if limit.scope == "per_run" else self.all))

    def time_left(self, limit: Limit) -> int:
        return limit.value - self.time_used(limit)
