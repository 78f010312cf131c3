import json

import msgspec
import pytest

from evalledger.journal.design import Expectation, FrozenLabel
from evalledger.journal.usage import Usage
from evalledger.projections.calibration.label_metrics import Trial, judge, metrics
from evalledger.projections.grades.rubrics import GradeResult, RubricResult
from support import DATA, needs_data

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
