"""Whether more cases have been labelled since labels first left a question inconclusive.

Labelling more until it settles finds differences that are not there, as adding cases does, and so
does drawing afresh. The cure is that of `stats/looks.py`, with labelled cases as the units.
"""

from collections.abc import Callable, Sequence

from ....journal.design import Design, FrozenArm
from ....journal.events import CasesDrawn
from ...grades.labelled import Labelled
from ...grades.table import GradeTable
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
            if then is None or then.draw is None or then.draw is now.draw:
                continue
            # Another grader asks another question. An edit to this one leaves the labels' question.
            if then.grader.name == then.draw.grader == now.grader.name:
                self._endings.append((run.number, then))

    def widening(
        self, arms: Sequence[FrozenArm], was_unsettled: Callable[[Labelled], bool]
    ) -> Widening | None:
        """`was_unsettled` is asked only of endings that had all of `arms`, unedited."""
        if self._now.draw is None:
            return None
        specs = {arm.plain_spec for arm in arms}
        labelled = self._ids(self._now.draw)
        first: tuple[int, int] | None = None
        for run, then in self._endings:
            assert then.draw is not None
            if not specs <= {arm.plain_spec for arm in then.table.design.arms}:
                continue
            if first is None and was_unsettled(then):
                first = run, len(then.draw.cases)
            if first:
                labelled.update(self._ids(then.draw))
        if first is None or len(labelled) <= first[1]:
            return None
        return Widening(*first, len(labelled))

    def _ids(self, draw: CasesDrawn) -> set[str]:
        """A case is still the same one after an edit, such as a new column."""
        filed = self._now.table.state.revisions.cases
        return {filed[content].id for content in draw.cases}
