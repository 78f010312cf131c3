import pytest

from evalledger.journal.calibration import Selection
from evalledger.journal.limits import Limit
from evalledger.projections.folds.state import replay
from support.records import NEW_YEAR, Records, calibration, experiment, label

CALIBRATION = calibration([label("x", passed=True)])


def test_a_run_keeps_its_number_revision_selection_and_start():
    records = Records()
    records.freeze(experiment())
    records.freeze(CALIBRATION)
    records.wait(40)
    records.start_run("test", tags=["hard"])
    [run] = records.state.runs.all
    assert (run.number, run.revision, run.started) == (1, 2, NEW_YEAR + 40)
    assert (run.selection, run.ms) == (Selection("test", ("hard",)), 0)


@pytest.mark.parametrize("lock_held", [True, False])
@pytest.mark.parametrize(
    ("end", "state"), [(Records.finish, "complete"), (Records.pause, "paused")]
)
def test_a_run_that_ended_says_how_whoever_holds_the_lock(end, state, lock_held):
    records = Records.running()
    end(records)
    assert records.state.runs.state(lock_held) == state


def test_only_the_lock_tells_a_live_run_from_a_crashed_one():
    runs = Records.running().state.runs
    assert runs.state(lock_held=True) == "running"
    assert runs.state(lock_held=False) == "interrupted"


def test_a_crashed_run_is_not_brought_to_life_by_a_later_runs_lock():
    records = Records.running()
    records.start_run()
    runs = records.state.runs
    assert [runs.state(True, run) for run in runs.all] == ["interrupted", "running"]


def test_a_journal_with_no_run_is_about_to_have_one_or_was_interrupted():
    runs = Records().state.runs
    assert runs.representative is None
    assert (runs.state(True), runs.state(False)) == ("running", "interrupted")


def test_a_finished_calibration_does_not_make_a_paused_experiment_complete():
    records = Records.running(experiment())
    runs = records.state.runs
    records.finish()
    records.start_run()
    records.pause("Out of money.")
    records.freeze(CALIBRATION)
    records.start_run("validation")
    assert runs.representative.number == 3
    records.finish()
    assert (runs.representative.number, runs.state(False)) == (2, "paused")
    assert runs.representative.pause.reason == "Out of money."


def test_a_calibration_gives_the_state_if_it_paused_or_there_is_no_experiment():
    records = Records.running(CALIBRATION, split="validation")
    runs = records.state.runs
    records.finish()
    assert (runs.representative.number, runs.representative.pause) == (1, None)
    records.freeze(experiment())
    records.start_run()
    records.finish()
    records.start_run("validation", revision=1)
    records.pause()
    assert runs.representative.number == 3


def test_time_counts_within_runs_and_not_between_them():
    records = Records.running()
    records.wait(300)
    records.pause()
    records.wait(9000)
    records.answer("old", "a")
    records.start_run()
    records.wait(50)
    records.start()
    runs = records.state.runs
    lifetime, per_run = Limit("", "seconds", 1000), Limit("per_run", "seconds", 40)
    assert (runs.time_used(lifetime), runs.time_left(lifetime)) == (350, 650)
    assert (runs.time_used(per_run), runs.time_left(per_run)) == (50, -10)


def test_a_crashed_run_lasted_until_its_own_last_event():
    records = Records.running(experiment())
    records.wait(200)
    attempt = records.start()
    records.wait(86_400_000)
    records.abandon(attempt)
    records.reconcile(attempt, 2)
    records.recheck("old", "a", passed=True)
    records.freeze(experiment())
    records.set_limits()
    records.start_run()
    assert [run.ms for run in records.state.runs.all] == [200, 0]


def test_a_clock_that_goes_back_gives_no_negative_time():
    records = Records.running()
    records.wait(-500)
    records.finish()
    assert records.state.runs.all[0].ms == 0


def run_a_program(records, end=Records.finish):
    records.freeze(design=None)
    records.start_run()
    end(records)


def crash(records):
    """Nothing is written."""


@pytest.mark.parametrize(
    ("end", "state"),
    [(Records.pause, "paused"), (crash, "interrupted"), (Records.finish, "complete")],
)
@pytest.mark.parametrize(("design", "split"), [(experiment(), None), (CALIBRATION, "validation")])
def test_a_finished_program_leaves_other_work_in_the_state_it_had(design, split, end, state):
    records = Records.running(design, split=split)
    end(records)
    run_a_program(records, crash)
    run_a_program(records)
    runs = records.state.runs
    assert (runs.representative.number, runs.state(False)) == (1, state)


def test_a_finished_calibration_looks_past_a_program_to_the_experiment():
    records = Records.running(experiment())
    records.pause()
    run_a_program(records)
    records.freeze(CALIBRATION)
    records.start_run("validation")
    records.finish()
    assert records.state.runs.state(False) == "paused"


def test_a_program_gives_the_state_if_it_paused_or_is_all_that_there_is():
    records = Records()
    run_a_program(records, Records.pause)
    run_a_program(records)
    assert records.state.runs.state(False) == "complete"
    records.freeze(experiment())
    records.start_run()
    records.finish()
    run_a_program(records, Records.pause)
    assert records.state.runs.state(False) == "paused"


def in_progress_at(records, position, lock_held=False):
    return replay(records[:position]).runs.in_progress(records[position:], lock_held)


@pytest.mark.parametrize("end", [Records.pause, Records.finish])
def test_a_run_that_went_on_to_end_was_in_progress_until_then(end):
    records = Records.running(experiment())
    records.pay()
    ended = end(records)
    records.start_run()
    assert all(in_progress_at(records, position) for position in range(1, ended))
    assert not in_progress_at(records, ended, lock_held=True)


def test_a_run_that_crashed_is_not_made_good_by_the_end_of_the_next():
    records = Records.running(experiment())
    attempt = records.start()
    abandoned = records.abandon(attempt)
    resumed = records.start_run()
    records.finish()
    found = [in_progress_at(records, at, lock_held=True) for at in (attempt, abandoned, resumed)]
    assert found == [False, False, True]


@pytest.mark.parametrize("lock_held", [True, False])
def test_the_last_run_was_in_progress_if_it_still_is(lock_held):
    records = Records.running(experiment())
    assert in_progress_at(records, records.pay(), lock_held) is lock_held
