"""What each arm's `approve` step approved and refused."""

from typing import Any

from msgspec import Struct

from ...journal.events import ApprovalFinished
from ..folds.texts import Texts
from .table import GradeTable


class Refusal(Struct, frozen=True):
    case: str
    repeat: int
    refused: Any


class Approvals(Struct):
    arm: str
    steps: int = 0
    approved: int = 0
    refusals: list[Refusal] = []
    interrupted: list[str] = []
    """Cases whose step began and never ended, so that it may or may not have taken effect."""
    outdated: list[str] = []
    """Cases that were edited after their step."""


def approvals(grid: GradeTable, texts: Texts) -> list[Approvals]:
    found: list[Approvals] = []
    for arm in grid.design.arms if grid.state.saved_calls.approvals else ():
        summary = Approvals(arm.name)
        for answer in (answer for row in grid.answers(arm) for answer in row if answer.step):
            summary.steps += 1
            position = grid.state.saved_calls.approvals[answer.step or ""]
            if position is None:
                summary.interrupted.append(answer.case)
                continue
            end = texts.event(ApprovalFinished, position)
            if end.content != answer.content:
                summary.outdated.append(answer.case)
            summary.approved += len(end.approved)
            refused = [end.error.strip().splitlines()[-1]] if end.error else end.refused
            summary.refusals += [Refusal(answer.case, answer.repeat, each) for each in refused]
        if summary.steps:
            found.append(summary)
    return found
