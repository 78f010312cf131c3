"""Params that are rewritten without changing what they mean."""

import json

import pytest

from evalledger.engine.endpoints.models import spellings
from evalledger.engine.experiment.requests import bounds_of_model
from support import codes
from support.builders import CHECK, app
from support.server import Response, error, usual

SCHEMA = {"properties": {"reason": {"maxLength": 9}, "answer": {}}}


def tuned(project, server, params, cases=2):
    models = {"m": server.model("arm", params=params), "j": server.model("judge", params=params)}
    return project.setup(cases, models=models)


def regrade(project):
    """An edit that makes new units, whose calls are all saved."""
    lines = (project.folder / "cases.jsonl").read_text().splitlines()
    project.cases([json.loads(line) | {"unused": 1} for line in lines])
    project.run()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"temperature": 0}, {"temperature": 0.0}),
        (
            {"temperature": 1.0, "top_p": 1, "logit_bias": {"7": -100, "8": 5.0}},
            {"logit_bias": {"8": 5, "7": -100.0}, "top_p": 1.0, "temperature": 1},
        ),
        ({"seed": 1, "top_p": 0.5}, {"top_p": 0.5, "seed": 1}),
    ],
)
def test_rewriting_params_buys_nothing_and_changes_no_judge(project, server, before, after):
    tuned(project, server, before).run()
    report = tuned(project, server, after, cases=3).run()
    assert len(server.requests) == 6 and "judge_changed" not in codes(report)
    assert len(project.events("--type", "unit_written")) == 6
    # The third case was bought with the other spelling.
    regrade(tuned(project, server, before, cases=3))
    assert len(server.requests) == 6


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"logprobs": 1}, {"logprobs": True}),
        ({"seed": 1}, {"seed": "1"}),
        ({"stop": ["a", "b"]}, {"stop": ["b", "a"]}),
        ({"seed": 2**53 + 1}, {"seed": float(2**53)}),
        (SCHEMA, {"properties": dict(reversed(SCHEMA["properties"].items()))}),
    ],
)
def test_what_may_change_a_reply_is_no_other_spelling(before, after):
    assert not spellings._mean_the_same(before, after)


def test_a_python_arm_is_not_run_again(project, server):
    source = "def answer(case, llm): return llm('m', case['question'])"
    for temperature in (0.0, 0):
        models = {"m": server.model("arm", params={"temperature": temperature})}
        app(project, source, models=models).run()
    assert (len(server.requests), len(project.events("--type", "unit_written"))) == (2, 4)


def test_a_number_that_a_server_refused_can_be_corrected(project, server):
    server.handler = lambda r: error(422, "top_k: no") if "40.0" in r.raw else usual(r)
    tuned(project, server, {"top_k": 40.0}).run(code=None)
    assert tuned(project, server, {"top_k": 40}).run()["scores"][0]["passed"] == 2


def test_calls_saved_under_both_spellings_are_all_found(project, server, monkeypatch):
    with monkeypatch.context() as as_released:
        as_released.setattr(spellings, "_mean_the_same", lambda *_: False)
        tuned(project, server, {"temperature": 0}, cases=3).edit(graders=CHECK).run()
        tuned(project, server, {"temperature": 0.0}, cases=1).edit(graders=CHECK).run()
    assert len(server.requests) == 4
    for temperature in (0.0, 0):
        regrade(tuned(project, server, {"temperature": temperature}, 3).edit(graders=CHECK))
    assert len(server.requests) == 4


def test_two_judges_that_differ_only_in_spelling_keep_their_own_votes(project, server):
    judges = {
        name: server.model("judge", params={"top_p": p}) for name, p in (("j", 1), ("k", 1.0))
    }
    rubric = {"judges": ["j", "k"], "assertions": {"right": "Is right"}}
    models = {"m": server.model("arm"), **judges}
    server.handler = lambda r: error(413) if '"top_p":1.0' in r.raw else usual(r)
    project.setup(1, models=models, graders={"g": rubric}).run(code=None)
    server.handler = usual
    regrade(project)
    assert len(server.to("judge")) == 3


def test_a_call_that_was_saved_without_its_cap_is_not_bought_again(project, server, monkeypatch):
    parts = {"parts": [{"text": "42"}]}
    server.handler = lambda _: Response(
        body={"candidates": [{"content": parts, "finishReason": "STOP"}]}
    )
    model = server.model("arm", wire="gemini", params={"generationConfig": None})
    project.setup(1, models={"m": model}, graders=CHECK)
    with monkeypatch.context() as as_released:
        module = "evalledger.engine.endpoints.models.model"
        as_released.setattr(f"{module}.params_to_send", lambda _, params: params)
        as_released.setattr(
            f"{module}.bounds_of_model", lambda model, _: bounds_of_model(model, {})
        )
        project.run()
    regrade(project)
    (request,) = server.requests
    assert "generationConfig" not in request.body
