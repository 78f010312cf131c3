"""The address and the key with which one model's relayed calls are sent."""

import re
from collections.abc import Mapping
from functools import cached_property
from urllib.parse import urlsplit

from ..endpoints.models.key_command import KeyCommand
from ..endpoints.secrets.credentials import is_wordlike
from ..endpoints.secrets.known import SENSITIVE, VARIABLE
from ..endpoints.secrets.secrets import expand, expand_headers, public_url
from ..endpoints.transport.network import require_usable_route
from ..errors import InputError, Place
from ..experiment.hosting import HOSTS
from ..experiment.settings import ModelSettings
from ..providers.hosts.host import Site
from ..providers.presets import PRESETS, Provider
from .routes import Route
from .services import SERVICES, ServiceName

_ROUTE_AT_THE_END = re.compile(r"/(chat/completions|responses|embeddings|messages)$")
_VERSION_AT_THE_END = re.compile(r"/v1(beta|alpha)?$")
_BEARER_VARIABLE = "ANTHROPIC_AUTH_TOKEN"
_SHORTEST_SECRET = 8


class Upstream:
    """One model, as reached through one of the three APIs."""

    def __init__(
        self,
        place: Place,
        name: str,
        model: ModelSettings,
        service: ServiceName,
        variables: Mapping[str, str],
        identity: str,
    ) -> None:
        """`name` is what the ledger calls it."""
        assert model.provider is not None
        self.place = place
        self.name = name
        self.model = model
        self.provider: Provider = model.provider
        self.preset = PRESETS[model.provider]
        self.identity = identity
        """What is in its requests' keys. The environment is not, so a replay needs none of it."""
        self.takes_stream_options = True
        self._service: ServiceName = service
        self._variables = variables

    @property
    def is_simulated(self) -> bool:
        return self.provider == "simulated"

    @cached_property
    def key_command(self) -> KeyCommand | None:
        """Raises InputError."""
        if self.is_simulated or not self.model.api_key_command:
            return None
        return KeyCommand(self.place, self.model.api_key_command, self._variables)

    @cached_property
    def key(self) -> str | None:
        """Raises InputError if it needs one that is not set."""
        variable = key_variable_of(self.model, self._variables)
        if variable is None or self.model.api_key_command:
            return None
        key = self._variables.get(variable, "").strip()
        if not key:
            raise InputError(
                f"{variable} is not set, so there is no key to send this call with. Set it where "
                "evalledger is started, or in .env. For a server that needs none, any text will do."
            )
        if not (key.isascii() and key.isprintable()):
            raise InputError(f"{variable} holds a line break or a non-ASCII character.")
        return key

    @cached_property
    def headers(self) -> dict[str, str]:
        """Those that replace the program's. Raises InputError."""
        return self.headers_with(self.key)

    def headers_with(self, key: str | None) -> dict[str, str]:
        written = self.model.headers
        filled = {name: self._filled(text) for name, text in written.items()}
        own = expand_headers(self.place.at("headers"), filled)
        if key is None:
            return own
        bearer = {"authorization": f"Bearer {key}"}
        if self.provider == "vertex" or self.preset.takes_as_bearer(key):
            return bearer | own
        if self.preset.key_header:
            return {self.preset.key_header: key} | own
        is_bearer = key_variable_of(self.model, self._variables) == _BEARER_VARIABLE
        if self._service == "openai" or is_bearer:
            return bearer | own
        key_header = "x-api-key" if self._service == "anthropic" else "x-goog-api-key"
        return {key_header: key} | own

    @cached_property
    def secrets(self) -> list[bytes]:
        """Those that its requests carry, and a reply may echo. Raises InputError."""
        return self.secrets_with(self.key)

    def secrets_with(self, key: str | None) -> list[bytes]:
        found = {self._variables.get(name, "").strip() for name in secret_variables(self.model)}
        found.add(key or "")
        for name, value in self.headers.items():
            if SENSITIVE.search(name):
                found.add(value.rpartition(" ")[2])  # Without a scheme such as "Bearer".
        longest_first = sorted(filter(_is_secret, found), key=len, reverse=True)
        return [secret.encode() for secret in longest_first]

    def url_of(self, route: Route, query: str) -> str:
        """Raises InputError."""
        root, own_query = self._root
        if self._service == "gemini" and self.provider not in HOSTS:
            root += route.version or "/v1beta"
        whole_query = "&".join(filter(None, (own_query, query)))
        return f"{root}{route.tail}?{whole_query}" if whole_query else f"{root}{route.tail}"

    @cached_property
    def _root(self) -> tuple[str, str]:
        """The address that a route is added to, and the query that the base URL has."""
        place = self.place.at("base_url")
        base = self.model.base_url or self.preset.base_url
        if not base and self.provider == "azure":
            base = self._variables.get("AZURE_OPENAI_ENDPOINT")
        if self.provider in HOSTS:
            base = self._address_at_host()
        if not base:
            raise self.place.error("add base_url, such as http://127.0.0.1:8080/v1.")
        url = public_url(place, self._filled(base, with_secrets=False))
        url = expand(place, self._filled(url))
        require_usable_route(url)
        parts = urlsplit(url)
        path = self._path_for_service(_ROUTE_AT_THE_END.sub("", parts.path.rstrip("/")))
        return f"{parts.scheme}://{parts.netloc}{path}", parts.query

    def _address_at_host(self) -> str:
        model = self.model
        base_url = self._filled(model.base_url or "", with_secrets=False)
        site = Site(model.name or "", base_url, model.region, model.project)
        try:
            return HOSTS[self.provider].relayed_root(site, self._service)
        except ValueError as error:
            raise self.place.error(str(error)) from None

    def _filled(self, text: str, with_secrets: bool = True) -> str:
        """`expand` does not see `.env`. It is left the variables that are not set, to name them."""

        def value_of(found: re.Match[str]) -> str:
            if not with_secrets and SENSITIVE.search(found[1]):
                return found[0]
            value = self._variables.get(found[1], "").strip()
            return value if value and value.isascii() and value.isprintable() else found[0]

        return VARIABLE.sub(value_of, text)

    def _path_for_service(self, path: str) -> str:
        if self.provider in HOSTS:
            return path
        if self.provider == "azure" and path in ("", "/openai/v1"):
            return f"/{self._service}/v1"
        if self._service == "gemini":
            return _VERSION_AT_THE_END.sub("", path)
        if self._service == "anthropic" or self.provider == "anthropic":
            return path.removesuffix("/v1") + "/v1"
        if self.provider == "gemini" and not path.endswith("/openai"):
            return path + "/openai"
        return path


def key_variable_of(model: ModelSettings, variables: Mapping[str, str]) -> str | None:
    """The variable that an entry names, or else the first of its provider's that is set."""
    assert model.provider is not None
    variable = model.api_key_env or PRESETS[model.provider].key_env
    for service in SERVICES.values():
        if variable == service.key_variables[0]:
            return next(filter(variables.get, service.key_variables), variable)
    return variable


def secret_variables(model: ModelSettings) -> set[str]:
    """Of those in its address and headers. Either its own name or its header's gives one away."""
    found = set(filter(SENSITIVE.search, VARIABLE.findall(model.base_url or "")))
    for header, text in model.headers.items():
        for variable in VARIABLE.findall(text):
            if SENSITIVE.search(header) or SENSITIVE.search(variable):
                found.add(variable)
    return found


def _is_secret(text: str) -> bool:
    """People give their own servers keys such as `completion`, which every reply holds."""
    return len(text) >= _SHORTEST_SECRET and not (text.isalnum() and is_wordlike(text))
