"""What a case can be found by: its slices, and what became of each arm under each grader.

Better, worse, regressed and improved are read from the report's comparisons, so that a filter
finds the very cases that the report counts.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from msgspec import Struct

from ..comparison.comparison_row import Comparison
from ..comparison.slices import slicings
from ..folds.state import Read, State
from ..folds.texts import Texts
from ..grades.agreement import PANEL
from ..grades.table import GradeTable
from .details.answer_detail import AnswerDetail
from .details.program_calls import ProgramCalls
from .details.show import CaseDetail
from .report_fields import Report

_Key = tuple[str, str, str | None]
"""A case, an arm and a grader."""
_CasesByWord = dict[str, list[str]]


class Mark(Struct, frozen=True):
    """One arm under one grader on one case. Repeats can give it several results and causes."""

    arm: str
    grader: str | None
    """None if the experiment has no graders."""
    result: tuple[str, ...]
    """passed, failed, ungraded or skipped; or before the panel, a side."""
    cause: tuple[str, ...]
    versus: tuple[str, ...]
    """Beside the baseline: better or worse, and different if it is either or any repeat differs."""
    since: tuple[str, ...]
    """Beside other results: improved or regressed, and lost_a_grade or gained_a_grade.

    Both this and `versus` add uneven_repeats to a change that only those made.
    """


class _Outcome(Struct, frozen=True, gc=False):
    result: str | None
    cause: str | None = None


class CaseIndex:
    def __init__(self, state: State, read: Read, report: Report) -> None:
        self._state = state
        self._texts = Texts(state, read)
        self._versus = _changes(report.comparisons, _against_the_baseline)
        against = report.against.comparisons if report.against else []
        self._since = _changes(against, _against_other_results)
        self.graders = list(dict.fromkeys(score.grader for score in report.scores))
        self.baseline: str | None = None
        self.columns: dict[str, list[str | None]] = {}
        """For each column that the report slices by, the values of its slices."""
        self._slices: defaultdict[str, dict[str, list[str | None]]] = defaultdict(dict)
        if design := state.revisions.design:
            self.baseline = design.baseline
            columns = dict.fromkeys(row.column for row in report.slices)
            self._add_slices(GradeTable(state, design), list(columns))

    def _add_slices(self, table: GradeTable, columns: Sequence[str]) -> None:
        for sliced in slicings(table, self._texts, columns):
            self.columns[sliced.column] = list(sliced.members)
            for value, cases in sliced.members.items():
                for case in cases:
                    self._slices[table.ids[case]].setdefault(sliced.column, []).append(value)

    def slices(self, case: str) -> dict[str, list[str | None]]:
        return self._slices.get(case, {})

    def marks(self, case: CaseDetail) -> Iterator[Mark]:
        outcomes: defaultdict[tuple[str, str | None], list[_Outcome]] = defaultdict(list)
        for answer in case.answers:
            for grader, outcome in self._outcomes(answer):
                outcomes[answer.arm, grader].append(outcome)
        for (arm, grader), repeats in outcomes.items():
            key = case.case, arm, grader
            versus = self._versus.get(key, ())
            if versus or _differ(repeats, outcomes.get((self.baseline or "", grader), [])):
                versus = (*versus, "different")
            yield Mark(
                arm=arm,
                grader=grader,
                result=_distinct(each.result for each in repeats),
                cause=_distinct(each.cause for each in repeats),
                versus=versus,
                since=self._since.get(key, ()),
            )

    def _outcomes(self, answer: AnswerDetail) -> Iterator[tuple[str | None, _Outcome]]:
        if answer.skipped:
            for grader in self.graders or [None]:
                yield grader, _Outcome("skipped")
        elif not self.graders:
            yield None, _Outcome("ungraded" if answer.ungraded else None, answer.ungraded)
        for grade in answer.grades:
            if grade.skipped:
                yield grade.grader, _Outcome("skipped")
            elif grade.ungraded:
                yield grade.grader, _Outcome("ungraded", grade.ungraded)
            else:
                yield grade.grader, _Outcome("passed" if grade.passed else "failed")
        if answer.panel:
            yield PANEL, _Outcome(answer.panel.result or "ungraded", answer.panel.ungraded)

    def label_fields(self) -> dict[str, dict[str, Any]]:
        """By id, each of a calibration's labels, with its answer among its fields."""
        design = self._state.revisions.calibration
        labels = design.labels if design else ()
        return {label.id: self._texts.fields(label.content) for label in labels}

    def runs_with_calls(self) -> list[int]:
        """Those in which a metered program bought any."""
        return ProgramCalls(self._state).runs()


def _against_the_baseline(row: Comparison) -> _CasesByWord:
    return {"better": row.improved, "worse": row.regressed, "uneven_repeats": row.uneven}


def _against_other_results(row: Comparison) -> _CasesByWord:
    return {
        "improved": row.improved,
        "regressed": row.regressed,
        "uneven_repeats": row.uneven,
        "lost_a_grade": row.lost_a_grade,
        "gained_a_grade": row.gained_a_grade,
    }


def _changes(
    rows: Iterable[Comparison], words_of: Callable[[Comparison], _CasesByWord]
) -> dict[_Key, tuple[str, ...]]:
    changes: dict[_Key, tuple[str, ...]] = {}
    for row in rows:
        for word, cases in words_of(row).items():
            for case in cases:
                key = case, row.arm, row.grader
                changes[key] = (*changes.get(key, ()), word)
    return changes


def _differ(ours: Sequence[_Outcome], baseline: Sequence[_Outcome]) -> bool:
    """The baseline has no outcomes before the panel, whose sides are already against it."""
    if any(each.result in ("win", "loss") for each in ours):
        return True
    pairs = zip(ours, baseline, strict=False)
    return any({one.result, other.result} == {"passed", "failed"} for one, other in pairs)


def _distinct(words: Iterable[str | None]) -> tuple[str, ...]:
    return tuple(sorted(set(filter(None, words))))
