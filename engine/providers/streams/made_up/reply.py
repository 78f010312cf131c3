"""The body of a simulated reply to a program's request.

It calls no tool unless the request forces one, so an agent's loop ends. The same arguments give the
same bytes.
"""

import hashlib

from ....files.jsontext import Fields, as_dict, dump, parse_or_none
from ...demands import Demands, demands_of
from ...fitting import either_spelling, value_that_fits
from . import anthropic, chat, embeddings, gemini, responses
from .answer import Answer, MadeUpEnding

_MOST_CHOICES = 128
_WRITERS = {
    "openai-chat": chat,
    "openai-responses": responses,
    "anthropic": anthropic,
    "gemini": gemini,
}


def made_up_reply(
    wire: str,
    request: Fields,
    model: str,
    text: str,
    *,
    streamed: bool,
    as_array: bool = False,
    input_tokens: int,
    output_tokens: int,
    ending: MadeUpEnding = "complete",
    seed: str,
) -> str:
    """`as_array` is for a Gemini stream without `alt=sse`. A chat stream always has its usage.

    Anthropic has one word for "refused" and "filtered", and so has Gemini.
    """
    if wire == "openai-embeddings":
        return dump(embeddings.whole(request, model, input_tokens, seed))
    demands = demands_of(wire, request)
    tool = None
    if ending == "filtered":
        text = ""
    elif ending == "complete" and demands.tool:
        tool = demands.tool.name
        text = dump(as_dict(value_that_fits(demands.tool.parameters)))
    elif ending == "complete":
        text = _text_as_demanded(request, demands, text)
    answer = Answer(
        model=model,
        id=hashlib.sha256(seed.encode()).hexdigest()[:24],
        text=text,
        tool=tool,
        ending=ending,
        choices=min(demands.choices, _MOST_CHOICES),
        input_tokens=input_tokens,
        output_tokens=output_tokens,
    )
    writer = _WRITERS[wire]
    if not streamed:
        return dump(writer.whole(answer))
    return _framed(wire, writer.streamed(answer), as_array)


def _text_as_demanded(request: Fields, demands: Demands, text: str) -> str:
    if demands.schema:
        value = value_that_fits(demands.schema)
        config = as_dict(either_spelling(request, "generationConfig"))
        is_bare = either_spelling(config, "responseMimeType") == "text/x.enum"
        return str(value) if is_bare else dump(value)
    if demands.wants_json and not isinstance(parse_or_none(text), dict):
        return dump({"answer": text})
    return text


def _framed(wire: str, events: list[Fields], as_array: bool) -> str:
    if wire == "gemini" and as_array:
        return "[" + ",\r\n".join(map(dump, events)) + "]"
    if wire == "gemini":
        return "".join(f"data: {dump(event)}\r\n\r\n" for event in events)
    if wire == "openai-chat":
        return "".join(f"data: {dump(event)}\n\n" for event in events) + "data: [DONE]\n\n"
    return "".join(f"event: {event['type']}\ndata: {dump(event)}\n\n" for event in events)
