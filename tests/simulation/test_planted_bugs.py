from functools import partial

import pytest

from support.simulation import planted_bugs as bugs
from support.simulation.paths import schedule_of
from support.simulation.schedule import Kind, Run, Schedule, Step
from support.simulation.world import play

LATER_SEEDS = 60
"""A change in the engine's timing changes what a seed does, so these are tried if need be."""

CAUGHT_BY = {
    bugs.send_before_the_commit: ("plain", 1, "promise 1: an attempt is on disk"),
    bugs.release_an_unknown_hold: ("plain", 1, "promise 1: the ledger brackets the bill"),
    bugs.check_after_the_call: ("plain", 6, "promise 2: dollars"),
    bugs.fail_an_unreadable_verdict: ("plain", 20, "promise 4: a grade is what was served"),
    bugs.count_an_ungraded_case_as_failed: ("plain", 1, "promise 4: with nothing graded"),
    bugs.fold_what_is_not_journaled: ("plain", 0, "promise 5: a replay gives"),
    bugs.keep_quiet_about_unknown_costs: ("plain", 0, "promise 6: an unknown cost is warned of"),
    bugs.give_up_a_call_at_a_hang_up: ("meter", 1, "promise 1: a sound reply is settled"),
    bugs.leave_the_hold_out_of_a_case_limit: ("meter", 2, "promise 2: a case limit"),
    bugs.end_a_reply_before_the_commit: ("meter", 0, "promise 3: a reply is on disk"),
    bugs.take_a_cut_stream_as_unbilled: ("meter", 35, "promise 1: the ledger brackets the bill"),
    bugs.end_a_cut_stream_tidily: ("meter", 5, "promise 6: a cut stream is dropped"),
    bugs.keep_an_answer_made_around_an_outage: ("metered-arm", 24, "promise 4: an answer was"),
    bugs.run_a_finished_tool_again: ("tools", 2, "promise 3: a finished tool runs once"),
    bugs.look_without_waiting_for_slow_cases: ("stops", 1, "where an undisturbed run has it"),
    bugs.buy_far_beyond_the_stop: ("stops", 3, "little is bought beyond the stop"),
    bugs.free_what_a_crash_left_open: ("budget", 12, "promise 1: a budget brackets the bill"),
    bugs.count_a_collected_batch_as_held: ("budget", 9, "promise 1: a pause at a budget is true"),
    bugs.trust_another_journals_checkpoint: ("meter", 2, "equals a full fold"),
    bugs.trust_another_versions_checkpoint: ("meter", 2, "equals a full fold"),
    bugs.keep_a_report_after_its_results_changed: ("plain", 0, "promise 5"),
    bugs.leave_a_window_behind_its_run: ("plain", 1, "promise 5"),
    bugs.load_a_state_without_its_saved_calls: ("plain", 29, "promise 3: a finished call"),
}


def failures(schedule_for, first_seed):
    for seed in range(first_seed, first_seed + 1 + LATER_SEEDS):
        try:
            play(schedule_for(seed))
        except AssertionError as failure:
            yield str(failure)


@pytest.mark.parametrize("plant", CAUGHT_BY, ids=lambda plant: plant.__name__)
def test_a_planted_bug_is_caught(monkeypatch, plant):
    path, seed, broken = CAUGHT_BY[plant]
    plant(monkeypatch)
    assert any(broken in failure for failure in failures(partial(schedule_of, path), seed))


def test_runs_that_are_granted_the_same_dollars_are_caught(monkeypatch):
    runs = [Run(seed=seed, cases=4) for seed in range(4)]
    bugs.count_only_what_was_reported(monkeypatch)
    with pytest.raises(AssertionError, match="promise 2: a shared budget"):
        play(Schedule([Kind()] * 4, [Step(runs, budget_microdollars=20_000)]))


def test_a_batch_that_is_given_up_too_soon_is_caught(monkeypatch):
    def one_case_with_many_faults(seed):
        return Schedule([Kind(batches=True)], [Step([Run(seed, cases=1, fault_rate=0.8)])])

    bugs.give_up_a_batch_too_soon(monkeypatch)
    found = failures(one_case_with_many_faults, first_seed=6)
    assert any("promise 3: a finished call is never bought again" in each for each in found)
