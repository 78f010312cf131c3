"""What the planner and the runner need of an experiment or a calibration."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from ..journal.revision import Calibration, Design, Selection
from ..projections.notices import Notice
from .cases import Case
from .desk import Books, Desk
from .endpoints.catalog import Catalog
from .paying.owed import Owed

Standing = Literal["done", "failed", "new"]
"""Failed means that nothing is left but to try again what has failed before."""


class Task(ABC):
    """Work that is admitted as a whole: a case with all its repeats, or one calibration unit."""

    case: Case
    strict = False
    """Whether it must fit even if every judge has to be asked twice."""

    @abstractmethod
    def standing(self, books: Books) -> Standing: ...

    @abstractmethod
    def owed(self, books: Books) -> list[Owed]: ...

    @abstractmethod
    async def do(self, desk: Desk) -> None: ...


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

    def unfinished(self, books: Books) -> list[Task]:
        """Failures come last, so that cases which always fail cannot pause each run before it gets on."""
        standings = [(task, task.standing(books)) for case in self.selected for task in self.tasks(case)]
        return [task for wanted in ("new", "failed") for task, standing in standings if standing == wanted]
