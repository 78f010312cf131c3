"""By the meter's path, a request in each format, with much of what programs put in them."""

IMAGE = "iVBORw0KGgo="
SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}}
LONG_TEXT = "Here is some background. " * 45
CALL = {"name": "weather", "arguments": "{}"}

CHAT = {
    "model": "gpt-4o-mini",
    "messages": [
        {"role": "system", "content": LONG_TEXT},
        {
            "role": "user",
            "content": [
                {"type": "text", "text": "Zürich ☀ 🌦"},
                {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{IMAGE}"}},
            ],
        },
        {"role": "assistant", "tool_calls": [{"id": "a", "type": "function", "function": CALL}]},
        {"role": "tool", "tool_call_id": "a", "content": "Fine"},
    ],
    "tools": [{"type": "function", "function": {"name": "weather", "parameters": SCHEMA}}],
    "max_completion_tokens": 500,
    "n": 2,
    "service_tier": "auto",
    "stream": True,
    "stream_options": {"include_obfuscation": False},
}
RESPONSES = {
    "model": "gpt-4o-mini",
    "instructions": LONG_TEXT,
    "input": [
        {"role": "user", "content": [{"type": "input_image", "image_url": "http://127.0.0.1/a"}]},
        {"type": "function_call", "id": "f", "call_id": "a", **CALL},
        {"type": "function_call_output", "call_id": "a", "output": "Fine"},
        {"type": "item_reference", "id": "stored"},
    ],
    "tools": [{"type": "shell", "environment": {"type": "local"}}],
    "text": {"format": {"type": "json_schema", "name": "city", "schema": SCHEMA}},
    "reasoning": {"effort": "low"},
    "previous_response_id": "earlier",
}
ANTHROPIC = {
    "model": "claude-haiku-4-5",
    "max_tokens": 4000,
    "thinking": {"type": "enabled", "budget_tokens": 2000},
    "system": [{"type": "text", "text": LONG_TEXT, "cache_control": {"type": "ephemeral"}}],
    "messages": [
        {
            "role": "user",
            "content": [{"type": "image", "source": {"type": "base64", "data": IMAGE}}],
        },
        {"role": "assistant", "content": [{"type": "tool_use", "id": "a", "input": {}}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a", "content": "Hi"}]},
    ],
    "tools": [{"name": "weather", "input_schema": SCHEMA}],
    "metadata": {"user_id": "session"},
    "stream": True,
}
GEMINI = {
    "systemInstruction": {"parts": [{"text": LONG_TEXT}]},
    "contents": [
        {"role": "user", "parts": [{"inlineData": {"mimeType": "image/png", "data": IMAGE}}]},
        {"role": "model", "parts": [{"functionCall": {"id": "a", "name": "weather", "args": {}}}]},
        {"role": "user", "parts": [{"functionResponse": {"id": "a", "response": {}}}]},
    ],
    "tools": [{"functionDeclarations": [{"name": "weather", "parameters": SCHEMA}]}],
    "generationConfig": {"candidateCount": 1, "thinkingConfig": {"thinkingBudget": 100}},
}
EMBEDDINGS = {"model": "gpt-4o-mini", "input": ["Zürich", [1, 2]], "dimensions": 8}

REQUESTS = {
    "/openai/v1/chat/completions": CHAT,
    "/openai/v1/responses": RESPONSES,
    "/openai/v1/embeddings": EMBEDDINGS,
    "/anthropic/v1/messages": ANTHROPIC,
    "/gemini/v1beta/models/gemini-2.5-flash-lite:generateContent": GEMINI,
}
