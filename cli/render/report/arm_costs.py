"""The report's rows for what each arm cost and how long it took."""

from collections.abc import Iterator, Sequence
from decimal import Decimal

from ....projections.comparison.arm_ranking import RankedArm
from ....projections.formatting import counted
from ....projections.grades.arm_costs import ArmSummary
from .. import words

_NOT_KNOWN = "not known"


def cost_and_time_rows(arms: Sequence[ArmSummary]) -> Iterator[list[str]]:
    any_batched = any(arm.batched for arm in arms)
    if any(arm.cost_usd is not None or arm.unmetered for arm in arms):
        yield ["cost", "per case, pass", *map(_paid, arms)]
        if any_batched:
            yield ["", "at direct rates", *map(_at_direct_rates, arms)]
    if any_batched or any(arm.median_ms is not None for arm in arms):
        yield ["time", "median, p95", *map(_times, arms)]
    if any_batched:
        yield ["", "batched, so untimed", *(words.count(arm.batched) for arm in arms)]


def _paid(arm: ArmSummary) -> str:
    return _costs(arm, arm.cost_per_case_usd, arm.cost_per_pass_usd)


def _at_direct_rates(arm: ArmSummary) -> str:
    return _costs(arm, arm.compared_per_case, arm.compared_per_pass)


def _costs(arm: ArmSummary, per_case: Decimal | None, per_pass: Decimal | None) -> str:
    text = words.arm_cost(arm, per_case)
    if text == words.NOT_MEASURED:
        return text
    return f"{text}, {words.cost(per_pass)}"


def time(ms: float | None, batched: int) -> str:
    return _NOT_KNOWN if batched and ms is None else words.milliseconds(ms)


def batch_note(arms: Sequence[ArmSummary | RankedArm]) -> str:
    """For a table that has no rows of its own for batches. Empty if there were none."""
    batched = sum(arm.batched for arm in arms)
    if not batched:
        return ""
    return (
        f"Batches made {counted(batched, 'answer')}. Costs here are at direct rates, so that arms "
        "can be compared. Times leave those answers out."
    )


def _times(arm: ArmSummary) -> str:
    if arm.batched and arm.median_ms is None:
        return _NOT_KNOWN
    return f"{words.milliseconds(arm.median_ms)}, {words.milliseconds(arm.p95_ms)}"
