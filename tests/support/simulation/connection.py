"""A client's HTTP connection to a real server, with no socket, so that it runs on virtual time."""

import asyncio
import http.client
from io import BytesIO
from types import SimpleNamespace

from support.conversations import target_of


class Connection(asyncio.Transport):
    """One POST. To the server, it is the transport."""

    def __init__(self, factory, on_data):
        super().__init__()
        self.received = b""
        self.closed = asyncio.Event()
        self._on_data = on_data
        self._server = factory()
        self._server.connection_made(self)

    def post(self, url, headers, body):
        headers = headers | {"host": "meter", "content-length": len(body), "connection": "close"}
        lines = [f"POST {target_of(url)} HTTP/1.1"]
        lines += [f"{name}: {value}" for name, value in headers.items()]
        self._server.data_received("\r\n".join([*lines, "", ""]).encode() + body)

    def response(self):
        """The status, the body, and whether that ended tidily."""
        if not self.received:
            return None, b"", False
        socket = SimpleNamespace(makefile=lambda _: BytesIO(self.received))
        response = http.client.HTTPResponse(socket)
        response.begin()
        try:
            return response.status, response.read(), True
        except http.client.IncompleteRead as cut:
            return response.status, cut.partial, False

    def write(self, data):
        self.received += data
        self._on_data(self)

    def is_closing(self):
        return self.closed.is_set()

    def close(self):
        if not self.is_closing():
            self.closed.set()
            asyncio.get_running_loop().call_soon(self._server.connection_lost, None)
