"""An arm's pass rate, and its difference from another, corrected by labels."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cached_property

from ...formatting import counted
from ...grades.corrected import CorrectedDifference, CorrectedRate
from ...grades.drawn import Obstacle
from ...grades.labelled import LabelledArm
from ...grades.table import Cell, case_rate
from ...stats.correction import DIFFERENCES, FEWEST_LABELLED, RATES, ByCase, Correction, correct
from ..measures import CaseValues
from ..pairing import Pairing


class LabelledRate:
    """One arm. Only if there is no `problem` can anything be corrected."""

    def __init__(self, arm: LabelledArm, clusters: Sequence[Hashable]) -> None:
        self._judged = dict(enumerate(arm.judged))
        self._labelled = arm.labelled
        self._clusters = clusters
        self._labels = CaseValues(_values(arm.labelled, case_rate), clusters)
        self.problem = arm.problem or _why_too_few(self._labels.by_case)

    @cached_property
    def graded(self) -> Correction:
        return self._corrected(case_rate)

    @cached_property
    def worst(self) -> Correction:
        """With every ungraded answer failing."""
        return self._corrected(lambda cells: _rate_with_ungraded(cells, passing=False))

    @cached_property
    def best(self) -> Correction:
        return self._corrected(lambda cells: _rate_with_ungraded(cells, passing=True))

    def figure(self, alpha: float) -> CorrectedRate | None:
        if self.problem:
            return None
        return CorrectedRate(
            pass_rate=self.graded.estimate,
            interval=self.graded.interval(alpha),
            confidence=1 - alpha,
            labels=len(self._labels.values),
            labels_alone=self._labels.interval(True, alpha) or RATES,
        )

    def _corrected(self, value_of: Callable[[list[Cell]], float | None]) -> Correction:
        labelled = _values(self._labelled, value_of)
        return correct(labelled, _values(self._judged, value_of), RATES, self._clusters)


def _values(
    rows: Mapping[int, list[Cell]], value_of: Callable[[list[Cell]], float | None]
) -> ByCase:
    values: dict[int, float] = {}
    for case, cells in rows.items():
        value = value_of(cells)
        if value is not None:
            values[case] = value
    return values


def _rate_with_ungraded(cells: list[Cell], passing: bool) -> float | None:
    if cells[0].skipped:
        return None
    results = [passing if cell.passed is None else cell.passed for cell in cells]
    return sum(results) / len(results)


class LabelledDifference:
    """One arm minus another. Only if there is no `problem` can anything be corrected."""

    def __init__(
        self,
        ours: LabelledArm,
        theirs: LabelledArm,
        clusters: Sequence[Hashable],
        shared: Mapping[int, int] | None = None,
    ) -> None:
        """`shared` leads from our cases' numbers to theirs, if they are another experiment's.

        The cases that two uniform draws have in common are a uniform draw too.
        """
        if shared is None:
            shared = {case: case for case in range(len(ours.judged))}
        judged: list[tuple[int, list[Cell], list[Cell]]] = []
        labelled: list[tuple[int, list[Cell], list[Cell]]] = []
        for case, other in shared.items():
            judged.append((case, ours.judged[case], theirs.judged[other]))
            if case in ours.labelled and other in theirs.labelled:
                labelled.append((case, ours.labelled[case], theirs.labelled[other]))
        self.judged = Pairing.of_rows(judged, clusters)
        self._labelled = Pairing.of_rows(labelled, clusters)
        self._clusters = clusters
        self.problem = ours.problem or theirs.problem or _why_too_few(self._labelled.differences)

    @cached_property
    def graded(self) -> Correction:
        return self._corrected(self._labelled.differences, self.judged.differences)

    @cached_property
    def strict(self) -> Correction:
        """With every ungraded answer, on either side, counted as failed."""
        return self._corrected(self._labelled.strict_differences, self.judged.strict_differences)

    @cached_property
    def worst(self) -> Correction:
        """The same, but with the other arm's counted as passed."""
        return self._corrected(self._labelled.worst_differences(), self.judged.worst_differences())

    def figure(self, alpha: float) -> CorrectedDifference | None:
        if self.problem:
            return None
        return CorrectedDifference(
            difference=self.graded.estimate,
            interval=self.graded.interval(alpha),
            confidence=1 - alpha,
            labels=len(self._labelled.differences),
            labels_alone=self._labelled.interval(alpha) or DIFFERENCES,
        )

    def _corrected(self, labelled: ByCase, judged: ByCase) -> Correction:
        return correct(labelled, judged, DIFFERENCES, self._clusters)


def _why_too_few(labelled: ByCase) -> Obstacle | None:
    if len(labelled) >= FEWEST_LABELLED:
        return None
    cases = counted(len(labelled), "labelled case")
    return Obstacle(
        f"skipped and missing answers leave {cases}, and it takes {FEWEST_LABELLED}",
        "Draw again with `evalledger label --by-case`, the same --seed and a larger --size",
    )
