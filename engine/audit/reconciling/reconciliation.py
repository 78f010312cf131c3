"""What `reconcile` finds."""

from msgspec import Struct

from ....journal.money import Usd
from ....projections.formatting import Notice
from .export_scope import NotCompared
from .export_totals import ComparedTotal


class ComparedCharge(Struct, frozen=True):
    """An attempt, a row of the export, or the two together."""

    attempt: str | None
    request_id: str | None
    line: int | None
    outcome: str | None
    ledger_usd: Usd | None
    provider_usd: Usd | None
    note: str = ""


class Reconciliation(Struct, kw_only=True):
    agrees: bool = True
    """The export bears out the whole ledger."""
    unsure: bool = False
    """Nothing is known to differ, but it cannot be said to agree."""
    agrees_in_part: bool = False
    """It is unsure only because the export does not cover all the spending."""
    provider: str | None = None
    """Whose export it was read as, if any's."""
    in_cents: bool = False
    rows: int = 0
    idle_rows: int = 0
    """Of those, the buckets of time in which nothing was used."""
    matched: int = 0
    differs: list[ComparedCharge] = []
    only_ledger: list[ComparedCharge] = []
    only_provider: list[ComparedCharge] = []
    unknown: list[ComparedCharge] = []
    """Attempts of unknown cost that the export has a row for."""
    unchecked: list[ComparedCharge] = []
    """Attempts whose row has no figure to compare."""
    settled: int = 0
    """How many of the unknown were settled just now."""
    totals: list[ComparedTotal] = []
    """By model and day, for the rows that have no id."""
    not_compared: list[NotCompared] = []
    """The spending that the export does not cover."""
    warnings: list[Notice] = []
