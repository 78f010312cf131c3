"""JUnit XML. It has a failure or an error exactly when the run's exit code is not 0.

A case that fails its grader is a measurement and not a broken test, so cases are not test cases.
"""

import re
from collections.abc import Iterator
from typing import Literal
from xml.etree import ElementTree

from msgspec import Struct

from ...projections.views.report import Report
from ..exits import Exit, exit_of
from ..output import inert
from . import words
from .report import corrected
from .report.calibration import choice_paragraphs
from .report.decision import (
    comparison_sentence,
    errors_sentence,
    gate_name,
    gate_sentence,
    why_no_grades,
)
from .report.early_stopping import stopping_paragraphs
from .report.report import mean_score, pass_rate, shows_mean_score

Problem = Literal["failure", "error"]
_PROBLEMS: dict[str | None, Problem] = {"fail": "failure", "inconclusive": "error"}

# XML cannot hold these two at all, even escaped.
_NONCHARACTERS = re.compile("[\ufffe\uffff]")


class _TestCase(Struct, frozen=True):
    name: str
    text: str
    problem: Problem | None = None


def junit(report: Report) -> bytes:
    suite_name = _xml_safe(words.marked(report.name, report.simulated))
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(root, "testsuite", name=suite_name)

    tests = list(_test_cases(report))
    for test in tests:
        element = ElementTree.SubElement(
            suite, "testcase", classname=suite_name, name=_xml_safe(test.name)
        )
        text = _xml_safe(test.text)
        if test.problem:
            ElementTree.SubElement(element, test.problem, message=text).text = text
        else:
            ElementTree.SubElement(element, "system-out").text = text
    warnings = "\n".join(notice.message for notice in report.warnings)
    ElementTree.SubElement(suite, "system-err").text = _xml_safe(warnings)

    problems = [test.problem for test in tests]
    for element in (root, suite):
        element.set("tests", str(len(tests)))
        element.set("failures", str(problems.count("failure")))
        element.set("errors", str(problems.count("error")))
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="utf-8", xml_declaration=True) + b"\n"


def _test_cases(report: Report) -> Iterator[_TestCase]:
    code = exit_of(report)
    state = words.joined(": ", report.state, report.pause_reason)
    yield _TestCase(
        "run is complete",
        f"The run is {state}. Spent: {words.spent(report.spend)}.",
        problem="error" if code == Exit.PAUSED else None,
    )

    for gate in report.gates:
        yield _TestCase(gate_name(gate), gate_sentence(gate), _PROBLEMS.get(gate.decision))
    decided = [row for row in report.comparisons if row.decision]
    for row in decided:
        name = f"{row.arm} against {row.baseline}"
        yield _TestCase(name, comparison_sentence(row), _PROBLEMS.get(row.decision))
    for paragraph in stopping_paragraphs(report.early_stopping):
        yield _TestCase("stopped early", f"The run stopped {paragraph.text}")
    for errors in report.mostly_errors:
        name = f"{errors.arm} is graded by {errors.grader}"
        yield _TestCase(name, errors_sentence(errors), None if report.bars_alone else "error")
    if code == Exit.INCONCLUSIVE and not (report.gates or decided or report.mostly_errors):
        why = "Nothing could be compared." if report.graded_anything else why_no_grades(report)
        yield _TestCase("there is a result", why, "error")

    for score in report.scores:
        graded = words.coverage(score.graded, score.planned, score.skipped, score.ungraded)
        name = f"{score.arm} under {score.grader}"
        text = f"Graded {graded}. Pass rate {pass_rate(score)}."
        if score.corrected:
            text += f" Corrected {corrected.rate(score)}."
        if shows_mean_score(report, score):
            text += f" Mean score {mean_score(score)}."
        yield _TestCase(name, text)
    for headline in choice_paragraphs(report):
        yield _TestCase("the choice of candidate", f"{headline.lead}: {headline.text}")


def _xml_safe(text: str) -> str:
    return _NONCHARACTERS.sub("\N{REPLACEMENT CHARACTER}", inert(text))
