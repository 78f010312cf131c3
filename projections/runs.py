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

    def state(self, lock_held: bool) -> RunState:
        end = self.all[-1].end if self.all else None
        if end is None:
            return "running" if lock_held else "interrupted"
        return "paused" if isinstance(end, RunPaused) else "complete"

    @property
    def pause(self) -> RunPaused | None:
        end = self.all[-1].end if self.all else None
        return end if isinstance(end, RunPaused) else None

    def time_used(self, limit: Limit) -> int:
        return sum(run.ms for run in (self.all[-1:] if limit.scope == "per_run" else self.all))

    def time_left(self, limit: Limit) -> int:
        return limit.value - self.time_used(limit)
