import pytest

from evalledger.projections.calibration.judge_history import judge_histories
from evalledger.projections.comparison.other_experiment import against, against_notices
from support.graded import Graded, arm, assertion, check, panel, rubric


def notices(ours, theirs):
    table, other = ours.table(), theirs.table()
    found = against_notices(
        against(table, other), judge_histories(ours.state, ours.design), table, other
    )
    return {notice.code: notice.message for notice in found}


def judged(fingerprint, served_model=None, name="ours"):
    graded = Graded(graders=[rubric("g", assertion("a"), fingerprint=fingerprint)], name=name)
    graded.attempt(1, served_model=served_model)
    return graded


def test_cases_are_matched_by_id_whatever_their_order():
    ours = Graded({"a": "A", "b": "B", "c": "C"}, [arm("old")]).results("old", "nyy")
    theirs = Graded({"c": "C", "x": "X", "b": "B"}, [arm("old")], name="theirs")
    found = against(ours.table(), theirs.results("old", "nyn").table())
    [row] = found.comparisons
    assert (found.other, found.shared_cases) == ("theirs", 2)
    assert (row.pairs, row.difference, row.confidence) == (2, 1, 0.95)


def test_an_arm_meets_its_namesake_or_else_the_other_baseline_under_shared_graders():
    ours = Graded(graders=[check("only ours"), check("g")]).results("old", "y").results("new", "n")
    theirs = Graded(arms=[arm("new"), arm("x"), arm("prod")], baseline="prod")
    theirs.results("new", "y").results("prod", "n")
    rows = against(ours.table(), theirs.table()).comparisons
    assert [(row.grader, row.arm, row.baseline, row.difference) for row in rows] == [
        ("g", "old", "prod", 1),
        ("g", "new", "new", -1),
    ]
    # Our baseline is compared too, so there are two comparisons.
    assert rows[0].confidence == 0.975


def test_the_clusters_are_this_experiments():
    ours = Graded(3, clusters=("a", "a", "b")).results("old", "yyn")
    theirs = Graded(3).results("old", "nnn")
    assert against(ours.table(), theirs.table()).comparisons[0].test == "paired_t"


@pytest.mark.parametrize(
    ("differs", "missing"), [({"cases": {"x": "X"}}, "case"), ({"graders": [check("x")]}, "grader")]
)
def test_experiments_with_nothing_in_common_say_what_is_missing(differs, missing):
    assert notices(Graded(), Graded(name="theirs", **differs)) == {
        "nothing_shared": f'No {missing} has the same name here and in "theirs".'
    }


def test_panels_are_mentioned_only_when_both_have_one():
    with_panel = Graded(panel=panel(None))
    assert list(notices(with_panel, with_panel)) == ["panel_not_compared"]
    assert notices(with_panel, Graded()) == notices(Graded(), with_panel) == {}


def test_shared_cases_whose_fields_differ_are_counted():
    ours = Graded({"a": "A", "b": "B", "c": "C", "d": "D"})
    theirs = Graded({"c": "C", "b": "edited", "a": "A"}, name="theirs")
    assert notices(ours, theirs) == {
        "cases_differ": '1 of the shared cases have other fields in "theirs".'
    }


def test_another_fingerprint_is_reported_in_place_of_another_served_model():
    assert notices(judged("aaa", "v1"), judged("bbb", "v2", name="theirs")) == {
        "judge_changed": 'The judge fingerprint of "g" is aaa here and bbb in "theirs". '
        "A difference may be the judge's, not the arm's."
    }


def test_the_same_judge_served_by_another_model_is_reported():
    assert notices(judged("aaa", "v1"), judged("aaa", "v2", name="theirs")) == {
        "served_model_changed": '"g" was served by v1 here and by v2 in "theirs".'
    }


@pytest.mark.parametrize(("ours", "theirs"), [("v1", "v1"), ("v1", None), (None, "v1")])
def test_a_served_model_that_is_the_same_or_unknown_is_not_reported(ours, theirs):
    assert notices(judged("aaa", ours), judged("aaa", theirs)) == {}
