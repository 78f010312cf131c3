"""The provider of programs' calls: the stand-in's four formats, streamed or not."""

import asyncio
from itertools import pairwise
from urllib.parse import urlsplit

from evalledger.journal.events import Exchange
from support.providers import Behaviour, Request, routes
from support.providers.billing import cost
from support.providers.exchange import compact
from support.providers.model import answer

from .bill import attempt_in
from .direct_provider import UNSENT

MAX_TOKENS = 400
UNBILLED = {"throttled": 429, "error": 500}
CUTS = ("cut", "dropped", "stalled")
FAULTS = (
    *UNBILLED,
    *("refused_connection", "timeout", "bad_gateway", "no_usage", "error_event"),
    *CUTS * 2,
)
MOST_CHUNKS = 5


async def serve_a_program(member, url, headers, body, timeout, listener):
    chance = member.chance
    fault = member.fault_among(FAULTS)
    if member.disk.crashed or fault == "refused_connection":
        return UNSENT
    sale = member.sell_to_program(attempt_in(headers["x-client-request-id"]), body, fault)
    request = Request(sale.number, "POST", urlsplit(url).path, {}, headers, body.encode())
    status, kind, whole = _reply_to(request, sale, chance)

    await asyncio.sleep(timeout if fault == "timeout" else chance.uniform(0.001, 0.5))
    if fault == "timeout":
        return Exchange(error="no reply")
    listener.begin(status, {"content-type": kind})
    data = whole[: _place_to_cut(whole, chance)] if fault in CUTS else whole
    for chunk in _chunks_of(data, chance):
        await asyncio.sleep(chance.uniform(0, 0.2))
        listener.add(chunk)
    if fault in CUTS:
        # To lose only the last blank line may or may not spoil it.
        sale.tells_cost = None if data.rstrip() == whole.rstrip() else False
    else:
        sale.tells_cost = sale.fault is None
        sale.is_finished = sale.fault in (None, "no_usage")
    if fault == "stalled":
        await asyncio.sleep(timeout)
    if fault in ("dropped", "stalled"):
        return Exchange(error="the connection was lost")
    return Exchange(status, {}, data.decode())


def _reply_to(request, sale, chance):
    """Its status, its type and its body. It is billed now, whatever becomes of it."""
    vendor = routes.vendor_of(request)
    if status := UNBILLED.get(sale.fault):
        return status, b"application/json", compact(vendor.error(status, "No.")).encode()

    format = routes.paid_format(request)
    question = format.read(request)
    behaviour = Behaviour(
        input_tokens=chance.choice((1, len(request.raw))),
        output_tokens=chance.choice((5, MAX_TOKENS, MAX_TOKENS + 1)),
        usage=sale.fault != "no_usage",
    )
    reply = answer(request, question, behaviour)
    sale.cost = cost(question.model, reply.tokens)
    if sale.fault == "bad_gateway":
        return 502, b"text/html", b"<h1>Bad Gateway</h1>"
    if not question.streamed:
        if sale.fault == "error_event":
            sale.fault = None
        return 200, b"application/json", compact(format.whole(reply)).encode()

    events = list(format.events(reply))
    if sale.fault == "error_event":
        events = events[: chance.randrange(len(events))]
        events.append(format.error_event(reply, len(events)))
    text = ""
    for event in events:
        name = f"event: {event.name}\n" if event.name else ""
        text += f"{name}data: {event.text()}{vendor.event_end}"
    return 200, b"text/event-stream", text.encode()


def _place_to_cut(data, chance):
    """Any byte will do, but the ends of lines and of the whole are the likeliest to mislead."""
    anywhere = chance.randint(0, len(data))
    after_an_event = data.find(b"\n", anywhere) + chance.randint(1, 3)
    near_the_end = len(data) - chance.randint(0, 6)
    return chance.choice((anywhere, after_an_event, near_the_end))


def _chunks_of(data, chance):
    splits = [chance.randint(0, len(data)) for _ in range(MOST_CHUNKS - 1)]
    edges = sorted({0, *splits, len(data)})
    return [data[start:end] for start, end in pairwise(edges)]
