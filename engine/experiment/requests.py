"""The requests that a model's settings make, as far as they are known before any prompt."""

from typing import Any

from msgspec.structs import replace

from ..providers.bounds import Bounds, Doubt, bounds_of, doubts_about_name
from ..providers.presets import PRESETS, WIRES, ModelWire
from ..providers.wire import Ask
from .hosting import HOSTS, hosted_wire_of
from .settings import ModelSettings

DEFAULT_MAX_TOKENS = 1024


class RehearsedModel(ModelSettings, frozen=True, kw_only=True):
    """It sends no params, but is held and paced like the model that it stands in for."""

    doubts: tuple[Doubt, ...] = ()
    why_not_batched: str | None = None


def wire_of(model: ModelSettings) -> ModelWire:
    assert model.provider is not None
    if model.wire is None and model.provider in HOSTS:
        return hosted_wire_of(model)
    return model.wire or PRESETS[model.provider].wire


def removes_cap(model: ModelSettings, key: str, value: object) -> bool:
    """Whether this param, laid over a request, would leave it with no output cap."""
    return not WIRES[wire_of(model)].output_cap(_body(model, {key: value}))


def params_to_send(model: ModelSettings, params: dict[str, Any]) -> dict[str, Any]:
    """An empty section, such as `generationConfig:`, sets nothing, so it leaves the cap alone."""
    kept: dict[str, Any] = {}
    for key, value in params.items():
        is_empty = value is None or value == {}
        if not (is_empty and removes_cap(model, key, value)):
            kept[key] = value
    return kept


def bounds_of_model(model: ModelSettings, sent_params: dict[str, Any]) -> Bounds:
    """They hold for all its requests, which differ only in text that their bytes bound."""
    assert model.provider is not None
    body = _body(model, sent_params)
    bounds = bounds_of(model.provider, wire_of(model), model.name or "", body)
    if isinstance(model, RehearsedModel):
        return replace(bounds, doubts=model.doubts)
    if isinstance(model.price, str) and not bounds.doubts:
        # A deployment's own name says nothing of the model behind it.
        return replace(bounds, doubts=tuple(doubts_about_name(model.price)))
    return bounds


def may_pay_fees(model: ModelSettings) -> bool:
    """Whether its calls may cost more than their tokens, as a search does."""
    if model.provider is None:
        return False  # It is a command.
    return any(doubt.has_fee for doubt in bounds_of_model(model, model.params).doubts)


def _body(model: ModelSettings, params: dict[str, Any]) -> dict[str, Any]:
    assert model.provider is not None
    ask = Ask(
        model=model.name or "",
        messages=[],
        cap_parameter=PRESETS[model.provider].cap_parameter,
        max_tokens=model.max_tokens or DEFAULT_MAX_TOKENS,
    )
    return WIRES[wire_of(model)].body(ask, params)
