"""Builds an experiment's endpoints, each with its price."""

from collections.abc import Iterable
from datetime import UTC, datetime
from decimal import Decimal
from typing import TYPE_CHECKING

import msgspec

from ...journal.design import FrozenEndpoint
from ...journal.events import Role
from ...journal.limits import Limit
from ...journal.money import to_pico
from ...journal.prices import Price, Rates, Tariff
from ...projections.folds.revisions import Revisions
from ..endpoints.endpoint import Endpoint
from ..endpoints.model import ModelEndpoint
from ..endpoints.secrets import Secrets
from ..endpoints.simulated import SimulatedEndpoint
from ..experiment import settings
from ..experiment.cases import Case
from ..experiment.load import Experiment
from ..experiment.templates import Template
from ..providers.presets import PRESETS

if TYPE_CHECKING:
    from ..endpoints.job import JobEndpoint

_SIMULATED_PRICE = settings.PriceSettings(input=Decimal(1), output=Decimal(4))


class Catalog:
    """Endpoints are built on first use, so a model that nothing calls needs no address, key or price."""

    def __init__(self, experiment: Experiment, revisions: Revisions) -> None:
        self.experiment = experiment
        self.secrets = Secrets(experiment.file, msgspec.to_builtins(experiment.settings))
        self._revisions = revisions
        self._built: dict[tuple[str, str], Endpoint] = {}

    @property
    def frozen(self) -> dict[str, FrozenEndpoint]:
        return {endpoint.digest: endpoint.frozen for endpoint in self._built.values()}

    @property
    def simulated_fields(self) -> list[str]:
        return [name for template in self._simulated_templates() for name in template.fields]

    def check_simulated(self, cases: Iterable[Case]) -> None:
        for template in self._simulated_templates():
            for case in cases:
                template.render(case.fields, case.where)

    def _simulated_templates(self) -> list[Template]:
        simulated = [
            endpoint for endpoint in self._built.values() if isinstance(endpoint, SimulatedEndpoint)
        ]
        return [template for endpoint in simulated for template in endpoint.templates.values()]

    def model(self, name: str) -> Endpoint:
        if ("models", name) not in self._built:
            model = self.experiment.settings.models[name]
            if model.command:
                from ..endpoints.command import CommandEndpoint

                priced = self._priced_as(model.priced_as or name)
                endpoint = CommandEndpoint(self.experiment, ("models", name), model, name, *priced)
            else:
                kind = SimulatedEndpoint if model.provider == "simulated" else ModelEndpoint
                endpoint = kind(self.experiment, name, self._price(model), self.secrets)
            self._built["models", name] = endpoint
        return self._built["models", name]

    def command(self, arm: str) -> Endpoint:
        from ..endpoints.command import CommandEndpoint

        spec = self.experiment.settings.arms[arm]
        priced = self._priced_as(spec.priced_as)
        endpoint = CommandEndpoint(
            self.experiment, ("arms", arm), spec, spec.priced_as or arm, *priced
        )
        return self._built.setdefault(("arms", arm), endpoint)

    def job(self, arm: str) -> "JobEndpoint":
        from ..endpoints.job import JobEndpoint

        priced = self._priced_as(self.experiment.settings.arms[arm].priced_as)
        self._built["arms", arm] = endpoint = JobEndpoint(
            self.experiment, arm, *priced, self.secrets
        )
        return endpoint

    def callable_models(self, listed: list[str] | None) -> dict[str, Endpoint]:
        """What users' Python may call: the models listed, or else all of them."""
        return {
            name: self.model(name)
            for name in (self.experiment.settings.models if listed is None else listed)
        }

    def require_price(self, endpoint: Endpoint, role: Role, limits: Iterable[Limit]) -> None:
        governing = (
            x for x in limits if x.measure == "usd" and (role == "panel" or not x.panel_only)
        )
        if endpoint.hold(0)[0] is not None or (limit := next(governing, None)) is None:
            return
        if endpoint.frozen.paths is not None:
            cause, cure = (
                "its cost has no bound",
                "max_usd, the most that one call may cost (0 if it is free)",
            )
        else:
            cause = f'no price is known for "{endpoint.frozen.name}"'
            cure = (
                " price: {input: ..., output: ...}  in USD per million tokens (0 for a free model)"
            )
        raise self.experiment.error(
            endpoint.place, f"{cause}, so {limit.name} cannot be kept.\nAdd {cure}."
        )

    def _priced_as(self, name: str | None) -> tuple[str | None, Price | None]:
        if name is None:
            return None, None
        model = self.experiment.settings.models[name]
        return model.name, self._price(model)

    def _price(self, model: settings.ModelSettings) -> Price | None:
        if model.price:
            return _flat(model.price, "file")
        provider = model.provider
        if provider == "simulated":
            provider = model.simulate and model.simulate.prices_of
            if provider is None:
                return _flat(_SIMULATED_PRICE, "simulated")
        table = provider and PRESETS[provider].price_table
        if not table or not model.name:
            return None
        if frozen := self._revisions.looked_up_price(table, model.name):
            return frozen
        from ..providers.price_table import look_up

        return look_up(table, model.name, datetime.now(UTC))


def _flat(price: settings.PriceSettings, source: str) -> Price:
    read = price.input if price.cache_read is None else price.cache_read
    write = price.input if price.cache_write is None else price.cache_write
    write_1h = write if price.cache_write_1h is None else price.cache_write_1h
    return Price(
        (Tariff(Rates(*map(to_pico, (price.input, price.output, read, write, write_1h)))),), source
    )
