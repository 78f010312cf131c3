"""What one execution of a metered program means for the rest of the run."""

from typing import NoReturn

from ....projections.formatting import Notice
from ...diagnostics import log
from ...meter.summary import about_calls, about_wrong_keys
from ...paying.admission import Paused
from ...paying.paid_path import PaidPath
from ...paying.retries import MOST_FAILED_CALLS
from .execution import Execution

_SHOWN_ELSEWHERE = ("refused", "cut_off")
"""`show` has each refusal, and the report counts the replies that were cut off."""


class ArmWatch:
    def __init__(self, arm: str) -> None:
        self._arm = arm
        self._outages_in_a_row = 0
        self._warned_of: set[str] = set(_SHOWN_ELSEWHERE)

    def check(self, paid_path: PaidPath, execution: Execution) -> None:
        """Raises Paused if its result is to be thrown away."""
        self._warn(paid_path, execution)
        refusal = execution.booking.refusal
        if refusal and refusal.reason != "case_limit":
            raise Paused
        self._pause_if_others_would_fail(paid_path, execution)
        self._count_outage(paid_path, execution)

    def _warn(self, paid_path: PaidPath, execution: Execution) -> None:
        booking = execution.booking
        notices = list(about_calls(booking.tally, booking.terms.wording))
        if execution.wrong_keys:
            notices.append(about_wrong_keys(execution.wrong_keys))
        shortfall = paid_path.admission.shortfall
        if booking.refusal and shortfall and shortfall.limit.measure in ("usd", "tokens"):
            message = (
                "Most of a metered call's hold is its output cap. "
                f"To fit more under the limit, lower it with {booking.terms.wording.max_tokens}."
            )
            notices.append(Notice("large_holds", message))
        for notice in notices:
            if notice.code not in self._warned_of:
                self._warned_of.add(notice.code)
                log.warning(notice.message, code=notice.code, arm=self._arm)

    def _pause_if_others_would_fail(self, paid_path: PaidPath, execution: Execution) -> None:
        fault = execution.booking.fault
        if fault and fault.reason == "setup":
            _pause(paid_path, "config", f'a call of "{self._arm}" was refused: {fault.message}')
        is_import = execution.booking.terms.purpose.case is None
        if execution.wrong_keys and not execution.booking.tally.arrived and not is_import:
            reason = (
                f'while "{self._arm}" ran, a request came without the key that the meter gave. '
                "A program must take its key from the environment."
            )
            _pause(paid_path, "config", reason)
        # A program may try a model that it has no access to, and then go on with another.
        went_on = (is_import or execution.attempts) and not execution.returned.error
        for call in execution.failed_calls():
            kind = call.failure.kind
            if kind == "account" or (kind == "config" and not went_on):
                _pause(paid_path, kind, f'"{call.model}" cannot be used: {call.failure.message}')

    def _count_outage(self, paid_path: PaidPath, execution: Execution) -> None:
        outage = execution.outage()
        self._outages_in_a_row = self._outages_in_a_row + 1 if outage else 0
        if self._outages_in_a_row >= MOST_FAILED_CALLS:
            reason = f'{MOST_FAILED_CALLS} cases in a row of "{self._arm}" failed. {outage}'
            paid_path.admission.stop("provider", reason)


def _pause(paid_path: PaidPath, code: str, reason: str) -> NoReturn:
    paid_path.admission.stop(code, reason)
    raise Paused
