"""The looks of all the challengers, taken in order as the results come in."""

from collections import deque

from msgspec.structs import replace

from ...journal.design import Design, FrozenArm
from ..folds.past_units import PastUnits
from ..folds.state import State
from ..grades.table import GradeTable
from .case_order import CaseOrder
from .earlier_endings import unit_specs
from .early_stop import Stop, Watch
from .pairing import is_pending


class Watches:
    """A place is a case's position in the `CaseOrder`."""

    def __init__(self, state: State, design: Design, order: CaseOrder) -> None:
        self._table = GradeTable(state, design)
        self._order = order
        self._watches: dict[str, Watch] = {}
        self._looks_left: dict[str, deque[int]] = {}
        self.stops: dict[str, Stop] = {}
        """By arm."""
        for arm in self._table.challengers:
            if not _was_run_in_full(state, design, arm):
                self.start_again(arm.name)

    @property
    def arms(self) -> list[str]:
        """Those that may stop."""
        return list(self._watches)

    @property
    def have_looks_left(self) -> bool:
        return any(self._looks_left.values())

    def start_again(self, arm: str) -> None:
        """For when a result that its looks have read may have changed."""
        watch = Watch(self._table, self._order, self._table.design.arm(arm))
        self._watches[arm] = watch
        self._looks_left[arm] = deque(watch.looks)
        self.stops.pop(arm, None)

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


def _was_run_in_full(state: State, design: Design, arm: FrozenArm) -> bool:
    """Whether the last finished run left all its results, and no stop. The ordinary rule holds."""
    for run in reversed(state.runs.all):
        is_experiment = isinstance(state.revisions.numbered(run.revision).design, Design)
        if not (is_experiment and run.finished and run.end_position):
            continue
        if arm.name in state.stops.of_run(run.number):
            return False
        past = PastUnits(state.units, unit_specs(design, arm))
        past.advance_to(run.end_position)
        return not is_pending(GradeTable(replace(state, units=past.units), design), arm)
    return False
