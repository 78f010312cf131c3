from evalledger.journal.events import ApprovalFinished, ApprovalStarted
from evalledger.projections.grades.approvals import Approvals, Refusal, approvals
from support.graded import Graded


def start_step(graded, case, repeat=0):
    step = f"step {case} {repeat}"
    graded.append(ApprovalStarted(step, "new", graded.ids[case], repeat))
    graded.answer("new", case, repeat, step=step)
    return step


def take_step(graded, case, repeat=0, **ending):
    ending.setdefault("content", graded.design.cases[case])
    graded.append(ApprovalFinished(start_step(graded, case, repeat), **ending))


def approvals_of(graded):
    return approvals(graded.table(), graded.texts())


def test_an_experiment_with_no_steps_has_no_approvals():
    assert approvals_of(Graded().results("new", "y")) == []


def test_only_the_arms_and_answers_that_took_a_step_are_counted():
    graded = Graded(2, repeats=2).results("old", "yy yy").results("new", "yy yy")
    take_step(graded, 1, repeat=0, approved=("a", "b"))
    take_step(graded, 1, repeat=1, approved=("c",), refused=("d", "e"))
    refusals = [Refusal("c1", 1, "d"), Refusal("c1", 1, "e")]
    assert approvals_of(graded) == [Approvals("new", steps=2, approved=3, refusals=refusals)]


def test_a_step_that_raised_is_refused_with_its_exception():
    graded = Graded()
    take_step(graded, 0, error="Traceback:\n  File app.py\nValueError: closed\n\n")
    assert approvals_of(graded)[0].refusals == [Refusal("c0", 0, "ValueError: closed")]


def test_steps_that_never_ended_and_cases_that_were_edited_are_named():
    graded = Graded(2)
    start_step(graded, 0)
    take_step(graded, 1, content="before the edit", approved=("a",))
    assert approvals_of(graded) == [
        Approvals("new", steps=2, approved=1, interrupted=["c0"], outdated=["c1"])
    ]
