"""The params of one call through `llm`, which are laid over its model's.

They obey the same rules as those in the experiment file. But no plan has seen them, so one that
would leave the call's cost without a bound is refused, where the model's own is only warned of.
"""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from ...errors import InputError, Place
from ...experiment.requests import RehearsedModel, bounds_of_model, params_to_send
from ...experiment.rules.params import check_params
from ...experiment.settings import ModelSettings
from ...providers.bounds import Bounds
from ...providers.wire import count, merged
from .holds import ModelHolds

_NAMES_OF_THE_CAP = ("max_tokens", "max_completion_tokens", "max_output_tokens")


class OwnParams(Struct, frozen=True):
    params: dict[str, Any] = {}
    max_tokens: int | None = None
    bounds: Bounds | None = None

    @classmethod
    def of(
        cls, model: ModelSettings, models_params: dict[str, Any], given: Mapping[str, Any]
    ) -> "OwnParams":
        """Raises ValueError."""
        params = dict(given)
        max_tokens = None
        for name in _NAMES_OF_THE_CAP:
            if name in params:
                max_tokens = count(params.pop(name))
                if not max_tokens:
                    raise ValueError(f"{name} must be a whole number above 0")
        model = replace(model, params=params, max_tokens=max_tokens or model.max_tokens)
        try:
            check_params(Place(), model)
        except InputError as error:
            raise ValueError(str(error).removesuffix(".")) from None
        # A rehearsal speaks one format for every provider, and sends no params.
        params = {} if isinstance(model, RehearsedModel) else params_to_send(model, params)
        return cls(params, max_tokens, bounds_of_model(model, merged(models_params, params)))

    def require_no_new_doubt(self, holds: ModelHolds, models_holds: ModelHolds) -> None:
        """Raises ValueError."""
        known = {*models_holds.usd_doubts, *models_holds.token_doubts}
        for doubt in holds.usd_doubts:
            if doubt not in known:
                raise ValueError(
                    f"the cost of a call with {doubt} has no known bound. If that is spelled "
                    "rightly, give the model max_usd, or give it in the model's params"
                )


NO_PARAMS = OwnParams()
