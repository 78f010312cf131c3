"""httpx's transport to one server: which connections may be reused, and how far a request got.

A server may close an idle connection without having said so. A request that crosses with that close
is lost, and looks just like one that was read and dropped, so its cost is unknown. Nothing can be
done afterwards, and so there are three precautions:

- The first connection to be reused must have stayed open for a moment.
- Each is looked at just before it is used. If it has closed, nothing is written to it.
- Once the server is seen to close one early, or a reused one is lost, none is reused again.

httpx's own pool takes time quadratic in the number of open connections, and aiohttp's client takes
as long for a request as all the rest of a call.
"""

import asyncio
import time
from collections import OrderedDict
from collections.abc import AsyncIterator

import httpx
from msgspec import Struct

from ..deadline import Deadline
from .connecting import Connector
from .connection import Connection
from .reply import HttpReply
from .request_bytes import request_bytes

_KEEP_ALIVE_SECONDS = 1.5
"""Below the time after which ordinary servers close: five seconds for most, two for Gunicorn."""
_TRIAL_SECONDS = 0.025


class Delivery(Struct, gc=False):
    """How far one request got."""

    seconds_to_connect: float
    connected: bool = False
    """Until then, none of it has left. A proxy's tunnel and TLS are part of connecting."""
    reused: bool = False


class Connections(httpx.AsyncBaseTransport):
    def __init__(self, connector: Connector) -> None:
        self._connector = connector
        self._idle_since: OrderedDict[Connection, float] = OrderedDict()
        """Oldest first."""
        self._in_use: set[Connection] = set()
        self._sweep: asyncio.TimerHandle | None = None
        self._passed_trial = False
        self._reuses = True

    def begin_delivery(self, request: httpx.Request, seconds_to_connect: float) -> Delivery:
        """Each request needs this before it is handled."""
        delivery = request.extensions["delivery"] = Delivery(seconds_to_connect)
        return delivery

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        delivery: Delivery = request.extensions["delivery"]
        try:
            written = request_bytes(request, self._connector.forwarded_by)
        except ValueError as error:
            raise httpx.LocalProtocolError(str(error)) from None
        connection = await self._take_idle()
        delivery.reused = connection is not None
        if connection is None:
            connection = await self._open(delivery.seconds_to_connect)

        # Nothing is awaited between the last look at a connection and writing to it.
        delivery.connected = True
        self._in_use.add(connection)
        try:
            reply = connection.send(written, expects_body=request.method != "HEAD")
            await reply.wait_for_head()
        except BaseException:
            self.release(connection)
            raise
        body = _Body(self, connection, reply)
        return httpx.Response(reply.status, headers=reply.headers, stream=body)

    async def aclose(self) -> None:
        self.stop_reusing()
        if self._sweep is not None:
            self._sweep.cancel()
        for connection in self._in_use:
            connection.close()
        await asyncio.sleep(0)  # The sockets are closed in the loop's next turn.

    def stop_reusing(self) -> None:
        self._reuses = False
        for connection in self._idle_since:
            connection.close()
        self._idle_since.clear()

    def release(self, connection: Connection) -> None:
        self._in_use.discard(connection)
        if not (connection.finish() and self._reuses):
            connection.close()
            return
        self._idle_since[connection] = time.monotonic()
        if self._sweep is None:
            self._keep_sweeping()

    async def _open(self, seconds: float) -> Connection:
        async with Deadline(seconds):
            connection = await self._connector.connect()
        if connection.has_closed(is_new=True):
            connection.close()
            # Taking another could go on for ever.
            raise httpx.ConnectError("the server closed the connection at once")
        return connection

    async def _take_idle(self) -> Connection | None:
        self._close_expired()
        if not self._idle_since:
            return None
        connection, idle_since = self._idle_since.popitem(last=False)
        if not self._passed_trial:
            try:
                await asyncio.sleep(idle_since + _TRIAL_SECONDS - time.monotonic())
            except asyncio.CancelledError:
                connection.close()
                raise
            self._passed_trial = True
        if self._reuses and not connection.has_closed(is_new=False):
            return connection
        connection.close()
        self.stop_reusing()
        return None

    def _close_expired(self) -> None:
        while self._idle_since:
            oldest = next(iter(self._idle_since))
            if time.monotonic() - self._idle_since[oldest] < _KEEP_ALIVE_SECONDS:
                return
            del self._idle_since[oldest]
            oldest.close()

    def _keep_sweeping(self) -> None:
        """Or a server that is no longer called would keep its descriptors to the end."""
        self._close_expired()
        self._sweep = None
        if self._idle_since:
            loop = asyncio.get_running_loop()
            self._sweep = loop.call_later(_KEEP_ALIVE_SECONDS, self._keep_sweeping)


class _Body(httpx.AsyncByteStream):
    def __init__(self, connections: Connections, connection: Connection, reply: HttpReply) -> None:
        self._connections = connections
        self._connection = connection
        self._reply = reply
        self._is_closed = False

    def __aiter__(self) -> AsyncIterator[bytes]:  # pyright: ignore[reportIncompatibleMethodOverride]
        return self._reply.body()

    async def aclose(self) -> None:
        if not self._is_closed:  # By now, the connection may be another request's.
            self._is_closed = True
            self._connections.release(self._connection)
