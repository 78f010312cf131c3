"""A job with no id and no poll."""

from decimal import Decimal

import pytest

from support.project import money
from support.server import DROP, HANG, Response, error

CENT = Decimal("0.01")


def web(project, cases=1, arm=None, submit=None, models=None, **job):
    submit = submit or {"url": f"{project.server.url}/ask", "json": {"q": "{{ question }}"}}
    job = {key: value for key, value in ({"answer": "text"} | job).items() if value is not None}
    arms = {"web": {"job": {"submit": submit, **job}, "max_usd": 0.01} | (arm or {})}
    return project.setup(cases, models=models, arms=arms, graders={"ok": {"contains": ["42"]}})


def passed(report):
    return report["scores"][0]["passed"]


def test_the_reply_gives_the_answer_and_its_price_and_keeps_no_secret(project, server, monkeypatch):
    monkeypatch.setenv("APP_TOKEN", "T0ken5Hq8Zr2Wx9Lm")
    server.handler = lambda request: Response(
        body={"text": "42", "in": 100, "out": 20, "trace": request.headers["authorization"]},
        billed=(100, 20),
    )
    web(
        project,
        cases=2,
        arm={"priced_as": "m"},
        models={"m": server.model("m")},
        usage={"input": "in", "output": "out"},
        keep=["trace"],
        headers={"Authorization": "Bearer ${APP_TOKEN}"},
    )
    assert passed(project.run()) == 2
    assert sorted(each.body["q"] for each in server.requests) == [
        "Question 0?",
        "Question 1?",
    ]
    assert server.requests[0].headers["authorization"] == "Bearer T0ken5Hq8Zr2Wx9Lm"
    assert money(project.json("spend")) == [server.bill(), 0, 0]
    logged = project.text("log", "--json")
    assert "T0ken5" not in logged and '"trace":"Bearer [redacted]"' in logged
    project.text("verify")


def test_with_no_body_it_is_a_get_and_plain_text_is_the_answer(project, server):
    server.handler = lambda request: Response(body="It is 42.\n")
    web(project, submit={"url": server.url + "/ask?q={{ question }}"}, answer=None)
    assert "no_field" not in str(project.run("--simulate")["warnings"])
    assert passed(project.run()) == 1
    assert [(each.method, each.path) for each in server.requests] == [
        ("GET", "/ask?q=Question%200%3F")
    ]
    assert money(project.json("spend")) == [0, CENT, 0]


def test_a_corrected_path_buys_nothing_but_adding_a_poll_does(project, server):
    server.handler = lambda request: Response(body={"text": "42", "id": "done", "usd": 0.002})
    assert passed(web(project, answer="txt", cost="usd").run(code=None)) == 0
    assert passed(web(project, cost="usd").run()) == 1
    assert len(server.requests) == 1 and money(project.json("spend")) == [Decimal("0.002"), 0, 0]
    polled = {"id": "id", "poll": {"url": server.url + "/{{ job_id }}"}, "status": "id"}
    web(project, cost="usd", done=["done"], **polled).run()
    assert [request.path for request in server.requests] == ["/ask", "/ask", "/done"]


@pytest.mark.parametrize(
    ("reply", "outcomes"),
    [
        (error(503, headers={"retry-after-ms": 1}), ["void", "void"]),
        (error(500, headers={"retry-after-ms": 1}), ["unknown", "unknown"]),
        (Response(500, {"usd": 0.001}, {"retry-after-ms": 1}), ["settled", "settled"]),
        (error(400), ["void"]),
        (error(504), ["unknown"]),
        (Response(202, {"id": "42"}), ["unknown"]),
        (DROP, ["unknown"]),
        (HANG, ["unknown"]),
    ],
)
def test_a_failure_is_void_only_if_no_work_can_have_been_done(project, server, reply, outcomes):
    server.handler = lambda request: reply
    arm = {"attempts": 2, "timeout": 0.2 if reply == HANG else 30}
    assert passed(web(project, arm=arm, cost="usd", answer=None).run(code=None)) == 0
    assert [event["outcome"] for event in project.events() if "outcome" in event] == outcomes
    project.text("verify")


def test_a_receipt_is_neither_graded_nor_kept_though_it_has_the_answers_key(project, server):
    server.handler = lambda request: Response(202, {"text": "42"})
    assert web(project).run(code=4)["scores"][0]["ungraded"] == {"error": 1}
    assert "give the job id and poll" in project.text("log", "--json")
    server.handler = lambda request: Response(body={"text": "42"})
    assert passed(project.run()) == 1


def test_a_request_that_a_crash_cut_off_counts_at_its_hold_and_is_sent_again(project, server):
    server.handler = lambda request: HANG
    web(project, cost="usd").kill_when(lambda: server.requests)
    server.handler = lambda request: Response(body={"text": "42", "usd": 0.002})
    assert passed(project.run()) == 1
    assert money(project.json("spend")) == [Decimal("0.002"), CENT, 0]


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"id": "id"}, "Add poll, status, done; or, if the reply to submit holds the answer"),
        ({"status": "state", "done": ["ok"]}, "remove status, done."),
        ({"failed": ["bad"]}, "remove failed."),
    ],
)
def test_half_a_polled_job_is_refused(project, keys, said):
    assert said in " ".join(web(project, **keys).refused().split())
