"""Batches that go well."""

import json

import pytest

from evalledger.engine.providers.batches.anthropic import AnthropicBatches
from evalledger.engine.providers.batches.openai import OpenAiBatches
from support.batching import VERDICT, answer_or_verdict, both_providers, is_about, is_judged
from support.chats import png
from support.project import cli, money
from support.providers import Behaviour


@both_providers
def test_answers_go_in_one_round_and_their_grading_in_the_next(batched, provider):
    project = batched.setup(provider, judged=True, concurrency=1)
    report = project.run("--batch")
    assert report["scores"][0]["graded"] == 4
    assert (batched.sizes, batched.direct_calls) == ([4, 4], 0)
    batched.assert_bought_once(8)


def test_a_call_has_the_same_key_whether_or_not_it_went_in_a_batch(batched):
    project = batched.setup(judged=True)
    project.run("--pilot", 1, code=3)
    project.run("--pilot", 3, "--batch", code=3)
    project.run()
    assert (batched.sizes, batched.direct_calls) == ([2, 2], 4)
    batched.assert_bought_once(8)


@pytest.mark.parametrize(("setting", "flags"), [(True, ()), (False, ("--batch",))])
def test_a_models_own_setting_overrides_the_flag(batched, setting, flags):
    batched.setup(judged=True, model={"batch": setting}).run(*flags)
    [batch] = batched.made
    assert {is_judged(item.request) for item in batch.items} == {not setting}
    batched.assert_bought_once(8)


@both_providers
def test_no_wait_leaves_the_batch_held_and_any_later_run_collects_it(batched, provider):
    project = batched.setup(provider, judged=True)
    batched.first_batch(held=True)
    for flags in (["--batch"], ["--batch"], []):
        project.run(*flags, "--no-wait", code=3)
        assert batched.pause() == ("batches", 'waiting for 1 batch, with 4 calls to "m"')
        settled, unknown, held = money(project.json("spend"))
        assert (settled, unknown, held > 0, batched.sizes) == (0, 0, True, [4])

    batched.providers.batches.release()
    project.run()
    assert (batched.sizes, batched.direct_calls) == ([4], 4)
    batched.assert_bought_once(8)


def test_status_lists_the_open_batches(batched):
    project = batched.setup()
    project.run("--batch", "--no-wait", code=3)
    status = project.json("status")
    [batch] = status["batches"]
    assert (batch["id"], batch["model"], batch["calls"]) == (batched.made[0].id, "m", 4)
    assert batch["held_usd"] == status["spend"]["held_usd"]
    assert batch["id"] in project.text("status")
    assert project.json("plan", "--batch")["warnings"] == []
    project.run()
    assert project.json("status")["batches"] == []


def test_each_run_with_no_wait_goes_one_round_further(batched):
    project = batched.setup(judged=True)
    ending = cli("run", project.file, "--yes", "--batch", "--no-wait", code=3).stderr
    assert ending.endswith("--batch --no-wait\n")
    project.run("--batch", "--no-wait", code=3)
    assert batched.sizes == [4, 4]
    project.run("--batch", "--no-wait")
    batched.assert_bought_once(8)


def test_an_offline_run_does_not_look_at_a_batch(batched):
    project = batched.setup()
    project.run("--batch", "--no-wait", code=3)
    requests = len(batched.providers.requests)
    project.run("--batch", "--offline", code=3)
    assert len(batched.providers.requests) == requests


@both_providers
@pytest.mark.parametrize(("limit", "most"), [("most_items", 3), ("most_bytes", 1100)])
def test_batches_split_at_the_providers_limits(batched, monkeypatch, provider, limit, most):
    format = AnthropicBatches if provider == "anthropic" else OpenAiBatches
    monkeypatch.setattr(format, limit, most)
    setattr(batched.providers.batches, limit, most)
    batched.every_batch(held=True)
    batched.setup(provider, cases=7).run("--batch", "--no-wait", code=3)
    assert batched.sizes == [3, 3, 1]


def test_a_panels_seats_go_in_the_same_round_as_the_judges(batched):
    project = batched.setup(judged=True, cases=2, panel={"seats": ["j"], "criteria": "Is right"})
    project.two_arms().run("--batch", code=None)
    assert batched.sizes == [4, 4 + 2 * 2]
    batched.assert_bought_once(12)


def test_a_judge_that_must_be_asked_again_is_asked_in_a_further_round(batched):
    project = batched.setup(judged=True)
    batched.providers.script = lambda request: Behaviour(
        text=f"Hm {request.number}" if request.batch.number < 3 else VERDICT
    )
    assert project.run("--batch")["scores"][0]["graded"] == 4
    assert batched.sizes == [4, 4, 4]


def test_embeddings_are_batched(batched):
    project = batched.setup(graders={"g": {"similar": "{{ final }}", "model": "e"}})
    embedder = batched.model(name="text-embedding-3-small")
    del embedder["max_tokens"]
    project.edit(models=project.settings["models"] | {"e": embedder})
    assert project.run("--batch")["scores"][0]["graded"] == 4
    assert ([batch.path for batch in batched.made][1], batched.direct_calls) == (
        "/v1/embeddings",
        0,
    )
    assert money(project.json("spend"))[0] == batched.providers.bill()


def test_each_step_of_a_tool_loop_is_a_round_and_each_tool_runs_once(batched):
    project = batched.setup(cases=2)
    project.write(
        "lookups.py",
        "def look(**_):\n"
        "    with open(__file__ + '.runs', 'a') as runs:\n"
        "        runs.write('x')\n"
        "    return 'found'\n",
    )
    tool = {"name": "look", "description": "Looks it up", "python": "lookups:look"}
    arm = project.settings["arms"]["a"] | {"tools": [tool]}
    batched.providers.script = lambda request: Behaviour()
    project.edit(arms={"a": arm}).run("--batch", code=None)
    assert batched.sizes == [2, 2]
    assert (project.folder / "lookups.py.runs").read_text() == "xx"
    batched.assert_bought_once(4)


def test_users_code_calls_directly_and_what_failed_is_not_tried_again_in_each_round(batched):
    project = batched.setup(judged=True, cases=2)
    project.write(
        "app.py",
        "async def answer(case, llm):\n"
        "    with open(__file__ + '.runs', 'a') as runs:\n"
        "        runs.write('x')\n"
        "    await llm('m', 'From code: ' + case['id'])\n"
        "    raise ValueError('broken')\n",
    )
    project.edit(arms=project.settings["arms"] | {"b": {"python": "app.py:answer"}})
    project.run("--batch", code=None)
    assert (batched.sizes, batched.direct_calls) == ([2, 2], 2)
    assert (project.folder / "app.py.runs").read_text() == "xx"


def test_a_direct_judge_that_failed_is_not_asked_again_while_another_is_batched(batched):
    project = batched.setup(cases=1)
    models = project.settings["models"] | {"d": batched.model(batch=False, attempts=1)}
    grader = {"judges": ["j", "d"], "assertions": {"right": "Is right"}}
    direct = []

    def script(request):
        if request.batch:
            return answer_or_verdict(request)
        direct.append(request)
        return Behaviour(status=500)

    batched.providers.script = script
    project.edit(models=models, graders={"g": grader}).run("--batch", code=None)
    assert (batched.sizes, len(direct)) == ([1, 1], 1)


def test_a_batch_that_an_edit_left_behind_is_booked_and_not_waited_for(batched):
    project = batched.setup()
    batched.first_batch(held=True)
    project.run("--batch", "--no-wait", code=3)
    project.edit(arms={"a": {"model": "m", "prompt": "Now: {{ question }}"}})
    assert "Open batches have 4 calls that this run does not need" in project.text("plan")
    project.run("--batch")
    assert money(project.json("spend"))[2] > 0
    batched.providers.batches.release()
    project.run()
    batched.assert_bought_once(8)


def test_a_key_is_never_sent_to_an_address_that_only_the_journal_names(batched, server):
    project = batched.setup()
    project.run("--batch", "--no-wait", code=3)
    requests = len(batched.providers.requests)
    project.edit(models={"m": server.model("arm")}).run()
    assert len(batched.providers.requests) == requests
    assert money(project.json("spend"))[2] > 0


def test_a_secret_in_a_result_is_not_journaled(batched):
    project = batched.setup(cases=1)
    key = batched.providers.environment()["OPENAI_API_KEY"]
    batched.providers.script = lambda request: Behaviour(text=f"42 {key}")
    project.run("--batch")
    assert key not in project.text("export")


def test_a_rehearsal_goes_in_rounds_at_batch_rates(batched):
    project = batched.setup(judged=True)
    direct = project.run("--simulate", "--journal", project.folder / "direct")
    for code in (3, 3, 0):
        in_batches = project.run("--simulate", "--batch", "--no-wait", code=code)
    assert in_batches["scores"] == direct["scores"]
    assert 2 * money(in_batches["spend"])[0] == money(direct["spend"])[0]
    assert batched.providers.requests == []


def test_a_run_says_what_it_is_waiting_for(batched):
    project = batched.setup()
    batched.first_batch(polls=45)
    said = cli("run", project.file, "--yes", "--batch").stderr
    assert said.count(f'waiting for {batched.made[0].id}: 4 calls to "m", sent ') == 1


def test_replies_that_are_all_cut_off_are_filed_and_pause_the_run_before_it_buys_more(batched):
    project = batched.setup(cases=20, limits={"per_run": {"calls": 15}})
    batched.providers.script = lambda request: Behaviour(text="word " * 99)
    project.run("--batch", "--no-wait", code=3)
    [score] = project.run("--batch", "--no-wait", code=3)["scores"]
    assert (batched.pause()[0], batched.sizes) == ("ungradable", [15])
    assert score["ungraded"]["truncated"] == 15


def test_an_image_is_sent_in_its_item(batched):
    project = batched.setup(cases=1)
    (project.folder / "a.png").write_bytes(png())
    image = {"type": "image_url", "image_url": {"url": "a.png"}}
    content = [{"type": "text", "text": "{{ question }}"}, image]
    project.edit(arms={"a": {"model": "m", "messages": [{"role": "user", "content": content}]}})
    project.run("--batch")
    [item] = batched.made[0].items
    assert "data:image/png;base64,iVBOR" in json.dumps(item.body)
    assert is_about(item.request, 0)
