"""The events that open a run: its revision, its limits, and the close of whatever a crash left open."""

from collections.abc import Iterator

import msgspec

from ...journal.design import FrozenCase
from ...journal.events import (
    AttemptAbandoned,
    CasesFrozen,
    Event,
    LimitsChanged,
    RevisionFrozen,
    RunStarted,
)
from ...journal.limits import Limit
from ...journal.value import digest
from ...projections.folds.state import State
from ..endpoints.secrets import without_secrets
from ..work.workload import Workload

_CASES_AN_EVENT = 100


def opening_events(workload: Workload, state: State, limits: tuple[Limit, ...]) -> Iterator[Event]:
    yield from map(AttemptAbandoned, state.orphaned_attempts())
    new = [
        FrozenCase(c.id, c.content, c.fields)
        for c in workload.cases
        if c.content not in state.revisions.cases
    ]
    for start in range(0, len(new), _CASES_AN_EVENT):
        yield CasesFrozen(tuple(new[start : start + _CASES_AN_EVENT]))

    catalog = workload.catalog
    settings = without_secrets(msgspec.to_builtins(catalog.experiment.settings)) | dict(
        workload.included
    )
    # Limits have an event of their own, so raising one makes no new revision.
    settings.pop("limits", None)
    content = digest(workload.design, catalog.frozen, settings)
    revision = next((each.revision for each in state.revisions.all if each.digest == content), None)
    if revision is None:
        revision = len(state.revisions.all) + 1
        yield RevisionFrozen(
            revision,
            content,
            workload.design,
            catalog.frozen,
            catalog.secrets.scrub_value(settings),
        )

    warn_only = catalog.experiment.settings.limits.on_exceed == "warn"
    if (limits, warn_only) != (state.budget.limits, state.budget.warn_only):
        yield LimitsChanged(limits, warn_only)
    yield RunStarted(len(state.runs.all) + 1, revision, workload.selection)
