"""What `verify` checks of an early stop."""

from collections.abc import Iterator

from ....journal.design import Design
from ....journal.events import StoppedEarly
from ....projections.comparison.stopping.case_order import CaseOrder
from ....projections.comparison.stopping.early_stop import Watch
from ....projections.folds.state import State
from ....projections.grades.table import GradeTable


def stop_problems(state: State, event: StoppedEarly) -> Iterator[str]:
    design = state.revisions.numbered(state.ledger.revision).design
    if not isinstance(design, Design) or not (design.decide and design.decide.stop_early):
        yield "its run was not one that may stop early"
        return
    table = GradeTable(state, design)
    challengers = {arm.name: arm for arm in table.challengers}
    stop = Watch(table, CaseOrder(design, table.ids), challengers[event.arm]).first_stop()
    if stop is None or stop.event != event:
        yield "the early stop does not follow from the results before it"
