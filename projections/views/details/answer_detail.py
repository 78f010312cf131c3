"""One answer in full, with its grades and the votes and reasons behind them."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from ....journal.calibration import Calibration, FrozenLabel
from ....journal.design import FrozenArm, FrozenGrader
from ....journal.events import ApprovalFinished
from ....journal.money import Usd, sum_if_known, to_usd
from ....journal.units import Answer, Grade, Pair
from ...folds.state import State
from ...folds.texts import Texts
from ...grades.panel import PairResult, panel_comparisons, side_of
from ...grades.rubrics import category, rubric_result
from ...grades.table import GradeTable
from .grade_parts import CheckDetail, VoteDetail, first_fault, own_checks
from .tool_runs import ToolRunDetail, tool_run_details


class GradeDetail(Struct, frozen=True, kw_only=True):
    grader: str
    passed: bool | None
    score: float | None
    ungraded: str | None
    outcome: str | None = None
    detail: str = ""
    ruling: str | None = None
    """The reason that a person gave for a recheck."""
    votes: list[VoteDetail] = []
    threshold: float | None = None
    checks: list[CheckDetail] = []
    skipped: bool = False
    negated: bool = False
    """Its score and its threshold are each 1 less what was measured and what was given."""


class PairDetail(Struct, frozen=True):
    result: str | None
    ungraded: str | None
    votes: list[VoteDetail]


class AnswerDetail(Struct, frozen=True, kw_only=True):
    arm: str
    repeat: int
    skipped: bool = False
    answer: Any = None
    ungraded: str | None = None
    detail: str = ""
    cost_usd: Usd | None = None
    ms: int | None = None
    approval: ApprovalFinished | None = None
    grades: list[GradeDetail] = []
    panel: PairDetail | None = None
    tools: list[ToolRunDetail] = []
    ends_in_calls: bool = False
    batched: bool = False
    """It used a batched call, so it has no time."""


class ArmAnswers:
    """The answers that an experiment's arms gave. A case is known by its number."""

    def __init__(self, table: GradeTable, texts: Texts) -> None:
        self._table = table
        self._state = table.state
        self._texts = texts

    def of_case(self, case: int) -> list[AnswerDetail]:
        answers: list[AnswerDetail] = []
        for repeat in self._table.repeats:
            for arm in self._table.design.arms:
                answers.append(self._answer(arm, case, repeat))
        return answers

    def _answer(self, arm: FrozenArm, case: int, repeat: int) -> AnswerDetail:
        table = self._table
        if table.is_after_stop(arm.name, case):
            return self._after_stop(arm, case, repeat)
        if table.skips(arm, case):
            return AnswerDetail(arm=arm.name, repeat=repeat, skipped=True)
        grades = [self._grade(arm, grader, case, repeat) for grader in table.design.graders]
        answer = table.answer(arm, case, repeat)
        if answer is None:
            return AnswerDetail(arm=arm.name, repeat=repeat, ungraded="pending", grades=grades)
        return AnswerDetail(
            arm=arm.name,
            repeat=repeat,
            answer=self._texts.answer(answer),
            ungraded=answer.cause,
            detail=self._texts.written(answer).detail if answer.cause else "",
            cost_usd=self._cost(answer),
            ms=answer.ms,
            approval=self._approval(answer),
            grades=grades,
            panel=self._pair(arm, case, repeat),
            tools=tool_run_details(self._state, self._texts, answer),
            ends_in_calls=answer.ends_in_calls,
            batched=self._state.ledger.any_batched(answer.attempts),
        )

    def _after_stop(self, arm: FrozenArm, case: int, repeat: int) -> AnswerDetail:
        """It counts for nothing, but one that was bought can still be read."""
        detail = AnswerDetail(
            arm=arm.name, repeat=repeat, skipped=True, detail="after the early stop"
        )
        answer = self._table.answer(arm, case, repeat)
        if answer is None or answer.cause:
            return detail
        return replace(
            detail, answer=self._texts.answer(answer), cost_usd=self._cost(answer), ms=answer.ms
        )

    def _cost(self, answer: Answer) -> Usd | None:
        if not answer.attempts:
            return None
        entries = self._state.ledger.entries
        return to_usd(sum_if_known([entries[attempt].cost for attempt in answer.attempts]))

    def _approval(self, answer: Answer) -> ApprovalFinished | None:
        if answer.step is None:
            return None
        position = self._state.saved_calls.approvals.get(answer.step)
        return self._texts.event(ApprovalFinished, position) if position else None

    def _grade(self, arm: FrozenArm, grader: FrozenGrader, case: int, repeat: int) -> GradeDetail:
        cell = self._table.cell(arm, grader, case, repeat)
        answer = self._table.answer(arm, case, repeat)
        grade = cell.grade
        ruling = self._state.units.ruling(arm.name, grader, answer, grade) if answer else None
        # A rubric's reasons go with its votes, and a check has one reason of its own.
        votes: list[VoteDetail] = []
        detail = ""
        checks: list[CheckDetail] = []
        if grade and grade.checks:
            checks = list(own_checks(self._texts, grader, grade))
            detail = first_fault(checks)
        elif grade and grade.votes:
            votes = _judges_votes(self._texts, grader, grade)
        elif grade:
            detail = self._texts.written(grade).detail
        return GradeDetail(
            grader=grader.name,
            passed=cell.passed,
            score=cell.score,
            ungraded=cell.cause,
            outcome=grade.outcome if grade else None,
            detail=detail,
            ruling=ruling.reason if ruling else None,
            votes=votes,
            threshold=grader.threshold,
            checks=checks,
            skipped=cell.skipped,
            negated=grader.negated,
        )

    @cached_property
    def _pairs(self) -> dict[tuple[str, int], list[PairResult]]:
        """By arm and case, the result of each repeat."""
        pairs: dict[tuple[str, int], list[PairResult]] = {}
        for comparison in panel_comparisons(self._table):
            for result in comparison.pairs:
                pairs.setdefault((comparison.arm.name, result.case), []).append(result)
        return pairs

    def _pair(self, arm: FrozenArm, case: int, repeat: int) -> PairDetail | None:
        repeats = self._pairs.get((arm.name, case))
        if repeats is None:
            return None
        result = repeats[repeat]
        votes = self._seats_votes(result.pair) if result.pair else []
        return PairDetail(result=result.side, ungraded=result.cause, votes=votes)

    def _seats_votes(self, pair: Pair) -> list[VoteDetail]:
        panel = self._table.design.panel
        assert panel is not None
        votes: list[VoteDetail] = []
        for reading, reason in zip(pair.readings, self._texts.written(pair).reasons, strict=True):
            vote = VoteDetail(
                part="shown first" if reading.swapped else "shown second",
                judge=panel.seats[reading.seat].model,
                verdict=reading.cause or side_of(reading) or "",
                score=None,
                reason=reason,
            )
            votes.append(vote)
        return votes


def label_answers(
    state: State, texts: Texts, design: Calibration, label: FrozenLabel
) -> list[AnswerDetail]:
    """A label's one answer, once for each repeat, with each candidate's grade on each profile."""
    answer = texts.fields(label.content)["answer"]
    answers: list[AnswerDetail] = []
    for repeat in range(design.repeats):
        grades: list[GradeDetail] = []
        for name, grader in _graders_of(design, label):
            if grade := state.units.get(Grade, grader.spec, label.content, repeat):
                grades.append(_label_grade(texts, name, grader, grade))
        answers.append(AnswerDetail(arm="label", repeat=repeat, answer=answer, grades=grades))
    return answers


def _graders_of(design: Calibration, label: FrozenLabel) -> Iterator[tuple[str, FrozenGrader]]:
    """Each with the name that it is shown under."""
    for candidate in design.candidates:
        for profile, graders in candidate.graders.items():
            yield f"{candidate.name} on {profile}", graders[label.rubric]


def _label_grade(texts: Texts, name: str, grader: FrozenGrader, grade: Grade) -> GradeDetail:
    result = rubric_result(grader.assertions, grade.votes)
    return GradeDetail(
        grader=name,
        passed=result.passed,
        score=result.score,
        ungraded=result.cause,
        votes=_judges_votes(texts, grader, grade),
    )


def _judges_votes(texts: Texts, grader: FrozenGrader, grade: Grade) -> list[VoteDetail]:
    assertions = {assertion.id: assertion for assertion in grader.assertions}
    return [
        VoteDetail(
            part=vote.assertion,
            judge=grader.judges[vote.judge],
            verdict=vote.cause or category(vote, assertions[vote.assertion]),
            score=vote.score,
            reason=reason,
        )
        for vote, reason in zip(grade.votes, texts.written(grade).reasons, strict=True)
    ]
