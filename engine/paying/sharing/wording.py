"""What a run says when its budget has no room."""

from ....journal.money import dollars
from ....projections.formatting import counted
from ....projections.views.shared_budget import BudgetStatus
from ...queries.shell import command_line


def amount_of(status: BudgetStatus) -> str:
    amount = dollars(status.limit_usd)
    return f"{amount} for {status.period}" if status.period else amount


def about_crashed_runs(status: BudgetStatus) -> str:
    """Empty if they hold nothing in this period."""
    if not status.used.crashed_usd:
        return ""
    settle = command_line(["evalledger", "settle", status.budget])
    return (
        f"{dollars(status.used.crashed_usd)} is held by {counted(len(status.crashed), 'run')} "
        f"that crashed: `{settle}` frees what was not spent."
    )


def no_room(status: BudgetStatus, what: str, usd: int) -> str:
    used = status.used
    sentences = [
        f"the shared budget {status.budget} is {amount_of(status)}, and {dollars(used.total_usd)} "
        f"is used or held; {what} needs room for {dollars(usd)}.",
        about_crashed_runs(status),
    ]
    if used.awaited_usd:
        sentences.append(
            f"{dollars(used.awaited_usd)} is held until batches or jobs are collected."
        )
    if used.unknown_usd:
        sentences.append(
            f"{dollars(used.unknown_usd)} is of unknown cost, which reconcile settles."
        )
    wait = f", or wait for the next {status.per}" if status.per else ""
    sentences.append(f"For more, raise budget.usd in that file{wait}.")
    return " ".join(filter(None, sentences))
