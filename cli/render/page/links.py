"""Links to views of the page's cases. `assets/address.js` reads them."""

from urllib.parse import quote, urlencode

from ....projections.comparison.slices import Slice
from ....projections.grades.agreement import PANEL
from ....projections.grades.panel import PanelResult


def to(**view: str | None) -> str:
    """Each keyword is the name of a filter, or `case`, `attempt`, `sort` or `q`."""
    given = {name: value for name, value in view.items() if value is not None}
    return f"#{urlencode(given, quote_via=quote)}"


def slice_filter(column: str) -> str:
    return f"slice.{column}"


def slice_value(value: str | None) -> str:
    """An empty value would mean that there is no filter."""
    if value is None:
        return "(other values)"
    return value or "(blank)"


def of_slice(row: Slice) -> dict[str, str]:
    return {slice_filter(row.column): slice_value(row.value)}


def of_panel(panel: PanelResult) -> dict[tuple[int, int], str]:
    """By row and column of its table."""
    sides = {"win": panel.wins, "loss": panel.losses, "tie": panel.ties, "both_bad": panel.both_bad}
    links = {(0, 0): to(arm=panel.arm, grader=PANEL)}
    for column, (side, count) in enumerate(sides.items(), 1):
        if count:
            links[0, column] = to(arm=panel.arm, grader=PANEL, result=side)
    return links
