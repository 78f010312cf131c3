import pytest

from evalledger.engine.paying.appender import Appender
from evalledger.journal import Journal, JournalError
from evalledger.journal.events import RunPaused


def on_disk(folder):
    with Journal(folder) as journal:
        return list(journal.records())


def test_a_record_can_be_read_before_during_and_after_its_commit(tmp_path):
    with Appender(tmp_path) as appender:
        appender.create("x")
        record = appender.append(RunPaused("code", "reason"), at=7)
        assert appender.state.head == appender.record(2) == record
        group = appender.take_group()
        later = appender.append(RunPaused("code", "later"), at=8)
        assert appender.record(2) == record and len(on_disk(tmp_path)) == 1
        appender.write_group(group)
        assert (appender.record(2), appender.record(3)) == (record, later)
        assert on_disk(tmp_path)[1:] == [record]


def test_nothing_is_made_until_the_journal_is_created(tmp_path):
    with Appender(tmp_path / "new"):
        assert not list(tmp_path.iterdir())


def test_a_journal_is_continued_by_one_appender_at_a_time(tmp_path):
    for reason in ("first", "second"):
        with Appender(tmp_path) as appender:
            appender.create(reason)
            appender.commit(RunPaused("code", reason))
    created, *pauses = [record.event for record in on_disk(tmp_path)]
    assert [created.name, *(pause.reason for pause in pauses)] == ["first", "first", "second"]
    with Appender(tmp_path), pytest.raises(JournalError, match="locked"):
        Appender(tmp_path)
