import os
import tempfile
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from evalledger.engine.endpoints.endpoint import Hold
from evalledger.engine.meter.gate import CallGate
from evalledger.engine.meter.relay import Relay
from evalledger.engine.paying.admission import Admission
from evalledger.engine.paying.batches import finding
from evalledger.engine.paying.caller import Caller
from evalledger.engine.paying.recorder import Recorder
from evalledger.journal.events import AttemptAbandoned, Exchange
from evalledger.projections.folds.budget import Amount
from evalledger.projections.folds.ledger import EntryChange, Ledger
from evalledger.projections.folds.texts import Texts
from evalledger.projections.views import answer_detail
from support.batch_simulation import BatchWorld
from support.meter_simulation import PURPOSES, MeterStep, MeterWorld
from support.simulation import Step, World
from support.tool_simulation import ToolWorld

SCHEDULES = int(os.environ.get("EVALLEDGER_SCHEDULES", "20"))
METER_SCHEDULES = int(os.environ.get("EVALLEDGER_SCHEDULES", "15"))
BATCH_SCHEDULES = int(os.environ.get("EVALLEDGER_SCHEDULES", "12"))
TOOL_SCHEDULES = int(os.environ.get("EVALLEDGER_SCHEDULES", "4"))

steps = st.builds(
    Step,
    seed=st.integers(0, 2**16),
    cases=st.integers(1, 4),
    repeats=st.integers(1, 2),
    concurrency=st.sampled_from([4, 1, 32]),
    prompt=st.integers(0, 1),
    assertion=st.integers(0, 1),
    panel=st.booleans(),
    similar=st.booleans(),
    no_wait=st.booleans(),
    microdollars=st.none() | st.integers(1, 100).map(lambda n: n * 1000),
    calls=st.none() | st.integers(0, 60),
    seconds=st.none() | st.integers(1, 8),
    fault_rate=st.sampled_from([0.3, 0.0, 0.8]),
    crash_after_events=st.none() | st.integers(0, 60),
    interrupts=st.lists(st.floats(0, 4), max_size=2).map(tuple),
)
schedules = st.lists(steps, min_size=1, max_size=5)


def play(schedule):
    play_in(World, schedule)


def play_in(kind, schedule):
    with tempfile.TemporaryDirectory() as folder:
        world = kind(Path(folder))
        for step in schedule:
            world.run(step)
        calm = {
            "microdollars": None,
            "calls": None,
            "seconds": None,
            "crash_after_events": None,
            "interrupts": (),
            "no_wait": False,
        }
        last = replace(schedule[-1], fault_rate=0, **calm)
        for _ in range(world.runs_to_recover()):
            report = world.run(last)
        assert report.state == "complete" and all(
            set(score.ungraded) <= {"unreadable"} for score in report.scores
        )


@settings(max_examples=SCHEDULES)
@given(schedules)
def test_the_five_promises_hold_through_any_schedule(schedule):
    play(schedule)


@settings(max_examples=TOOL_SCHEDULES)
@given(schedules)
def test_the_promises_hold_with_tools_images_and_embeddings(schedule):
    play_in(ToolWorld, schedule)


@settings(max_examples=BATCH_SCHEDULES)
@given(schedules)
def test_the_promises_hold_with_batches(schedule):
    play_in(BatchWorld, schedule)


def test_a_batch_that_is_given_up_too_soon_is_caught(monkeypatch):
    monkeypatch.setattr(finding, "SECONDS_TO_APPEAR", 0)
    with pytest.raises(AssertionError, match="promise 3"):
        play_in(BatchWorld, [Step(seed=97, cases=1, fault_rate=0.8)])


def test_a_batch_is_polled_after_a_second_and_then_backs_off_to_a_minute(tmp_path):
    world = BatchWorld(tmp_path)
    world.seconds_to_run = (400,)
    world.run(Step(cases=1, assertion=0))
    looks = [0, *world.looks[: len(world.looks) // 2]]
    waits = [round(later - earlier) for earlier, later in pairwise(looks)]
    assert waits == sorted(waits)
    assert (waits[0], waits[-2:]) == (1, [60, 60])


def search(schedules, play):
    searching = settings(max_examples=1000, phases=[Phase.generate], report_multiple_bugs=False)
    searching(given(schedules)(play))()


def send_before_the_commit(monkeypatch):
    durable = Recorder.durable

    async def only_outside_attempts(recorder, is_alone=False):
        if not any(entry.outcome == "open" for entry in recorder.state.ledger.entries.values()):
            await durable(recorder)

    monkeypatch.setattr(Recorder, "durable", only_outside_attempts)


def release_an_unknown_hold(monkeypatch):
    apply = Ledger.apply

    def releasing(ledger, record):
        change = apply(ledger, record)
        if isinstance(record.event, AttemptAbandoned):
            ledger.entries[record.event.attempt] = change.after.__replace__(outcome="void")
            return EntryChange(change.before, ledger.entries[record.event.attempt])
        return change

    monkeypatch.setattr(Ledger, "apply", releasing)


def check_after_the_call(monkeypatch):
    exceeded = Admission.limit_passed_by
    monkeypatch.setattr(
        Admission,
        "limit_passed_by",
        lambda admission, _: exceeded(admission, {"arm": Amount(usd=1, calls=1)}),
    )
    # Leave the catch to the provider's bill, since `verify` would see this one first.
    monkeypatch.setattr("evalledger.engine.audit.verifying._Auditor._admission", lambda *_: ())


@pytest.mark.parametrize(
    ("plant", "promise"),
    [(send_before_the_commit, 1), (release_an_unknown_hold, 1), (check_after_the_call, 2)],
)
def test_a_planted_bug_is_caught(monkeypatch, plant, promise):
    plant(monkeypatch)
    with pytest.raises(AssertionError, match=f"promise {promise}"):
        search(schedules, play)


def test_a_tool_that_runs_again_after_it_finished_is_caught(monkeypatch):
    monkeypatch.setattr(Texts, "tool_result", lambda *_: None)
    # Leave the catch to the tool's own count, since these would see it first.
    monkeypatch.setattr("evalledger.engine.audit.verifying.tool_problems", lambda *_: ())
    monkeypatch.setattr(answer_detail, "tool_run_details", lambda *_: [])
    with pytest.raises(AssertionError, match="a finished tool runs once"):
        play_in(ToolWorld, [Step(seed=1, cases=4, crash_after_events=50)])


def test_tokens_a_minute_are_kept(tmp_path):
    world = World(tmp_path)
    assert world.run(Step(cases=20, concurrency=32), tpm=3000).state == "complete"
    judged = [(at, tokens) for at, model, tokens in world.sent_at if model == "judge"]
    busiest = max(
        sum(tokens for at, tokens in judged if start <= at < start + 59.9) for start, _ in judged
    )
    assert 2000 < busiest <= 3000 < sum(tokens for _, tokens in judged)


conversations = st.tuples(st.sampled_from(list(PURPOSES)), st.integers(0, 11))
meter_steps = st.builds(
    MeterStep,
    seed=st.integers(0, 2**16),
    copies=st.integers(1, 2),
    replays=st.sampled_from([True, True, True, False]),
    microdollars_left=st.sampled_from([None, 500, 1000, 100, 3000, 6000]),
    calls_left=st.none() | st.integers(0, 20),
    case_limit_microdollars=st.sampled_from([None, 600, 300, 1500, 3000, 6000]),
    fault_rate=st.sampled_from([0.3, 0.0, 0.8]),
    hang_up_rate=st.sampled_from([0.3, 0.0]),
    crash_after_events=st.none() | st.integers(0, 40),
    programs_end_after=st.none() | st.floats(0, 3),
    waits_for_open_calls=st.booleans(),
)
meter_schedules = st.tuples(
    st.lists(conversations, min_size=1, max_size=4), st.lists(meter_steps, min_size=1, max_size=4)
)


def play_through_the_meter(schedule):
    conversations, steps = schedule
    with tempfile.TemporaryDirectory() as folder:
        world = MeterWorld(Path(folder) / "journal", conversations)
        for step in steps:
            world.run(step)
        assert world.run(MeterStep()) == len(conversations)


@settings(max_examples=METER_SCHEDULES)
@given(meter_schedules)
def test_the_promises_hold_for_relayed_calls_through_any_schedule(schedule):
    play_through_the_meter(schedule)


def end_a_reply_before_the_commit(monkeypatch):
    async def hasty(caller, call, gate, reservation):
        caller._prepare(call.endpoint, call.purpose.role)
        return await caller._attempt(call, caller._rate_limits[call.endpoint], reservation, gate)

    monkeypatch.setattr(Caller, "relay", hasty)


def give_up_a_call_at_a_hang_up(monkeypatch):
    respond = Relay.respond

    async def giving_up(relay, request, call):
        try:
            return await respond(relay, request, call)
        finally:
            relay.to_journal = lambda _: Exchange(error="nobody is reading it")

    monkeypatch.setattr(Relay, "respond", giving_up)


def leave_the_hold_out_of_a_case_limit(monkeypatch):
    has_room = CallGate.has_room
    monkeypatch.setattr(CallGate, "has_room", lambda gate, _: has_room(gate, Hold(0, 0)))


@pytest.mark.parametrize(
    ("plant", "promise"),
    [
        (give_up_a_call_at_a_hang_up, "1: a sound reply is settled"),
        (leave_the_hold_out_of_a_case_limit, "2: a case limit"),
        (end_a_reply_before_the_commit, "3: a reply is on disk"),
    ],
)
def test_a_bug_planted_in_the_meter_is_caught(monkeypatch, plant, promise):
    plant(monkeypatch)
    with pytest.raises(AssertionError, match=f"promise {promise}"):
        search(meter_schedules, play_through_the_meter)
