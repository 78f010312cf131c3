"""Keys reach the provider, and never the journal or the output."""

import json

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
