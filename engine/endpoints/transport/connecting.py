"""Opens connections to one server: its address, a proxy's tunnel if there is one, and TLS."""

import asyncio
import errno
import os
import socket
import ssl
import sys
import time
from collections.abc import Sequence
from contextlib import suppress

import httpx
from aiohappyeyeballs import start_connection  # pyright: ignore[reportUnknownVariableType]

from .connection import Connection
from .request_bytes import port_of, tunnel_request_bytes

_SECONDS_BEFORE_NEXT_ADDRESS = 0.25
"""As RFC 8305 advises, so that a dead route for one version of IP holds up nothing."""
_SECONDS_TO_KEEP_ADDRESSES = 10.0
_SPARE_DESCRIPTORS = 16

_Address = tuple[int, int, int, str, tuple[object, ...]]
_Addresses = Sequence[_Address]


class Connector:
    def __init__(self, server: httpx.URL, proxy: httpx.Proxy | None, tls: ssl.SSLContext) -> None:
        self._server = server
        self._tls = tls
        self._first_hop = proxy.url if proxy else server
        self.first_hop_name = f"{self._first_hop.host}:{port_of(self._first_hop)}"
        is_secure = server.scheme == "https"
        self._tunnelled_by = proxy if is_secure else None
        self.forwarded_by = None if is_secure else proxy
        """The proxy that is given the requests themselves."""
        self._lookup: asyncio.Task[_Addresses] | None = None
        self._lookup_expires = 0.0

    async def connect(self) -> Connection:
        try:
            connection = await self._connect_to_first_hop()
            if self._tunnelled_by:
                return await self._tunnel(connection, self._tunnelled_by)
            return connection
        except OSError as error:
            cause = str(error) or type(error).__name__
            raise httpx.ConnectError(f"{self.first_hop_name}: {cause}") from error

    async def _connect_to_first_hop(self) -> Connection:
        connected = await start_connection(
            await self._addresses(),
            happy_eyeballs_delay=_SECONDS_BEFORE_NEXT_ADDRESS,
            socket_factory=_new_socket,
        )
        _, plain = await asyncio.get_running_loop().create_connection(Connection, sock=connected)
        if self._first_hop.scheme == "https":
            return await self._secure(plain, self._first_hop)
        return plain

    async def _tunnel(self, to_proxy: Connection, proxy: httpx.Proxy) -> Connection:
        try:
            reply = to_proxy.send(tunnel_request_bytes(self._server, proxy), expects_body=False)
            await reply.wait_for_head()
            if not httpx.codes.is_success(reply.status):
                raise httpx.ProxyError(f"the proxy refused a tunnel, with HTTP {reply.status}")
        except BaseException:
            to_proxy.close()
            raise
        return await self._secure(to_proxy, self._server)

    async def _secure(self, beneath: Connection, peer: httpx.URL) -> Connection:
        connection = Connection(beneath)
        try:
            if beneath.transport.is_closing():
                raise ConnectionError("it closed the connection at once")
            transport = await asyncio.get_running_loop().start_tls(
                beneath.transport, connection, self._tls, server_hostname=_name_in_certificate(peer)
            )
            if transport is None:
                raise ConnectionError("it closed the connection at once")
        except BaseException:
            beneath.close()
            raise
        connection.connection_made(transport)  # `start_tls` does not.
        return connection

    async def _addresses(self) -> _Addresses:
        """One lookup serves the hundreds of connections that may be opened together."""
        host = self._first_hop.raw_host.decode()
        port = port_of(self._first_hop)
        with suppress(socket.gaierror):  # An address in digits needs no lookup, and no thread.
            flags = socket.AI_NUMERICHOST
            return socket.getaddrinfo(host, port, type=socket.SOCK_STREAM, flags=flags)
        if self._lookup is None or time.monotonic() > self._lookup_expires:
            lookup = asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
            self._lookup = asyncio.create_task(lookup)
            self._lookup.add_done_callback(self._forget_failure)
            self._lookup_expires = time.monotonic() + _SECONDS_TO_KEEP_ADDRESSES
        return await asyncio.shield(self._lookup)

    def _forget_failure(self, lookup: asyncio.Task[_Addresses]) -> None:
        if lookup.cancelled() or lookup.exception():
            self._lookup = None


def _new_socket(address: _Address) -> socket.socket:
    """It leaves the last few descriptors, which a run needs for its files and its imports."""
    family, kind, protocol, _, _ = address
    new = socket.socket(family, kind, protocol)
    if sys.platform != "win32":
        most = os.sysconf("SC_OPEN_MAX")  # It is -1 if there is no limit.
        spare = min(_SPARE_DESCRIPTORS, most // 8)
        if 0 < most - spare <= new.fileno():  # The system gives the lowest that is free.
            new.close()
            raise OSError(errno.EMFILE, "Too many open files: lower concurrency or raise ulimit -n")
    return new


def _name_in_certificate(url: httpx.URL) -> str:
    return url.raw_host.decode().rstrip(".")
