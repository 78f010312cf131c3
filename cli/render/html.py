"""The report as one page that needs no network or server."""

from base64 import b64encode
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path

import jinja2

from ...engine.queries.read import Snapshot
from ...journal.money import dollars
from ...projections.folds.texts import as_text
from ...projections.formatting import to_json
from ...projections.views.report import Report
from ...projections.views.show import CaseDetail, Details
from ...projections.views.timeline import timeline
from . import calibration, charts, details, money, words
from . import report as text

_PAGE = Path(__file__).parent / "page"
_CASES = "<!--cases-->"


def page(report: Report, seen: Snapshot) -> Iterator[bytes]:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_PAGE),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    script, style = (
        (_PAGE / name).read_text(encoding="utf-8") for name in ("cases.js", "report.css")
    )
    # The snapshot has checked these hashes already.
    records = (
        record
        for record in seen.journal.records(rehash=False)
        if record.position <= report.position
    )
    history = timeline(records, seen.running)
    rendered = environment.get_template("report.html").render(
        report=report,
        scatter=charts.cost_against_quality(report),
        curve=charts.cumulative_spend(history),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        style=style,
        calibration=calibration,
        charts=charts,
        dollars=dollars,
        money=money,
        text=text,
        words=words,
    )
    before, _, after = rendered.partition(_CASES)
    yield before.encode()
    # One line for each case, streamed. Without "<", no text can end the element that holds it.
    for case in Details(seen.state, seen.journal.record).cases():
        yield (to_json(_for_browser(case), indent=0).replace("<", "\\u003c") + "\n").encode()
    yield after.encode()


def _for_browser(case: CaseDetail) -> dict[str, object]:
    """Worded here, and in lists, which halves the size of a large page."""
    answers: list[object] = []
    for answer in case.answers:
        results: list[object] = [
            [
                grade.grader,
                grade.ungraded or ("pass" if grade.passed else "fail"),
                details.grade_note(grade),
                [
                    [vote.judge, vote.part, vote.verdict, vote.score, vote.reason]
                    for vote in grade.votes
                ],
            ]
            for grade in answer.grades
        ]
        if pair := answer.panel:
            votes = [
                [vote.judge, vote.part, vote.verdict, None, vote.reason] for vote in pair.votes
            ]
            results.append(["panel", pair.result or pair.ungraded, "", votes])
        refused = [
            f"Refused: {as_text(each)}"
            for each in (answer.approval.refused if answer.approval else ())
        ]
        facts = words.cost(answer.cost_usd), words.milliseconds(answer.ms)
        answers.append(
            {
                "arm": answer.arm,
                "repeat": answer.repeat,
                "state": "skipped" if answer.skipped else answer.ungraded,
                "facts": ", ".join(fact for fact in facts if fact != words.NONE),
                "text": "" if answer.answer is None else as_text(answer.answer),
                "note": "\n".join(filter(None, (answer.detail, *refused))),
                "results": results,
            }
        )
    return {
        "id": case.case,
        "flags": [flag for flag in ("changed", "failed", "ungraded") if getattr(case, flag)],
        "fields": [[name, as_text(value)] for name, value in case.fields.items()],
        "answers": answers,
        "attempts": details.attempts_table(case.attempts).rows,
    }
