"""From what came back to what it meant and what it cost.

An attempt ends in one of three outcomes, and the ledger brackets the bill only if each is right:

    settled   The charge is known. It is the provider's own figure if the reply gives one, and
              otherwise the reply's tokens at the frozen prices.
    void      It is certain that nothing was charged: the request never left, or it was turned
              away with a status that providers do not bill.
    unknown   Anything else, such as a lost connection or a reply without usage. The attempt goes
              on counting at its hold.

The outcome is a separate question from whether there is a reply. A failure can be billed, and a
good reply can be of unknown cost.

`complete` depends on nothing but its arguments, all of which the journal holds. That lets `verify`
call it again on each raw reply and expect the same event, so a change to how a reply is read can
make an old journal fail `verify`.
"""

from typing import cast

from msgspec.structs import replace

from ...journal.design import FrozenEndpoint, Paths
from ...journal.events import AttemptCompleted, Exchange, Failure, Outcome, Reply
from ...journal.money import to_pico
from ..files import jsontext
from . import failures
from .presets import PRESETS, WIRES, Provider
from .wire import Parsed

REQUEST_ID_HEADERS = (
    "x-request-id",
    "request-id",  # Anthropic
    "apim-request-id",  # Azure
    "x-generation-id",  # OpenRouter
    "x-ds-trace-id",  # DeepSeek
)
KEPT_HEADERS = (*REQUEST_ID_HEADERS, "retry-after", "retry-after-ms", "x-should-retry")
"""The only headers of a reply that are read, and so the only ones that are journaled."""

_SHOWN_BODY_CHARACTERS = 200
_SHOWN_STDERR_CHARACTERS = 400


def complete(
    endpoint: FrozenEndpoint,
    attempt: int,
    started_at: int,
    ms: int,
    exchange: Exchange,
    paths: Paths | None = None,
) -> AttemptCompleted:
    """`paths` replace the endpoint's own, which the user may have corrected while a job ran."""
    corrected_paths = None if paths == endpoint.paths else paths
    if corrected_paths is not None:
        endpoint = replace(endpoint, paths=corrected_paths)
    parsed = _parse(endpoint, exchange)
    unbilled = _is_surely_unbilled(endpoint, exchange)

    cost = None
    if endpoint.price and parsed.usage:
        cost = endpoint.price.cost(parsed.usage, started_at, parsed.tier)
    table_cost = None
    if parsed.reported_cost is not None:
        table_cost = cost
        cost = to_pico(parsed.reported_cost)
    if cost is None and endpoint.max_usd == 0 and not unbilled:
        cost = 0  # The user has said that this command or job is free.

    return AttemptCompleted(
        attempt=attempt,
        outcome=_outcome(endpoint, parsed, cost, unbilled),
        ms=ms,
        exchange=exchange,
        cost=cost,
        table_cost=table_cost,
        usage=parsed.usage,
        tier=parsed.tier,
        credits=parsed.credits,
        reply=_reply(parsed),
        failure=parsed.failure,
        request_id=_request_id(exchange),
        reply_id=parsed.reply_id,
        served_model=parsed.served_model,
        stop_reason=parsed.stop_reason,
        kept=parsed.kept,
        paths=corrected_paths,
    )


def _outcome(endpoint: FrozenEndpoint, parsed: Parsed, cost: int | None, unbilled: bool) -> Outcome:
    if cost is not None:
        return "settled"
    # Tokens without a price settle as unpriced, unless there is a hold that they can count at.
    if parsed.usage and endpoint.max_usd is None:
        return "settled"
    return "void" if unbilled else "unknown"


def _is_surely_unbilled(endpoint: FrozenEndpoint, exchange: Exchange) -> bool:
    status = exchange.status
    if status is None:
        return exchange.unsent
    if not _is_http_error(endpoint, status) or failures.may_be_billed(status):
        return False
    preset = PRESETS.get(cast(Provider, endpoint.provider))  # A job has none.
    return preset is None or status not in preset.billed_errors


def _is_http_error(endpoint: FrozenEndpoint, status: int) -> bool:
    """A command's status is its exit code."""
    return endpoint.wire != "command" and not 200 <= status < 300


def _reply(parsed: Parsed) -> Reply | None:
    if parsed.ending is None or parsed.failure is not None:
        return None
    return Reply(parsed.text, parsed.ending, parsed.is_json)


def _request_id(exchange: Exchange) -> str | None:
    for header in REQUEST_ID_HEADERS:
        if request_id := exchange.headers.get(header):
            return request_id
    return None


def _parse(endpoint: FrozenEndpoint, exchange: Exchange) -> Parsed:
    if exchange.status is None:
        # A server may be back in a moment, but a command that cannot start never will.
        cannot_start = exchange.unsent and endpoint.wire == "command"
        return Parsed(failure=Failure("config" if cannot_start else "server", exchange.error))
    if _is_http_error(endpoint, exchange.status):
        if failures.is_filtered(exchange):
            # The filter's ruling is the reply to this prompt. Asking again would not change it.
            return Parsed(ending="filtered", stop_reason="content_filter")
        return Parsed(failure=failures.failure_of(exchange, exchange.status))
    if endpoint.paths is not None:
        return _parse_command_or_job(endpoint, endpoint.paths, exchange)
    return _parse_model_reply(endpoint, exchange)


def _parse_model_reply(endpoint: FrozenEndpoint, exchange: Exchange) -> Parsed:
    body = jsontext.as_dict(jsontext.parse_or_none(exchange.body))
    parsed = WIRES[endpoint.wire].parse(body)
    if parsed.ending is not None or parsed.failure is not None:
        return parsed
    # The status said that all was well, but there is no reply in the body.
    if body.get("error"):
        parsed.failure = failures.failure_of(exchange, failures.status_inside(body))
    else:
        shown = " ".join(exchange.body[:_SHOWN_BODY_CHARACTERS].split())
        message = f"the reply is not in the {endpoint.wire} format: {shown}"
        parsed.failure = Failure("server", message)
    return parsed


def _parse_command_or_job(endpoint: FrozenEndpoint, paths: Paths, exchange: Exchange) -> Parsed:
    from . import reported  # It loads jmespath, which a run of models alone does not need.

    if endpoint.wire == "job" and exchange.error:
        return Parsed(failure=Failure("server", exchange.error))
    # The output is read even after a bad exit code, since it may say what was spent.
    parsed = reported.parse(paths, exchange.body)
    if endpoint.wire == "command" and exchange.status != 0:
        said = exchange.error.strip()[-_SHOWN_STDERR_CHARACTERS:]
        message = f"the command exited with {exchange.status}: {said}".rstrip(": ")
        parsed.failure = Failure("server", message)
    return parsed
