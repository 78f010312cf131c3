"""One case beside the same case in other results: another experiment's, or earlier ones."""

from collections.abc import Iterator, Mapping
from typing import Any, Literal

from msgspec import Struct

from ...comparison.earlier.earlier_results import changed_graders
from ...comparison.measures import measure_of
from ...comparison.other_experiment import counterparts, has_other_images, shared_cases
from ...comparison.paired_case import pair_cells
from ...comparison.stopping.stopped_table import stopped_table
from ...folds.state import Read, State
from ...folds.texts import Texts
from ...grades.table import GradeTable
from .answer_detail import AnswerDetail, ArmAnswers


class CaseChange(Struct, frozen=True):
    arm: str
    grader: str
    change: Literal["regressed", "improved"]
    grader_changed: bool
    uneven: bool
    """It moved only through repeats that one side has no result for."""


class CaseAgainst(Struct, frozen=True, kw_only=True):
    other: str
    counterparts: dict[str, str]
    """For each arm, the other's arm that it is compared with."""
    answers: list[AnswerDetail]
    """Those of the counterparts."""
    changes: list[CaseChange]
    edited: bool
    """Its fields or its images differ, so a change may not be the arm's doing."""
    fields: dict[str, Any] | None
    """The other's, if they differ."""

    @property
    def regressed(self) -> bool:
        return any(each.change == "regressed" for each in self.changes)

    @property
    def improved(self) -> bool:
        return any(each.change == "improved" for each in self.changes)


class CasesAgainst:
    def __init__(
        self,
        state: State,
        other: State,
        read_other: Read,
        other_name: str,
        renamed: Mapping[str, str],
    ) -> None:
        """Both states must hold an experiment."""
        self._ours = _table_of(state)
        self._theirs = _table_of(other)
        self._name = other_name
        self._texts = Texts(other, read_other)
        self._answers = ArmAnswers(self._theirs, self._texts)
        shared = shared_cases(self._ours, self._theirs)
        self._numbers = {self._ours.ids[case]: (case, theirs) for case, theirs in shared.items()}
        self._arms = counterparts(self._ours, self._theirs, renamed)
        self._counterparts = {name: arm.name for name, arm in self._arms.items()}
        self._changed_graders = changed_graders(self._ours.design, self._theirs.design)

    def of_case(self, case_id: str) -> CaseAgainst | None:
        """None if it is not shared."""
        if case_id not in self._numbers:
            return None
        case, other_case = self._numbers[case_id]
        content = self._theirs.design.cases[other_case]
        has_other_fields = content != self._ours.design.cases[case]
        answers = self._answers.of_case(other_case)
        images_differ = has_other_images(self._ours, self._theirs, self._arms, case, other_case)
        return CaseAgainst(
            other=self._name,
            counterparts=self._counterparts,
            answers=[each for each in answers if each.arm in self._counterparts.values()],
            changes=list(self._changes(case, other_case)),
            edited=has_other_fields or images_differ,
            fields=self._texts.fields(content) if has_other_fields else None,
        )

    def _changes(self, case: int, other_case: int) -> Iterator[CaseChange]:
        other_graders = {grader.name: grader for grader in self._theirs.design.graders}
        for grader in self._ours.design.graders:
            if grader.name not in other_graders:
                continue
            measure = measure_of(self._ours.design, grader.name)
            for arm in self._ours.design.arms:
                other_arm = self._arms[arm.name]
                ours = self._ours.row(arm, grader, case)
                theirs = self._theirs.row(other_arm, other_graders[grader.name], other_case)
                if ours[0].skipped or theirs[0].skipped:
                    continue
                paired = pair_cells(ours, theirs, measure)
                if paired.difference:
                    change = "improved" if paired.difference > 0 else "regressed"
                    is_changed = grader in self._changed_graders
                    yield CaseChange(arm.name, grader.name, change, is_changed, paired.uneven)


def _table_of(state: State) -> GradeTable:
    design = state.revisions.design
    assert design is not None
    return stopped_table(state, design).table
