"""What a draw of cases rests on, and whether an experiment still has it."""

from collections.abc import Iterable, Sequence

from msgspec import Struct

from ...journal.design import Design, FrozenArm, FrozenGrader
from ...journal.events import CasesDrawn
from ...journal.units import Answer
from ...journal.value import digest

_DRAW_AGAIN = "Draw again with `evalledger label --by-case`"
_SAME_DRAW = f"{_DRAW_AGAIN} and the same --size and --seed, to another file"


class Obstacle(Struct, frozen=True):
    """Why labels cannot correct a figure."""

    cause: str
    cure: str = f"{_DRAW_AGAIN} and the same --seed, which fills in the labels that still hold"


def graded_cases(ids: Sequence[str], arm: FrozenArm, grader: FrozenGrader) -> list[int]:
    """The numbers of those that neither the arm nor the grader skips."""
    skipped = {*arm.skipped, *grader.skipped}
    return [case for case, case_id in enumerate(ids) if case_id not in skipped]


def population_of(design: Design, ids: Sequence[str], arm: FrozenArm, grader: FrozenGrader) -> str:
    """A digest of the cases that a draw speaks for. Their order does not matter."""
    return digest(sorted(design.cases[case] for case in graded_cases(ids, arm, grader)))


def grading_digest(grader: FrozenGrader) -> str:
    return digest(grader.spec, grader.assertions, grader.threshold)


def identity_of(answer: Answer | None) -> str | None:
    """None if there is no answer to label."""
    if answer is None or answer.cause:
        return None
    return digest(answer.digest, answer.images, length=12)


def edited_since_seen(draw: CasesDrawn, draws: Iterable[CasesDrawn], grading: str) -> list[str]:
    """Which of "grader" and "arm" changed after some of these cases were first drawn.

    It may have been tuned on them, and drawing again with the same seed does not undo that.
    """
    edited: set[str] = set()
    for other in draws:
        same_order = (other.seed, other.grader) == (draw.seed, draw.grader)
        if same_order and not set(other.cases).isdisjoint(draw.cases):
            if other.grading != grading:
                edited.add("grader")
            if _has_a_new_arm(draw, other):
                edited.add("arm")
        if other == draw:
            break
    return sorted(edited)


def _has_a_new_arm(draw: CasesDrawn, earlier: CasesDrawn) -> bool:
    """One that answers as an earlier arm did, as it does once renamed, was not tuned."""
    shared = set(draw.cases) & set(earlier.cases)
    known = [_answers_of(earlier, spec, shared) for spec in earlier.populations]
    new_specs = draw.populations.keys() - earlier.populations.keys()
    return any(_answers_of(draw, spec, shared) not in known for spec in new_specs)


def _answers_of(draw: CasesDrawn, arm_spec: str, cases: set[str]) -> set[tuple[str, str]]:
    answers = [each for each in draw.answers if each.arm_spec == arm_spec]
    return {(each.content, each.identity) for each in answers if each.content in cases}


def why_outdated(
    draw: CasesDrawn | None, design: Design, ids: Sequence[str], arm: FrozenArm
) -> Obstacle | None:
    """As far as the design shows it. `ids` are those of its cases."""
    grader = design.deciding_grader
    assert grader is not None
    if draw is None:
        return Obstacle(
            "the labels were not drawn from this journal",
            f"{_SAME_DRAW}. If the answers are the same, the old file then fits",
        )
    if draw.grader != grader.name:
        return Obstacle(
            f'the labels were drawn for the grader "{draw.grader}"',
            f'{_SAME_DRAW}. If its labels hold for "{grader.name}" too, the old file then fits',
        )
    if arm.plain_spec not in draw.populations:
        return Obstacle(f'"{arm.name}" was edited, renamed or added after the labels were drawn')
    if draw.populations[arm.plain_spec] != population_of(design, ids, arm, grader):
        return Obstacle("cases were added, edited, removed or skipped after the labels were drawn")
    return None
