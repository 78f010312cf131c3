"""What the planner and the scheduler need of an experiment or a calibration."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from ...journal.calibration import Calibration, Selection
from ...journal.design import Design
from ...journal.events import AnswerLapsed
from ...journal.units import Unit
from ...projections.folds.state import State
from ...projections.folds.unmetered import Unmetered
from ...projections.formatting import Notice
from ..experiment.cases import Case
from .context import Context

TaskState = Literal["done", "failed", "new"]
"""Failed means that nothing is left but to try again what has failed before."""


class Task(ABC):
    """Work that starts as a whole: a case with all its repeats, or one calibration unit."""

    __slots__ = ("case",)

    case: Case
    strict = False
    """Whether it must fit even if every judge has to be asked twice."""

    @abstractmethod
    def state_in(self, state: State) -> TaskState: ...

    @abstractmethod
    async def do(self, context: Context) -> None:
        """Do what is left of it. Given a `PlanContext`, this is also how it is planned."""


def state_of_units(state: State, units: Sequence[Unit | None]) -> TaskState:
    """From the units that a task needs, with None for each that does not exist."""
    task_state: TaskState = "done"
    for unit in units:
        if unit is None or state.units.is_outdated(unit):
            return "new"
        if unit.retry:
            task_state = "failed"
    return task_state


class Workload(ABC):
    cases: Sequence[Case]
    """Everything to freeze."""
    selected: Sequence[Case]
    """Those that this run covers."""
    design: Design | Calibration
    selection: Selection | None = None
    lapsed: Sequence[AnswerLapsed] = ()
    """The saved answers whose image files have changed."""
    notices: Sequence[Notice] = ()
    unmetered: Sequence[Unmetered] = ()
    """The code whose spending is known, before it runs, to be out of sight."""
    included: Mapping[str, object] = {}
    """The content of other files, to freeze beside the settings."""

    @abstractmethod
    def tasks(self, case: Case) -> Iterator[Task]: ...

    def perhaps_unfinished(self, state: State) -> Sequence[Case]:
        """Those of `selected` whose tasks are worth asking."""
        return self.selected
