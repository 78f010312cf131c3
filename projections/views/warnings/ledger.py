"""Reasons for doubt that show in the ledger: what was paid, and which model answered."""

from collections import Counter
from collections.abc import Iterator

from ....journal.model_names import same_model
from ....journal.money import dollars
from ...calibration.judge_history import served_models
from ...folds.budget import NOTHING, Budget, describe
from ...folds.ledger import Ledger
from ...folds.runs import RunState
from ...folds.state import State
from ...formatting import Notice, counted
from ..spending.spend import Totals
from .prices import about_prices


def about_money(state: State, totals: Totals, run_state: RunState) -> Iterator[Notice]:
    if state.revisions.simulated:
        message = "Simulated: some or all replies were made up offline, and not billed."
        yield Notice("simulated", message)
    elif totals.simulated:
        message = "The ledger includes the unbilled spend of earlier simulated runs."
        yield Notice("simulated_spend", message)
    if run_state != "complete" and not _holds_only_programs(state):
        yield Notice("partial", f"These results are partial: the run is {run_state}.")
    yield from about_attempts(state, totals)


def _holds_only_programs(state: State) -> bool:
    """Their calls have no results, partial or whole."""
    revisions = state.revisions
    return bool(state.runs.program_revisions) and not (revisions.design or revisions.calibration)


def about_attempts(state: State, totals: Totals) -> Iterator[Notice]:
    yield from _about_missing_costs(totals, state)
    yield from about_prices(state)
    yield from _about_overruns(state.ledger)
    yield from _about_broken_limits(state)
    yield from _about_passed_limits(state.budget)


def _about_missing_costs(totals: Totals, state: State) -> Iterator[Notice]:
    if totals.attempts.unknown:
        attempts = counted(totals.attempts.unknown, "attempt")
        unbounded = _unknown_and_unbounded(state)
        has_bound = totals.unknown_usd and not unbounded
        up_to = f", for up to {dollars(totals.unknown_usd)}" if has_bound else ""
        yield Notice("unknown_cost", f"{attempts} may have been billed{up_to}.")
        for model, count in unbounded.items():
            yield Notice(
                "unbounded",
                f'The unknown cost of {counted(count, "attempt")} on "{model}" has no bound, so '
                "the bill may be above the ledger's total. reconcile can settle it.",
            )
    if totals.attempts.unpriced:
        attempts = counted(totals.attempts.unpriced, "attempt")
        yield Notice("unpriced", f"No dollar figure includes the {attempts} on unpriced models.")


def _unknown_and_unbounded(state: State) -> Counter[str]:
    """By model. Once an endpoint has charged more than a hold, none of its holds is a bound."""
    counts: Counter[str] = Counter()
    for subtotal in state.subtotals.by_kind.values():
        entry = subtotal.like
        if entry.outcome != "unknown" or entry.unpriced:
            continue
        raised = state.observed_costs.least_holds.get(entry.endpoint, NOTHING)
        if entry.hold_basis == "unbounded" or raised.usd:
            counts[state.ledger.endpoints[entry.endpoint].model] += subtotal.attempts
    return counts


def _about_overruns(ledger: Ledger) -> Iterator[Notice]:
    overran = [entry for entry in ledger.entries.irregular() if entry.overran]
    if not overran:
        return
    models = sorted({ledger.endpoints[entry.endpoint].model for entry in overran})
    excess = sum((entry.cost or 0) - (entry.hold or 0) for entry in overran)
    yield Notice(
        "over_hold",
        f"{counted(len(overran), 'attempt')} on {', '.join(models)} cost more than the hold, "
        f"by {dollars(excess)} in all. The true cost is booked, and later holds are raised.",
    )


def _about_broken_limits(state: State) -> Iterator[Notice]:
    budget = state.budget
    if budget.warn_only:
        return
    for limit in budget.limits:
        if limit.measure not in ("usd", "tokens"):
            continue
        used = budget.used_of(limit)
        if used <= limit.value:
            continue
        # A limit that is passed by more than this was lowered after the spending.
        if used - limit.value <= getattr(state.subtotals.above_holds, limit.measure):
            yield Notice(
                "over_limit",
                f"{limit.name} ({describe(limit, limit.value)}) was passed: "
                f"{describe(limit, used)} is used, since a call took more than its hold.",
            )


def _about_passed_limits(budget: Budget) -> Iterator[Notice]:
    for limit in budget.passed:
        if limit not in budget.limits:
            continue  # It has since been changed or removed.
        value = describe(limit, limit.value)
        yield Notice("limit_passed", f"{limit.name} ({value}) was reached, and on_exceed is warn.")


def about_models(state: State) -> Iterator[Notice]:
    priced_as = _priced_as(state.ledger)
    for (model, identity), served in served_models(state.ledger).items():
        if len(served) > 1:
            yield Notice(
                "served_model_changed",
                f'The model served for "{model}" changed: {", then ".join(served)}. '
                "Results before and after may not be comparable.",
            )
        named = priced_as.get((model, identity))
        if named is None:
            continue
        others = [name for name in served if not same_model(name, named)]
        if others:
            yield Notice(
                "priced_as_mismatch",
                f'Work priced as "{model}" ({named}) says that it ran on {", ".join(others)}.',
            )


def _priced_as(ledger: Ledger) -> dict[tuple[str, str], str]:
    """For each command or job, by model and identity, the model that it is said to run on."""
    return {
        (endpoint.model, endpoint.identity): endpoint.name
        for endpoint in ledger.endpoints.values()
        if endpoint.paths and endpoint.name
    }
