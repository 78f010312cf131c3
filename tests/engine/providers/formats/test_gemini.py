import json

import pytest

from evalledger.engine.providers.formats.gemini import GENERATE
from evalledger.engine.providers.wire import Ask, Message
from evalledger.journal.usage import Usage

HI = Message.of_text("user", "Hi")


def ask(*messages, **options):
    return Ask("gemini", list(messages), "unused", 50, **options)


def test_the_route_names_the_model():
    assert GENERATE.route("", "flash") == "/v1beta/models/flash:generateContent"
    assert GENERATE.route("/v1", "models/my flash") == "/v1/models/my%20flash:generateContent"


def test_the_key_has_a_header_of_its_own():
    assert GENERATE.headers("key") == {"x-goog-api-key": "key"}
    assert GENERATE.headers(None) == {}


def test_a_body_has_geminis_names_and_each_param_where_it_belongs():
    conversation = ask(
        Message.of_text("system", "Be brief"),
        HI,
        Message.of_text("assistant", "Hello"),
        schema={"type": "object"},
        structured="json_schema",
    )
    params = {"safety_settings": [], "top_p": 0.5, "generationConfig": {"seed": 1}}
    expected = {
        "contents": [
            {"role": "user", "parts": [{"text": "Hi"}]},
            {"role": "model", "parts": [{"text": "Hello"}]},
        ],
        "generationConfig": {
            "maxOutputTokens": 50,
            "responseMimeType": "application/json",
            "responseJsonSchema": {"type": "object"},
            "top_p": 0.5,
            "seed": 1,
        },
        "systemInstruction": {"parts": [{"text": "Be brief"}]},
        "safetySettings": [],
    }
    assert json.dumps(GENERATE.body(conversation, params)) == json.dumps(expected)


@pytest.mark.parametrize("name", ["tools", "toolConfig", "cachedContent", "serviceTier", "labels"])
def test_what_is_no_setting_of_generation_stays_at_the_top(name):
    assert GENERATE.body(ask(HI), {name: "x"})[name] == "x"


@pytest.mark.parametrize("options", [{"schema": {"type": "object"}}, {"structured": "json_schema"}])
def test_a_plain_body_has_no_instruction_and_no_schema(options):
    assert GENERATE.body(ask(HI, **options), {}) == {
        "contents": [{"role": "user", "parts": [{"text": "Hi"}]}],
        "generationConfig": {"maxOutputTokens": 50},
    }


def test_the_output_cap_follows_the_params():
    assert GENERATE.output_cap(GENERATE.body(ask(HI), {"maxOutputTokens": 900})) == 900


def test_a_reply_is_the_first_candidate_without_its_thoughts():
    parts = [{"text": "Hm", "thought": True}, {"text": "4"}, {"text": "2"}]
    candidates = [{"content": {"parts": parts}}, {"content": {"parts": [{"text": "other"}]}}]
    parsed = GENERATE.parse({"candidates": candidates, "modelVersion": "v1", "responseId": "r1"})
    assert (parsed.text, parsed.ending) == ("42", "complete")
    assert (parsed.served_model, parsed.reply_id) == ("v1", "r1")


@pytest.mark.parametrize(
    ("reason", "ending"),
    [
        ("STOP", "complete"),
        ("MAX_TOKENS", "truncated"),
        ("CONTINUATION", "truncated"),
        ("SAFETY", "filtered"),
        ("SOMETHING_NEW", "unfinished"),
    ],
)
def test_the_finish_reason_gives_the_ending(reason, ending):
    parsed = GENERATE.parse({"candidates": [{"finishReason": reason}]})
    assert (parsed.ending, parsed.stop_reason) == (ending, reason)


def test_a_blocked_prompt_is_filtered_and_costs_only_what_it_reports():
    blocked = {"promptFeedback": {"blockReason": "OTHER"}}
    parsed = GENERATE.parse(blocked)
    assert (parsed.ending, parsed.stop_reason, parsed.usage) == ("filtered", "OTHER", Usage())
    counted = GENERATE.parse(blocked | {"usageMetadata": {"promptTokenCount": 8}})
    assert counted.usage == Usage(input=8)


@pytest.mark.parametrize("body", [{}, {"candidates": [], "usageMetadata": {"promptTokenCount": 0}}])
def test_a_body_with_no_candidate_and_no_prompt_tokens_has_no_reply_and_no_usage(body):
    parsed = GENERATE.parse(body)
    assert (parsed.ending, parsed.usage) == (None, None)


@pytest.mark.parametrize(("cached", "uncached"), [(60, 47), (150, 7)])
def test_cached_tokens_are_inside_the_prompt_while_tools_and_thoughts_are_additional(
    cached, uncached
):
    counts = {
        "promptTokenCount": 100,
        "cachedContentTokenCount": cached,
        "toolUsePromptTokenCount": 7,
        "candidatesTokenCount": 20,
        "thoughtsTokenCount": 300,
    }
    usage = GENERATE.parse({"usageMetadata": counts}).usage
    assert usage == Usage(input=uncached, cache_read=cached, output=320, reasoning=300)


@pytest.mark.parametrize(
    ("counts", "tier"),
    [
        ({"serviceTier": "FLEX", "trafficType": "ON_DEMAND_PRIORITY"}, {"service_tier": "flex"}),
        ({"trafficType": "ON_DEMAND_PRIORITY"}, {"service_tier": "priority"}),
        ({"trafficType": "ON_DEMAND"}, {}),
    ],
)
def test_the_tier_is_read_in_either_spelling(counts, tier):
    assert GENERATE.parse({"usageMetadata": counts}).tier == tier
