"""Warns of a `tool_call` check for a tool that no arm offers, whose name is likely misspelt."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from ....projections.formatting import Notice
from ...errors import InputError, Place, suggest
from ...experiment.cases import Case
from ...experiment.settings import Settings
from ...experiment.templates.template import DataTemplate
from ...files.jsontext import as_dict, as_list, as_str
from ..grading.checks.kinds import CheckGrader
from ..grading.checks.own_checks import OwnChecksGrader
from ..grading.checks.tool_call_check import ToolCall
from ..grading.grader import Grader
from .unseen_tools import looks_for_a_call

_MOST_NOTICES = 5


def unoffered_tools(
    settings: Settings, graders: Sequence[Grader], cases: Sequence[Case]
) -> Iterator[Notice]:
    first_to_name: dict[str, str] = {}
    for grader in filter(looks_for_a_call, graders):
        for name, case in _names_looked_for(grader, cases):
            first_to_name.setdefault(name, f'"{grader.name}", on case "{case.id}",')
    offered = _names_offered(settings, cases) if first_to_name else None
    if not offered:  # Where it is known that there are none, `unseen_tools` says so.
        return
    for name in [name for name in first_to_name if name not in offered][:_MOST_NOTICES]:
        message = f'{first_to_name[name]} looks for a call to "{name}", which no arm offers.'
        yield Notice("tool_not_offered", f"{message} {suggest(name, offered)}")


def _names_looked_for(grader: Grader, cases: Sequence[Case]) -> Iterator[tuple[str, Case]]:
    for case in cases:
        if grader.skips(case):
            continue
        for check in _calls_checked(grader, case):
            with suppress(InputError, ValueError):  # The plan refuses such a case, with its place.
                if name := check.name_for(case):
                    yield name, case


def _calls_checked(grader: Grader, case: Case) -> list[ToolCall]:
    if isinstance(grader, OwnChecksGrader):
        checks = [each.check for each in grader.checks_of(case)]
    else:
        checks = [grader.check] if isinstance(grader, CheckGrader) else []
    return [check for check in checks if isinstance(check, ToolCall)]


def _names_offered(settings: Settings, cases: Sequence[Case]) -> list[str] | None:
    """None if some arm may offer tools that the file does not show."""
    names: set[str] = set()
    for arm in settings.arms.values():
        model = settings.models.get(arm.model or "")
        if arm.python or arm.meter or (model and "tools" in model.params):
            return None
        if isinstance(arm.tools, str):
            names.update(_names_in_column(arm.tools, cases))
        else:
            names.update(tool.name for tool in arm.tools)
    return sorted(names)


def _names_in_column(source: str, cases: Sequence[Case]) -> Iterator[str]:
    template = DataTemplate.of_column(Place(), source)
    for case in cases:
        with suppress(InputError, ValueError):
            for tool in map(as_dict, as_list(template.render(case.fields, case.where))):
                if name := as_str((as_dict(tool.get("function")) or tool).get("name")):
                    yield name
