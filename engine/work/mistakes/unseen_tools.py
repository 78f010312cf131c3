"""Warns of a `tool_call` check on an arm whose calls to tools it will never see."""

from collections.abc import Collection, Iterator, Sequence

from ....projections.formatting import Notice
from ...experiment.settings import ArmSettings, Settings
from ..grading.checks.kinds import CheckGrader
from ..grading.checks.own_checks import OwnChecksGrader
from ..grading.checks.tool_call_check import ToolCall
from ..grading.grader import Grader

_UNGRADED = "so those answers will be ungraded"


def unseen_tools(
    settings: Settings, graders: Sequence[Grader], arms_with_llm: Collection[str]
) -> Iterator[Notice]:
    grader = next(filter(looks_for_a_call, graders), None)
    if grader is None:
        return
    for name, arm in settings.arms.items():
        if arm.meter or name in arms_with_llm:
            continue
        if problem := _problem_with(arm, settings):
            message = f'"{grader.name}" looks for a tool call, but "{name}" {problem}'
            yield Notice("tool_calls_unseen", message)


def looks_for_a_call(grader: Grader) -> bool:
    if isinstance(grader, OwnChecksGrader):
        return any(isinstance(each.check, ToolCall) for each in grader.every_check)
    return isinstance(grader, CheckGrader) and isinstance(grader.check, ToolCall)


def _problem_with(arm: ArmSettings, settings: Settings) -> str | None:
    if arm.python or arm.command:
        return f"makes its calls out of sight, {_UNGRADED}. Give it  meter: true."
    model = settings.models.get(arm.model or "")
    if model is None or model.command:
        return f"gives only an answer, {_UNGRADED}."
    # In a rehearsal a simulated model stands in for any arm, and has no params.
    if model.provider == "simulated" or arm.given("tools") or "tools" in model.params:
        return None
    return "offers its model no tools. Add tools."
