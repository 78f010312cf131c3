"""An answer that a metered program has yet to give, and how much room its calls need."""

from msgspec import Struct
from msgspec.structs import replace

from ...journal.events import Purpose
from ...projections.folds.budget import NOTHING, Amount
from ...projections.folds.metered_cases import CaseSample, MeteredCases, Peaks
from ...projections.folds.observed_costs import ObservedCosts
from .planned_call import CALLS_OF_UNTRIED_PYTHON
from .trials import Trials


class PlannedCase(Struct, frozen=True):
    """It reads `history` each time, since the cases that end meanwhile teach it more."""

    purpose: Purpose
    program: str
    history: MeteredCases
    case_limit: int | None
    """What is left of its case's `max_usd`, which all the case's repeats share."""
    is_simulated: bool

    accepted = False
    may_ask_again = False

    @property
    def arm(self) -> str:
        return self.purpose.arm or ""

    @property
    def sample(self) -> CaseSample | None:
        return self.history.sample_for(self.arm, self.program)

    def awaits_trial(self, _: Trials) -> bool:
        return self.sample is None and self.arm not in self.history.first_holds

    def room(self, _: ObservedCosts) -> Amount:
        if self.sample:
            return self._room_for(self.sample.peaks)
        first_hold = self.history.first_holds.get(self.arm, NOTHING)
        return self._within_case_limit(sum([first_hold] * CALLS_OF_UNTRIED_PYTHON, NOTHING))

    def likely_hold_and_cost(self, _: ObservedCosts) -> tuple[Amount, Amount]:
        # What an earlier version bought must not bar it, since it may hold less, or only replay.
        sample = self.history.samples.get(self.program)
        if sample is None:
            return NOTHING, NOTHING  # Its first call will be told just what room it lacks.
        peaks = sample.bought_peaks
        return self._room_for(peaks), self._within_case_limit(peaks.cost)

    def _room_for(self, peaks: Peaks) -> Amount:
        return self._within_case_limit(peaks.cost + peaks.hold)

    def _within_case_limit(self, amount: Amount) -> Amount:
        if self.case_limit is None:
            return amount
        return replace(amount, usd=min(amount.usd, self.case_limit))
