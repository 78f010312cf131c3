import pytest

from evalledger.cli.render.report.decision import decision_paragraphs
from evalledger.journal.calibration import Expectation
from evalledger.journal.design import DecisionRule
from evalledger.journal.events import ApprovalStarted
from evalledger.projections.views.report import report
from evalledger.projections.views.warnings.grades import MostlyErrors
from support.records import (
    Records,
    arm,
    calibration,
    candidate,
    cents,
    check,
    experiment,
    label,
    panel,
    program_journal,
    rubric,
    vote,
)


def report_of(records, **options):
    return report(records.state, records.read, **options)


def codes(found):
    return [notice.code for notice in found.warnings]


def test_a_report_says_where_in_the_journal_it_stands():
    records = Records.running(experiment("abc", repeats=2))
    position = records.pause("Out of money.")
    found = report_of(records)
    assert (found.name, found.state, found.pause_reason) == ("trial", "paused", "Out of money.")
    assert (found.position, found.head, found.revision) == (position, f"hash-{position}", 1)
    assert (found.cases, found.repeats, found.choice, found.against) == (3, 2, None, None)
    assert (codes(found), found.graded_anything) == (["partial", "ungraded"], False)


@pytest.mark.parametrize(
    ("deciding", "main", "per_pass"),
    [(None, "exact", 3), ("short", "short", 6), ("panel", "exact", 3)],
)
def test_cost_per_pass_is_under_the_deciding_grader_or_else_the_first(deciding, main, per_pass):
    rule = DecisionRule(deciding) if deciding else None
    graders = (check("exact"), check("short"))
    records = Records.running(experiment(graders=graders, panel=panel("large"), decide=rule))
    for case in "ab":
        records.answer("old", case, attempts=(records.pay(3),))
        records.grade("old", case, passed=True)
        records.grade("old", case, passed=case == "a", grader="short")
    found = report_of(records)
    assert (found.main_grader, found.arms[0].cost_per_pass_usd) == (main, cents(per_pass))
    assert found.graded_anything


@pytest.mark.parametrize(("cause", "has_errors"), [("error", True), ("refused", False)])
def test_a_report_has_errors_if_one_cost_it_an_answer_a_vote_or_a_label(cause, has_errors):
    for design in (experiment(), experiment(graders=(), panel=panel("large"))):
        records = Records.running(design)
        records.answer("old", "a", cause=cause)
        assert report_of(records).has_errors is has_errors

    records = Records.running(experiment(graders=(rubric("tone", judges=["small", "large"]),)))
    records.answer("old", "a")
    records.grade("old", "a", grader="tone", votes=(vote("right", 1.0), vote("right", cause, 1)))
    assert report_of(records).has_errors is has_errors

    records = Records.running(calibration([label("x", True)]), split="validation")
    records.grade_label("x", cause)
    assert report_of(records).has_errors is has_errors


def test_a_calibration_has_a_row_for_each_split_candidate_and_profile():
    candidates = [candidate(name, profiles=["small", "large"]) for name in ("first", "second")]
    design = calibration([label("x", True), label("y", True, split="train")], *candidates)
    records = Records.running(design, split="validation")
    records.start_run("train")
    assert [(row.split, row.candidate, row.profile) for row in report_of(records).calibration] == [
        (split, name, profile)
        for split in ("train", "validation")
        for name in ("first", "second")
        for profile in ("small", "large")
    ]


def test_the_report_that_ends_a_run_has_that_runs_state_and_labels():
    records = Records.running(experiment())
    records.pause()
    records.freeze(calibration([label("x", True), label("y", True, tags=("hard",))]))
    records.start_run("validation")
    records.start_run("validation", tags=["hard"])
    records.finish()
    whole = report_of(records)
    own = report_of(records, own_run=records.state.runs.all[-1])
    assert (whole.state, whole.calibration[0].planned) == ("paused", 2)
    assert (own.state, own.pause_reason, own.calibration[0].planned) == ("complete", None, 1)


def test_a_programs_report_has_its_spend_and_no_results():
    found = report_of(program_journal(), other=Records.running(experiment()).state)
    assert (found.state, found.revision, found.spend.settled_usd) == ("complete", None, cents(3))
    assert (found.scores, found.calibration, found.against) == ([], [], None)
    assert (codes(found), found.has_errors) == (["unknown_cost", "no_experiment"], False)


def test_a_programs_calls_add_to_an_experiments_spend_and_leave_its_results_alone():
    records = Records.running(experiment(graders=(rubric("tone"),)))
    records.answer("old", "a", attempts=(records.pay(3),))
    before = report_of(records)
    records.freeze(design=None)
    records.start_run()
    records.pay(4, role="program")
    after = report_of(records)
    assert (after.scores, after.arms, after.judges) == (before.scores, before.arms, before.judges)
    assert (after.revision, after.spend.settled_usd) == (1, cents(7))


def test_an_experiments_warnings_of_every_kind_reach_the_report_in_order():
    records = Records.running(experiment("a", graders=(rubric("tone"),)))
    graders = (rubric("tone", judges=["small", "large"]),)
    records.freeze(experiment("a", graders=graders))
    records.start_run()
    records.pay(served_model="may")
    records.pay(served_model="june")
    records.add(ApprovalStarted("step", "old", "a", 0))
    records.answer("old", "a", step="step")
    records.grade("old", "a", grader="tone", votes=(vote("right", 1.0), vote("right", "error", 1)))
    records.recheck("old", "a", passed=False, grader="tone", grader_spec="before an edit")
    assert codes(report_of(records)) == [
        "partial",
        "served_model_changed",
        "ungraded",
        "judge_changed",
        "missing_votes",
        "approval_interrupted",
        "recheck_lapsed",
    ]


def test_a_calibrations_warnings_reach_the_report():
    design = calibration([label("x", assertions={"gone": Expectation(True)})])
    records = Records.running(design, split="validation")
    records.grade_label("x", "error")
    records.finish()
    assert codes(report_of(records)) == ["unknown_assertion", "ungraded"]


def test_only_a_journal_that_holds_an_experiment_is_compared_with():
    records = Records.running(experiment("a"))
    assert report_of(records, other=program_journal().state).against is None
    found = report_of(records, other=Records.running(experiment("b")).state)
    assert (found.against.shared_cases, codes(found)[-1]) == (0, "nothing_shared")


def with_errors(where, errors, cause="error", **design):
    """Of 20 cases, on which the arm is otherwise better. It breaks under "tone", or altogether."""
    cases = [str(case) for case in range(20)]
    graders = (check("exact"), rubric("tone"))
    records = Records.running(experiment(cases, graders=graders, **design))
    for name in ("old", "new"):
        for number, case in enumerate(cases):
            broken = where if name == "new" and number < errors else None
            records.answer(name, case, cause=cause if broken == "arm" else None)
            records.grade(name, case, passed=name == "new")
            said = cause if broken == "judge" else 1.0
            records.grade(name, case, grader="tone", votes=(vote("right", said),))
            if name == "new":
                records.pair(case, (cause, cause) if broken == "seat" else ("tie", "tie"))
    records.finish()
    return report_of(records)


@pytest.mark.parametrize(
    ("where", "graders"),
    [("arm", ["exact", "tone", "panel"]), ("judge", ["tone"]), ("seat", ["panel"])],
)
def test_a_report_lists_where_errors_left_most_answers_ungraded(where, graders):
    found = with_errors(where, 11, panel=panel("large"))
    assert found.mostly_errors == [MostlyErrors("new", grader, 11, 20) for grader in graders]
    assert found.decision is None
    assert with_errors(where, 10, panel=panel("large")).mostly_errors == []


def test_answers_that_do_not_apply_or_are_skipped_are_not_errors():
    assert with_errors("judge", 19, cause="not_applicable").mostly_errors == []
    arms = (arm("old"), arm("new", skipped=tuple(map(str, range(3, 20)))))
    assert with_errors("judge", 2, arms=arms).mostly_errors == [MostlyErrors("new", "tone", 2, 3)]


def test_errors_under_a_grader_that_does_not_decide_stop_a_pass_and_not_a_fail():
    found = with_errors("judge", 11, decide=DecisionRule("exact"))
    assert (found.comparisons[0].decision, found.decision) == ("pass", "inconclusive")
    assert [each.lead for each in decision_paragraphs(found)] == ["INCONCLUSIVE", "PASS"]
    found = with_errors("judge", 11, decide=DecisionRule("exact"), baseline="new")
    assert found.decision == "fail"
    assert [each.lead for each in decision_paragraphs(found)] == ["FAIL", "INCONCLUSIVE"]


@pytest.mark.parametrize(
    ("cause", "words"),
    [
        ("reasoning_only", "reasoning only"),
        ("tool_call", "tool call"),
        ("unfinished", "unfinished"),
    ],
)
def test_a_cause_is_counted_in_words_and_explained_once(cause, words):
    first, second = (notice.message for notice in with_errors("arm", 5, cause).warnings)
    assert f'(5 {words}). "{words.capitalize()}" is a reply that' in first
    assert second.endswith(f"5 of 20 are ungraded (5 {words}).")


@pytest.mark.parametrize(("wrong", "is_doubtful"), [(10, True), (0, False)])
def test_a_pass_that_rests_on_the_baselines_ungraded_answers_is_warned_of(wrong, is_doubtful):
    cases = [str(case) for case in range(100)]
    rule = DecisionRule("exact", margin=0.1)
    records = Records.running(experiment(cases, graders=(check("exact"),), decide=rule))
    for number, case in enumerate(cases):
        records.answer("old", case, cause="truncated" if number < 10 else None)
        records.grade("old", case, passed=True)
        records.answer("new", case)
        records.grade("new", case, passed=number >= wrong)
    records.finish()
    found = report_of(records)
    assert found.decision == "pass"
    assert ("baseline_ungraded" in codes(found)) == is_doubtful
