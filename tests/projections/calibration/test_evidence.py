import pytest

from evalledger.journal.calibration import Expectation, Selection
from evalledger.journal.usage import Usage
from evalledger.projections.calibration.evidence import Disagreement, evidence, metric_names
from evalledger.projections.calibration.label_metrics import Confusion
from support.records import Records, calibration, candidate, cents, label


def calibrating(labels, *candidates, **fields):
    return Records.running(calibration(labels, *candidates, **fields), split="validation")


def evidence_of(records, tags=()):
    design = records.state.revisions.calibration
    selection = Selection("validation", tags)
    return evidence(records.state, records.texts, design, design.candidates[0], "large", selection)


@pytest.fixture
def ten_decided():
    """Five true passes, one false fail, three true fails, one false pass, and three ungraded."""
    expected_and_said = [
        *[(True, 1.0)] * 5,
        (True, 0.0),
        *[(False, 0.0)] * 3,
        (False, 1.0),
        (False, "error"),
        (True, "unreadable"),
    ]
    labels = [label(str(number), each[0]) for number, each in enumerate(expected_and_said)]
    records = calibrating([*labels, label("pending", True), label("other", True, split="train")])
    for number, (_, said) in enumerate(expected_and_said):
        records.grade_label(str(number), said)
    records.grade_label("other", 0.0)
    return evidence_of(records)


def test_pending_labels_are_in_no_metric_and_other_ungraded_ones_abstain(ten_decided):
    assert (ten_decided.planned, ten_decided.graded) == (13, 10)
    assert ten_decided.ungraded == {"error": 1, "pending": 1, "unreadable": 1}
    assert ten_decided.confusion == Confusion(5, 1, 3, 1, abstained=2)
    assert ten_decided.metrics["agreement"] == pytest.approx(8 / 12)
    assert ten_decided.metrics["rubric_bytes"] == 100


def test_accuracy_kappa_and_fails_caught_leave_out_abstentions(ten_decided):
    by_chance = 0.6 * 0.6 + 0.4 * 0.4
    assert ten_decided.metrics["accuracy"] == 0.8
    assert ten_decided.metrics["cohen_kappa"] == pytest.approx((0.8 - by_chance) / (1 - by_chance))
    assert ten_decided.metrics["fails_caught"] == 3 / 4
    assert list(ten_decided.metrics) == metric_names()


def test_each_rate_that_is_defined_has_an_exact_interval_over_labels(ten_decided):
    from scipy.stats import binomtest

    counts = {
        "agreement": (8, 12),
        "case_agreement": (8, 12),
        "coverage": (10, 12),
        "abstention_rate": (2, 12),
        "macro_false_positive_rate": (1, 4),
        "macro_false_negative_rate": (1, 6),
    }
    assert list(ten_decided.intervals) == list(counts)
    for name, (hits, labels) in counts.items():
        assert ten_decided.intervals[name] == pytest.approx(binomtest(hits, labels).proportion_ci())


def test_tags_select_the_labels_that_have_any_of_them():
    labels = [label("x", True, tags=("hard",)), label("y", True, tags=("long",)), label("z", True)]
    found = evidence_of(calibrating(labels, repeats=3), tags=("hard", "long"))
    assert (found.candidate, found.profile, found.split) == ("first", "large", "validation")
    assert (found.tags, found.planned, found.ungraded) == (["hard", "long"], 6, {"pending": 6})
    assert found.fingerprints == ["first/large"]


def test_a_label_is_stable_if_every_repeat_passes_the_same_assertions():
    labels = [label(name, True) for name in ("steady", "swapped", "flipped", "once")]
    records = calibrating(labels, candidate("first", assertions=["right", "kind"]), repeats=2)
    said = {
        "steady": [(0.6, 0.0), (0.9, 0.1)],
        "swapped": [(1.0, 0.0), (0.0, 1.0)],
        "flipped": [(1.0, 1.0), (0.0, 1.0)],
        "once": [(1.0, 1.0)],
    }
    for name, repeats in said.items():
        for repeat, (right, kind) in enumerate(repeats):
            records.grade_label(name, {"right": right, "kind": kind}, repeat=repeat)
    assert evidence_of(records).metrics["stability"] == pytest.approx(1 / 3)


def test_cost_time_and_tokens_are_of_the_replies_that_the_grades_used():
    records = calibrating([label("x", True), label("y", True)])
    first = records.pay(1, ms=100, usage=Usage(input=10, output=1), served_model="v2")
    second = records.pay(2, ms=200, usage=Usage(input=20), served_model="v1")
    records.grade_label("x", 1.0, attempts=[first, second])
    records.grade_label("y", 1.0, attempts=[records.pay(None, ms=500)])
    records.pay(50, ms=9000, served_model="unused")
    found = evidence_of(records)
    assert (found.cost_usd, found.served_models) == (cents(3), ["v1", "v2"])
    assert (found.metrics["judge_calls"], found.metrics["unpriced_calls"]) == (3, 1)
    assert (found.metrics["grading_ms"], found.metrics["tokens_total"]) == (400, 15.5)


def test_the_cost_is_zero_with_no_calls_and_unknown_with_only_unpriced_ones():
    records = calibrating([label("x", True)])
    assert evidence_of(records).cost_usd == 0
    records.grade_label("x", 1.0, attempts=[records.pay(None)])
    assert evidence_of(records).cost_usd is None


def test_each_disagreement_has_the_labels_feedback_and_the_judges_reason():
    expected = {"right": Expectation(True), "kind": Expectation(True), "gone": Expectation(False)}
    labels = [label("x", True, assertions=expected, feedback="It is fine.")]
    records = calibrating(labels, candidate("first", assertions=["right", "kind"]), repeats=2)
    records.grade_label("x", {"right": 1.0, "kind": 0.0}, repeat=1)

    def disagreement(key, kind, expected, actual, reason):
        return Disagreement("x", 1, key, kind, expected, actual, "It is fine.", reason)

    assert evidence_of(records).disagreements == [
        disagreement("case", "case-pass", True, False, "right: why right\nkind: why kind"),
        disagreement("kind", "assertion-pass", True, False, "why kind"),
        disagreement("gone", "assertion-pass", False, None, "The rubric has no such assertion."),
    ]


def test_scores_match_within_the_calibrations_tolerance():
    records = calibrating([label("x", score=0.5), label("y", score=0.5)], score_tolerance=0.25)
    records.grade_label("x", 0.75)
    records.grade_label("y", 0.8)
    assert evidence_of(records).samples["agreement"] == {"x": 1, "y": 0}
