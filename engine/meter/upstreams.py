"""Where each call goes, and with which key.

A request's model chooses an entry of the file's `models`, by its `name`. Any other model goes where
the environment said when the meter started. So nothing in a request chooses a host.
"""

from collections.abc import Mapping
from urllib.parse import urlsplit

from msgspec.structs import replace

from ...journal.design import FrozenEndpoint
from ...journal.value import digest
from ..endpoints.secrets.known import SENSITIVE
from ..endpoints.secrets.secrets import Secrets, public_url
from ..errors import Place
from ..experiment.hosting import HOSTS, located
from ..experiment.rehearsal import simulated_model
from ..experiment.requests import wire_of
from ..experiment.settings import ModelSettings
from ..providers.presets import PRESETS, Provider
from .services import SERVICES, ServiceName
from .upstream import Upstream, key_variable_of, secret_variables

_MUST_AGREE = (
    *("base_url", "region", "project", "api_key_env", "api_key_command"),
    *("headers", "price", "max_usd", "version", "simulate"),
)
_AZURE_HOSTS = (".openai.azure.com", ".services.ai.azure.com", ".cognitiveservices.azure.com")


class Upstreams:
    def __init__(
        self,
        place: Place,
        models: Mapping[str, ModelSettings],
        variables: Mapping[str, str],
        secrets: Secrets,
        simulate: bool = False,
    ) -> None:
        """`place` is that of `models`. `variables` are the environment's, and those of `.env`.

        With `simulate`, every model is simulated. Raises InputError.
        """
        self._place = place
        self._variables = variables
        self._simulate = simulate
        self._entries = _entries_by_name(place, models)
        self._of_services: dict[ServiceName, ModelSettings] = {
            name: _from_environment(name, variables) for name in SERVICES
        }
        self._found: dict[tuple[ServiceName, str | None], Upstream] = {}
        self.key_variables = _key_variables(models, variables)
        """All those that are known to hold a real key."""
        for variable in self.key_variables:
            secrets.protect(variables.get(variable, "").strip(), variable)

    def find(self, service: ServiceName, model: str | None) -> Upstream:
        """A free route may name no model."""
        if (service, model) not in self._found:
            self._found[service, model] = self._build(service, model)
        return self._found[service, model]

    def _build(self, service: ServiceName, model: str | None) -> Upstream:
        found = self._of_services[service]
        if model is None and not self._variables.get(key_variable_of(found, self._variables) or ""):
            model = self._first_model_of(service)
        name = model or service
        place = Place()
        written = ModelSettings(provider=service, name=model)
        settings = replace(found, name=model)
        if entry := self._entries.get((model or "").removeprefix("models/")):
            name, written = entry
            place = self._place.at(name)
            settings = self._with_address(replace(written, name=model))
            settings = located(place, settings, self._variables)
        if self._simulate:
            written = settings = simulated_model(settings)
        return Upstream(place, name, settings, service, self._variables, _identity_of(written))

    def _with_address(self, entry: ModelSettings) -> ModelSettings:
        """An entry may be there only to give a price, and must not send a call elsewhere."""
        for service, found in self._of_services.items():
            if _company_of(entry) == service and not entry.base_url:
                return replace(entry, base_url=found.base_url)
        return entry

    def _first_model_of(self, service: ServiceName) -> str | None:
        """Where only the file has an upstream, that is where a list of models comes from."""
        for model, (_, settings) in self._entries.items():
            if wire_of(settings).startswith(service):
                return model
        return None


def upstream_identity_of(relayed: FrozenEndpoint) -> str:
    return relayed.identity.partition(".")[0]


def _identity_of(model: ModelSettings) -> str:
    """What the file says that can change a relayed reply."""
    headers = {name: text for name, text in model.headers.items() if not SENSITIVE.search(name)}
    simulate = model.simulate if model.provider == "simulated" else None
    address = model.base_url
    if model.provider in HOSTS:
        address = digest(model.base_url, model.region, model.project)
    return digest(_company_of(model), address, headers, model.version, simulate, length=12)


def _company_of(model: ModelSettings) -> Provider | None:
    """The request chooses the format, so OpenAI's two presets are one here."""
    return "openai" if model.provider == "openai-responses" else model.provider


def _entries_by_name(
    place: Place, models: Mapping[str, ModelSettings]
) -> dict[str, tuple[str, ModelSettings]]:
    """By the provider's name for a model, the first entry that has it, with that entry's key."""
    entries: dict[str, tuple[str, ModelSettings]] = {}
    for key, model in models.items():
        if model.provider is None:
            continue  # It is a command.
        name = (model.name or key).removeprefix("models/")
        first_key, first = entries.setdefault(name, (key, model))
        differing = [each for each in _MUST_AGREE if getattr(model, each) != getattr(first, each)]
        if _company_of(model) != _company_of(first):
            differing.insert(0, "provider")
        if differing:
            raise place.at(key).error(
                f'this and "{first_key}" are both named "{name}", but differ in {differing[0]}. '
                "A metered call finds its entry by that name, so make them agree."
            )
    return entries


def _from_environment(name: ServiceName, variables: Mapping[str, str]) -> ModelSettings:
    service = SERVICES[name]
    settings = ModelSettings(provider=name, api_key_env=service.key_variables[0])
    for variable in service.url_variables:
        if given := variables.get(variable, "").strip():
            url = public_url(Place(keys=(variable,)), given)
            return replace(settings, provider=_provider_at(url) or name, base_url=url)
    return settings


def _provider_at(url: str) -> Provider | None:
    """People point one provider's SDK at another, whose prices are then the ones that apply."""
    host = urlsplit(url).hostname or ""
    if host.endswith(_AZURE_HOSTS):
        return "azure"
    for provider, preset in PRESETS.items():
        if preset.base_url and urlsplit(preset.base_url).hostname == host:
            return provider
    return None


def _key_variables(models: Mapping[str, ModelSettings], variables: Mapping[str, str]) -> set[str]:
    found = {variable for service in SERVICES.values() for variable in service.key_variables}
    for model in models.values():
        if model.provider and (variable := key_variable_of(model, variables)):
            found.add(variable)
        found.update(secret_variables(model))
    return found
