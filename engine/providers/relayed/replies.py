"""A 2xx reply that the meter passed on to a program, streamed or not.

The program, not a grader, is the judge of its content. So whatever came whole and without an error
is a reply, and can be replayed. An error never is, even one that is the last word on the prompt.
"""

from typing import Any

from ....journal.events import Exchange, Failure
from ...files.jsontext import as_dict, parse_or_none
from .. import false_success
from ..formats import openai_embeddings
from ..presets import WIRES
from ..streams.assembly import assemble, is_stream
from ..wire import Parsed


def parse(wire: str, exchange: Exchange) -> Parsed:
    if is_stream(wire, exchange.body):
        return _parse_stream(wire, exchange)
    if exchange.error:
        return Parsed(failure=_cut_short(exchange))
    text = exchange.body.removeprefix("\ufeff")
    if wire == "openai-embeddings":
        return _parse_document(wire, exchange, openai_embeddings.without_vectors(text))
    return _parse_document(wire, exchange, parse_or_none(text))


def _parse_document(wire: str, exchange: Exchange, document: Any) -> Parsed:
    body = as_dict(document)
    parsed = WIRES[wire].parse(body)
    stopped_by_error = parsed.stop_reason is None and false_success.has_error(body)
    if parsed.ending is not None and not stopped_by_error:
        return parsed
    parsed.failure = false_success.failure_in(exchange, document) or parsed.failure
    if parsed.failure is None and parsed.usage:
        parsed.ending = "unfinished"  # It was paid for, though the model wrote nothing.
    elif parsed.failure is None and is_stream(wire, exchange.body):
        parsed.failure = Failure("server", "the stream ended without a reply")
    elif parsed.failure is None:
        parsed.failure = false_success.unreadable(wire, exchange, body)
    return parsed


def _parse_stream(wire: str, exchange: Exchange) -> Parsed:
    stream = assemble(wire, exchange.body, connection_lost=bool(exchange.error))
    parsed = _parse_document(wire, exchange, stream.body)
    # The last event of a response that failed has its final usage, whatever came before.
    if wire == "openai-responses" and stream.is_whole and parsed.failure:
        return parsed

    failure = parsed.failure
    if stream.error is not None:
        failure = false_success.failure_in(exchange, {"error": stream.error})
    elif not stream.is_whole:
        failure = _cut_short(exchange)
    if failure is None:
        return parsed
    # More may have been billed than was counted so far, so no usage or cost is kept.
    return Parsed(failure=failure, served_model=parsed.served_model, reply_id=parsed.reply_id)


def _cut_short(exchange: Exchange) -> Failure:
    message = "the reply ended before it was complete"
    if exchange.error:
        message += f": {exchange.error}"
    return Failure("server", message)
