"""The report as each kind of file."""

from collections.abc import Iterable

from ...engine.queries.read import Snapshot
from ...projections.views.report import Report
from ...projections.views.show import Details
from .junit import junit
from .markdown import markdown
from .report import report_blocks
from .spreadsheet import results_csv


def render_file(kind: str, report: Report, seen: Snapshot) -> Iterable[bytes]:
    match kind:
        case "markdown":
            return [markdown(report_blocks(report)).encode()]
        case "junit":
            return [junit(report)]
        case "csv":
            return results_csv(Details(seen.state, seen.journal.record).cases())
        case _:
            from .html import page

            return page(report, seen)
