from pathlib import Path

import pytest


def files_named(plan):
    messages = [each["message"] for each in plan["warnings"] if each["code"] == "encoding"]
    return [Path(message.partition(" is read as ")[0]).name for message in messages]


@pytest.mark.parametrize("flags", [[], ["--simulate"]])
def test_the_plan_names_each_file_that_is_not_utf8(project, flags):
    project.setup(arms={"a": {"model": "m", "prompt_file": "prompt.txt"}}).edit(cases="a.csv")
    (project.folder / "prompt.txt").write_text("Answer {{ question }}", encoding="utf-16")
    (project.folder / "a.csv").write_text("question\ncafé\n", encoding="cp1252")
    assert files_named(project.json("plan", *flags)) == ["prompt.txt", "a.csv"]


def test_the_plan_of_a_calibration_names_its_labels_and_each_rubric_once(project):
    candidates = {"old": "old.yaml", "new": "new.yaml"}
    project.setup(
        graders={"g": {"judges": ["j"], "rubric": "old.yaml"}},
        calibrate={"labels": "labels.csv", "candidates": candidates, "profiles": ["j"]},
    )
    labels = "id,split,question,answer,expected.passed\na,validation,Why?,café,yes\n"
    (project.folder / "labels.csv").write_text(labels, encoding="cp1252")
    for name in candidates.values():
        (project.folder / name).write_text("assertions: {right: Is right}", encoding="utf-16")
    plan = project.json("plan", "--calibrate")
    assert files_named(plan) == ["old.yaml", "labels.csv", "new.yaml"]


def test_naming_the_encoding_of_the_same_cases_buys_nothing(project, server):
    text = "question\n日本の首都はどこですか\n"
    (project.folder / "a.csv").write_text(text, encoding="utf-8")
    project.setup().edit(cases="a.csv").run()
    bought = len(server.requests)
    (project.folder / "a.csv").write_text(text, encoding="shift_jis")
    project.edit(cases={"file": "a.csv", "encoding": "shift_jis"}).run()
    assert len(server.requests) == bought
