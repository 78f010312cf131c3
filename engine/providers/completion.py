"""From what came back to what it meant and cost. `verify` repeats this on the journal's raw replies."""

from msgspec.structs import replace

from ...journal.design import FrozenEndpoint, Paths
from ...journal.events import AttemptCompleted, Exchange, Failure, Outcome, Reply
from ...journal.money import to_pico
from ..files import jsontext
from . import failures
from .presets import PRESETS, WIRES
from .wire import Parsed

REQUEST_ID_HEADERS = (
    "x-request-id",
    "request-id",
    "apim-request-id",
    "x-generation-id",
    "x-ds-trace-id",
)
KEPT_HEADERS = (*REQUEST_ID_HEADERS, "retry-after", "retry-after-ms", "x-should-retry")


def complete(
    endpoint: FrozenEndpoint,
    attempt: int,
    started_at: int,
    ms: int,
    exchange: Exchange,
    paths: Paths | None = None,
) -> AttemptCompleted:
    """`paths` replace the endpoint's own."""
    parsed, free = _parse(replace(endpoint, paths=paths) if paths else endpoint, exchange)
    table_cost = None
    if endpoint.price and parsed.usage:
        table_cost = endpoint.price.cost(parsed.usage, started_at, parsed.tier)
    cost = table_cost if parsed.reported_cost is None else to_pico(parsed.reported_cost)
    if cost is None and endpoint.max_usd == 0 and not free:
        cost = 0
    outcome: Outcome = "void" if free else "unknown"
    # Tokens without a price settle as unpriced, unless there is a hold that they can count at.
    if cost is not None or (parsed.usage and endpoint.max_usd is None):
        outcome = "settled"
    replied = parsed.ending and not parsed.failure
    return AttemptCompleted(
        attempt=attempt,
        outcome=outcome,
        ms=ms,
        exchange=exchange,
        cost=cost,
        table_cost=None if parsed.reported_cost is None else table_cost,
        usage=parsed.usage,
        tier=parsed.tier,
        credits=parsed.credits,
        reply=Reply(parsed.text, parsed.ending, parsed.is_json)
        if replied and parsed.ending
        else None,
        failure=parsed.failure,
        request_id=next(filter(None, map(exchange.headers.get, REQUEST_ID_HEADERS)), None),
        reply_id=parsed.reply_id,
        served_model=parsed.served_model,
        stop_reason=parsed.stop_reason,
        kept=parsed.kept,
        paths=None if paths == endpoint.paths else paths,
    )


def _parse(endpoint: FrozenEndpoint, exchange: Exchange) -> tuple[Parsed, bool]:
    """What was said, and whether the attempt is known not to be billed."""
    status = exchange.status
    if status is None:
        cannot_start = exchange.unsent and endpoint.wire == "command"
        return Parsed(
            failure=Failure("config" if cannot_start else "server", exchange.error)
        ), exchange.unsent
    if endpoint.wire != "command" and not 200 <= status < 300:
        billed = next(
            (p.billed_errors for name, p in PRESETS.items() if name == endpoint.provider), ()
        )
        free = not (failures.may_be_billed(status) or status in billed)
        if failures.is_filtered(exchange):
            return Parsed(ending="filtered", stop_reason="content_filter"), free
        return Parsed(failure=failures.failure_of(exchange, status)), free
    if endpoint.paths is not None:
        return _parse_reported(endpoint, exchange), False
    body = jsontext.as_dict(jsontext.parse_or_none(exchange.body))
    parsed = WIRES[endpoint.wire].parse(body)
    if parsed.ending is None and parsed.failure is None:
        if body.get("error"):
            parsed.failure = failures.failure_of(exchange, failures.status_inside(body))
        else:
            shown = " ".join(exchange.body[:200].split())
            parsed.failure = Failure(
                "server", f"the reply is not in the {endpoint.wire} format: {shown}"
            )
    return parsed, False


def _parse_reported(endpoint: FrozenEndpoint, exchange: Exchange) -> Parsed:
    from . import reported

    assert endpoint.paths is not None
    if endpoint.wire == "job" and exchange.error:
        return Parsed(failure=Failure("server", exchange.error))
    parsed = reported.parse(endpoint.paths, exchange.body)
    if endpoint.wire == "command" and exchange.status:
        said = exchange.error.strip()[-400:]
        parsed.failure = Failure(
            "server", f"the command exited with {exchange.status}: {said}".rstrip(": ")
        )
    return parsed
