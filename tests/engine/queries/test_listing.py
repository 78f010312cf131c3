from evalledger.engine.paying.appender import Appender
from evalledger.engine.queries.listing import list_experiments
from evalledger.journal.design import FrozenEndpoint
from evalledger.journal.events import (
    AttemptStarted,
    Purpose,
    RevisionFrozen,
    RunFinished,
    RunStarted,
)

ENDPOINTS = {
    provider: FrozenEndpoint("m", provider, "openai-chat", "gpt", "")
    for provider in ("openai", "simulated")
}
OPENING = RevisionFrozen(1, "", None, ENDPOINTS, {}), RunStarted(1, 1)


def held(endpoint, dollars):
    return AttemptStarted("call", Purpose("arm"), endpoint, dollars * 10**12, 0, "")


def test_each_experiment_shows_all_its_spend_and_the_totals_keep_real_apart(
    tmp_path, write_journal
):
    mixed = write_journal("mixed", *OPENING, held("openai", 1), held("simulated", 20))
    real = write_journal("real", *OPENING, held("openai", 300), RunFinished())
    listing = list_experiments(tmp_path)
    assert [(each.name, each.journal, each.spend.held_usd) for each in listing.experiments] == [
        ("mixed", str(mixed), 21),
        ("real", str(real), 300),
    ]
    assert [each.state for each in listing.experiments] == ["interrupted", "complete"]
    assert (listing.total.held_usd, listing.simulated_total.held_usd) == (301, 20)


def test_a_run_that_holds_its_lock_is_listed_as_running(tmp_path, write_journal):
    with Appender(write_journal("live", *OPENING)):
        assert list_experiments(tmp_path).experiments[0].state == "running"


def test_a_damaged_journal_is_named_and_the_others_are_still_listed(tmp_path, write_journal):
    damaged = write_journal("damaged", *OPENING)
    write_journal("sound", *OPENING, held("openai", 1))
    (damaged / "data.mdb").write_bytes(b"garbage")
    listing = list_experiments(tmp_path)
    assert ([each.name for each in listing.experiments], listing.total.held_usd) == (["sound"], 1)
    [message] = listing.unreadable
    assert str(damaged) in message
