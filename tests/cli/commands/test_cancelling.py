import json
import time

from support.batching import both_providers
from support.project import cli, money, wait_until
from support.providers.batches import Fate
from support.simulation.disk import Disk


def left_running(batched, provider="openai", **fate):
    project = batched.setup(provider)
    batched.first_batch(held=True, **fate)
    project.run("--batch", "--no-wait", code=3)
    return project


def outcomes(project, *arguments, code=0):
    return [each["outcome"] for each in project.json("cancel", *arguments, code=code)["batches"]]


@both_providers
def test_cancel_stops_a_batch_and_the_next_run_books_what_had_finished(batched, provider):
    project = left_running(batched, provider, cancel_after=1)
    assert f'{batched.made[0].id} of "m" is being cancelled' in project.text("cancel")
    assert outcomes(project) == ["ended"]
    project.run("--batch", code=3)
    assert batched.pause()[0] == "cancelled"
    batched.assert_bought_once(1)
    assert project.text("cancel") == "No batch is open.\n"


def test_it_works_beside_a_run_that_is_waiting(batched):
    project = batched.setup()
    batched.first_batch(held=True)
    process = project.fork("--batch")
    wait_until(lambda: batched.made and project.events("--type", "batch_accepted"))
    assert outcomes(project) == ["cancelling"]
    assert "was cancelled" in process.communicate(timeout=60)[1]
    assert process.returncode == 3


def test_only_the_batches_that_are_named_are_cancelled(batched):
    project = batched.setup()
    arms = {"a": project.settings["arms"]["a"], "b": {"model": "j", "prompt": "b {{ question }}"}}
    batched.every_batch(held=True)
    project.edit(arms=arms).run("--batch", "--no-wait", code=3)
    assert outcomes(project, batched.made[1].id) == ["cancelling"]
    assert [batch.ending for batch in batched.made] == [None, "cancelled"]
    assert 'no open batch "nope"' in cli("cancel", project.file, "nope", code=2).stderr


def test_a_batch_whose_create_was_lost_is_cancelled_by_its_label(batched):
    assert outcomes(left_running(batched, lose_reply="drop")) == ["cancelling"]


def test_a_batch_that_may_be_someone_elses_is_never_cancelled(batched):
    stranger = batched.providers.batches.add_stranger("anthropic", 4, Fate(held=True))
    project = left_running(batched, "anthropic", lose_reply="drop")
    assert "someone else's" in project.text("cancel", code=3).replace("\n", " ")
    assert (stranger.ending, batched.made[0].ending) == (None, None)


def test_a_missing_key_is_named(batched, monkeypatch):
    project = left_running(batched)
    monkeypatch.delenv("OPENAI_API_KEY")
    assert "OPENAI_API_KEY" in json.dumps(project.json("cancel", code=3))


def test_abandon_books_a_named_batch_as_unknown(batched):
    project = left_running(batched)
    held = money(project.json("spend"))[2]
    assert "name the batch" in cli("cancel", project.file, "--abandon", code=2).stderr
    assert outcomes(project, batched.made[0].id, "--abandon") == ["abandoned"]
    assert money(project.json("spend")) == [0, held, 0]
    project.run("--batch")
    batched.assert_bought_once(4, unknown=True)


@both_providers
def test_nothing_is_bought_while_a_cancellation_is_under_way(batched, provider):
    project = batched.setup(provider)
    batched.first_batch(held=True)
    project.run("--batch", "--no-wait", "--pilot", 2, code=3)
    batched.made[0].cancelled_at = time.time()  # It is seen as cancelling once more.
    project.run("--batch", "--no-wait", code=3)
    assert batched.pause() == ("batches", 'waiting for a batch of "m" to be cancelled')
    project.run("--batch", "--no-wait", code=3)
    assert (batched.sizes, batched.pause()[0]) == ([2], "cancelled")


@both_providers
def test_a_cancellation_that_came_too_late_still_pauses_the_run(batched, provider):
    project = batched.setup(provider, judged=True)
    batched.first_batch(cancel_after=4)
    project.run("--batch", code=3)
    assert (batched.sizes, batched.pause()[0]) == ([4], "cancelled")


def test_a_crash_does_not_lose_the_pause_after_a_cancellation(batched):
    project = left_running(batched)
    outcomes(project)
    # Enough for the run's start, four items and the batch's end.
    with Disk().crashing_after(6):
        cli("run", project.file, "--yes", "--batch", code=5)
    assert project.json("status")["batches"] == []
    project.run("--batch", code=3)
    assert (batched.sizes, batched.pause()[0]) == ([4], "cancelled")
