"""An answer in the Chat Completions format."""

from ....files.jsontext import Fields
from .answer import CREATED, Answer


def whole(answer: Answer) -> Fields:
    choices: list[Fields] = []
    for index in range(answer.choices):
        message = _message(answer, index, answer.text)
        choices.append({"index": index, "message": message, "finish_reason": _reason(answer)})
    usage = {
        "prompt_tokens": answer.input_tokens,
        "completion_tokens": answer.output_tokens,
        "total_tokens": answer.input_tokens + answer.output_tokens,
    }
    return _envelope(answer, "chat.completion") | {"choices": choices, "usage": usage}


def _envelope(answer: Answer, kind: str) -> Fields:
    reply_id = f"chatcmpl-{answer.id}"
    return {"id": reply_id, "object": kind, "created": CREATED, "model": answer.model}


def _reason(answer: Answer) -> str:
    return answer.reason(
        complete="stop",
        tool="tool_calls",
        truncated="length",
        refused="stop",
        filtered="content_filter",
    )


def _message(answer: Answer, index: int, text: str) -> Fields:
    message: Fields = {"role": "assistant", "content": None}
    if answer.tool:
        function = {"name": answer.tool, "arguments": text}
        call = {"id": f"call_{answer.id}{index}", "type": "function", "function": function}
        return message | {"tool_calls": [call]}
    return message | _delta(answer, text)


def _delta(answer: Answer, text: str) -> Fields:
    if answer.tool:
        return {"tool_calls": [{"index": 0, "function": {"arguments": text}}]}
    return {"refusal" if answer.ending == "refused" else "content": text}


def streamed(answer: Answer) -> list[Fields]:
    choices: list[Fields] = []
    for index in range(answer.choices):
        opening = _message(answer, index, "")
        if answer.tool:
            opening["tool_calls"][0]["index"] = 0
        for delta in (opening, *(_delta(answer, text) for text in answer.fragments)):
            choices.append({"index": index, "delta": delta, "finish_reason": None})
        choices.append({"index": index, "delta": {}, "finish_reason": _reason(answer)})
    envelope = _envelope(answer, "chat.completion.chunk")
    chunks: list[Fields] = [envelope | {"choices": [choice]} for choice in choices]
    chunks.append({**envelope, "choices": [], "usage": whole(answer)["usage"]})
    return chunks
