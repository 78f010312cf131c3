"""Finds a case, a label or an attempt by its id, and gives it in full."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from msgspec import Struct

from ...comparison.stopping.stopped_table import stopped_table
from ...folds.ledger import Entry
from ...folds.state import Read, State
from ...folds.texts import Texts
from .answer_detail import AnswerDetail, ArmAnswers, GradeDetail, VoteDetail, label_answers
from .attempt_detail import AttemptDetail, AttemptRow, attempt_detail, attempt_row

__all__ = [
    "AnswerDetail",
    "AttemptDetail",
    "AttemptRow",
    "CaseDetail",
    "Details",
    "GradeDetail",
    "VoteDetail",
]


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
        self._state = state
        self._texts = Texts(state, read)
        self._case_ids: list[str] = []
        self._contents: Sequence[str] = ()
        self._answers: ArmAnswers | None = None
        if design := state.revisions.design:
            table = stopped_table(state, design).table
            self._case_ids = table.ids
            self._contents = design.cases
            self._answers = ArmAnswers(table, self._texts)

    def find(self, name: str) -> CaseDetail | AttemptDetail | None:
        """A case, an attempt or a label, by its id."""
        if name in self._case_ids:
            return self._case(self._case_ids.index(name))
        if entry := self._state.ledger.find(name):
            return attempt_detail(self._state.ledger, self._texts, entry)
        return self._label(name)

    def cases(self) -> Iterator[CaseDetail]:
        """Each is read only when it is asked for, so that a large file is never all in memory."""
        return map(self._case, range(len(self._case_ids)))

    def field_names(self) -> list[str]:
        """Of all the cases, in the order that they first appear."""
        names: dict[str, None] = {}
        for content in self._contents:
            names |= dict.fromkeys(self._texts.fields(content))
        return list(names)

    def _case(self, case: int) -> CaseDetail:
        assert self._answers is not None
        return self._detail(self._case_ids[case], self._contents[case], self._answers.of_case(case))

    def _label(self, name: str) -> CaseDetail | None:
        design = self._state.revisions.calibration
        if design is None:
            return None
        for label in design.labels:
            if label.id == name:
                answers = label_answers(self._state, self._texts, design, label)
                return self._detail(name, label.content, answers)
        return None

    @cached_property
    def _entries_by_case(self) -> defaultdict[str | None, list[Entry]]:
        by_case: defaultdict[str | None, list[Entry]] = defaultdict(list)
        for entry in self._state.ledger.entries.values():
            by_case[entry.purpose.case].append(entry)
        return by_case

    def _detail(self, name: str, content: str, answers: list[AnswerDetail]) -> CaseDetail:
        attempts = [attempt_row(self._state.ledger, entry) for entry in self._entries_by_case[name]]
        failed = _grades_with(answers, passed=False)
        graders_tell_apart = bool(failed & _grades_with(answers, passed=True))
        return CaseDetail(
            case=name,
            simulated=any(attempt.simulated for attempt in attempts),
            changed=graders_tell_apart or any(map(_won_or_lost, answers)),
            failed=bool(failed),
            ungraded=any(map(_lacks_a_result, answers)),
            fields=self._texts.fields(content),
            answers=answers,
            attempts=attempts,
        )


def _grades_with(answers: Sequence[AnswerDetail], *, passed: bool) -> set[tuple[int, str]]:
    """The repeats and graders on which some arm had this result."""
    found: set[tuple[int, str]] = set()
    for answer in answers:
        for grade in answer.grades:
            if grade.passed is passed:
                found.add((answer.repeat, grade.grader))
    return found


def _won_or_lost(answer: AnswerDetail) -> bool:
    return answer.panel is not None and answer.panel.result in ("win", "loss")


def _lacks_a_result(answer: AnswerDetail) -> bool:
    if answer.ungraded or (answer.panel and answer.panel.ungraded):
        return True
    return any(grade.ungraded for grade in answer.grades)
