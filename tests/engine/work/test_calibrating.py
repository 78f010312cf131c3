"""Grading labelled answers with each candidate and profile, and choosing among them."""

import re

import pytest

from support import warning
from support.builders import calibrate
from support.server import HANG, PASS, chat, error, usual

FAIL = '{"reason": "it is wrong", "score": 0}'


def label(n, passed, **more):
    answer = f"{'good' if passed else 'bad'} {n}."
    return {
        "id": f"l{n}",
        "split": "validation",
        "question": "Q",
        "answer": answer,
        "expected": {"passed": passed},
    } | more


def honest(request):
    return chat(PASS if "good" in request.prompt else FAIL)


def calibration(project, server, rows, profiles="p", **changes):
    server.handler = honest
    project.cases(rows, "labels.jsonl")
    project.write("v1.yaml", "assertions: {right: Is right}")
    section = {
        "labels": "labels.jsonl",
        "candidates": {"v1": "v1.yaml"},
        "profiles": list(profiles),
    } | changes
    return project.edit(
        models={name: server.model(f"judge-{name}") for name in profiles}, calibrate=section
    )


def test_a_judge_that_always_passes_has_high_accuracy_no_kappa_and_a_warning(project, server):
    calibration(project, server, [label(n, n >= 10, feedback="Off topic") for n in range(100)])
    server.handler = usual
    report = calibrate(project)
    row = report["calibration"][0]
    assert [row["metrics"][name] for name in ("accuracy", "cohen_kappa", "fails_caught")] == [
        0.9,
        0,
        0,
    ]
    assert "0 of 10 fails" in warning(report, "low_label_agreement")
    first = row["disagreements"][0]
    assert (first["expected"], first["actual"], first["feedback"], first["reason"]) == (
        False,
        True,
        "Off topic",
        "right: fine",
    )
    assert (row["cost_usd"], row["metrics"]["judge_calls"], len(row["samples"]["agreement"])) == (
        "0.02",
        100,
        100,
    )


def test_judges_that_agree_with_each_other_can_all_be_wrong(project, server):
    labels = [label(n, n % 2 == 0) | ({"answer": f"good {n}"} if n < 8 else {}) for n in range(20)]
    ensemble = calibrate(calibration(project, server, labels, "pqr"))["choice"]["ensembles"][0]
    assert (
        ensemble["profiles_agree"],
        ensemble["majority_agreement"],
        ensemble["majority_is_better"],
    ) == (
        1,
        0.8,
        False,
    )
    assert "80.0% with the labels" in " ".join(project.text("report").split())


def test_a_majority_beats_judges_whose_mistakes_differ(project, server):
    calibration(project, server, [label(n, True) for n in range(3)], "pqr")
    server.handler = lambda request: chat(
        FAIL if f"good {'pqr'.index(request.model[-1])}" in request.prompt else PASS
    )
    assert calibrate(project)["choice"]["ensembles"][0]["majority_is_better"]


def test_a_killed_and_then_paused_calibration_ends_with_the_same_figures(project, server):
    labels = [label(n, n % 3 > 0) | ({"answer": "good"} if n == 0 else {}) for n in range(12)]
    whole = calibrate(
        calibration(project, server, labels, "pq"), "--journal", project.folder / "whole"
    )
    server.requests.clear()
    server.handler = lambda request: HANG if request.number == 7 else honest(request)
    project.edit(concurrency=1).kill_when(lambda: len(server.requests) == 7, command="calibrate")
    assert calibrate(project.edit(limits={"calls": 15}), code=3)["choice"]["chosen"] is None
    assert len(server.requests) == 14  # A unit starts only with room to ask twice.
    resumed = calibrate(project.edit(limits=None))
    for report in (whole, resumed):
        for row in report["calibration"]:
            del row["metrics"]["grading_ms"], row["samples"]["grading_ms"]
    assert resumed["calibration"] == whole["calibration"] and len(server.requests) == 25
    assert len(project.events("--type", "unit_written")) == project.json("verify")["units"] == 24


def test_a_corrected_label_is_rescored_and_buys_nothing(project, server):
    wrong = label(0, True) | {"expected": {"passed": False}}
    assert (
        calibrate(calibration(project, server, [wrong]))["calibration"][0]["metrics"]["agreement"]
        == 0
    )
    assert (
        calibrate(calibration(project, server, [label(0, True)]))["calibration"][0]["metrics"][
            "agreement"
        ]
        == 1
    )
    assert len(server.requests) == 1


def test_labels_from_a_spreadsheet_are_selected_by_split_and_tag(project, server):
    calibration(project, server, [], labels="labels.csv", repeats=2)
    project.write(
        "labels.csv",
        "ID;Split;Answer;Tags;Expected.Passed;"
        "expected.assertions.right.score;expected.assertions.gone.passed\n"
        "a;Train;good 1;x, y;yes;0,95;\n"
        "b;train;bad 2;y;FAIL;;1\n"
        "c;train;good 3;;TRUE;;\n"
        "d;test;good 4;y;1;;\n",
    )
    report = calibrate(project, "--split", "train", "--tag", "y")
    metrics = report["calibration"][0]["metrics"]
    assert (
        metrics["labels"],
        metrics["agreement"],
        metrics["abstentions"],
        metrics["stability"],
    ) == (2, 0.75, 2, 1)
    assert '"gone"' in warning(report, "unknown_assertion") and len(server.requests) == 4


@pytest.mark.parametrize(
    ("labels", "changes", "said"),
    [
        ([label(0, True, split="train")], {}, "no label is in the validation split"),
        (
            [label(0, True)],
            {"profiles": "p", "require": {"agreemnt": {"min": 1}}},
            'Did you mean "agreement"',
        ),
        ([label(0, True), label(0, False, split="test")], {}, 'duplicate id "l0"'),
        ([label(0, True), label(0, True, id="other", split="test")], {}, "same answer"),
        ([label(0, True, expected={})], {}, "labels.jsonl:1: the label expects nothing"),
        ([label(0, True, expected={"score": 7})], {}, "not between 0 and 1"),
        (
            [label(0, True, rubric="../v1.yaml")],
            {"candidates": {"f": "folder"}},
            "leaves the folder",
        ),
        (
            [label(0, True, rubric="link.yaml")],
            {"candidates": {"f": "folder"}},
            "leaves the folder",
        ),
        (
            [label(0, True)],
            {"candidates": {"v1": "v1.yaml", "v2": "folder/r.yaml"}},
            "Missing: right. Added: other.",
        ),
    ],
)
def test_a_bad_calibration_is_refused_before_any_call(project, server, labels, changes, said):
    calibration(project, server, labels, **changes)
    project.write("folder/r.yaml", "assertions: {other: X}")
    (project.folder / "folder/link.yaml").symlink_to(project.folder / "v1.yaml")
    assert said in project.refused(command="calibrate")


def test_an_unknown_profile_is_refused(project, server):
    calibration(project, server, [label(0, True)]).edit(models={"q": server.model("judge")})
    assert 'no model "p"' in project.refused(command="calibrate")


def test_candidates_rank_by_their_worst_profile_then_cost_within_the_bounds(project, server):
    candidates = {name: f"{name}.yaml" for name in ("v1", "uneven", "dear", "steady")}
    labels = [label(n, True, split="test" if n > 9 else "validation") for n in range(12)]
    calibration(project, server, labels, "pq", candidates=candidates, allow_added=["more"])
    for name in candidates:
        project.write(
            f"{name}.yaml", f"assertions: {{right: {name}{', more: dear' * (name == 'dear')}}}"
        )
    mistakes = {
        "v1": {"p": 5, "q": 5},
        "uneven": {"p": 0, "q": 3},
        "dear": {"p": 2, "q": 2},
        "steady": {"p": 2, "q": 2},
    }

    def handler(request):
        wrong = next(
            by[request.model[-1]]
            for name, by in mistakes.items()
            if f"\n{name}\n" in request.prompt
        )
        return chat(FAIL if any(f"good {n}." in request.prompt for n in range(wrong)) else PASS)

    server.handler = handler
    choice = calibrate(project)["choice"]
    assert [each["candidate"] for each in choice["ranking"]] == ["steady", "dear", "uneven", "v1"]
    assert (choice["chosen"], choice["ranking"][0]["difference"], choice["test_seen_by"]) == (
        "steady",
        0.3,
        0,
    )
    project.edit(
        calibrate=project.settings["calibrate"] | {"require": {"judge_calls": {"min": 11}}}
    )
    assert calibrate(project)["choice"]["chosen"] == "dear"
    assert calibrate(project, "--split", "test")["choice"]["test_seen_by"] == 4


def test_an_outage_does_not_choose_between_candidates(project, server):
    labels = [label(n, True) for n in range(10)]
    calibration(project, server, labels, candidates={"v1": "v1.yaml", "v2": "v2.yaml"})
    project.write("v2.yaml", "assertions: {right: Is better}")
    project.edit(models={"p": server.model("judge-p", attempts=1)})

    def handler(request, down=True):
        if "Is better" in request.prompt:
            return error(500) if down and re.search(r"good [01]\.", request.prompt) else chat(PASS)
        return chat(FAIL if "good 0." in request.prompt else PASS)

    server.handler = handler
    report = calibrate(project)
    assert report["choice"]["chosen"] is None and "failed calls" in report["choice"]["reason"]
    assert "2 of 10 are ungraded" in warning(report, "ungraded")
    server.handler = lambda request: handler(request, down=False)
    assert calibrate(project)["choice"]["chosen"] == "v2"


def test_a_look_at_one_tag_does_not_replace_the_whole_split_in_the_report(project, server):
    calibrate(calibration(project, server, [label(0, True, tags=["x"]), label(1, False)]))
    assert calibrate(project, "--tag", "x")["calibration"][0]["metrics"]["labels"] == 1
    assert project.json("report")["calibration"][0]["metrics"]["labels"] == 2


def test_a_test_split_that_gave_no_verdict_has_not_been_seen(project, server):
    calibrate(calibration(project, server, [label(0, True), label(1, True, split="test")]))
    server.handler = lambda request: error(400)
    assert calibrate(project, "--split", "test", code=4)["choice"]["test_seen_by"] == 0


def test_a_finished_calibration_does_not_make_a_paused_experiment_complete(project, server):
    project.setup().run("--pilot", 1, code=3)
    models = project.settings["models"]
    calibration(project, server, [label(0, True)], "j").edit(models=models)
    assert calibrate(project)["state"] == "complete"
    assert project.json("report")["state"] == project.json("status")["state"] == "paused"
