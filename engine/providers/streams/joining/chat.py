"""A stream in the Chat Completions format, as one reply."""

from ....files.jsontext import Fields, as_dict
from ..progress import Event
from .fragments import LABELS, by_index, is_counted_to_the_end, joined_deltas, latest, objects_in


def reply_of(events: list[Event]) -> Fields:
    chunks = [event.fields for event in events]
    body = latest(chunks)
    body.pop("obfuscation", None)  # Padding, which hides the size of a chunk.
    body["object"] = "chat.completion"
    body["choices"] = [_choice(pieces) for pieces in by_index(chunks, "choices")]
    if not is_counted_to_the_end(chunks, _has_chat_count, _has_chat_output):
        body.pop("usage", None)
    return body


def _choice(pieces: list[Fields]) -> Fields:
    choice = latest(pieces)
    choice.pop("delta", None)
    deltas = [as_dict(piece.get("delta")) for piece in pieces]
    choice["message"] = joined_deltas([*deltas, {"role": "assistant", "content": None}])
    if choice.get("logprobs"):
        choice["logprobs"] = joined_deltas(as_dict(piece.get("logprobs")) for piece in pieces)
    return choice


def _has_chat_count(chunk: Fields) -> bool:
    return bool(chunk.get("usage"))


def _has_chat_output(chunk: Fields) -> bool:
    for choice in objects_in(chunk.get("choices")):
        if any(value for key, value in as_dict(choice.get("delta")).items() if key not in LABELS):
            return True
    return False
