"""A program that talks to the meter's real server, and keeps what it was given."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from support.conversations import MODELS, reply_in
from support.providers.billing import RATES

from .connection import Connection

PROVIDERS = {"chat": "openai", "anthropic": "anthropic", "gemini": "gemini"}
TRIES = 3


@dataclass
class Receipt:
    """What came back for one request."""

    question: str
    booking: object
    """Within one, a request that is sent twice is two calls."""
    streams: bool
    body: bytes = b""
    is_tidy: bool = False
    """It came with a 200, and its HTTP body ended properly."""
    reply: int | None = None
    """The number of the sale, if the program read it to its end."""
    durable_at_end: int | None = None
    """How much of the journal was on disk when that end came."""


def priced_models():
    models = {}
    for format, provider in PROVIDERS.items():
        fresh, _, _, output = RATES[MODELS[format]]
        models[MODELS[format]] = {
            "provider": provider,
            "name": MODELS[format],
            "base_url": "http://127.0.0.1:1/v1",
            "price": {"input": fresh, "output": output},
            "timeout": 5,
        }
    return models


async def converse(member, conversation, turns, booking, hang_up_rate=0.0):
    """The number of the last reply, or None if some turn never got one."""
    for _ in range(turns):
        for _ in range(TRIES):
            await asyncio.sleep(member.chance.uniform(0, 0.1))
            receipt = Receipt(conversation.question, booking, conversation.streams)
            await _take_turn(member, conversation, receipt, hang_up_rate)
            if receipt.reply:
                conversation.go_on_from(receipt.reply)
                break
        else:
            return None
    return receipt.reply


async def _take_turn(member, conversation, receipt, hang_up_rate):
    chance = member.chance
    patience = None
    if chance.random() < hang_up_rate:
        patience = chance.choice((0.001, chance.uniform(0, 1)))
    member.receipts.append(receipt)
    connection = Connection(member.server, partial(_note, member, conversation, receipt))
    connection.post(*conversation.request())
    try:
        with suppress(TimeoutError):
            async with asyncio.timeout(patience):
                await connection.closed.wait()
    finally:
        connection.close()


def _note(member, conversation, receipt, connection):
    status, receipt.body, is_tidy = connection.response()
    receipt.is_tidy = is_tidy and status == 200
    if status == 200 and not receipt.reply and conversation.is_ended_by(receipt.body):
        receipt.reply = reply_in(receipt.body)
        receipt.durable_at_end = member.disk.durable
        member.bill.numbered(receipt.reply).is_finished = True
