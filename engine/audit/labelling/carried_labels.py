"""The labels of earlier draws that still hold for a new one.

Labels are the costly part. One holds for the same grader, case id and answer, as long as the fields
that stood beside it are unchanged, whatever has become of the arms and of the other columns.
"""

from collections import defaultdict
from collections.abc import Sequence

from ....journal.design import Design
from ....journal.events import CasesDrawn, DrawnAnswer, RevisionFrozen
from ....journal.value import digest
from ....projections.folds.state import State
from ....projections.folds.texts import Texts
from ...files.names import Fields
from .shown_fields import shown_fields


def carried_labels(state: State, texts: Texts, draw: CasesDrawn) -> dict[str, bool]:
    """By the id of a row of `draw`. The labels last decided by come before older ones."""
    design = state.revisions.design
    assert design is not None
    carried: dict[str, bool] = {}
    for position, passed in _labels_decided_by(state).items():
        earlier = state.draws.by_position[position]
        if earlier.grader != draw.grader:
            continue
        # A field that the judge has come to read since must not have changed either.
        seen = shown_fields(state, texts, _revision_at(state, position), earlier)
        names = [*seen, *design.judged_fields]
        labels: defaultdict[str, set[bool]] = defaultdict(set)
        for answer in earlier.answers:
            labels[_as_seen(state, texts, answer, names)].add(passed[answer.id])
        for answer in draw.answers:
            found = labels[_as_seen(state, texts, answer, names)]
            if answer.id in passed:
                carried[answer.id] = passed[answer.id]
            elif len(found) == 1:  # Two rows that looked the same may be labelled differently.
                (carried[answer.id],) = found
    return carried


def _labels_decided_by(state: State) -> dict[int, dict[str, bool]]:
    """By the position of each draw, its last labels. The draw that was last used comes last."""
    by_draw: dict[int, dict[str, bool]] = {}
    for run in state.runs.all:
        design = state.revisions.numbered(run.revision).design
        rule = design.decide if isinstance(design, Design) else None
        if rule and rule.labels and rule.labels.draw is not None:
            by_draw.pop(rule.labels.draw, None)
            by_draw[rule.labels.draw] = rule.labels.passed
    return by_draw


def _revision_at(state: State, position: int) -> RevisionFrozen:
    """That of the experiment's last run to end before it, or of its first if none had ended."""
    found: RevisionFrozen | None = None
    for run in state.runs.all:
        revision = state.revisions.numbered(run.revision)
        had_ended = run.end_position is not None and run.end_position < position
        if isinstance(revision.design, Design) and (had_ended or found is None):
            found = revision
    assert found is not None
    return found


def _as_seen(state: State, texts: Texts, answer: DrawnAnswer, names: Sequence[str]) -> str:
    fields = Fields(texts.fields(answer.content))
    case_id = state.revisions.cases[answer.content].id
    return digest(case_id, answer.identity, [fields.get(name) for name in names])
