"""Keys that have got into the cases or the labels, as they do when those are made from logs.

A case is sent to providers and copied into every report, so one that holds a live key is refused.
A secret that could be there by chance, such as a word, must not stop the run. The case is used as
it is, and the journal's copy loses the word.
"""

from collections.abc import Iterator

from ...journal.calibration import Calibration
from ...projections.formatting import Notice
from ..endpoints.secrets.known import Found
from ..endpoints.secrets.secrets import Secrets
from ..errors import InputError
from ..files.jsontext import dump
from ..work.workload import Workload

_CASES_AT_ONCE = 1000


def check_cases(workload: Workload, secrets: Secrets) -> list[Notice]:
    """Raises InputError for a live key."""
    first_places: dict[str | None, str] = {}
    for where, found in _secrets_in(workload, secrets):
        if found.is_live:
            raise InputError(
                f"{where}: this row holds the key in {found.variable}, which would be sent and "
                f"journaled. Take it out of the row, or unset {found.variable} if it is no secret."
            )
        first_places.setdefault(found.variable, where)
    return [_notice(variable, where) for variable, where in first_places.items()]


def _secrets_in(workload: Workload, secrets: Secrets) -> Iterator[tuple[str, Found]]:
    """Each with the place of its row."""
    cases = workload.cases
    rows: list[object] = [case.fields for case in cases]
    if isinstance(workload.design, Calibration):
        # A label's feedback and tags are not among its fields.
        pairs = zip(rows, workload.design.labels, strict=True)
        rows = [[row, each.id, each.feedback, each.tags] for row, each in pairs]
    for start in range(0, len(rows), _CASES_AT_ONCE):
        end = start + _CASES_AT_ONCE
        if not secrets.found_in(dump(rows[start:end])):
            continue
        for case, row in zip(cases[start:end], rows[start:end], strict=True):
            for found in secrets.found_in(dump(row)):
                yield case.where, found


def _notice(variable: str | None, where: str) -> Notice:
    secret = f"the value of {variable}" if variable else "a credential from the experiment file"
    return Notice(
        "secret_in_cases",
        f"{where} holds {secret}. It is sent as it is, but removed from the journal and from "
        "answers, which can change a grade. Give the secret a value that no case holds.",
    )
