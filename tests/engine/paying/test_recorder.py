"""When events reach the disk, and on which thread."""

import asyncio
import threading

import pytest

from evalledger.engine.paying.appender import Appender
from evalledger.engine.paying.recorder import Recorder
from evalledger.journal.events import RunPaused
from evalledger.journal.store import Writer

EVENT = RunPaused("code", "reason")


@pytest.fixture
def journal(tmp_path):
    with Appender(tmp_path) as appender:
        appender.create("test")
        yield appender


@pytest.fixture
def commits(monkeypatch):
    """For each, how many events it had, and whether it held up the event loop."""
    seen = []
    append = Writer.append

    def noting(writer, lines):
        seen.append((len(lines), threading.current_thread() is threading.main_thread()))
        append(writer, lines)

    monkeypatch.setattr(Writer, "append", noting)
    return seen


@pytest.mark.parametrize(("replies_awaited", "is_on_the_loop"), [(0, True), (1, False)])
def test_a_commit_holds_up_the_loop_only_while_no_reply_is_awaited(
    journal, commits, replies_awaited, is_on_the_loop
):
    async def work():
        recorder = Recorder(journal)
        recorder.replies_awaited = replies_awaited
        await recorder.commit(EVENT)
        recorder.close()

    asyncio.run(work())
    assert commits == [(1, is_on_the_loop)]


def test_the_end_of_a_case_shares_a_commit_with_the_start_of_the_next(project, server, commits):
    rows = [{"question": f"Question {number}?"} for number in range(20)]
    project.setup(rows, concurrency=1).run()
    calls = len(server.requests)
    assert calls < len(commits) <= calls + 3


def test_events_that_never_stop_coming_are_committed_all_the_same(journal):
    async def work():
        recorder = Recorder(journal)
        first = asyncio.create_task(recorder.commit(EVENT))
        for _ in range(20):
            recorder.append(EVENT)
            await asyncio.sleep(0)
        assert first.done()
        recorder.close()

    asyncio.run(work())


def test_a_thread_that_cannot_be_started_fails_the_commit_and_leaves_nobody_waiting(
    journal, commits, monkeypatch
):
    def refuse(_thread):
        raise RuntimeError("can't start new thread")

    async def work():
        recorder = Recorder(journal)
        recorder.replies_awaited = 1
        with monkeypatch.context() as patch, pytest.raises(RuntimeError, match="new thread"):
            patch.setattr(threading.Thread, "start", refuse)
            await asyncio.wait_for(recorder.commit(EVENT), 5)
        recorder.close()

    asyncio.run(work())
    assert commits == []


@pytest.mark.parametrize("is_alone", [False, True])
def test_nothing_is_written_once_it_is_closed(journal, commits, is_alone):
    async def work():
        recorder = Recorder(journal)
        recorder.append(EVENT)
        recorder.close()
        with pytest.raises(RuntimeError, match="closed"):
            await recorder.durable(is_alone)

    asyncio.run(work())
    assert commits == []
