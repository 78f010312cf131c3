"""What the planner and the runner need of an experiment or a calibration."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from ...journal.design import Calibration, Design, Selection
from ...projections.formatting import Notice
from ..experiment.cases import Case
from ..paying.planned_call import PlannedCall
from .catalog import Catalog
from .context import History, RunContext

TaskState = Literal["done", "failed", "new"]
"""Failed means that nothing is left but to try again what has failed before."""


class Task(ABC):
    """Work that is admitted as a whole: a case with all its repeats, or one calibration unit."""

    case: Case
    strict = False
    """Whether it must fit even if every judge has to be asked twice."""

    @abstractmethod
    def standing(self, books: History) -> TaskState: ...

    @abstractmethod
    def owed(self, books: History) -> list[PlannedCall]: ...

    @abstractmethod
    async def do(self, desk: RunContext) -> None: ...


class Workload(ABC):
    catalog: Catalog
    cases: Sequence[Case]
    """Everything to freeze."""
    selected: Sequence[Case]
    """Those that this run covers."""
    design: Design | Calibration
    selection: Selection | None = None
    notices: Sequence[Notice] = ()
    included: Mapping[str, object] = {}
    """The content of other files, to freeze beside the settings."""

    @abstractmethod
    def tasks(self, case: Case) -> Iterator[Task]: ...

    def unfinished(self, books: History) -> list[Task]:
        """Accepted jobs come first, since settling them frees their holds.

        Failures come last, so that cases which always fail cannot pause each run before it gets on.
        """
        state = books.state
        held = {
            state.ledger.entries[job.attempt].purpose.case
            for job in state.saved_calls.jobs.values()
        }
        standings = [
            (task, task.standing(books)) for case in self.selected for task in self.tasks(case)
        ]
        left = [(task, standing) for task, standing in standings if standing != "done"]
        left.sort(key=lambda each: (each[0].case.id not in held, each[1] == "failed"))
        return [task for task, _ in left]
