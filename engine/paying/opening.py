"""The events that open a run: the close of what a crash left open, its revision and its limits."""

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from ...journal.calibration import Calibration, Selection
from ...journal.design import Design, FrozenCase, FrozenEndpoint
from ...journal.events import (
    EDITION,
    AnswerLapsed,
    AttemptAbandoned,
    CasesFrozen,
    Event,
    LimitsChanged,
    RevisionFrozen,
    RunStarted,
)
from ...journal.value import digest
from ...projections.folds.state import State
from ..endpoints.secrets.secrets import Secrets
from ..endpoints.secrets.typed import masked
from ..files.jsontext import dump

_CASES_PER_EVENT = 100


class FrozenExperiment(Struct, frozen=True):
    """What a run's calls are for. The paid path only journals it, and can do without one."""

    design: Design | Calibration | None = None
    settings: dict[str, Any] = {}
    new_cases: Sequence[FrozenCase] = ()
    """Those that the journal does not hold yet."""
    selection: Selection | None = None
    name: str | None = None
    file: str | None = None
    """Its path from the journal's folder."""
    lapsed: Sequence[AnswerLapsed] = ()
    in_full: bool = False


def opening_events(
    state: State,
    experiment: FrozenExperiment,
    endpoints: dict[str, FrozenEndpoint],
    limits: LimitsChanged,
    secrets: Secrets,
) -> Iterator[Event]:
    for attempt in state.orphaned_attempts():
        yield AttemptAbandoned(attempt)

    cases = experiment.new_cases
    for start in range(0, len(cases), _CASES_PER_EVENT):
        yield CasesFrozen(_scrubbed_cases(cases[start : start + _CASES_PER_EVENT], secrets))

    # Undoing an edit goes back to the earlier revision.
    content = digest(experiment.design, endpoints, experiment.settings)
    known = {frozen.digest: frozen.revision for frozen in state.revisions.all}
    revision = known.get(content, len(state.revisions.all) + 1)
    if content not in known:
        settings = secrets.scrub_value(masked(experiment.settings))
        design = experiment.design
        if isinstance(design, Calibration):
            design = _scrubbed_feedback(design, secrets)
        yield RevisionFrozen(revision, content, design, endpoints, settings)

    if limits != LimitsChanged(state.budget.limits, state.budget.warn_only):
        yield limits
    run = len(state.runs.all) + 1
    yield RunStarted(
        run,
        revision,
        experiment.selection,
        EDITION,
        experiment.name,
        experiment.file,
        experiment.in_full,
    )
    yield from experiment.lapsed


def _scrubbed_cases(cases: Sequence[FrozenCase], secrets: Secrets) -> tuple[FrozenCase, ...]:
    if not secrets.found_in(dump(cases)):
        return tuple(cases)
    return tuple(replace(case, fields=secrets.scrub_value(case.fields)) for case in cases)


def _scrubbed_feedback(design: Calibration, secrets: Secrets) -> Calibration:
    labels = [replace(label, feedback=secrets.scrub(label.feedback)) for label in design.labels]
    return replace(design, labels=tuple(labels))
