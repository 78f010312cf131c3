"""The looks of all the challengers, taken in order as the results come in."""

from collections import deque

from ....journal.design import Design
from ...folds.state import State
from ...grades.table import GradeTable
from .case_order import CaseOrder
from .early_stop import Stop, Watch
from .nearly_bought import is_to_finish


class Watches:
    """A place is a case's position in the `CaseOrder`."""

    def __init__(self, state: State, design: Design, order: CaseOrder, stretch_began: int) -> None:
        table = GradeTable(state, design)
        self._order = order
        self._watches: dict[str, Watch] = {}
        self._looks_left: dict[str, deque[int]] = {}
        self.stops: dict[str, Stop] = {}
        """By arm."""
        for arm in table.challengers:
            if not is_to_finish(state, design, arm, stretch_began):
                watch = Watch(table, order, arm)
                self._watches[arm.name] = watch
                self._looks_left[arm.name] = deque(watch.looks)

    @property
    def arms(self) -> list[str]:
        """Those that may stop."""
        return list(self._watches)

    @property
    def have_looks_left(self) -> bool:
        return any(self._looks_left.values())

    def take_looks(self, ended: int) -> None:
        """Every one that is due, now that the cases before this place have ended."""
        for arm, looks in self._looks_left.items():
            watch = self._watches[arm]
            while looks and watch.end_of(looks[0]) <= ended:
                if stop := watch.look_at(looks.popleft()):
                    self.stops[arm] = stop
                    looks.clear()

    def worth_starting(self, ahead: int) -> int:
        """The place that work may go up to before another look has been taken.

        That is `ahead` places past the next look, so that one slow case does not idle the rest. It
        is never past the look after it.
        """
        limit = len(self._order.cases)
        for arm, looks in self._looks_left.items():
            watch = self._watches[arm]
            if looks:
                limit = min(limit, watch.end_of(looks[0]) + ahead)
            if len(looks) > 1:
                limit = min(limit, watch.end_of(looks[1]))
        return limit
