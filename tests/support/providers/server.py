"""The server. It bills on receipt, so a client that dies still pays."""

import json
import sys
import threading
from collections import Counter
from dataclasses import asdict
from decimal import Decimal
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, unquote, urlsplit

from . import routes
from .batch_routes import BatchRoutes
from .batches import Batches
from .billing import Tokens, cost
from .exchange import Behaviour, Rejected, Request
from .listener import Listener
from .model import answer
from .sending import Sender
from .vendors import ANTHROPIC, GOOGLE, OPENAI

MALFORMED = (ValueError, LookupError, TypeError, AttributeError)


class Providers:
    """`script` is asked about each well-formed paid request, one at a time. It must not block."""

    def __init__(self, port=0, keep_requests=True):
        self.script = lambda request: Behaviour()
        self.requests = []
        self.tokens = Tokens()
        self.calls = 0  # Those billed.
        self.bought = Counter()  # How often each body was billed, if requests are kept.
        self._keep_requests = keep_requests
        self._received = 0
        self._bill = Decimal(0)
        self._lock = threading.RLock()
        self._closed = threading.Event()
        self._http = _Listener(port, _Connection)
        self._http.serve = self._serve
        self.port = self._http.server_port
        self.url = f"http://127.0.0.1:{self.port}"
        self.batches = Batches(self._lock, self._run_item)
        self._batch_routes = BatchRoutes(self.batches, self._lock, self.url)
        self._http.start()

    def bill(self) -> Decimal:
        with self._lock:
            return self._bill

    def environment(self):
        return {
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "OPENAI_API_KEY": OPENAI.key,
            "ANTHROPIC_BASE_URL": self.url,
            "ANTHROPIC_API_KEY": ANTHROPIC.key,
            "GOOGLE_GEMINI_BASE_URL": self.url,
            "GEMINI_API_KEY": GOOGLE.key,
        }

    def close(self):
        self._closed.set()
        self._http.stop()

    def _serve(self, connection):
        length = int(connection.headers.get("content-length", 0))
        raw = connection.rfile.read(length)
        if len(raw) < length or self._closed.is_set():
            raise ConnectionError
        if (connection.command, connection.path) == ("GET", "/bill"):
            Sender(connection, self._closed).json(200, self._statement())
            return

        with self._lock:
            request = self._record(connection, raw)
            send = self._decide(request, Sender(connection, self._closed))
        send()

    def _statement(self):
        with self._lock:
            return {"usd": f"{self._bill:f}", "calls": self.calls, "tokens": asdict(self.tokens)}

    def _record(self, connection, raw):
        self._received += 1
        url = urlsplit(connection.path)
        headers = {}
        for name in connection.headers:
            # Joined, so that a key sent twice is not mistaken for the right one.
            headers[name.lower()] = ", ".join(connection.headers.get_all(name))
        query = dict(parse_qsl(url.query))
        request = Request(
            self._received, connection.command, unquote(url.path), query, headers, raw
        )
        if self._keep_requests:
            self.requests.append(request)
        return request

    def _decide(self, request, sender):
        """Bills the request if it is owed, and returns the function that sends its reply."""
        vendor = routes.vendor_of(request)
        if vendor.request_id:
            sender.headers[vendor.request_id] = f"req_{request.number}"
        format = routes.paid_format(request)
        try:
            routes.check_headers(request, vendor)
            if not format:
                if send := self._batch_routes.decide(request, vendor, sender):
                    return send
                body = routes.free_reply(request, vendor)
                return lambda: sender.json(200, body)
            question = format.read(request)
        except Rejected as error:
            return _refusal(sender, vendor, error.status, error.message)
        except MALFORMED as error:
            return _refusal(sender, vendor, 400, f"The body is malformed: {error!r}")

        request.model = question.model
        behaviour = sender.behaviour = self.script(request)
        if behaviour.status != 200:
            return _refusal(sender, vendor, behaviour.status, behaviour.message)
        reply = answer(request, question, behaviour)
        self._charge(request, reply.tokens)
        if not question.streamed or behaviour.body is not None:
            return lambda: sender.json(200, format.whole(reply))
        return lambda: sender.stream(vendor, format, reply)

    def _run_item(self, request):
        """The status and the body that an item of a batch gets."""
        self._received += 1
        request.number = self._received
        vendor = request.batch.vendor
        format = routes.paid_format(request)
        try:
            question = format.read(request)
        except Rejected as error:
            return error.status, vendor.error(error.status, error.message)
        except MALFORMED as error:
            return 400, vendor.error(400, f"The body is malformed: {error!r}")
        if question.streamed:
            return 400, vendor.error(400, "Streaming is not supported in a batch.")

        request.model = question.model
        is_ours = request.batch.number > 0
        behaviour = self.script(request) if is_ours else Behaviour()
        given = json.loads(behaviour.body) if behaviour.body else None
        if behaviour.status != 200:
            return behaviour.status, given or vendor.error(behaviour.status, behaviour.message)
        reply = answer(request, question, behaviour)
        if is_ours:
            self._charge(request, reply.tokens)
        return 200, given or format.whole(reply)

    def _charge(self, request, tokens):
        request.tokens = tokens
        request.cost = cost(request.model, tokens, batched=request.batch is not None)
        if self._keep_requests:
            self.bought[json.dumps(request.body, sort_keys=True)] += 1
        self.calls += 1
        self.tokens += tokens
        self._bill += request.cost


def _refusal(sender, vendor, status, message):
    return lambda: sender.json(status, vendor.error(status, message))


class _Listener(Listener):
    def handle_error(self, request, client_address):
        # Clients are killed on purpose, but a fault in a script should be seen.
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class _Connection(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        self.server.serve(self)

    do_GET = do_PUT = do_PATCH = do_DELETE = do_POST

    def log_message(self, *_):
        pass
