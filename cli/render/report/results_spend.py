"""What the results cost, where that is not all that was spent."""

from msgspec.structs import replace

from ....projections.views.report import Report
from .. import words
from ..layout.blocks import Paragraph


def results_spend_paragraphs(report: Report) -> list[Paragraph]:
    own = report.results_spend
    if own is None or words.spent(own) == words.spent(report.spend):
        return []
    own = replace(own, unmetered=[])
    text = (
        f"{words.spent(own)} is behind these results. The rest went on other work in this "
        "journal, such as answers and grades that edits have replaced."
    )
    return [Paragraph(text, "title", lead="of it")]
