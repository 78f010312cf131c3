"""An answer in Anthropic's Messages format."""

from ....files.jsontext import Fields, parse_or_none
from .answer import Answer


def whole(answer: Answer) -> Fields:
    block: Fields = {"type": "text", "text": answer.text}
    if answer.tool:
        block = {"type": "tool_use", "id": f"toolu_{answer.id}", "name": answer.tool}
        block["input"] = parse_or_none(answer.text)
    reason = answer.reason(
        complete="end_turn",
        tool="tool_use",
        truncated="max_tokens",
        refused="refusal",
        filtered="refusal",
    )
    return {
        "id": f"msg_{answer.id}",
        "type": "message",
        "role": "assistant",
        "model": answer.model,
        "content": [block],
        "stop_reason": reason,
        "stop_sequence": None,
        "usage": {"input_tokens": answer.input_tokens, "output_tokens": answer.output_tokens},
    }


def streamed(answer: Answer) -> list[Fields]:
    message = whole(answer)
    so_far = {"input_tokens": answer.input_tokens, "output_tokens": 0}
    begun: Fields = {**message, "content": [], "stop_reason": None, "usage": so_far}
    block: Fields = {"type": "text", "text": ""}
    deltas = [{"type": "text_delta", "text": text} for text in answer.fragments]
    if answer.tool:
        block = {**message["content"][0], "input": {}}
        deltas = [{"type": "input_json_delta", "partial_json": text} for text in answer.fragments]
    stop = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    return [
        {"type": "message_start", "message": begun},
        {"type": "content_block_start", "index": 0, "content_block": block},
        *({"type": "content_block_delta", "index": 0, "delta": delta} for delta in deltas),
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": message["usage"]},
        {"type": "message_stop"},
    ]
