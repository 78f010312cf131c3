"""Failed attempts: which are retried, which pause the run, and how each is booked."""

import pytest

from support.builders import CHECK
from support.server import DROP, HANG, Response, error, usual


def test_every_retry_is_a_row_on_the_ledger(project, server):
    server.handler = lambda request: error(500)
    report = project.setup(1, models={"m": server.model("arm", attempts=2)}, graders=CHECK).run(
        code=4
    )
    assert len(server.requests) == report["spend"]["attempts"]["void"] == 2
    assert report["scores"][0]["ungraded"] == {"error": 1}


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        (error(401, "bad key"), "account"),
        (error(429, "no money", type="insufficient_quota"), "account"),
        (error(404, "no such model"), "config"),
        (error(429, "come back tomorrow", {"retry-after": 80_000}), "throttled"),
    ],
)
def test_a_failure_that_every_call_would_meet_pauses_at_once_with_the_reason(
    project, server, reply, code
):
    server.handler = lambda request: reply
    report = project.setup(50, concurrency=2).run(code=3)
    assert reply.body["error"]["message"] in report["pause_reason"] and len(server.requests) <= 2
    assert project.json("status")["pause_code"] == code


def test_ten_failed_calls_in_a_row_pause_the_run_and_do_not_block_the_next(project, server):
    bad = {f"Question {n}?" for n in range(10)}
    server.handler = lambda request: error(500) if request.prompt in bad else usual(request)
    project.setup(30, concurrency=1, models={"m": server.model("arm", attempts=1)}, graders=CHECK)
    assert "10 calls in a row" in project.run(code=3)["pause_reason"] and len(server.requests) == 10
    assert project.run(code=3)["scores"][0]["passed"] == 20


@pytest.mark.parametrize(
    "too_long",
    [
        error(400, "maximum context length exceeded"),
        error(400, "input length and max_tokens exceed context limit"),
        Response(
            422,
            {
                "detail": [
                    {"msg": "String is not allowed", "input": "Why is my credit balance low?"}
                ]
            },
        ),
    ],
)
def test_a_request_that_cannot_succeed_leaves_only_its_own_unit_ungraded(project, server, too_long):
    server.handler = lambda request: too_long if request.prompt == "Question 1?" else usual(request)
    score = project.setup(graders=CHECK).run()["scores"][0]
    assert (score["passed"], score["ungraded"], len(server.requests)) == (2, {"error": 1}, 3)


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        *((error(status), "void") for status in (429, 500, 503, 529)),
        *((error(status), "unknown") for status in (408, 502, 504)),
        (DROP, "unknown"),
        (HANG, "unknown"),
        (Response(body="<html>Gateway</html>"), "unknown"),
        (Response(body="[" * 100_000), "unknown"),
        (Response(body={"error": {"code": 502, "message": "upstream"}}), "unknown"),
    ],
)
def test_only_what_cannot_have_been_billed_is_void(project, server, reply, outcome):
    server.handler = lambda request: reply
    project.setup(1, models={"m": server.model("arm", attempts=1, timeout=0.5)}, graders=CHECK)
    assert project.run(code=4)["spend"]["attempts"][outcome] == 1 and project.json("verify")["ok"]
