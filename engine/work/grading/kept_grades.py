"""Finds the grade that the very same answer got in another round.

A judge's verdict is found again by its call's key. Users' Python has no such key, and may spend
money unseen or give another result each time, so its grade is looked up.
"""

from msgspec.structs import replace

from ....journal.design import Design, joint_spec
from ....journal.events import UnitWritten
from ....journal.round_specs import round_mark
from ....journal.units import Answer, Grade
from ....projections.folds.revisions import Revisions
from ..context import Context
from .grader import AnswerToGrade


class KeptGrades:
    def __init__(self) -> None:
        self._other_specs: dict[str, list[str]] = {}
        """By an arm's spec, those that it had in other rounds."""

    def find(self, context: Context, answer: AnswerToGrade) -> UnitWritten | None:
        """Ready to be filed as the grade of this answer."""
        ours = answer.unit
        if ours is None:
            return None
        if ours.spec not in self._other_specs:
            self._other_specs[ours.spec] = _specs_in_other_rounds(context.state.revisions, ours)
        units = context.state.units
        _, _, grader_spec = answer.spec.rpartition(".")
        for spec in self._other_specs[ours.spec]:
            theirs = units.get(Answer, spec, ours.content, ours.repeat)
            if theirs is None or (theirs.digest, theirs.images) != (ours.digest, ours.images):
                continue
            grade = units.get(Grade, joint_spec(spec, grader_spec), ours.content, ours.repeat)
            if grade is None or grade.retry or units.is_outdated(grade):
                continue
            # The number 1 and the text "1" have one digest.
            if context.texts.answer(theirs) == context.texts.answer(ours):
                detail = context.texts.written(grade).detail
                return UnitWritten(replace(grade, spec=answer.spec), detail=detail)
        return None


def _specs_in_other_rounds(revisions: Revisions, answer: Answer) -> list[str]:
    """Newest first. Having no round counts as one more."""
    specs: dict[str, None] = {}
    for revision in reversed(revisions.all):
        arms = revision.design.arms if isinstance(revision.design, Design) else ()
        for arm in arms:
            if arm.name == answer.arm and round_mark(arm.spec) != round_mark(answer.spec):
                specs[arm.spec] = None
    return list(specs)
