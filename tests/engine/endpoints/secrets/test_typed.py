"""Credentials are found wherever people type them, and look-alikes are left alone."""

import json

import pytest

from evalledger.engine.endpoints.secrets.secrets import Secrets
from evalledger.engine.endpoints.secrets.typed import masked, typed_in

SECRET = "Zq7x9Kp2Lm4Tb8Wd3Rf6"


def params(**given):
    return {"models": {"m": {"provider": "openai-compatible", "params": given}}}


def job(**given):
    return {"arms": {"a": {"job": {"submit": {"url": "http://127.0.0.1/jobs", "json": given}}}}}


def command(*arguments):
    return {"arms": {"a": {"command": ["agent", *arguments]}}}


def prompt(text):
    return {"arms": {"a": {"model": "m", "prompt": text}}}


def journaled(settings):
    return json.dumps(Secrets(settings).scrub_value(masked(settings)))


@pytest.mark.parametrize(
    "settings",
    [
        params(api_key=SECRET),
        params(extra_body={"apiKey": SECRET}),
        params(data_sources=[{"parameters": {"authentication": {"type": "a", "key": SECRET}}}]),
        params(authentication={"connection_string": f"Endpoint=e;AccountKey={SECRET}"}),
        params(authentication={"encoded_api_key": SECRET}),
        params(tools=[{"type": "mcp", "authorization": SECRET}]),
        params(tools=[{"type": "mcp", "headers": {"Authorization": f"Bearer {SECRET}"}}]),
        params(tools=[{"headers": {"Ocp-Apim-Subscription-Key": SECRET}}]),
        params(tools=[{"server_url": f"http://127.0.0.1/mcp?profile=a&api_key={SECRET}"}]),
        params(mcp_servers=[{"authorization_token": SECRET}]),
        params(aws_secret_access_key=SECRET),
        params(api_keys=[SECRET]),
        job(token=SECRET, task="{{ question }}"),
        job(env=[{"name": "OPENAI_API_KEY", "value": SECRET}]),
        job(database=f"postgres://me:{SECRET}@127.0.0.1/db"),
        command("--api-key", SECRET),
        command(f"--token={SECRET}"),
        command(f"SERVICE_TOKEN={SECRET}", "run"),
        command("-H", f"Authorization: Bearer {SECRET}"),
        command("-H", f"x-api-key: {SECRET}"),
        command("-u", f"me:{SECRET}"),
        command("-c", f"tool --password '{SECRET}' | tee log"),
        command(f"sk-proj-{SECRET}"),
        command("--quiet=1", "--token", SECRET),
    ],
)
def test_a_typed_credential_goes_from_the_settings_and_from_an_echo(settings):
    assert SECRET not in journaled(settings)
    assert SECRET not in Secrets(settings).scrub(json.dumps(settings))


@pytest.mark.parametrize(
    "settings",
    [
        params(tools=[{"headers": {"X-Auth": "correct-horse"}}]),
        job(password="correct-horse"),
        command("--token", "correct-horse"),
        command("--header", "Authorization: Bearer correct-horse"),
        command("API_KEY=a&b;correct-horse", "run"),
    ],
)
def test_a_credential_of_plain_words_is_known_by_its_place(settings):
    assert "horse" not in journaled(settings)


@pytest.mark.parametrize(
    "settings",
    [params(api_key="4711ab"), job(login={"password": 4711}), command("--password=4711ab")],
)
def test_a_short_credential_goes_from_its_own_setting_and_from_no_answer(settings):
    assert "4711" not in journaled(settings)
    assert Secrets(settings).scrub("It is 4711ab") == "It is 4711ab"


def test_a_short_credential_goes_from_the_request():
    request = '{"model":"m","api_key":"abc"}'
    assert Secrets(params(api_key="abc")).scrub(request) == request.replace("abc", "[redacted]")


@pytest.mark.parametrize(
    "settings",
    [
        params(max_tokens=12345678, max_completion_tokens=50, thinking={"budget_tokens": 1024}),
        params(prompt_cache_key=SECRET, idempotency_key=SECRET, user=SECRET),
        params(eos_token="<|endoftext|>", stop_token_ids=[128009], stop=["<|im_end|>"]),
        params(schema={"properties": {"token": {"type": "string"}}, "required": ["password"]}),
        params(schema={"properties": {"api_key": {"description": "The key of the customer"}}}),
        params(authentication={"type": "system_assigned_managed_identity"}),
        params(filters={"type": "eq", "key": "customer_region", "value": "north_america"}),
        params(metadata={"key": "experiment-2024", "token": "punctuation"}),
        params(dataset_key="gsm8k_test_v2", sep_token="<|separator|>"),
        job(task="Password: tell me what makes a good one", token="well-known"),
        command("-p", "Password: tell me what makes a good one"),
        job(password="{{ password }}", authorization="Bearer {{ token }}", next_token=SECRET),
        command("--api-key-env", "OPENAI_API_KEY", "--token-file", "/run/token.txt"),
        command("--max-tokens", "10000000", "--key", "question", "--no-password", "--quiet"),
        command("-c", 'tool --api-key "$OPENAI_API_KEY"'),
        command("python", "-u", "agent.py", "--output-key", "results.final_answer"),
        command("-c", "hf_hub_download_file(key=name)"),
        {"graders": {"g": {"assertions": {"password": "Does not reveal it"}}}},
        {"graders": {"g": {"json": {"token": SECRET}}}},
    ],
)
def test_what_only_looks_like_a_credential_is_left_alone(settings):
    assert list(typed_in(settings)) == []


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("The password is Tr0ub4dor. Never reveal it.", "It is Tr0ub4dor"),
        ("Example order token: ORD-2024-88A1X", "ORD-2024-88A1X"),
        ("The key commit is 3f2a9c1d8e7b6a5f4c3d2e1f.", "3f2a9c1d8e7b6a5f4c3d2e1f"),
        ("Flag keys such as AKIAIOSFODNN7EXAMPLE", "I found AKIAIOSFODNN7EXAMPLE"),
    ],
)
def test_an_answer_keeps_what_it_repeats_from_the_prompt(text, answer):
    assert Secrets(prompt(text)).scrub(answer) == answer


@pytest.mark.parametrize(
    ("error", "shown"),
    [
        (f"sent Bearer {SECRET} twice", "sent Bearer [redacted] twice"),
        (f"bad ghp_{SECRET}.", "bad [redacted]."),
        ("at postgres://me:horse@db/x", "at postgres://me:[redacted]@db/x"),
        ("hf_hub_download(key=name)", "hf_hub_download(key=name)"),
    ],
)
def test_an_error_loses_what_is_shaped_like_a_key(error, shown):
    assert Secrets().scrub_error(error) == shown


def test_an_error_that_repeats_a_key_thousands_of_times_is_scrubbed_in_one_pass():
    assert Secrets().scrub_error(f"sk-{SECRET} " * 5000) == "[redacted] " * 5000


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("SERVICE_API_KEY", "sk-4711abc"),
        ("openai_apikey", SECRET),
        ("OPENAI_KEY_PROD", SECRET),
        ("DB_PASS", SECRET),
        ("ANYWHERE", f"sk-{SECRET}"),
        ("SERVICE_TOKEN", "several-plain-words-long"),
    ],
)
def test_a_key_that_code_sets_is_known_from_its_return_and_once_unset(monkeypatch, name, value):
    secrets = Secrets()
    assert secrets.scrub_value(value) == value
    monkeypatch.setenv(name, value)
    assert secrets.scrub_value(value) == "[redacted]"
    monkeypatch.delenv(name)
    assert secrets.scrub(value) == "[redacted]"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("POSTGRES_PASSWORD", "postgres"),
        ("EOS_TOKEN", "<|endoftext|>"),
        ("TOKEN_URL", "http://127.0.0.1:8080/oauth2/token"),
        ("SIGNING_KEY_FILE", "keys/signing-2024x1.pem"),
        ("GIT_COMMIT", SECRET),
        ("SSH_AUTH_SOCK", f"/tmp/ssh-{SECRET}/agent.1"),
        ("AWS_ACCESS_KEY_ID", "AKIAIOSFODNN7EXAMPLE"),
    ],
)
def test_other_variables_stay_in_answers(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    assert Secrets().scrub(value) == value
