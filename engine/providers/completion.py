"""From what came back to what it meant and what it cost.

An attempt ends in one of three outcomes, and the ledger brackets the bill only if each is right:

    settled   The charge is known. It is the provider's own figure if the reply gives one, and
              otherwise the reply's tokens at the frozen prices.
    void      It is certain that nothing was charged: the request never left, or it was turned
              away, before any model ran, with a status that providers do not bill.
    unknown   Anything else, such as a lost connection, a reply without usage, or one that gives a
              charge which cannot be read. The attempt goes on counting at its hold. So does one
              with a fee that is not known, if its hold is `max_usd` and so covers that fee.

The outcome is a separate question from whether there is a reply. A failure can be billed, and a
good reply can be of unknown cost.

`complete` depends on nothing but its arguments, all of which the journal holds. That lets `verify`
call it again on each raw reply and expect the same event. So a change to how a reply is read needs
a new edition, and `verify` has to be told how the last one read.
"""

from typing import cast

from msgspec.structs import replace

from ...journal.design import FrozenEndpoint, Paths
from ...journal.events import AttemptCompleted, CostDoubt, Exchange, Failure, Outcome, Reply
from ...journal.money import to_pico
from ..files import jsontext
from . import failures, false_success, rulings
from .charging import Charge, FindPrice, charge_for
from .hosts.errors import as_bedrock_means_it
from .presets import PRESETS, WIRES, Provider
from .relayed import replies
from .statuses import INTERNAL_ERROR
from .wire import Parsed

REQUEST_ID_HEADERS = (
    "x-request-id",
    "request-id",  # Anthropic
    "apim-request-id",  # Azure
    "x-generation-id",  # OpenRouter
    "x-ds-trace-id",  # DeepSeek
    "x-amzn-requestid",  # Bedrock
)
KEPT_HEADERS = (*REQUEST_ID_HEADERS, "retry-after", "retry-after-ms", "x-should-retry")
"""The only headers of a reply that are read, and so the only ones that are journaled."""

_SHOWN_STDERR_CHARACTERS = 400


def _no_other_price(_name: str) -> None:
    return None


def complete(
    endpoint: FrozenEndpoint,
    attempt: int,
    started_at: int,
    ms: int,
    exchange: Exchange,
    paths: Paths | None = None,
    find_price: FindPrice = _no_other_price,
) -> AttemptCompleted:
    """`paths` replace the endpoint's own, which the user may have corrected while a job ran.

    `find_price` is asked about any other model that the reply names. What it answers must be
    journaled too.
    """
    corrected_paths = None if paths == endpoint.paths else paths
    if corrected_paths is not None:
        endpoint = replace(endpoint, paths=corrected_paths)
    parsed = _parse(endpoint, exchange)
    unbilled = _is_surely_unbilled(endpoint, exchange)

    charge = charge_for(endpoint, parsed, started_at, find_price)
    doubts = _cost_doubts(parsed, charge)
    at_frozen_prices = charge.cost if charge else None
    cost = at_frozen_prices
    table_cost = None
    if parsed.reported_cost is not None:
        table_cost = at_frozen_prices
        cost = to_pico(parsed.reported_cost)
    elif "unread_cost" in doubts or (doubts and _has_room_for_fees(endpoint, cost)):
        table_cost = at_frozen_prices
        cost = None
    elif cost is None and endpoint.max_usd == 0 and not unbilled:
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
        cost_doubts=doubts,
    )


def _cost_doubts(parsed: Parsed, charge: Charge | None) -> tuple[CostDoubt, ...]:
    if "unread_cost" in parsed.doubts:
        return ("unread_cost",)
    # The provider's own figure leaves nothing out, and without a charge there is nothing to doubt.
    if parsed.reported_cost is not None or charge is None:
        return ()
    return tuple(dict.fromkeys(parsed.doubts + charge.doubts))


def _has_room_for_fees(endpoint: FrozenEndpoint, known_cost: int | None) -> bool:
    """Whether `max_usd` is above the part of the cost that is known, and so may cover the rest."""
    return endpoint.max_usd is not None and endpoint.max_usd > (known_cost or 0)


def _outcome(endpoint: FrozenEndpoint, parsed: Parsed, cost: int | None, unbilled: bool) -> Outcome:
    if cost is not None:
        return "settled"
    if "unread_cost" in parsed.doubts:
        return "unknown"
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
    if status == INTERNAL_ERROR and _is_plain_job(endpoint):
        return False  # It does its work before it replies, so it may have failed after paying.
    preset = PRESETS.get(cast(Provider, endpoint.provider))  # A job has none.
    if preset and status in preset.billed_errors:
        return False
    if ruling := _ruling(endpoint, exchange, status):
        return not ruling.model_ran
    return not failures.came_after_the_model_ran(exchange, status)


def _ruling(endpoint: FrozenEndpoint, exchange: Exchange, status: int) -> rulings.Ruling | None:
    if endpoint.paths is None:
        return rulings.ruling_in(exchange, status)
    # A job's service may be passing on what one of its own many calls was told.
    return rulings.PROMPT_FILTERED if rulings.is_filtered(exchange) else None


def _is_plain_job(endpoint: FrozenEndpoint) -> bool:
    return endpoint.wire == "job" and endpoint.paths is not None and endpoint.paths.status is None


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
        return _parse_http_error(endpoint, exchange, exchange.status)
    if endpoint.relayed:
        return replies.parse(endpoint.wire, exchange)
    if endpoint.paths is not None:
        return _parse_command_or_job(endpoint, endpoint.paths, exchange)
    return _parse_model_reply(endpoint, exchange)


def _parse_http_error(endpoint: FrozenEndpoint, exchange: Exchange, status: int) -> Parsed:
    if ruling := _ruling(endpoint, exchange, status):
        return Parsed(ending=ruling.ending, stop_reason=ruling.stop_reason)
    parsed = Parsed()
    if endpoint.paths and _is_plain_job(endpoint):
        parsed = _parse_command_or_job(endpoint, endpoint.paths, exchange)  # It may give a cost.
    parsed.failure = failures.failure_of(exchange, status)
    if endpoint.provider == "bedrock":
        parsed.failure = as_bedrock_means_it(parsed.failure, exchange)
    return parsed


def _parse_model_reply(endpoint: FrozenEndpoint, exchange: Exchange) -> Parsed:
    document = jsontext.parse_or_none(exchange.body)
    body = jsontext.as_dict(document)
    parsed = WIRES[endpoint.wire].parse(body)
    # An error beside a reply that gives no reason for stopping is the reason.
    stopped_by_error = parsed.stop_reason is None and false_success.has_error(body)
    if parsed.ending is None or stopped_by_error:
        false_success.explain(parsed, endpoint.wire, exchange, document)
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
