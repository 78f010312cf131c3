"""The report as one page that needs no network or server.

The templates in `assets/` lay the report out. The cases follow as lines of JSON, which the page's
script turns into a browser of cases. They are streamed, since they may run to many megabytes.
"""

from collections.abc import Iterator

from ....journal.money import dollars
from ....projections.comparison.pass_k import difference_confidence
from ....projections.formatting import to_json
from ....projections.stats.intervals import ALPHA
from ....projections.views.report import Report
from ....projections.views.spending.timeline import Timeline
from .. import history as history_words
from .. import words
from ..report import against as against_words
from ..report import arm_costs, calibration, corrected, decision, measured, pass_k, ranking, slices
from ..report import report as experiment
from ..report.results_spend import results_spend_paragraphs
from . import charts, links, page_words
from .data import PageData, Sources
from .files import TEMPLATES, joined_files, script_hash
from .history_chart import history_chart

_PLACE_OF_CASES = "<!--cases-->"
_STYLES = ("theme.css", "report.css", "tables.css", "charts.css", "history.css", "cases.css")
_SCRIPTS = (
    "elements.js",
    "texts.js",
    "tables.js",
    "data.js",
    "address.js",
    "matching.js",
    "filters.js",
    "answers.js",
    "calls.js",
    "case.js",
    "list.js",
    "browser.js",
    "start.js",
)
_DEAREST_SHOWN = 10


def page(report: Report, timeline: Timeline, sources: Sources) -> Iterator[bytes]:
    data = PageData(report, sources)
    frame = _page_without_cases(report, timeline, sources, data.lists)
    before, _, after = frame.partition(_PLACE_OF_CASES)
    yield before.encode()
    for line in data.lines():
        # Without "<", no text can end the element that holds it.
        text = to_json(line, indent=0).replace("<", "\\u003c")
        yield f"{text}\n".encode()
    yield after.encode()


def _page_without_cases(
    report: Report, timeline: Timeline, sources: Sources, lists: str | None
) -> str:
    script = joined_files(*_SCRIPTS)
    attempts = sources.dearest.attempts(_DEAREST_SHOWN)
    return TEMPLATES.get_template("report.html").render(
        report=report,
        lists=lists,
        scatter=charts.cost_against_quality(report),
        curve=charts.cumulative_spend(timeline),
        interruptions=timeline.interruptions,
        results_spend=results_spend_paragraphs(report),
        dearest_cases=sources.dearest.cases(_DEAREST_SHOWN),
        dearest_attempts=list(map(page_words.opened, attempts)),
        present_cases=sources.dearest.present_cases,
        label_fields=sources.index.label_fields(),
        usual_confidence=1 - ALPHA,
        pass_k_confidence=difference_confidence(len(report.arms)),
        style=joined_files(*_STYLES),
        script=script,
        script_hash=script_hash(script),
        history=sources.history,
        history_chart=history_chart,
        links=links,
        page_words=page_words,
        # The wording that the page shares with the terminal.
        against_words=against_words,
        arm_costs=arm_costs,
        calibration=calibration,
        charts=charts,
        corrected=corrected,
        decision=decision,
        dollars=dollars,
        experiment=experiment,
        history_words=history_words,
        measured=measured,
        pass_k=pass_k,
        ranking=ranking,
        slices=slices,
        words=words,
    )
