"""What is sent on which connection, checked against what a server on loopback really read."""

import asyncio
import socket
import ssl
from contextlib import suppress
from types import SimpleNamespace

import pytest

from evalledger.engine.endpoints.transport.network import Network

OK = b"HTTP/1.1 200 OK\r\ncontent-length: 2\r\n\r\n{}"


class Listener:
    """`reply` gets a request's number on its connection, and gives bytes, or None to drop it."""

    def __init__(self, reply=lambda number: OK, requests_a_connection=None):
        self.reply = reply
        self.requests_a_connection = requests_a_connection
        self.read = []
        self.connections = []
        self.network = Network()

    async def __aenter__(self):
        self.server = await asyncio.start_server(self.serve, "127.0.0.1", 0)
        self.url = f"http://127.0.0.1:{self.server.sockets[0].getsockname()[1]}"
        return self

    async def __aexit__(self, *_):
        await self.network.close()
        self.server.close()

    async def serve(self, reader, writer):
        self.connections.append(writer)
        number = 0
        while number != self.requests_a_connection:
            try:
                head = await reader.readuntil(b"\r\n\r\n")
            except (asyncio.IncompleteReadError, ConnectionError):
                break
            if b"content-length: 2" in head.lower():
                await reader.readexactly(2)
            self.read.append(head.split(b"\r\n")[0].decode())
            number += 1
            reply = self.reply(number)
            if reply is None:
                break
            writer.write(reply)
        # As a server does that takes a moment to tidy up.
        await asyncio.sleep(0.002)
        # `close` alone waits for the loop's next turn, and after a stall the client's comes first.
        with suppress(OSError):
            writer.write_eof()
        writer.close()

    def send(self, method="POST", body="{}", url=None):
        return self.network.request(method, url or self.url, {}, body, 30)

    async def statuses(self, each, at_once=1):
        async def in_turn():
            return [(await self.send()).status for _ in range(each)]

        groups = await asyncio.gather(*(in_turn() for _ in range(at_once)))
        return [status for group in groups for status in group]


def with_listener(test, **options):
    async def run():
        async with Listener(**options) as listener:
            await test(listener)

    asyncio.run(run())


def test_an_ordinary_server_gets_one_connection_for_each_request_in_flight():
    async def test(listener):
        assert await listener.statuses(each=10, at_once=4) == [200] * 40
        assert len(listener.connections) == 4

    with_listener(test)


def test_a_server_that_says_when_it_closes_keeps_its_reuse():
    closing = OK.replace(b"OK\r\n", b"OK\r\nconnection: close\r\n")

    async def test(listener):
        assert await listener.statuses(each=9) == [200] * 9
        assert len(listener.connections) == 3

    with_listener(test, reply=lambda n: closing if n == 3 else OK, requests_a_connection=3)


@pytest.mark.parametrize("at_once", [1, 8])
def test_no_request_is_lost_to_a_server_that_closes_after_each_reply(monkeypatch, at_once):
    # This server shares the client's loop, so it cannot close while a stall uses up the trial.
    stopped_clock = SimpleNamespace(monotonic=lambda: 0)
    monkeypatch.setattr("evalledger.engine.endpoints.transport.connections.time", stopped_clock)

    async def test(listener):
        assert await listener.statuses(each=5, at_once=at_once) == [200] * 5 * at_once
        assert len(listener.read) == 5 * at_once

    with_listener(test, requests_a_connection=1)


def test_once_a_server_has_closed_an_idle_connection_none_is_reused():
    async def test(listener):
        await listener.statuses(each=3)
        listener.connections[0].close()
        await listener.connections[0].wait_closed()
        assert await listener.statuses(each=3) == [200] * 3
        assert len(listener.connections) == 4

    with_listener(test)


def test_a_close_that_the_event_loop_has_not_yet_seen_loses_nothing():
    async def test(listener):
        await listener.statuses(each=3)
        listener.connections[0].get_extra_info("socket").shutdown(socket.SHUT_RDWR)
        assert (await listener.send()).status == 200

    with_listener(test)


def test_nothing_was_sent_on_a_new_connection_that_had_already_closed():
    async def test(listener):
        with socket.create_server(("127.0.0.1", 0)) as full:
            asyncio.get_running_loop().add_reader(full, lambda: full.accept()[0].close())
            failed = await listener.send(url=f"http://127.0.0.1:{full.getsockname()[1]}")
            asyncio.get_running_loop().remove_reader(full)
        assert failed.unsent

    with_listener(test)


def test_a_request_lost_on_a_reused_connection_is_not_resent_and_is_the_last_to_be_lost():
    async def test(listener):
        await listener.send()
        lost = await listener.send()
        assert (lost.status, lost.unsent) == (None, False)
        assert await listener.statuses(each=4) == [200] * 4
        assert len(listener.read) == 6

    with_listener(test, reply=lambda number: OK if number == 1 else None)


@pytest.mark.parametrize("body", [None, "{}"])
@pytest.mark.parametrize("method", ["PUT", "GET", "DELETE", "POST", "PATCH", "OPTIONS"])
def test_a_dropped_request_is_sent_once_whatever_its_method(method, body):
    async def test(listener):
        lost = await listener.send(method, body)
        assert (lost.status, lost.unsent, len(listener.read)) == (None, False, 1)

    with_listener(test, reply=lambda number: None)


@pytest.mark.parametrize("status", [301, 302, 303, 307, 308])
def test_a_redirect_is_not_followed(status):
    moved = b"HTTP/1.1 %d Moved\r\nlocation: /other\r\ncontent-length: 0\r\n\r\n" % status

    async def test(listener):
        assert (await listener.send("PUT")).status == status
        assert listener.read == ["PUT / HTTP/1.1"]

    with_listener(test, reply=lambda number: moved)


def test_an_encoded_path_is_sent_as_it_is():
    async def test(listener):
        await listener.send(url=f"{listener.url}/a/%252e%252e%2Fb%5C%3F%23")
        assert listener.read == ["POST /a/%252e%252e%2Fb%5C%3F%23 HTTP/1.1"]

    with_listener(test)


@pytest.mark.parametrize(
    "reply",
    [
        b"HTTP/1.1 407 Proxy Authentication Required\r\ncontent-length: 0\r\n\r\n",
        b"HTTP/1.1 502 Bad Gateway\r\ncontent-length: 0\r\n\r\n",
        b"HTTP/1.1 200 Connection established\r\n\r\n",
        b"\x05\xffnot HTTP\r\n\r\n",
        None,
    ],
)
def test_nothing_was_sent_if_a_proxy_gives_no_working_tunnel(monkeypatch, reply):
    async def test(proxy):
        monkeypatch.setenv("HTTPS_PROXY", proxy.url.replace("//", "//me:hunter2@"))
        failed = await proxy.send(url=proxy.url.replace("http:", "https:"))
        assert failed.unsent and "hunter2" not in failed.error
        assert [line.split()[0] for line in proxy.read] == ["CONNECT"]

    monkeypatch.setattr("httpx.create_ssl_context", _trusting_nothing)
    with_listener(test, reply=lambda number: reply, requests_a_connection=1)


def _trusting_nothing(**_):
    """Loading the usual certificates is slow."""
    return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def test_nothing_was_sent_if_a_proxy_refuses_the_connection(monkeypatch):
    async def test(listener):
        with socket.socket() as unheard:
            unheard.bind(("127.0.0.1", 0))
            monkeypatch.setenv("HTTP_PROXY", f"127.0.0.1:{unheard.getsockname()[1]}")
            assert (await listener.send()).unsent
        assert listener.read == []

    with_listener(test)


def test_nothing_was_sent_if_a_handshake_is_never_answered(monkeypatch):
    async def test(listener):
        with socket.create_server(("127.0.0.1", 0)) as silent:
            host = f"127.0.0.1:{silent.getsockname()[1]}"
            failed = await listener.network.request("POST", f"https://{host}", {}, "{}", 0.05)
        assert failed.unsent
        assert failed.error == f"cannot connect: {host}: no connection within 0.025 s"

    monkeypatch.setattr("httpx.create_ssl_context", _trusting_nothing)
    with_listener(test)
