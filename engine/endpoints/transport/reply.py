"""One HTTP reply, as llhttp reads it from a connection's bytes.

Its reader takes all that has come at each turn of the event loop, so little is ever buffered, and
there is no flow control.
"""

import asyncio
from collections.abc import AsyncIterator

import httptools
import httpx

_MOST_BYTES_BESIDE_BODY = 1 << 20
"""In a row: of headers, trailers or interim replies."""
_MOST_CHUNK_BYTES = 16 << 10
"""One that is compressed may grow a thousandfold before its size is looked at."""


class HttpReply:
    """The methods that begin with `on_` are called by the parser."""

    def __init__(self, loop: asyncio.AbstractEventLoop, expects_body: bool) -> None:
        self.status = 0
        """Until all of the headers have come."""
        self.headers: list[tuple[bytes, bytes]] = []
        self.keeps_alive = False
        self.is_over = False
        self._loop = loop
        self._expects_body = expects_body
        self._chunks: list[bytes] = []
        self._bytes_beside_body = 0
        self._error: Exception | None = None
        self._waiter: asyncio.Future[None] | None = None
        self._parser: httptools.HttpResponseParser | None = httptools.HttpResponseParser(self)
        # Those that aiohttp allows a server. They are dangers only for one who passes bytes on.
        self._parser.set_dangerous_leniencies(
            lenient_headers=True,
            lenient_optional_cr_before_lf=True,
            lenient_spaces_after_chunk_size=True,
        )

    async def wait_for_head(self) -> None:
        while not self.status:
            await self._wait()

    async def body(self) -> AsyncIterator[bytes]:
        while self._chunks or self._error or not self.is_over:
            if self._chunks:
                arrived = b"".join(self._chunks)
                self._chunks.clear()
                for start in range(0, len(arrived), _MOST_CHUNK_BYTES):
                    yield arrived[start : start + _MOST_CHUNK_BYTES]
            else:
                await self._wait()

    def feed(self, data: bytes) -> None:
        parser = self._parser  # Kept here, since the reply lets go of it as it ends.
        assert parser is not None
        self._bytes_beside_body += len(data)
        try:
            parser.feed_data(data)
            is_valid = self._bytes_beside_body <= _MOST_BYTES_BESIDE_BODY
        except (httptools.HttpParserError, httptools.HttpParserUpgrade):
            is_valid = False
        if not is_valid:
            self.keeps_alive = False
            self._fail(httpx.RemoteProtocolError("the reply is not valid HTTP"))
        self._wake()

    def feed_end(self, cause: Exception | None) -> None:
        if self.is_over:
            return
        # A reset may have cut an answer. It often follows a refusal, which stands all the same.
        may_be_cut = cause is not None and httpx.codes.is_success(self.status)
        if self.status and self._ends_with_connection() and not may_be_cut:
            self._end()
        elif self.status:
            lost = "the connection was lost partway through the reply"
            self._fail(httpx.RemoteProtocolError(lost))
        else:
            self._fail(httpx.ReadError(str(cause or "the server closed it")))
        self._wake()

    def on_message_begin(self) -> None:
        self.keeps_alive = False  # If one has just ended, this is a second reply to one request.

    def on_header(self, name: bytes, value: bytes) -> None:
        if not self.status:  # Or it is a trailer.
            self.headers.append((name, value.strip()))

    def on_headers_complete(self) -> None:
        if self._parser is None:
            return
        status = self._parser.get_status_code()
        if status < httpx.codes.OK:
            self.headers.clear()  # The real reply is still to come.
            return
        self.status = status
        if not self._expects_body:
            self._end()

    def on_body(self, chunk: bytes) -> None:
        self._bytes_beside_body = 0
        if not self.is_over:
            self._chunks.append(chunk)

    def on_message_complete(self) -> None:
        if self.status and self._parser is not None:
            self.keeps_alive = self._parser.should_keep_alive()
            self._end()

    def _ends_with_connection(self) -> bool:
        for name, value in self.headers:
            if name.lower() == b"content-length":
                return False
            if name.lower() == b"transfer-encoding" and b"chunked" in value.lower():
                return False
        return True

    def _fail(self, error: Exception) -> None:
        if self.is_over:
            return
        self._error = error
        self._end()

    def _end(self) -> None:
        self.is_over = True
        self._parser = None  # It refers back to this, and a cycle would be slow to be freed.

    async def _wait(self) -> None:
        if self._error is not None:
            raise self._error
        self._waiter = self._loop.create_future()
        await self._waiter

    def _wake(self) -> None:
        if self._waiter is not None and not self._waiter.done():
            self._waiter.set_result(None)
