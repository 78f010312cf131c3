import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalledger.engine.paying.sharing import settling
from evalledger.engine.paying.sharing.reports import Reports
from evalledger.projections.folds.shared_budget import Member
from support.budget_simulation import BudgetStep, BudgetWorld
from support.simulation import Step

SCHEDULES = int(os.environ.get("EVALLEDGER_SCHEDULES", "3"))

steps = st.builds(
    Step,
    seed=st.integers(0, 2**16),
    cases=st.integers(1, 4),
    concurrency=st.sampled_from([4, 1, 32]),
    prompt=st.integers(0, 1),
    panel=st.booleans(),
    no_wait=st.booleans(),
    microdollars=st.none() | st.integers(1, 100).map(lambda n: n * 1000),
    fault_rate=st.sampled_from([0.3, 0.0, 0.8]),
    crash_after_events=st.integers(0, 60) | st.none(),
    interrupts=st.lists(st.floats(0, 4), max_size=2).map(tuple),
)
budget_steps = st.builds(
    BudgetStep,
    steps=st.tuples(steps, steps, steps),
    microdollars=st.sampled_from([20_000, 8000, 3000, 50_000, 200_000]),
    settles=st.booleans(),
    seconds_to_midnight=st.sampled_from([1, 3, 5000]),
)


def play(schedule):
    with tempfile.TemporaryDirectory() as folder:
        world = BudgetWorld(Path(folder))
        for step in schedule:
            world.run(step)
        reports = world.run(BudgetStep((Step(cases=1),) * 2, microdollars=10**7, settles=True))
        assert [report.state for report in reports] == ["complete"] * 2


@settings(max_examples=SCHEDULES)
@given(st.lists(budget_steps, min_size=1, max_size=3))
def test_the_promises_hold_under_a_shared_budget_through_any_schedule(schedule):
    play(schedule)


def count_only_what_was_reported(monkeypatch):
    monkeypatch.setattr(Member, "spare", property(lambda _: 0))


def free_what_a_crash_left_open(monkeypatch):
    def settled_only(_state, _run, membership):
        return {day: use.__replace__(held=0) for day, use in membership.days.items()}

    monkeypatch.setattr(settling, "_days_of", settled_only)


@pytest.mark.parametrize(
    ("plant", "crash", "promise"),
    [(count_only_what_was_reported, None, 2), (free_what_a_crash_left_open, 16, 1)],
)
def test_a_bug_planted_in_the_budget_is_caught(monkeypatch, plant, crash, promise):
    runs = tuple(Step(seed=seed, cases=4, crash_after_events=crash) for seed in (1, 2))
    plant(monkeypatch)
    with pytest.raises(AssertionError, match=f"promise {promise}: a .*budget"):
        play([BudgetStep(runs, microdollars=12_000, settles=True, seconds_to_midnight=5000)])


def test_a_pause_that_counts_a_collected_batch_as_held_is_caught(monkeypatch):
    idle = Step(cases=1, microdollars=1, fault_rate=0.0)
    batches = Step(seed=1, cases=12, no_wait=True, fault_rate=0.0)
    schedule = [BudgetStep((idle, idle, batches), 10_000, seconds_to_midnight=5000)] * 3
    play(schedule)
    monkeypatch.setattr(Reports, "collected", lambda _: {})
    with pytest.raises(AssertionError, match="a pause at a budget is true"):
        play(schedule)
