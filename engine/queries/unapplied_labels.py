"""An experiment file that asks for labels, over a journal whose last run had none.

That is how things stand once `run` has refused the labels. The journal's decision is then the
judge's own, which the file says is not to be trusted, so a report on that file decides nothing.
"""

from pathlib import Path

from msgspec.structs import replace

from ...journal.design import Design
from ...projections.formatting import Notice
from ...projections.views.report import Report
from ..errors import InputError
from ..files.jsontext import as_dict

LABELS_NOT_APPLIED = "labels_not_applied"
"""The code of the warning."""


def lacks_labels(design: Design | None, asked: Path | None) -> bool:
    """`asked` is the experiment file that the user named, if they did not name the journal."""
    if asked is None or design is None:
        return False
    if design.decide and design.decide.labels is not None:
        return False
    return _asks_for_labels(asked)


def _asks_for_labels(file: Path) -> bool:
    """It is read as plain YAML, since `run` may have refused its settings too."""
    from ..files.yaml_file import Scalar, YamlFile  # It is slow to load.

    try:
        labels = as_dict(as_dict(YamlFile(file).root).get("decide")).get("labels")
    except InputError:
        return False
    is_null = isinstance(labels, Scalar) and labels.tag == "null"
    return labels is not None and not is_null


def withhold_the_decision(report: Report) -> None:
    reason = (
        "that is the judge's own figure, since decide.labels is set but no run has taken the "
        "labels. `evalledger run` applies them, or says why it cannot"
    )
    for index, row in enumerate(report.comparisons):
        would_decide = report.decision is None and row.grader == report.main_grader
        if row.decision or would_decide:
            withheld = replace(row, decision="inconclusive", reason=reason, more_cases=None)
            report.comparisons[index] = withheld
    report.gates = [replace(gate, decision="inconclusive", reason=reason) for gate in report.gates]
    report.decision = "inconclusive"
    report.pivotal = []
    message = (
        "No figure here is corrected, and nothing is decided: the file sets decide.labels, "
        "but the last run was made without them."
    )
    others = [notice for notice in report.warnings if notice.code != "labels_unused"]
    report.warnings = [Notice(LABELS_NOT_APPLIED, message), *others]
