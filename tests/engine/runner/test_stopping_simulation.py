import os
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalledger.engine.runner.stopping_source import StoppingSource
from support.simulation import Step
from support.stopping_simulation import StoppingBatchWorld, StoppingWorld

SCHEDULES = int(os.environ.get("EVALLEDGER_SCHEDULES", "2"))

steps = st.builds(
    Step,
    seed=st.integers(0, 2**16),
    cases=st.sampled_from([40, 60]),
    concurrency=st.sampled_from([4, 1, 32]),
    prompt=st.integers(0, 1),
    assertion=st.integers(0, 1),
    panel=st.sampled_from([False, False, True]),
    microdollars=st.none() | st.integers(1, 300).map(lambda n: n * 1000),
    calls=st.none() | st.integers(0, 200),
    fault_rate=st.sampled_from([0.3, 0.0, 0.6]),
    crash_after_events=st.none() | st.integers(0, 400),
    no_wait=st.booleans(),
    interrupts=st.lists(st.floats(0, 20), max_size=2).map(tuple),
)


def play(schedule, kind=StoppingWorld):
    with tempfile.TemporaryDirectory() as folder:
        world = kind(Path(folder))
        for step in schedule:
            world.run(step)
        last = schedule[-1]
        calm = Step(cases=last.cases, prompt=last.prompt, assertion=last.assertion)
        for _ in range(world.runs_to_recover()):
            report = world.run(calm)
        assert report.state == "complete" and not any(row.ungraded for row in report.scores)


@settings(max_examples=SCHEDULES)
@given(st.lists(steps, min_size=1, max_size=3))
def test_the_promises_and_the_stop_hold_through_any_schedule(schedule):
    play(schedule)


@settings(max_examples=SCHEDULES)
@given(st.lists(steps, min_size=1, max_size=3))
def test_they_hold_in_waves_of_batches(schedule):
    play([replace(step, cases=step.cases + 30) for step in schedule], StoppingBatchWorld)


def test_looks_that_do_not_wait_for_slow_cases_are_caught(monkeypatch):
    monkeypatch.setattr(
        StoppingSource, "_take_due_looks", lambda source: source._take_looks(source._next)
    )
    with pytest.raises(AssertionError, match="undisturbed"):
        play([Step(cases=40, concurrency=32)])


def test_buying_far_beyond_the_stop_is_caught(monkeypatch):
    monkeypatch.setattr(StoppingSource, "_limit", property(lambda source: source._needed))
    with pytest.raises(AssertionError, match="beyond the stop"):
        play([Step(cases=40, concurrency=32)])
