"""A secret goes from a reply in every spelling, and the reply still costs and ends as it did."""

import json
from functools import partial
from urllib.parse import quote, quote_plus

import pytest

from evalledger.engine.endpoints.secrets.secrets import Secrets
from evalledger.engine.providers.completion import complete
from evalledger.journal.design import FrozenEndpoint, Paths
from evalledger.journal.events import Exchange
from evalledger.journal.usage import Usage
from support.server import chat

KEY = "sk-made/up+7Hq2Zx9Lm4Tb="
CHAT = FrozenEndpoint("m", "openai-compatible", "openai-chat", "m", "")


def knowing(*keys, model="m"):
    headers = {f"x-{number}-api-key": key for number, key in enumerate(keys)}
    return Secrets({"models": {"m": {"name": model, "headers": headers}}})


def completed(secrets, body, endpoint=CHAT, status=200, **exchange):
    read = partial(complete, endpoint, 1, 0, 0)
    text = body if isinstance(body, str) else json.dumps(body)
    return read(secrets.scrub_exchange(Exchange(status, body=text, **exchange), read))


def reply(text="Paris", tokens=(100, 20), **envelope):
    body = chat(text, tokens).body | {"object": "chat.completion", "created": 1712345678}
    body["choices"][0]["message"]["role"] = "assistant"
    return body | envelope


def escaped(text, form="\\u{:04x}"):
    return "".join(form.format(ord(character)) for character in text)


@pytest.mark.parametrize(
    "key", ["anything", "not-needed", "lm-studio", "sk-no-key-required", "NOT_NEEDED", "whatever"]
)
def test_a_placeholder_is_no_secret(key):
    completion = completed(knowing(key), reply(key))
    assert (completion.reply.text, completion.exchange.redacted) == (key, False)


@pytest.mark.parametrize("key", ["swordfish", "12345678", "token-abc123", "anything1", "password"])
def test_a_poor_password_is_a_secret_all_the_same(key):
    said = {"error": {"message": f"Incorrect API key provided: {key}.", "got": [key]}}
    completion = completed(knowing(key), said, status=401)
    assert key not in completion.exchange.body + completion.failure.message
    assert completion.exchange.redacted


@pytest.mark.parametrize(
    ("key", "envelope"),
    [
        ("12345678", {}),
        ("12345678", {"id": "chatcmpl-12345678", "timings": {"ms": 0.12345678}}),
        ("1712345678", {}),
        ("completion", {}),
        ("assistant", {}),
        ("prompt_tokens", {}),
        ("finish_reason", {}),
        ("priority", {"service_tier": "priority"}),
        ("gpt-4o-mini", {"model": "gpt-4o-mini-2024-07-18"}),
        ("Mixtral-8x7B-Instruct", {"model": "Mixtral-8x7B-Instruct-v0.1"}),
    ],
)
def test_a_reply_that_only_resembles_the_key_is_kept_as_it_came(key, envelope):
    body = reply(**envelope)
    exchange = completed(knowing(key, model=body["model"]), body).exchange
    assert (exchange.body, exchange.redacted) == (json.dumps(body), False)


def test_a_count_that_equals_the_key_is_read_while_the_answer_loses_it():
    completion = completed(knowing("12345678"), reply("12345678, not 112345678", (12345678, 5)))
    assert completion.usage == Usage(input=12345678, output=5)
    assert (completion.reply.text, completion.exchange.redacted) == (
        "[redacted], not 112345678",
        True,
    )


@pytest.mark.parametrize("key", ["max_tokens", "model_context_window_exceeded"])
def test_an_ending_that_equals_the_key_is_read(key):
    endpoint = FrozenEndpoint("m", "anthropic", "anthropic", "m", "")
    body = {"content": [{"type": "text", "text": f"Set {key}"}], "stop_reason": key}
    found = completed(knowing(key), body, endpoint).reply
    assert (found.text, found.ending) == ("Set [redacted]", "truncated")


@pytest.mark.parametrize("key", ["finished", "12345678", "0.12345678", "total_usd"])
def test_a_job_is_read_by_its_own_paths_whatever_the_key(key):
    paths = Paths("out", {"input": "n"}, cost="total_usd", status="state", done=("finished",))
    endpoint = FrozenEndpoint("m", "job", "job", None, "", paths=paths)
    body = {"state": "finished", "n": 12345678, "total_usd": "0.12345678", "out": f"is {key}"}
    completion = completed(knowing(key), body, endpoint)
    assert (completion.cost, completion.usage.input) == (123_456_780_000, 12345678)
    assert completion.reply.text == "is [redacted]"


def test_a_command_loses_the_key_from_its_logs_and_keeps_its_last_line_whole():
    paths = Paths("text", {"input": "used"})
    endpoint = FrozenEndpoint("m", "command", "command", None, "", paths=paths)
    output = 'signing in with "12345678\n{"text": "ok", "used": 12345678}\n'
    completion = completed(knowing("12345678"), output, endpoint, 0, error="key 12345678")
    assert completion.exchange.body.startswith('signing in with "[redacted]\n{')
    assert (completion.exchange.error, completion.usage.input) == ("key [redacted]", 12345678)


def test_an_error_is_of_the_same_kind_when_its_word_is_the_key():
    said = {"error": {"message": "temperature is above 2"}}
    assert completed(knowing("temperature"), said, status=400).failure.kind == "config"


@pytest.mark.parametrize(
    "spelled",
    [
        KEY,
        KEY.replace("/", "\\/"),
        KEY.replace("+", "\\u002B").replace("=", "\\u003d"),
        escaped(KEY),
        escaped(KEY, "\\u{:04X}"),
        escaped(KEY, "\\\\u{:04x}"),
        escaped(KEY, "\\u005cu{:04x}"),
        KEY.replace("/", "\\\\\\/"),
        quote(KEY, safe=""),
        quote(KEY).lower().replace("7hq2zx9lm4tb", "7Hq2Zx9Lm4Tb"),
        quote_plus(KEY),
    ],
)
def test_an_issued_key_goes_from_every_place_in_every_spelling(spelled):
    body = reply("You sent @.", id="@", model="@", service_tier="@") | {"@": ["@"]}
    completion = completed(knowing(KEY), json.dumps(body).replace("@", spelled))
    assert completion.exchange.body == json.dumps(body).replace("@", "[redacted]")
    assert completion.usage == Usage(input=100, output=20)


def test_an_issued_key_goes_even_if_an_error_was_told_by_its_words():
    key = "sk-invalid-api-key-5521"
    assert key not in completed(knowing(key), {"error": key}, status=400).exchange.body


def test_a_key_is_not_found_in_the_middle_of_an_escape():
    completion = completed(knowing("nothing-7Hq2Zx"), reply("a\nothing-7Hq2Zx"))
    assert (completion.reply.text, completion.exchange.redacted) == ("a\nothing-7Hq2Zx", False)


def test_secrets_that_overlap_go_whole():
    assert knowing("abc9XYZ1-7Q", "XYZ1-7Qrs8TU").scrub("<abc9XYZ1-7Qrs8TU>") == "<[redacted]>"


def test_a_reply_that_speaks_of_redaction_has_lost_nothing():
    assert not completed(knowing(KEY), reply("[redacted] \u003c\u00e9")).exchange.redacted


def test_a_request_id_keeps_a_number_that_is_part_of_it_and_loses_an_echo():
    headers = {"x-request-id": "req-12345678", "request-id": "12345678", "apim-request-id": KEY}
    kept = completed(knowing("12345678", KEY), reply(), headers=headers).exchange.headers
    assert list(kept.values()) == ["req-12345678", "[redacted]", "[redacted]"]


def test_a_value_keeps_a_name_that_is_the_key():
    state = {"approved": ["approved"], KEY: [], "n": 1}
    scrubbed = knowing("approved", KEY).scrub_value(state)
    assert scrubbed == {"approved": ["[redacted]"], "[redacted]": [], "n": 1}


def test_a_job_id_that_holds_a_key_can_be_journaled_and_polled():
    concealed = knowing(KEY, "12345678").conceal(f"12345678:{KEY}")
    assert concealed.startswith("12345678:[redacted ")
    assert knowing(KEY).reveal(concealed) == f"12345678:{KEY}"


@pytest.mark.parametrize("ascii_only", [True, False])
@pytest.mark.parametrize("tail", ['"', "\\", "\\\\n", "\nb", "é", "\N{KEY}", "%41", "<&>", ".*["])
def test_json_stays_json_whatever_characters_a_secret_has(tail, ascii_only):
    key = "Zq7x9Kp2" + tail
    body = json.dumps(reply(f'"{key}" \\{key}'), ensure_ascii=ascii_only)
    assert completed(knowing(key), body).reply.text == '"[redacted]" \\[redacted]'
