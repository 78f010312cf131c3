"""OpenRouter's activity: the export of each generation, the daily totals, and single generations.

Amounts are dollars, and include searches and the discount for caching. Cached tokens are inside the
prompt. Where a call went on the user's own upstream key, OpenRouter's charge is only its fee. The
ledger books that fee and the upstream cost together, and so does this.
"""

from ....files.numbers import truth
from .layout import Cells, Layout

_MILLIONTH_OF_A_DOLLAR = 10**6


def _interpret(cells: Cells) -> None:
    # A generation may give an upstream cost without an own key, but then the charge includes it.
    if truth(cells.get("own_key", "no")) and "upstream" not in cells:
        if "any_upstream" in cells:
            cells["upstream"] = cells["any_upstream"]
        else:
            cells.pop("cost", None)
            cells["doubt"] = "it used your own key, and the upstream cost is missing"
    # Whether a cancelled call is charged for its tokens depends on where it was sent.
    if "cost" not in cells and truth(cells.get("cancelled", "no")):
        cells.setdefault("doubt", "it was cancelled, and its cost is blank")


LAYOUT = Layout(
    provider="OpenRouter",
    presets=("openrouter",),
    signs=(
        {"model_permaslug"},
        {"generation_id", "cost_total"},
        {"byok_usage_inference"},
        {"byok_usage"},
        {"is_byok"},
        {"native_tokens_prompt"},
    ),
    names={
        # Its `request_id` is not the id that a reply carries.
        "id": ("generation_id", "id"),
        "model": ("model", "model_permaslug", "slug"),
        "cost": ("cost_total", "total_cost", "usage"),
        "upstream": ("byok_usage_inference", "byok_usage"),
        "own_key": ("is_byok",),
        "any_upstream": ("upstream_inference_cost",),
        # The native counts are the model's own, which it is billed by and a reply gives.
        "input": ("native_tokens_prompt",),
        "output": ("native_tokens_completion",),
        "cache_read": ("native_tokens_cached",),
        "reasoning": ("native_tokens_reasoning",),
        "cancelled": ("cancelled",),
    },
    interpret=_interpret,
    cuts_off_at=_MILLIONTH_OF_A_DOLLAR,
)
