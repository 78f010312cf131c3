"""Which models' calls can go in a batch, as far as their settings say."""

from ..providers.bounds import Bounds
from .requests import RehearsedModel, bounds_of_model, params_to_send, wire_of
from .settings import ModelSettings

IS_A_COMMAND = "it is a command or a job"

_OPENAI_WIRES = ("openai-chat", "openai-responses")
_BATCHED_WIRES = {
    "openai": _OPENAI_WIRES,
    "openai-responses": _OPENAI_WIRES,
    "anthropic": ("anthropic",),
}
_STANDARD = {"auto", "default", "standard", "standard_only"}


def why_model_is_not_batched(model: ModelSettings) -> str | None:
    """A rehearsal's stand-in answers for the real model."""
    if isinstance(model, RehearsedModel):
        return model.why_not_batched
    if model.provider is None:
        return IS_A_COMMAND
    if model.provider != "simulated":
        if model.provider not in _BATCHED_WIRES:
            return f"batches go only to openai and anthropic, and its provider is {model.provider}"
        if wire_of(model) not in _BATCHED_WIRES[model.provider]:
            return f"batches at {model.provider} do not take the {wire_of(model)} format"
    if asked := other_service(bounds_of_model(model, params_to_send(model, model.params))):
        return f"its params ask for {asked}"
    return None


def other_service(bounds: Bounds) -> str | None:
    """A param that asks to be served in some way other than the standard one, as a batch is not."""
    for key, asked in (("service_tier", bounds.service_tiers), ("speed", bounds.speeds)):
        if others := asked - _STANDARD:
            return f"{key}: {min(others)}"
    return None
