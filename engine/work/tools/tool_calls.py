"""The tools that a model called, read from its saved replies."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from ....journal.design import FrozenEndpoint
from ....journal.events import AttemptCompleted
from ....journal.units import Answer
from ...endpoints.endpoint import Endpoint
from ...files.jsontext import as_dict, parse_or_none
from ...paying.call_result import CallResult
from ...providers.conversation import Message, OwnTurn, TextPart, ToolCall
from ...providers.presets import WIRES
from ...providers.transcripts.reading import reply_parts
from ..context import Context
from ..reasoning import without_reasoning


class CalledTool(Struct, frozen=True):
    name: str
    arguments: Any
    """None if the model's arguments are not a JSON object."""


def tools_called(context: Context, answer: Answer | None) -> list[CalledTool] | None:
    """In order, from every step. None if no model's reply was seen, so that it is not known."""
    if answer is None:
        return None
    ledger = context.state.ledger
    called: list[CalledTool] = []
    saw_a_reply = False
    for attempt in answer.attempts:
        endpoint = ledger.endpoints[ledger.entries[attempt].endpoint]
        completion = context.texts.completion(attempt)
        if endpoint.paths is not None or completion is None:
            continue
        saw_a_reply = True
        for call in _calls_in(endpoint, completion):
            arguments = None if isinstance(call.arguments, str) else call.arguments
            called.append(CalledTool(call.name, arguments))
    return called if saw_a_reply else None


def _calls_in(endpoint: FrozenEndpoint, completion: AttemptCompleted) -> list[ToolCall]:
    if completion.reply and not endpoint.relayed and completion.reply.ending == "tool_call":
        return read_own_turn(endpoint, completion).calls
    # A program's reply may be a stream, and a provider's own tools end in an answer.
    parts = reply_parts(endpoint.wire, completion.exchange)
    return [ToolCall.of("", part.name, part.text) for part in parts if part.kind == "tool_call"]


def own_turn(context: Context, endpoint: Endpoint, result: CallResult) -> Message | None:
    """A reply that waits for tools, as the next request must repeat it. None for any other."""
    if result.reply is None or result.cause != "tool_call":
        return None
    completion = context.texts.completion(result.attempt)
    assert completion is not None
    read = read_own_turn(endpoint.frozen, completion)
    tokens = completion.usage.output if completion.usage else endpoint.max_tokens
    return Message("assistant", (TextPart(result.reply.text), *read.calls), read.echo, tokens or 0)


def answer_of_calls(text: str, calls: Sequence[ToolCall]) -> dict[str, Any]:
    """An answer that ends in calls. Their ids are chance, and would make equal answers differ."""
    called = [{"name": call.name, "arguments": call.arguments} for call in calls]
    return {"text": without_reasoning(text), "tool_calls": called}


def read_own_turn(endpoint: FrozenEndpoint, completion: AttemptCompleted) -> OwnTurn:
    read = WIRES[endpoint.wire].own_turn
    assert read is not None
    body = as_dict(parse_or_none(completion.exchange.body))
    return read(body, f"call_{completion.attempt}")
