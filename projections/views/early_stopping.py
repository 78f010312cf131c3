"""Where a run stopped early, and what that saved."""

from collections import defaultdict
from itertools import product

from msgspec import Struct

from ...journal.design import FrozenArm
from ...journal.events import StoppedEarly
from ...journal.money import Usd, sum_if_known, to_usd
from ..comparison.stopping.stopped_table import StoppedTable
from ..folds.ledger import Entry
from ..grades.table import GradeTable
from .spending.result_costs import AnswerKey, Payee, payees


class EarlyStopping(Struct, frozen=True, kw_only=True):
    stops: list[StoppedEarly]
    answers: int
    """Those that the full run has, over all the arms."""
    answers_saved: int
    """Those after a stop that were never asked for."""
    answers_left_out: int
    """Those after a stop that were asked for. Finishing the run uses them, and buys none again."""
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
    charges = [(entry, payee) for entry, payee in payees(whole) if entry.outcome != "void"]
    # A batch's replies are paid for even where the run never came to file them as answers.
    asked = {payee.answer for _, payee in charges}
    by_arm = {arm.name: _answers_of(table, whole, arm, asked) for arm in table.design.arms}
    used = sum(each.used for each in by_arm.values())
    saved = sum(each.saved for each in by_arm.values())
    left_out = sum(each.left_out for each in by_arm.values())
    return EarlyStopping(
        stops=[stop.event for stop in stopped.stops.values()],
        answers=used + saved + left_out,
        answers_saved=saved,
        answers_left_out=left_out,
        saved_usd=to_usd(_cost_saved(table, by_arm, charges)),
    )


def _answers_of(
    table: GradeTable, whole: GradeTable, arm: FrozenArm, asked: set[AnswerKey]
) -> _ArmAnswers:
    counts = _ArmAnswers()
    for case, repeat in product(table.cases, table.repeats):
        if whole.skips(arm, case):
            continue
        if not table.is_after_stop(arm.name, case):
            counts.used += 1
        elif (
            table.answer(arm, case, repeat) or AnswerKey(table.ids[case], repeat, arm.name) in asked
        ):
            counts.left_out += 1
        else:
            counts.saved += 1
    return counts


def _cost_saved(
    table: GradeTable, by_arm: dict[str, _ArmAnswers], charges: list[tuple[Entry, Payee]]
) -> int | None:
    """None if some of the cost so far is not known."""
    if table.state.own_code.unmetered():
        return None
    numbers = {case_id: case for case, case_id in enumerate(table.ids)}
    costs: defaultdict[str, list[int | None]] = defaultdict(list)
    for entry, payee in charges:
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
