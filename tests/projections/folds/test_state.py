from typing import get_args

import msgspec
import pytest

from evalledger.journal import chain, events
from evalledger.projections.folds.fold import Fold
from evalledger.projections.folds.ledger import EntryChange, Ledger
from evalledger.projections.folds.runs import Runs
from evalledger.projections.folds.state import State, replay
from support import ROOT
from support.records import Records, program_journal

LINES = (ROOT / "tests/fixtures/format-1/journal.jsonl").read_bytes().splitlines()
RECORDS = [chain.decode(line) for line in LINES]
EVENT_TYPES = set(get_args(events.Event))

NEED_NO_FOLD = {
    # It is there for people who read the log, and changes no figure.
    events.JobNoted,
    # A budget's journal has a fold of its own.
    *get_args(events.BudgetEvent),
}


def saved_and_loaded(state):
    return msgspec.json.decode(msgspec.json.encode(state), type=State)


def first_of_each_type():
    """The position at which each type of event first comes."""
    return {type(record.event): record.position for record in reversed(RECORDS)}


CUTS = sorted({*range(0, len(RECORDS), 10), *first_of_each_type().values(), len(RECORDS)})


@pytest.fixture(scope="module")
def whole():
    return replay(RECORDS)


@pytest.mark.parametrize("cut", CUTS)
def test_a_state_can_be_saved_as_json_loaded_and_carried_on_from(cut, whole):
    state = replay(RECORDS[:cut])
    loaded = saved_and_loaded(state)
    assert loaded == state
    for record in RECORDS[cut:]:
        loaded.apply(record)
    assert loaded == whole


def test_the_state_of_a_programs_journal_can_be_saved_and_loaded():
    state = program_journal().state
    assert saved_and_loaded(state) == state


def test_two_states_share_nothing():
    untouched = State()
    before = msgspec.json.encode(untouched)
    replay(RECORDS)
    assert msgspec.json.encode(untouched) == before
    assert msgspec.json.encode(State()) == before


def types_that_folds_handle():
    handled = set()
    for fold in msgspec.structs.astuple(State()):
        if not isinstance(fold, Fold):
            continue
        for event_type, handler in fold.HANDLERS.items():
            # This one takes nearly every event, new ones included, and reads only its time.
            if handler is not Runs._run_went_on:
                handled.add(event_type)
    return handled - {EntryChange}


def types_that_change_the_ledger():
    handled = set()
    first = set(first_of_each_type().values())
    ledger = Ledger()
    for record in RECORDS:
        before = msgspec.json.encode(ledger) if record.position in first else None
        ledger.apply(record)
        if before and msgspec.json.encode(ledger) != before:
            handled.add(type(record.event))
    return handled


def test_every_type_of_event_is_folded_or_is_listed_as_needing_no_fold():
    handled = types_that_folds_handle() | types_that_change_the_ledger()
    assert handled <= EVENT_TYPES
    assert EVENT_TYPES - handled == NEED_NO_FOLD


def test_the_state_is_at_its_last_record():
    records = Records.running()
    assert (State().position, State().head) == (0, None)
    assert (records.state.position, records.state.head) == (3, records[-1])


def test_applying_a_record_gives_what_it_changed_in_the_ledger():
    records = Records.running()
    attempt = records.start()
    *others, change = map(State().apply, records)
    assert others == [None, None, None]
    assert change == EntryChange(None, records.entry(attempt))


def test_open_attempts_are_orphans_unless_they_are_accepted_jobs():
    records = Records.running()
    records.pay()
    records.lose(records.start())
    first = records.start()
    records.add(events.JobAccepted(records.start(), "job-1"))
    second = records.start()
    assert records.state.orphaned_attempts() == [first, second]
    records.abandon(first)
    assert records.state.orphaned_attempts() == [second]
