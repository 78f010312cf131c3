"""The keys under which the release filed what users have paid for.

A saved call is found by its key, and a unit by its spec and its case's content. If one of these
tests fails, an upgrade would make users buy their calls again: change the code, not the digest.
"""

import json

import pytest

from support import ROOT
from support.server import Response

# A variable that is named like a secret stays out of keys, so they hold on any port.
ADDRESS = "http://127.0.0.1:${PORT_TOKEN}"
WIRES = ("openai-chat", "openai-responses", "anthropic", "gemini")
PRESETS = ("openai", "openai-responses", "anthropic", "gemini", "azure")
PRESETS += ("openrouter", "deepseek", "xai", "groq")
VERDICT = '{"reason": "fine", "score": 1, "winner": "tie"}'

APP = """\
def answer(case, llm):
    turns = [
        {"role": "system", "content": "Be brief."},
        {"role": "developer", "content": "Be right."},
        {"role": "user", "content": "Hello"},
        {"role": "assistant", "content": "Hi"},
        {"role": "user", "content": case["question"]},
    ]
    models = ("openai-chat", "openai-responses", "anthropic", "gemini", "program")
    replies = [llm(model, turns) for model in models]
    return [*replies, llm("gemini", "Twice"), llm("gemini", "Twice")]


def grade(case, answer, llm):
    return llm("anthropic", answer) == "42"


def commit(case, answer):
    return {"approved": [answer]}
"""


def reply(request):
    if request.path.startswith("/jobs"):
        return Response(body={"id": "j1", "status": "done", "text": "42"})
    text = "42"
    if "Reply with only" in request.raw or "Rate " in request.raw:
        text = VERDICT
    if "Is vague" in request.raw and "could not be read" not in request.raw:
        text = "It is hard to say."
    usage = {"input_tokens": 100, "output_tokens": 20}
    if request.path.endswith("completions"):
        body = {"choices": [{"message": {"content": text}, "finish_reason": "stop"}]}
    elif request.path.endswith("responses"):
        output = [{"type": "message", "content": [{"type": "output_text", "text": text}]}]
        body = {"status": "completed", "output": output, "usage": usage}
    elif request.path.endswith("messages"):
        body = {"content": [{"type": "text", "text": text}], "stop_reason": "end_turn"}
    else:
        body = {"candidates": [{"content": {"parts": [{"text": text}]}, "finishReason": "STOP"}]}
    return Response(body=body)


def models():
    common = {"provider": "openai-compatible", "base_url": ADDRESS, "name": "m", "structured": True}
    tuned = {"params": {"temperature": 0.0, "seed": 1, "stop": ["é"]}, "max_tokens": 64}
    hosted = {"base_url": ADDRESS, "name": "m", "api_key_env": "PORT_TOKEN"}
    return {
        **{f"{name}-preset": hosted | {"provider": name} for name in PRESETS},
        **{wire: common | {"wire": wire} for wire in WIRES},
        **{f"{wire}-params": common | tuned | {"wire": wire} for wire in WIRES},
        "versioned": common | {"version": "2", "headers": {"x-route": "eu", "x-api-key": "k"}},
        "unstructured": common | {"structured": False},
        "simulated": {"provider": "simulated", "simulate": {"right": "{{ final }}"}},
        "program": {"command": ["echo", "42"], "max_usd": 0},
    }


ASKED = {"prompt": "{{ question }}"}
PLAIN_ARM = {"a": {"model": "openai-chat"} | ASKED}
TWO_ARMS = PLAIN_ARM | {"b": {"column": "final"}}
JOB = {
    "submit": {"url": f"{ADDRESS}/jobs", "json": {"task": "{{ question }}", "tries": 2}},
    "id": "id",
    "poll": {"url": f"{ADDRESS}/jobs/{{{{ job_id }}}}", "every": 0.01},
    "status": "status",
    "done": ["done"],
    "answer": "text",
    "headers": {"x-team": "evals"},
}


def arm(**settings):
    return {"arms": {"a": settings}}


def grader(**settings):
    return {"arms": {"a": {"column": "final"}}, "graders": {"g": settings}}


def judge(*judges, assertion="Says {{ final }}", **settings):
    return grader(judges=judges, assertions={"right": assertion}, **settings)


def panel(*seats, **settings):
    return {"arms": TWO_ARMS, "panel": {"seats": seats, "criteria": "Which is right?"} | settings}


KINDS = {
    **{f"{wire} arm": arm(model=wire, **ASKED) for wire in WIRES},
    **{f"{wire} system prompt": arm(model=wire, system="Be brief.", **ASKED) for wire in WIRES},
    **{f"{wire} params": arm(model=f"{wire}-params", **ASKED) for wire in WIRES},
    **{f"{wire} judge": judge(wire) for wire in WIRES},
    **{f"{wire} seat": panel(wire) for wire in WIRES},
    **{f"{name} preset": judge(f"{name}-preset") for name in PRESETS},
    "versions and headers": arm(model="versioned", version="3", grade_truncated=True, **ASKED),
    "simulated model": arm(model="simulated", **ASKED),
    "repeats": {"arms": PLAIN_ARM, "repeats": 2},
    "case without an id": {"arms": PLAIN_ARM, "cases": "unnamed.csv"},
    "command": arm(command=["sh", "agent.sh"], max_usd=0),
    "command with a prompt": arm(command=["cat"], system="Be brief.", max_usd=0, **ASKED),
    "command with a path": arm(command=["echo", '{"text": "42"}'], answer="text", max_usd=0),
    "job": arm(job=JOB, max_usd=0),
    "python arm": arm(python="app:answer", models=[*WIRES, "program"]),
    "approval": arm(column="final", approve="app:commit"),
    "python grader": grader(python="app:grade", models=["anthropic"], extract=r"\d+"),
    "equals": grader(equals="{{ final }}", ignore_case=True),
    "contains": grader(contains=["4", "2"]),
    "regex": grader(regex=r"\d", extract="(.+)"),
    "number": grader(number="{{ final }}", tolerance=0.5),
    "json": grader(json={"a": 1}, path="@"),
    "judge without a schema": judge("unstructured"),
    "judge listed twice": judge("openai-chat", "openai-chat"),
    "judge asked again": judge("openai-chat", assertion="Is vague"),
    "judge with a context": judge("openai-chat", context="Asked: {{ question }}"),
    "judge with its own prompt": judge(
        "openai-chat", system="Be fair.", prompt="Rate {{ answer }}", parse=r"(\d)", scale=[0, 5]
    ),
    "seat with its own prompt": panel("openai-chat", prompt="Rate {{ a }} and {{ b }}"),
    "calibration": {
        "calibrate": {
            "labels": "labels.csv",
            "candidates": {"first": "rubric.yaml"},
            "profiles": ["openai-chat", "anthropic"],
        }
    },
}


def keys_of(project, kind):
    """Every call's key, and every unit's spec and content, that a run of this kind files."""
    project.server.handler = reply
    project.cases([{"id": "c1", "question": "Café: 6 × 7?", "final": "42"}])  # noqa: RUF001
    project.write("unnamed.csv", "Question,final\nSix sevens?,42\n")
    project.write(
        "labels.csv", "id,split,question,answer,expected.passed\nl1,validation,Q?,42,yes\n"
    )
    project.write("rubric.yaml", "assertions: {right: Is right}")
    project.write("agent.sh", "cat\n")
    project.write("app.py", APP)
    project.edit(**{"cases": "cases.jsonl", "models": models()} | KINDS[kind])
    report = project.run(command="calibrate" if kind == "calibration" else "run", code=None)
    assert report["state"] == "complete"
    calls = [event["call"] for event in project.events("--type", "attempt_started")]
    units = [event["unit"] for event in project.events("--type", "unit_written")]
    return {
        "calls": sorted(calls),
        "units": sorted({f"{unit['spec']} {unit['content']}" for unit in units}),
    }


def identity_of(project, provider):
    """What a provider's preset adds to its calls' keys. The run is offline, so nothing is sent."""
    model = {"provider": provider, "name": "m"}
    if provider in ("azure", "openai-compatible"):
        model["base_url"] = ADDRESS
    project.setup(models={"m": model}, graders=None).run("--offline", code=3)
    (revision,) = project.events("--type", "revision_frozen")
    (endpoint,) = revision["endpoints"].values()
    return endpoint["identity"]


RELEASED = json.loads((ROOT / "tests/fixtures/released-keys.json").read_text())


@pytest.mark.parametrize("kind", KINDS)
def test_calls_and_units_are_filed_under_their_released_keys(project, monkeypatch, kind):
    monkeypatch.setenv("PORT_TOKEN", project.server.url.rpartition(":")[2])
    assert keys_of(project, kind) == RELEASED["kinds"][kind]


@pytest.mark.parametrize("provider", RELEASED["presets"])
def test_a_preset_keeps_its_released_identity(project, provider):
    assert identity_of(project, provider) == RELEASED["presets"][provider]
