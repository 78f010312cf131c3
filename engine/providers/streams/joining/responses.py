"""A stream in the Responses format, as one reply."""

from collections import defaultdict

from ....files.jsontext import Fields, as_dict, as_str
from ...wire import count
from ..progress import Event
from .fragments import text_under, without


def reply_of(events: list[Event]) -> Fields:
    body: Fields = {}
    for event in events:
        if response := as_dict(event.fields.get("response")):
            body = without(response, "usage")
        if event.kind in ("response.completed", "response.incomplete", "response.failed"):
            body["usage"] = response.get("usage")
            body["status"] = as_str(response.get("status")) or event.kind.removeprefix("response.")
    # The last event holds the whole output, unless it never came or the server leaves that out.
    if not body.get("output"):
        body["output"] = _output_items(events)
    return body


def _output_items(events: list[Event]) -> list[Fields]:
    items: dict[int, Fields] = {}
    deltas: dict[int, list[Event]] = defaultdict(list)
    for event in events:
        index = count(event.fields.get("output_index")) or 0
        if event.kind in ("response.output_item.added", "response.output_item.done"):
            items[index] = as_dict(event.fields.get("item"))
            deltas[index].clear()
        elif event.kind.endswith(".delta"):
            deltas[index].append(event)
    return [_item_so_far(items[index], deltas[index]) for index in sorted(items)]


def _item_so_far(item: Fields, deltas: list[Event]) -> Fields:
    def text_of(kind: str) -> str:
        return text_under((each.fields for each in deltas if each.kind == kind), "delta")

    if text := text_of("response.output_text.delta"):
        return item | {"content": [{"type": "output_text", "text": text, "annotations": []}]}
    if refusal := text_of("response.refusal.delta"):
        return item | {"content": [{"type": "refusal", "refusal": refusal}]}
    if arguments := text_of("response.function_call_arguments.delta"):
        return item | {"arguments": arguments}
    return item
