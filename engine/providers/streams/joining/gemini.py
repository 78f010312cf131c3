"""A stream in Gemini's format, as one reply."""

from collections import defaultdict
from itertools import chain
from typing import Any

from ....files.jsontext import Fields, as_dict, as_list, dig
from ..progress import Event
from .fragments import by_index, is_counted_to_the_end, latest, objects_in, text_under, without


def reply_of(events: list[Event]) -> Fields:
    chunks = [event.fields for event in events]
    body = without(latest(chunks), "candidates", "usageMetadata")
    if candidates := by_index(chunks, "candidates"):
        body["candidates"] = [_candidate(pieces) for pieces in candidates]
    counts = latest(as_dict(chunk.get("usageMetadata")) for chunk in chunks)
    is_counted = is_counted_to_the_end(chunks, _has_gemini_count, _has_gemini_output)
    if counts and (is_counted or not any(map(_has_gemini_output, chunks))):
        body["usageMetadata"] = counts
    return body


def _candidate(pieces: list[Fields]) -> Fields:
    candidate = latest(pieces)
    if parts := list(chain.from_iterable(map(_parts_of, pieces))):
        candidate["content"] = {"role": "model", "parts": _joined_parts(parts)}
    # Searches are billed by the query, and any chunk may name some.
    for key in ("groundingMetadata", "citationMetadata"):
        if key in candidate:
            candidate[key] = _gathered([as_dict(piece.get(key)) for piece in pieces])
    return candidate


def _parts_of(candidate: Fields) -> list[Fields]:
    return objects_in(dig(candidate, "content", "parts"))


def _joined_parts(parts: list[Fields]) -> list[Fields]:
    runs: list[list[Fields]] = []
    for part in parts:
        if runs and _continues(runs[-1][-1], part):
            runs[-1].append(part)
        elif part != {"text": ""} or not runs:
            runs.append([part])
    joined: list[Fields] = []
    for run in runs:
        joined.append(latest(run))
        if len(run) > 1:
            joined[-1]["text"] = text_under(run, "text")
    return joined


def _continues(before: Fields, part: Fields) -> bool:
    """A signature closes the part that it is on."""
    if "text" not in before or "text" not in part or "thoughtSignature" in before:
        return False
    return bool(before.get("thought")) == bool(part.get("thought"))


def _gathered(objects: list[Fields]) -> Fields:
    """Lists add up, and of anything else the last stands."""
    lists: dict[str, list[Any]] = defaultdict(list)
    for fields in objects:
        for key, value in fields.items():
            if items := as_list(value):
                lists[key] += items
    return latest(objects) | lists


def _has_gemini_count(chunk: Fields) -> bool:
    """A chunk may count only the prompt, which says nothing of the output so far."""
    counts = as_dict(chunk.get("usageMetadata"))
    return "candidatesTokenCount" in counts or "thoughtsTokenCount" in counts


def _has_gemini_output(chunk: Fields) -> bool:
    parts = chain.from_iterable(map(_parts_of, objects_in(chunk.get("candidates"))))
    return any(part.get("text") != "" for part in parts)
