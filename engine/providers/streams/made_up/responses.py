"""An answer in the Responses format."""

from typing import Any

from ....files.jsontext import Fields
from .answer import CREATED, Answer


def whole(answer: Answer) -> Fields:
    why = {"truncated": "max_output_tokens", "filtered": "content_filter"}.get(answer.ending)
    status = "incomplete" if why else "completed"
    return {
        "id": f"resp_{answer.id}",
        "object": "response",
        "created_at": CREATED,
        "model": answer.model,
        "status": status,
        "error": None,
        "incomplete_details": {"reason": why} if why else None,
        "output": [_item(answer) | {"status": status}],
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "usage": {
            "input_tokens": answer.input_tokens,
            "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
            "output_tokens": answer.output_tokens,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": answer.input_tokens + answer.output_tokens,
        },
    }


def _item(answer: Answer) -> Fields:
    if answer.tool:
        ids = {"id": f"fc_{answer.id}", "call_id": f"call_{answer.id}"}
        return {"type": "function_call", **ids, "name": answer.tool, "arguments": answer.text}
    content = [_item_part(answer, answer.text)]
    return {"type": "message", "id": f"msg_{answer.id}", "role": "assistant", "content": content}


def _item_part(answer: Answer, text: str) -> Fields:
    if answer.ending == "refused":
        return {"type": "refusal", "refusal": text}
    return {"type": "output_text", "text": text, "annotations": []}


def streamed(answer: Answer) -> list[Fields]:
    response = whole(answer)
    begun: Fields = {"status": "in_progress", "incomplete_details": None, "usage": None}
    begun = {**response, **begun, "output": []}
    item = response["output"][0]
    emptied: Fields = {"arguments": ""} if answer.tool else {"content": []}
    begun_item: Fields = {**item, **emptied, "status": "in_progress"}
    place = {"item_id": item["id"], "output_index": 0}
    events: list[Fields] = [
        {"type": "response.created", "response": begun},
        {"type": "response.in_progress", "response": begun},
        {"type": "response.output_item.added", "output_index": 0, "item": begun_item},
        *(event | place for event in _item_events(answer)),
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": f"response.{response['status']}", "response": response},
    ]
    return [event | {"sequence_number": number} for number, event in enumerate(events)]


def _item_events(answer: Answer) -> list[Fields]:
    if answer.tool:
        return _fragment_events(answer, "function_call_arguments", "arguments")
    if answer.ending == "refused":
        written = _fragment_events(answer, "refusal", "refusal")
    else:
        written = _fragment_events(answer, "output_text", "text", logprobs=[])
    events: list[Fields] = [
        {"type": "response.content_part.added", "part": _item_part(answer, "")},
        *written,
        {"type": "response.content_part.done", "part": _item_part(answer, answer.text)},
    ]
    return [event | {"content_index": 0} for event in events]


def _fragment_events(answer: Answer, kind: str, key: str, **others: Any) -> list[Fields]:
    events: list[Fields] = []
    for text in answer.fragments:
        events.append({"type": f"response.{kind}.delta", "delta": text, **others})
    events.append({"type": f"response.{kind}.done", key: answer.text, **others})
    return events
