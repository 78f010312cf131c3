"""Every provider at once, behind a proxy's address. It answers for any host, and forwards nothing.

So a page may name real providers, and neither its files nor the product need a change.
"""

import re
import ssl
from functools import cache

import trustme

from support.providers import Behaviour, Fate, Providers
from support.providers.server import _Connection
from support.providers.vendors import ANTHROPIC, GOOGLE, OPENAI

_VERDICT = '{"reason": "It does.", "score": 1, "winner": "tie"}'
_IS_FOR_A_JUDGE = re.compile(rb'<assertion>|\\?"winner\\?"')
_OPENAI_ROUTE = re.compile(r".*(/chat/completions|/responses|/embeddings)(\?.*)?")
_RIGHT_KEYS = {
    "authorization": f"Bearer {OPENAI.key}",
    "x-api-key": ANTHROPIC.key,
    "x-goog-api-key": GOOGLE.key,
}
_AUTHORITY = trustme.CA()


class StandIn(Providers):
    def __init__(self):
        super().__init__()
        self._http.RequestHandlerClass = _ProxiedConnection
        self.reply = "The answer is 42."
        self.script = self._answer

    def hold_batches(self, held):
        self.batches.script = lambda batch: Fate(held=held)
        if not held:
            self.batches.release()

    def variables(self, folder):
        """Those that send all HTTP here, and make its certificates trusted."""
        certificate = folder / "authority.pem"
        _AUTHORITY.cert_pem.write_to_path(certificate)
        proxies = dict.fromkeys(
            ("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"), self.url
        )
        return proxies | {"SSL_CERT_FILE": str(certificate)}

    def _answer(self, request):
        return Behaviour(text=_VERDICT if _IS_FOR_A_JUDGE.search(request.raw) else self.reply)

    def _record(self, connection, raw):
        """Any key will do, or none, and OpenAI's format may be under any path."""
        request = super()._record(connection, raw)
        if route := _OPENAI_ROUTE.fullmatch(request.path):
            request.path = f"/v1{route[1]}"
        given = request.headers.keys() & _RIGHT_KEYS.keys()
        for name in given or ["authorization"]:
            request.headers[name] = _RIGHT_KEYS[name]
        return request


class _ProxiedConnection(_Connection):
    def do_CONNECT(self):
        """The tunnel ends here."""
        host = self.path.rpartition(":")[0]
        self.send_response(200)
        self.end_headers()
        self.request = _context_for(host).wrap_socket(self.request, server_side=True)
        self.setup()
        self.close_connection = False

    def finish(self):
        super().finish()
        self.request.close()


@cache
def _context_for(host):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    _AUTHORITY.issue_cert(host).configure_cert(context)
    return context
