"""Secrets are removed from everything that is recorded or shown.

They come from the environment, which users' code may add to, or are typed into the experiment
file. What is sent is never changed, so neither is a call's key.

A URL or a header may name a variable as `${NAME}`. One whose name suggests a secret is filled in
only when the request is sent, so it is never in a call's key and a new API key buys nothing again.
Any other variable is filled in at once, since it says where the call goes.
"""

import re
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from msgspec.structs import replace

from ....journal.events import AttemptCompleted, CheckText, Exchange, UnitWritten
from ....journal.value import digest
from ...diagnostics import log
from ...errors import Place
from ...files.jsontext import as_dict, dump, map_text, storable_text
from ..variables import how_to_set, is_another_experiments, with_source
from . import credentials, redaction
from .known import SENSITIVE, VARIABLE, Found, KnownSecrets, value_of
from .redaction import REDACTED, Secret
from .typed import typed_in

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_HEADER_VALUE = re.compile(r"[ -~]*")


class Secrets:
    def __init__(self, settings: Any = None) -> None:
        """`settings` are protected at once: a model that is never called has a key all the same."""
        self._known = KnownSecrets(settings)
        self._masks: dict[str, str] = {}
        """For each member of a request that gives a credential, however short, its replacement."""
        self._reported: set[str] = set()
        self.protect_named_in(settings)

    def key(self, place: Place, variable: str) -> str:
        """An API key, which is protected from here on."""
        value = _required(place, variable)
        self._known.add(value, variable)
        return value

    def protect(self, key: str, variable: str) -> None:
        self._known.add(key, variable)

    def protect_variables(self, variables: Mapping[str, str]) -> None:
        """Those that a program may be given, though they are not in our own environment."""
        for name, value in variables.items():
            self._known.add_variable(name, value.strip())

    def scrub(self, text: str) -> str:
        for member, masked in self._masks.items():
            text = text.replace(member, masked)
        return storable_text(redaction.from_text(text, self._known.all))

    def scrub_error(self, text: str) -> str:
        """Also removes what is shaped like a key, since code can get one from anywhere."""
        self._known.add_environment()
        return credentials.without_keys(self.scrub(text))

    def scrub_value(self, value: Any) -> Any:
        """For what users' code returns, so it first looks for keys that the code has set."""
        self._known.add_environment()
        value = map_text(value, storable_text)
        scrubbed = redaction.from_data(value, self._known.all)
        if scrubbed != value:
            self._name_env_files_secrets_in(repr(value))
        return scrubbed

    def _name_env_files_secrets_in(self, text: str) -> None:
        """A line that is meant for another program can change an answer, and is hard to suspect."""
        for name in {found.variable or "" for found in self.found_in(text)} - self._reported:
            self._reported.add(name)
            if (source := with_source(name)) != name:
                log.warning(
                    f"the value of {source} was removed from a result as a secret; "
                    "if it is none, rename the variable or take it out of that file"
                )

    def scrub_unit(self, written: UnitWritten) -> UnitWritten:
        """A column's answer and a check's reason are made of a case, which may hold a secret."""
        checks = [[each.check, each.reason] for each in written.checks]
        texts = [written.value, written.detail, written.reasons, checks]
        if not any(texts) or not self.found_in(dump(texts)):
            return written
        value, detail, reasons, checks = self.scrub_value(texts)
        scrubbed = tuple(CheckText(*each) for each in checks)
        return replace(written, value=value, detail=detail, reasons=tuple(reasons), checks=scrubbed)

    def scrub_exchange(
        self, exchange: Exchange, read: Callable[[Exchange], AttemptCompleted] | None = None
    ) -> Exchange:
        """`read` is how the exchange will be priced, so that its cost and ending can be kept."""
        secrets = self._known.all
        scrubbed = Exchange(
            status=exchange.status,
            headers={name: _from_id(value, secrets) for name, value in exchange.headers.items()},
            body=storable_text(exchange.body),
            error=self.scrub_error(exchange.error) if exchange.error else "",
            unsent=exchange.unsent,
        )
        suspects = redaction.suspects(scrubbed.body, secrets)
        if not suspects:
            return scrubbed

        def meaning(body: str) -> object:
            return _cost_and_ending(read(replace(scrubbed, body=body))) if read else None

        body = storable_text(redaction.from_body(scrubbed.body, suspects, meaning))
        if body != scrubbed.body:
            self._name_env_files_secrets_in(scrubbed.body)
        return replace(scrubbed, body=body, redacted=body != scrubbed.body)

    def conceal(self, job_id: str) -> str:
        """An id to journal. A run that has the same secrets can `reveal` it."""
        for secret in redaction.uncommon(self._known.all):
            job_id = job_id.replace(secret.value, _marker_of(secret))
        return job_id

    def reveal(self, job_id: str) -> str:
        for secret in redaction.uncommon(self._known.all):
            job_id = job_id.replace(_marker_of(secret), secret.value)
        return job_id

    def found_in(self, text: str) -> list[Found]:
        suspects = redaction.suspects(text, self._known.all)
        return [self._known.origins[each.value] for each in suspects if each.pattern.search(text)]

    def protect_named_in(self, settings: Any) -> None:
        """Protect the secrets that plain data holds, or names in its URLs, headers and models."""
        self._known.add_variables_in(settings)
        self._known.add_environment()
        for typed in typed_in(settings):
            self._known.add(typed.credential)
            if setting := typed.setting:
                member = dump({setting.name: setting.value})[1:-1]
                self._masks[member] = dump({setting.name: REDACTED})[1:-1]


def _from_id(value: str, secrets: list[Secret]) -> str:
    """A usage export is matched by ids, so one keeps a common secret that is only a part of it."""
    found = redaction.suspects(value, secrets)
    if not found:
        return storable_text(value)
    unwanted = [secret for secret in found if not secret.common or secret.value == value]
    return storable_text(redaction.from_text(value, unwanted))


def _marker_of(secret: Secret) -> str:
    return f"[redacted {digest(secret.value, length=8)}]"


def _cost_and_ending(completion: AttemptCompleted) -> list[object]:
    return [
        completion.outcome,
        completion.cost,
        completion.table_cost,
        completion.usage,
        completion.credits,
        completion.reply.ending if completion.reply else None,
        completion.failure.kind if completion.failure else None,
    ]


def expand(place: Place, text: str) -> str:
    """Fill in every `${NAME}`, just before sending."""
    return VARIABLE.sub(lambda found: _required(place, found[1]), text)


def expand_headers(place: Place, headers: Mapping[str, str]) -> dict[str, str]:
    expanded: dict[str, str] = {}
    for name, text in headers.items():
        value = expand(place.at(name), text).strip()
        if not (_HEADER_NAME.fullmatch(name) and _HEADER_VALUE.fullmatch(value)):
            raise place.at(name).error("a header must be plain ASCII on one line.")
        expanded[name.lower()] = value
    return expanded


def public_url(place: Place, url: str) -> str:
    """The URL with the variables that are not secrets filled in."""
    url = _expand_public(place, url.strip())
    try:
        parts = urlsplit(url)
        if "{" not in parts.netloc:
            _ = parts.port  # Reading it raises ValueError if it is not a port.
    except ValueError:
        raise place.error("this is not a valid URL.") from None
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise place.error("give a URL that starts with http:// or https://.")
    secret_in_query = any(
        SENSITIVE.search(name) and "{" not in value for name, value in parse_qsl(parts.query)
    )
    if secret_in_query or "@" in parts.netloc:
        raise place.error("the URL holds a secret. Send it in headers, or write ${API_KEY}.")
    return url


def public_headers(place: Place, headers: Mapping[str, str]) -> dict[str, str]:
    """The headers that can change a reply. A new key does not make a new call."""
    return {
        name.lower(): _expand_public(place.at(name), text)
        for name, text in headers.items()
        if not SENSITIVE.search(name)
    }


def without_secrets(settings: Any) -> Any:
    """Settings as plain data, less any secret that was typed straight into a header.

    `api_key_command` goes too: what it will print is not known yet, and may be in its arguments.
    """
    if not as_dict(settings):
        return settings
    kept = {key: without_secrets(value) for key, value in as_dict(settings).items()}
    if "provider" in kept:
        kept.pop("api_key_command", None)
    headers = as_dict(kept.get("headers"))
    for name, value in headers.items():
        if SENSITIVE.search(name) and not VARIABLE.search(str(value)):
            headers[name] = REDACTED
    return kept


def _expand_public(place: Place, text: str) -> str:
    def unless_secret(found: re.Match[str]) -> str:
        if SENSITIVE.search(found[1]):
            return found[0]
        return _required(place, found[1])

    return VARIABLE.sub(unless_secret, text)


def _required(place: Place, variable: str) -> str:
    value = value_of(variable)
    if not value or is_another_experiments(variable):
        raise place.error(f"the environment variable {variable} is not set. {how_to_set(variable)}")
    if not (value.isascii() and value.isprintable()):
        source = with_source(variable)
        raise place.error(f"{source} holds a line break or a non-ASCII character. Set it again.")
    return value
