"""Labels across edits to the experiment and further draws."""

import pytest

from support import codes
from support.labelling import (
    CHECK,
    drawn,
    equal_arms,
    fairly_judged,
    filled,
    label,
    mostly,
    only_comparison,
    seldom,
    set_up,
    use,
)
from support.project import cli

# The chance of a normal deviate within the root of 6.25 + ln 2.
AFTER_DOUBLING = pytest.approx(0.991586, abs=1e-6)


def test_labels_fit_again_once_an_added_case_is_removed(project):
    rows = fairly_judged(41, seldom, mostly)
    before = only_comparison(label(set_up(project, rows[:40]), 30).run())
    # This id comes late in the drawing order, so both draws have the same rows.
    project.cases([*rows[:40], rows[40] | {"id": "c40"}])
    project.run(code=4)
    label(project, 30).run()
    first, second = project.events("--type", "cases_drawn")
    assert first["answers"] == second["answers"]
    project.cases(rows[:40])
    assert only_comparison(project.run()) == before


def test_labels_are_carried_over_a_new_column_and_a_renamed_arm(project):
    rows = equal_arms(32)
    before = only_comparison(label(set_up(project, rows), 30).run(code=4))
    project.cases([row | {"note": "unused"} for row in rows])
    project.edit(arms={"old": {"column": "old"}, "newer": {"column": "new"}}).run(code=4)
    again = drawn(project, 30)
    assert again == filled(again)
    report = use(project, again).run(code=4)
    assert only_comparison(report)["corrected"] == before["corrected"]
    assert "arm_edited" not in codes(report)


def test_a_new_column_does_not_count_as_more_labelled_cases(project):
    rows = equal_arms(32)
    label(set_up(project, rows), 30).run(code=4)
    project.cases([row | {"note": "unused"} for row in rows])
    project.run(code=4)
    assert only_comparison(label(project, 30).run(code=4))["corrected"]["confidence"] == 0.95


def test_no_label_is_carried_to_another_question_or_answer(project):
    rows = fairly_judged(30, seldom, mostly)
    label(set_up(project, rows), 30).run()
    rows[0]["question"] = "Another"
    rows[1]["new"] = "right, reworded, and sure"
    project.cases(rows)
    project.run(code=4)
    blank = {row["answer"] for row in drawn(project, 30) if not row["expected.passed"]}
    assert blank == {rows[0]["old"], rows[0]["new"], rows[1]["new"]}


def test_only_an_edited_arms_rows_are_left_blank_and_that_is_warned_of(project):
    rows = [row | {"tuned": f"so {row['new']}"} for row in fairly_judged(30, seldom, mostly)]
    label(set_up(project, rows), 30).run()
    project.edit(arms={"old": {"column": "old"}, "new": {"column": "tuned"}}).run(code=4)
    note = cli("label", project.file, "--by-case", "--size", 30).stderr
    assert "labels of 30 are carried" in note and "not blind" in note and "another --seed" in note
    assert codes(label(project, 30).run()) == {"arm_edited"}


def test_another_deciding_grader_starts_a_new_comparison(project):
    label(set_up(project, equal_arms(40)), 30).run(code=4)
    report = project.edit(graders={"first": {"regex": "^right"}} | CHECK).run(code=4)
    assert "judge_edited" not in codes(report)
    assert "the old file then fits" in report["comparisons"][0]["reason"]
    assert not any(row["expected.passed"] for row in drawn(project, 40))
    assert label(project, 40).run(code=4)["comparisons"][0]["corrected"]["confidence"] == 0.95


def test_more_labels_widen_a_bar_that_was_unsettled(project):
    arms = {"new": {"column": "new"}}
    set_up(project, equal_arms(60), arms=arms, decide={"at_least": 0.5})
    label(project, 30).run(code=4)
    (gate,) = label(project, 60).run(code=4)["gates"]
    assert gate["corrected"]["confidence"] == AFTER_DOUBLING


def test_added_cases_widen_the_corrected_interval(project):
    rows = fairly_judged(60, lambda case: case % 2, lambda case: case % 4 < 2)
    set_up(project, rows[:30])
    project.cases(rows)
    project.run(code=4)
    row = only_comparison(label(project, 30).run(code=4))
    assert row["corrected"]["confidence"] == AFTER_DOUBLING
