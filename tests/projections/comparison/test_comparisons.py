import math

import pytest
from pytest import approx
from scipy import stats

from evalledger.journal.design import DecisionRule
from evalledger.projections.comparison.comparisons import Comparison
from support.graded import LOSS, WIN, Graded, arm, check, comparisons_of, panel

THREE_ARMS = [arm("old"), arm("new"), arm("other")]


def interval_of(differences, alpha):
    padded = [*differences, 1, -1]
    centre = sum(padded) / len(padded)
    error = math.hypot(*(value - centre for value in padded)) / len(padded)
    return approx(stats.t.interval(1 - alpha, len(differences) - 1, centre, error))


def test_a_comparison_gives_the_paired_difference_with_its_denominators():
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
    graded.results("old", "y" * 10).results("new", "n" * 10)
    graded.results("old", "n" * 10, "h").results("new", "y" * 10, "h")
    graded.results("other", "y" + "n" * 9, "h")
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
    assert unsettled.reason == f"about {unsettled.more_cases} more cases would settle it"
    assert comparisons.decision == "inconclusive"


def test_graders_that_do_not_decide_do_not_hold_up_a_pass():
    graded = Graded(10, graders=[check("h"), check("g")], decide=DecisionRule("g"))
    graded.results("old", "n" * 10).results("new", "y" * 10)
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
    [row] = comparisons_of(graded).rows
    assert (row.cost_ratio, row.time_ratio, row.decision) == (None, None, "fail")
