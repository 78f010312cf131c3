"""An experiment as its run journals it."""

from pathlib import Path

import msgspec

from ...journal.design import FrozenCase
from ...projections.folds.state import State
from ..endpoints.secrets.secrets import without_secrets
from ..experiment.load import Experiment
from ..paying.opening import FrozenExperiment
from ..queries.experiment_files import path_from
from ..work.workload import Workload


def freeze(
    experiment: Experiment, journal: Path, workload: Workload, state: State, in_full: bool
) -> FrozenExperiment:
    settings = msgspec.to_builtins(experiment.settings)
    frozen_settings = without_secrets(settings) | dict(workload.included)
    # Limits have an event of their own, so raising one makes no new revision.
    frozen_settings.pop("limits", None)
    new_cases = [
        FrozenCase(case.id, case.content, case.shown_fields)
        for case in workload.cases
        if case.content not in state.revisions.cases
    ]
    return FrozenExperiment(
        workload.design,
        frozen_settings,
        new_cases,
        workload.selection,
        name=experiment.path.stem,
        file=path_from(journal, experiment.path),
        lapsed=workload.lapsed,
        in_full=in_full,
    )
