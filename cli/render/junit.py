"""JUnit XML. It has a failure or an error exactly when the run's exit code is not 0.

A case that fails its grader is a measurement and not a broken test, so cases are not test cases here.
"""

import re
from xml.etree import ElementTree

from ...projections.views.report import Report
from ..exits import Exit, exit_of
from ..output import inert
from . import words
from .report import rate, sentence


def junit(report: Report) -> bytes:
    name = report.name + (" [SIMULATED]" if report.simulated else "")
    suite = ElementTree.Element("testsuite", name=_text(name))

    def add(test: str, said: str, problem: str | None = None) -> None:
        case = ElementTree.SubElement(suite, "testcase", classname=_text(name), name=_text(test))
        attributes = {"message": _text(said)} if problem else {}
        ElementTree.SubElement(case, problem or "system-out", attributes).text = _text(said)

    code = exit_of(report)
    stopped = (
        f"The run is {report.state}{f': {report.pause_reason}' if report.pause_reason else ''}."
    )
    add(
        "run is complete",
        f"{stopped} Spent: {words.spent(report.spend)}.",
        "error" if code == Exit.PAUSED else None,
    )
    decided = [row for row in report.comparisons if row.decision]
    for row in decided:
        problem = {"fail": "failure", "inconclusive": "error"}.get(row.decision or "")
        add(f"{row.arm} against {row.baseline}", sentence(row), problem)
    if code == Exit.INCONCLUSIVE and not decided:
        add("there is a result", "Nothing could be graded or compared.", "error")
    for score in report.scores:
        graded = words.coverage(score.graded, score.planned, score.skipped, score.ungraded)
        add(f"{score.arm} under {score.grader}", f"Graded {graded}. Pass rate {rate(score)}.")
    ElementTree.SubElement(suite, "system-err").text = _text(
        "\n".join(notice.message for notice in report.warnings)
    )
    root = ElementTree.Element("testsuites")
    for key, path in (("tests", "testcase"), ("failures", "*/failure"), ("errors", "*/error")):
        for element in (root, suite):
            element.set(key, str(len(suite.findall(path))))
    root.append(suite)
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="utf-8", xml_declaration=True) + b"\n"


def _text(text: str) -> str:
    """XML cannot hold these at all, even escaped."""
    return re.sub("[\ufffe\uffff]", "\ufffd", inert(text))
