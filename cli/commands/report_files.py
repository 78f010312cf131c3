"""Fetches what each kind of report file needs from the journal, and hands it to its renderer."""

from collections.abc import Iterable

from ...engine.queries.against import Other
from ...engine.queries.read import Snapshot
from ...engine.queries.show import Showing
from ...projections.views.case_index import CaseIndex
from ...projections.views.details.show import Details
from ...projections.views.history import history
from ...projections.views.report import Report
from ...projections.views.spending.dearest import Dearest
from ...projections.views.spending.row_costs import RowCosts
from ...projections.views.spending.timeline import Timeline, timeline
from ..render.junit import junit
from ..render.layout.markdown import markdown
from ..render.report.report import report_blocks
from ..render.results_csv import results_csv


def report_file(
    file_format: str, report: Report, snapshot: Snapshot, other: Other | None = None
) -> Iterable[bytes]:
    """`file_format` is the name of one of the report command's options."""
    match file_format:
        case "markdown":
            return [markdown(report_blocks(report)).encode()]
        case "junit":
            return [junit(report)]
        case "csv":
            details = Details(snapshot.state, snapshot.journal.record)
            costs = RowCosts(snapshot.state)
            return results_csv(report.name, details.field_names(), details.cases(), costs)
        case _:
            return _page(report, snapshot, other)


def _page(report: Report, snapshot: Snapshot, other: Other | None) -> Iterable[bytes]:
    # Imported here, so that the others do not wait for Jinja to load.
    from ..render.page.data import Sources
    from ..render.page.report_page import page

    index = CaseIndex(snapshot.state, snapshot.journal.record, report)
    dearest = Dearest(snapshot.state, snapshot.journal.record)
    rows = history(snapshot.state, snapshot.running)
    sources = Sources(Showing(snapshot, other), index, dearest, rows)
    return page(report, _timeline(snapshot), sources)


def _timeline(snapshot: Snapshot) -> Timeline:
    # The snapshot has checked these hashes already.
    records = snapshot.journal.records(rehash=False)
    last = snapshot.state.position
    return timeline((record for record in records if record.position <= last), snapshot.running)
