"""Where a metered program failed, or the meter itself changed what it answered."""

from collections.abc import Iterator
from itertools import chain

from ....journal.money import dollars
from ...folds.texts import Texts
from ...formatting import Notice, counted
from ...grades.table import GradeTable

_MOST_CHARACTERS = 300


def about_metered_arms(table: GradeTable, texts: Texts) -> Iterator[Notice]:
    capped = table.state.relayed_calls.cut_off
    for arm in table.design.arms:
        answers = chain.from_iterable(table.answers(arm)) if capped else ()
        if cut_off := [each.case for each in answers if capped.intersection(each.attempts)]:
            yield Notice(
                "cut_off",
                f"The meter's output cap cut off a reply in {counted(len(cut_off), 'answer')} of "
                f'"{arm.name}" (first: "{cut_off[0]}"), which may have changed the grades. '
                f"Raise it with arms.{arm.name}.max_tokens.",
            )
        odd = table.odd_answers(arm)
        if limited := [each for each in odd if each.cause == "limit"]:
            yield Notice(
                "case_limit",
                f"max_usd ({dollars(limited[0].allowance)}) had no room for the next call in "
                f'{counted(len(limited), "answer")} of "{arm.name}" (first: "{limited[0].case}"; '
                f"`show` has the figures). Raise arms.{arm.name}.max_usd, or lower the calls' "
                f"holds with arms.{arm.name}.max_tokens.",
            )
        if failed := [each for each in odd if each.program and each.cause == "error"]:
            last_line = texts.written(failed[0]).detail.strip().rpartition("\n")[2]
            yield Notice(
                "program_failed",
                f'"{arm.name}" failed in {counted(len(failed), "answer")} (first: '
                f'"{failed[0].case}"; `show` has the whole error): {last_line[:_MOST_CHARACTERS]}',
            )
