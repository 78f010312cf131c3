"""Passes one reply on to the program that asked for it.

The reply is read at the provider's pace, whatever the program does, so a program that is slow or
has hung up cannot keep a call from settling. A stream's events go on as they come. Its end, like
the whole of any other reply, waits until the completion is on disk.
"""

import asyncio
from collections.abc import Collection, Mapping
from contextlib import suppress

from aiohttp import web

from ...journal.events import REDACTED, AttemptCompleted, Exchange
from ..endpoints.transport.network import kept_headers
from ..providers.streams.assembly import is_stream
from ..providers.streams.passing import Passing
from .refusals import Refusal

HOP_HEADERS = frozenset(
    {
        *("connection", "keep-alive", "te", "trailer", "transfer-encoding", "upgrade"),
        *("proxy-authenticate", "proxy-authorization", "proxy-connection"),
        *("content-length", "content-encoding"),
    }
)
"""They describe one connection, or a body as it went over that."""
_UNPASSED_HEADERS = HOP_HEADERS | {"location", "set-cookie", "alt-svc"}


class Relay:
    """It is the network's `Listener` for one request."""

    def __init__(self, wire: str | None, may_stream: bool, withholds_usage: bool) -> None:
        self.secrets: Collection[bytes] = ()
        """What the request is sent with, and the program must not get back."""
        self._wire = wire
        self.may_stream = may_stream
        self._withholds_usage = withholds_usage
        self.has_responded = False
        """Something of the reply has been passed on."""
        self._status = 0
        self._headers: Mapping[str, bytes] = {}
        self._chunks: list[bytes] = []
        self._passing: Passing | None = None
        """Set once the reply is known to be a stream."""
        self._ready: asyncio.Queue[bytes | None] = asyncio.Queue()
        """What can be passed on, and then None once the call has ended."""

    def begin(self, status: int, headers: Mapping[str, bytes]) -> None:
        self._status = status
        self._headers = headers
        self._chunks.clear()  # Of an attempt whose key had expired.
        if not self._wire or not self.may_stream or not 200 <= status < 300:
            return
        # Some servers answer in one piece whatever they are asked. Gemini's JSON comes in many.
        if self._wire == "gemini" or b"json" not in headers.get("content-type", b""):
            self._passing = Passing(self._wire, self._withholds_usage)
            self._ready.put_nowait(b"")

    def add(self, chunk: bytes) -> bool:
        self._chunks.append(chunk)
        if self._passing is None:
            return False
        if events := self._passing.feed(chunk):
            self._ready.put_nowait(events)
        return self._passing.has_ended

    def to_journal(self, exchange: Exchange) -> Exchange:
        """With what a replay needs, and with as much as came of a stream that broke off."""
        if exchange.status is None and self._passing is None:
            return exchange
        headers = kept_headers(self._headers)
        headers["content-type"] = self._headers.get("content-type", b"").decode("latin-1")
        body = exchange.body or b"".join(self._chunks).decode(errors="replace")
        return Exchange(self._status, headers, body, exchange.error)

    async def respond(
        self, request: web.Request, call: asyncio.Task[Exchange]
    ) -> web.StreamResponse:
        """`call` gives the exchange as it was journaled. Raises Refusal."""
        call.add_done_callback(lambda _: self._ready.put_nowait(None))
        events = await self._ready.get()
        if self._passing is None:
            whole = self._whole_response(call.result())
            self.has_responded = True
            return whole

        self.has_responded = True
        response = web.StreamResponse(status=self._status, headers=self._passed_headers())
        with suppress(ConnectionError):
            await response.prepare(request)
            while events is not None:
                await response.write(self._without_secrets(events))
                events = await self._ready.get()
            is_on_disk = not call.cancelled() and call.exception() is None
            if is_on_disk and self._passing.is_whole(bool(call.result().error)):
                await response.write_eof(self._without_secrets(self._passing.rest()))
                return response
            if is_on_disk:
                await response.write(self._without_secrets(self._passing.rest()))
            if request.transport:
                # The SDKs take a stream that is closed tidily for a whole one.
                request.transport.close()
        return response

    def _whole_response(self, exchange: Exchange) -> web.Response:
        if exchange.status is None:
            raise Refusal("upstream", f"the provider gave no reply: {exchange.error}")
        if exchange.redacted and not exchange.is_2xx:
            # Errors quote keys in many spellings, and the journal's copy has none.
            body = exchange.body.encode()
        else:
            body = self._without_secrets(self._whole_body(exchange))
        return web.Response(status=exchange.status, headers=self._passed_headers(), body=body)

    def _whole_body(self, exchange: Exchange) -> bytes:
        """Raises Refusal for a cut stream, which comes here if its server called it JSON."""
        body = b"".join(self._chunks)
        if not (self._wire and self.may_stream and is_stream(self._wire, exchange.body)):
            return body
        if not 200 <= self._status < 300:
            return body
        passing = Passing(self._wire, self._withholds_usage)
        events = passing.feed(body)
        if not passing.is_whole(bool(exchange.error)):
            raise Refusal("upstream", "the provider's stream ended before it was complete.")
        return events + passing.rest()

    def _passed_headers(self) -> dict[str, str]:
        return {
            name: header_text(self._without_secrets(value))
            for name, value in self._headers.items()
            if name not in _UNPASSED_HEADERS
        }

    def _without_secrets(self, data: bytes) -> bytes:
        for secret in self.secrets:
            data = data.replace(secret, REDACTED.encode())
        return data


def header_text(value: bytes) -> str:
    """aiohttp writes headers in UTF-8. Some clients and servers write them in Latin-1."""
    try:
        return value.decode()
    except UnicodeDecodeError:
        return value.decode("latin-1")


def replayed_response(wire: str, saved: AttemptCompleted, withholds_usage: bool) -> web.Response:
    exchange = saved.exchange
    body = exchange.body.encode()
    if withholds_usage and is_stream(wire, exchange.body):
        passing = Passing(wire, withholds_usage)
        body = passing.feed(body) + passing.rest()
    headers = exchange.headers | {"x-evalledger-replayed": "true"}
    return web.Response(status=exchange.status or 200, headers=headers, body=body)
