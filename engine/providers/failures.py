"""What an error means, and how long the provider wants us to wait.

    throttled   every worker on the model backs off
    server      retried, within the model's attempts
    request     this request can never succeed, so its unit is ungraded
    account     a bad key or an empty account: the run pauses
    config      every request would fail in the same way: the run pauses

The status alone does not tell these apart. A 400 can be a prompt that is too long, a misspelt
parameter or a bad key, and a 429 can be a busy minute or an empty account. So the error's words
are read too.
"""

import math
import re
from collections.abc import Iterator
from email.utils import parsedate_to_datetime
from typing import Any

from ...journal.events import Exchange, Failure, FailureKind
from ..files import jsontext
from ..files.jsontext import as_dict, as_list, as_str, dig


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns))


# These three are searched for in an error's own words, in lower case.
_BLAMES_ACCOUNT = _any_of(
    # No money.
    r"insufficient_quota",
    r"insufficient (balance|credits)",
    r"credit[ _]balance",
    r"spend_limit",
    r"usage_limit",
    r"api usage limits",
    r"billing_",
    # A bad key, which Gemini and xAI report with a 400.
    r"api[ _-]?key[ _](not valid|invalid|expired)",
    r"(incorrect|invalid)[ _](x-)?api[ _-]?key",
    r"authentication_error",
)
_BLAMES_PROMPT = _any_of(
    # Its size.
    r"context[ _](length|window|size|limit)",
    r"too long",
    r"too large",
    r"too many tokens",
    r"input token count",
    r"reduce the length",
    r"maximum prompt length",
    r"string_above_max",
    # Its content.
    r"invalid_prompt",
    r"flagged",
)
_BLAMES_SETTING = _any_of(
    r"unsupported",
    r"not supported",
    r"does not support",
    r"unknown (parameter|name|field|model)",
    r"unrecognized",
    r"invalid[ _](value|model|type|parameter|schema)",
    r"extra inputs",
    r"not a valid model",
    r"model[ _]not[ _](found|exist)",
    r"deprecated",
    r"decommissioned",
    r"max_\w*tokens",
    r"temperature",
    r"response_format",
)

# Gemini words every exhausted quota alike. Only its id says that it lasts a day and not a minute.
_DAILY_QUOTA = re.compile(r'"quotaid": ?"[^"]*perday')
# Gemini gives its delay in the body, as in "retryDelay": "48s".
_DELAY_IN_BODY = re.compile(r'"retryDelay": ?"(\d+(?:\.\d+)?)s"')
# The quotation marks keep these to whole codes, and not words inside a message.
_FILTER_CODE = re.compile(
    r'"(content_filter|content_policy_violation|ResponsibleAIPolicyViolation)"'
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
"""Where an error's body speaks for itself."""
_ECHO_KEYS = {"input", "request", "body"}
"""Where it repeats what we sent."""

_BAD_REQUEST = (400, 422)
_NO_KEY_OR_CREDIT = (401, 402, 403)
_PAYMENT_REQUIRED = 402
_FORBIDDEN = 403
_TIMEOUT = 408
_CONFLICT = 409
_TOO_LARGE = 413
_TOO_MANY_REQUESTS = 429
_GROQ_AT_CAPACITY = 498
_BAD_GATEWAY = 502
_UNBILLED_SERVER_ERRORS = (500, 501, 503, 529)
"""The provider itself says that it failed or is overloaded."""

_SEARCHED_CHARACTERS = 20_000
_READ_MESSAGE_CHARACTERS = 2000
_SHOWN_MESSAGE_CHARACTERS = 400


def is_filtered(exchange: Exchange) -> bool:
    """Whether a content filter turned the prompt away, which Azure reports as an error."""
    return exchange.status == 400 and _FILTER_CODE.search(exchange.body) is not None


def may_be_billed(status: int) -> bool:
    """A timeout, or a gateway's error, says nothing of whether the model went on working."""
    if status >= 500:
        return status not in _UNBILLED_SERVER_ERRORS
    return status == _TIMEOUT


def status_inside(body: Any) -> int:
    """The status that an error inside an HTTP 200 stands for."""
    code = dig(body, "error", "code")
    if isinstance(code, int) and 400 <= code < 600:
        return code
    return _BAD_GATEWAY


def failure_of(exchange: Exchange, status: int) -> Failure:
    body = jsontext.parse_or_none(exchange.body)
    said = _message_in(body) or exchange.body
    one_line = " ".join(said[:_READ_MESSAGE_CHARACTERS].split())
    message = f"HTTP {status}: {one_line[:_SHOWN_MESSAGE_CHARACTERS]}".rstrip(": ")
    return Failure(_classify(exchange, body, status), message)


def _message_in(body: Any) -> str | None:
    items = as_list(body)  # Some providers wrap the error in a list.
    error = dig(items[0] if items else body, "error")
    return as_str(error) or as_str(dig(error, "message")) or as_str(dig(body, "message"))


def _classify(exchange: Exchange, body: Any, status: int) -> FailureKind:
    """The first rule that fits decides."""
    said = " ".join(_own_words(body)) or exchange.body
    words = said[:_SEARCHED_CHARACTERS].lower()
    should_retry = exchange.headers.get("x-should-retry")

    # These come first, since "input length and max_tokens exceed context limit" names a setting
    # too, and one bad case must not pause the whole run.
    if status in _BAD_REQUEST and _BLAMES_PROMPT.search(words):
        return "request"
    if status == _FORBIDDEN and "flagged" in words:
        return "request"

    if status == _TOO_MANY_REQUESTS:
        if _BLAMES_ACCOUNT.search(words) or _DAILY_QUOTA.search(exchange.body.lower()):
            return "account"
        # A request that is larger than a whole minute's allowance will never fit.
        if "request too large" in words or should_retry == "false":
            return "request"
        return "throttled"
    if status == _GROQ_AT_CAPACITY:
        return "throttled"
    if status == _PAYMENT_REQUIRED and "retry-after" in exchange.headers:
        return "throttled"  # OpenRouter names a delay when the account will be usable again.

    if status in _NO_KEY_OR_CREDIT:
        return "account"
    if status < 500 and _BLAMES_ACCOUNT.search(words):
        return "account"

    # The provider's own advice overrides its status, either way.
    if should_retry == "true":
        return "server"
    if status in (_TIMEOUT, _CONFLICT) or status >= 500:
        return "request" if should_retry == "false" else "server"

    if status == _TOO_LARGE:
        return "request"
    if status in _BAD_REQUEST and not _BLAMES_SETTING.search(words):
        return "request"
    # What is left, such as a 404 or a redirect, is a wrong address, model or parameter.
    return "config"


def _own_words(value: Any, key: str = "") -> Iterator[str]:
    """What an error says, without the request that it echoes: a case may be about billing."""
    if isinstance(value, str) and key in _OWN_KEYS:
        yield value
    for item in as_list(value):
        yield from _own_words(item, key)
    for name, item in as_dict(value).items():
        if name not in _ECHO_KEYS:
            yield from _own_words(item, name)


def retry_after(exchange: Exchange, now: float) -> float | None:
    """In seconds. Azure can send 0 ms beside 1 s, so the longest wins."""
    delays = [delay for delay in _delays(exchange, now) if math.isfinite(delay)]
    if not delays:
        return None
    return max(*delays, 0)


def _delays(exchange: Exchange, now: float) -> Iterator[float]:
    for header, seconds_per_unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if header in exchange.headers:
            delay = _delay_in_header(exchange.headers[header], seconds_per_unit, now)
            if delay is not None:
                yield delay
    if in_body := _DELAY_IN_BODY.search(exchange.body):
        yield float(in_body[1])


def _delay_in_header(value: str, seconds_per_unit: float, now: float) -> float | None:
    """The value is a length of time, or else the date to wait until."""
    try:
        return float(value) * seconds_per_unit
    except ValueError:
        pass
    try:
        return parsedate_to_datetime(value).timestamp() - now
    except ValueError:
        return None
