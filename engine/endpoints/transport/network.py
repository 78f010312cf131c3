"""HTTP, one request at a time and with no retries: every retry must be an attempt in the journal.

A request that fails raises nothing. It gives an `Exchange` that says why, and whether the request
is known not to have left, since that decides whether it can have been billed.
"""

import ssl
from collections.abc import AsyncIterable, Mapping
from functools import lru_cache
from importlib import import_module
from typing import IO, TYPE_CHECKING, Protocol, cast

from ....journal.events import Exchange
from ...errors import InputError
from ...providers.completion import KEPT_HEADERS
from ..deadline import Deadline, running_clock
from .proxies import needs_certificates, own_certificates, proxy_for, source_of_proxy

if TYPE_CHECKING:
    import httpx

_MOST_REPLY_MEGABYTES = 32
MOST_REPLY_BYTES = _MOST_REPLY_MEGABYTES * 1024 * 1024
_MOST_RELAYED_MEGABYTES = 256
"""A stream takes hundreds of bytes for each token, and embeddings many thousands for each text."""
_CONNECT_SECONDS = 10.0
_SECONDS_AFTER_THE_END = 1.0
_HIGHEST_PORT = 65535

_Origin = tuple[str, str]
"""A URL's scheme, and its host with any port."""


class Listener(Protocol):
    """Is given a reply as it comes. The timeout is then for each wait, and not for the whole."""

    def begin(self, status: int, headers: Mapping[str, bytes]) -> None: ...

    def add(self, chunk: bytes) -> bool:
        """Whether the reply has now said that it is complete."""
        ...


class Download:
    """A listener that puts the reply in a file, and not in the exchange. It may be of any size."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file = file
        self.date = ""
        """The header, which gives the server's own clock."""

    def begin(self, status: int, headers: Mapping[str, bytes]) -> None:
        self.date = headers.get("date", b"").decode(errors="replace")

    def add(self, chunk: bytes) -> bool:
        self.file.write(chunk)
        return False


def load_http() -> None:
    """Import the HTTP libraries, which are slow to load, before the first call is timed."""
    import_module(".connections", __package__)
    import_module("encodings.idna")  # For looking up a host.


def require_usable_route(url: str) -> None:
    """Raise InputError if the proxy or the certificates for this URL cannot work."""
    import httpx

    try:
        _, (scheme, host) = _parsed_url(url)
    except (httpx.InvalidURL, ValueError):
        return  # The request will say so, and be known as unsent.
    if needs_certificates(scheme, proxy_for(scheme, host)):
        own_certificates()


class Network:
    def __init__(self) -> None:
        self._servers: dict[_Origin, _Server] = {}

    async def request(
        self,
        method: str,
        url: str,
        headers: dict[str, str],
        body: str | bytes | None,
        timeout: float,
        listener: Listener | None = None,
    ) -> Exchange:
        import httpx

        try:
            parsed, origin = _parsed_url(url)
            # Given a stream, httpx is quicker, and adds no headers of its own.
            request = httpx.Request(
                method,
                parsed,
                headers=httpx.Headers(_default_headers(body) | headers, encoding="utf-8"),
                stream=httpx.ByteStream(body if isinstance(body, bytes) else (body or "").encode()),
            )
            if origin not in self._servers:
                self._servers[origin] = _Server(parsed)
        except (httpx.InvalidURL, ValueError, OSError, InputError) as error:
            return Exchange(error=f"the request cannot be made: {error}", unsent=True)
        return await self._servers[origin].send(request, timeout, listener)

    async def close(self) -> None:
        for server in self._servers.values():
            await server.close()


class _Server:
    def __init__(self, url: "httpx.URL") -> None:
        import httpx

        from .connecting import Connector
        from .connections import Connections

        scheme = url.scheme
        proxy_url = proxy_for(scheme, url.netloc.decode())
        proxy = httpx.Proxy(proxy_url) if proxy_url else None
        self._by_way_of = f" (the proxy is from {source_of_proxy(scheme)})" if proxy_url else ""
        connector = Connector(url, proxy, _tls_context(scheme, proxy_url))
        self._first_hop = connector.first_hop_name
        self._connections = Connections(connector)

    async def send(
        self, request: "httpx.Request", timeout: float, listener: Listener | None
    ) -> Exchange:
        seconds_to_connect = min(_CONNECT_SECONDS, timeout / 2)
        delivery = self._connections.begin_delivery(request, seconds_to_connect)
        try:
            async with Deadline(timeout) as deadline:
                response = await self._connections.handle_async_request(request)
                try:
                    return await _read(response, listener, deadline, timeout)
                finally:
                    # Closing the response itself adds nothing but time.
                    await cast("httpx.AsyncByteStream", response.stream).aclose()
        except Exception as error:
            if not delivery.connected:
                return Exchange(error=self._why_unsent(error, seconds_to_connect), unsent=True)
            if isinstance(error, TimeoutError):
                return Exchange(error=f"no reply within {timeout:g} s")
            if delivery.reused:
                self._connections.stop_reusing()
            return Exchange(error=_why_lost(error))

    async def close(self) -> None:
        await self._connections.aclose()

    def _why_unsent(self, error: Exception, seconds_to_connect: float) -> str:
        import httpx

        if isinstance(error, httpx.LocalProtocolError):
            return f"the request cannot be made: {error}"
        cause = str(error) or type(error).__name__
        if isinstance(error, TimeoutError):
            cause = f"{self._first_hop}: no connection within {seconds_to_connect:g} s"
        return f"cannot connect: {cause}{self._by_way_of}"


def _why_lost(error: Exception) -> str:
    import httpx

    if isinstance(error, httpx.RemoteProtocolError):
        return str(error)
    if isinstance(error, httpx.DecodingError):
        return "the reply cannot be decompressed"
    return f"the connection was lost: {str(error) or type(error).__name__}"


@lru_cache(maxsize=64)
def _parsed_url(url: str) -> "tuple[httpx.URL, _Origin]":
    """Parsing is slow, and every call to a model goes to the same URL."""
    import httpx

    parsed = httpx.URL(url)
    if parsed.scheme not in ("http", "https") or not parsed.host:
        raise ValueError("its URL does not begin with http:// or https:// and a host")
    if not 0 <= (parsed.port or 0) <= _HIGHEST_PORT:
        raise ValueError("its URL has a port that does not exist")
    return parsed, (parsed.scheme, parsed.netloc.decode())


def _default_headers(body: str | bytes | None) -> dict[str, str]:
    headers = {"user-agent": "evalledger", "accept": "application/json"}
    if body is not None:
        headers["content-type"] = "application/json"
    return headers


def _tls_context(scheme: str, proxy: str | None) -> ssl.SSLContext:
    import httpx

    if not needs_certificates(scheme, proxy):
        # It will not be used, and loading certificates is slow.
        return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    return own_certificates() or httpx.create_ssl_context()


async def _read(
    response: "httpx.Response", listener: Listener | None, deadline: Deadline, timeout: float
) -> Exchange:
    headers = {name.decode("latin-1").lower(): value for name, value in response.headers.raw}
    if "content-encoding" in headers:
        chunks = response.aiter_bytes()
    else:
        # Compression is not asked for, and httpx's decoders cost a tenth of a call's CPU time.
        chunks = cast("AsyncIterable[bytes]", response.stream)
    most_megabytes = _MOST_REPLY_MEGABYTES
    if listener:
        most_megabytes = _MOST_RELAYED_MEGABYTES
        listener.begin(response.status_code, headers)
    body = bytearray()
    async for chunk in chunks:
        if not isinstance(listener, Download):
            body += chunk
        if len(body) > most_megabytes << 20:
            return Exchange(error=f"the reply is larger than the limit of {most_megabytes} MB")
        if listener:
            seconds = _SECONDS_AFTER_THE_END if listener.add(chunk) else timeout
            deadline.reschedule(running_clock().now() + seconds)
    return Exchange(response.status_code, kept_headers(headers), body.decode(errors="replace"))


def kept_headers(headers: Mapping[str, bytes]) -> dict[str, str]:
    kept: dict[str, str] = {}
    for name in KEPT_HEADERS:
        if name in headers:
            kept[name] = headers[name].decode(errors="replace")
    return kept
