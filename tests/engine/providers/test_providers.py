import json
import socket
import ssl
from datetime import UTC, datetime
from decimal import Decimal
from itertools import pairwise

import pytest
import trustme

from evalledger.engine.providers.completion import complete
from evalledger.engine.providers.failures import retry_after
from evalledger.engine.providers.price_table import look_up
from evalledger.journal.design import FrozenEndpoint
from evalledger.journal.events import Exchange
from evalledger.journal.money import to_pico, to_usd
from evalledger.journal.usage import Usage
from support import codes, needs_data, rows_of, warning
from support.project import cli
from support.server import DROP, HANG, PASS, Response, Server, chat, error, usual

CHECK = {"g": {"contains": "42"}}
NOW = datetime(2026, 12, 20, 12, tzinfo=UTC)


def ms(moment):
    return int(moment.timestamp() * 1000)


@needs_data
@pytest.mark.parametrize("row", rows_of("replies.jsonl"), ids=lambda row: row["id"])
def test_a_recorded_reply_gives_its_usage_and_cost_or_its_error_class(row):
    priced = row.get("priced")
    at = datetime.fromisoformat(priced["at"]) if priced else NOW
    price = priced and look_up(*priced["model"].split(":", 1), at)
    endpoint = FrozenEndpoint("m", row["provider"], row["wire"], "m", "", price)
    done = complete(
        endpoint,
        1,
        ms(at),
        0,
        Exchange(row["status"], row.get("headers", {}), json.dumps(row["body"])),
    )
    if "error_class" in row:
        assert (done.failure.kind, done.outcome) == (row["error_class"], "void")
    elif row["expected"] is None:
        assert (done.outcome, done.usage, done.reply) == ("unknown", None, None)
    else:
        counts = {key.removesuffix("_uncached"): value for key, value in row["expected"].items()}
        assert done.usage == Usage(**counts, cache_write_1h=row.get("cache_write_1h", 0))
        table, reported = (
            row.get(key) and to_pico(Decimal(row[key]))
            for key in ("expected_cost_usd", "reported_cost_usd")
        )
        assert (done.cost, done.table_cost) == ((reported, table) if reported else (table, None))
        endings = {
            "truncated": "truncated",
            "refusal": "refused",
            "blocked": "filtered",
            "safety": "filtered",
        }
        assert all(
            done.reply.ending == ending for word, ending in endings.items() if word in row["id"]
        )


@pytest.mark.parametrize(
    ("provider", "name", "usage", "at", "tier", "cost"),
    [
        ("anthropic", "claude-sonnet-4-5", Usage(200_000), NOW, {}, "0.60"),
        ("anthropic", "claude-sonnet-4-5", Usage(1, cache_read=200_000), NOW, {}, "0.120006"),
        (
            "anthropic",
            "claude-opus-5",
            Usage(1000),
            NOW,
            {"speed": "fast", "inference_geo": "us"},
            "0.011",
        ),
        ("openai", "gpt-5", Usage(1000), NOW, {"service_tier": "flex"}, "0.000625"),
        ("deepseek", "deepseek-v4-flash", Usage(1000), NOW, {}, "0.00015"),
        ("deepseek", "deepseek-v4-flash", Usage(1000), NOW.replace(hour=2), {}, "0.0003"),
        ("google", "gemini-2.5-pro", Usage(1000), NOW, {}, "0.00075"),
        ("google", "gemini-2.5-pro", Usage(1000), NOW.replace(year=2027), {}, "0.0015"),
    ],
)
def test_a_frozen_schedule_prices_size_tier_and_time_within_its_hold(
    provider, name, usage, at, tier, cost
):
    price = look_up(provider, name, NOW)
    assert (
        to_usd(price.cost(usage, ms(at), tier))
        == Decimal(cost)
        <= to_usd(price.worst_case(usage.all_input, 0))
    )


def test_a_looked_up_price_is_frozen_at_first_use_and_the_file_overrides_from_then_on(
    project, server, monkeypatch
):
    monkeypatch.setenv("OPENAI_API_KEY", "none")
    model = server.model("gpt-4o", provider="openai", price=None)
    assert "openai:gpt-4o" in project.setup(1, models={"m": model}, graders=CHECK).text("plan")
    project.run()
    monkeypatch.setattr("evalledger.engine.providers.price_table.look_up", lambda *_: None)
    project.edit(repeats=2).run()
    project.edit(repeats=3, models={"m": model | {"price": {"input": 1, "output": 5}}}).run()
    assert [g["settled_usd"] for g in project.json("spend", "--by", "run")["groups"]] == [
        "0.00045",
        "0.00045",
        "0.0002",
    ]


def test_a_local_model_is_not_priced_as_its_namesake(project, server):
    project.setup(models={"m": server.model("deepseek-r1", price=None)}, graders=CHECK)
    assert project.json("plan")["groups"][0]["price"] == "unpriced"


@pytest.mark.parametrize(
    ("price", "tokens", "usage", "cost"),
    [
        (
            {"input": 2, "cache_read": 0.5, "output": 8},
            (1000, 100),
            {"prompt_tokens_details": {"cached_tokens": 800}},
            "0.0016",
        ),
        (
            {"input": 1, "output": 10},
            (100, 20),
            {"completion_tokens_details": {"reasoning_tokens": 900}},
            "0.0093",
        ),
        (
            {"input": 1, "output": 10},
            (100, 920),
            {"completion_tokens_details": {"reasoning_tokens": 900}},
            "0.0093",
        ),
    ],
)
def test_cached_and_reasoning_tokens_are_charged_once(project, server, price, tokens, usage, cost):
    server.handler = lambda request: chat("42", tokens, **usage)
    project.setup(1, models={"m": server.model("arm", price=price)}, graders=CHECK)
    assert project.run()["spend"]["settled_usd"] == cost


REPLIES = {
    "chat/completions": chat(PASS).body,
    "responses": {
        "status": "completed",
        "output": [{"type": "message", "content": [{"type": "output_text", "text": PASS}]}],
        "usage": {"input_tokens": 100, "output_tokens": 20},
    },
    "messages": {
        "content": [{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": PASS}],
        "stop_reason": "end_turn",
        "usage": {"input_tokens": 100, "output_tokens": 20},
    },
    "generateContent": {
        "candidates": [
            {"content": {"parts": [{"text": PASS}, {"text": '{"score": 0}', "thought": True}]}}
        ],
        "usageMetadata": {
            "promptTokenCount": 100,
            "candidatesTokenCount": 15,
            "thoughtsTokenCount": 5,
        },
    },
}


@pytest.mark.parametrize(
    ("provider", "variable", "path", "header", "cap", "structured"),
    [
        (
            "openai",
            "OPENAI",
            "/chat/completions",
            "authorization",
            "max_completion_tokens",
            "json_schema",
        ),
        (
            "openai-responses",
            "OPENAI",
            "/responses",
            "authorization",
            "max_output_tokens",
            "json_schema",
        ),
        ("anthropic", "ANTHROPIC", "/v1/messages", "x-api-key", "max_tokens", "output_config"),
        (
            "gemini",
            "GEMINI",
            "/v1beta/models/x:generateContent",
            "x-goog-api-key",
            "maxOutputTokens",
            "responseJson",
        ),
        (
            "azure",
            "AZURE_OPENAI",
            "/openai/v1/chat/completions",
            "api-key",
            "max_completion_tokens",
            "json_schema",
        ),
        (
            "openrouter",
            "OPENROUTER",
            "/chat/completions",
            "authorization",
            "max_tokens",
            "json_schema",
        ),
        ("deepseek", "DEEPSEEK", "/chat/completions", "authorization", "max_tokens", "json_object"),
        ("xai", "XAI", "/chat/completions", "authorization", "max_tokens", "json_schema"),
        ("groq", "GROQ", "/chat/completions", "authorization", "max_tokens", "json_object"),
    ],
)
def test_each_preset_speaks_its_format(
    project, server, monkeypatch, provider, variable, path, header, cap, structured
):
    server.handler = lambda request: Response(
        body=next(v for k, v in REPLIES.items() if request.path.endswith(k))
    )
    model = server.model("x", provider=provider, base_url=server.url, params={"temperature": 0.5})
    project.setup(
        1,
        models={"m": model, "j": model},
        arms={"a": {"model": "m", "system": "Be brief", "prompt": "Hi"}},
    )
    assert f"{variable}_API_KEY" in project.refused()
    monkeypatch.setenv(f"{variable}_API_KEY", "the-test-key")
    report = project.run()
    arm, judge = server.requests
    assert arm.path == path and arm.headers[header].endswith("the-test-key")
    assert f'"{cap}":50' in arm.raw and "Be brief" in arm.raw and '"temperature":0.5' in arm.raw
    assert structured in judge.raw and structured not in arm.raw
    assert (report["scores"][0]["passed"], report["spend"]["settled_usd"]) == (1, "0.0004")


def test_a_compatible_server_gets_no_key_unless_asked(project, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "the-test-key")
    project.setup(1).run()
    assert all("authorization" not in request.headers for request in server.requests)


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


def test_every_retry_is_a_row_on_the_ledger(project, server):
    server.handler = lambda request: error(500)
    report = project.setup(1, models={"m": server.model("arm", attempts=2)}, graders=CHECK).run(
        code=4
    )
    assert len(server.requests) == report["spend"]["attempts"]["void"] == 2
    assert report["scores"][0]["ungraded"] == {"error": 1}


def test_throttling_backs_off_every_worker_on_the_model(project, server):
    def handler(request):
        return error(429, headers={"retry-after": 1}) if request.number <= 3 else usual(request)

    server.handler = handler
    assert project.setup(12, concurrency=3, graders=CHECK).run()["scores"][0]["passed"] == 12
    assert all(request.at - server.requests[0].at >= 1 for request in server.requests[3:])


def test_concurrency_narrows_to_what_the_provider_allows(project, server):
    server.handler = lambda r: (
        error(429, headers={"retry-after-ms": 20}) if server.open >= 4 else chat("42", delay=0.02)
    )
    report = project.setup(
        120, concurrency=32, models={"m": server.model("arm", attempts=8)}, graders=CHECK
    ).run()
    assert report["scores"][0]["passed"] == 120 and report["spend"]["attempts"]["void"] < 120


@pytest.mark.parametrize(
    ("headers", "body", "seconds"),
    [
        ({"retry-after-ms": "0", "retry-after": "1"}, "", 1),
        ({"retry-after": "Sun, 20 Dec 2026 12:00:07 GMT"}, "", 7),
        ({}, '{"retryDelay": "48s"}', 48),
        ({"retry-after": "soon", "retry-after-ms": "nan"}, "", None),
    ],
)
def test_the_delay_is_read_wherever_it_is_given(headers, body, seconds):
    assert retry_after(Exchange(429, headers, body), NOW.timestamp()) == seconds


def test_a_models_own_concurrency_and_rpm_are_kept(project, server):
    server.handler = lambda request: chat("42", delay=0.05)
    project.setup(8, models={"m": server.model("arm", concurrency=2)}, graders=CHECK).run()
    assert server.most_open <= 2
    project.edit(models={"m": server.model("paced", rpm=600)}).run()
    starts = [
        datetime.fromisoformat(e["at"])
        for e in project.events("--type", "attempt_started", "--run", 2)
    ]
    assert min((later - earlier).total_seconds() for earlier, later in pairwise(starts)) >= 0.098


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


def test_a_refused_connection_is_void(project, server):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        model = server.model(
            "arm", attempts=1, base_url=f"http://127.0.0.1:{unheard.getsockname()[1]}"
        )
        assert (
            project.setup(1, models={"m": model}, graders=CHECK).run(code=4)["spend"]["attempts"][
                "void"
            ]
            == 1
        )


def test_a_huge_reply_is_refused(project, server):
    server.handler = lambda request: Response(body="x" * (33 << 20))
    project.setup(1, models={"m": server.model("arm", attempts=1)}, graders=CHECK).run(code=4)
    assert "32 MB" in project.text("show", "c0")


def test_half_an_emoji_in_a_reply_is_kept_as_text(project, server):
    server.handler = lambda request: chat("42 \ud83d")
    project.setup(1, graders=CHECK).run()
    assert project.json("show", "c0")["answers"][0]["answer"] == "42 \ufffd"


def test_the_served_model_is_recorded_and_a_change_is_a_warning(project, server):
    server.handler = lambda r: (
        chat(PASS, model="j-01" if r.number < 4 else "j-02") if r.model == "judge" else usual(r)
    )
    report = project.setup(4, concurrency=1).run()
    assert "j-01, then j-02" in warning(report, "served_model_changed")
    first = project.events("--type", "attempt_completed", "--model", "j")[0]
    assert (first["served_model"], first["request_id"]) == ("j-01", "req-2")
    assert "judge_changed" not in codes(report)


def test_proxy_variables_are_honoured(project, server, monkeypatch):
    proxy = Server()
    monkeypatch.setenv("HTTP_PROXY", proxy.url)
    project.setup(1, graders=CHECK).run()
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    project.edit(repeats=2).run()
    proxy.close()
    assert [r.path for r in proxy.requests] == [f"{server.url}/v1/chat/completions"] and len(
        server.requests
    ) == 1


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"])
def test_a_private_authority_is_trusted_only_when_its_variable_names_it(
    project, monkeypatch, variable
):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(project.folder / "ca.pem")
    secure = Server(context)
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    project.setup(1, models={"m": secure.model("arm", attempts=1)}, graders=CHECK)
    assert project.run(code=4)["spend"]["attempts"]["void"] == 1
    monkeypatch.setenv(variable, str(project.folder / "ca.pem"))
    assert project.run()["scores"][0]["passed"] == 1
    secure.close()


def test_simulated_models_are_seeded_marked_and_have_the_faults_asked_for(project):
    faults = {"error": 0.2, "throttled": 0.02, "lost": 0.1, "filtered": 0.2}
    model = {
        "provider": "simulated",
        "attempts": 9,
        "simulate": {"right": "{{ final }}", "faults": faults},
    }
    project.setup(30, concurrency=30, models={"m": model}, graders={"g": {"number": "{{ final }}"}})
    first, second = project.run(), project.run("--journal", project.folder / "second")
    assert first["scores"] == second["scores"] and first["spend"] == second["spend"]
    assert first["scores"][0]["ungraded"]["filtered"] and first["spend"]["attempts"]["unknown"]
    for command in (
        ["report"],
        ["status"],
        ["spend"],
        ["plan"],
        ["log"],
        ["show", "c0"],
        ["spend", "--csv"],
    ):
        assert "simulated" in project.text(*command).lower()


def test_a_rehearsal_needs_no_key_and_leaves_the_real_journal_alone(project, server):
    project.setup(
        models={name: server.model("gpt-4o", provider="openai", price=None) for name in "mj"}
    )
    report = project.run("--simulate")
    assert (
        report["simulated"]
        and report["scores"][0]["graded"] == 3
        and Decimal(report["spend"]["settled_usd"]) > 0
    )
    assert not server.requests and not project.journal.exists()


def test_a_rehearsal_is_kept_out_of_a_journal_of_real_work(project):
    project.setup().run()
    assert "holds real work" in project.refused("--simulate", "--journal", project.journal)
