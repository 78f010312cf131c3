"""Each provider's preset, as the server sees it."""

import pytest

from support.server import PASS, Response, chat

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
