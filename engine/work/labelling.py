"""Puts what `decide.labels` says into the design, so that the report needs no file."""

from collections.abc import Sequence

from msgspec.structs import replace

from ...journal.design import Design
from ...projections.folds.state import State
from ...projections.formatting import Notice
from ...projections.views.warnings.labels import about_outdated_labels
from ..experiment.cases import Case
from ..experiment.drawn_labels import DrawnLabelFile
from ..experiment.load import Experiment


def with_labels(
    design: Design, experiment: Experiment, cases: Sequence[Case], state: State
) -> tuple[Design, list[Notice]]:
    """A fault in the file is an error. Outdated labels are only warned of, since it takes a run to
    get the answers for new ones.
    """
    decide = experiment.settings.decide
    if decide is None or decide.labels is None:
        return design, []
    assert design.decide is not None
    ids = [case.id for case in cases]
    file = DrawnLabelFile(experiment, design, ids, state.draws.by_position)
    design = replace(design, decide=replace(design.decide, labels=file.labels))
    return design, [*file.notices, *about_outdated_labels(state, design, ids)]
