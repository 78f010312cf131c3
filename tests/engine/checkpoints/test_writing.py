"""Who takes checkpoints and when, and what a run or a meter then has no need to read."""

import pytest

from evalledger.engine import read_spend
from evalledger.engine.checkpoints import parts
from evalledger.engine.paying.appender import Appender
from evalledger.journal import chain
from evalledger.journal.store import Journal
from evalledger.projections import replay
from evalledger.projections.folds.without_rows import without_rows
from evalledger.projections.views import report, standing
from support.checkpoints import checkpoints_every, lines_of, names_in, without_checkpoints
from support.launches import meter  # noqa: F401
from support.project import cli
from support.providers import Behaviour
from support.records import Records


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
    assert len(set(decoded)) <= 4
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
