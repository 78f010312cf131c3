"""Decisions by labels, from the command line."""

import json
import shutil
from xml.etree import ElementTree

import pytest

from support import codes
from support.labelling import (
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
from support.project import Project, cli
from support.server import PASS, chat, error

FAIL = PASS.replace('"score": 1', '"score": 0')


def test_a_judge_that_favours_one_of_two_equal_arms_passes_it_only_uncorrected(project, server):
    server.handler = lambda request: chat(PASS if " sure" in request.prompt else FAIL)
    rubric = {"g": {"judges": ["j"], "assertions": {"right": "Is right"}}}
    set_up(project, equal_arms(48), graders=rubric)
    assert project.run()["decision"] == "pass"
    rows = filled(drawn(project, 32))
    assert "labels_unused" in codes(project.json("report"))

    report = use(project, rows).run(code=4)
    row = only_comparison(report)
    low, high = row["corrected"]["interval"]
    assert (report["decision"], row["difference"]) == ("inconclusive", 0.5)
    assert row["interval"][0] > 0 and low < 0 < high
    new = report["scores"][1]
    assert (new["pass_rate"], new["corrected"]["labels"]) == (1, 32)
    assert new["corrected"]["interval"][0] < 0.5 < new["corrected"]["interval"][1]
    assert len(server.requests) == 96

    corrected = f"{row['corrected']['difference'] * 100:+.1f}"
    for flags in ([], ["--markdown", "-"], ["--html", "-"], ["--junit", "-"]):
        text = " ".join(project.text("report", *flags).replace("\\", "").split())
        assert "corrected by 32 labelled cases" in text and corrected in text and "+50.0" in text
    assert ElementTree.fromstring(project.text("report", "--junit", "-")).get("errors") == "1"

    # The journal alone gives it again.
    (project.folder / "labels.csv").unlink()
    project.text("export", "-o", project.folder / "all.jsonl")
    cli("import", project.folder / "all.jsonl", project.folder / "copy")
    again = json.loads(cli("report", project.folder / "copy", "--json").stdout)
    assert (again["scores"], again["comparisons"]) == (report["scores"], report["comparisons"])


def test_real_differences_pass_and_fail_and_bars_are_held_to_the_interval(project):
    label(set_up(project, fairly_judged(100, seldom, mostly)), 40)
    assert "labels_alone" not in codes(project.run())
    project.edit(decide={"labels": "labels.csv", "baseline": "new"}).run(code=1)

    def at_bar(bar, code):
        project.edit(decide={"labels": "labels.csv", "at_least": bar, "baseline": "old"})
        (gate,) = project.run(code=code)["gates"]
        return gate

    assert at_bar(0.7, code=0)["corrected"]["interval"][0] > 0.7
    gate = at_bar(0.85, code=4)
    assert gate["value"] == 0.9 and "inside the interval" in gate["reason"]
    project.edit(decide={"labels": "labels.csv", "at_least": 0.5})
    gates = project.run(code=1)["gates"]
    assert [gate["decision"] for gate in gates] == ["fail", "pass"]
    assert [gate["corrected"]["confidence"] for gate in gates] == [0.975, 0.975]


def test_a_judge_that_is_harsh_on_the_better_arm_is_overruled(project):
    rows = fairly_judged(40, seldom, mostly)
    for row in rows:
        row["new"] = row["new"].replace("sure", "maybe")
    set_up(project, rows).run(code=1)
    report = label(project, 30).run()
    assert only_comparison(report)["difference"] < 0

    # A judge that passes everything tells nothing, and the labels decide by themselves.
    report = project.edit(graders={"g": {"regex": "."}}).run()
    assert "labels_alone" in codes(report)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"arms": {"old": {"column": "old"}, "new": {"column": "new", "version": 2}}}, "edited"),
        ({"graders": {"g": {"regex": "sure$", "skip": "id == 'c0'"}}}, "skipped after"),
        ({"cases": "more.jsonl"}, "cases were added"),
        ({"repeats": 2}, "30 new answers"),
        ({"graders": {"h": {"regex": "sure$"}}}, 'drawn for the grader "g"'),
    ],
)
def test_labels_that_no_longer_fit_never_leave_the_judges_pass(project, change, cause):
    label(set_up(project, fairly_judged(32, seldom, mostly)), 30)
    project.cases(fairly_judged(33, seldom, mostly), "more.jsonl")
    project.edit(**change)
    assert "repeats" in change or "not_corrected" in codes(project.json("plan"))
    row = only_comparison(project.run(code=4))
    assert row["corrected"] is None and row["interval"][0] > 0 and cause in row["reason"]


def test_a_new_journal_takes_the_labels_once_it_has_made_the_same_draw(project):
    label(set_up(project, fairly_judged(32, seldom, mostly)), 30)
    shutil.rmtree(project.journal)
    reason = only_comparison(project.run(code=4))["reason"]
    assert "not drawn from this journal" in reason and "the old file then fits" in reason
    drawn(project, 30)
    project.run(code=0)


def test_rulings_on_the_drawn_cases_do_not_hide_the_bias_and_an_edit_is_warned_of(project):
    rows = filled(drawn(set_up(project, equal_arms(40)), 30))
    before = only_comparison(use(project, rows).run(code=4))
    wrong = next(row for row in rows if row["answer"].startswith("wrong n"))
    case = wrong["question"].replace("Q", "c")
    project.text("recheck", case, "--arm", "new", "--fail", "--reason", "It is wrong")
    report = project.json("report")
    assert only_comparison(report)["difference"] < before["difference"]
    assert only_comparison(report)["corrected"] == before["corrected"]
    assert "rulings_not_corrected" in codes(report) and "judge_edited" not in codes(report)

    project.edit(graders={"g": {"regex": "^right"}}).run(code=4)
    assert "judge_edited" in codes(label(project, 30).run(code=4))
    assert "judge_edited" not in codes(label(project, 30, "--seed", 1).run(code=4))


def test_more_labels_after_an_inconclusive_ending_are_carried_over_and_widen_it(project):
    label(set_up(project, equal_arms(60)), 30).run(code=4)
    rows = drawn(project, 60)
    assert [row["expected.passed"] for row in rows] == [
        *(row["expected.passed"] for row in filled(rows[:60])),
        *[""] * 60,
    ]
    report = use(project, filled(rows)).run(code=4)
    # The chance of a normal deviate within the root of 6.25 + ln 2.
    assert only_comparison(report)["corrected"]["confidence"] == pytest.approx(0.991586, abs=1e-6)
    assert "interval_widened" in codes(report)
    assert "several_draws" in codes(label(project, 30, "--seed", 1).run(code=4))


def test_challengers_share_the_error_and_a_skip_can_leave_one_too_few_labels(project):
    arms = {
        "old": {"column": "old"},
        "new": {"column": "new"},
        "some": {"column": "new", "skip": "id.endswith('1') or id.endswith('2')"},
    }
    set_up(project, fairly_judged(40, seldom, mostly), arms=arms, repeats=2)
    rows = filled(drawn(project, 30))
    new, some = use(project, rows).run(code=4)["comparisons"]
    assert (new["decision"], new["corrected"]["confidence"]) == ("pass", 0.975)
    assert new["corrected"]["labels"] == 30 and len(rows) > 120
    assert some["corrected"] is None and "and it takes 30" in some["reason"]
    report = label(project, 40).run()
    assert report["comparisons"][1]["corrected"]["labels"] == 32
    assert "uncorrected ranking" in project.text("report")


def test_clusters_widen_the_corrected_interval(project):
    rows = fairly_judged(40, lambda case: case < 20, lambda case: case >= 10)
    for case, row in enumerate(rows):
        row["topic"] = f"t{case // 10}"
    plain = only_comparison(label(set_up(project, rows), 30).run(code=None))
    project.edit(cases={"file": "cases.jsonl", "cluster": "topic"})
    clustered = only_comparison(project.run(code=4))
    assert clustered["corrected"]["difference"] == plain["corrected"]["difference"]
    assert clustered["corrected"]["interval"][0] < plain["corrected"]["interval"][0] - 0.5


def test_failed_answers_and_guards_still_count(project, server):
    """Both arms are always right, but "new" fails to answer three cases."""
    broken = {"new 0", "new 1", "new 2"}
    server.handler = lambda request: error(400) if request.prompt in broken else chat("right sure")
    arms = {"old": {"column": "old"}, "new": {"model": "m", "prompt": "new {{ n }}"}}
    rows = [{"n": case, "old": "right sure"} for case in range(36)]
    set_up(project, rows, arms=arms, decide={"margin": 0.12})
    row = only_comparison(label(project, 36).run(code=4))
    assert row["corrected"]["labels"] == 33 and row["corrected"]["interval"][0] > -0.12
    assert "counted as failed (3 of 36 pairs)" in row["reason"]

    project.edit(decide={"labels": "labels.csv", "margin": 0.5}).run(code=0)
    project.edit(decide={"labels": "labels.csv", "margin": 0.5, "max_cost_ratio": 2})
    assert "cost" in only_comparison(project.run(code=4))["reason"]


def test_another_experiment_is_corrected_only_by_labels_on_the_same_cases(project, server):
    label(set_up(project, equal_arms(40)), 30).run(code=4)
    (project.folder / "other").mkdir()
    other = Project(project.folder / "other", server)
    set_up(other, equal_arms(40)[::-1], arms={"old": {"column": "old"}}, decide={})
    report = project.json("report", "--against", other.file)
    assert "not_corrected" in codes(report)
    assert [row["corrected"] for row in report["against"]["comparisons"]] == [None, None]

    label(other, 30).run(code=4)
    report = project.json("report", "--against", other.file)
    _, new = report["against"]["comparisons"]
    assert new["corrected"]["difference"] == only_comparison(report)["corrected"]["difference"]
    assert "not_corrected" not in codes(report)


@pytest.mark.parametrize("no_verdict", ['return "n/a"', "raise ValueError"])
def test_a_label_counts_where_the_judge_gave_no_verdict(project, no_verdict):
    """Each arm alone is right on 8 of 100 cases. The judge ducks those that "new" loses."""
    rows = fairly_judged(100, lambda case: case >= 8, lambda case: case < 92)
    body = f'if answer.startswith("wrong n"):\n        {no_verdict}\n    return "right" in answer'
    project.write("judge.py", f"def grade(case, answer):\n    {body}\n")
    set_up(project, rows, graders={"g": {"python": "judge:grade"}})
    report = label(project, 100).run(code=4)
    row = only_comparison(report)
    assert row["interval"][0] > 0
    assert (row["corrected"]["difference"], row["corrected"]["labels"]) == (0, 100)
    low, high = row["corrected"]["labels_alone"]
    assert low == -high
    assert [score["corrected"]["pass_rate"] for score in report["scores"]] == [0.92, 0.92]


def test_a_pass_is_doubted_if_it_needs_the_baselines_missing_answers_to_be_wrong(project, server):
    broken = {"0", "1", "2"}
    server.handler = lambda request: error(400) if request.prompt in broken else chat("right sure")
    arms = {"old": {"model": "m", "prompt": "{{ n }}"}, "new": {"column": "new"}}
    rows = [{"n": case, "new": "right sure"} for case in range(36)]
    set_up(project, rows, arms=arms, decide={"margin": 0.12})
    rows = filled(drawn(project, 36))
    assert "baseline_ungraded" not in codes(use(project, rows).run())

    # Had the baseline been right on those three, "new" would have lost them.
    for row in rows:
        if row["n"] in broken:
            row["expected.passed"] = "no"
    warnings = {each["code"]: each["message"] for each in use(project, rows).run()["warnings"]}
    assert "-8.3 points" in warnings["baseline_ungraded"]


@pytest.mark.parametrize("decide", [{}, {"at_least": 0.1}, {"stop_early": True}])
def test_a_report_on_a_file_whose_labels_were_refused_shows_no_pass(project, decide):
    set_up(project, equal_arms(30))
    rows = filled(drawn(project, 30))
    project.edit(decide={"baseline": "old"} | decide).run()
    use(project, rows[1:]).refused()

    report = project.json("report")
    assert report["decision"] == "inconclusive" and "labels_unused" not in codes(report)
    assert report["warnings"][0]["code"] == "labels_not_applied"
    for flags in ([], ["--markdown", "-"]):
        text = project.text("report", *flags)
        assert "PASS" not in text and "INCONCLUSIVE" in text
    junit = ElementTree.fromstring(project.text("report", "--junit", "-"))
    assert int(junit.get("errors")) == 1 + len(report["gates"])
    assert json.loads(cli("report", project.journal, "--json").stdout)["decision"] == "pass"
