"""Where the money went: to which roles, and to which cases and attempts most.

Each is ranked as a limit counts it, so an attempt that is unknown or open is at its hold.
"""

from collections import defaultdict
from collections.abc import Sequence
from heapq import nlargest
from itertools import groupby

from msgspec import Struct
from msgspec.structs import asdict

from ...folds.ledger import Entry
from ...folds.state import Read, State
from ...folds.texts import Texts
from ..details.attempt_detail import AttemptDetail, attempt_detail
from .spend import Group, Spend, Totals, combine, total


class RoleSpend(Struct, frozen=True):
    subtotal: Group
    models: list[Group]


def by_role(spend: Spend) -> list[RoleSpend]:
    """`spend` is grouped by role and then by model, as a report's is."""
    roles: list[RoleSpend] = []
    for role, groups in groupby(spend.groups, key=lambda group: str(group.role)):
        models = list(groups)
        subtotal = Group(**asdict(combine(models)), role=role, model="")
        roles.append(RoleSpend(subtotal, models))
    return roles


class CaseCost(Struct, frozen=True):
    """Over every revision, as in `spend --by case`."""

    case: str
    totals: Totals
    committed: int
    """In picodollars."""


class Dearest:
    def __init__(self, state: State, read: Read) -> None:
        self._texts = Texts(state, read)
        self._ledger = state.ledger
        self._unmetered = state.own_code.names()
        design = state.revisions.design
        self.present_cases = frozenset(state.revisions.case_ids(design) if design else ())
        """Money may also have gone on labels, and on cases that have since been taken out."""
        self._by_case: defaultdict[str, list[Entry]] = defaultdict(list)
        for entry in state.ledger.entries.values():
            if entry.purpose.case is not None:
                self._by_case[entry.purpose.case].append(entry)

    def of_case(self, case: str) -> CaseCost:
        entries = self._by_case.get(case, [])
        return CaseCost(case, total(self._ledger, entries, self._unmetered), _committed(entries))

    def of_attempt(self, attempt_id: str) -> int:
        """In picodollars."""
        entry = self._ledger.find(attempt_id)
        return entry.committed if entry else 0

    def cases(self, most: int) -> list[CaseCost]:
        """The dearest first, and none that cost nothing or is unpriced."""
        names = nlargest(most, self._by_case, key=lambda case: _committed(self._by_case[case]))
        return [cost for cost in map(self.of_case, names) if cost.committed]

    def attempts(self, most: int) -> list[AttemptDetail]:
        """Likewise."""
        entries = nlargest(most, self._ledger.entries.values(), key=lambda entry: entry.committed)
        return [
            attempt_detail(self._ledger, self._texts, entry) for entry in entries if entry.committed
        ]


def _committed(entries: Sequence[Entry]) -> int:
    return sum([entry.committed for entry in entries])
