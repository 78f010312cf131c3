import asyncio
from types import SimpleNamespace

import pytest

from evalledger.engine.runner.scheduler import Scheduler
from evalledger.engine.runner.task_source import TaskQueue, TaskSource
from evalledger.engine.usercode.executor import LocalExecutor
from evalledger.engine.work.workload import Task
from evalledger.journal.events import RunFinished, RunPaused
from support.clock import virtually
from support.paying import Deferring, Scripted, paid_path, reply, usd


class TwoCalls(Task):
    def __init__(self, endpoint, number):
        self.calls = [endpoint.ask(f"{number} {half}", "arm") for half in "ab"]
        self.case = SimpleNamespace(id=str(number))
        self.finished = False

    def state_in(self, state):
        return "new"

    async def do(self, context):
        await context.together([context.call(call) for call in self.calls])
        context.require_run()
        self.finished = True


async def run(folder, endpoint, source, limits=(), most_tasks=2, **options):
    """Returns the event that ended the run."""
    async with paid_path(folder, [endpoint], limits, **options) as path:
        await Scheduler(path, source, LocalExecutor(), most_tasks, bool(limits)).run()
    return path.state.runs.all[-1].end


@virtually
async def test_a_source_is_asked_only_when_a_task_can_start_so_it_can_stop_early(tmp_path):
    endpoint = Scripted()

    class UntilFiveHaveEnded(TaskSource):
        given = ended = 0

        async def next_task(self):
            if self.ended >= 5:
                return None
            self.given += 1
            return TwoCalls(endpoint, self.given)

        def task_ended(self, task):
            self.ended += 1

    source = UntilFiveHaveEnded()
    assert await run(tmp_path, endpoint, source) == RunFinished()
    assert source.given == source.ended == 6 and len(endpoint.sent_at) == 12


@virtually
async def test_more_tasks_can_wait_for_accepted_work_than_calls_may_be_sent_at_once(tmp_path):
    endpoint = Deferring()
    endpoint.collects_in_slot = False
    tasks = TaskQueue(TwoCalls(endpoint, number) for number in range(10))
    await run(tmp_path, endpoint, tasks, most_tasks=10, concurrency=2)
    assert endpoint.most_open == 20


@virtually
async def test_a_limit_leaves_no_task_half_done(tmp_path):
    endpoint = Scripted(reply(cost=100), hold=100)
    tasks = [TwoCalls(endpoint, number) for number in range(5)]
    end = await run(tmp_path, endpoint, TaskQueue(tasks), [usd(500)], most_tasks=5)
    assert end.code == "limits.usd" and len(endpoint.sent_at) == 4
    assert [task.finished for task in tasks] == [True, True, False, False, False]


@virtually
async def test_a_source_that_left_work_out_pauses_the_run(tmp_path):
    endpoint, pause = Scripted(), RunPaused("pilot", "only one")
    assert await run(tmp_path, endpoint, TaskQueue([TwoCalls(endpoint, 0)], pause)) == pause


@virtually
async def test_a_bug_in_one_task_lets_open_calls_finish_and_is_then_raised(tmp_path):
    class Broken(TwoCalls):
        async def do(self, context):
            await asyncio.sleep(0.5)
            raise KeyError("bug")

    endpoint = Scripted()
    tasks = [TwoCalls(endpoint, 0), Broken(endpoint, 1), TwoCalls(endpoint, 2)]
    with pytest.raises(KeyError, match="bug"):
        await run(tmp_path, endpoint, TaskQueue(tasks))
    assert [task.finished for task in tasks] == [True, False, False]
