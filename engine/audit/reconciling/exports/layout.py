"""Which column of an export holds what.

A layout is one provider's way of writing exports. It is recognised by names that no one else uses,
and it adds its own names in front of the usual ones. A file of no known provider has only those.
"""

from collections.abc import Callable, Collection, Mapping
from pathlib import Path

from msgspec import Struct

from ....errors import InputError

Names = Mapping[str, tuple[str, ...]]
"""For each thing that we read, the names that its column may have. The first one present wins."""
Columns = dict[str, str]
"""For each thing that we read and the export has, the name of its column."""
Cells = dict[str, str]
"""One row's text, by the thing that it holds. Blank cells are left out."""

USUAL_NAMES: Names = {
    "id": ("request_id", "x_request_id", "generation_id", "response_id", "requestid", "id"),
    "attempt": ("attempt", "attempt_id", "client_request_id", "x_client_request_id"),
    "model": ("model", "model_name", "model_id", "model_permaslug", "model_version"),
    "day": (
        "day",
        "date",
        "usage_date_utc",
        "timestamp",
        "created_at",
        "created",
        "start_time_iso",
        "start_time",
        "starting_at",
        "time",
    ),
    "cost": (
        "cost_usd",
        "cost_in_major",  # Beside it, `cost` is in the currency's minor unit.
        "cost",
        "cost_(usd)",
        "total_cost",
        "cost_total",
        "amount_usd",
        "amount_(usd)",
        "amount",
        "amount_value",
        "usd",
    ),
    "cents": ("cost_cents", "amount_cents", "cents"),
    "currency": ("currency", "amount_currency", "currency_code"),
    "input": ("input_tokens", "prompt_tokens", "tokens_prompt", "input"),
    "output": ("output_tokens", "completion_tokens", "tokens_completion", "output"),
    "cache_read": (
        "input_cached_tokens",
        "cached_tokens",
        "tokens_cached",
        "cache_read_input_tokens",
        "cached_input_tokens",
        "cache_read_tokens",
    ),
    "cache_write": (
        "input_cache_write_tokens",
        "cache_creation_input_tokens",
        "cache_write_tokens",
        "cache_creation_tokens",
    ),
    "reasoning": ("reasoning_tokens", "tokens_reasoning"),
    "requests": ("num_model_requests", "requests"),
}
_CHOOSABLE = ("id", "attempt", "model", "day", "cost", "cents", "input", "output")
_ENDS = {"start_time_iso": "end_time_iso", "start_time": "end_time", "starting_at": "ending_at"}
"""A bucket's end is read only beside the start that it is written like."""
BUCKET_COLUMNS = (*_ENDS, *_ENDS.values())


def _unless_a_bare_amount(column: str, present: Collection[str]) -> bool | None:
    """Providers write a bare `amount` in either unit. Every other name is for dollars."""
    return None if column == "amount" else False


def _as_written(cells: Cells) -> None:
    pass


class Layout(Struct, frozen=True, kw_only=True):
    provider: str | None = None
    """As its users would write it."""
    presets: tuple[str, ...] = ()
    """Those whose calls this provider bills."""
    signs: tuple[set[str], ...] = ()
    """An export is in this layout if it has all the columns of any of these."""
    names: Names = {}
    in_cents: Callable[[str, Collection[str]], bool | None] = _unless_a_bare_amount
    """Given the cost's column and all the columns. None if they do not show the unit."""
    interpret: Callable[[Cells], None] = _as_written
    """Rewrites a row's cells in the usual terms. It sets `fee` for a charge that is no model's."""
    rounds_to_cents: bool = False
    """Otherwise a cost of 0 is nothing, and not just less than half a cent."""
    cuts_off_at: int | None = None
    """The step, in picodollars, at which the provider drops a cost's digits without rounding."""

    def fits(self, present: Collection[str]) -> bool:
        return any(sign.issubset(present) for sign in self.signs)

    def column_names(self) -> set[str]:
        return set(BUCKET_COLUMNS).union(*self.signs, *self.names.values(), *USUAL_NAMES.values())

    def find_columns(self, path: Path, present: list[str], chosen: Columns) -> Columns:
        columns: Columns = {}
        for key in {**USUAL_NAMES, **self.names}:
            for name in (*self.names.get(key, ()), *USUAL_NAMES.get(key, ())):
                if name in present:
                    columns.setdefault(key, name)
        _check_choices(path, present, chosen)
        columns |= chosen

        if "cents" in chosen or "cost" not in columns:
            columns.pop("cost", None)
        else:
            columns.pop("cents", None)
        end = _ENDS.get(columns.get("day", ""))
        if end in present:
            columns["end"] = end
        return columns


def _check_choices(path: Path, present: list[str], chosen: Columns) -> None:
    for key, name in chosen.items():
        if key not in _CHOOSABLE or not name or name not in present:
            keys = ", ".join(_CHOOSABLE)
            raise InputError(f"--column {key}={name}: give one of {keys}, and a column of {path}.")
    if "cost" in chosen and "cents" in chosen:
        raise InputError("--column: give cost, for dollars, or cents, but not both.")
