"""The tools that ran for an answer, and the warnings about them."""

from collections.abc import Iterator
from itertools import chain

from msgspec import Struct

from ....journal.units import Answer
from ...folds.state import State
from ...folds.texts import Texts
from ...formatting import Notice, counted
from ...grades.table import GradeTable


class ToolRunDetail(Struct, frozen=True):
    tool: str
    cut_off: int
    """How many times it began and never ended, before the run that did."""
    ms: int
    error: str | None


def tool_run_details(state: State, texts: Texts, answer: Answer) -> list[ToolRunDetail]:
    details: list[ToolRunDetail] = []
    for key in answer.tool_runs or ():
        run = state.tool_runs.by_key[key]
        finished = texts.tool_result(key)
        assert finished is not None
        details.append(ToolRunDetail(run.tool, run.starts - 1, finished.ms, finished.error))
    return details


def about_tools(table: GradeTable) -> Iterator[Notice]:
    by_key = table.state.tool_runs.by_key
    if not by_key:
        return
    for arm in table.design.arms:
        ran_again: list[str] = []
        failed: list[str] = []
        for answer in chain.from_iterable(table.answers(arm)):
            runs = [by_key[key] for key in answer.tool_runs or ()]
            if any(run.starts > 1 for run in runs):
                ran_again.append(answer.case)
            if any(run.failed for run in runs):
                failed.append(answer.case)
        if ran_again:
            yield Notice(
                "tool_ran_again",
                f"A tool was cut off midway and ran again for {_some(arm.name, ran_again)}. "
                "What it did may have been done twice.",
            )
        if failed:
            yield Notice(
                "tool_failed",
                f"A tool failed for {_some(arm.name, failed)}. The model was told the error and "
                "went on; `evalledger show` has the traceback. To run it again, edit it or change "
                "its version.",
            )


def _some(arm: str, cases: list[str]) -> str:
    return f'{counted(len(cases), "answer")} of "{arm}" (first: "{cases[0]}")'
