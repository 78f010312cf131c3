"""Checks that batch rates were charged for the items of batches, and for nothing else."""

from collections.abc import Iterator

from ...journal.design import FrozenEndpoint
from ...journal.events import AttemptStarted
from ...projections.folds.state import State
from ...projections.grades.direct_costs import direct_endpoint


def twin_problems(state: State, endpoint: FrozenEndpoint) -> Iterator[str]:
    if endpoint.batched and direct_endpoint(state, endpoint, state.ledger.revision) is None:
        yield "it gives batch rates to a model that its revision does not have"


def item_problems(state: State, started: AttemptStarted) -> Iterator[str]:
    has_batch_rates = state.ledger.endpoints[started.endpoint].batched
    if has_batch_rates and started.batch is None:
        yield "it is at batch rates, but is in no batch"
    if started.batch is not None and not has_batch_rates:
        yield "it is in a batch, but is not at batch rates"
    if started.call in state.batches.waiting:
        yield "a call was bought again while an open batch had it"
