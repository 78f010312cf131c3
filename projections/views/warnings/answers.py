"""Reasons for doubt that show in the answers and grades themselves."""

from collections import Counter
from collections.abc import Iterator

from ....journal.calibration import Calibration
from ....journal.design import Design
from ....journal.events import EDITION
from ....journal.units import Answer
from ...folds.state import State
from ...folds.stints import grade_specs
from ...folds.units import FiledUnit, parts_of
from ...formatting import Notice, counted
from ...grades.table import GradeTable


def about_editions(state: State) -> Iterator[Notice]:
    """Of the experiment and of the calibration, each as it was last run."""
    if all(run.edition >= EDITION for run in state.runs.all):
        return
    commands = {"run": state.revisions.design, "calibrate": state.revisions.calibration}
    for command, design in commands.items():
        outdated = _outdated_grades(state, design) if design else 0
        if outdated:
            yield Notice(
                "earlier_edition",
                f"An earlier release made {counted(outdated, 'grade')}, by rules that have been "
                f"corrected since. `{command}` grades those answers again from the saved replies, "
                "and buys only a request that has changed.",
            )


def about_redacted_verdicts(state: State) -> Iterator[Notice]:
    """A verdict can be the very word that was removed, or be found by a pattern that holds it."""
    redacted = set(state.saved_calls.redacted)
    if not redacted:
        return
    cases: list[str] = []
    for design in filter(None, (state.revisions.design, state.revisions.calibration)):
        for filed in _filed_grades(state, design):
            parts = [filed.unit, *parts_of(filed.unit)]
            if any(redacted.intersection(part.attempts) for part in parts):
                cases.append(filed.unit.case)
    if cases:
        yield Notice(
            "redacted",
            f"A secret was removed from judges' replies for {counted(len(cases), 'grade')} "
            f'(first: "{min(cases)}"), which may have changed or lost their verdicts. '
            "If it is only a placeholder, choose one that no reply holds.",
        )


def _outdated_grades(state: State, design: Design | Calibration) -> int:
    return sum(filed.edition < EDITION for filed in _filed_grades(state, design))


def _filed_grades(state: State, design: Design | Calibration) -> Iterator[FiledUnit]:
    """Those that the report rests on."""
    if isinstance(design, Calibration):
        contents = {label.content for label in design.labels}
        for spec in set(_candidate_specs(design)):
            yield from _filed_under(state, spec, contents)
        return
    contents = set(design.cases)
    skipped = {each.spec: set(each.skipped) for each in (*design.arms, *design.graders)}
    for spec in grade_specs(design):
        *arm_specs, _ = spec.split(".")
        left_out = set[str]().union(*[skipped.get(part, ()) for part in spec.split(".")])
        for filed in _filed_under(state, spec, contents):
            unit = filed.unit
            if unit.repeat >= design.repeats or unit.case in left_out:
                continue
            answers = [state.units.get(Answer, arm, unit.content, unit.repeat) for arm in arm_specs]
            if all(answer and not answer.cause for answer in answers):
                yield filed


def _filed_under(state: State, spec: str, contents: set[str]) -> Iterator[FiledUnit]:
    for by_content in state.units.latest.get(spec, {}).values():
        yield from (by_content[content] for content in contents & by_content.keys())


def _candidate_specs(design: Calibration) -> Iterator[str]:
    for candidate in design.candidates:
        for graders in candidate.graders.values():
            yield from (grader.spec for grader in graders.values())


def about_answers(table: GradeTable) -> Iterator[Notice]:
    entries = table.state.ledger.entries
    endpoints = table.state.ledger.endpoints
    for arm in table.design.arms:
        answers = table.odd_answers(arm)
        if redacted := [answer.case for answer in answers if answer.redacted]:
            yield Notice(
                "redacted",
                f'A secret was removed from {counted(len(redacted), "answer")} of "{arm.name}" '
                f'before grading (first: "{redacted[0]}"), which may have changed the grades. '
                "If it is only a placeholder, choose one that no answer holds.",
            )
        cut_off: Counter[str] = Counter()
        for answer in answers:
            if answer.cause == "truncated" and answer.attempts:
                cut_off[endpoints[entries[answer.attempts[-1]].endpoint].model] += 1
        for model, number in cut_off.items():
            yield Notice(
                "truncated",
                f"max_tokens, which counts reasoning too, cut off {counted(number, 'answer')} of "
                f'"{arm.name}". To grade them, raise models.{model}.max_tokens.',
            )
