import json

import pytest

from evalledger.engine.providers.formats.anthropic import MESSAGES
from evalledger.engine.providers.wire import Ask, Message
from evalledger.journal.usage import Usage

HI = Message.of_text("user", "Hi")


def ask(*messages, **options):
    return Ask("claude", list(messages), "unused", 50, **options)


@pytest.mark.parametrize("base", ["/gateway", "/gateway/v1", "/gateway/v1/messages"])
def test_the_route_is_the_same_however_much_of_it_the_base_url_has(base):
    assert MESSAGES.route(base, "claude") == "/gateway/v1/messages"


def test_the_version_is_always_sent_and_the_key_if_there_is_one():
    assert MESSAGES.headers(None) == {"anthropic-version": "2023-06-01"}
    assert MESSAGES.headers("key") == {"anthropic-version": "2023-06-01", "x-api-key": "key"}


def test_instructions_are_gathered_apart_from_the_turns():
    conversation = ask(
        Message.of_text("system", "Be brief"),
        HI,
        Message.of_text("developer", "Be kind"),
        Message.of_text("assistant", "Hello"),
        schema={"type": "object"},
        structured="json_schema",
    )
    expected = {
        "model": "claude",
        "messages": [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}],
        "max_tokens": 50,
        "system": "Be brief\n\nBe kind",
        "output_config": {"format": {"type": "json_schema", "schema": {"type": "object"}}},
        "top_k": 3,
    }
    assert json.dumps(MESSAGES.body(conversation, {"top_k": 3})) == json.dumps(expected)


@pytest.mark.parametrize("options", [{"schema": {"type": "object"}}, {"structured": "json_schema"}])
def test_a_plain_body_has_no_system_and_no_format(options):
    assert list(MESSAGES.body(ask(HI, **options), {})) == ["model", "messages", "max_tokens"]


def test_the_output_cap_follows_the_params():
    assert MESSAGES.output_cap(MESSAGES.body(ask(HI), {"max_tokens": 900})) == 900


def test_a_reply_is_its_text_blocks():
    content = [
        {"type": "thinking", "text": "Hm"},
        {"type": "text", "text": "4"},
        {"type": "text", "text": "2"},
    ]
    parsed = MESSAGES.parse({"id": "msg_1", "model": "claude-1", "content": content})
    assert (parsed.text, parsed.ending) == ("42", "complete")
    assert (parsed.reply_id, parsed.served_model) == ("msg_1", "claude-1")


@pytest.mark.parametrize(
    ("stop_reason", "ending"),
    [
        ("end_turn", "complete"),
        ("stop_sequence", "complete"),
        ("max_tokens", "truncated"),
        ("model_context_window_exceeded", "truncated"),
        ("pause_turn", "truncated"),
        ("refusal", "refused"),
        ("schema_enforcement_failed", "refused"),
        (None, None),
    ],
)
def test_the_stop_reason_gives_the_ending_even_without_text(stop_reason, ending):
    parsed = MESSAGES.parse({"content": [], "stop_reason": stop_reason})
    assert (parsed.ending, parsed.stop_reason) == (ending, stop_reason)


def test_cached_tokens_are_additional_to_the_input_and_thinking_is_inside_the_output():
    counts = {
        "input_tokens": 10,
        "cache_read_input_tokens": 200,
        "cache_creation_input_tokens": 70,
        "cache_creation": {"ephemeral_5m_input_tokens": 40, "ephemeral_1h_input_tokens": 30},
        "output_tokens": 25,
        "output_tokens_details": {"thinking_tokens": 5},
        "speed": "fast",
        "inference_geo": "us",
    }
    parsed = MESSAGES.parse({"usage": counts})
    assert parsed.usage == Usage(
        input=10, cache_read=200, cache_write=70, cache_write_1h=30, output=25, reasoning=5
    )
    assert parsed.tier == {"speed": "fast", "inference_geo": "us"}


def test_writes_for_an_hour_count_even_if_the_sum_of_writes_is_missing():
    lifetimes = {"ephemeral_1h_input_tokens": 30}
    counts = {"input_tokens": 0, "output_tokens": 0, "cache_creation": lifetimes}
    assert MESSAGES.parse({"usage": counts}).usage == Usage(cache_write=30, cache_write_1h=30)


@pytest.mark.parametrize(
    "counts",
    [None, {"input_tokens": 1}, {"output_tokens": 1}, {"input_tokens": 0, "output_tokens": 0}],
)
def test_counts_that_are_missing_or_all_zero_are_no_usage(counts):
    assert MESSAGES.parse({"usage": counts}).usage is None
