"""The vector in an embedding's raw reply, in either format, and the cosine of two."""

import base64
import math
import re
import struct
from collections.abc import Sequence

import msgspec

Vector = Sequence[float]

_BYTES_PER_NUMBER = 4
_COSINE_DIGITS = 6
"""Embeddings have about seven, and without the last a text's cosine with itself is 1."""

# A quote inside a JSON string has a backslash before it, so this never matches a user's text.
_LONG_VECTOR = re.compile(
    r"""
    ( "(?:embedding|values)" \s*:\s* )
    (?: \[ (?P<listed> [-+.,eE\d\s]{200,}+ ) \] | " (?P<packed> [\w+/=\\]{200,}+ ) " )
    """,
    re.VERBOSE,
)


class _Item(msgspec.Struct):
    embedding: list[float] | str = []
    values: list[float] = []


class _Reply(msgspec.Struct):
    data: list[_Item] = []
    """OpenAI's."""
    embeddings: list[_Item] = []
    """Gemini's."""


def vector_in(body: str) -> Vector:
    """Scaled to a length of 1. Raises ValueError, worded to follow "the embedding"."""
    try:
        reply = msgspec.json.decode(body.removeprefix("\ufeff"), type=_Reply)
        [item] = reply.data or reply.embeddings
        numbers = item.embedding or item.values
        vector = _unpacked(numbers) if isinstance(numbers, str) else numbers
    except (ValueError, msgspec.DecodeError, struct.error, RecursionError):
        raise ValueError("is not one vector of numbers") from None
    length = math.hypot(*vector)
    if not math.isfinite(length):
        raise ValueError("has numbers that are not finite")
    if not length:
        raise ValueError("is empty or all zeros, so it has no cosine")
    return [number / length for number in vector]


def cosine(first: Vector, second: Vector) -> float:
    """Of two vectors from `vector_in`. Raises ValueError if their sizes differ."""
    products = [ours * theirs for ours, theirs in zip(first, second, strict=True)]
    return round(math.fsum(products), _COSINE_DIGITS)


def packed(vector: Vector) -> str:
    """As OpenAI's `encoding_format: base64` has it."""
    return base64.b64encode(struct.pack(f"<{len(vector)}f", *vector)).decode()


def _unpacked(text: str) -> Vector:
    data = base64.b64decode(text, validate=True)
    return struct.unpack(f"<{len(data) // _BYTES_PER_NUMBER}f", data)


def numbers_in(packed_vector: str) -> int:
    return len(packed_vector.rstrip("=")) * 3 // 4 // _BYTES_PER_NUMBER


def with_vectors_counted(body: str) -> str:
    """A reply for a person to read, with a count in place of each vector."""

    def counted(match: re.Match[str]) -> str:
        if match["listed"]:
            size = match["listed"].count(",") + 1
        else:
            size = numbers_in(match["packed"].replace("\\", ""))
        return f"{match[1]}[{size:,} numbers]"

    return _LONG_VECTOR.sub(counted, body)
