"""What is written and how replies are framed, with servers and proxies on loopback."""

import asyncio
import gzip
import socket
import ssl
import struct
from base64 import b64encode
from contextlib import asynccontextmanager, suppress

import h11
import pytest
import trustme

from evalledger.engine.endpoints.transport.network import Network

HEAD = b"HTTP/1.1 200 OK\r\n"
OK = HEAD + b"content-length: 5\r\n\r\nhello"
CHUNKED = HEAD + b"transfer-encoding: chunked\r\n\r\n2\r\nhe\r\n3;x=y\r\nllo\r\n"
ZIPPED = gzip.compress(b"hello")


class Peer:
    """It reads requests with h11, which is strict, and writes the same pieces after each."""

    def __init__(self, *pieces, closes=False):
        self.pieces = pieces
        self.closes = closes
        self.requests = []
        self.bodies = []
        self.connections = 0
        self.hung_up = asyncio.Event()

    async def serve(self, reader, writer):
        self.connections += 1
        with suppress(OSError):
            while await self.read_request(reader):
                await self.answer(reader, writer)
                if self.closes:
                    break
        self.hung_up.set()
        writer.close()

    async def read_request(self, reader):
        parser = h11.Connection(h11.SERVER)
        body = b""
        while not isinstance(event := parser.next_event(), h11.EndOfMessage):
            if event is h11.NEED_DATA:
                parser.receive_data(await reader.read(1 << 20))
            elif isinstance(event, h11.Request):
                self.requests.append(event)
            elif isinstance(event, h11.Data):
                body += event.data
            else:
                return False
        self.bodies.append(body)
        return True

    async def answer(self, reader, writer):
        for piece in self.pieces:
            writer.write(piece)
            await asyncio.sleep(0)
            await asyncio.sleep(0)


class TunnellingProxy(Peer):
    def __init__(self):
        super().__init__(closes=True)

    async def answer(self, reader, writer):
        port = int(self.requests[-1].target.rpartition(b":")[2])
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", port)
        writer.write(b"HTTP/1.1 200 Connection established\r\n\r\n")
        await asyncio.gather(copy(reader, far_writer), copy(far_reader, writer))


class HastyPeer(Peer):
    """It answers as soon as it has the headers, and reads no more."""

    async def serve(self, reader, writer):
        self.connections += 1
        await reader.readuntil(b"\r\n\r\n")
        await self.answer(reader, writer)
        await self.hung_up.wait()
        writer.transport.abort()


class ResettingPeer(Peer):
    async def answer(self, reader, writer):
        await super().answer(reader, writer)
        at_once = struct.pack("ii", 1, 0)
        writer.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, at_once)
        writer.transport.abort()


async def copy(reader, writer):
    with suppress(OSError):
        while data := await reader.read(1 << 16):
            writer.write(data)
    writer.close()


@asynccontextmanager
async def listening(peer, tls=None):
    server = await asyncio.start_server(peer.serve, "127.0.0.1", 0, ssl=tls)
    try:
        yield server.sockets[0].getsockname()[1]
    finally:
        server.close()


async def exchanges(url, times=1, method="POST", headers=None, body="{}"):
    network = Network()
    try:
        return [await network.request(method, url, headers or {}, body, 30) for _ in range(times)]
    finally:
        await network.close()


def ask(peer, url="http://127.0.0.1:{}/", tls=None, **request):
    async def run():
        async with listening(peer, tls) as port:
            return await exchanges(url.format(port), **request)

    return asyncio.run(run())


@pytest.fixture
def tls(tmp_path, monkeypatch):
    """A server's context, for `localhost` alone, from an authority that the client trusts."""
    authority = trustme.CA()
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("localhost").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    return context


@pytest.mark.parametrize("bytewise", [False, True])
@pytest.mark.parametrize(
    "reply",
    [
        OK,
        OK.replace(b"\r\n", b"\n"),
        CHUNKED + b"0\r\n\r\n",
        CHUNKED + b"0\r\ncontent-encoding: gzip\r\n\r\n",
        b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Hints\r\ncontent-encoding: gzip\r\n\r\n" + OK,
        HEAD + b"Content-Encoding: gzip \r\nContent-Length: %d\r\n\r\n%b" % (len(ZIPPED), ZIPPED),
    ],
    ids=["length", "line feeds", "chunks", "trailer", "interim replies", "compressed"],
)
def test_a_reply_is_read_whole_and_its_connection_used_again(reply, bytewise):
    peer = Peer(*[bytes([byte]) for byte in reply]) if bytewise else Peer(reply)
    assert [(each.status, each.body) for each in ask(peer, times=2)] == [(200, "hello")] * 2
    assert peer.connections == 1


@pytest.mark.parametrize("version", [b"1.0", b"1.1"])
def test_a_reply_with_no_length_ends_with_its_connection(version):
    peer = Peer(b"HTTP/%b 200 OK\r\n\r\nhel" % version, b"lo", closes=True)
    assert [each.body for each in ask(peer, times=2)] == ["hello"] * 2


def test_a_reset_cuts_an_answer_with_no_length_but_leaves_a_refusal_standing():
    (lost,) = ask(ResettingPeer(HEAD + b"\r\nhel", closes=True))
    assert (lost.error, lost.unsent) == ("the connection was lost partway through the reply", False)
    (refused,) = ask(ResettingPeer(b"HTTP/1.1 413 Too Large\r\n\r\nno", closes=True))
    assert (refused.status, refused.body) == (413, "no")


@pytest.mark.parametrize(
    ("method", "reply"),
    [("HEAD", OK.removesuffix(b"hello")), ("DELETE", b"HTTP/1.1 204 No Content\r\n\r\n")],
)
def test_a_reply_that_can_have_no_body_is_not_waited_for(method, reply):
    replies = ask(Peer(reply), method=method, body=None, times=2)
    assert [(each.error, each.body) for each in replies] == [("", "")] * 2


@pytest.mark.parametrize("whole", [OK, CHUNKED + b"0\r\n\r\n"], ids=["length", "chunks"])
def test_a_reply_that_is_cut_at_any_byte_is_lost_and_may_have_been_billed(whole):
    for length in range(len(whole)):
        (lost,) = ask(Peer(whole[:length], closes=True))
        assert (lost.status, lost.unsent) == (None, False), length


@pytest.mark.parametrize(
    "reply",
    [
        b"SSH-2.0\r\n\r\n",
        HEAD + b"content-length: five\r\n\r\nhello",
        HEAD + b"x: " + b"y" * (2 << 20),
        b"HTTP/1.1 101 Switching Protocols\r\nconnection: upgrade\r\nupgrade: other\r\n\r\n",
        CHUNKED + b"zz\r\n0\r\n\r\n",
    ],
    ids=["another protocol", "bad length", "endless header", "upgrade", "bad chunk"],
)
def test_what_is_not_a_reply_is_refused_at_once(reply):
    (lost,) = ask(Peer(reply))
    assert (lost.error, lost.unsent) == ("the reply is not valid HTTP", False)


@pytest.mark.parametrize("extra", [OK.replace(b"hello", b"wrong"), HEAD, b"\0junk"])
def test_bytes_after_a_reply_are_never_taken_for_the_next(extra):
    for peer in (Peer(OK + extra), Peer(OK, extra)):
        assert [each.body for each in ask(peer, times=2)] == ["hello"] * 2
        assert peer.connections == 2


def test_a_request_that_is_given_up_closes_its_connection():
    async def run():
        peer = Peer(OK[:-1])
        network = Network()
        async with listening(peer) as port:
            lost = await network.request("POST", f"http://127.0.0.1:{port}", {}, "{}", 0.2)
            await peer.hung_up.wait()
        await network.close()
        return lost

    assert asyncio.run(run()).status is None


def test_an_idle_connection_is_closed_though_no_request_follows(monkeypatch):
    async def run():
        peer = Peer(OK)
        network = Network()
        async with listening(peer) as port, asyncio.timeout(30):
            await network.request("POST", f"http://127.0.0.1:{port}", {}, "{}", 30)
            await peer.hung_up.wait()
        await network.close()

    monkeypatch.setattr(
        "evalledger.engine.endpoints.transport.connections._KEEP_ALIVE_SECONDS", 0.01
    )
    asyncio.run(run())


def test_a_large_body_arrives_whole_whatever_its_headers_say_of_its_length():
    peer = Peer(OK)
    body = bytes(range(256)) * 20_000
    ask(peer, body=body, headers={"Content-Length": "1", "Transfer-Encoding": "chunked"})
    assert peer.bodies == [body]


@pytest.mark.parametrize(("method", "length"), [("GET", None), ("POST", b"0")])
def test_a_request_with_no_body_states_a_length_only_if_one_is_expected(method, length):
    peer = Peer(OK)
    ask(peer, method=method, body=None)
    assert dict(peer.requests[0].headers).get(b"content-length") == length


@pytest.mark.parametrize(
    ("url", "headers"),
    [
        ("http://127.0.0.1:{}", {"x-key": "hunter2\r\nx-other: 1"}),
        ("http://127.0.0.1:{}", {"x key": "hunter2"}),
        ("http://me:hunter2@127.0.0.1:{}", {"Authorization": "Bearer hunter2"}),
        ("ftp://127.0.0.1:{}", {}),
    ],
)
def test_a_request_that_cannot_be_written_is_unsent_and_shows_no_secret(url, headers):
    peer = Peer(OK)
    (failed,) = ask(peer, url, headers=headers)
    assert failed.unsent and failed.error.startswith("the request cannot be made")
    assert "hunter2" not in failed.error
    assert peer.connections == 0


def test_a_port_past_the_highest_does_not_wrap_round():
    async def run():
        async with listening(Peer(OK)) as port:
            return await exchanges(f"http://127.0.0.1:{port + 65536}")

    assert asyncio.run(run())[0].unsent


def test_credentials_in_a_url_go_in_a_header():
    peer = Peer(OK)
    ask(peer, "http://me:a%40b@127.0.0.1:{}/path?q=1#part")
    (request,) = peer.requests
    assert request.target == b"/path?q=1"
    assert dict(request.headers)[b"authorization"] == b"Basic " + b64encode(b"me:a@b")


def test_connections_share_one_lookup_and_a_failed_one_is_tried_again(monkeypatch):
    lookups = []
    real = socket.getaddrinfo

    def look_up(host, port, family=0, type=0, proto=0, flags=0):
        if host != "localhost" or flags & socket.AI_NUMERICHOST:
            return real(host, port, family, type, proto, flags)
        lookups.append(host)
        if len(lookups) == 1:
            raise socket.gaierror(socket.EAI_AGAIN, "Try again")
        return real("127.0.0.1", port, family, type, proto)

    async def run():
        network = Network()
        async with listening(Peer(OK)) as port:
            request = "POST", f"http://localhost:{port}", {}, "{}", 30
            assert (await network.request(*request)).unsent
            replies = await asyncio.gather(*[network.request(*request) for _ in range(8)])
        await network.close()
        assert [each.status for each in replies] == [200] * 8

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    asyncio.run(run())
    assert len(lookups) == 2


def test_a_certificate_must_name_the_host(tls):
    peer = Peer(OK)
    (refused,) = ask(peer, "https://127.0.0.1:{}", tls)
    assert refused.unsent and "certificate" in refused.error
    assert [each.body for each in ask(peer, "https://localhost:{}", tls, times=3)] == ["hello"] * 3
    assert (peer.connections, len(peer.requests)) == (1, 3)


@pytest.mark.parametrize("route", ["plain", "secure", "tunnel"])
@pytest.mark.parametrize(("status", "size"), [(413, 100_000), (200, 24 << 20)])
def test_no_request_follows_an_upload_that_was_answered_early(
    tls, monkeypatch, route, status, size
):
    peer = HastyPeer(OK.replace(b"200", b"%d" % status))
    scheme, peers_tls = ("http", None) if route == "plain" else ("https", tls)

    async def run():
        network = Network()
        async with listening(peer, peers_tls) as port, listening(TunnellingProxy()) as proxy_port:
            if route == "tunnel":
                monkeypatch.setenv("HTTPS_PROXY", f"http://127.0.0.1:{proxy_port}")
            url = f"{scheme}://localhost:{port}"
            replies = [await network.request("POST", url, {}, b"x" * n, 10) for n in (size, 2)]
            await network.close()
            peer.hung_up.set()
        return [each.status for each in replies]

    assert (asyncio.run(run()), peer.connections) == ([status] * 2, 2)


def test_nothing_is_sent_to_a_server_that_speaks_as_its_handshake_ends(tls, caplog):
    class EagerPeer:
        async def serve(self, reader, writer):
            incoming, outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
            secure = tls.wrap_bio(incoming, outgoing, server_side=True)
            while not secure.version():
                writer.write(outgoing.read())
                incoming.write(await reader.read(1 << 16))
                with suppress(ssl.SSLWantReadError):
                    secure.do_handshake()
            secure.write(OK)
            writer.write(outgoing.read())
            writer.close()

    tls.maximum_version = ssl.TLSVersion.TLSv1_2  # There the server has the last word.
    (exchange,) = ask(EagerPeer(), "https://localhost:{}")
    assert exchange.unsent and "closed the connection at once" in exchange.error
    assert not caplog.records


def test_a_secure_server_that_closes_ends_a_reply_or_cuts_it(tls):
    url = "https://localhost:{}"
    whole = ask(Peer(HEAD + b"\r\nhello", closes=True), url, tls, times=2)
    assert [each.body for each in whole] == ["hello"] * 2
    (lost,) = ask(Peer(OK[:-1], closes=True), url, tls)
    assert (lost.error, lost.unsent) == ("the connection was lost partway through the reply", False)


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_tunnel_checks_the_servers_name_and_only_the_proxy_gets_its_password(
    tls, monkeypatch, scheme
):
    peer = Peer(OK)
    proxy = TunnellingProxy()

    async def run():
        proxys_tls = tls if scheme == "https" else None
        async with listening(peer, tls) as port, listening(proxy, proxys_tls) as proxy_port:
            monkeypatch.setenv("HTTPS_PROXY", f"{scheme}://me:pass@localhost:{proxy_port}")
            replies = await exchanges(f"https://localhost:{port}/path", times=2)
            assert [each.body for each in replies] == ["hello"] * 2
            (refused,) = await exchanges(f"https://127.0.0.1:{port}/path")
            assert refused.unsent

    asyncio.run(run())
    assert [each.method for each in proxy.requests] == [b"CONNECT"] * 2
    assert dict(proxy.requests[0].headers)[b"proxy-authorization"] == b"Basic bWU6cGFzcw=="
    assert dict(proxy.requests[0].headers)[b"user-agent"] == b"evalledger"
    assert [each.target for each in peer.requests] == [b"/path"] * 2
    assert b"proxy-authorization" not in dict(peer.requests[0].headers)


def test_a_proxy_is_given_the_whole_url_of_a_plain_request_and_its_password(monkeypatch):
    proxy = Peer(OK)

    async def run():
        async with listening(proxy) as port:
            monkeypatch.setenv("HTTP_PROXY", f"http://me:pass@127.0.0.1:{port}")
            await exchanges(f"http://localhost:{port}/path?q=1")
        return port

    port = asyncio.run(run())
    (request,) = proxy.requests
    assert request.target == b"http://localhost:%d/path?q=1" % port
    assert dict(request.headers)[b"proxy-authorization"] == b"Basic bWU6cGFzcw=="
