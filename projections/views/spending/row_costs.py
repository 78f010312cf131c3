"""The results' cost, split over a row for each answer and grader so that the rows add up to it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec import Struct

from ....journal.money import Usd, to_usd
from ...folds.ledger import Entry
from ...folds.state import State
from ...grades.table import GradeTable
from .result_costs import AnswerKey, payees

_UNSETTLED = {"unknown": "unknown", "open": "held"}
"""Each such outcome, and the word that `spend` has for it."""

_Charges = dict[str | None, list[Entry]]
"""The attempts behind one answer, by grader. Those of the arm itself are under None."""


class RowCost(Struct, frozen=True):
    """An amount that is not known is None, and never zero."""

    settled_usd: Usd | None
    """The sum of the next two."""
    arm_usd: Usd | None
    grading_usd: Usd | None
    unsettled_usd: Usd | None
    """The holds of the attempts that are unknown or still open."""
    unmeasured: list[str]
    """Why it may have cost more than `settled_usd`."""
    batched: bool = False
    """Some of it is at batch rates."""


class RowCosts:
    def __init__(self, state: State) -> None:
        self.has_batches = bool(state.revisions.batched)
        self._own_code = state.own_code
        self._unmetered = {(code.section, code.name) for code in state.own_code.unmetered()}
        self._charges: defaultdict[AnswerKey, _Charges] = defaultdict(dict)
        if design := state.revisions.design:
            for entry, payee in payees(GradeTable(state, design)):
                self._charges[payee.answer].setdefault(payee.grader, []).append(entry)

    def of_rows(self, answer: AnswerKey, graders: Sequence[str | None]) -> Iterator[RowCost]:
        """The first row takes the answer's own cost, and that of any grader which has no row."""
        charges = dict(self._charges.get(answer, {}))
        answering = charges.pop(None, [])
        grading = [charges.pop(grader, []) for grader in graders]
        for entries in charges.values():
            grading[0] = [*grading[0], *entries]

        arm_usd = _settled(answering)
        if not answering and not self._own_code.is_free_arm(answer.arm):
            # It is a column or users' own code, or it has not answered.
            arm_usd = None
        arm_is_unmetered = ("arms", answer.arm) in self._unmetered
        for grader, entries in zip(graders, grading, strict=True):
            is_unmetered = ("graders", grader) in self._unmetered
            grading_usd = None if is_unmetered and not entries else _settled(entries)
            behind_it = [*answering, *entries]
            yield RowCost(
                settled_usd=to_usd(_sum_of_known(arm_usd, grading_usd)),
                arm_usd=to_usd(arm_usd),
                grading_usd=to_usd(grading_usd),
                unsettled_usd=to_usd(_unsettled(behind_it)),
                unmeasured=_doubts(behind_it, is_unmetered or arm_is_unmetered),
                batched=any(entry.batch and entry.outcome != "void" for entry in behind_it),
            )
            answering = []
            arm_usd = None if arm_usd is None else 0
            arm_is_unmetered = False


def _settled(entries: Sequence[Entry]) -> int | None:
    """None if something may have been billed, and no cost is known."""
    billed = [entry for entry in entries if entry.outcome != "void"]
    costs = [entry.cost for entry in billed if entry.outcome == "settled"]
    known = [cost for cost in costs if cost is not None]
    return None if billed and not known else sum(known)


def _unsettled(entries: Sequence[Entry]) -> int | None:
    holds = [entry.hold for entry in entries if entry.outcome in _UNSETTLED]
    known = [hold for hold in holds if hold is not None]
    return None if holds and not known else sum(known)


def _sum_of_known(first: int | None, second: int | None) -> int | None:
    """Nothing, plus what is not known, is not known."""
    if None in (first, second):
        return first or second or None
    return (first or 0) + (second or 0)


def _doubts(entries: Sequence[Entry], is_unmetered: bool) -> list[str]:
    doubts = {"unmetered"} if is_unmetered else set[str]()
    for entry in entries:
        if entry.outcome in _UNSETTLED:
            doubts.add(_UNSETTLED[entry.outcome])
        if entry.unpriced:
            doubts.add("unpriced")
    return sorted(doubts)
