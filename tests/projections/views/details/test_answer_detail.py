from evalledger.journal.events import ApprovalFinished, ApprovalStarted
from evalledger.projections.grades.table import GradeTable
from evalledger.projections.views.details.answer_detail import (
    AnswerDetail,
    ArmAnswers,
    GradeDetail,
    PairDetail,
    VoteDetail,
    label_answers,
)
from support.records import (
    Records,
    arm,
    calibration,
    candidate,
    cents,
    experiment,
    label,
    panel,
    rubric,
    vote,
)


def answers_of(records, case=0):
    table = GradeTable(records.state, records.state.revisions.design)
    return ArmAnswers(table, records.texts).of_case(case)


def test_every_arm_and_repeat_is_listed_even_if_skipped_or_pending():
    design = experiment(repeats=2, arms=(arm("old"), arm("new", skipped=("a",))))
    pending = [GradeDetail(grader="exact", passed=None, score=None, ungraded="pending")]
    assert answers_of(Records.running(design)) == [
        AnswerDetail(arm="old", repeat=0, ungraded="pending", grades=pending),
        AnswerDetail(arm="new", repeat=0, skipped=True),
        AnswerDetail(arm="old", repeat=1, ungraded="pending", grades=pending),
        AnswerDetail(arm="new", repeat=1, skipped=True),
    ]


def test_an_answer_has_its_text_and_time_or_why_there_is_none():
    records = Records.running(experiment())
    records.answer("old", "a", value="six", ms=80, detail="not shown")
    records.answer("new", "a", value=None, cause="error", detail="Traceback")
    old, new = answers_of(records)
    assert (old.answer, old.ms, old.ungraded, old.detail) == ("six", 80, None, "")
    assert (new.answer, new.ungraded, new.detail) == (None, "error", "Traceback")


def test_an_answer_has_a_cost_only_if_it_used_calls_and_all_are_priced():
    records = Records.running(experiment(repeats=2))
    records.answer("old", "a", attempts=(records.pay(1), records.pay(2)))
    records.answer("new", "a", attempts=(records.pay(1), records.pay(None)))
    records.answer("old", "a", repeat=1)
    assert [answer.cost_usd for answer in answers_of(records)[:3]] == [cents(3), None, None]


def test_an_answer_has_its_approval_once_that_has_finished():
    records = Records.running(experiment())
    records.add(ApprovalStarted("step", "old", "a", 0))
    records.answer("old", "a", step="step")
    assert answers_of(records)[0].approval is None
    finished = ApprovalFinished("step", "content", approved=("refund",))
    records.add(finished)
    assert answers_of(records)[0].approval == finished


def test_a_check_gives_its_reason_and_a_ruling_overrides_its_result():
    records = Records.running(experiment())
    records.answer("old", "a")
    records.grade("old", "a", passed=False, score=0.25, outcome="close", detail="Off by one.")
    common = {"grader": "exact", "ungraded": None, "outcome": "close", "detail": "Off by one."}
    assert answers_of(records)[0].grades == [GradeDetail(passed=False, score=0.25, **common)]
    records.recheck("old", "a", passed=True, reason="Near enough.")
    assert answers_of(records)[0].grades == [
        GradeDetail(passed=True, score=1, ruling="Near enough.", **common)
    ]


def test_a_rubric_gives_each_judges_vote_and_reason():
    grader = rubric("tone", ["kind", "brief"], judges=["small", "large"])
    records = Records.running(experiment(graders=(grader,)))
    records.answer("old", "a")
    votes = (
        vote("kind", 0.9),
        vote("kind", "error", 1),
        vote("brief", 0.2),
        vote("brief", None, 1),
    )
    records.grade("old", "a", grader="tone", votes=votes, detail="not shown")
    [grade] = answers_of(records)[0].grades
    assert (grade.passed, grade.detail) == (False, "")
    assert grade.votes == [
        VoteDetail("kind", "small", "pass", 0.9, "why kind"),
        VoteDetail("kind", "large", "error", None, "why kind"),
        VoteDetail("brief", "small", "fail", 0.2, "why brief"),
        VoteDetail("brief", "large", "n/a", None, "why brief"),
    ]


def test_the_panels_votes_go_with_the_right_repeat_and_are_from_the_arms_side():
    records = Records.running(experiment(repeats=2, panel=panel("small", "large")))
    for repeat in (0, 1):
        records.answer("old", "b", repeat)
        records.answer("new", "b", repeat)
    records.pair("b", ("B", "A"), ("A", "tie"), repeat=1)
    votes = [
        VoteDetail("shown second", "small", "win", None, "why 0"),
        VoteDetail("shown first", "small", "win", None, "why 1"),
        VoteDetail("shown second", "large", "loss", None, "why 2"),
        VoteDetail("shown first", "large", "tie", None, "why 3"),
    ]
    assert [answer.panel for answer in answers_of(records, case=1)] == [
        None,
        PairDetail(None, "pending", []),
        None,
        PairDetail("tie", None, votes),
    ]


def test_a_label_has_the_grades_that_exist_for_each_repeat():
    candidates = [candidate(name, profiles=["small", "large"]) for name in ("first", "second")]
    design = calibration([label("x", True)], *candidates, repeats=2)
    records = Records.running(design, split="validation")
    records.grade_label("x", 0.75, by="second", on="small", repeat=1)
    records.grade_label("x", "error", by="first", on="large", repeat=1)
    first, second = label_answers(records.state, records.texts, design, design.labels[0])
    assert first == AnswerDetail(arm="label", repeat=0, answer="field of x")
    assert [(each.grader, each.passed, each.score, each.ungraded) for each in second.grades] == [
        ("first on large", None, None, "error"),
        ("second on small", True, 0.75, None),
    ]
    assert second.grades[1].votes == [VoteDetail("right", "small", "pass", 0.75, "why right")]


def test_a_seat_that_gave_no_winner_shows_why():
    records = Records.running(experiment(panel=panel("large")))
    records.answer("old", "a")
    records.answer("new", "a")
    records.pair("a", ("unreadable", "A"))
    pair = answers_of(records)[1].panel
    assert (pair.result, pair.ungraded) == (None, "unreadable")
    assert [vote.verdict for vote in pair.votes] == ["unreadable", "win"]
