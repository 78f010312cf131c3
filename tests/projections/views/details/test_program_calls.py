import pytest
from msgspec.structs import replace

from evalledger.journal.design import FrozenArm, FrozenCase
from evalledger.journal.events import CasesFrozen
from evalledger.projections.views.details.program_calls import ProgramCalls
from support.records import content_of, experiment, spec_of
from support.relayed_records import BUSY, RelayedRecords, said

OK = said("Hi")


@pytest.fixture
def records():
    return RelayedRecords.running(experiment(repeats=2))


def call(records, exchange=OK, key="key", **purpose):
    purpose = {"arm": "old", "case": "a", "repeat": 0} | purpose
    return records.relay([], exchange, key=key, **purpose)


def of_case(records, case="a"):
    return {
        (calls.purpose.arm, calls.purpose.repeat): [entry.attempt for entry in calls.entries]
        for calls in ProgramCalls(records.state).of_case(case)
    }


def test_each_answer_has_its_own_relayed_calls_and_no_others(records):
    own, repeated, other = call(records), call(records, repeat=1), call(records, arm="new")
    call(records, case="b")
    call(records, case=None, repeat=None)
    records.answer("old", "a", attempts=(own, records.pay()))
    assert of_case(records) == {("old", 0): [own], ("new", 0): [other], ("old", 1): [repeated]}


def test_failed_attempts_go_between_the_replies_that_an_answer_used(records):
    made = [call(records, key="1"), call(records, BUSY), call(records), call(records, BUSY)]
    records.answer("old", "a", attempts=(made[0], made[2]))
    assert of_case(records) == {("old", 0): made}


def test_a_resumed_answer_keeps_its_own_order_and_leaves_out_what_it_did_not_replay(records):
    first, second, _unused = [call(records, key=key) for key in "123"]
    cut = call(records, None)
    records.abandon(cut)
    records.start_run()
    again = call(records)
    records.answer("old", "a", attempts=(second, first, again))
    call(records, BUSY)
    assert of_case(records) == {("old", 0): [second, first, cut, again]}


def test_calls_from_before_an_edit_are_left_out_unless_the_arm_was_only_renamed(records):
    kept = call(records)
    records.answer("old", "a", attempts=(kept,))
    call(records, arm="new")
    call(records, case="b")
    records.add(CasesFrozen((FrozenCase("b", "edited", {}),)))
    arms = FrozenArm("renamed", spec_of("old")), FrozenArm("new", "edited")
    records.freeze(experiment("a", arms=arms))
    records.start_run()
    assert of_case(records) == {("renamed", 0): [kept]}

    design = experiment()
    records.add(replace(records.state.revisions.all[0], revision=3, design=edited(design)))
    records.start_run(revision=3)
    assert of_case(records, "b") == {}


def edited(design):
    return replace(design, cases=(content_of("a"), "edited"))


def test_a_runs_calls_are_grouped_by_whose_they_are(records):
    call(records, case="b")
    records.start_run()
    records.start_run()
    at_import = call(records, case=None, repeat=None)
    first, other, second = call(records), call(records, case="b"), call(records)
    records.pay()
    calls = ProgramCalls(records.state)
    grouped = [[entry.attempt for entry in each.entries] for each in calls.of_run(3)]
    assert grouped == [[at_import], [first, second], [other]]
    assert (calls.of_run(2), calls.runs()) == ([], [1, 3])
