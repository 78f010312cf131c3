"""Any experiment, with everything that would be paid for replaced by a simulated model."""

from msgspec.structs import replace

from .load import Experiment
from .settings import ArmSettings, ModelSettings, SimulateSettings
from .templates import JsonTemplate

_STAND_IN = "simulated agent"


def rehearsal(experiment: Experiment) -> Experiment:
    settings = experiment.settings
    models = {name: _model(model) for name, model in settings.models.items()}
    if any(arm.command or arm.job for arm in settings.arms.values()):
        models[_STAND_IN] = ModelSettings(provider="simulated")
    arms = {name: _arm(experiment, name, arm) for name, arm in settings.arms.items()}
    # A simulated judge gives JSON verdicts, whatever its prompt asks for.
    graders = {
        name: replace(grader, parse=None, scale=None) for name, grader in settings.graders.items()
    }
    panel = settings.panel and replace(settings.panel, parse=None)
    return replace(
        experiment,
        settings=replace(settings, models=models, arms=arms, graders=graders, panel=panel),
    )


def _model(model: ModelSettings) -> ModelSettings:
    if model.provider == "simulated":
        return model
    return ModelSettings(
        provider="simulated",
        name=model.name,
        max_tokens=model.max_tokens,
        price=model.price,
        attempts=model.attempts,
        concurrency=model.concurrency,
        family=model.family,
        simulate=replace(model.simulate or SimulateSettings(), prices_of=model.provider),
    )


def _arm(experiment: Experiment, name: str, arm: ArmSettings) -> ArmSettings:
    """Commands, jobs and approvals act on the world, so a rehearsal runs none of them."""
    if not (arm.command or arm.job):
        return replace(arm, approve=None)
    fields = JsonTemplate(experiment.place.at("arms", name), arm.job and arm.job.submit.json).fields
    prompt = (
        arm.prompt or " ".join(f"{{{{ case[{field!r}] }}}}" for field in fields) or "Do the task."
    )
    return ArmSettings(
        model=arm.priced_as or _STAND_IN, prompt=prompt, system=arm.system, skip=arm.skip
    )
