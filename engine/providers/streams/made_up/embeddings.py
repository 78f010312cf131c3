"""A seeded unit vector for each input, in OpenAI's embeddings format."""

import base64
import math
import random
import struct

from ....files.jsontext import Fields, as_list, dump
from ...wire import count

_MOST_DIMENSIONS = 8192


def whole(request: Fields, model: str, input_tokens: int, seed: str) -> Fields:
    inputs = as_list(request.get("input"))
    if not inputs or isinstance(inputs[0], int):
        inputs = [request.get("input")]  # One text, or the tokens of one.
    usual = 3072 if "3-large" in model else 1536
    dimensions = min(count(request.get("dimensions")) or usual, _MOST_DIMENSIONS)
    data: list[Fields] = []
    for index, each in enumerate(inputs):
        vector = _unit_vector(dump([seed, each]), dimensions)
        embedding: object = vector
        if request.get("encoding_format") == "base64":
            embedding = base64.b64encode(struct.pack(f"<{dimensions}f", *vector)).decode()
        data.append({"object": "embedding", "index": index, "embedding": embedding})
    usage = {"prompt_tokens": input_tokens, "total_tokens": input_tokens}
    return {"object": "list", "data": data, "model": model, "usage": usage}


def _unit_vector(seed: str, dimensions: int) -> list[float]:
    draws = [byte - 127.5 for byte in random.Random(seed).randbytes(dimensions)]
    length = math.hypot(*draws)
    return [draw / length for draw in draws]
