"""What a request sent and what its reply said. Any text gives a result."""

from collections.abc import Callable, Iterable, Iterator

import msgspec
from msgspec.structs import replace

from ....journal.events import Exchange
from ....projections.formatting import counted
from ...files.jsontext import Fields, as_dict, as_list, as_str, dig, one_or_many, parse_or_none
from ..streams.assembly import assemble, is_stream
from ..vectors import numbers_in
from . import blocks, gemini
from .parts import Part, checksum, other, readable, tools, unread


def request_parts(wire: str, text: str) -> list[Part]:
    body = as_dict(parse_or_none(text.removeprefix("\ufeff")))
    parts = list(_REQUESTS[wire](body)) if wire in _REQUESTS else []
    return parts or unread("other", text)


def reply_parts(wire: str, exchange: Exchange) -> list[Part]:
    """As much as came. An HTTP error has none, since its completion says what went wrong."""
    if not exchange.is_2xx:
        return []
    text = exchange.body.removeprefix("\ufeff")
    if wire == "openai-embeddings":
        return _vectors(text)
    if wire not in _REPLIES:
        return unread("assistant", text)
    if not is_stream(wire, text):
        parts = _REPLIES[wire](as_dict(parse_or_none(text)))
        return unread("assistant", text) if parts is None else parts

    stream = assemble(wire, text, connection_lost=bool(exchange.error))
    parts = _REPLIES[wire](stream.body) or []
    if parts and parts[-1].kind == "tool_call" and parts[-1].text == "{}":
        # Arguments that were cut off are assembled as if there had been none.
        was_cut = not stream.is_whole or stream.body.get("stop_reason") == "max_tokens"
        if wire == "anthropic" and was_cut:
            parts[-1] = replace(parts[-1], text="")
    return parts


# Requests.


def _chat_request(body: Fields) -> Iterator[Part]:
    yield from tools(blocks.tool_names(body.get("tools") or body.get("functions")))
    yield from blocks.content_parts("user", body.get("messages"))


def _responses_request(body: Fields) -> Iterator[Part]:
    yield from tools(blocks.tool_names(body.get("tools")))
    yield from blocks.content_parts("system", body.get("instructions"))
    if prompt := body.get("prompt"):
        yield other("system", prompt, "prompt")
    if previous := as_str(body.get("previous_response_id")):
        yield Part("other", "stored", f"response {previous}", id=previous)
    if conversation := dig(body, "conversation", "id") or body.get("conversation"):
        yield Part("other", "stored", f"conversation {readable(conversation)}")
    yield from blocks.content_parts("user", body.get("input"))


def _anthropic_request(body: Fields) -> Iterator[Part]:
    yield from tools(blocks.tool_names(body.get("tools")))
    yield from blocks.content_parts("system", body.get("system"))
    yield from blocks.content_parts("user", body.get("messages"))


def _gemini_request(body: Fields) -> Iterator[Part]:
    fields = gemini.camel_cased(body)
    yield from tools(gemini.tool_names(fields.get("tools")))
    yield from gemini.content_parts(fields.get("systemInstruction"), "system")
    if cache := as_str(fields.get("cachedContent")):
        yield Part("system", "stored", cache)
    for content in one_or_many(fields.get("contents")):
        yield from gemini.content_parts(content, "user")


def _embeddings_request(body: Fields) -> Iterator[Part]:
    inputs = one_or_many(body.get("input"))
    if _are_tokens(inputs):
        inputs = [inputs]
    for each in inputs:
        if _are_tokens(each):
            # Their number alone would make two different inputs look the same.
            yield Part("input", "other", f"{len(each):,}, {checksum(str(each))}", "token ids")
        else:
            yield Part("input", "text", readable(each))


def _are_tokens(value: object) -> bool:
    items = as_list(value)
    return bool(items) and all(isinstance(item, int) for item in items)


_REQUESTS: dict[str, Callable[[Fields], Iterator[Part]]] = {
    "openai-chat": _chat_request,
    "openai-responses": _responses_request,
    "openai-embeddings": _embeddings_request,
    "anthropic": _anthropic_request,
    "gemini": _gemini_request,
}


# Replies. Each reader gives None for a body that is not in its format.


def _chat_reply(body: Fields) -> list[Part] | None:
    messages = [as_dict(dig(choice, "message")) for choice in as_list(body.get("choices"))]
    if not any(messages):
        return None
    return _choices([blocks.message_parts(message, "assistant") for message in messages])


def _responses_reply(body: Fields) -> list[Part] | None:
    if not isinstance(body.get("output"), list):
        return None
    return list(blocks.content_parts("assistant", body["output"] or body.get("output_text")))


def _anthropic_reply(body: Fields) -> list[Part] | None:
    if "content" not in body:
        return None
    return list(blocks.content_parts("assistant", body["content"]))


def _gemini_reply(body: Fields) -> list[Part] | None:
    contents = [dig(candidate, "content") for candidate in as_list(body.get("candidates"))]
    if not contents:
        return [] if "promptFeedback" in body else None
    return _choices([gemini.content_parts(content, "assistant") for content in contents])


def _choices(choices: list[Iterable[Part]]) -> list[Part]:
    if len(choices) == 1:
        return list(choices[0])
    parts: list[Part] = []
    for number, choice in enumerate(choices, 1):
        parts += [replace(part, choice=number) for part in choice]
    return parts


_REPLIES: dict[str, Callable[[Fields], list[Part] | None]] = {
    "openai-chat": _chat_reply,
    "openai-responses": _responses_reply,
    "anthropic": _anthropic_reply,
    "gemini": _gemini_reply,
}


class _Embedding(msgspec.Struct):
    embedding: msgspec.Raw
    """Left as it is, since a reply may hold millions of numbers."""


class _Embeddings(msgspec.Struct):
    data: list[_Embedding]


def _vectors(text: str) -> list[Part]:
    try:
        vectors = msgspec.json.decode(text, type=_Embeddings).data
    except (msgspec.DecodeError, RecursionError):
        return unread("assistant", text)
    said = counted(len(vectors), "vector")
    first = parse_or_none(bytes(vectors[0].embedding).decode()) if vectors else None
    length = numbers_in(first) if isinstance(first, str) else len(as_list(first))
    if length:
        said += f" of {counted(length, 'number')}"
    return [Part("assistant", "vectors", said)]
