import pytest

from evalledger.journal.events import ApprovalFinished, ApprovalStarted, JobAccepted
from support.records import Records


@pytest.fixture
def records():
    return Records.running()


def test_a_reply_is_saved_under_its_call_at_the_position_of_its_completion(records):
    first, second = records.start(call="x"), records.start(call="y")
    positions = {"y": records.settle(second), "x": records.settle(first)}
    assert records.state.saved_calls.replies == positions


def test_an_attempt_with_no_reply_saves_nothing_even_if_it_was_paid_for(records):
    records.void(records.start())
    records.lose(records.start())
    records.settle(records.start(), reply=None)
    records.reconcile(records.start(), 2)
    assert records.state.saved_calls.replies == {}


@pytest.mark.parametrize("end", [Records.settle, Records.void, Records.lose])
def test_an_accepted_job_is_kept_across_runs_until_its_attempt_completes(records, end):
    job = JobAccepted(records.start(call="x"), "job-1")
    records.add(job)
    records.start_run()
    records.pay(call="y")
    assert records.state.saved_calls.jobs == {"x": job}
    end(records, job.attempt)
    assert records.state.saved_calls.jobs == {}


def test_reconciling_forgets_a_job_only_if_it_is_that_very_attempt(records):
    lost = records.start(call="x")
    records.lose(lost)
    job = JobAccepted(records.start(call="x"), "job-2")
    records.add(job)
    records.reconcile(lost, 2)
    assert records.state.saved_calls.jobs == {"x": job}
    records.reconcile(job.attempt, 2)
    assert records.state.saved_calls.jobs == {}


def test_an_approval_has_no_position_until_it_finishes_or_once_it_is_tried_again(records):
    approvals = records.state.saved_calls.approvals
    records.add(ApprovalStarted("step", "old", "a", 0))
    assert approvals == {"step": None}
    position = records.add(ApprovalFinished("step", "content"))
    assert approvals == {"step": position}
    records.add(ApprovalStarted("step", "old", "a", 0))
    assert approvals == {"step": None}
