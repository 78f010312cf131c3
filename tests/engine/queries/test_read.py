import pytest

from evalledger.engine.errors import InputError
from evalledger.engine.paying.appender import Appender
from evalledger.engine.queries.read import read_report, snapshot
from evalledger.engine.queries.spending import read_spend
from evalledger.journal.design import FrozenEndpoint
from evalledger.journal.events import AttemptStarted, Purpose, RevisionFrozen, RunStarted


@pytest.fixture
def folder(write_journal):
    """Events 4 and 5 each hold a dollar."""
    endpoints = {"e": FrozenEndpoint("m", "openai", "openai-chat", "gpt", "")}
    held = AttemptStarted("call", Purpose("arm"), "e", 10**12, 0, "")
    revision = RevisionFrozen(1, "", None, endpoints, {})
    return write_journal("journal", revision, RunStarted(1, 1), held, held)


def test_spend_is_read_up_to_and_including_an_event(folder):
    assert [read_spend(folder, at=at).held_usd for at in (3, 4, 5, None)] == [0, 1, 2, 2]


@pytest.mark.parametrize("at", [0, 6])
def test_an_event_that_is_not_there_is_refused(folder, at):
    with pytest.raises(InputError, match=f"no event {at}; the journal has events 1 to 5"):
        read_spend(folder, at=at)


def test_spend_is_grouped_once_by_each_known_dimension(folder):
    assert read_spend(folder, by=["run", "model", "run"]).by == ["run", "model"]
    with pytest.raises(InputError, match='Did you mean "model"'):
        read_spend(folder, by=["modle"])


def test_a_snapshot_is_of_a_live_run_at_any_of_its_events(folder):
    with snapshot(folder) as seen:
        assert (seen.running, seen.state.position) == (False, 5)
    with Appender(folder):
        with snapshot(folder) as seen:
            assert seen.running
        with snapshot(folder, at=4) as seen:
            assert (seen.running, seen.state.position) == (True, 4)


def test_only_experiments_can_be_held_against_each_other(folder):
    with pytest.raises(InputError, match="both journals must hold an experiment"):
        read_report(folder, against=folder)
