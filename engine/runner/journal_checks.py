"""Refuses work that does not belong in the journal that it would be written to."""

from pathlib import Path

from ...projections.folds.state import State
from ..errors import InputError
from ..work.workload import Workload


def require_no_real_work(state: State, folder: Path) -> None:
    if not all(endpoint.simulated for endpoint in state.ledger.endpoints.values()):
        raise InputError(
            f"--simulate: {folder} holds real work. Give the rehearsal another --journal."
        )


def require_case_ids_unlike_attempts(state: State, workload: Workload) -> None:
    """`show` takes either kind of id."""
    journal_id = state.ledger.journal_id
    if not journal_id:
        return
    for case in workload.cases:
        if case.id.startswith(f"{journal_id}-"):
            raise InputError(
                f'{case.where}: "{case.id}" has the form of an attempt id. Give it another.'
            )
