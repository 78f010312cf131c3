"""Labels drawn from an experiment, and then used to calibrate its grader."""

import csv
import io
import json

from support import codes
from support.builders import calibrate
from support.project import cli
from support.server import chat, usual


def drawn_rows(project, *flags):
    return list(csv.DictReader(io.StringIO(project.text("label", *flags).lstrip("\ufeff"))))


def test_draws_for_different_splits_do_not_overlap(project):
    project.setup(9).run()
    splits = ("train", "validation", "test")
    assert (
        len(
            {
                row["id"]
                for split in splits
                for row in drawn_rows(project, "-n", 3, "--split", split)
            }
        )
        == 9
    )


def test_fields_that_are_not_text_reach_the_calibrated_judge_as_they_reached_the_experiments(
    project, server
):
    project.write(
        "v1.yaml", "assertions: {right: 'Names {{ facts[1] }}{% if strict %} exactly{% endif %}'}"
    )
    rows = [{"question": "Q", "facts": ["a", "b"], "strict": False}]
    project.setup(rows, graders={"g": {"judges": ["j"], "rubric": "v1.yaml"}}).run()
    project.cases(
        [row | {"expected.passed": "yes", "strict": "FALSE"} for row in drawn_rows(project)],
        "labels.jsonl",
    )
    calibrate(
        project.edit(
            calibrate={"labels": "labels.jsonl", "candidates": {"v1": "v1.yaml"}, "profiles": ["j"]}
        )
    )
    first, second = server.to("judge")
    assert first.prompt == second.prompt and "Names b\n" in first.prompt


def test_a_drawn_sample_is_blind_seeded_and_once_filled_in_calibrates_the_grader(project, server):
    answers = ['=good("x")', "'good\nlines ", "-bad"]
    server.handler = lambda request: (
        usual(request) if request.model == "judge" else chat(answers[int(request.prompt[-2])])
    )
    project.write("v1.yaml", "assertions: {right: 'Says {{ answer }}'}")
    rows = [{"question": f"Question {n}?", "answer": "42", "hidden": "HIDDEN"} for n in range(3)]
    project.setup(rows, graders={"g": {"judges": ["j"], "rubric": "v1.yaml"}}).two_arms().run()
    assert 1 < len({project.text("label", "-n", 1, "--seed", seed // 2) for seed in range(12)}) <= 3
    path = project.folder / "labels.csv"
    project.text("label", "-o", path)
    assert "may hold labels" in cli("label", project.file, "-o", path, code=2).stderr
    with path.open(encoding="utf-8-sig", newline="") as file:
        drawn = list(csv.DictReader(file))
    assert (
        len(drawn) == 3
        and "HIDDEN" not in json.dumps(drawn)
        and all(row["answer"][0] == "'" for row in drawn)
    )

    def fill_in(**cells):
        with path.open("w", newline="") as file:
            writer = csv.DictWriter(file, list(drawn[0]))
            writer.writeheader()
            writer.writerows(row | {"expected.passed": "yes"} | cells for row in drawn)

    project.edit(
        calibrate={"labels": "labels.csv", "candidates": {"v1": "v1.yaml"}, "profiles": ["j"]}
    )
    fill_in(answer="Edited")
    assert "not the one that was drawn" in project.refused(command="calibrate")
    fill_in()
    asked = {request.prompt for request in server.to("judge")}
    standing = calibrate(project)["judges"][0]["calibration"][0]
    assert {request.prompt for request in server.to("judge")} == asked
    assert (standing["labels"], standing["agreement"], standing["stale"]) == (3, 1, None)
    project.write("v1.yaml", "assertions: {right: Is different}")
    assert "calibration_stale" in codes(project.run())
