import random

import pytest
from pytest import approx

from evalledger.journal.design import DecisionRule, FrozenGrader
from evalledger.projections.comparison.other_experiment import against
from evalledger.projections.stats.intervals import Sums, difference_interval
from evalledger.projections.stats.unbounded import unbounded_interval
from evalledger.projections.views.warnings.decision import about_the_decision, about_the_scale
from support.graded import Graded, arm, comparisons_of


def scored(scores, repeats=1, measure="score", threshold=0.5, **rule):
    """`scores` are by arm, with None for an error."""
    cases = len(next(iter(scores.values()))) // repeats
    decide = DecisionRule("g", measure=measure, **rule)
    metric = FrozenGrader("g", "g-spec", threshold=threshold)
    graded = Graded(cases, map(arm, scores), [metric], repeats, decide=decide)
    for name, its_scores in scores.items():
        for number, score in enumerate(its_scores):
            cause = "error" if score is None else None
            graded.grade(name, *divmod(number, repeats), score=score, cause=cause)
    return graded


def around(mean, cases=40):
    """Its mean is exact, and its standard deviation is about 3."""
    chance = random.Random(mean)
    steps = [chance.gauss(0, 3) for _ in range(cases // 2)]
    return [mean + sign * step for step in steps for sign in (1, -1)]


def compared(old, new, **rule):
    return comparisons_of(scored({"old": old, "new": new}, **rule)).rows[0]


def gated(scores, at_least, **rule):
    graded = scored({"bot": scores}, at_least=at_least, bars_alone=True, **rule)
    return comparisons_of(graded).gates[0]


def test_scores_between_0_and_1_use_the_interval_that_rates_do():
    row = compared([0.7, 0.6] * 10, [0.2, 0.3] * 10)
    assert (row.measure, row.decision, row.difference) == ("score", "fail", approx(-0.4))
    assert row.interval == approx(difference_interval(Sums.of([-0.5, -0.3] * 10)))


def test_a_pass_on_bounded_scores_must_hold_with_ungraded_answers_scored_0():
    passing = compared([0.9] * 200, [0.9] * 200, margin=0.05)
    assert passing.reason == "it is not worse than the baseline by 0.05 in score or more"
    row = compared([0.9] * 200, [0.9] * 184 + [None] * 16, margin=0.05)
    assert row.decision == "inconclusive" and "-0.072 in score" in row.reason


@pytest.mark.parametrize(
    ("mean", "margin", "decision"),
    [
        (110, 0, "pass"),
        (99, 5, "pass"),
        (90, 5, "fail"),
        (96, 4.5, "inconclusive"),
        (100, 0, "inconclusive"),
    ],
)
def test_unbounded_scores_have_their_own_interval_and_a_margin_in_their_units(
    mean, margin, decision
):
    row = compared([100] * 40, around(mean), margin=margin)
    assert (row.decision, row.difference) == (decision, approx(mean - 100))
    assert row.interval == approx(unbounded_interval([score - 100 for score in around(mean)]))


@pytest.mark.parametrize(
    ("new", "reason"),
    [
        (around(500, 30)[:29], "need 30 graded cases for an interval, and it has 29"),
        ([500] * 40, "every case has the same difference"),
        ([*around(500), None], "have no worst case"),
    ],
)
def test_unbounded_scores_decide_nothing_if_few_or_alike_or_with_one_missing(new, reason):
    row = compared([100] * len(new), new)
    assert row.decision == "inconclusive" and reason in row.reason
    assert (row.p_value is None) == (row.interval is None)


@pytest.mark.parametrize("threshold", [-2, 10])
def test_a_threshold_outside_0_to_1_leaves_an_ungraded_answer_no_worst_or_best_case(threshold):
    for bar in (0, 0.9):
        gate = gated([0, 1, None], bar, threshold=threshold)
        assert (gate.decision, gate.bounds) == ("inconclusive", None)
    assert compared([0, 1], [1, 1], threshold=threshold).interval is None


def test_a_margin_beyond_all_the_scores_is_warned_of_and_shows_that_they_have_no_bounds():
    graded = scored({"old": [1] * 40, "new": [0] * 40}, margin=3)
    assert comparisons_of(graded).decision == "inconclusive"
    [notice] = about_the_scale(graded.table())
    assert notice.code == "margin_too_wide" and "from 0 to 1" in notice.message
    assert not list(about_the_scale(scored({"old": [9], "new": [1]}, margin=3).table()))


def test_a_fail_states_the_margin():
    assert "the margin of 5 in score" in compared([100] * 40, around(90), margin=5).reason


@pytest.mark.parametrize(("cases", "codes"), [(98, ["few_scores"]), (100, [])])
def test_an_interval_on_under_100_unbounded_scores_is_warned_of(cases, codes):
    graded = scored({"old": [100] * cases, "new": around(110, cases)})
    notices = about_the_decision(comparisons_of(graded), graded.design)
    assert [notice.code for notice in notices] == codes


def test_a_case_has_regressed_if_its_mean_over_repeats_fell():
    row = compared([0.15, 0.15, 0.5, 0.5, 0.5, 0.5], [0.1, 0.2, 0.9, 0, 0.4, 0.7], repeats=2)
    assert (row.regressed, row.improved) == (["c1"], ["c2"])


def test_a_margin_in_pass_rates_is_not_held_against_scores_in_other_units():
    row = compared([100] * 200, around(98, 200), measure="pass_rate", margin=0.05)
    assert (row.measure, row.decision, row.difference) == ("pass_rate", "pass", 0)


def test_another_experiment_is_compared_by_score_too():
    ours = scored({"bot": around(90)})
    theirs = scored({"bot": [100] * 40}, measure="pass_rate")
    [row] = against(ours.table(), theirs.table()).comparisons
    assert (row.measure, row.difference, len(row.regressed)) == ("score", approx(-10), 40)
    assert row.interval[0] < -10 < row.interval[1] < -1


@pytest.mark.parametrize(
    ("scores", "bar", "decision"),
    [
        ([0.1, 0.7], 0.4, "pass"),
        ([0.9, 0.9, None], 0.6, "pass"),
        ([0.9, 0.9, None], 0.9, "inconclusive"),
        ([0.2, 0.2, None], 0.5, "fail"),
        ([30, 50], 40, "pass"),
        ([-3, -1], -1.5, "fail"),
        ([1e-14, 2e-14], 2e-14, "fail"),
        ([900, 900, None], 40, "inconclusive"),
        ([2, 2, None], 40, "inconclusive"),
        ([0, 1, None], 40, "inconclusive"),
    ],
)
def test_a_bar_is_in_the_scores_units_and_only_bounded_ones_have_a_worst_case(
    scores, bar, decision
):
    assert gated(scores, bar).decision == decision


def test_the_cases_that_scored_under_the_bar_are_named_lowest_first():
    assert gated([39, 40, 12, 41], 40).failed == ["c2", "c0"]


def test_a_verdict_with_no_score_is_not_left_out_of_the_mean_unseen():
    graded = scored({"bot": [50, 50, 50]}, threshold=5, at_least=40, bars_alone=True)
    graded.grade("bot", 2, passed=False)
    [gate] = comparisons_of(graded).gates
    assert (gate.decision, gate.ungraded) == ("inconclusive", ["c2"])


@pytest.mark.parametrize(
    ("scores", "bar", "decision"),
    [
        (around(50), 47, "pass"),
        (around(50), 49.9, "inconclusive"),
        (around(50), 53, "fail"),
        (around(50, 28), 10, "inconclusive"),
        ([50] * 40, 10, "inconclusive"),
        ([0.9] * 40, 0.7, "pass"),
        ([0.9] * 40, 0.85, "inconclusive"),
    ],
)
def test_a_confident_bar_holds_the_interval_of_the_mean_score(scores, bar, decision):
    assert gated(scores, bar, confident=True).decision == decision


def test_no_measured_score_is_pivotal_since_a_ruling_leaves_it_alone():
    graded = scored({"bot": [0.5, 0.5]}, at_least=0.5, bars_alone=True)
    assert comparisons_of(graded).pivots() == []
    graded.ruling("bot", 0, passed=False)
    assert comparisons_of(graded).decision == "pass"
