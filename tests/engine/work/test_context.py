"""One description of some work gives both its plan and its run."""

import asyncio

import pytest

from evalledger.engine.errors import InputError
from evalledger.engine.usercode.executor import LocalExecutor
from evalledger.engine.work.context import History, RunContext, planned_calls
from evalledger.projections import State
from evalledger.projections.folds.texts import Texts
from support.clock import virtually
from support.paying import Scripted, paid_path

ENDPOINT = Scripted()
NO_HISTORY = History(state := State(), Texts(state, read=None))


async def ask_then_follow_up(context, text):
    first = await context.call(ENDPOINT.ask(text))
    await context.call(ENDPOINT.ask(f"{text}: why {first.reply.text}?"))


async def work(context):
    await context.together([ask_then_follow_up(context, text) for text in "ab"])


def planned_texts(history):
    return [call.request.text for call in planned_calls(work, history)]


@virtually
async def test_a_plan_goes_as_far_as_saved_replies_allow_and_a_run_buys_the_rest(tmp_path):
    async with paid_path(tmp_path, [ENDPOINT]) as path:
        history = History(path.state, path.recorder.texts)
        assert planned_texts(history) == ["a", "b"] and not path.state.ledger.entries
        await path.call(ENDPOINT.ask("a"))
        # That reply is not on disk yet, and is read all the same.
        assert planned_texts(history) == ["a: why 42?", "b"]
        await work(RunContext(history, path, LocalExecutor(), reservation=None))
        assert planned_texts(history) == [] and len(path.state.ledger.entries) == 4


def test_a_plan_stops_short_of_what_only_a_run_may_do():
    guess = ENDPOINT.planned(guessed=True)

    async def acts_on_the_world(context):
        context.require_run([guess])
        pytest.fail("a plan went on")

    assert planned_calls(acts_on_the_world, NO_HISTORY) == [guess]


@pytest.mark.filterwarnings("error")
def test_a_mistake_in_one_step_is_raised_and_the_later_steps_are_dropped_quietly():
    async def mistaken():
        raise InputError("no such field")

    async def both(context):
        await context.together([mistaken(), ask_then_follow_up(context, "a")])

    with pytest.raises(InputError, match="no such field"):
        planned_calls(both, NO_HISTORY)


def test_work_that_waits_in_a_plan_is_a_bug_and_not_a_short_plan():
    with pytest.raises(AssertionError, match="require_run"):
        planned_calls(lambda _: asyncio.sleep(0), NO_HISTORY)
