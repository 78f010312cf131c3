"""What an error means, and how long the provider wants us to wait.

throttled   every worker on the model backs off
server      retried, within the model's attempts
request     this request can never succeed, so its unit is ungraded
account     a bad key or an empty account: the run pauses
config      every request would fail in the same way: the run pauses
"""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

from ...journal.events import Exchange, Failure, FailureKind
from ..files import jsontext
from ..files.jsontext import as_dict, as_list, as_str, dig

_ACCOUNT = re.compile(
    r"insufficient_quota|credit_balance|credit balance|spend_limit|usage_limit|api usage limits|billing_"
    r"|insufficient (balance|credits)|api[ _-]?key[ _](not valid|invalid|expired)"
    r"|(incorrect|invalid)[ _](x-)?api[ _-]?key|authentication_error"
)
_DAILY_QUOTA = re.compile(r'"quotaid": ?"[^"]*perday')
_THIS_REQUEST = re.compile(
    r"context[ _](length|window|size|limit)|too long|too large|too many tokens|input token count|reduce the length"
    r"|maximum prompt length|string_above_max|invalid_prompt|flagged"
)
_SETTING = re.compile(
    r"unsupported|not supported|does not support|unknown (parameter|name|field|model)|unrecognized"
    r"|invalid[ _](value|model|type|parameter|schema)|not a valid model|model[ _]not[ _](found|exist)|deprecated"
    r"|extra inputs|max_\w*tokens|temperature|response_format|decommissioned"
)
_OWN_KEYS = {
    "error",
    "code",
    "error_code",
    "type",
    "status",
    "param",
    "message",
    "msg",
    "detail",
    "reason",
    "raw",
}
_ECHO_KEYS = {"input", "request", "body"}
_FILTER = re.compile(r'"(content_filter|content_policy_violation|ResponsibleAIPolicyViolation)"')


def is_filtered(exchange: Exchange) -> bool:
    return exchange.status == 400 and _FILTER.search(exchange.body) is not None


def may_be_billed(status: int) -> bool:
    """A timeout, or a gateway's error, says nothing of whether the model went on working."""
    return status == 408 or (status > 501 and status not in (503, 529))


def failure_of(exchange: Exchange, status: int) -> Failure:
    body = jsontext.parse_or_none(exchange.body)
    error = dig(as_list(body)[0] if as_list(body) else body, "error")
    said = (
        as_str(error)
        or as_str(dig(error, "message"))
        or as_str(dig(body, "message"))
        or exchange.body
    )
    return Failure(
        _kind(exchange, body, status),
        f"HTTP {status}: {' '.join(said[:2000].split())[:400]}".rstrip(": "),
    )


def status_inside(body: Any) -> int:
    """The status that an error inside an HTTP 200 stands for."""
    code = dig(body, "error", "code")
    return code if isinstance(code, int) and 400 <= code < 600 else 502


def _kind(exchange: Exchange, body: Any, status: int) -> FailureKind:
    hint = exchange.headers.get("x-should-retry")
    text = (" ".join(_own_words(body)) or exchange.body)[:20_000].lower()
    if status in (400, 422) and _THIS_REQUEST.search(text):
        return "request"
    if status == 429 and not (_ACCOUNT.search(text) or _DAILY_QUOTA.search(exchange.body.lower())):
        return "request" if "request too large" in text or hint == "false" else "throttled"
    if status == 498 or (status == 402 and "retry-after" in exchange.headers):
        return "throttled"
    if status == 403 and "flagged" in text:
        return "request"
    if status in (401, 402, 403, 429) or (status < 500 and _ACCOUNT.search(text)):
        return "account"
    if hint == "true" or status in (408, 409) or status >= 500:
        return "request" if hint == "false" else "server"
    return (
        "request"
        if status == 413 or (status in (400, 422) and not _SETTING.search(text))
        else "config"
    )


def _own_words(value: Any, key: str = "") -> Iterator[str]:
    """What an error says, without any of the request that it echoes: a case may be about billing."""
    if isinstance(value, str) and key in _OWN_KEYS:
        yield value
    for name, item in (*((key, item) for item in as_list(value)), *as_dict(value).items()):
        if name not in _ECHO_KEYS:
            yield from _own_words(item, name)


def retry_after(exchange: Exchange, now: float) -> float | None:
    """In seconds. Azure can send 0 ms beside 1 s, so the longest wins."""
    delays: list[float] = []
    for header, scale in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if (value := exchange.headers.get(header)) is not None:
            try:
                delays.append(float(value) * scale)
            except ValueError:
                with suppress(ValueError):
                    delays.append(parsedate_to_datetime(value).timestamp() - now)
    if in_body := re.search(r'"retryDelay": ?"(\d+(?:\.\d+)?)s"', exchange.body):
        delays.append(float(in_body[1]))
    return max((max(delay, 0) for delay in delays if math.isfinite(delay)), default=None)
