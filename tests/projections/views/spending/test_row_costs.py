from evalledger.journal.events import (
    EDITION,
    AttemptCompleted,
    AttemptStarted,
    Exchange,
    Purpose,
    RevisionFrozen,
    RunStarted,
)
from evalledger.journal.money import to_pico
from evalledger.projections.grades.table import GradeTable
from evalledger.projections.views.spending.result_costs import AnswerKey, results_spend
from evalledger.projections.views.spending.row_costs import RowCosts
from support.graded import ENDPOINTS, Graded, arm, check


def buy(graded, cost, purpose, outcome="settled"):
    """With no outcome, it stays open."""
    call = f"call {len(graded.records)}"
    attempt = graded.append(AttemptStarted(call, purpose, "real", cost, 0, "{}"))
    if outcome:
        graded.append(AttemptCompleted(attempt, outcome, 0, Exchange(200), cost=cost))
    return attempt


def row(graded, case, name):
    [found] = RowCosts(graded.state).of_rows(AnswerKey(case, 0, name), ["g"])
    return found


def edit(graded, **design):
    fresh = Graded(**{"cases": 2} | design)
    edited = fresh.design
    graded.append(fresh.records[1].event)  # Its cases.
    graded.append(RevisionFrozen(2, "edited", edited, ENDPOINTS, {}))
    graded.append(RunStarted(2, 2, edition=EDITION))
    return to_pico(results_spend(GradeTable(graded.state, edited)).settled_usd)


def test_a_call_that_two_grades_used_is_counted_once():
    graded = Graded()
    shared = buy(graded, 7, Purpose("judge", "c0", 0, None, "g"))
    for name in ("old", "new"):
        graded.grade(name, 0, passed=True, attempts=(shared,))
    assert [to_pico(row(graded, "c0", name).grading_usd) for name in ("old", "new")] == [7, 0]


def test_a_call_at_import_goes_to_the_first_case_that_its_arm_answers():
    graded = Graded(2, arms=[arm("app", skipped=("c0",))])
    buy(graded, 5, Purpose("arm", arm="app"))
    assert row(graded, "c0", "app").settled_usd is None
    assert to_pico(row(graded, "c1", "app").settled_usd) == 5


def test_an_open_or_unpriced_attempt_is_named_and_is_not_zero():
    graded = Graded()
    buy(graded, 9, Purpose("arm", "c0", 0, "old"), outcome=None)
    buy(graded, None, Purpose("arm", "c0", 0, "new"))
    held, unpriced = row(graded, "c0", "old"), row(graded, "c0", "new")
    assert (held.settled_usd, to_pico(held.unsettled_usd), held.unmeasured) == (None, 9, ["held"])
    assert (unpriced.settled_usd, unpriced.unmeasured) == (None, ["unpriced"])


def test_an_unused_attempt_stays_with_its_result_until_an_edit_reaches_that():
    def after(**design):
        graded = Graded(2, repeats=2)
        buy(graded, 1, Purpose("arm", "c0", 0, "old"))
        buy(graded, 10, Purpose("arm", "c1", 0, "new"))
        buy(graded, 100, Purpose("judge", "c0", 1, "old", "g"))
        return edit(graded, **{"repeats": 2} | design)

    assert after() == 111
    assert after(repeats=1) == after(graders=[check("other")]) == 11
    assert after(arms=[arm("old"), arm("new", skipped=("c1",))]) == after(arms=[arm("old")]) == 101
    assert after(cases={"c0": "edited", "c1": "content of c1"}) == 10
