"""How the meter says no: in the form of the API that was called, and so that no SDK retries."""

from typing import Literal

from aiohttp import web

from ..files.jsontext import dump
from .services import ServiceName

Reason = Literal[
    "limit",
    "case_limit",
    "budget",
    "offline",
    "key",
    "request",
    "setup",
    "route",
    "size",
    "socket",
    "upstream",
]
"""`setup` is a missing price or key, or the like, which every call to that model would meet.
`budget` is the one refusal for money after which later calls may be bought."""

_STATUSES: dict[Reason, int] = {
    "key": 401,
    "request": 400,
    "setup": 400,
    "route": 404,
    "size": 413,
    "socket": 426,  # Codex falls back to HTTP at once on this status, and on no other.
    "upstream": 502,
}
_NO_CREDIT: dict[ServiceName, int] = {"openai": 429, "anthropic": 402, "gemini": 402}
"""What each provider says to an empty account, which is what its clients know not to retry."""
_ANTHROPIC_TYPES = {
    401: "authentication_error",
    402: "billing_error",
    404: "not_found_error",
    413: "request_too_large",
    502: "api_error",
}
_OPENAI_TYPES = {429: "insufficient_quota", 502: "server_error"}
_GEMINI_STATUSES = {
    401: "UNAUTHENTICATED",
    402: "FAILED_PRECONDITION",
    404: "NOT_FOUND",
    502: "UNAVAILABLE",
}


class Refusal(Exception):
    """An error of the meter's own. Unless its reason is `upstream`, nothing was sent."""

    def __init__(self, reason: Reason, message: str) -> None:
        super().__init__(message)
        self.reason: Reason = reason
        self.message = message

    @property
    def is_for_money(self) -> bool:
        """Whether the call was sound, but may not be bought."""
        return self.reason not in _STATUSES

    @property
    def ends_buying(self) -> bool:
        return self.is_for_money and self.reason != "budget"

    def response(self, service: ServiceName) -> web.Response:
        status = _NO_CREDIT[service] if self.is_for_money else _STATUSES[self.reason]
        # Whether to try a lost call again is the program's choice.
        headers = {} if self.reason == "upstream" else {"x-should-retry": "false"}
        body = _error_body(service, status, f"evalledger meter: {self.message}")
        return web.Response(
            status=status, headers=headers, text=dump(body), content_type="application/json"
        )


def _error_body(service: ServiceName, status: int, message: str) -> object:
    match service:
        case "openai":
            kind = _OPENAI_TYPES.get(status, "invalid_request_error")
            return {"error": {"message": message, "type": kind, "param": None, "code": kind}}
        case "anthropic":
            kind = _ANTHROPIC_TYPES.get(status, "invalid_request_error")
            return {"type": "error", "error": {"type": kind, "message": message}}
        case "gemini":
            kind = _GEMINI_STATUSES.get(status, "INVALID_ARGUMENT")
            return {"error": {"code": status, "message": message, "status": kind}}
