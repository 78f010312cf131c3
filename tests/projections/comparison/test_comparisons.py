import math

import pytest
from pytest import approx

from evalledger.journal.design import DecisionRule
from evalledger.projections.comparison.comparison_row import Comparison
from support.graded import LOSS, TIE, WIN, Graded, arm, check, comparisons_of, panel

THREE_ARMS = [arm("old"), arm("new"), arm("other")]


def interval_of(differences, alpha):
    from scipy import stats

    padded = [*differences, 1, -1]
    centre = sum(padded) / len(padded)
    error = math.hypot(*(value - centre for value in padded)) / len(padded)
    return approx(stats.t.interval(1 - alpha, len(differences) - 1, centre, error))


def test_a_comparison_gives_the_paired_difference_with_its_denominators():
    from scipy import stats

    graded = Graded(12).results("old", "nnnnn y yyyy ?y").results("new", "yyyyy n yyyy y.")
    differences = [1] * 5 + [-1] + [0] * 4
    comparisons = comparisons_of(graded)
    assert comparisons.rows == [
        Comparison(
            arm="new",
            baseline="old",
            grader="g",
            pairs=10,
            ungraded_pairs=2,
            difference=0.4,
            standard_error=approx(stats.sem(differences)),
            interval=interval_of(differences, 0.05),
            confidence=0.95,
            test="mcnemar_exact",
            p_value=2 * 7 / 64,
            p_adjusted=2 * 7 / 64,
            better=5,
            worse=1,
            regressed=["c5"],
            improved=["c0", "c1", "c2", "c3", "c4"],
            lost_a_grade=["c11"],
            gained_a_grade=["c10"],
        )
    ]
    assert (comparisons.decision, comparisons.pivots()) == (None, [])


def test_with_no_pairs_there_are_no_figures():
    [row] = comparisons_of(Graded(2)).rows
    assert (row.pairs, row.ungraded_pairs) == (0, 2)
    assert {row.difference, row.standard_error, row.interval, row.p_value, row.p_adjusted} == {None}


def test_the_allowed_error_is_shared_among_the_arms_but_not_among_the_graders():
    graded = Graded(10, THREE_ARMS, graders=[check("g"), check("h"), check("i")])
    graded.results("old", "nnnn yyyyyy").results("new", "y" * 10).results("other", "ynnn yyyyyy")
    new, other = comparisons_of(graded).rows[:2]
    assert new.confidence == 0.975
    assert new.interval == interval_of([1] * 4 + [0] * 6, 0.025)
    assert (new.p_value, new.p_adjusted) == (1 / 8, 2 / 8)
    assert (other.p_value, other.p_adjusted) == (1, 1)


@pytest.mark.parametrize(("arms", "expected"), [(2, "pass"), (3, "inconclusive")])
def test_a_further_arm_can_turn_a_narrow_pass_into_no_decision(arms, expected):
    # The interval for 20 equal cases is 13.5 points either side at 95%, and 15.6 at 97.5%.
    graded = Graded(20, THREE_ARMS[:arms], decide=DecisionRule("g", margin=0.14))
    for each in graded.design.arms:
        graded.results(each.name, "y" * 20)
    assert comparisons_of(graded).decision == expected


def test_clusters_reach_the_comparison():
    graded = Graded(4, clusters=("a", "a", "b", "b")).results("old", "nnyy").results("new", "yyyy")
    [row] = comparisons_of(graded).rows
    assert (row.test, row.standard_error) == ("paired_t", 0.5)


def test_only_the_deciding_grader_decides_and_the_panel_comes_last():
    graders = [check("g"), check("h")]
    graded = Graded(10, THREE_ARMS, graders, panel=panel(None), decide=DecisionRule("h"))
    graded.results("old", "y" * 10).results("new", "n" * 10).results("other", "n" * 10)
    for case in range(10):
        graded.pair(case, TIE)
        graded.pair(case, TIE, arm="other")
    graded.results("old", "n" * 10, "h").results("new", "y" * 10, "h")
    graded.results("other", "yyy" + "n" * 7, "h")
    comparisons = comparisons_of(graded)
    assert [(row.grader, row.arm, row.decision) for row in comparisons.rows] == [
        ("g", "new", None),
        ("g", "other", None),
        ("h", "new", "pass"),
        ("h", "other", "inconclusive"),
        ("panel", "new", None),
        ("panel", "other", None),
    ]
    unsettled = comparisons.rows[3]
    assert f"about {unsettled.more_cases} more cases" in unsettled.reason
    assert comparisons.decision == "inconclusive"


def test_graders_that_do_not_decide_do_not_hold_up_a_pass():
    graded = Graded(10, graders=[check("h"), check("g")], decide=DecisionRule("g"))
    graded.results("old", "n" * 10).results("new", "y" * 10)
    graded.results("old", "y" * 10, "h").results("new", "n" * 10, "h")
    assert comparisons_of(graded).decision == "pass"


@pytest.mark.parametrize(("orders", "expected"), [(WIN, "pass"), (LOSS, "fail")])
def test_the_panel_can_decide_and_then_no_grade_is_pivotal(orders, expected):
    graded = Graded(6, panel=panel(None), decide=DecisionRule("panel"))
    graded.results("old", "n" * 6).results("new", "y" * 6)
    for case in range(6):
        graded.pair(case, orders)
    comparisons = comparisons_of(graded)
    assert (comparisons.decision, comparisons.pivots()) == (expected, [])


def test_a_lone_arm_is_compared_with_nothing():
    comparisons = comparisons_of(
        Graded(arms=[arm("old")], decide=DecisionRule("g")).results("old", "y")
    )
    assert (comparisons.rows, comparisons.decision, comparisons.pivots()) == (
        [],
        "inconclusive",
        [],
    )


def test_each_arms_ratios_are_of_its_own_figures_to_the_baselines():
    graded = Graded(1, THREE_ARMS)
    graded.answer("old", 0, costs=[10], ms=100)
    graded.answer("new", 0, costs=[30], ms=50)
    graded.answer("other", 0, costs=[0])
    found = [(row.cost_ratio, row.time_ratio) for row in comparisons_of(graded).rows]
    assert found == [(3, 0.5), (0, None)]


def test_an_infinite_ratio_is_not_shown_but_still_fails_the_arm():
    graded = Graded(decide=DecisionRule("g", max_cost_ratio=2))
    graded.answer("old", 0, costs=[0], ms=0)
    graded.answer("new", 0, costs=[1], ms=1)
    graded.results("old", "y").results("new", "y")
    [row] = comparisons_of(graded).rows
    assert (row.cost_ratio, row.time_ratio, row.decision) == (None, None, "fail")


def test_a_ratio_with_no_limit_decides_nothing():
    graded = Graded(10, decide=DecisionRule("g"))
    for case in range(10):
        graded.answer("old", case, costs=[1], ms=0)
        graded.answer("new", case, costs=[50], ms=9)
    assert (
        comparisons_of(graded.results("old", "n" * 10).results("new", "y" * 10)).decision == "pass"
    )


@pytest.mark.parametrize("left", ["old", "other", "h", "panel"])
def test_work_that_is_pending_anywhere_holds_up_every_decision(left):
    graders = [check("g"), check("h")]
    graded = Graded(20, THREE_ARMS, graders, panel=panel(None), decide=DecisionRule("g"))

    def fill(leaving):
        for name, letter in (("old", "y"), ("new", "n"), ("other", "n")):
            for grader in "gh":
                last = "." if leaving in (name, grader) else letter
                graded.results(name, letter * 19 + last, grader)
        for case in range(19 if leaving else 20):
            graded.pair(case, TIE)
            graded.pair(case, TIE, arm="other")
        if leaving != "panel":
            graded.pair(19, TIE)
            graded.pair(19, TIE, arm="other")

    fill(leaving=left)
    partial = comparisons_of(graded)
    reasons = {row.reason for row in partial.rows if row.decision}
    assert reasons == {"nothing is decided with 1 case still pending"}
    assert (partial.decision, partial.pivots()) == ("inconclusive", [])
    fill(leaving=None)
    assert comparisons_of(graded).decision == "fail"


def test_a_pending_repeat_holds_up_the_decision_and_a_skipped_case_does_not():
    arms = [arm("old", skipped=("c0",)), arm("new", skipped=("c0",))]
    graded = Graded(11, arms, repeats=2, decide=DecisionRule("g"))
    graded.results("old", ".." + "nn" * 10).results("new", ".." + "yy" * 9 + "y.")
    assert comparisons_of(graded).decision == "inconclusive"
    graded.grade("new", 10, 1, passed=True)
    assert comparisons_of(graded).decision == "pass"


@pytest.mark.parametrize(("lost", "expected"), [("y?", "inconclusive"), ("yy", "pass")])
def test_an_ungraded_repeat_counts_against_a_pass(lost, expected):
    graded = Graded(50, repeats=2, decide=DecisionRule("g", margin=0.1))
    graded.results("old", "yy" * 50).results("new", lost * 9 + "yy" * 41)
    [row] = comparisons_of(graded).rows
    assert (row.difference, row.decision) == (0, expected)


@pytest.mark.parametrize(
    ("failing", "expected"),
    [("new", "inconclusive"), ("seats", "inconclusive"), ("old", "pass"), ("old new", "pass")],
)
def test_the_panels_pass_must_hold_with_its_ungraded_pairs_counted(failing, expected):
    graded = Graded(50, graders=[], panel=panel(None), decide=DecisionRule("panel", margin=0.1))
    for case in range(50):
        graded.pair(case, TIE)
    for case in range(4):
        for name in failing.split():
            if name == "seats":
                graded.pair(case, ("filtered", "filtered"))
            else:
                graded.answer(name, case, cause="truncated")
    [row] = comparisons_of(graded).rows
    assert (row.ungraded_pairs, row.decision) == (4, expected)


@pytest.mark.parametrize(("dear", "expected"), [(7, "pass"), (9, "inconclusive"), (10, "fail")])
@pytest.mark.parametrize("measure", ["cost", "time"])
def test_a_guard_must_hold_with_unmeasured_failures_above_it(measure, dear, expected):
    graded = Graded(21, decide=DecisionRule("g", **{f"max_{measure}_ratio": 2}))
    for case in range(21):
        figure = 30 if case < dear else 10
        graded.answer("old", case, costs=[10], ms=10)
        graded.answer("new", case, costs=[figure], ms=figure)
    graded.results("old", "n" * 21).results("new", "y" * 21)
    for case in (19, 20):
        graded.answer("new", case, cause="error", retry=True)
    [row] = comparisons_of(graded).rows
    assert row.decision == expected
    assert (measure in row.reason) == (expected != "pass")
