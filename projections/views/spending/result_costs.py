"""What the results that are shown cost, with each attempt counted under one of them at most.

An attempt belongs to the first result that used its reply, or the reply of another attempt at the
same call, whenever that was bought. One that nothing used, such as a failure, belongs to the result
that it was made for, unless an edit has since changed that result's case, arm or grader. Whatever
is left is in `spend` alone: replaced work, calibration, and a metered program's own calls.
"""

from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import NamedTuple

from ....journal.design import Design
from ....journal.events import Purpose
from ....journal.units import Unit
from ...folds.ledger import Entry
from ...folds.units import attempts_of
from ...grades.agreement import PANEL
from ...grades.panel import panel_comparisons
from ...grades.table import GradeTable
from .spend import Totals, total


class AnswerKey(NamedTuple):
    case: str
    repeat: int
    arm: str


class Payee(NamedTuple):
    answer: AnswerKey
    grader: str | None
    """None for the answer itself."""


def results_spend(table: GradeTable) -> Totals:
    state = table.state
    entries = state.ledger.entries.values()
    # Every attempt of the revision that is shown belongs to some result, unless that has lapsed.
    revision = state.revisions.design_revision
    if state.units.lapses or any(entry.revision != revision for entry in entries):
        entries = [entry for entry, _ in payees(table)]
    return total(state.ledger, entries, state.own_code.names())


def payees(table: GradeTable) -> Iterator[tuple[Entry, Payee]]:
    entries = table.state.ledger.entries
    by_call: dict[str, Payee] = {}
    for unit, payee in _units(table):
        for attempt in attempts_of(unit):
            by_call.setdefault(entries[attempt].call, payee)
    intended = _Intended(table)
    for entry in entries.values():
        if payee := by_call.get(entry.call) or intended.payee(entry):
            yield entry, payee


def _units(table: GradeTable) -> Iterator[tuple[Unit, Payee]]:
    design = table.design
    for case, repeat, arm in product(table.cases, table.repeats, design.arms):
        answer = table.answer(arm, case, repeat)
        if answer is None or table.skips(arm, case):
            continue
        key = AnswerKey(table.ids[case], repeat, arm.name)
        yield answer, Payee(key, None)
        for grader in design.graders:
            if grade := table.rows(arm, grader)[case][repeat].grade:
                yield grade, Payee(key, grader.name)
    for comparison in panel_comparisons(table):
        for result in comparison.pairs:
            if pair := result.pair:
                key = AnswerKey(table.ids[result.case], pair.repeat, comparison.arm.name)
                yield pair, Payee(key, PANEL)


class _Specs(NamedTuple):
    """What decides a revision's results, by the names that a call's purpose uses."""

    cases: dict[str, str]
    arms: dict[str, str]
    graders: dict[str, object]


class _Intended:
    """Finds the result that an attempt was made for, if it is still among those shown."""

    def __init__(self, table: GradeTable) -> None:
        self._table = table
        self._revisions = table.state.revisions
        self._numbers = {name: case for case, name in enumerate(table.ids)}
        self._specs_at = cache(self._read_specs)

    def payee(self, entry: Entry) -> Payee | None:
        purpose = entry.purpose
        is_current = entry.revision == self._revisions.design_revision
        if not is_current and not self._is_unchanged(purpose, entry.revision):
            return None
        if self._has_lapsed(entry):
            return None
        # A call may be for no one answer, as one is that an app makes when it is imported.
        table = self._table
        arm = purpose.arm or table.design.baseline
        case = purpose.case or self._first_case(arm)
        return Payee(AnswerKey(case, purpose.repeat or 0, arm), purpose.grader)

    def _has_lapsed(self, entry: Entry) -> bool:
        purpose = entry.purpose
        arms = [purpose.arm]
        if purpose.role == "panel":
            arms.append(self._table.design.baseline)
        units = self._table.state.units
        lapses = [units.lapsed_at(arm, purpose.case, purpose.repeat) for arm in arms]
        return entry.attempt < max(lapses)

    def _first_case(self, arm_name: str) -> str:
        table = self._table
        arm = table.design.arm(arm_name)
        answered = (case for case in table.cases if not table.skips(arm, case))
        return table.ids[next(answered, 0)]

    def _is_unchanged(self, purpose: Purpose, revision: int) -> bool:
        then = self._specs_at(revision)
        now = self._specs_at(self._revisions.design_revision)
        if then is None or now is None:
            return False
        named = (purpose.case, purpose.arm, purpose.grader)
        for name, old, new in zip(named, then, now, strict=True):
            if name is not None and (name not in new or old.get(name) != new[name]):
                return False
        return self._is_due(purpose)

    def _is_due(self, purpose: Purpose) -> bool:
        """Fewer repeats, or a new `skip`, change no spec."""
        table = self._table
        repeat = purpose.repeat or 0
        if repeat not in table.repeats:
            return False
        if purpose.arm is None or purpose.case is None:
            return True
        arm = table.design.arm(purpose.arm)
        case = self._numbers[purpose.case]
        for grader in table.design.graders:
            if grader.name == purpose.grader:
                return not table.rows(arm, grader)[case][repeat].skipped
        return not table.skips(arm, case)

    def _read_specs(self, revision: int) -> _Specs | None:
        design = self._revisions.numbered(revision).design
        if not isinstance(design, Design):
            return None
        graders: dict[str, object] = {grader.name: grader.spec for grader in design.graders}
        if design.panel:
            graders[PANEL] = design.panel.spec, design.arm(design.baseline).spec
        return _Specs(
            cases=dict(zip(self._revisions.case_ids(design), design.cases, strict=True)),
            arms={arm.name: arm.spec for arm in design.arms},
            graders=graders,
        )
