"""Who takes checkpoints and when, and what a run or a meter then has no need to read."""

import random

import pytest

from evalledger.engine import read_spend
from evalledger.engine.audit.verifying.verify import verify
from evalledger.engine.checkpoints import parts, spacing
from evalledger.engine.paying.appender import Appender
from evalledger.engine.queries.budgets import fold_budget
from evalledger.journal import chain, events
from evalledger.journal.store import Journal
from evalledger.projections import replay
from evalledger.projections.folds.shared_budget import SharedBudget
from evalledger.projections.folds.without_rows import without_rows
from evalledger.projections.views import report, standing
from support import ROOT
from support.checkpoints import (
    DAMAGE,
    append_lines,
    checkpoints_every,
    checkpoints_in,
    lines_of,
    names_in,
    without_checkpoints,
    write_lines,
)
from support.launches import meter  # noqa: F401
from support.project import cli
from support.providers import Behaviour
from support.records import Records, content_of, digest_of, endpoint, endpoints, spec_of


@pytest.fixture
def decoded(monkeypatch):
    """The positions of the events that are read."""
    positions = []
    decode = chain.decode

    def noting(line):
        record = decode(line)
        positions.append(record.position)
        return record

    monkeypatch.setattr(chain, "decode", noting)
    return positions


def position_of(folder, name):
    with Journal(folder) as journal:
        return parts.find(journal, name, check_blocks=True).stamp.mark.position


def test_a_small_journal_has_none(project):
    project.setup().run()
    project.text("report")
    assert names_in(project.journal) == []


@pytest.mark.parametrize(("calls", "left"), [(4900, []), (5000, ["state", "totals"])])
def test_a_short_run_leaves_checkpoints_to_the_first_query(tmp_path, monkeypatch, calls, left):
    monkeypatch.delenv(spacing.VARIABLE, raising=False)
    records = Records.running()
    for _ in range(calls):
        records.pay()
    with Appender(tmp_path) as appender:
        appender.create("trial")
        appender.commit(*[record.event for record in records[1:]])
    assert names_in(tmp_path) == left
    assert read_spend(tmp_path).attempts.settled == calls
    assert "totals" in names_in(tmp_path)


def test_the_writer_keeps_the_totals_near_and_the_whole_state_within_a_third(tmp_path, decoded):
    records = Records.running()
    for _ in range(100):
        records.pay()
    with checkpoints_every(10), Appender(tmp_path) as appender:
        appender.create("trial")
        for record in records[1:]:
            appender.commit(record.event)
            appender._checkpointer._wait()
            if record.position > 10:
                assert record.position - position_of(tmp_path, "totals") < 10
            if record.position > 60:
                assert position_of(tmp_path, "state") >= record.position * 2 / 3 - 10
        decoded.clear()
        assert read_spend(tmp_path).attempts.settled == 100
        assert len(decoded) <= 10


def test_events_that_never_reached_the_disk_are_in_no_checkpoint(tmp_path):
    records = Records.running()
    records.pay()
    with checkpoints_every(1), Appender(tmp_path) as appender:
        appender.create("trial")
        appender.commit(*[record.event for record in records[1:-1]])
        appender.append(records[-1].event, at=0)
        appender.take_group()
    assert position_of(tmp_path, "totals") == position_of(tmp_path, "state") == len(records) - 1
    assert read_spend(tmp_path).attempts.open == 1


def test_a_finished_run_is_resumed_and_shown_with_nothing_worked_out_again(
    project, decoded, monkeypatch
):
    def printed():
        ran = cli("run", project.file, "--yes")
        return [ran.stdout, ran.stderr, project.json("status"), project.json("report")]

    with checkpoints_every(8):
        project.setup(cases=8).two_arms().run()
        with monkeypatch.context() as patch:
            patch.delattr(report, "add_experiment")
            patch.delattr(standing, "history")
            decoded.clear()
            *said, status, found = printed()
    # Of about a hundred. The whole state is not saved again for fewer than eight more events.
    assert len(set(decoded)) < 4 + 8
    assert status["history"][0]["runs"] == [1, 2]
    with without_checkpoints(project.journal):
        assert [project.json("status"), project.json("report")] == [status, found]
        assert printed()[:2] == said


def test_an_edit_or_a_ruling_after_a_finished_run_is_in_the_next_figures(project):
    with checkpoints_every(1):
        project.setup().run()
        project.run()
        project.cases(4)
        assert project.run()["cases"] == 4
        project.text("recheck", "c0", "--arm", "a", "--grader", "g", "--fail", "--reason", "No.")
        assert project.run()["rechecked"] == 1
        found = [project.json("status"), project.json("report")]
        project.text("verify")
    with without_checkpoints(project.journal):
        assert [project.json("status"), project.json("report")] == found


def test_a_run_that_was_killed_goes_on_from_its_checkpoint(project):
    with checkpoints_every(5):
        project.setup(cases=60, concurrency=2)
        project.kill_when(lambda: len(project.server.requests) > 40)
        assert position_of(project.journal, "state") > 20
        project.assert_ledger_brackets_bill()
        assert project.run()["state"] == "complete"
        project.text("verify")
    assert len(project.server.requests) <= 122


def test_a_meter_goes_on_without_rows_as_it_would_with_them(meter, providers):  # noqa: F811
    providers.script = lambda request: Behaviour(status=500 if request.number == 2 else 200)
    with checkpoints_every(2):
        for prompts, flags in (("abc", []), ("bd", []), ("abcde", ["--replay"])):
            with meter.launch(*flags) as launch:
                for prompt in prompts:
                    launch.ask("chat", prompt)
    assert "1 call sent, 4 replayed" in launch.said
    whole = replay(map(chain.decode, lines_of(meter.journal)))
    with Appender(meter.journal, needs_rows=False) as appender:
        assert appender.state == without_rows(whole)
    assert read_spend(meter.journal).attempts.retries == 1
    cli("verify", meter.journal)
    meter.assert_ledger_equals_bill()


def test_the_index_gives_each_request_the_replies_that_a_full_fold_does(tmp_path):
    """Over launches that replay or not, with replies that go unheard, fail or are lost."""
    rng = random.Random(0)
    frozen = endpoints(endpoint("small", relayed=True))
    keys = ["ask", "tell", "show"]
    for run in range(1, 13):
        with checkpoints_every(4), Appender(tmp_path, needs_rows=False) as appender:
            appender.create("meter")
            whole = replay(appender.written.records())
            for key in keys:
                found = appender.requests.calls_of(key)
                assert found.relayed_calls.replies.get(key) == whole.relayed_calls.replies.get(key)
                for attempt, entry in found.ledger.entries.items():
                    assert entry.completed == whole.ledger.entries[attempt].completed
            if run == 1:
                appender.commit(events.RevisionFrozen(1, "digest", None, frozen, {}))
            appender.commit(events.RunStarted(run, 1))
            make_calls(appender, keys, rng)
        assert not [each for each in problems_in(tmp_path) if "checkpoint" in each]
        if run % 2:
            rng.choice(DAMAGE)(rng.choice(checkpoints_in(tmp_path)), rng)
    assert sum(map(len, whole.relayed_calls.replies.values())) > 20


def make_calls(appender, keys, rng):
    afresh = rng.random() < 0.5
    last = {}
    for key in rng.choices(keys, k=6):
        attempt = appender.state.position + 1
        relayed = events.Relayed("/", afresh=afresh, replaces=rng.choice([None, last.get(key)]))
        call = appender.state.relayed_calls.key_for(key, attempt)
        purpose = events.Purpose("program")
        started = events.AttemptStarted(
            call, purpose, digest_of("small"), 9, 9, "", relayed=relayed
        )
        appender.commit(started)
        last[key] = attempt
        reply = rng.choice([None, events.Reply("Yes"), events.Reply("No")])
        completed = events.AttemptCompleted(
            attempt, "settled", 1, events.Exchange(200), reply=reply
        )
        appender.commit(rng.choice([completed] * 5 + [events.AttemptAbandoned(attempt)]))


def problems_in(folder):
    with Journal(folder) as journal:
        return verify(journal).problems


def test_a_budgets_journal_reads_the_same_from_a_checkpoint_at_any_place(tmp_path):
    lines = (ROOT / "tests/fixtures/team-1/budget.jsonl").read_bytes().splitlines()
    whole = SharedBudget()
    for line in lines:
        whole.apply(chain.decode(line))
    for place in range(1, len(lines)):
        write_lines(tmp_path / "budget", lines[:place])
        with checkpoints_every(1), Journal(tmp_path / "budget") as journal:
            fold_budget(journal)
        append_lines(tmp_path / "budget", lines[place:])
        assert position_of(tmp_path / "budget", "budget") == place
        with Journal(tmp_path / "budget") as journal:
            assert fold_budget(journal) == whole
        assert problems_in(tmp_path / "budget") == []


def test_only_cases_with_every_unit_and_nothing_to_make_again_are_plainly_done():
    records = Records.running()
    for case in "abcde":
        records.answer("old", case, cause="refused" if case == "b" else None)
    for case in "abc":
        records.grade("old", case, True, retry=case == "c")
    records.answer("old", "e", images={"sky.png": "digest"})
    records.grade("old", "e", True)
    units = records.state.units
    specs = [spec_of("old"), spec_of("old", "exact")]
    assert units.plainly_done(specs, range(1)) == {content_of("a")}
    assert units.plainly_done(specs, range(2)) == set()
