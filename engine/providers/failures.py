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
from ..files.jsontext import as_list, as_str, dig
from . import error_words
from .statuses import (
    CONFLICT,
    FORBIDDEN,
    PAYMENT_REQUIRED,
    TIMEOUT,
    TOO_LARGE,
    TOO_MANY_REQUESTS,
    UNAUTHORIZED,
    UNAVAILABLE,
)

# Gemini words every exhausted quota alike. Only its id says that it lasts a day and not a minute.
_DAILY_QUOTA = re.compile(r'"quotaid": ?"[^"]*perday')
# Gemini gives its delay in the body, as in "retryDelay": "48s".
_DELAY_IN_BODY = re.compile(r'"retryDelay": ?"(\d+(?:\.\d+)?)s"')

_PARAMS_OF_THE_PROMPT = ("messages", "input", "prompt", "contents")
"""Where an error's `param` begins otherwise, it names something that every request has alike."""

BAD_REQUEST = (400, 422)
_NO_KEY_OR_CREDIT = (401, 402, 403)
_GROQ_AT_CAPACITY = 498
_CANCELLED = 499
_UNBILLED_SERVER_ERRORS = (500, 501, 503, 529)
"""The provider itself says that it failed or is overloaded."""

_READ_MESSAGE_CHARACTERS = 2000
_SHOWN_MESSAGE_CHARACTERS = 400


def may_be_billed(status: int) -> bool:
    """A timeout, or a gateway's error, says nothing of whether the model went on working."""
    if status >= 500:
        return status not in _UNBILLED_SERVER_ERRORS
    return status == TIMEOUT


def came_after_the_model_ran(exchange: Exchange, status: int) -> bool:
    """Whether the words show that it may be billed, though the status is usually not."""
    words = error_words.words_of(jsontext.parse_or_none(exchange.body), exchange.body)
    return _was_cancelled(words, status) or bool(error_words.OUTPUT_WAS_REJECTED.search(words))


def refuses_key(exchange: Exchange) -> bool:
    """Whether another key might do. Bedrock says so with a 403, and Gemini with a 400."""
    if exchange.status not in (*BAD_REQUEST, FORBIDDEN):
        return exchange.status == UNAUTHORIZED
    words = error_words.words_of(jsontext.parse_or_none(exchange.body), exchange.body)
    is_about_account = _classify(exchange, exchange.status) == "account"
    return is_about_account and error_words.BLAMES_KEY.search(words) is not None


def failure_of(exchange: Exchange, status: int) -> Failure:
    message = f"HTTP {status}: {message_of(exchange)}".rstrip(": ")
    return Failure(_classify(exchange, status), message)


def message_of(exchange: Exchange) -> str:
    """The provider's own, on one short line."""
    said = _message_in(jsontext.parse_or_none(exchange.body)) or exchange.body
    one_line = " ".join(said[:_READ_MESSAGE_CHARACTERS].split())
    return one_line[:_SHOWN_MESSAGE_CHARACTERS]


def _message_in(body: Any) -> str | None:
    items = as_list(body)  # Some providers wrap the error in a list.
    error = dig(items[0] if items else body, "error")
    return as_str(error) or as_str(dig(error, "message")) or as_str(dig(body, "message"))


def _classify(exchange: Exchange, status: int) -> FailureKind:
    """The first rule that fits decides."""
    body = jsontext.parse_or_none(exchange.body)
    words = error_words.words_of(body, exchange.body)
    should_retry = exchange.headers.get("x-should-retry")

    if status in BAD_REQUEST and error_words.CAP_IS_TOO_HIGH.search(words):
        return "config"
    # This comes early, since "input length and max_tokens exceed context limit" names a setting
    # too, and one bad case must not pause the whole run.
    if status in (*BAD_REQUEST, FORBIDDEN) and _blames_one_request(words):
        return "request"

    if status == TOO_MANY_REQUESTS:
        if _is_out_of_quota(exchange, words):
            return "account"
        # A request that is larger than a whole minute's allowance will never fit.
        if "request too large" in words or should_retry == "false":
            return "request"
        return "throttled"
    if status == _GROQ_AT_CAPACITY:
        return "throttled"
    if status == PAYMENT_REQUIRED and "retry-after" in exchange.headers:
        return "throttled"  # OpenRouter names a delay when the account will be usable again.

    if status < 500 and error_words.BLAMES_ACCOUNT.search(words):
        return "account"
    may_be_a_throttle = status in (*BAD_REQUEST, FORBIDDEN, UNAVAILABLE)
    blames_a_setting = _blames_a_setting(body, words)
    if may_be_a_throttle and error_words.ASKS_TO_SLOW_DOWN.search(words) and not blames_a_setting:
        return "throttled"
    if status in _NO_KEY_OR_CREDIT:
        return "account"

    # The provider's own advice overrides its status, either way.
    if should_retry == "true":
        return "server"
    if status in (TIMEOUT, CONFLICT) or status >= 500 or _was_cancelled(words, status):
        return "request" if should_retry == "false" else "server"

    if status == TOO_LARGE:
        return "request"
    if status in BAD_REQUEST and not blames_a_setting:
        return "request"
    # What is left, such as a 404 or a redirect, is a wrong address, model or parameter.
    return "config"


def _blames_one_request(words: str) -> bool:
    if error_words.PROMPT_IS_TOO_LONG.search(words):
        return True
    if error_words.OUTPUT_WAS_REJECTED.search(words):
        return True
    # An account or a key can be flagged or blocked too.
    is_about_account = error_words.BLAMES_ACCOUNT.search(words)
    return not is_about_account and error_words.PROMPT_IS_UNACCEPTABLE.search(words) is not None


def _is_out_of_quota(exchange: Exchange, words: str) -> bool:
    # Alibaba borrows OpenAI's sentence and code for a busy minute. Only its link tells them apart.
    if "error-code#token-limit" in words and "free" not in words:
        return False
    if error_words.BLAMES_ACCOUNT.search(words) or _DAILY_QUOTA.search(exchange.body.lower()):
        return True
    # OpenAI's sentence for an empty account is Gemini's for a busy minute, so it needs its link.
    return "exceeded your current quota" in words and "openai.com" in words


def _blames_a_setting(body: Any, words: str) -> bool:
    param = as_str(dig(body, "error", "param")) or ""
    # Only a name will do: some gateways write "None" there, or a whole sentence.
    is_a_name = param.islower() and " " not in param
    if is_a_name and not param.startswith(_PARAMS_OF_THE_PROMPT):
        return True
    return error_words.BLAMES_SETTING.search(words) is not None


def _was_cancelled(words: str, status: int) -> bool:
    return status == _CANCELLED and "cancel" in words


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
