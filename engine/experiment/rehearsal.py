"""Any experiment, with everything that would be paid for replaced by a simulated model."""

from msgspec.structs import asdict, replace

from ..errors import Place
from .batchable import IS_A_COMMAND, why_model_is_not_batched
from .hosting import region_in_file
from .load import Experiment
from .requests import RehearsedModel, bounds_of_model, params_to_send
from .settings import ArmSettings, ModelSettings, SimulateSettings
from .templates.template import JsonTemplate, Template

_STAND_IN = "simulated agent"
"""The model that answers for a command or a job that is not priced as another."""


class RehearsedArm(ArmSettings, frozen=True, kw_only=True):
    """Its tools are not run."""


def rehearsal(experiment: Experiment) -> Experiment:
    settings = experiment.settings
    models = {name: simulated_model(model) for name, model in settings.models.items()}
    for name, model in settings.models.items():
        if model.priced_as:
            models[name] = _at_the_price_of(models[model.priced_as], models[name])
    if any(_is_replaced(arm) for arm in settings.arms.values()):
        models[_STAND_IN] = RehearsedModel(provider="simulated", why_not_batched=IS_A_COMMAND)
    arms = {name: _simulated_arm(experiment, name, arm) for name, arm in settings.arms.items()}
    # A simulated judge gives JSON verdicts, whatever its prompt asks for.
    graders = {
        name: replace(grader, parse=None, scale=None) for name, grader in settings.graders.items()
    }
    panel = settings.panel
    if panel is not None:
        panel = replace(panel, parse=None)
    simulated = replace(settings, models=models, arms=arms, graders=graders, panel=panel)
    return replace(experiment, settings=simulated)


def simulated_model(model: ModelSettings) -> ModelSettings:
    if model.provider == "simulated":
        return model
    stand_in = RehearsedModel(
        provider="simulated",
        name=model.name,
        max_tokens=model.max_tokens,
        price=model.price,
        attempts=model.attempts,
        concurrency=model.concurrency,
        family=model.family,
        batch=model.batch,
        why_not_batched=why_model_is_not_batched(model),
        region=region_in_file(model),
        simulate=replace(model.simulate or SimulateSettings(), prices_of=model.provider),
    )
    if model.provider is None:
        return stand_in  # It is a command.
    bounds = bounds_of_model(model, params_to_send(model, model.params))
    return replace(stand_in, max_usd=model.max_usd, doubts=bounds.doubts)


def _at_the_price_of(priced: ModelSettings, stand_in: ModelSettings) -> ModelSettings:
    prices_of = priced.simulate.prices_of if priced.simulate else None
    return replace(
        stand_in,
        name=priced.name,
        price=priced.price,
        region=priced.region,
        simulate=SimulateSettings(prices_of=prices_of),
    )


def _is_replaced(arm: ArmSettings) -> bool:
    """A metered command does run, since the meter answers its calls."""
    return bool(arm.command or arm.job) and not arm.meter


def _simulated_arm(experiment: Experiment, name: str, arm: ArmSettings) -> ArmSettings:
    """Commands, jobs, tools and approvals act on the world, so a rehearsal runs none of them."""
    if arm.tools:
        return replace(RehearsedArm(**asdict(arm)), approve=None)
    if not _is_replaced(arm):
        return replace(arm, approve=None)
    prompt = arm.prompt or _fields_submitted(experiment.place.at("arms", name), arm)
    return ArmSettings(
        model=arm.priced_as or _STAND_IN,
        priced_as=arm.priced_as,
        prompt=prompt or "Do the task.",
        system=arm.system,
        skip=arm.skip,
    )


def _fields_submitted(place: Place, arm: ArmSettings) -> str:
    """A template of the fields that the arm's job is sent, to stand in for a prompt."""
    if arm.job is None:
        return ""
    fields = JsonTemplate(place, arm.job.submit.json).fields
    if arm.job.poll is None:
        fields = [*Template(place.at("job", "submit", "url"), arm.job.submit.url).fields, *fields]
    return " ".join("{{ case[" + repr(field) + "] }}" for field in fields)
