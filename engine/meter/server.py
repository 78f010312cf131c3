"""The meter's server: on loopback, and only for the holders of its stand-in keys.

program -> server -> calls -> the paid path -> provider -> relay -> program

async with Meter(paid_path, upstreams, variables, listening_socket()) as meter:
    client = meter.new_client()
    client.booking = Booking(terms, paid_path.state.position)
    subprocess.Popen(command, env=os.environ | meter.variables_for(client))
"""

import asyncio
import errno
import logging
import secrets
import socket
from collections.abc import Mapping
from typing import Any, Self

from aiohttp import web

from ..diagnostics import log
from ..endpoints.transport.network import Network, load_http
from ..errors import InputError
from ..paying.paid_path import PaidPath
from ..providers.relayed.reading import read_request
from .booking import Booking
from .calls import Arrival, MeteredCalls
from .environment import LOOPBACK, meter_variables
from .free_calls import FreeCall
from .refusals import Refusal
from .relay import HOP_HEADERS, Relay, header_text
from .routes import Route, route_of, service_of
from .services import SERVICES
from .simulated_replies import simulated_free_reply
from .upstreams import Upstreams

_MOST_REQUEST_MEGABYTES = 64
_BACKLOG = 1024
_SECONDS_TO_SHUT_DOWN = 0.5
_TOO_LATE = "this call came after the program or case that it belongs to had ended."
_KEY_HEADERS = ("authorization", "x-api-key", "x-goog-api-key", "api-key")
_UNPASSED_HEADERS = HOP_HEADERS | {
    *_KEY_HEADERS,
    *("host", "forwarded", "x-forwarded-host", "expect", "cookie"),
    "accept-encoding",  # We must be able to read the reply.
}


class Client:
    """A program, or several that share a stand-in key."""

    def __init__(self) -> None:
        self.key = f"sk-evalledger-{secrets.token_hex(20)}"
        self.booking: Booking | None = None
        """While there is none, its calls are refused."""


def load_what_calls_need() -> None:
    """Before the first call, since a program's connections may take every file descriptor."""
    from ..providers import price_table

    load_http()
    price_table.load()


def listening_socket(port: int = 0) -> socket.socket:
    """On any free port, by default. Raises InputError."""
    try:
        return socket.create_server((LOOPBACK, port), backlog=_BACKLOG)
    except OSError as error:
        is_in_use = error.errno == errno.EADDRINUSE
        problem = "is in use" if is_in_use else f"cannot be listened on ({error.strerror})"
        raise InputError(
            f"--port: port {port} {problem}. Choose another, or leave --port out for a free one."
        ) from None


class Meter:
    def __init__(
        self,
        paid_path: PaidPath,
        upstreams: Upstreams,
        variables: Mapping[str, str],
        listener: socket.socket,
    ) -> None:
        """`variables` are those that `upstreams` were made from."""
        self._paid_path = paid_path
        self._upstreams = upstreams
        self._variables = variables
        self._listener = listener
        self._calls = MeteredCalls(paid_path, upstreams)
        self._network = Network()
        self._clients: dict[str, Client] = {}
        self.origin = f"http://{LOOPBACK}:{listener.getsockname()[1]}"
        self.wrong_keys = 0
        """How many requests came without a stand-in key."""
        self.posts_with_wrong_keys = 0
        """The others only look around, as for a list of models."""
        application = web.Application(client_max_size=_MOST_REQUEST_MEGABYTES << 20)
        application.router.add_route("*", "/{path:.*}", self._handle)
        self._runner = web.AppRunner(
            application,
            access_log=None,
            logger=_silent_logger(),
            handler_cancellation=True,
            shutdown_timeout=_SECONDS_TO_SHUT_DOWN,
        )

    async def __aenter__(self) -> Self:
        await self._runner.setup()
        await web.SockSite(self._runner, self._listener, backlog=_BACKLOG).start()
        return self

    async def __aexit__(self, _: object, error: BaseException | None, __: object) -> None:
        await self._runner.cleanup()
        await self._network.close()
        if error is None and self._calls.error:
            raise self._calls.error

    def new_client(self) -> Client:
        client = Client()
        self._clients[client.key] = client
        return client

    def remove_client(self, client: Client) -> None:
        del self._clients[client.key]

    def variables_for(self, client: Client) -> dict[str, str]:
        """To lay over the environment of the client's program."""
        key_variables = self._upstreams.key_variables
        return meter_variables(self.origin, client.key, self._variables, key_variables)

    async def _handle(self, request: web.Request) -> web.StreamResponse:
        booking: Booking | None = None
        try:
            client = self._client_of(request)
            booking = client.booking
            if booking is None:
                raise Refusal("request", _TOO_LATE)
            booking.tally.arrived += 1
            return await self._serve(request, client, booking)
        except Refusal as raised:
            refusal = raised
        except InputError as error:
            refusal = Refusal("setup", str(error))
        except ConnectionError:
            raise  # The program hung up while sending.
        except Exception as error:
            self._calls.error = self._calls.error or error
            refusal = Refusal("request", f"this is a bug in evalledger: {type(error).__name__}")
        refusal = Refusal(refusal.reason, self._paid_path.secrets.scrub(refusal.message))
        # The program is meant to go on over HTTP, and a lost call is in the ledger.
        if booking and refusal.reason not in ("socket", "upstream"):
            booking.note_refusal(refusal, is_call=request.method == "POST")
        log.info("refused", reason=refusal.reason, message=refusal.message)
        return refusal.response(service_of(request.path))

    def _client_of(self, request: web.Request) -> Client:
        for header in _KEY_HEADERS:
            key = request.headers.get(header, "").rpartition(" ")[2]
            if key in self._clients:
                return self._clients[key]
        if client := self._clients.get(request.query.get("key", "")):
            return client
        self.wrong_keys += 1
        self.posts_with_wrong_keys += request.method == "POST"
        variable = SERVICES[service_of(request.path)].key_variables[0]
        raise Refusal(
            "key",
            f"the request has no key, or not the one that the meter put in {variable}. "
            "A program that sets its own key must leave that to the environment.",
        )

    async def _serve(
        self, request: web.Request, client: Client, booking: Booking
    ) -> web.StreamResponse:
        if request.headers.get("upgrade", "").lower() == "websocket":
            raise Refusal("socket", "calls over a websocket cannot be metered. Use HTTP.")
        route = route_of(request.method, request.path)
        data = await _data_of(request)
        if client.booking is not booking:
            raise Refusal("request", _TOO_LATE)
        body = _body_of(data) if request.method == "POST" else {}
        arrival = Arrival(route, _query_of(request), _headers_of(request, client.key), data, body)
        if route.wire is None:
            return await self._relay_free(request, arrival, route)
        return await self._calls.respond(request, arrival, route.wire, booking)

    async def _relay_free(
        self, request: web.Request, arrival: Arrival, route: Route
    ) -> web.StreamResponse:
        model = self._calls.model_that_stored(route.stored_id) if route.stored_id else arrival.model
        upstream = self._upstreams.find(route.service, model)
        asked = f"{request.method} {route.tail}"
        if upstream.is_simulated:
            if text := simulated_free_reply(route, len(arrival.data)):
                return web.Response(text=text, content_type="application/json")
            raise Refusal("route", f"a simulated model does not answer {asked}.")
        if self._paid_path.offline:
            raise Refusal(
                "offline", f"it is offline, and free calls such as {asked} are not saved."
            )
        relay = Relay(None, may_stream=False, withholds_usage=False)
        call = FreeCall(self._paid_path, self._network, upstream, arrival, relay)
        sending = asyncio.create_task(call.send(request.method))
        try:
            return await relay.respond(request, sending)
        finally:
            sending.cancel()


async def _data_of(request: web.Request) -> bytes:
    too_large = f"the request is larger than the limit of {_MOST_REQUEST_MEGABYTES} MB."
    if (request.content_length or 0) > request.client_max_size:
        raise Refusal("size", too_large)
    try:
        return await request.read()
    except web.HTTPRequestEntityTooLarge:
        raise Refusal("size", too_large) from None
    except web.RequestPayloadError:
        raise Refusal("request", "the body is not encoded as its headers say.") from None


def _body_of(data: bytes) -> dict[str, Any]:
    try:
        return read_request(data)
    except ValueError as error:
        raise Refusal("request", str(error)) from None


def _query_of(request: web.Request) -> str:
    if not request.query_string:
        return ""
    return request.rel_url.without_query_params("key").raw_query_string


def _headers_of(request: web.Request, stand_in_key: str) -> dict[str, str]:
    headers: dict[str, str] = {}
    for name, value in request.headers.items():
        name = name.lower()
        if not value.isascii():
            value = header_text(value.encode(errors="surrogateescape"))
        if name not in _UNPASSED_HEADERS and stand_in_key not in value:
            headers[name] = f"{headers[name]}, {value}" if name in headers else value
    return headers


def _silent_logger() -> logging.Logger:
    """aiohttp would print a traceback on the program's terminal for each malformed request."""
    logger = logging.Logger("evalledger.meter")
    logger.addHandler(logging.NullHandler())
    return logger
