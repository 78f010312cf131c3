"""The templates that an experiment's settings hold, each with the dotted name of its key."""

from collections.abc import Iterator

from msgspec import to_builtins

from ..settings import ArmSettings, GraderSettings, PanelSettings, RubricSettings, TurnSettings
from .template import strings_in

Wordings = Iterator[tuple[str, str]]


def of_arm(arm: ArmSettings) -> Wordings:
    yield from _given(arm, "system", "prompt")
    for turn in () if isinstance(arm.messages, str) else arm.messages or ():
        if isinstance(turn, TurnSettings):
            yield from (("messages", source) for source in strings_in(turn.content))
    if arm.job is not None:
        yield "job.submit.url", arm.job.submit.url
        for source in strings_in(arm.job.submit.json):
            yield "job.submit.json", source


def of_rubric(rubric: RubricSettings) -> Wordings:
    yield from _given(rubric, "context", "system", "prompt")
    for key, assertion in rubric.spelled_out.items():
        yield f"assertions.{key}", assertion.rubric


def of_grader(grader: GraderSettings) -> Wordings:
    yield from of_rubric(grader)
    yield from _given(grader, "equals", "contains", "regex", "number", "json")
    for source in strings_in(to_builtins(grader.tool_call)):
        yield "tool_call", source


def of_panel(panel: PanelSettings) -> Wordings:
    yield from _given(panel, "criteria", "context", "system", "prompt")


def _given(section: object, *keys: str) -> Wordings:
    for key in keys:
        for source in strings_in(getattr(section, key)):
            yield key, source
