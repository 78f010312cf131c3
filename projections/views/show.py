"""One case or one attempt in full."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from msgspec import Struct

from ...journal.design import FrozenArm, FrozenGrader
from ...journal.events import ApprovalFinished, AttemptCompleted, AttemptStarted
from ...journal.money import Usd, sum_if_known, to_usd
from ...journal.units import Grade
from ...journal.usage import Usage
from ..folds.ledger import Entry
from ..folds.state import Read, State
from ..folds.texts import Texts
from ..formatting import timestamp
from ..grades.panel import PairResult, PanelComparison, panel_comparisons, side_of
from ..grades.rubrics import category, rubric_result
from ..grades.table import GradeTable
from .log import readable


class AttemptRow(Struct, frozen=True, kw_only=True):
    attempt: str
    at: str
    run: int
    revision: int
    role: str
    model: str
    arm: str | None
    grader: str | None
    case: str | None
    repeat: int | None
    part: str | None
    outcome: str
    hold_usd: Usd | None
    cost_usd: Usd | None
    usage: Usage | None
    ms: int
    simulated: bool


class AttemptDetail(AttemptRow, frozen=True, kw_only=True):
    request: str
    completion: dict[str, Any] | None


class VoteDetail(Struct, frozen=True):
    part: str
    """An assertion, or the order in which a seat read a pair."""
    judge: str
    verdict: str
    score: float | None
    reason: str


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


class CaseDetail(Struct, frozen=True, kw_only=True):
    case: str
    simulated: bool
    changed: bool
    """The arms differ on it, under some grader or before the panel."""
    failed: bool
    ungraded: bool
    fields: dict[str, Any]
    answers: list[AnswerDetail]
    attempts: list[AttemptRow]


class Details:
    def __init__(self, state: State, read: Read) -> None:
        self._state, self._read = state, read
        self._texts = Texts(state, read)
        self._grid = GradeTable(state, state.revisions.design) if state.revisions.design else None

    def find(self, name: str) -> CaseDetail | AttemptDetail | None:
        """A case, a label or an attempt, by its id."""
        if self._grid and name in self._grid.ids:
            return self._case(self._grid, self._grid.ids.index(name))
        if entry := self._state.ledger.find(name):
            return self._attempt(entry)
        return self._label(name)

    def cases(self) -> Iterator[CaseDetail]:
        if self._grid:
            yield from (self._case(self._grid, case) for case in range(len(self._grid.ids)))

    @cached_property
    def _entries(self) -> dict[str | None, list[Entry]]:
        by_case: defaultdict[str | None, list[Entry]] = defaultdict(list)
        for entry in self._state.ledger.entries.values():
            by_case[entry.purpose.case].append(entry)
        return by_case

    @cached_property
    def _bouts(self) -> dict[tuple[str, int, int], tuple[PanelComparison, PairResult]]:
        return {
            (sitting.arm.name, bout.case, number % len(sitting.grid.repeats)): (sitting, bout)
            for sitting in (panel_comparisons(self._grid) if self._grid else [])
            for number, bout in enumerate(sitting.pairs)
        }

    def _row(self, entry: Entry) -> dict[str, Any]:
        purpose, endpoint = entry.purpose, self._state.ledger.endpoints[entry.endpoint]
        return {
            **{name: getattr(purpose, name) for name in purpose.__struct_fields__},
            **{
                name: getattr(entry, name) for name in ("run", "revision", "outcome", "usage", "ms")
            },
            "attempt": self._state.ledger.attempt_id(entry.attempt),
            "at": timestamp(entry.at),
            "model": endpoint.model,
            "hold_usd": to_usd(entry.hold),
            "cost_usd": to_usd(0 if entry.outcome == "void" else entry.cost),
            "simulated": endpoint.simulated,
        }

    def _attempt(self, entry: Entry) -> AttemptDetail:
        ended = self._texts.event(AttemptCompleted, entry.completed) if entry.completed else None
        return AttemptDetail(
            **self._row(entry),
            request=self._texts.event(AttemptStarted, entry.attempt).request,
            completion=ended and readable(ended, self._state.ledger),
        )

    def _detail(self, name: str, content: str, answers: list[AnswerDetail]) -> CaseDetail:
        attempts = [AttemptRow(**self._row(entry)) for entry in self._entries[name]]
        grades = [(answer.repeat, grade) for answer in answers for grade in answer.grades]
        passed, failed = (
            {(r, g.grader) for r, g in grades if g.passed is result} for result in (True, False)
        )
        pairs = [answer.panel for answer in answers if answer.panel]
        return CaseDetail(
            case=name,
            simulated=any(attempt.simulated for attempt in attempts),
            changed=bool(passed & failed) or any(pair.result in ("win", "loss") for pair in pairs),
            failed=bool(failed),
            ungraded=any(
                each.ungraded for each in (*answers, *pairs, *(grade for _, grade in grades))
            ),
            fields=self._texts.fields(content),
            answers=answers,
            attempts=attempts,
        )

    def _case(self, grid: GradeTable, case: int) -> CaseDetail:
        answers = [
            self._answer(grid, arm, case, r) for r in grid.repeats for arm in grid.design.arms
        ]
        return self._detail(grid.ids[case], grid.design.cases[case], answers)

    def _answer(self, grid: GradeTable, arm: FrozenArm, case: int, repeat: int) -> AnswerDetail:
        if grid.skips(arm, case):
            return AnswerDetail(arm=arm.name, repeat=repeat, skipped=True)
        grades = [self._grade(grid, arm, grader, case, repeat) for grader in grid.design.graders]
        answer = grid.answer(arm, case, repeat)
        if answer is None:
            return AnswerDetail(arm=arm.name, repeat=repeat, ungraded="pending", grades=grades)
        costs = [self._state.ledger.entries[attempt].cost for attempt in answer.attempts]
        approved_at = self._state.saved_calls.approvals.get(answer.step or "")
        seated = self._bouts.get((arm.name, case, repeat))
        return AnswerDetail(
            arm=arm.name,
            repeat=repeat,
            answer=self._texts.answer(answer),
            ungraded=answer.cause,
            detail=self._texts.written(answer).detail if answer.cause else "",
            cost_usd=to_usd(sum_if_known(costs)) if costs else None,
            ms=answer.ms,
            approval=self._texts.event(ApprovalFinished, approved_at) if approved_at else None,
            grades=grades,
            panel=seated and self._pair(*seated),
        )

    def _grade(
        self, grid: GradeTable, arm: FrozenArm, grader: FrozenGrader, case: int, repeat: int
    ) -> GradeDetail:
        cell, answer = grid.cell(arm, grader, case, repeat), grid.answer(arm, case, repeat)
        ruling = answer and self._state.units.ruling(arm.name, grader, answer)
        return GradeDetail(
            grader=grader.name,
            passed=cell.passed,
            score=cell.score,
            ungraded=cell.cause,
            outcome=cell.grade and cell.grade.outcome,
            detail=self._texts.written(cell.grade).detail
            if cell.grade and not cell.grade.votes
            else "",
            ruling=ruling and ruling.reason,
            votes=self._votes(grader, cell.grade) if cell.grade else [],
        )

    def _votes(self, grader: FrozenGrader, grade: Grade) -> list[VoteDetail]:
        assertions = {assertion.id: assertion for assertion in grader.assertions}
        reasons = self._texts.written(grade).reasons if grade.votes else ()
        return [
            VoteDetail(
                vote.assertion,
                grader.judges[vote.judge],
                vote.cause or category(vote, assertions[vote.assertion]),
                vote.score,
                reason,
            )
            for vote, reason in zip(grade.votes, reasons, strict=True)
        ]

    def _pair(self, sitting: PanelComparison, bout: PairResult) -> PairDetail:
        said = (
            zip(bout.pair.readings, self._texts.written(bout.pair).reasons, strict=True)
            if bout.pair
            else ()
        )
        votes = [
            VoteDetail(
                "shown first" if reading.swapped else "shown second",
                sitting.panel.seats[reading.seat].model,
                reading.cause or side_of(reading) or "",
                None,
                reason,
            )
            for reading, reason in said
        ]
        return PairDetail(bout.side, bout.cause, votes)

    def _label(self, name: str) -> CaseDetail | None:
        design = self._state.revisions.calibration
        label = (
            next((label for label in design.labels if label.id == name), None) if design else None
        )
        if design is None or label is None:
            return None
        answers: list[AnswerDetail] = []
        for repeat in range(design.repeats):
            grades: list[GradeDetail] = []
            for candidate in design.candidates:
                for profile, graders in candidate.graders.items():
                    grader = graders[label.rubric]
                    if grade := self._state.units.get(Grade, grader.spec, label.content, repeat):
                        result = rubric_result(grader.assertions, grade.votes)
                        grades.append(
                            GradeDetail(
                                grader=f"{candidate.name} on {profile}",
                                passed=result.passed,
                                score=result.score,
                                ungraded=result.cause,
                                votes=self._votes(grader, grade),
                            )
                        )
            answer = self._texts.fields(label.content)["answer"]
            answers.append(AnswerDetail(arm="label", repeat=repeat, answer=answer, grades=grades))
        return self._detail(name, label.content, answers)
