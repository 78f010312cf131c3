"""Turns, images and tools in each wire format, as the providers' own SDKs type them."""

import base64
import json

import pytest

from evalledger.engine.providers.conversation import ToolCall
from evalledger.engine.providers.presets import WIRES
from support.chats import LOGGED_WEATHER, MODELS, WEATHER, model_at, png
from support.project import money
from support.providers import Behaviour
from support.sdk_types import check_body

HISTORY = [
    {"role": "user", "content": "Rome and Oslo?"},
    {
        "role": "assistant",
        "content": "Let me look.",
        "tool_calls": [
            {"id": "a", "function": {"name": "weather", "arguments": '{"city": "Rome"}'}},
            {"id": "b", "name": "weather", "arguments": {"city": "Oslo"}},
        ],
    },
    {"role": "tool", "tool_call_id": "a", "content": "Hot"},
    {"role": "tool", "tool_call_id": "b", "content": "Cold"},
    {"role": "assistant", "content": "Hot, and cold."},
]
SIGNED = {
    "openai": "call_{:024d}",
    "openai-responses": "gAAAAA{:024d}",
    "anthropic": "EqQB{:024d}",
}


def without_results(request):
    """The stand-in calls a tool only in a conversation that has no result yet."""
    return "Hot" not in request.raw.decode()


@pytest.mark.parametrize("provider", MODELS)
def test_requests_fit_the_sdks_types_and_cost_what_was_billed(
    project, providers, monkeypatch, provider
):
    providers.script = lambda request: Behaviour(reasoning_tokens=5)
    (project.folder / "sky.png").write_bytes(png())
    project.write("tools.py", LOGGED_WEATHER)
    arm = {
        "model": "m",
        "system": "Be brief.",
        "messages": "{{ history }}",
        "prompt": "And here?",
        "images": ["sky.png", "https://example.com/sky.webp"],
        "tools": [WEATHER | {"python": "tools:weather"}, {"name": "give_up"}],
    }
    project.setup(
        [{"id": "told", "history": HISTORY}, {"id": "loop", "history": []}],
        models={"m": model_at(providers, provider, monkeypatch)},
        arms={"a": arm},
        graders={"g": {"contains": "42"}},
    )

    assert project.run()["scores"][0]["passed"] == 2
    assert money(project.json("spend")) == [providers.bill(), 0, 0]
    assert project.json("verify")["ok"]
    for request in providers.requests:
        check_body(provider, request.body)
        sent = request.raw.decode()
        assert base64.b64encode(png()).decode() in sent and "example.com/sky.webp" in sent
        assert "stored:" not in sent

    first, second = filter(without_results, providers.requests)
    signature = base64.b64encode(f"thought{first.number:024d}".encode()).decode()
    assert SIGNED.get(provider, signature).format(first.number) in second.raw.decode()
    assert "clear" in second.raw.decode()


@pytest.mark.parametrize(
    ("provider", "body"),
    [
        ("openai", {"model": "m", "messages": [{"role": "tool", "content": "No id"}]}),
        ("openai-responses", {"input": [{"role": "user", "content": [{"type": "image_url"}]}]}),
        ("anthropic", {"model": "m", "max_tokens": 1, "messages": [], "tool": []}),
        ("gemini", {"contents": [{"parts": [{"functionCall": {"arguments": {}}}]}]}),
    ],
)
def test_the_sdks_types_refuse_a_wrong_body(provider, body):
    with pytest.raises(ValueError):
        check_body(provider, body)


def test_an_assistants_turn_has_its_type_in_the_responses_format(project, providers, monkeypatch):
    """Without it, llama.cpp refuses the request."""
    project.setup(
        [{"history": [HISTORY[0], HISTORY[4], HISTORY[0]]}],
        models={"m": model_at(providers, "openai-responses", monkeypatch)},
        arms={"a": {"model": "m", "messages": "history"}},
        graders={"g": {"contains": "42"}},
    ).run()
    assert providers.requests[0].body["input"][1] == {"type": "message", **HISTORY[4]}


def own_turn(wire, body):
    return WIRES[wire].own_turn(body, "spare")


def test_a_chat_reply_goes_back_with_a_servers_own_reasoning_and_an_id_for_each_call():
    calls = [
        {"function": {"name": "", "arguments": ""}},
        {"function": {"name": "now", "arguments": ""}, "extra_content": {"signature": "s"}},
    ]
    message = {"reasoning_content": "Hm", "annotations": [], "audio": None, "tool_calls": calls}
    turn = own_turn("openai-chat", {"choices": [{"message": message}]})
    assert turn.calls == [ToolCall("spare_0", "now", {})]
    assert turn.echo == (
        {
            "role": "assistant",
            "content": None,
            "reasoning_content": "Hm",
            "tool_calls": [calls[1] | {"id": "spare_0", "type": "function"}],
        },
    )


def test_anthropics_thinking_goes_back_even_if_empty_but_empty_text_does_not():
    blocks = [
        {"type": "thinking", "thinking": "", "signature": "s"},
        {"type": "redacted_thinking", "data": "d"},
        {"type": "text", "text": ""},
        {"type": "tool_use", "id": "t", "name": "now", "input": {}},
    ]
    assert own_turn("anthropic", {"content": blocks}).echo == (*blocks[:2], blocks[3])


@pytest.mark.parametrize("arguments", ['{"city": "Ro', "[1]", "Rome"])
def test_arguments_that_are_no_object_stay_as_the_model_wrote_them(arguments):
    item = {"type": "function_call", "call_id": "c", "name": "weather", "arguments": arguments}
    [call] = own_turn("openai-responses", {"output": [item]}).calls
    assert call.arguments == arguments


@pytest.mark.parametrize("provider", ["anthropic", "gemini"])
def test_the_results_of_one_turns_calls_are_sent_in_one_turn(
    project, providers, monkeypatch, provider
):
    project.setup(
        [{"history": HISTORY[:4]}],
        models={"m": model_at(providers, provider, monkeypatch)},
        arms={"a": {"model": "m", "messages": "history", "tools": [WEATHER]}},
        graders={"g": {"contains": "42"}},
    ).run()
    [request] = providers.requests
    turns = request.body.get("messages") or request.body["contents"]
    assert len(turns) == 3 and "Hot" in json.dumps(turns[2]) and "Cold" in json.dumps(turns[2])
