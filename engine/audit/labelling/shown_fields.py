"""Which of a case's fields stand beside a drawn answer, for whoever labels it.

They are those that a judge is shown. But a Python grader may read any, and with column arms nothing
may say which field is the question. Then all are shown, except any that may give away the arm or
the grade.
"""

import re
from collections.abc import Collection, Sequence
from typing import Any

from ....journal.design import Design
from ....journal.events import CasesDrawn, RevisionFrozen
from ....projections.folds.state import State
from ....projections.folds.texts import Texts, as_text
from ...experiment.labels import answer_digest
from ...files.jsontext import as_dict, as_str
from ...files.names import fold

_WORDS_OF_A_GRADE = frozenset(
    {"grade", "graded", "score", "scores", "pass", "passed", "failed", "verdict", "rating"}
    | {"judge", "judged", "judgment", "judgement", "winner", "preferred", "chosen", "rejected"}
)


def shown_fields(
    state: State, texts: Texts, revision: RevisionFrozen, draw: CasesDrawn
) -> list[str]:
    """`revision` is the one that the draw was made at."""
    design = revision.design
    assert isinstance(design, Design)
    of_arms = _columns_of_arms(state.revisions.all[: revision.revision])
    shown = [name for name in design.judged_fields if fold(name) not in of_arms]
    grader = as_dict(as_dict(revision.settings.get("graders")).get(draw.grader))
    if shown and not grader.get("python"):
        return shown

    cases = {content: texts.fields(content) for content in draw.cases}
    id_column = as_str(as_dict(revision.settings.get("cases")).get("id")) or "id"
    settled = {*map(fold, shown), *of_arms, fold(id_column)}
    telling = [*of_arms, *(arm.name for arm in design.arms), draw.grader]
    for name in dict.fromkeys(name for fields in cases.values() for name in fields):
        if fold(name) in settled or _is_named_after(name, telling):
            continue
        if not _holds_an_arms_answers(name, cases, draw):
            shown.append(name)
    return shown


def _columns_of_arms(revisions: Sequence[RevisionFrozen]) -> set[str]:
    columns: set[str] = set()
    for revision in revisions:
        for arm in as_dict(revision.settings.get("arms")).values():
            if column := as_str(as_dict(arm).get("column")):
                columns.add(fold(column))
    return columns


def _is_named_after(column: str, names: Collection[str]) -> bool:
    """After one of those, as `new_model` is after `new`, or after a grade."""
    words = _words(column)
    if words & _WORDS_OF_A_GRADE or words - {"is"} == {"correct"}:
        return True
    return any(each and each <= words for each in map(_words, names))


def _words(name: str) -> set[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return set(re.findall(r"[^\W_]+", spaced.lower()))


def _holds_an_arms_answers(column: str, cases: dict[str, dict[str, Any]], draw: CasesDrawn) -> bool:
    """As it does if a Python arm only hands on what was saved there."""
    matches: dict[str, bool] = {}
    for answer in draw.answers:
        cell = answer_digest(as_text(cases[answer.content].get(column, "")))
        matches[answer.arm_spec] = matches.get(answer.arm_spec, True) and cell == answer.shown
    return any(matches.values())
