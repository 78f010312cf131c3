"""Whether more cases have been labelled since labels first left a question inconclusive.

Labelling more until it settles finds differences that are not there, as adding cases does, and so
does drawing afresh. The cure is that of `stats/looks.py`, with labelled cases as the units.
"""

from collections.abc import Callable, Sequence

from ...journal.design import Design, FrozenArm
from ..grades.labelled import Labelled
from ..grades.table import GradeTable
from .endings import Widening


class EarlierLabels:
    def __init__(self, now: Labelled) -> None:
        self._now = now
        self._endings: list[tuple[int, Labelled]] = []
        """Each finished run that was the first of its revision to decide by another draw."""
        state = now.table.state
        seen: set[int] = set()
        for run in state.runs.all:
            design = state.revisions.numbered(run.revision).design
            if not run.finished or run.revision in seen or not isinstance(design, Design):
                continue
            seen.add(run.revision)
            then = Labelled.of(GradeTable(state, design))
            if then and then.draw and then.draw is not now.draw:
                self._endings.append((run.number, then))

    def widening(
        self, arms: Sequence[FrozenArm], was_unsettled: Callable[[Labelled], bool]
    ) -> Widening | None:
        """`was_unsettled` is asked only of endings that had all of `arms`, unedited."""
        if self._now.draw is None:
            return None
        specs = {arm.spec for arm in arms}
        labelled = set(self._now.draw.cases)
        first: tuple[int, int] | None = None
        for run, then in self._endings:
            assert then.draw is not None
            if not specs <= {arm.spec for arm in then.table.design.arms}:
                continue
            if first is None and was_unsettled(then):
                first = run, len(then.draw.cases)
            if first:
                labelled.update(then.draw.cases)
        if first is None or len(labelled) <= first[1]:
            return None
        return Widening(*first, len(labelled))
