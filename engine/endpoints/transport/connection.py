"""One open connection, on which a request is written whole, and once."""

import asyncio
import selectors
from typing import cast

from .reply import HttpReply

# `select` cannot take a high descriptor on Unix, and Windows has no `poll`.
_Selector = getattr(selectors, "PollSelector", selectors.SelectSelector)
_MOST_BYTES_SURELY_READ = 16 << 10
"""A server reads about this much along with the headers, whatever it then makes of them."""


class Connection(asyncio.Protocol):
    def __init__(self, beneath: "Connection | None" = None) -> None:
        """`beneath` carries it, if it is TLS."""
        self._beneath = beneath
        self._loop = asyncio.get_running_loop()
        self.transport: asyncio.Transport
        if beneath:  # A server may speak as its handshake ends, before we have the TLS transport.
            self.transport = beneath.transport
        self._selector = _Selector()
        self._reply: HttpReply | None = None
        self._request_size = 0
        self.is_open = False

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        if self._beneath and self._beneath.transport.is_closing():
            return
        socket = transport.get_extra_info("socket")
        if socket is not None and socket.fileno() >= 0:  # The one beneath TLS may have gone.
            self._selector.register(socket.fileno(), selectors.EVENT_READ)
            self.is_open = True

    def data_received(self, data: bytes) -> None:
        if self._reply is None or self._reply.is_over:
            self.close()  # Nothing asked for it, so it must not be taken for the next reply.
        else:
            self._reply.feed(data)

    def eof_received(self) -> None:
        self.connection_lost(None)  # asyncio says so only once all that we wrote has gone.

    def connection_lost(self, exc: Exception | None) -> None:
        self.is_open = False
        if self._reply is not None:
            self._reply.feed_end(exc)

    def send(self, request: bytes, expects_body: bool) -> HttpReply:
        self._reply = HttpReply(self._loop, expects_body)
        self._request_size = len(request)
        self.transport.write(request)
        return self._reply

    def has_closed(self, is_new: bool) -> bool:
        """The system knows before the event loop does. An idle socket has nothing else to read."""
        if not self.is_open or self.transport.is_closing():
            return True
        if is_new and self.transport.get_extra_info("sslcontext"):
            return False  # Session tickets may be waiting to be read.
        return bool(self._selector.select(timeout=0))

    def finish(self) -> bool:
        """Be done with the reply, and say whether another request could follow it."""
        reply = self._reply
        self._reply = None
        if not (self.is_open and reply and reply.keeps_alive):
            return False
        # A server may answer before it has read the whole of a request.
        if reply.status >= 300 and self._request_size > _MOST_BYTES_SURELY_READ:
            return False  # The rest may be in the system's buffers, where it cannot be seen.
        return not self._is_writing()

    def _is_writing(self) -> bool:
        """TLS counts only what it has not yet handed down."""
        if self.transport.get_write_buffer_size():
            return True
        return self._beneath is not None and self._beneath._is_writing()

    def close(self) -> None:
        """At once, since a tidy end to TLS would wait for the server."""
        self.is_open = False
        self.transport.abort()
