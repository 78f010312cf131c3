"""HTTP, one request at a time and with no retries: every retry must be an attempt in the journal."""

import asyncio
import os
import ssl
from collections.abc import AsyncIterable
from importlib import import_module
from typing import TYPE_CHECKING, cast

from ...journal.events import Exchange
from ..providers.completion import KEPT_HEADERS

if TYPE_CHECKING:
    import httpx

MOST_REPLY_BYTES = 32 << 20
_CONNECT_SECONDS = 10.0
# Below servers' usual five. A connection that the server has just closed would make a cost unknown.
_KEEP_ALIVE_SECONDS = 2.0


def load_http() -> None:
    """Import the HTTP libraries, which are slow to load, before the first call's time is measured."""
    import_module("httpx_aiohttp")


class Network:
    def __init__(self) -> None:
        self._transports: dict[tuple[str, str], httpx.AsyncBaseTransport] = {}
        self._urls: dict[str, httpx.URL] = {}

    async def request(
        self, method: str, url: str, headers: dict[str, str], body: str | None, timeout: float
    ) -> Exchange:
        import httpx

        try:
            if url not in self._urls:
                self._urls = {url: httpx.URL(url)} | (self._urls if len(self._urls) < 64 else {})
            request = httpx.Request(
                method,
                self._urls[url],
                headers={"user-agent": "evalledger", "accept": "application/json"}
                | ({} if body is None else {"content-type": "application/json"})
                | headers,
                content=None if body is None else body.encode(),
                extensions={"timeout": {"connect": min(_CONNECT_SECONDS, timeout / 2)}},
            )
            transport = self._transport(request.url)
        except (httpx.InvalidURL, ValueError, OSError) as error:
            return Exchange(error=f"the request cannot be made: {error}", unsent=True)
        try:
            async with asyncio.timeout(timeout):
                return await _read(await transport.handle_async_request(request))
        except TimeoutError:
            return Exchange(error=f"no reply within {timeout:g} s")
        except Exception as error:  # aiohttp raises some errors of its own past the transport.
            unsent = _never_connected(error)
            what = "cannot connect" if unsent else "the connection was lost"
            return Exchange(error=f"{what}: {str(error) or type(error).__name__}", unsent=unsent)

    async def close(self) -> None:
        for transport in self._transports.values():
            await transport.aclose()

    def _transport(self, url: "httpx.URL") -> "httpx.AsyncBaseTransport":
        key = url.scheme, url.netloc.decode()
        if key not in self._transports:
            self._transports[key] = _new_transport(*key)
        return self._transports[key]


def _new_transport(scheme: str, host: str) -> "httpx.AsyncBaseTransport":
    from urllib.request import getproxies, proxy_bypass

    import httpx
    from httpx_aiohttp import AiohttpTransport

    proxies = {} if proxy_bypass(host) else getproxies()
    proxy = proxies.get(scheme) or proxies.get("all")
    if scheme == "http" and not (proxy or "").startswith("https"):
        context = ssl.SSLContext(
            ssl.PROTOCOL_TLS_CLIENT
        )  # Unused, and loading certificates is slow.
    elif "SSL_CERT_FILE" not in os.environ and (bundle := os.environ.get("REQUESTS_CA_BUNDLE")):
        context = ssl.create_default_context(cafile=bundle)
    else:
        context = httpx.create_ssl_context()
    # httpx's own pool takes time quadratic in the number of open connections.
    return AiohttpTransport(
        verify=context,
        proxy=httpx.Proxy(proxy if "://" in proxy else f"http://{proxy}") if proxy else None,
        limits=httpx.Limits(max_connections=None, keepalive_expiry=_KEEP_ALIVE_SECONDS),
    )


async def _read(response: "httpx.Response") -> Exchange:
    body, headers = (
        bytearray(),
        {name.decode("latin-1").lower(): value for name, value in response.headers.raw},
    )
    # Compression is not asked for, and httpx's decoding layers cost a tenth of a call's CPU time.
    chunks = (
        response.aiter_bytes()
        if "content-encoding" in headers
        else cast(AsyncIterable[bytes], response.stream)
    )
    try:
        async for chunk in chunks:
            body += chunk
            if len(body) > MOST_REPLY_BYTES:
                return Exchange(
                    error=f"the reply is larger than the limit of {MOST_REPLY_BYTES >> 20} MB"
                )
    finally:
        await response.aclose()
    kept = {
        name: headers[name].decode(errors="replace") for name in KEPT_HEADERS if name in headers
    }
    return Exchange(response.status_code, kept, body.decode(errors="replace"))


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
