"""What one launch of the meter did, and what the user should know of it."""

from collections.abc import Iterator

from msgspec import Struct

from ...projections.folds.state import State
from ...projections.formatting import Notice, counted
from ...projections.views.last_run import LastRun, about_last_run, last_run
from ...projections.views.shared_budget import BudgetStatus
from .booking import Booking, Tally, Wording

_MOST_REFUSALS_SHOWN = 5


class Summary(Struct, frozen=True):
    exit_code: int
    """The program's."""
    was_refused: bool
    """Some call was refused for a limit, or for being offline."""
    spent: LastRun
    tally: Tally
    wording: Wording
    warnings: list[Notice]
    shared: BudgetStatus | None = None


def summary_of(state: State, booking: Booking, wrong_keys: int, exit_code: int) -> Summary:
    tally = booking.tally
    wording = booking.terms.wording
    warnings = [*about_calls(tally, wording), *about_last_run(state)]
    if tally.unsent:
        message = f"{counted(tally.unsent, 'call')} could not be sent: {tally.why_unsent}"
        warnings.append(Notice("unsent", message))
    if wrong_keys:
        warnings.append(about_wrong_keys(wrong_keys))
    elif not tally.arrived:
        message = (
            "No call arrived, so whatever the program spent was not measured. The meter cannot see "
            "other providers, or a program that sets its own address and key."
        )
        warnings.append(Notice("no_calls", message))
    return Summary(exit_code, tally.was_short_of_money, last_run(state), tally, wording, warnings)


def about_wrong_keys(count: int) -> Notice:
    message = (
        f"{counted(count, 'request')} came without the key that the meter gave the program, "
        "and went no further."
    )
    return Notice("wrong_key", message)


def about_calls(tally: Tally, wording: Wording) -> Iterator[Notice]:
    for message, count in list(tally.refusals.items())[:_MOST_REFUSALS_SHOWN]:
        yield Notice("refused", f"Refused {counted(count, 'call')}: {message}")
    cap = wording.max_tokens
    if tally.cut_off_by_our_cap:
        replies = f"the reply to {counted(tally.cut_off_by_our_cap, 'call')}"
        yield Notice("cut_off", f"The meter's output cap cut off {replies}. Raise it with {cap}.")
    if tally.rejected_for_our_cap:
        calls = counted(tally.rejected_for_our_cap, "call")
        message = (
            f"The provider rejected the meter's output cap in {calls}. Set another with {cap}."
        )
        yield Notice("cap_rejected", message)
    if tally.rejected_for_usage:
        message = (
            "The provider rejected stream_options, by which the meter asks for a stream's usage. "
            "Later streams went without it, so their cost may be unknown."
        )
        yield Notice("usage_rejected", message)
    if tally.replayed_redacted:
        calls = counted(tally.replayed_redacted, "replayed call")
        yield Notice("redacted", f"A secret had been removed from the saved reply to {calls}.")
