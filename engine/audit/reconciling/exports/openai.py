"""OpenAI's cost and usage exports, from its dashboard or from its organization API.

Both give buckets of time, idle ones too, and no request ids. Amounts are dollars. Cached tokens are
inside `input_tokens`, and reasoning is inside `output_tokens`. A cost names its model only in its
line item, and only if the export was grouped by that.
"""

import re

from .layout import Cells, Layout

_MODELS_LINE_ITEM = re.compile(
    r"""
    ( [^|]* \| \s* )?       # The service, as in "batch api | gpt-5, input".
    (?P<model> [^\s,|]+ )
    \s* , .*                # What was billed, such as "cached input".
    """,
    re.VERBOSE,
)


def _interpret(cells: Cells) -> None:
    if cells.get("kind") == "organization.usage.embeddings.result":
        cells["output"] = "0"
    if cells.get("kind") == "organization.costs.result" and "cost" not in cells:
        cells["doubt"] = "a result has no amount"  # An idle bucket has no result at all.
    line_item = cells.get("line_item")
    if line_item is None:
        return
    if found := _MODELS_LINE_ITEM.fullmatch(line_item):
        cells.setdefault("model", found["model"])
    elif "model" not in cells:
        cells["model"] = cells["fee"] = line_item  # Such as "web search tool calls".


LAYOUT = Layout(
    provider="OpenAI",
    presets=("openai", "openai-responses"),
    signs=(
        {"start_time_iso"},
        {"start_time", "object"},
        {"start_time", "line_item"},
        {"start_time", "amount_value"},
        {"amount_value", "amount_currency"},
        {"amount.value"},
        {"num_model_requests"},
    ),
    names={
        # The dotted names are those that pandas gives to the API's nested fields.
        "cost": ("amount_value", "amount.value"),
        "currency": ("amount_currency", "amount.currency"),
        "line_item": ("line_item",),
        "kind": ("object",),
    },
    in_cents=lambda column, present: False,
    interpret=_interpret,
)
