"""Where each run stopped its comparisons early."""

from typing import ClassVar

from ...journal.events import RunStarted, StoppedEarly
from .fold import EventContext, Fold, Handlers


class Stops(Fold):
    """A run takes its looks afresh, from the saved results, so no stop outlives an edit."""

    by_run: dict[int, dict[str, StoppedEarly]] = {}
    """Then by arm."""
    last_runs: dict[int, int] = {}
    """By revision."""

    def of_run(self, run: int) -> dict[str, StoppedEarly]:
        return self.by_run.get(run, {})

    def of_revision(self, revision: int | None) -> dict[str, StoppedEarly]:
        """As it was last run."""
        return self.of_run(self.last_runs.get(revision or 0, 0))

    def _run_started(self, event: RunStarted, _: EventContext) -> None:
        self.last_runs[event.revision] = event.run

    def _stopped_early(self, event: StoppedEarly, context: EventContext) -> None:
        self.by_run.setdefault(context.ledger.run, {})[event.arm] = event

    HANDLERS: ClassVar[Handlers] = {RunStarted: _run_started, StoppedEarly: _stopped_early}
