import json

import msgspec
import pytest

from evalledger.journal.calibration import Expectation, FrozenLabel
from evalledger.journal.usage import Usage
from evalledger.projections.calibration.label_metrics import (
    Confusion,
    Judgment,
    Trial,
    confusion,
    decided,
    judge,
    metrics,
    samples,
)
from evalledger.projections.grades.rubrics import GradeResult, RubricResult
from support import DATA, needs_data
from support.records import label as labelled

SETS = json.loads((DATA / "calibration.json").read_text()) if DATA.is_dir() else []


def trial(item, tolerance):
    expected, report = item["expected"], item["report"]
    assertions = msgspec.convert(expected["assertions"], dict[str, Expectation])
    label = FrozenLabel(
        item["label_id"], "", "validation", msgspec.convert(expected, Expectation), assertions
    )
    results = {
        each["id"]: GradeResult(cause="error")
        if "error" in each
        else GradeResult(each["passed"], each["score"])
        for each in report["assertions"]
    }
    made = judge(
        label, RubricResult(report["passed"], report["score"], assertions=results), tolerance
    )
    return Trial(label.id, made, item["duration_ms"], Usage(**item["usage"]))


@needs_data
@pytest.mark.parametrize("data", SETS, ids=lambda data: data["name"])
def test_a_label_set_gives_its_judgments_and_metrics(data):
    trials = [trial(item, data["score_tolerance"]) for item in data["items"]]
    for made, item in zip(trials, data["items"], strict=True):
        for ours, theirs in zip(made.judgments, item["judgments"], strict=True):
            assert msgspec.structs.asdict(ours) == pytest.approx({"absolute_error": None} | theirs)
    defined = {
        name: value
        for name, value in metrics(trials, data["rubric_bytes"]).items()
        if value is not None
    }
    assert defined == pytest.approx(data["metrics"])


def test_scores_are_compared_as_decimals():
    label = FrozenLabel("a", "", "validation", Expectation(score=0.7))
    assert [judge(label, RubricResult(True, score), 0.1)[0].matched for score in (0.8, 0.8001)] == [
        True,
        False,
    ]


def passing(expected, actual, kind="case-pass"):
    return Judgment("key", kind, expected, actual, matched=expected == actual)


def scoring(error, matched, kind="case-score"):
    return Judgment("key", kind, 1.0, 1.0 - error, matched, error)


def test_a_label_gives_one_judgment_for_each_thing_that_it_expects():
    expected = {"kind": Expectation(False, 0.25), "brief": Expectation(score=1.0)}
    results = {
        "kind": GradeResult(False, 0.0),
        "brief": GradeResult(True, 0.95),
        "unasked": GradeResult(True, 1.0),
    }
    result = RubricResult(False, 0.5, assertions=results)
    assert judge(labelled("x", True, 0.0, assertions=expected), result, tolerance=0.1) == [
        Judgment("case", "case-pass", True, False, matched=False),
        Judgment("case", "case-score", 0.0, 0.5, matched=False, absolute_error=0.5),
        Judgment("kind", "assertion-pass", False, False, matched=True),
        Judgment("kind", "assertion-score", 0.25, 0.0, matched=False, absolute_error=0.25),
        Judgment("brief", "assertion-score", 1.0, 0.95, matched=True, absolute_error=0.05),
    ]


def test_an_abstention_never_matches_and_its_score_is_as_wrong_as_can_be():
    expecting = labelled("x", assertions={"absent": Expectation(False, 0.0)})
    assert judge(expecting, RubricResult(False, 0.0), tolerance=1.0) == [
        Judgment("absent", "assertion-pass", False, None, matched=False),
        Judgment("absent", "assertion-score", 0.0, None, matched=False, absolute_error=1.0),
    ]


def test_the_confusion_matrix_counts_pass_judgments_and_no_scores():
    judgments = [
        *[passing(True, True)] * 1,
        *[passing(False, True)] * 2,
        *[passing(False, False)] * 3,
        *[passing(True, False)] * 4,
        *[passing(True, None), passing(False, None)] * 3,
        scoring(0.0, matched=True),
    ]
    counts = confusion(judgments)
    assert counts == Confusion(
        true_positive=1, false_positive=2, true_negative=3, false_negative=4, abstained=6
    )
    assert counts.judged_fails == 5


# Label "x" is graded twice, and has most of the judgments. Label "y" is graded once.
TRIALS = [
    Trial(
        "x",
        [
            passing(True, True),
            passing(False, True, "assertion-pass"),
            passing(True, False, "assertion-pass"),
            scoring(0.5, matched=False),
        ],
        ms=100,
        usage=Usage(input=10, cache_read=2, cache_write=4, output=6),
    ),
    Trial("y", [passing(False, False), scoring(0.0, matched=True)], ms=600, usage=Usage(input=100)),
    Trial(
        "x",
        [
            passing(True, True),
            passing(False, None, "assertion-pass"),
            passing(True, False, "assertion-pass"),
            scoring(0.1, matched=True),
        ],
        ms=300,
        usage=Usage(input=30, cache_read=2, cache_write=4, output=6),
    ),
]


def test_a_label_has_a_sample_only_for_the_metrics_that_are_defined_on_it():
    found = samples(TRIALS)
    assert found["agreement"] == {"x": 3 / 8, "y": 1.0}
    assert found["assertion_agreement"] == {"x": 0.0}
    assert found["macro_false_negative_rate"] == {"x": 2 / 4}


def test_each_label_weighs_the_same_except_in_the_micro_metrics():
    assert metrics(TRIALS, rubric_bytes=77) == pytest.approx(
        {
            "agreement": (3 / 8 + 1) / 2,
            "case_agreement": (3 / 4 + 1) / 2,
            "assertion_agreement": 0,
            "macro_false_positive_rate": (1 + 0) / 2,
            "macro_false_negative_rate": 2 / 4,
            "coverage": (5 / 6 + 1) / 2,
            "abstention_rate": (1 / 6 + 0) / 2,
            "score_mae": (0.3 + 0) / 2,
            "grading_ms": (200 + 600) / 2,
            "tokens_input": (20 + 100) / 2,
            "tokens_output": 6 / 2,
            "tokens_cache_read": 2 / 2,
            "tokens_cache_write": 4 / 2,
            "tokens_total": (32 + 100) / 2,
            "labels": 2,
            "judgments": 10,
            "pass_judgments": 7,
            "score_judgments": 3,
            "case_judgments": 6,
            "assertion_judgments": 4,
            "positive_labels": 4,
            "negative_labels": 3,
            "abstentions": 1,
            "micro_precision": 2 / 3,
            "micro_recall": 2 / 4,
            "micro_f1": 4 / 7,
            "rubric_bytes": 77,
        }
    )


def test_a_false_negative_is_a_label_that_says_pass_and_a_grader_that_says_fail():
    found = metrics([Trial("x", [passing(True, False), *[passing(True, True)] * 3])], 0)
    assert (found["macro_false_negative_rate"], found["macro_false_positive_rate"]) == (0.25, None)


def test_f1_is_zero_when_all_is_wrong_and_undefined_without_precision_or_recall():
    def f1(*judgments):
        return metrics([Trial("x", list(judgments))], 0)["micro_f1"]

    assert f1(passing(True, False), passing(False, True)) == 0
    assert f1(passing(True, False)) is None
    assert f1(passing(False, True)) is None


def test_with_no_trials_every_metric_is_named_and_only_the_counts_are_defined():
    found = metrics([], rubric_bytes=0)
    assert list(found) == list(metrics(TRIALS, 0))
    assert (found["agreement"], found["grading_ms"], found["labels"]) == (None, None, 0)


def test_only_pass_judgments_with_a_verdict_are_decided():
    judgments = [passing(True, False), passing(True, None), scoring(0.0, matched=True)]
    assert decided(judgments) == judgments[:1]
