"""Real processes, ended at the worst moments, and creates whose reply is lost."""

import signal
import time
from functools import partial

import pytest

from evalledger.engine.paying.batches import finding
from support.batching import both_providers
from support.project import money, wait_until
from support.providers.batches import Fate


def kill_the_run(project):
    """From the server's thread, which may hear of the run before the test's has noted it."""
    wait_until(lambda: project.processes)
    project.processes[0].kill()
    project.processes[0].wait()


def run_until_killed(batched, moment, **fate):
    batched.first_batch(**{moment: partial(kill_the_run, batched.project)}, **fate)
    process = batched.project.fork("--batch")
    process.communicate(timeout=60)
    assert process.returncode == -signal.SIGKILL


@both_providers
def test_a_kill_just_before_the_create_is_unknown_after_a_wait_and_sent_again(batched, provider):
    project = batched.setup(provider)
    run_until_killed(batched, "before_create", never_made=True)
    project.run("--batch")
    batched.assert_bought_once(4, unknown=True)


@both_providers
def test_a_kill_between_the_create_and_its_reply_buys_nothing_twice(batched, provider):
    project = batched.setup(provider)
    run_until_killed(batched, "after_create", polls=3)
    project.run("--batch")
    assert batched.sizes == [4]
    batched.assert_bought_once(4)


@both_providers
def test_a_kill_while_collecting_buys_nothing_twice(batched, provider):
    project = batched.setup(provider)
    run_until_killed(batched, "during_results")
    project.run("--batch")
    assert batched.sizes == [4]
    batched.assert_bought_once(4)


def test_a_kill_before_anything_was_sent_releases_the_holds(batched):
    project = batched.setup()
    batched.providers.batches.fault = lambda request: kill_the_run(project)
    project.fork("--batch").communicate(timeout=60)
    project.run("--batch")
    batched.assert_bought_once(4)


def test_ctrl_c_leaves_with_the_batch_running_and_held(batched):
    project = batched.setup()
    batched.first_batch(held=True)
    process = project.start("--batch")
    wait_until(lambda: batched.made and project.events("--type", "batch_accepted"))
    process.send_signal(signal.SIGINT)
    _, said = process.communicate(timeout=60)
    assert (process.returncode, batched.made[0].ending) == (3, None)
    assert "finishing open calls" not in said
    assert money(project.json("spend"))[1] == 0

    batched.providers.batches.release()
    project.run()
    batched.assert_bought_once(4)


@both_providers
@pytest.mark.parametrize("loss", ["drop", 500, 504])
def test_a_create_whose_reply_is_lost_is_found_and_not_repeated(batched, provider, loss):
    batched.first_batch(lose_reply=loss, hidden_for=1, polls=2)
    batched.setup(provider).run("--batch")
    assert batched.sizes == [4]
    batched.assert_bought_once(4)


@both_providers
def test_it_is_found_among_many_strangers_of_the_same_size(batched, provider):
    project = batched.setup(provider)
    batches = batched.providers.batches
    running = batches.add_stranger(provider, 4, Fate(held=True))
    batched.first_batch(lose_reply="drop")
    project.run("--batch", "--no-wait", code=3)
    for size in (4, *[1] * 100):
        batches.add_stranger(provider, size)
    project.run("--batch")
    assert (batched.sizes, running.ending) == ([4], None)
    batched.assert_bought_once(4)


def test_nothing_is_sent_again_while_a_batch_that_may_be_ours_is_running(batched):
    project = batched.setup("anthropic")
    stranger = batched.providers.batches.add_stranger("anthropic", 4, Fate(polls=30))
    batched.first_batch(never_made=True)
    project.run("--batch")
    assert stranger.ended_at < batched.made[0].created_at
    batched.assert_bought_once(4, unknown=True)


@both_providers
def test_a_create_that_the_provider_says_failed_costs_nothing_if_no_batch_shows(batched, provider):
    batched.first_batch(refuse=503)
    batched.setup(provider).run("--batch")
    batched.assert_bought_once(4)


def test_a_batch_is_not_given_up_while_the_list_cannot_be_read(batched):
    project = batched.setup()
    batched.first_batch(lose_reply="drop")
    batches = batched.providers.batches
    batches.fault = lambda request: 503 if request.method == "GET" else None
    project.run("--batch", code=3)
    assert "cannot be collected: HTTP 503" in batched.pause()[1]
    batches.fault = lambda request: None
    project.run("--batch")
    batched.assert_bought_once(4)


def test_a_lost_batch_counts_against_the_limit_on_unknown_attempts(batched):
    project = batched.setup(limits={"unknown": 2})
    batched.first_batch(never_made=True)
    project.run("--batch", code=3)
    assert (batched.pause()[0], batched.made) == ("limits.unknown", [])


def test_the_wait_for_a_lost_batch_begins_when_its_create_fails(batched, monkeypatch):
    monkeypatch.setattr(finding, "SECONDS_TO_APPEAR", 0.3)
    slow = partial(time.sleep, 0.4)
    batched.first_batch(after_create=slow, lose_reply=504, hidden_for=3)
    batched.setup().run("--batch")
    batched.assert_bought_once(4)


def test_a_later_run_knows_that_the_provider_said_a_create_had_failed(batched):
    batched.first_batch(refuse=529)
    project = batched.setup("anthropic")
    project.run("--batch", "--no-wait", code=3)
    project.run("--batch")
    batched.assert_bought_once(4)


def test_ctrl_c_does_not_wait_long_for_a_create_that_hangs(batched):
    project = batched.setup()

    def interrupt_and_hang():
        project.processes[0].send_signal(signal.SIGINT)
        project.processes[0].wait(timeout=60)

    batched.first_batch(after_create=interrupt_and_hang)
    assert project.start("--batch").wait(timeout=60) == 3
    project.run("--batch")
    batched.assert_bought_once(4)
