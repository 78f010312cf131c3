"""The runs of an experiment: when each began, how it ended, and how long they have taken."""

from collections.abc import Iterable
from typing import ClassVar, Literal, get_args

from msgspec import Struct

from ...journal.calibration import Selection
from ...journal.events import (
    AttemptAbandoned,
    BatchEnded,
    CasesDrawn,
    CasesFrozen,
    Event,
    LimitsChanged,
    Rechecked,
    Reconciled,
    Record,
    RevisionFrozen,
    RunFinished,
    RunPaused,
    RunStarted,
)
from ...journal.limits import Limit
from .fold import EventContext, Fold, Handlers

RunState = Literal["complete", "paused", "running", "interrupted"]

# These can be written long after a crash, and say nothing of how long the crashed run lasted.
_BETWEEN_RUNS = {
    AttemptAbandoned,
    BatchEnded,
    CasesDrawn,
    CasesFrozen,
    LimitsChanged,
    Rechecked,
    Reconciled,
    RevisionFrozen,
}
_DURING_A_RUN = set(get_args(Event)) - _BETWEEN_RUNS


class Run(Struct):
    number: int
    revision: int
    selection: Selection | None
    """The labels that it covered, if it was a calibration."""
    started: int
    last_seen: int
    """The time of its last event, which is all that a crashed run shows of when it ended."""
    end: RunPaused | RunFinished | None = None
    edition: int = 1
    experiment: str | None = None
    """The name of the file that it ran. The first release did not record it."""
    file: str | None = None
    """That file's path from the journal's folder."""
    end_position: int | None = None
    start_position: int = 0
    in_full: bool = False

    @property
    def ms(self) -> int:
        return max(self.last_seen - self.started, 0)

    @property
    def pause(self) -> RunPaused | None:
        return self.end if isinstance(self.end, RunPaused) else None

    @property
    def finished(self) -> bool:
        return isinstance(self.end, RunFinished)


class Runs(Fold):
    all: list[Run] = []
    program_revisions: list[int] = []
    """Those with no design, whose runs pay for the calls of a program."""

    @property
    def representative(self) -> Run | None:
        """The run whose end gives the journal its state.

        That is the last one, unless it finished other work than was left undone. A program cannot
        make a partial experiment or calibration complete, nor a calibration a partial experiment.
        """
        if not self.all:
            return None
        with_design = [run for run in self.all if run.revision not in self.program_revisions]
        if not self.all[-1].finished or not with_design:
            return self.all[-1]
        last = with_design[-1]
        if last.finished:
            for run in reversed(with_design):
                if run.selection is None:
                    return run
        return last

    def state(self, lock_held: bool, run: Run | None = None) -> RunState:
        """Of `run`, or else of the representative. Only the lock tells a live run from a crash."""
        run = run or self.representative
        if run and run.end:
            return "paused" if run.pause else "complete"
        if lock_held and run is self._unended():
            return "running"
        return "interrupted"

    def in_progress(self, later: Iterable[Record], lock_held: bool) -> bool:
        """Whether a run was under way at the last event folded, and did not go on to crash.

        `later` is the rest of the journal, and `lock_held` says that a writer holds its lock now.
        """
        if self.all and self.all[-1].end:
            return False
        started = bool(self.all)
        for record in later:
            if isinstance(record.event, RunPaused | RunFinished):
                return True
            if isinstance(record.event, RunStarted):
                if started:
                    return False
                started = True
        return lock_held

    def time_used(self, limit: Limit) -> int:
        runs = self.all[-1:] if limit.per_run else self.all
        return sum(run.ms for run in runs)

    def time_left(self, limit: Limit) -> int:
        return limit.value - self.time_used(limit)

    def _unended(self) -> Run | None:
        if self.all and self.all[-1].end is None:
            return self.all[-1]
        return None

    def _revision_frozen(self, event: RevisionFrozen, _: EventContext) -> None:
        if event.design is None:
            self.program_revisions.append(event.revision)

    def _run_started(self, event: RunStarted, context: EventContext) -> None:
        at = context.record.at
        run = Run(
            event.run,
            event.revision,
            event.selection,
            started=at,
            last_seen=at,
            edition=event.edition,
            experiment=event.experiment,
            file=event.file,
            in_full=event.in_full,
            start_position=context.record.position,
        )
        self.all.append(run)

    def _run_went_on(self, _event: Event, context: EventContext) -> None:
        if run := self._unended():
            run.last_seen = context.record.at

    def _run_ended(self, event: RunPaused | RunFinished, context: EventContext) -> None:
        if run := self._unended():
            run.last_seen = context.record.at
            run.end = event
            run.end_position = context.record.position

    HANDLERS: ClassVar[Handlers] = {
        **dict.fromkeys(_DURING_A_RUN, _run_went_on),
        RevisionFrozen: _revision_frozen,
        RunStarted: _run_started,
        RunPaused: _run_ended,
        RunFinished: _run_ended,
    }
