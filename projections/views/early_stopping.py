"""Where a run stopped early, and what that saved."""

from collections import defaultdict

from msgspec import Struct

from ...journal.design import FrozenArm
from ...journal.events import StoppedEarly
from ...journal.money import Usd, sum_if_known, to_usd
from ..comparison.stopped_table import StoppedTable
from ..grades.table import GradeTable
from .result_costs import payees


class EarlyStopping(Struct, frozen=True, kw_only=True):
    stops: list[StoppedEarly]
    answers: int
    """Those that the full run has, over all the arms."""
    answers_saved: int
    """Those after a stop that were never asked for."""
    answers_left_out: int
    """Those after a stop that exist. They are saved, and count once the run is finished."""
    saved_usd: Usd | None
    """If each answer saved, with its grading, had cost what that arm's did before the stop."""


class _ArmAnswers(Struct):
    used: int = 0
    saved: int = 0
    left_out: int = 0


def early_stopping(stopped: StoppedTable) -> EarlyStopping | None:
    if not stopped.stops:
        return None
    table = stopped.table
    whole = table.whole()
    by_arm = {arm.name: _answers_of(table, whole, arm) for arm in table.design.arms}
    used = sum(each.used for each in by_arm.values())
    saved = sum(each.saved for each in by_arm.values())
    left_out = sum(each.left_out for each in by_arm.values())
    return EarlyStopping(
        stops=[stop.event for stop in stopped.stops.values()],
        answers=used + saved + left_out,
        answers_saved=saved,
        answers_left_out=left_out,
        saved_usd=to_usd(_cost_saved(table, by_arm)),
    )


def _answers_of(table: GradeTable, whole: GradeTable, arm: FrozenArm) -> _ArmAnswers:
    counts = _ArmAnswers()
    repeats = table.design.repeats
    for case, answers in enumerate(whole.answers(arm)):
        if whole.skips(arm, case):
            continue
        if table.is_after_stop(arm.name, case):
            counts.left_out += len(answers)
            counts.saved += repeats - len(answers)
        else:
            counts.used += repeats
    return counts


def _cost_saved(table: GradeTable, by_arm: dict[str, _ArmAnswers]) -> int | None:
    """None if some of the cost so far is not known."""
    if table.state.own_code.unmetered():
        return None
    numbers = {case_id: case for case, case_id in enumerate(table.ids)}
    costs: defaultdict[str, list[int | None]] = defaultdict(list)
    for entry, payee in payees(table):
        answer = payee.answer
        if entry.outcome == "settled" and not table.is_after_stop(answer.arm, numbers[answer.case]):
            costs[answer.arm].append(entry.cost)
    saved = 0
    for arm in table.cuts:
        spent = sum_if_known(costs[arm])
        if spent is None:
            return None
        saved += spent * by_arm[arm].saved // by_arm[arm].used
    return saved
