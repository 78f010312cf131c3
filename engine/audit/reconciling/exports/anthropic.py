"""Anthropic's cost and usage exports, from its console or from its reports API.

The console's costs are dollars, rounded to the cent, with a row for each type of token, and they
call models by their display names. The API's `amount` is in cents. In both, cached tokens are
counted beside the input, and not inside it.
"""

from collections.abc import Collection

from .layout import Cells, Layout

_NOT_APPLICABLE = "--"
_TOKEN_COSTS = ("token", "tokens")
_API_AMOUNTS = ("amount", "list_amount")
_API_ONLY_COLUMNS = ("starting_at", "ending_at", "cost_type")


def _in_cents(column: str, present: Collection[str]) -> bool | None:
    if column not in _API_AMOUNTS:
        return False
    if any(name in present for name in _API_ONLY_COLUMNS):
        return True
    return None


def _interpret(cells: Cells) -> None:
    if cells.get("model") == _NOT_APPLICABLE:
        del cells["model"]
    cost_type = cells.get("cost_type")
    if cost_type and cost_type not in _TOKEN_COSTS and "model" not in cells:
        cells["model"] = cells["fee"] = cost_type.replace("_", " ")


LAYOUT = Layout(
    provider="Anthropic",
    presets=("anthropic",),
    signs=(
        {"usage_date_utc"},
        {"starting_at"},
        {"uncached_input_tokens", "cache_read_input_tokens"},
        {"usage_input_tokens_no_cache"},
        {"amount", "cost_type", "token_type"},
    ),
    names={
        "input": ("usage_input_tokens_no_cache", "uncached_input_tokens"),
        "output": ("usage_output_tokens",),
        "cache_read": ("usage_input_tokens_cache_read",),
        # The dotted names are those that pandas gives to the API's nested fields.
        "cache_write_5m": (
            "usage_input_tokens_cache_write_5m",
            "cache_creation_ephemeral_5m_input_tokens",
            "cache_creation.ephemeral_5m_input_tokens",
            "ephemeral_5m_input_tokens",
        ),
        "cache_write_1h": (
            "usage_input_tokens_cache_write_1h",
            "cache_creation_ephemeral_1h_input_tokens",
            "cache_creation.ephemeral_1h_input_tokens",
            "ephemeral_1h_input_tokens",
        ),
        "cost_type": ("cost_type",),
    },
    in_cents=_in_cents,
    interpret=_interpret,
    rounds_to_cents=True,
)
