from msgspec.structs import replace

from evalledger.projections.calibration.judge_history import (
    JudgeCalibration,
    JudgeHistory,
    judge_histories,
    served_models,
)
from support.records import (
    Records,
    calibration,
    candidate,
    check,
    digest_of,
    endpoint,
    experiment,
    label,
    panel,
    rubric,
)


def run_experiment(records, wording="v1", judges=("large",)):
    records.freeze(experiment(graders=(rubric("tone", judges=judges, wording=wording),)))
    records.start_run()


def calibrate(records, name, split="validation", wording="v1"):
    """Of three labels, the candidate gets a pass and a fail right, and passes the other fail."""
    expected_and_said = {"x": (True, 1.0), "y": (False, 0.0), "z": (False, 1.0)}
    labels = [label(id, each[0], split=split) for id, each in expected_and_said.items()]
    frozen = candidate(name, profiles=["small", "large"], wording=wording)
    records.freeze(calibration(labels, frozen, repeats=2))
    records.start_run(split)
    for id, (_, said) in expected_and_said.items():
        for repeat in (0, 1):
            records.grade_label(id, said, by=name, repeat=repeat)


def histories(records):
    return judge_histories(records.state, records.state.revisions.design)


def calibrated(records):
    [history] = histories(records)
    return [(each.candidate, each.stale) for each in history.calibration]


def test_rubrics_and_the_panel_have_a_history_and_checks_have_none():
    design = experiment(graders=(check("exact"), rubric("tone")), panel=panel("small", "large"))
    records = Records.running(design)
    records.pay(model="small", served_model="small-2")
    records.pay(model="large", served_model="large-2")
    blank = {"earlier_fingerprints": [], "calibration": []}
    assert histories(records) == [
        JudgeHistory(
            grader="tone",
            models=["large"],
            fingerprint="v1/large",
            served_models=["large-2"],
            **blank,
        ),
        JudgeHistory(
            grader="panel",
            models=["small", "large"],
            fingerprint="panel/small+large",
            served_models=["large-2", "small-2"],
            **blank,
        ),
    ]


def test_earlier_fingerprints_are_listed_once_each_and_never_the_present_one():
    records = Records.running(experiment())
    for wording in ("v2", "v3", "v1", "v2", "v3"):
        run_experiment(records, wording)
    assert histories(records)[0].earlier_fingerprints == ["v2/large", "v1/large"]


def test_served_models_are_kept_together_across_prices_and_apart_across_settings():
    frozen = {
        digest_of("small"): endpoint("small"),
        digest_of("repriced"): endpoint("small"),
        digest_of("moved"): endpoint("small", identity="elsewhere"),
    }
    records = Records.running(frozen=frozen)
    for model, served in [("small", "b"), ("small", None), ("repriced", "b"), ("repriced", "a")]:
        records.pay(model=model, served_model=served)
    records.pay(model="moved", served_model="c")
    assert served_models(records.state.ledger) == {
        ("small", "identity-of-small"): ["b", "a"],
        ("small", "elsewhere"): ["c"],
    }


def test_a_judge_is_given_the_calibration_that_has_its_fingerprint():
    records = Records()
    calibrate(records, "same")
    calibrate(records, "another", wording="v2")
    run_experiment(records, judges=["small", "large"])
    # Two thirds agree, where 4/9 would by chance. "small" has graded no label.
    assert histories(records)[0].calibration == [
        JudgeCalibration(
            judge="large",
            candidate="same",
            split="validation",
            labels=3,
            agreement=2 / 3,
            cohen_kappa=0.4,
            stale=None,
        )
    ]


def test_test_is_preferred_to_validation_to_train_and_then_the_latest_run():
    records = Records()
    run_experiment(records)
    steps = [("a", "train", "a"), ("b", "validation", "b"), ("c", "train", "b")]
    steps += [("d", "test", "d"), ("e", "validation", "d"), ("f", "test", "f")]
    for name, split, preferred in steps:
        calibrate(records, name, split)
        assert calibrated(records) == [(preferred, None)]


def test_an_edit_makes_the_latest_calibration_stale_until_there_is_a_new_one():
    records = Records()
    for wording in ("v1", "v2"):
        calibrate(records, f"of-{wording}", wording=wording)
        run_experiment(records, wording, judges=["small", "large"])
    run_experiment(records, "v3")
    assert calibrated(records) == [("of-v2", "the grader has been edited since")]
    calibrate(records, "of-v3", wording="v3")
    assert calibrated(records) == [("of-v3", None)]


def test_a_change_of_served_model_makes_a_calibration_stale():
    records = Records()
    calibrate(records, "same")
    run_experiment(records)
    records.pay(model="large", served_model="may")
    assert calibrated(records) == [("same", None)]
    records.pay(model="large", served_model="june")
    assert calibrated(records) == [("same", "the provider has served it as may and june")]


def test_another_graders_calibration_is_not_borrowed_and_a_new_judge_has_none():
    records = Records()
    calibrate(records, "of-other", wording="v1")
    records.freeze(experiment(graders=(rubric("other"), rubric("tone", judges=["small"]))))
    records.start_run()
    run_experiment(records, "v2")
    assert calibrated(records) == []


def test_only_the_labels_of_the_matching_rubric_count():
    graders = {"": rubric("first-on-large"), "b.yaml": rubric("first-on-large", wording="v2")}
    frozen = replace(candidate("first"), graders={"large": graders})
    labels = [label("x", True), label("y", True, rubric="b.yaml")]
    records = Records.running(calibration(labels, frozen), split="validation")
    records.grade_label("x", 1.0)
    records.grade_label("y", 0.0)
    run_experiment(records)
    [found] = histories(records)[0].calibration
    assert (found.labels, found.agreement) == (1, 1)


def test_a_judge_lists_only_what_was_served_under_its_present_settings():
    design = experiment(graders=(rubric("tone"),))
    records = Records.running(design)
    records.pay(model="large", served_model="before")
    records.freeze(design, {digest_of("moved"): endpoint("large", identity="elsewhere")})
    records.start_run()
    for served in "edcba":
        records.pay(model="moved", served_model=served)
    assert histories(records)[0].served_models == list("abcde")
