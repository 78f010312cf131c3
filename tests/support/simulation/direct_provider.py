"""The provider of an experiment's direct calls."""

import asyncio
import json

from evalledger.journal.events import Exchange

from .bill import attempt_in
from .model import REPLY_FAULTS

UNBILLED = {"throttled": Exchange(429, {"retry-after": "2"}), "error": Exchange(500)}
LOST = {
    "timeout": Exchange(error="timeout"),
    "lost": Exchange(error="lost"),
    "bad_gateway": Exchange(502),
}
FAULTS = ("refused_connection", *UNBILLED, *LOST, *REPLY_FAULTS)
UNSENT = Exchange(error="cannot connect", unsent=True)


async def serve_directly(member, headers, body, timeout):
    fault = member.fault_among(FAULTS)
    if member.disk.crashed or fault == "refused_connection":
        return UNSENT
    request = json.loads(body)
    sale = member.model.sell(attempt_in(headers["x-client-request-id"]), body, request, fault)
    if fault in UNBILLED:
        await asyncio.sleep(0.01)
        return UNBILLED[fault]
    reply = member.model.reply(sale, request)
    await asyncio.sleep(timeout if fault == "timeout" else member.chance.uniform(0.001, 1))
    if fault in LOST:
        return LOST[fault]
    sale.is_finished = True
    sale.tells_cost = fault != "no_usage"
    return Exchange(200, {"x-request-id": str(sale.number)}, json.dumps(reply))
