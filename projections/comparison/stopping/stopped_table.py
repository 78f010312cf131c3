"""The results that count, where the last run stopped early.

What an arm has after its stop is left out, as if skipped, since how much of it there is depends on
the concurrency. The baseline keeps the cases that any challenger needs.
"""

from collections.abc import Mapping

from msgspec import Struct

from ....journal.design import Design
from ...folds.state import State
from ...grades.table import Cut, GradeTable
from .case_order import CaseOrder
from .early_stop import Stop, Watch


class StoppedTable(Struct, frozen=True):
    table: GradeTable
    stops: dict[str, Stop] = {}
    """By arm, in the design's order."""
    undone: list[str] = []
    """The arms whose stop no longer follows from their results, which a recheck has changed."""

    @property
    def why_unfinished(self) -> str | None:
        if not self.undone:
            return None
        arms = ", ".join(f'"{arm}"' for arm in self.undone)
        return f"a recheck has undone the early stop of {arms}; run it again to go on"


def stopped_table(state: State, design: Design) -> StoppedTable:
    """`design` is the one that was last run."""
    whole = GradeTable(state, design)
    journaled = state.stops.of_revision(state.revisions.design_revision)
    if not journaled:
        return StoppedTable(whole)
    order = CaseOrder(design, whole.ids)
    stops: dict[str, Stop] = {}
    undone: list[str] = []
    for arm in whole.challengers:
        if arm.name not in journaled:
            continue
        if stop := Watch(whole, order, arm).look_at(journaled[arm.name].units):
            stops[arm.name] = stop
        else:
            undone.append(arm.name)
    return StoppedTable(GradeTable(state, design, _cuts(whole, order, stops)), stops, undone)


def _cuts(table: GradeTable, order: CaseOrder, stops: Mapping[str, Stop]) -> dict[str, Cut]:
    by_arm = dict(stops)
    if len(stops) == len(table.challengers):
        by_arm[table.design.baseline] = max(stops.values(), key=lambda stop: stop.end)
    cuts: dict[str, Cut] = {}
    for arm, stop in by_arm.items():
        left_out = frozenset(table.ids[case] for case in order.cases[stop.end :])
        cuts[arm] = Cut(left_out, stop.share, stop.event.cases)
    return cuts
