import json
import random
from datetime import UTC, datetime

import pytest

from evalledger.engine.endpoints.models.holds import ModelHolds
from evalledger.engine.providers.presets import PRESETS
from evalledger.engine.providers.price_table import context_window, look_up
from evalledger.engine.providers.relayed.keys import replay_form
from evalledger.engine.providers.relayed.outgoing import outgoing
from evalledger.engine.providers.relayed.sizing import size_of, why_refused
from evalledger.journal.usage import Usage
from evalledger.journal.value import digest

NOW = datetime(2026, 12, 20, tzinfo=UTC)
WINDOW = 400_000
CHAT, RESPONSES, EMBEDDINGS = "openai-chat", "openai-responses", "openai-embeddings"
MODELS = {
    CHAT: ("openai", "gpt-5.5"),
    RESPONSES: ("openai", "gpt-5.5"),
    EMBEDDINGS: ("openai", "text-embedding-3-small"),
    "anthropic": ("anthropic", "claude-sonnet-4-5"),
    "gemini": ("gemini", "gemini-2.5-flash"),
}
SCHEMA = {"type": "object", "properties": {"type": {"type": "string"}, "audio": {"type": "image"}}}
CACHED = {"cache_control": {"type": "ephemeral", "ttl": "1h"}}
ENCODED = "A" * 1_000_000

ORDINARY = {
    CHAT: {
        "messages": [
            {"role": "developer", "content": [{"type": "text", "text": "é"}]},
            {"role": "assistant", "content": None, "audio": None, "tool_calls": [{"id": "a"}]},
            {"role": "tool", "tool_call_id": "a", "content": "4"},
        ],
        "tools": [{"type": "function", "function": {"name": "f", "parameters": SCHEMA}}],
        "response_format": {"type": "json_schema", "json_schema": {"schema": SCHEMA}},
        "tool_choice": "auto",
        "parallel_tool_calls": True,
        "reasoning_effort": "low",
        "user": "u",
        "store": True,
        "metadata": {"a": "b"},
        "stream": True,
        "n": 1,
    },
    RESPONSES: {
        "instructions": "Be brief.",
        "input": [
            {"type": "additional_tools", "role": "developer", "tools": [{"type": "custom"}]},
            {"type": "message", "id": "m", "content": [{"type": "input_text", "text": "hi"}]},
            {"type": "reasoning", "id": "r", "summary": [], "encrypted_content": "abc"},
            {"type": "function_call", "call_id": "a", "name": "f", "arguments": "{}"},
            {"type": "function_call_output", "call_id": "a", "output": "4"},
            {"type": "shell_call", "call_id": "b", "action": {"commands": ["ls"]}},
            {"type": "shell_call_output", "call_id": "b", "output": [{"stdout": "a"}]},
            {"type": "configuration_update", "reasoning": {"effort": "high"}},
            {"type": "configuration_update", "tools": {"add": [{"reference": {"type": "custom"}}]}},
        ],
        "tools": [
            {"type": "function", "name": "f", "parameters": SCHEMA},
            {"type": "shell", "environment": {"type": "local"}},
            {"type": "tool_search", "execution": "client"},
            {"type": "apply_patch"},
        ],
        "reasoning": {"effort": "medium", "summary": "auto"},
        "text": {"verbosity": "low", "format": {"type": "json_schema", "schema": SCHEMA}},
        "include": ["reasoning.encrypted_content"],
        "store": False,
        "background": False,
        "prompt_cache_key": "k",
        "client_metadata": {"a": "b"},
        "previous_response_id": None,
    },
    "anthropic": {
        "system": [{"type": "text", "text": "Be brief.", **CACHED}],
        "messages": [
            {"role": "assistant", "content": [{"type": "thinking", "signature": "abc"}]},
            {"role": "assistant", "content": [{"type": "tool_use", "id": "a", "input": SCHEMA}]},
            {"role": "user", "content": [{"type": "tool_result", "content": [{"type": "text"}]}]},
            {"role": "user", "content": [{"type": "document", "source": {"type": "text"}}]},
        ],
        "tools": [{"name": "f", "input_schema": SCHEMA}, {"type": "memory_20250818"}],
        "context_management": {"edits": [{"type": "clear_thinking_20251015", "keep": "all"}]},
        "max_tokens": 128_000,
        "thinking": {"type": "adaptive"},
        "stream": True,
        **CACHED,
        "metadata": {"user_id": "u"},
        "output_config": {"effort": "high"},
    },
    "gemini": {
        "systemInstruction": {"parts": [{"text": "Be brief."}], "role": "user"},
        "contents": [
            {"parts": [{"functionCall": {"name": "f", "args": SCHEMA}, "thoughtSignature": "a"}]},
            {"parts": [{"functionResponse": {"name": "f", "response": SCHEMA}}]},
        ],
        "tools": [{"functionDeclarations": [{"name": "f", "parametersJsonSchema": SCHEMA}]}],
        "toolConfig": {"functionCallingConfig": {"mode": "ANY"}},
        "safetySettings": [{"category": "HARM_CATEGORY_HARASSMENT", "threshold": "OFF"}],
        "generationConfig": {
            "thinkingConfig": {"include_thoughts": True, "thinking_budget": -1},
            "responseJsonSchema": SCHEMA,
            "responseModalities": ["TEXT"],
            "topK": 64,
        },
    },
    EMBEDDINGS: {"input": ["a", "b"], "encoding_format": "base64", "dimensions": 8, "user": "u"},
}


def sent(wire, body):
    data = json.dumps(body).encode()
    return outgoing(wire, data, body, cap_parameter="max_tokens", max_tokens=100, asks_usage=True)


def sized(wire, body, window=WINDOW, earlier=None, model=None):
    provider, name = model or MODELS[wire]
    request = sent(wire, body)
    assert why_refused(wire, name, request.body) is None
    return size_of(
        provider,
        wire,
        name,
        request.body,
        len(request.text),
        window=lambda: window,
        earlier_tokens=(earlier or {}).get,
    )


def beyond_bytes(wire, body, **options):
    return sized(wire, body, **options).input_tokens - len(sent(wire, body).text)


def doubts(wire, body, **options):
    return [doubt.what for doubt in sized(wire, body, **options).bounds.doubts]


def saying(wire, *parts):
    if wire == "gemini":
        return {"contents": [{"parts": list(parts)}]}
    key = "input" if wire == RESPONSES else "messages"
    return {key: [{"role": "user", "content": list(parts)}]}


@pytest.mark.parametrize("wire", ORDINARY)
def test_ordinary_traffic_is_bounded_without_doubt_or_the_window(wire):
    assert doubts(wire, ORDINARY[wire], window=None) == []
    assert 0 <= beyond_bytes(wire, ORDINARY[wire]) <= 12_000


@pytest.mark.parametrize("wire", ORDINARY)
def test_a_hold_covers_the_dearest_way_that_the_request_could_be_billed(wire):
    provider, name = MODELS[wire]
    price = look_up(PRESETS[provider].price_table, name, NOW)
    size = sized(wire, ORDINARY[wire])
    holds = ModelHolds(size.bounds, price, PRESETS[provider].usual_tiers, None)
    tokens = size.input_tokens + size.bounds.hidden_input
    usage = Usage(cache_write=tokens, cache_write_1h=tokens, output=size.bounds.output)
    tier = {"inference_geo": "us"} | ({"service_tier": "priority"} if provider == "openai" else {})
    assert holds.basis == "bound"
    assert holds.hold(size.input_tokens, holds.output).usd >= price.cost(usage, 0, tier) > 0


@pytest.mark.parametrize(
    ("wire", "body", "output"),
    [
        (CHAT, {"n": 3}, 300),
        ("gemini", {"generationConfig": {"candidateCount": 2}}, 200),
        ("gemini", {"generation_config": {"candidate_count": 2, "max_output_tokens": 7}}, 14),
        ("anthropic", {"max_tokens": 0}, 1),
        (EMBEDDINGS, {"input": [[1, 2], [3]]}, 0),
    ],
)
def test_the_output_is_the_cap_for_each_reply_asked_for(wire, body, output):
    bounds = sized(wire, body).bounds
    assert (bounds.output, bounds.doubts) == (output, ())


def test_embeddings_of_tokens_count_every_token():
    assert sized(EMBEDDINGS, {"input": [[1] * 5000]}).input_tokens >= 5000


@pytest.mark.parametrize(
    ("wire", "part", "cap"),
    [
        (CHAT, {"type": "image_url", "image_url": {"url": f"data:image/png,{ENCODED}"}}, 36_000),
        (RESPONSES, {"type": "input_image", "image_url": f"data:image/png,{ENCODED}"}, 36_000),
        (RESPONSES, {"type": "input_image", "file_id": "f"}, 36_000),
        (RESPONSES, {"call_id": "a", "output": {"type": "computer_screenshot"}}, 36_000),
        ("anthropic", {"type": "image", "source": {"type": "base64", "data": ENCODED}}, 4784),
        ("anthropic", {"type": "tool_result", "content": [{"type": "image"}]}, 4784),
        ("gemini", {"inline_data": {"mime_type": "image/png", "data": ENCODED}}, 4096),
        ("gemini", {"functionResponse": {"parts": [{"inlineData": {"mimeType": "image/"}}]}}, 4096),
    ],
)
def test_an_image_counts_as_its_cap_in_place_of_its_bytes(wire, part, cap):
    size = sized(wire, saying(wire, part, part), window=None)
    assert 2 * cap < size.input_tokens < 2 * cap + 400
    assert not size.bounds.doubts


def test_the_cap_of_an_image_goes_by_the_model_and_is_the_window_where_none_is_documented():
    body = saying(CHAT, {"type": "image_url"})
    assert beyond_bytes(CHAT, body, model=("openai", "gpt-4o-mini")) == 48_169
    assert beyond_bytes(CHAT, body, model=("openrouter", "anthropic/claude-opus-5")) == 4784
    assert sized(CHAT, body, model=("groq", "llama-4")).input_tokens == WINDOW


@pytest.mark.parametrize(
    ("wire", "body", "named"),
    [
        (CHAT, saying(CHAT, {"type": "file", "file": {"file_data": ENCODED}}), "file"),
        (CHAT, saying(CHAT, {"type": "image_url", "image_url": "data:application/pdf,"}), "file"),
        (RESPONSES, saying(RESPONSES, {"type": "input_file", "file_id": "f"}), "input_file"),
        (RESPONSES, {"previous_response_id": "a"}, "previous_response_id"),
        (RESPONSES, {"conversation": {"id": "a"}}, "conversation"),
        (RESPONSES, {"input": [{"id": "a"}]}, "item_reference"),
        (RESPONSES, {"input": [{"type": "reasoning", "id": "a", "summary": []}]}, "reasoning"),
        ("anthropic", saying(CHAT, {"type": "document", "source": {"data": ENCODED}}), "document"),
        ("anthropic", {"thread": {"type": "continue"}}, "thread"),
        ("gemini", saying("gemini", {"fileData": {"fileUri": "files/a"}}), "fileData"),
        ("gemini", saying("gemini", {"inlineData": {"mimeType": "video/mp4"}}), "inlineData"),
        ("gemini", {"cached_content": "cachedContents/a"}, "cached_content"),
        ("gemini", {"continuationToken": "a"}, "continuationToken"),
    ],
)
def test_files_and_stored_state_count_as_the_window_or_else_are_doubted(wire, body, named):
    size = sized(wire, body)
    assert (size.input_tokens, size.bounds.doubts) == (WINDOW, ())
    [doubt] = doubts(wire, body, window=None)
    assert named in doubt


def test_a_known_previous_response_counts_as_its_own_tokens():
    body = {"previous_response_id": "a", "input": "more"}
    assert beyond_bytes(RESPONSES, body, earlier={"a": 700}) == 700
    with_old_reasoning = body | {"reasoning": {"context": "all_turns"}}
    assert sized(RESPONSES, with_old_reasoning, earlier={"a": 700}).input_tokens == WINDOW


def test_anthropics_predefined_tools_count_as_their_hidden_prompts():
    body = {"tools": [{"type": "bash_20250124"}, {"type": "computer_20251124"}]}
    assert sized("anthropic", body).bounds.hidden_input >= 804 + 325 + 4600


def test_a_deferred_tool_counts_again_wherever_it_is_referred_to():
    reference = {"type": "tool_reference", "tool_name": "f"}
    body = saying("anthropic", {"type": "tool_result", "content": [reference] * 3})
    body["tools"] = [{"name": "f", "description": "a" * 1000, "defer_loading": True}]
    assert beyond_bytes("anthropic", body) > 3000


SEARCH = {"type": "web_search"}


@pytest.mark.parametrize(
    ("wire", "body", "named"),
    [
        (CHAT, {"web_search_options": {}}, "web_search_options"),
        (CHAT, {"deep_mode": "on"}, "deep_mode"),
        (CHAT, saying(CHAT, {"type": "hologram"}), "hologram"),
        (RESPONSES, {"tools": [SEARCH]}, "web_search"),
        (RESPONSES, {"input": [{"type": "additional_tools", "tools": [SEARCH]}]}, "web_search"),
        (
            RESPONSES,
            {
                "input": [
                    {"type": "configuration_update", "tools": {"add": [{"definition": SEARCH}]}}
                ]
            },
            "web",
        ),
        (RESPONSES, {"tools": [{"type": "shell", "environment": {"type": "container"}}]}, "shell"),
        (RESPONSES, {"tools": [{"type": "tool_search"}]}, "tool_search"),
        (RESPONSES, {"prompt": {"id": "a"}}, "the stored prompt"),
        ("anthropic", {"tools": [{"type": "web_fetch_20250910", "name": "f"}]}, "web_fetch"),
        ("anthropic", {"mcp_servers": [{"name": "a"}]}, "mcp_servers"),
        ("gemini", {"tools": [{"googleSearch": {}}]}, "googleSearch"),
        (EMBEDDINGS, {"input": [{"image": "a"}]}, "other than text"),
    ],
)
def test_server_tools_and_unknown_fields_are_doubted_by_name(wire, body, named):
    [doubt] = doubts(wire, body)
    assert named in doubt


@pytest.mark.parametrize(
    ("wire", "body", "named"),
    [
        *((CHAT, {"max_tokens": cap}, "max_tokens is") for cap in ("9", 1.5, True, -1, 0, 10**20)),
        (CHAT, {"n": "5"}, 'n is "5"'),
        (CHAT, {"modalities": ["text", "audio"]}, "audio"),
        (CHAT, saying(CHAT, {"type": "input_audio"}), "audio"),
        (CHAT, {"messages": [{"role": "assistant", "audio": {"id": "a"}}]}, "audio"),
        (RESPONSES, {"background": True}, "background"),
        (RESPONSES, {"reasoning": {"mode": "pro"}}, "reasoning.mode"),
        ("anthropic", {"fallbacks": "default"}, "fallbacks"),
        ("anthropic", {"compaction": {"type": "summarize"}}, "compaction"),
        ("anthropic", {"context_management": {"edits": [{"type": "compact_1"}]}}, "compaction"),
        ("anthropic", {"tools": [{"type": "advisor_20260301"}]}, "advisor"),
        ("gemini", {"generationConfig": "none"}, "must be an object"),
        ("gemini", {"generation_config": {"max_output_tokens": "9"}}, "max_output_tokens is"),
        ("gemini", {"generationConfig": {"responseModalities": ["AUDIO"]}}, "audio"),
        ("gemini", saying("gemini", {"fileData": {"mimeType": "audio/mp3"}}), "audio"),
    ],
)
def test_what_cannot_be_priced_is_refused_by_name(wire, body, named):
    assert named in why_refused(wire, MODELS[wire][1], sent(wire, body).body)


def test_a_model_for_audio_is_refused():
    assert "gpt-audio-mini" in why_refused(CHAT, "gpt-audio-mini", {"max_tokens": 5})


def damaged(value, chance):
    if chance.random() < 0.06:
        return chance.choice([None, True, -1, 2.5, "", "a", [], [None, []], {}, {"type": ["a"]}])
    if isinstance(value, dict):
        return {key: damaged(item, chance) for key, item in value.items()}
    if isinstance(value, list):
        return [damaged(item, chance) for item in value]
    return value


@pytest.mark.parametrize("wire", ORDINARY)
def test_a_body_of_any_shape_is_refused_or_gets_a_key_and_a_cap(wire):
    chance = random.Random(wire)
    for _ in range(150):
        body = {key: damaged(value, chance) for key, value in ORDINARY[wire].items()}
        assert digest(replay_form(wire, body))
        if why_refused(wire, "m", sent(wire, body).body) is None:
            assert sized(wire, body).bounds.output is not None


def test_an_embedding_model_is_priced_by_its_input_alone():
    price = look_up("openai", "text-embedding-3-small", NOW)
    assert price.cost(Usage(input=1_000_000), 0, {}) == 2 * 10**10
    assert look_up("azure", "davinci", NOW) is None  # It writes, at a rate that the table lacks.


def test_a_context_window_is_given_only_for_a_model_that_the_table_names():
    assert context_window("openai", "gpt-4o-mini-2024-07-18") == 128_000
    assert context_window("openai", "no-such-model") is None
    assert look_up("anthropic", "claude-sonnet-4-5-huge", NOW).guessed
    assert context_window("anthropic", "claude-sonnet-4-5-huge") is None
