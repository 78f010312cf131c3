"""Builds an experiment's endpoints, each with its price."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ...journal.prices import Price
from ...projections.folds.revisions import Revisions
from ..endpoints.endpoint import Endpoint
from ..endpoints.models.batch_prices import batch_price_of
from ..endpoints.models.embedder import Embedder, SimulatedEmbedder, why_it_cannot_embed
from ..endpoints.models.hosted import HostedEndpoint
from ..endpoints.models.model import ModelEndpoint
from ..endpoints.models.pricing import price_of
from ..endpoints.models.simulated import SimulatedEndpoint
from ..endpoints.models.spellings import earlier_spellings
from ..endpoints.secrets.secrets import Secrets
from ..errors import Place
from ..experiment.batchable import IS_A_COMMAND, why_model_is_not_batched
from ..experiment.cases import Case
from ..experiment.load import Experiment
from ..experiment.settings import EndpointSettings, PriceSettings
from ..experiment.templates.template import Template

# Commands and jobs are imported on first use, since most experiments need no JMESPath.
if TYPE_CHECKING:
    from ..endpoints.jobs.job import SubmittingEndpoint
    from ..endpoints.self_reporting import BookedAs

_MODEL_ENDPOINTS: dict[str | None, type[ModelEndpoint]] = {
    "simulated": SimulatedEndpoint,
    "bedrock": HostedEndpoint,
    "vertex": HostedEndpoint,
}


class Catalog:
    """Endpoints are built on first use, so a model that nothing calls needs no key or price."""

    def __init__(self, experiment: Experiment, secrets: Secrets, revisions: Revisions) -> None:
        self._experiment = experiment
        self._models = experiment.settings.models
        self._secrets = secrets
        self._revisions = revisions
        self._built_models: dict[str, Endpoint] = {}
        self._rehearsed_arms: set[Endpoint] = set()
        self._embedders: dict[str, Embedder] = {}
        self._batch_twins: dict[Endpoint, Endpoint | None] = {}
        self.endpoints: list[Endpoint] = []
        """All that have been built, but for their twins."""

    def model(self, name: str) -> Endpoint:
        if name not in self._built_models:
            self._built_models[name] = self._build_model(name)
        return self._built_models[name]

    def model_of_arm(self, arm_name: str) -> Endpoint:
        arm = self._experiment.settings.arms[arm_name]
        if arm.priced_as is None:
            return self.model(arm.model or "")
        # It is a command or a job in a rehearsal. It has that model's price, but not its batches.
        endpoint = self._build_model(arm.priced_as)
        endpoint.name_in_plan = arm_name
        self._rehearsed_arms.add(endpoint)
        return endpoint

    def models(self, names: Sequence[str] | None) -> dict[str, Endpoint]:
        """Those that are named, or else all that are not there only to embed."""
        if names is None:
            names = [name for name in self._models if not self._only_embeds(name)]
        return {name: self.model(name) for name in names}

    def embedder(self, name: str, named_at: Place) -> Embedder:
        if name in self._embedders:
            return self._embedders[name]
        model = self._models[name]
        if reason := why_it_cannot_embed(model):
            raise named_at.error(f'"{name}" {reason}.')
        place = self._experiment.place.at("models", name)
        price = price_of(model, self._revisions, place, to_embed=True)
        kind = SimulatedEmbedder if model.provider == "simulated" else Embedder
        self._embedders[name] = kind(place, name, model, price, self._secrets)
        self.endpoints.append(self._embedders[name])
        return self._embedders[name]

    def batch_twin(self, endpoint: Endpoint) -> Endpoint | None:
        """The same endpoint at batch rates. None if its calls cannot go in batches."""
        if endpoint.frozen.batched:
            return endpoint
        if endpoint not in self._batch_twins:
            self._batch_twins[endpoint] = self._build_batch_twin(endpoint)
        return self._batch_twins[endpoint]

    def why_not_batched(self, endpoint: Endpoint) -> str | None:
        """None if it can be, whether or not its `batch` lets it."""
        if endpoint.frozen.relayed:
            return "a program makes its calls"
        if not isinstance(endpoint, ModelEndpoint) or endpoint in self._rehearsed_arms:
            return IS_A_COMMAND
        if reason := why_model_is_not_batched(self._models[endpoint.frozen.model]):
            return reason
        if endpoint.usd_doubts:
            return f"its cost has no known bound, with {endpoint.usd_doubts[0]}"
        return None

    def _build_batch_twin(self, endpoint: Endpoint) -> Endpoint | None:
        if self.why_not_batched(endpoint):
            return None
        assert isinstance(endpoint, ModelEndpoint)
        model = self._models[endpoint.frozen.model]
        return endpoint.batched_at(batch_price_of(model, endpoint.frozen.price, self._revisions))

    def _only_embeds(self, name: str) -> bool:
        model = self._models[name]
        if any(grader.model == name for grader in self._experiment.settings.graders.values()):
            return True
        return isinstance(model.price, PriceSettings) and model.price.output is None

    def command(self, arm_name: str) -> Endpoint:
        arm = self._experiment.settings.arms[arm_name]
        place = self._experiment.place.at("arms", arm_name)
        booked_as = self._booked_as(arm.priced_as or arm_name, arm.priced_as, arm_name)
        return self._build_command(place, arm, booked_as)

    def job(self, arm_name: str) -> "SubmittingEndpoint":
        from ..endpoints.jobs.job import JobEndpoint
        from ..endpoints.jobs.plain_job import PlainJobEndpoint

        arm = self._experiment.settings.arms[arm_name]
        place = self._experiment.place.at("arms", arm_name)
        booked_as = self._booked_as(arm.priced_as or arm_name, arm.priced_as, arm_name)
        kind = JobEndpoint if arm.job and arm.job.poll else PlainJobEndpoint
        endpoint = kind(place, arm, booked_as, self._secrets)
        self.endpoints.append(endpoint)
        return endpoint

    @property
    def simulated_fields(self) -> list[str]:
        """The fields that simulated models make their replies of."""
        fields = [name for template in self._simulated_templates() for name in template.fields]
        return fields + [name for model in self._simulated() for name in model.tool_calls.fields]

    def check_simulated(self, cases: Sequence[Case]) -> None:
        """Raise InputError for a case that a simulated model could not answer."""
        for template in self._simulated_templates():
            for case in cases:
                template.render(case.fields, case.where)
        for model in self._simulated():
            for case in cases:
                model.tool_calls.check(case)

    def _simulated(self) -> list[SimulatedEndpoint]:
        return [each for each in self.endpoints if isinstance(each, SimulatedEndpoint)]

    def _simulated_templates(self) -> list[Template]:
        templates: list[Template] = []
        for model in self._simulated():
            templates += model.templates.values()
        return templates

    def _build_model(self, name: str) -> Endpoint:
        model = self._models[name]
        place = self._experiment.place.at("models", name)
        if model.command:
            return self._build_command(place, model, self._booked_as(name, model.priced_as or name))
        kind = _MODEL_ENDPOINTS.get(model.provider, ModelEndpoint)
        spellings = earlier_spellings(model.params, self._revisions)
        endpoint = kind(place, name, model, self._price(name), self._secrets, spellings)
        self.endpoints.append(endpoint)
        return endpoint

    def _build_command(
        self, place: Place, settings: EndpointSettings, booked_as: "BookedAs"
    ) -> Endpoint:
        from ..endpoints.command import CommandEndpoint

        endpoint = CommandEndpoint(place, settings, booked_as, self._experiment.folder)
        self.endpoints.append(endpoint)
        return endpoint

    def _booked_as(
        self, ledger_name: str, priced_as: str | None, arm: str | None = None
    ) -> "BookedAs":
        from ..endpoints.self_reporting import BookedAs

        if priced_as is None:
            return BookedAs(ledger_name)
        return BookedAs(ledger_name, self._models[priced_as].name, self._price(priced_as), arm)

    def _price(self, name: str) -> Price | None:
        place = self._experiment.place.at("models", name)
        return price_of(self._models[name], self._revisions, place)
