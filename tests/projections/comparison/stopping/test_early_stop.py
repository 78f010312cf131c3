"""One arm's looks, and the report of a run that stopped, on hand-made events."""

import pytest
from msgspec.structs import replace

from evalledger.engine.audit.verifying.stops import stop_problems
from evalledger.journal.design import DecisionRule, ReportRule
from evalledger.journal.events import RunFinished
from evalledger.projections.comparison.stopping.case_order import CaseOrder
from evalledger.projections.comparison.stopping.early_stop import Watch
from evalledger.projections.views.details.show import Details
from evalledger.projections.views.report import report
from evalledger.projections.views.status import status
from support.graded import Graded, check

CASES = 200


def experiment(rule=None, **design):
    return Graded(CASES, decide=DecisionRule("g", stop_early=True, **(rule or {})), **design)


def fill(graded, old, new, grader="g"):
    """As `Graded.results`, but in the order of the run. Any cases that are left are pending."""
    order = CaseOrder(graded.design, graded.ids).cases
    for arm, letters in (("old", old), ("new", new)):
        by_case = dict(zip(order, letters, strict=False))
        graded.results(arm, "".join(by_case.get(case, ".") for case in range(CASES)), grader)
    return graded


def first_stop(graded):
    order = CaseOrder(graded.design, graded.ids)
    return Watch(graded.table(), order, graded.design.arm("new")).first_stop()


def finished(graded):
    graded.append(first_stop(graded).event)
    graded.append(RunFinished())
    return graded


def report_of(graded, **options):
    return report(graded.state, lambda position: graded.records[position - 1], **options)


def test_no_look_is_taken_while_one_of_its_cases_is_pending():
    assert first_stop(fill(experiment(), "n" * 20, "y" * 20)).event.units == 20
    assert first_stop(fill(experiment(), "n" * 99, "y" * 19 + "." + "y" * 79)) is None


def test_an_ungraded_pair_puts_a_stop_off_until_the_full_runs_coverage_is_safe():
    # 1 / g + sqrt((7 + ln(200 / g)) * (1 - g / 200) * 0.09 / g) is 0.108 at 61, and 0.095 at 71.
    assert first_stop(fill(experiment(), "n" * 99, "?" + "y" * 98)).event.units == 71


def test_a_lucky_start_does_not_pass_a_file_with_too_many_ungraded():
    assert first_stop(fill(experiment(), "n" * CASES, "y" * 19 + "?yyyyyy" * 26)) is None


def warnings_at_a_pass(old, new, margin):
    found = report_of(finished(fill(experiment({"margin": margin}), old, new)))
    assert found.decision == "pass"
    return [notice.code for notice in found.warnings]


@pytest.mark.parametrize("margin", [0, 0.005, 0.01, 0.015, 0.02])
def test_the_arms_own_ungraded_answers_do_not_make_its_stop_doubtful(margin):
    assert "baseline_ungraded" not in warnings_at_a_pass("nyyyn" * 40, "?" + "yynyy" * 40, margin)


def test_a_stop_is_doubtful_if_it_hangs_on_the_baselines_ungraded_answers():
    old, new = "??yyn" + "nyyyn" * 39, "nnyny" + "yyyny" * 39
    assert "baseline_ungraded" in warnings_at_a_pass(old, new, 0.02)


@pytest.mark.parametrize(
    ("old", "new", "second"), [("ny", "yy", "old"), ("yy", "ny", "new")], ids=["pass", "fail"]
)
def test_the_ranking_keeps_the_interval_of_the_stop(old, new, second):
    found = report_of(finished(fill(experiment(), old * 100, new * 100)))
    low, high = found.comparisons[0].interval
    row = found.ranking.arms[1]
    assert (row.arm, row.standing, row.confidence_at_stop) == (second, "behind", 0.95)
    assert row.difference_interval == ((low, high) if second == "new" else (-high, -low))


def test_a_pass_that_hangs_on_ungraded_answers_does_not_stop():
    rule = {"margin": 0.12}
    assert first_stop(fill(experiment(rule), "y" * CASES, "y" * CASES)).event.decision == "pass"
    assert first_stop(fill(experiment(rule), "y" * CASES, ("y" * 9 + "?") * 20)) is None


def test_a_pass_does_not_stop_while_the_scores_behind_it_are_falling():
    graded = experiment({"margin": 0.12})
    for case in range(CASES):
        graded.grade("old", case, passed=True, score=1.0)
        graded.grade("new", case, passed=True, score=0.6)
    assert first_stop(graded) is None


@pytest.mark.parametrize(
    ("costs", "decision"),
    [
        ([100], "pass"),
        ([170], None),
        ([240], None),
        ([300], "fail"),
        # The median is 1 or 9 times the baseline's, or halfway, as chance has it.
        ([100, 900], None),
        ([None], None),
    ],
)
def test_a_guard_must_be_clear_of_its_limit(costs, decision):
    graded = experiment({"max_cost_ratio": 2})
    for case in range(CASES):
        graded.answer("old", case, costs=[100])
        graded.answer("new", case, costs=[costs[case % len(costs)]])
    stop = first_stop(fill(graded, "n" * CASES, "y" * CASES))
    assert (stop.event.decision if stop else None) == decision


def test_small_clusters_do_not_speak_for_a_large_one_that_is_still_to_come():
    clusters = ("large",) * 100 + tuple(f"alone{number}" for number in range(100))
    graded = experiment({"seed": 2}, clusters=clusters)
    assert CaseOrder(graded.design, graded.ids).cases.index(0) > 20
    graded.results("old", "y" * 100 + "n" * 100).results("new", "n" * 100 + "y" * 100)
    stop = first_stop(graded)
    assert stop is None or stop.event.decision == "inconclusive"


def test_every_interval_of_a_stopped_run_is_wider_than_on_a_file_of_that_size():
    design = {"graders": [check("g"), check("h")], "report": ReportRule(("kind",), (1,))}
    old, new = "nnnny" * 4, "y" * 20
    stopped = finished(fill(fill(experiment(**design), old, new), old, new, "h"))
    whole = Graded(20, decide=DecisionRule("g"), **design)
    for grader in "gh":
        whole.results("old", old, grader).results("new", new, grader)

    def intervals(found):
        return [
            *(row.interval for row in (*found.scores, *found.comparisons, *found.slices)),
            *(row.difference_interval for row in (*found.slices, *found.ranking.arms)),
            *(row.pass_at.interval for row in found.pass_k),
            *(row.pass_at.difference_interval for row in found.pass_k),
        ]

    ours = report_of(stopped)
    pairs = list(zip(intervals(ours), intervals(report_of(whole)), strict=True))
    assert all(wide[0] < usual[0] and wide[1] >= usual[1] for wide, usual in pairs if usual)
    assert [(row.stopped_at, row.p_value) for row in ours.comparisons] == [(20, None)] * 2
    assert (ours.state, ours.decision, ours.pivotal) == ("complete", "pass", [])
    assert [notice.code for notice in ours.warnings] == ["simulated"]


def test_a_comparison_with_a_run_that_stopped_says_so_from_either_side():
    stopped = finished(fill(experiment(), "n" * 30, "y" * 30))
    whole = Graded(CASES).results("old", "n" * CASES).results("new", "y" * CASES)
    for ours, theirs in ((stopped, whole), (whole, stopped)):
        rows = report_of(ours, other=theirs.state).against.comparisons
        assert [(row.pairs, row.stopped_at, row.p_value) for row in rows] == [(20, 20, None)] * 2


def test_what_came_after_the_stop_counts_nowhere_but_keeps_its_rulings():
    graded = finished(fill(experiment(), "n" * 20 + "yyy", "y" * 20 + "nnn"))
    late = CaseOrder(graded.design, graded.ids).cases[20]
    graded.ruling("new", late, passed=True)
    found = report_of(graded)
    assert [(row.passed, row.graded, row.skipped) for row in found.scores] == [
        (0, 20, 180),
        (20, 20, 180),
    ]
    assert found.early_stopping.answers_left_out == 6
    assert "recheck_lapsed" not in [notice.code for notice in found.warnings]
    assert [(row.done, row.planned) for row in status(graded.state).progress] == [(40, 40)] * 2
    case = Details(graded.state, lambda at: graded.records[at - 1]).find(graded.ids[late])
    assert {(each.skipped, each.detail) for each in case.answers} == {
        (True, "after the early stop")
    }


@pytest.mark.parametrize(
    "forgery", [{"units": 24, "cases": 24}, {"decision": "fail"}, {"seed": 1}, {"interval": (0, 1)}]
)
def test_verify_finds_a_stop_that_the_results_do_not_give(forgery):
    graded = fill(experiment(), "n" * 30, "y" * 30)
    event = first_stop(graded).event
    assert list(stop_problems(graded.state, event)) == []
    assert list(stop_problems(graded.state, replace(event, **forgery))) == [
        "the early stop does not follow from the results before it"
    ]
