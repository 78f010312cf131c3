"""Keys reach the provider, and never the journal or the output."""

import json
import os

import pytest

from support.builders import CHECK
from support.project import cli
from support.server import Response, chat


def test_no_key_is_kept_or_shown_even_when_the_provider_echoes_it(project, server, monkeypatch):
    keys = ["sk-live/0123456789abcdef", "typed-straight-into-the-file", "from-a-header-variable"]
    monkeypatch.setenv("MY_KEY", keys[0])
    monkeypatch.setenv("TEAM", keys[2])

    def echo(request):
        said = json.dumps(request.headers).replace("/", "\\/")
        reply = Response(
            401, f'{{"error": {{"message": "bad key", "got": {said}}}}}', {"x-request-id": keys[0]}
        )
        return chat(" ".join(keys)) if request.model == "arm" else reply

    server.handler = echo
    secret = {"api_key_env": "MY_KEY", "headers": {"X-Api-Token": keys[1], "X-Team": "${TEAM}"}}
    project.setup(
        1, models={"m": server.model("arm", **secret), "j": server.model("judge", **secret)}
    )
    shown = (
        cli("run", project.file, "--yes", "-vv", code=3).output
        + project.text("export")
        + project.text("log")
    )
    assert server.requests[0].headers["x-team"] == keys[2] and "[redacted]" in shown
    assert not [key for key in (*keys, "0123456789abcdef") if key in shown]


def test_the_key_of_a_model_that_is_not_called_is_redacted_too(project, server, monkeypatch):
    monkeypatch.setenv("SPARE", "a-spare-secret")
    server.handler = lambda request: chat("42 a-spare-secret")
    models = {"m": server.model("arm"), "unused": server.model("other", api_key_env="SPARE")}
    project.setup(1, models=models, graders=CHECK).run()
    assert "a-spare-secret" not in project.text("export")


def test_a_header_variable_that_is_no_secret_routes_the_call_and_stays_in_answers(
    project, server, monkeypatch
):
    server.handler = lambda request: chat(f"42 from {request.headers['x-portkey-provider']}")
    project.setup(
        1,
        models={"m": server.model("arm", headers={"x-portkey-provider": "${ROUTE}"})},
        graders=CHECK,
    )
    for route in ("production", "staging-eu"):
        monkeypatch.setenv("ROUTE", route)
        project.run()
        assert project.json("show", "c0")["answers"][0]["answer"] == f"42 from {route}"


KEY = "sk-made-up-7Hq2Zx9Lm4Tb8Wd3"
LOADS_KEYS = """
import os
os.environ["EARLY_API_KEY"] = "early" + "7Hq2Zx9Lm4Tb"

def answer(case):
    os.environ["LATE_TOKEN"] = "late" + "7Hq2Zx9Lm4Tb"
    if case["id"] == "c0":
        raise RuntimeError(os.environ["EARLY_API_KEY"], "sk-typed-7Hq2Zx9Lm4Tb")
    return {"used": os.environ["LATE_TOKEN"]}

def commit(case, answer):
    os.environ["BANK_SECRET"] = "bank" + "7Hq2Zx9Lm4Tb"
    return {"refused": [os.environ["BANK_SECRET"]]}
"""


@pytest.fixture
def restored_environment():
    names = set(os.environ)
    yield
    for name in set(os.environ) - names:
        del os.environ[name]


def test_keys_that_users_code_sets_are_removed(project, restored_environment):
    project.write("loads_keys.py", LOADS_KEYS)
    arm = {"python": "loads_keys:answer", "approve": "loads_keys:commit"}
    project.setup(2, arms={"a": arm}, graders=CHECK).run(code=None)
    exported = project.text("export")
    assert "RuntimeError: ('[redacted]', '[redacted]')" in exported
    assert '"refused":["[redacted]"],"redacted":true' in exported
    assert "7Hq2Zx9Lm4Tb" not in exported


def test_a_key_that_a_failing_import_has_set_is_not_shown(project, restored_environment):
    project.write("fails.py", LOADS_KEYS + 'raise KeyError(os.environ["EARLY_API_KEY"])')
    message = project.setup(1, arms={"a": {"python": "fails:answer"}}).refused()
    assert "KeyError: '[redacted]'" in message


def test_credentials_in_params_are_sent_and_not_journaled(project, server):
    params = {"api_key": "4711ab", "tools": [{"type": "mcp", "authorization": KEY}]}
    project.setup(1, models={"m": server.model("arm", params=params)}, graders=CHECK).run()
    assert server.requests[0].body.items() >= params.items()
    exported = project.text("export")
    assert '4711ab\\"' not in exported and '4711ab"' not in exported and KEY not in exported


def test_a_job_is_read_and_polled_though_its_id_and_its_status_hold_secrets(
    project, server, monkeypatch
):
    monkeypatch.setenv("JOB_KEY", KEY)
    body = {"job": f"{KEY}.1", "state": "finished", "out": "42", "usd": 0.25}
    server.handler = lambda request: Response(body=body)
    job = {
        "submit": {"url": server.url, "json": {"task": "{{ question }}"}},
        "poll": {"url": server.url + "/{{ job_id }}"},
        "headers": {"x-api-key": "${JOB_KEY}", "x-team-token": "finished"},
        "done": ["finished"],
    }
    job |= {"id": "job", "status": "state", "answer": "out", "cost": "usd"}
    report = project.setup(1, arms={"a": {"job": job, "max_usd": 1}}, graders=CHECK).run()
    assert (float(report["spend"]["settled_usd"]), report["scores"][0]["passed"]) == (0.25, 1)
    assert server.requests[1].path == f"/{KEY}.1"
    assert KEY not in project.text("export")
    project.text("verify")


def test_a_verdict_that_loses_a_secret_is_warned_of_while_it_is_shown(project, server, monkeypatch):
    monkeypatch.setenv("MY_KEY", "incorrect")
    server.handler = lambda request: chat("It looks correct. No: incorrect")
    judge = {"judges": ["j"], "assertions": {"right": "Is right"}, "prompt": "{{ answer }}"}
    project.setup(
        1,
        models={"j": server.model("judge", api_key_env="MY_KEY")},
        arms={"a": {"column": "final"}},
        graders={"g": judge | {"parse": {"pass": r"\bcorrect", "fail": "incorrect"}}},
    )
    (warning,) = [each for each in project.run()["warnings"] if each["code"] == "redacted"]
    assert "judges' replies for 1 grade" in warning["message"]
    assert "redacted" not in json.dumps(project.edit(graders=CHECK).run()["warnings"])
