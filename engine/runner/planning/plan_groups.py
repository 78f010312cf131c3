"""The plan's rows: the calls of one role to one model, with their dollars added up."""

from collections.abc import Sequence

from msgspec import Struct

from ....journal.events import Role
from ....journal.money import Usd, to_usd
from ....journal.prices import Price
from .case_estimates import CaseTally
from .estimates import Tally


class PlanGroup(Struct, frozen=True, kw_only=True):
    role: Role
    model: str
    calls: int
    estimate_usd: Usd | None
    worst_case_usd: Usd | None
    basis: str
    simulated: bool
    price: str
    """Where the price comes from, with the name that the table matched."""
    batched: int = 0
    """How many of its calls go in batches."""


def group_of(role: Role, tallies: Sequence[Tally]) -> PlanGroup:
    frozen = tallies[0].endpoint.frozen
    bases = dict.fromkeys(basis for tally in tallies for basis in tally.bases())
    return PlanGroup(
        role=role,
        model=tallies[0].endpoint.name_in_plan,
        calls=sum(tally.calls for tally in tallies),
        estimate_usd=to_usd(likely_total(tallies)),
        worst_case_usd=to_usd(worst_total(tallies)),
        basis="; ".join(bases),
        simulated=frozen.simulated,
        price=_price_source(frozen.price),
        batched=sum(tally.calls for tally in tallies if tally.endpoint.frozen.batched),
    )


def metered_group(tally: CaseTally) -> PlanGroup:
    """It goes by its arm's name, since the program chooses the models."""
    return PlanGroup(
        role="arm",
        model=tally.arm,
        calls=tally.calls,
        estimate_usd=to_usd(tally.likely_usd),
        worst_case_usd=to_usd(tally.worst_usd),
        basis=tally.basis,
        simulated=tally.is_simulated,
        price="metered",
    )


def _priced(tallies: Sequence[Tally]) -> bool:
    return all(tally.endpoint.priced for tally in tallies)


def _bounded(tallies: Sequence[Tally]) -> bool:
    if any(tally.guessed or tally.endpoint.usd_doubts for tally in tallies):
        return False
    return _priced(tallies)


def likely_total(tallies: Sequence[Tally]) -> int | None:
    if not _priced(tallies):
        return None
    return sum(tally.likely_usd for tally in tallies)


def worst_total(tallies: Sequence[Tally]) -> int | None:
    if not _bounded(tallies):
        return None
    return sum(tally.worst_usd for tally in tallies)


def worst_with_retries(tallies: Sequence[Tally]) -> int | None:
    if not _bounded(tallies):
        return None
    return sum(tally.worst_usd_with_retries for tally in tallies)


def _price_source(price: Price | None) -> str:
    if price is None:
        return "unpriced"
    return f"{price.source}, {price.matched}" if price.matched else price.source
