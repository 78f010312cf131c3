"""HTTP, one request at a time and with no retries: every retry must be an attempt in the journal.

A request that fails raises nothing. It gives an `Exchange` that says why, and whether the request
is known not to have left, since that decides whether it can have been billed.
"""

import asyncio
import os
import ssl
from collections.abc import AsyncIterable
from functools import lru_cache
from importlib import import_module
from typing import TYPE_CHECKING, cast

from ...journal.events import Exchange
from ..providers.completion import KEPT_HEADERS

if TYPE_CHECKING:
    import httpx

_MOST_REPLY_MEGABYTES = 32
MOST_REPLY_BYTES = _MOST_REPLY_MEGABYTES * 1024 * 1024
_CONNECT_SECONDS = 10.0
_KEEP_ALIVE_SECONDS = 2.0
"""Below servers' usual five. A connection that the server has just closed makes a cost unknown."""


def load_http() -> None:
    """Import the HTTP libraries, which are slow to load, before the first call is timed."""
    import_module("httpx_aiohttp")


class Network:
    def __init__(self) -> None:
        self._transports: dict[tuple[str, str], httpx.AsyncBaseTransport] = {}
        """By scheme and host, which decide the proxy."""

    async def request(
        self, method: str, url: str, headers: dict[str, str], body: str | None, timeout: float
    ) -> Exchange:
        import httpx

        # Connecting gives up well before the whole request does, so that it counts as unsent.
        connect_seconds = min(_CONNECT_SECONDS, timeout / 2)
        try:
            # Given a stream, httpx is quicker, and leaves Host and Content-Length to aiohttp.
            request = httpx.Request(
                method,
                _parsed_url(url),
                headers=_default_headers(body) | headers,
                stream=httpx.ByteStream((body or "").encode()),
                extensions={"timeout": {"connect": connect_seconds}},
            )
            request.read()  # Or the transport would send it in chunks.
            transport = self._transport(request.url)
        except (httpx.InvalidURL, ValueError, OSError) as error:
            return Exchange(error=f"the request cannot be made: {error}", unsent=True)
        try:
            async with asyncio.timeout(timeout):
                response = await transport.handle_async_request(request)
                return await _read(response)
        except TimeoutError:
            return Exchange(error=f"no reply within {timeout:g} s")
        except Exception as error:  # aiohttp raises some errors of its own past the transport.
            cause = str(error) or type(error).__name__
            if _never_connected(error):
                return Exchange(error=f"cannot connect: {cause}", unsent=True)
            return Exchange(error=f"the connection was lost: {cause}")

    async def close(self) -> None:
        for transport in self._transports.values():
            await transport.aclose()

    def _transport(self, url: "httpx.URL") -> "httpx.AsyncBaseTransport":
        scheme = url.scheme
        host = url.netloc.decode()
        if (scheme, host) not in self._transports:
            self._transports[scheme, host] = _new_transport(scheme, host)
        return self._transports[scheme, host]


@lru_cache(maxsize=64)
def _parsed_url(url: str) -> "httpx.URL":
    """Parsing is slow, and every call to a model goes to the same URL."""
    import httpx

    return httpx.URL(url)


def _default_headers(body: str | None) -> dict[str, str]:
    headers = {"user-agent": "evalledger", "accept": "application/json"}
    if body is not None:
        headers["content-type"] = "application/json"
    return headers


def _new_transport(scheme: str, host: str) -> "httpx.AsyncBaseTransport":
    import httpx
    from httpx_aiohttp import AiohttpTransport

    proxy = _proxy_url(scheme, host)
    # httpx's own pool takes time quadratic in the number of open connections.
    return AiohttpTransport(
        verify=_tls_context(scheme, proxy),
        proxy=httpx.Proxy(proxy) if proxy else None,
        limits=httpx.Limits(max_connections=None, keepalive_expiry=_KEEP_ALIVE_SECONDS),
    )


def _proxy_url(scheme: str, host: str) -> str | None:
    """From the usual variables, such as HTTPS_PROXY and NO_PROXY."""
    from urllib.request import getproxies, proxy_bypass

    if proxy_bypass(host):
        return None
    proxies = getproxies()
    proxy = proxies.get(scheme) or proxies.get("all")
    if proxy and "://" not in proxy:
        return f"http://{proxy}"
    return proxy


def _tls_context(scheme: str, proxy: str | None) -> ssl.SSLContext:
    import httpx

    proxy_uses_tls = proxy is not None and proxy.startswith("https")
    if scheme == "http" and not proxy_uses_tls:
        # It will not be used, and loading certificates is slow.
        return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    # httpx reads SSL_CERT_FILE for itself, but not the variable that users of `requests` have set.
    bundle = os.environ.get("REQUESTS_CA_BUNDLE")
    if bundle and "SSL_CERT_FILE" not in os.environ:
        return ssl.create_default_context(cafile=bundle)
    return httpx.create_ssl_context()


async def _read(response: "httpx.Response") -> Exchange:
    headers = {name.decode("latin-1").lower(): value for name, value in response.headers.raw}
    if "content-encoding" in headers:
        chunks = response.aiter_bytes()
    else:
        # Compression is not asked for, and httpx's decoders cost a tenth of a call's CPU time.
        chunks = cast(AsyncIterable[bytes], response.stream)
    body = bytearray()
    try:
        async for chunk in chunks:
            body += chunk
            if len(body) > MOST_REPLY_BYTES:
                return Exchange(
                    error=f"the reply is larger than the limit of {_MOST_REPLY_MEGABYTES} MB"
                )
    finally:
        await response.aclose()
    kept_headers: dict[str, str] = {}
    for name in KEPT_HEADERS:
        if name in headers:
            kept_headers[name] = headers[name].decode(errors="replace")
    return Exchange(response.status_code, kept_headers, body.decode(errors="replace"))


def _never_connected(error: Exception) -> bool:
    """The transport calls a dropped connection a ConnectError too, so its cause has to decide."""
    import aiohttp

    before_sending = (
        aiohttp.ClientConnectorError,
        aiohttp.ConnectionTimeoutError,
        aiohttp.ClientHttpProxyError,
        aiohttp.InvalidURL,
    )
    return isinstance(error.__cause__ or error, before_sending)
