"""Exit codes."""

from enum import IntEnum
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..projections.views.report import Report


class Exit(IntEnum):
    DONE = 0
    FAIL = 1
    BAD_INPUT = 2
    PAUSED = 3
    INCONCLUSIVE = 4
    BAD_JOURNAL = 5
    BUG = 70
    INTERRUPTED = 130


def exit_of(report: "Report", split: str | None = None) -> Exit:
    """`split` is the one that a calibration was asked for."""
    if report.state != "complete":
        return Exit.PAUSED
    if split or not report.arms:
        graded = any(row.graded for row in report.calibration if split in (None, row.split))
        return Exit.DONE if graded else Exit.INCONCLUSIVE
    if report.decision == "fail":
        return Exit.FAIL
    return (
        Exit.INCONCLUSIVE
        if report.decision == "inconclusive" or not report.graded_anything
        else Exit.DONE
    )
