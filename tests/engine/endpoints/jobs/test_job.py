"""Remote jobs: submitted once, and polled until they settle, across runs if need be."""

import asyncio
import json
from types import SimpleNamespace

import msgspec
import pytest

from evalledger.engine.endpoints.endpoint import Receipt, Subject
from evalledger.engine.endpoints.jobs.job import JobEndpoint
from evalledger.engine.endpoints.secrets.secrets import Secrets
from evalledger.engine.endpoints.self_reporting import BookedAs
from evalledger.engine.errors import Place
from evalledger.engine.experiment.settings import ArmSettings
from evalledger.journal.events import Exchange
from support import codes
from support.builders import CHECK
from support.clock import virtually
from support.server import DROP, Response

RESULT = {
    "text": "42",
    "tokens": {"input": 100, "output": 20},
    "credits": 1.5,
    "model": "arm",
    "stop": "end_turn",
}


def operator(project, server, polls, submit=None, cases=1, poll=None, **more):
    """`polls` are the replies to successive polls, the last of which repeats."""

    def handler(request):
        if request.path == "/runs":
            return submit or Response(202, {"op": f"job {request.number}"}, billed=(100, 20))
        return polls.pop(0) if len(polls) > 1 and request.method == "GET" else polls[0]

    server.handler = handler
    job = {
        "submit": {"url": f"{server.url}/runs", "json": {"task": "{{ question }}"}},
        "id": "op",
        "poll": {"url": f"{server.url}/ops/{{{{ job_id }}}}", "every": 0.01} | (poll or {}),
        "status": "status",
        "done": ["completed"],
        "failed": ["failed", "cancelled"],
        "answer": "result.text",
        "usage": {
            "input": "result.tokens.input",
            "output": "result.tokens.output",
            "credits": "result.credits",
        },
    }
    return project.setup(
        cases, arms={"a": {"job": job | more, "priced_as": "m", "max_usd": 0.5}}, graders=CHECK
    )


def state(status, code=200, **result):
    return Response(
        code, {"status": status, "result": RESULT | result if status != "running" else None}
    )


def submissions(server):
    return sum(request.path == "/runs" for request in server.requests)


def test_a_job_is_polled_through_running_states_and_bad_replies_until_it_settles(
    project, server, monkeypatch
):
    monkeypatch.setenv("OPERATOR_TOKEN", "operator-secret")
    polls = [
        state("running"),
        state("running", 202),
        Response(502, "<html>Bad gateway</html>"),
        Response(body="<html>"),
    ]
    keys = {
        "headers": {"Authorization": "Bearer ${OPERATOR_TOKEN}"},
        "stop_reason": "result.stop",
        "keep": ["result.model"],
    }
    report = operator(project, server, [*polls, DROP, state("completed", 202)], **keys).run()
    assert (
        report["scores"][0]["passed"],
        report["spend"]["settled_usd"],
        report["spend"]["credits"],
    ) == (
        1,
        "0.0002",
        "1.5",
    )
    assert [event.get("status") for event in project.events("--type", "job_noted")][:2] == [
        502,
        200,
    ]
    done = project.events("--type", "attempt_completed")[0]
    assert (done["stop_reason"], done["kept"]) == ("end_turn", {"result.model": "arm"})
    assert {request.headers["authorization"] for request in server.requests} == {
        "Bearer operator-secret"
    }
    assert server.requests[1].path == "/ops/job%201" and "operator-secret" not in project.text(
        "export"
    )


def test_after_a_kill_while_polling_the_job_is_reattached_to_and_its_hold_is_kept(project, server):
    polls = [state("running")]
    operator(project, server, polls).edit(limits={"usd": 0.5}).kill_when(
        lambda: len(server.requests) >= 3
    )
    assert project.run("--offline", code=3)["spend"]["held_usd"] == "0.50"
    polls[0] = state("completed")
    spend = project.run()["spend"]
    assert (submissions(server), spend["attempts"]["total"], spend["settled_usd"]) == (
        1,
        1,
        "0.0002",
    )


@pytest.mark.parametrize("stuck", [state("running"), Response(404, "<html>")])
def test_a_job_that_does_not_settle_pauses_the_run_and_is_never_submitted_again(
    project, server, stuck
):
    polls = [stuck]
    report = operator(project, server, polls, poll={"timeout": 0.3}).run(code=3)
    assert "job 1" in report["pause_reason"] and report["spend"]["held_usd"] == "0.50"
    polls[0] = state("completed")
    assert project.run()["scores"][0]["passed"] == submissions(server) == 1


def test_a_job_is_cancelled_at_its_timeout_if_the_file_says_how(project, server):
    operator(
        project,
        server,
        [state("running")],
        poll={"timeout": 0.05},
        cancel={"url": f"{server.url}/cancel"},
    )
    usual = server.handler
    server.handler = lambda r: (
        state("cancelled") if any(x.path == "/cancel" for x in server.requests) else usual(r)
    )
    report = project.run(code=4)
    assert (report["scores"][0]["ungraded"], report["spend"]["settled_usd"]) == (
        {"error": 1},
        "0.0002",
    )


@pytest.mark.parametrize(
    "submit", [Response(202, {"queued": True}), Response(body="<html>"), Response(504), DROP]
)
def test_a_submission_that_gives_no_id_fails_its_case_at_once(project, server, submit):
    report = operator(project, server, [], submit).run(code=4)
    assert (len(server.requests), report["spend"]["unknown_usd"]) == (1, "0.50")


@pytest.mark.parametrize(("model", "warned"), [("arm-2026-01-01", False), ("arm-mini", True)])
def test_a_job_that_names_another_model_is_a_warning(project, server, model, warned):
    report = operator(
        project, server, [state("completed", model=model)], model="result.model"
    ).run()
    assert ("priced_as_mismatch" in codes(report)) == warned


def test_a_case_cannot_pull_a_secret_into_a_url(project, server, monkeypatch):
    monkeypatch.setenv("OTHER_TOKEN", "not-for-this-job")
    poll = {"url": f"{server.url}/ops/{{{{ job_id }}}}?q={{{{ question }}}}"}
    operator(
        project, server, [state("completed")], cases=[{"question": "${OTHER_TOKEN}"}], poll=poll
    ).run()
    assert "not-for-this-job" not in json.dumps(
        [(request.path, request.raw) for request in server.requests]
    )


def test_a_job_is_read_by_a_path_that_was_corrected_after_it_was_submitted(project, server):
    operator(project, server, [state("completed")], poll={"timeout": 0.1}, status="typo").run(
        code=3
    )
    report = operator(project, server, [state("completed")]).run()
    assert (report["scores"][0]["passed"], submissions(server)) == (1, 1) and project.json(
        "verify"
    )["ok"]


def test_a_path_that_cannot_be_evaluated_fails_only_its_case(project, server):
    operator(
        project,
        server,
        [state("completed", rows=[{"n": "x"}])],
        answer="result.rows[?n > `1`] | [0].n",
    )
    assert project.run(code=4)["scores"][0]["ungraded"] == {"error": 1}


def test_an_accepted_job_is_fetched_even_when_the_limit_is_used_up(project, server):
    polls = [state("running")]
    operator(project, server, polls, cases=2, poll={"timeout": 0.1}).edit(limits={"usd": 0.5}).run(
        code=3
    )
    polls[0] = state("completed")
    project.cases([{"id": f"c{n}", "question": f"Question {n}?"} for n in (1, 0)])
    report = project.run("--limit-usd", 0.1, code=3)
    assert (report["scores"][0]["passed"], report["spend"]["held_usd"], submissions(server)) == (
        1,
        "0.00",
        1,
    )


def test_an_open_job_is_settled_by_an_export_only_when_its_attempt_is_named(project, server):
    operator(project, server, [state("running")], poll={"timeout": 0.05}).run(code=3)
    assert (
        project.json("reconcile", project.write("usage.csv", "id,cost\njob 1,0.01"), "--settle")[
            "settled"
        ]
        == 0
    )
    project.cases([{"question": "Edited"}])
    assert "jobs_unpolled" in codes(project.json("plan"))
    attempt = server.requests[0].headers["x-client-request-id"]
    export = project.write("usage.csv", f"client_request_id,cost\n{attempt},0.01")
    assert project.json("reconcile", export, "--settle")["settled"] == 1
    assert project.json("spend")["held_usd"] == "0.00"


@pytest.mark.parametrize("request_name", ["submit", "poll", "cancel"])
def test_a_case_that_would_leave_its_place_in_any_url_is_refused_first(
    project, server, request_name
):
    operator(project, server, [], cases=[{"question": "fine"}, {"question": "../../other"}])
    url = f"{server.url}/projects/{{{{ question }}}}/runs"
    project.settings["arms"]["a"]["job"][request_name] = {"url": url}
    message = project.edit().refused()
    assert f"{request_name}.url" in message and '"../../other" would lead to' in message


def test_an_id_that_would_lead_to_another_path_is_never_polled(project, server):
    report = operator(project, server, [], Response(202, {"op": "../admin"})).run(code=4)
    assert (len(server.requests), report["spend"]["unknown_usd"]) == (1, "0.50")


def test_an_id_may_be_the_whole_path_to_poll(project, server):
    poll = {"url": f"{server.url}{{{{ job_id }}}}"}
    accepted = Response(202, {"op": "/operations/7"})
    operator(project, server, [state("completed")], accepted, poll=poll).run()
    assert server.requests[1].path == "/operations/7"


@virtually
async def test_a_stop_does_not_count_against_the_poll_timeout():
    request = {"url": "http://ops.example"}
    job = {"submit": request, "poll": request | {"every": 1, "timeout": 10}, "id": "id"}
    job |= {"status": "status", "done": ["ok"], "answer": "text"}
    arm = msgspec.convert({"job": job}, ArmSettings)
    statuses = ["running"] * 5 + ["ok"]

    async def http(*_):
        if len(statuses) == 4:
            asyncio.get_running_loop().now += 3600
        return Exchange(200, {}, json.dumps({"status": statuses.pop(0)}))

    call = SimpleNamespace(subject=Subject())
    attempt = SimpleNamespace(call=call, http=http, sleep=asyncio.sleep)
    final = await JobEndpoint(Place(), arm, BookedAs("a"), Secrets()).collect(attempt, Receipt("1"))
    assert json.loads(final.body) == {"status": "ok"}
