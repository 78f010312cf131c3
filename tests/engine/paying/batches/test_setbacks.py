"""Batches that expire, are cancelled or are refused, and items that fail."""

import pytest

from evalledger.engine.paying.batches import collecting
from support.batching import both_providers, is_about
from support.project import money
from support.providers import openai_batches
from support.providers.batches import Fate

QUEUE_IS_FULL = "Enqueued token limit reached for gpt-4o-mini. Limit: 60 enqueued tokens."


def graded(report):
    [score] = report["scores"]
    return score["graded"], score["ungraded"]


@both_providers
def test_after_an_expiry_only_the_rest_are_sent_again(batched, provider):
    batched.first_batch(expire_after=3)
    batched.setup(provider, cases=5, model={"attempts": 1}).run("--batch")
    assert batched.sizes == [5, 2]
    batched.assert_bought_once(5)


@pytest.mark.parametrize("runs", [[()], [("--no-wait",)] * 4])
def test_batches_that_keep_giving_nothing_pause_the_run(batched, runs):
    batched.every_batch(expire_after=0)
    project = batched.setup()
    for flags in runs:
        project.run("--batch", *flags, code=3)
    assert (batched.sizes, batched.pause()[0]) == ([4, 4, 4], "provider")
    batched.assert_bought_once(0)


@both_providers
def test_after_a_cancellation_what_had_run_is_filed_and_nothing_more_is_bought(batched, provider):
    batched.first_batch(cancel_after=3)
    project = batched.setup(provider, cases=5)
    judge = {"judges": ["j"], "assertions": {"right": "Is right"}}
    models = project.settings["models"] | {"j": batched.model(provider, batch=False)}
    project.edit(models=models, graders=project.settings["graders"] | {"judged": judge})
    report = project.run("--batch", code=3)
    assert [score["graded"] for score in report["scores"]] == [3, 0]
    assert batched.pause() == (
        "cancelled",
        'a batch for "m" was cancelled; 3 of its 5 calls had run',
    )
    batched.assert_bought_once(3)

    project.run("--batch")
    assert batched.sizes == [5, 2]
    batched.assert_bought_once(10)


@both_providers
def test_an_item_that_can_never_work_is_ungraded_and_tried_by_the_next_run(batched, provider):
    batched.fail(lambda request: is_about(request, 1), 400, "The prompt is too long.")
    project = batched.setup(provider, judged=True)
    assert graded(project.run("--batch")) == (3, {"error": 1})
    assert batched.sizes == [4, 3]
    project.run("--batch")
    assert batched.sizes == [4, 3, 1]


@both_providers
@pytest.mark.parametrize("status", [429, 500])
def test_a_passing_failure_is_sent_again_within_its_attempts(batched, provider, status):
    batched.fail(lambda request: is_about(request, 1), status)
    project = batched.setup(provider, model={"attempts": 3})
    assert graded(project.run("--batch")) == (3, {"error": 1})
    assert batched.sizes == [4, 1, 1]
    batched.assert_bought_once(3)


def test_tries_are_counted_across_runs_that_do_not_wait(batched):
    batched.fail(lambda request: is_about(request, 1), 500)
    project = batched.setup(model={"attempts": 2})
    for code in (3, 3, 0):
        project.run("--batch", "--no-wait", code=code)
    assert batched.sizes == [4, 1]


def test_an_item_that_timed_out_at_openai_may_have_been_billed(batched):
    batched.fail(lambda request: is_about(request, 1) and request.batch.number == 1, 504)
    batched.setup().run("--batch")
    batched.assert_bought_once(4, unknown=True)


@both_providers
@pytest.mark.parametrize(("status", "code"), [(402, "account"), (404, "config")])
def test_a_failure_that_all_would_meet_pauses_once_the_rest_are_filed(
    batched, provider, status, code
):
    batched.fail(lambda request: is_about(request, 1) and request.batch.number == 1, status)
    project = batched.setup(provider)
    assert graded(project.run("--batch", code=3))[0] == 3
    assert (batched.pause()[0], batched.sizes) == (code, [4])
    project.run("--batch")
    batched.assert_bought_once(4)


def test_an_outage_pauses_the_run(batched):
    batched.fail(lambda request: True, 500)
    batched.setup(cases=10, model={"attempts": 2}).run("--batch", code=3)
    assert (batched.sizes, batched.pause()[0]) == ([10, 10], "provider")


@both_providers
def test_a_throttled_create_is_tried_again_with_the_same_holds(batched, provider):
    batched.first_batch(refuse=429)
    project = batched.setup(provider)
    project.run("--batch")
    assert len(project.events("--type", "attempt_started")) == 4
    batched.assert_bought_once(4)


@both_providers
@pytest.mark.parametrize(
    ("status", "code"), [(400, "config"), (401, "account"), (429, "throttled")]
)
def test_a_refused_create_releases_its_holds_and_pauses(batched, provider, status, code):
    batched.every_batch(refuse=status, message="Not today.")
    batched.setup(provider).run("--batch", code=3)
    assert batched.pause() == (code, f'a batch for "m" was not taken: HTTP {status}: Not today.')
    batched.assert_bought_once(0)


def test_a_batch_that_fails_whole_pauses_with_the_providers_reason(batched):
    batched.first_batch(fail="model_not_found", message="It has no batches.")
    batched.setup().run("--batch", code=3)
    assert batched.pause() == ("config", 'a batch for "m" was rejected: It has no batches.')
    batched.assert_bought_once(0)


def test_an_old_failure_does_not_pause_a_model_that_has_been_corrected(batched):
    batched.first_batch(fail="model_not_found")
    batched.setup().run("--batch", "--no-wait", code=3)
    batched.setup(model={"max_tokens": 60}).run("--batch")
    batched.assert_bought_once(4)


def test_a_batch_too_large_for_the_queue_is_followed_by_ones_that_fit(batched):
    batched.first_batch(fail="token_limit_exceeded", message=QUEUE_IS_FULL)
    batched.setup(cases=7).run("--batch")
    assert batched.sizes == [7, 2, 3, 2]
    batched.assert_bought_once(7)


def test_runs_that_do_not_wait_send_no_more_to_a_queue_that_our_own_batch_fills(batched):
    batched.providers.batches.script = lambda batch: (
        Fate(fail="token_limit_exceeded") if batch.number == 1 else Fate(held=True)
    )
    project = batched.setup(cases=8)
    for _ in range(4):
        project.run("--batch", "--no-wait", code=3)
    assert (batched.sizes, batched.pause()[0]) == ([8, 4], "batches")


def test_runs_that_wait_for_batches_do_not_each_retry_a_failed_direct_call(batched):
    batched.fail(lambda request: is_about(request, 1), 504)
    batched.every_batch(held=True)
    project = batched.setup(judged=True, model={"batch": False, "attempts": 1})
    for _ in range(3):
        project.run("--batch", "--no-wait", code=3)
    assert project.json("plan", "--batch")["calls"]["arm"] == 0
    batched.providers.batches.release()
    project.run("--batch")
    assert project.json("spend")["attempts"]["unknown"] == 1
    project.run("--batch")
    assert project.json("spend")["attempts"]["unknown"] == 2


def test_a_create_that_is_too_large_is_halved(batched):
    batched.providers.batches.script = lambda batch: Fate(refuse=413 if batch.items[4:] else None)
    batched.setup("anthropic", cases=8).run("--batch")
    assert batched.sizes == [4, 4]
    batched.assert_bought_once(8)


@both_providers
def test_a_download_that_breaks_off_is_made_again(batched, provider):
    batched.first_batch(cut_results=2)
    batched.setup(provider).run("--batch")
    batched.assert_bought_once(4)


def spoil_a_result(monkeypatch, downloads):
    results = openai_batches.results

    def spoilt(batch, kind):
        lines = list(results(batch, kind))
        is_spoilt = batch.number == 1 and batch.downloads < downloads
        return ["nonsense", *lines[1:]] if is_spoilt else lines

    monkeypatch.setattr(openai_batches, "results", spoilt)


def test_results_that_fall_short_of_the_count_are_downloaded_again(batched, monkeypatch):
    spoil_a_result(monkeypatch, downloads=2)
    batched.setup().run("--batch")
    batched.assert_bought_once(4)


def test_a_result_that_stays_unreadable_is_of_unknown_cost(batched, monkeypatch):
    spoil_a_result(monkeypatch, downloads=99)
    project = batched.setup()
    project.run("--batch")
    settled, unknown, _ = money(project.json("spend"))
    assert batched.sizes == [4, 1]
    assert settled < batched.providers.bill() <= settled + unknown


@both_providers
def test_results_that_are_gone_stay_held_until_the_provider_keeps_them_no_longer(
    batched, monkeypatch, provider
):
    batched.first_batch(results_gone=True)
    project = batched.setup(provider)
    project.run("--batch", code=3)
    assert f"cancel FILE {batched.made[0].id} --abandon" in batched.pause()[1]
    assert batched.sizes == [4]

    monkeypatch.setattr(collecting, "_DAYS_RESULTS_ARE_KEPT", 0)
    project.run("--batch")
    settled, unknown, held = money(project.json("spend"))
    assert (batched.sizes, held) == ([4, 4], 0)
    assert settled < batched.providers.bill() <= settled + unknown


def test_a_key_from_a_command_is_fetched_again_when_it_expires_during_the_wait(batched):
    key = batched.providers.environment()["OPENAI_API_KEY"]
    runs = batched.project.folder / "runs"
    command = ["sh", "-c", f"printf x >> {runs}; echo {key}"]
    refusals = [401]
    batched.providers.batches.fault = lambda request: (
        refusals.pop() if request.method == "GET" and refusals else None
    )
    batched.setup(model={"api_key_command": command}).run("--batch")
    assert runs.read_text() == "xx"
    batched.assert_bought_once(4)
