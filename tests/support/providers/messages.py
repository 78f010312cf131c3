"""Anthropic's messages."""

import json

from .exchange import Event, Rejected, named
from .model import Question, Tool, count
from .vendors import ANTHROPIC

THOUGHT = "Let me think."


def read(request):
    body = request.body
    if "stream_options" in body:
        raise Rejected(400, "stream_options: no such field")
    budget = (body.get("thinking") or {}).get("budget_tokens")
    if budget and budget >= body["max_tokens"]:
        raise Rejected(400, "`max_tokens` must be above `thinking.budget_tokens`.")
    has_result = any(_holds_result(message) for message in body["messages"])
    functions = [tool for tool in body.get("tools") or [] if "input_schema" in tool]
    tool = None
    if functions and not has_result and body.get("tool_choice") != {"type": "none"}:
        tool = Tool(functions[0]["name"], functions[0]["input_schema"])
    return Question(body["model"], bool(body.get("stream")), body["max_tokens"], tool)


def count_tokens(request):
    return {"input_tokens": count(request.body)}


def whole(reply):
    message = _opened(reply) | {"content": list(_blocks(reply)), "stop_reason": _stop(reply)}
    if reply.behaviour.usage:
        message["usage"] |= _output_usage(reply.tokens)
    return message


def events(reply):
    yield named("message_start", message=_opened(reply))
    for index, block in enumerate(_blocks(reply)):
        empty, deltas = _in_pieces(reply, block)
        yield named("content_block_start", index=index, content_block=block | empty)
        yield named("ping")
        for delta in deltas:
            content = bool(delta.get("text") or delta.get("partial_json"))
            yield named("content_block_delta", content=content, index=index, delta=delta)
        yield named("content_block_stop", index=index)
    ending = {"delta": {"stop_reason": _stop(reply), "stop_sequence": None}}
    if reply.behaviour.usage:
        # The input is not repeated, so a reader has to put the two events together.
        ending["usage"] = _output_usage(reply.tokens)
    yield named("message_delta", **ending)
    yield named("message_stop")


def error_event(reply, position):
    return Event(ANTHROPIC.error(529, reply.behaviour.message), "error")


def _holds_result(message):
    if isinstance(message["content"], str):
        return False
    return any(block["type"] == "tool_result" for block in message["content"])


def _opened(reply):
    message = {
        "id": reply.id("msg_"),
        "type": "message",
        "role": "assistant",
        "model": reply.model,
        "content": [],
        "stop_reason": None,
        "stop_sequence": None,
    }
    tokens = reply.tokens
    if reply.behaviour.usage:
        message["usage"] = {
            "input_tokens": tokens.fresh,
            "cache_creation_input_tokens": tokens.cache_write,
            "cache_read_input_tokens": tokens.cached,
            "cache_creation": {
                "ephemeral_5m_input_tokens": tokens.cache_write,
                "ephemeral_1h_input_tokens": 0,
            },
            "output_tokens": min(1, tokens.output),
            "service_tier": "batch" if reply.request.batch else "standard",
        }
    return message


def _output_usage(tokens):
    usage = {"output_tokens": tokens.output}
    if tokens.reasoning:
        usage["output_tokens_details"] = {"thinking_tokens": tokens.reasoning}
    return usage


def _blocks(reply):
    if reply.tokens.reasoning:
        yield {"type": "thinking", "thinking": THOUGHT, "signature": reply.id("EqQB")}
    if reply.tool:
        arguments = {} if reply.truncated else json.loads(reply.text)
        yield {"type": "tool_use", "id": reply.id("toolu_"), "name": reply.tool, "input": arguments}
    elif reply.pieces:
        yield {"type": "text", "text": reply.text}


def _in_pieces(reply, block):
    """The fields that a block starts without, and the deltas that fill them."""
    if block["type"] == "thinking":
        return {"thinking": "", "signature": ""}, [
            {"type": "thinking_delta", "thinking": block["thinking"]},
            {"type": "signature_delta", "signature": block["signature"]},
        ]
    if block["type"] == "tool_use":
        pieces = ["", *reply.pieces]
        return {"input": {}}, [{"type": "input_json_delta", "partial_json": p} for p in pieces]
    return {"text": ""}, [{"type": "text_delta", "text": piece} for piece in reply.pieces]


def _stop(reply):
    if reply.truncated:
        return "max_tokens"
    return "tool_use" if reply.tool else "end_turn"
