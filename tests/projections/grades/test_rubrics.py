import pytest

from evalledger.projections.grades.rubrics import (
    GradeResult,
    assertion_result,
    category,
    first_cause,
    rubric_result,
)
from support.graded import assertion, votes

STRICT = assertion("a", threshold=0.7)


def outcome(result):
    return result.passed, result.score, result.cause


@pytest.mark.parametrize(
    ("score", "expected"), [(0, "fail"), (0.69, "fail"), (0.7, "pass"), (1, "pass"), (None, "n/a")]
)
def test_a_vote_passes_from_the_threshold_up(score, expected):
    assert category(votes("a", score)[0], STRICT) == expected


@pytest.mark.parametrize(
    ("scores", "passed", "mean"),
    [
        ((0.7,), True, 0.7),
        ((0.69,), False, 0.69),
        ((0,), False, 0),
        ((1, 0.6), False, 0.8),
        ((0.7, 0.7, 0.1), True, 0.5),
        ((1, 0.65, 0.6), False, 0.75),
        ((1, 1, 0, 0), False, 0.5),
    ],
)
def test_an_assertion_passes_by_a_strict_majority_and_not_by_its_mean(scores, passed, mean):
    assert assertion_result(STRICT, votes("a", *scores)) == GradeResult(passed, mean)


def test_judges_without_a_score_leave_the_others_to_decide():
    assert assertion_result(STRICT, votes("a", None, "error", 0.8)) == GradeResult(True, 0.8)


@pytest.mark.parametrize(
    ("said", "cause"),
    [((), "not_applicable"), ((None,), "not_applicable"), ((None, "refused", "error"), "refused")],
)
def test_an_assertion_with_no_score_has_a_cause(said, cause):
    assert assertion_result(STRICT, votes("a", *said)) == GradeResult(cause=cause)


def test_scores_are_rounded_to_twelve_places():
    assert assertion_result(STRICT, votes("a", 1, 1, 0)).score == 0.666666666667
    assertions = [assertion("a"), assertion("b", weight=2)]
    assert rubric_result(assertions, votes("a", 1) + votes("b", 0)).score == 0.333333333333


def test_a_rubric_scores_the_mean_by_weight():
    result = rubric_result(
        [assertion("a", weight=3), assertion("b")], votes("b", 0.5) + votes("a", 0.9)
    )
    assert outcome(result) == (True, 0.8, None)
    assert result.assertions == {"a": GradeResult(True, 0.9), "b": GradeResult(True, 0.5)}


def test_one_failed_assertion_fails_the_rubric_even_with_no_weight():
    assertions = [assertion("a", weight=0), assertion("b")]
    assert outcome(rubric_result(assertions, votes("a", 0) + votes("b", 1))) == (False, 1, None)


def test_a_rubric_with_no_weight_passes_without_a_score():
    assert outcome(rubric_result([assertion("a", weight=0)], votes("a", 1))) == (True, None, None)


def test_an_assertion_that_does_not_apply_drops_out_with_its_weight():
    assertions = [assertion("a", weight=9), assertion("b")]
    result = rubric_result(assertions, votes("a", None) + votes("b", 0.6))
    assert outcome(result) == (True, 0.6, None)


def test_a_rubric_of_which_nothing_applies_is_ungraded():
    result = rubric_result([assertion("a")], votes("a", None))
    assert outcome(result) == (None, None, "not_applicable")
    assert result.assertions == {"a": GradeResult(cause="not_applicable")}


def test_one_ungraded_assertion_leaves_the_rubric_ungraded_even_if_another_failed():
    assertions = [assertion("a"), assertion("b"), assertion("c")]
    result = rubric_result(assertions, votes("a", 0) + votes("b", "filtered") + votes("c", "error"))
    assert outcome(result) == (None, None, "filtered")
    assert list(result.assertions) == ["a", "b", "c"]


def test_the_first_cause_is_the_one_that_is_given():
    assert first_cause([None, "refused", "error"]) == "refused"
    assert first_cause([None]) is None
