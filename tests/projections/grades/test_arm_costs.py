import math
from decimal import Decimal

import pytest

from evalledger.journal.money import PICO
from evalledger.projections.grades.arm_costs import ArmCosts, ArmSummary, median_ratio
from evalledger.projections.grades.scores import scores
from support.graded import Graded, arm


def costs_of(graded):
    return ArmCosts(graded.table(), arm("old"))


def summary_of(graded):
    return costs_of(graded).summary(scores(graded.table())[0])


def test_an_arm_costs_the_attempts_that_its_answers_used():
    graded = Graded(3)
    graded.answer("old", 0, costs=[1 * PICO, 2 * PICO], ms=10)
    graded.answer("old", 1, costs=[4 * PICO], ms=90)
    graded.answer("old", 2, costs=[5 * PICO], ms=20)
    graded.answer("new", 0, costs=[100 * PICO], ms=1000)
    graded.grade("old", 0, passed=True, attempts=(graded.attempt(100 * PICO),))
    graded.results("old", ".yn")
    assert summary_of(graded) == ArmSummary(
        arm="old",
        answers=3,
        cost_usd=Decimal(12),
        cost_per_case_usd=Decimal(4),
        cost_per_pass_usd=Decimal(6),
        median_ms=20,
        p95_ms=90,
        simulated=False,
    )


def test_an_ungraded_answer_does_not_raise_the_cost_per_pass():
    graded = Graded(4)
    for case in range(4):
        graded.answer("old", case, costs=[PICO])
    assert summary_of(graded.results("old", "yn??")).cost_per_pass_usd == 2


def test_shares_of_a_cost_are_rounded_down_to_the_picodollar():
    graded = Graded(3)
    for case, cost in enumerate([3, 4, 4]):
        graded.answer("old", case, costs=[cost])
    summary = summary_of(graded.results("old", "yyn"))
    assert (summary.cost_per_case_usd * PICO, summary.cost_per_pass_usd * PICO) == (3, 5)


def test_there_is_no_cost_per_pass_without_a_pass_or_a_grader():
    graded = Graded()
    graded.answer("old", 0, costs=[PICO])
    assert summary_of(graded.results("old", "n")).cost_per_pass_usd is None
    assert costs_of(graded).summary(None).cost_per_pass_usd is None


def test_a_refusal_is_paid_for_but_an_answer_to_be_tried_again_is_left_out():
    graded = Graded(3)
    graded.answer("old", 0, costs=[9 * PICO], cause="error", retry=True)
    graded.answer("old", 1, costs=[1 * PICO])
    graded.answer("old", 2, costs=[3 * PICO], cause="refused")
    summary = summary_of(graded)
    assert (summary.answers, summary.cost_usd, summary.cost_per_case_usd) == (1, 4, 2)


def test_one_unknown_cost_makes_the_total_unknown():
    graded = Graded(2)
    graded.answer("old", 0, costs=[PICO])
    graded.answer("old", 1, costs=[PICO, None])
    summary = summary_of(graded.results("old", "yy"))
    assert {summary.cost_usd, summary.cost_per_case_usd, summary.cost_per_pass_usd} == {None}


def test_an_arm_that_makes_no_calls_has_no_cost_or_time():
    graded = Graded(2).results("old", "yy")
    summary = summary_of(graded)
    assert (summary.cost_usd, summary.median_ms, summary.p95_ms) == (None, None, None)
    assert costs_of(graded).case_costs() == [None, None]


def test_an_answer_with_no_calls_is_free_in_an_arm_that_makes_some():
    graded = Graded(2)
    graded.answer("old", 0, costs=[0])
    summary = summary_of(graded.results("old", "yy"))
    assert (summary.cost_usd, summary.cost_per_case_usd, summary.cost_per_pass_usd) == (0, 0, 0)


@pytest.mark.parametrize(
    ("answers", "median", "p95"),
    [(1, 1, 1), (19, 10, 19), (20, 10.5, 19), (21, 11, 20), (100, 50.5, 95)],
)
def test_the_95th_percentile_of_time_is_by_nearest_rank(answers, median, p95):
    graded = Graded(answers)
    for case in range(answers):
        graded.answer("old", case, ms=answers - case)
    summary = summary_of(graded)
    assert (summary.median_ms, summary.p95_ms) == (median, p95)


def test_a_cases_cost_and_time_are_means_over_the_repeats_where_they_are_known():
    graded = Graded(2, repeats=3)
    graded.answer("old", 0, repeat=0, costs=[0], ms=0)
    graded.answer("old", 0, repeat=1, costs=[30], ms=50)
    graded.answer("old", 0, repeat=2, costs=[None])
    assert costs_of(graded).case_costs() == [15, None]
    assert costs_of(graded).case_times() == [25, None]


def test_one_simulated_reply_makes_the_arm_simulated():
    graded = Graded()
    graded.answer("old", 0, attempts=(graded.attempt(1), graded.attempt(1, "simulated")))
    assert summary_of(graded).simulated


@pytest.mark.parametrize(
    ("ours", "theirs", "expected"),
    [
        ([2, 30, 100], [1, 10, 1], 3),
        ([None, 5, 1, 3], [5, None, 2, 2], 1),
        ([0], [4], 0),
        ([0], [0], 1),
        ([4], [0], math.inf),
        ([4, 1, 2], [0, 1, 1], 2),
        ([None, 1], [1, None], None),
    ],
)
def test_a_ratio_is_the_median_of_each_cases_own(ours, theirs, expected):
    assert median_ratio(ours, theirs) == expected
