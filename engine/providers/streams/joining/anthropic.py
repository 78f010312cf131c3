"""A stream in Anthropic's Messages format, as one reply."""

from ....files.jsontext import Fields, as_dict, as_list, as_str, dig, parse_or_none
from ...wire import count
from ..progress import Event
from .fragments import joined_deltas, latest, without


def reply_of(events: list[Event]) -> Fields:
    updates: list[Fields] = []
    counts: list[Fields] = []
    has_final_count = False
    for event in events:
        if event.kind == "message_start":
            updates.append(as_dict(event.fields.get("message")))
            counts.append(as_dict(updates[-1].get("usage")))
        elif event.kind == "message_delta":
            updates.append(without(event.fields, "type", "delta"))
            updates.append(as_dict(event.fields.get("delta")))
            counts.append(as_dict(event.fields.get("usage")))
            has_final_count |= counts[-1].get("output_tokens") is not None
        elif dig(event.fields, "content_block", "type") == "fallback":
            # Unstreamed, a reply is named for the model that took over.
            updates.append({"model": dig(event.fields, "content_block", "to", "model")})
    body = without(latest(updates), "usage")
    body["content"] = as_list(body.get("content")) + _blocks(events)
    if has_final_count:
        body["usage"] = latest(counts)
    return body


def _blocks(events: list[Event]) -> list[Fields]:
    pieces: dict[int, list[Fields]] = {}
    for event in events:
        index = count(event.fields.get("index")) or 0
        if event.kind == "content_block_start":
            pieces[index] = [as_dict(event.fields.get("content_block"))]
        elif event.kind == "content_block_delta" and index in pieces:
            pieces[index].append(as_dict(event.fields.get("delta")))
        elif event.kind == "content_block_stop" and event.fields.get("incomplete"):
            pieces.pop(index, None)  # It is no part of the reply.
    return [_block(pieces[index]) for index in sorted(pieces)]


def _block(pieces: list[Fields]) -> Fields:
    block = joined_deltas(
        pieces
    )  # A delta's fields are named as the block's are, except for these two.
    if "partial_json" in block:
        arguments = parse_or_none(as_str(block.pop("partial_json")) or "")
        block["input"] = as_dict(arguments) or pieces[0].get("input", {})
    if "citation" in block:
        del block["citation"]
        cited = [piece["citation"] for piece in pieces if "citation" in piece]
        block["citations"] = as_list(block.get("citations")) + cited
    return block
