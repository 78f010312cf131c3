"""The panel's votes. Everything is from the arm's side: a win is the arm beating the baseline."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from ...journal.design import FrozenArm, FrozenPanel, joint_spec
from ...journal.units import Cause, Pair, Reading
from ..stats.distributions import ratio
from ..stats.kappa import reliability
from .rubrics import first_cause
from .scores import tally
from .table import GradeTable

Side = Literal["win", "loss", "tie", "both_bad"]


class SeatVote(Struct, frozen=True, gc=False):
    side: Side | None = None
    conflict: bool = False
    """Its two orders differed, which makes a tie."""


class PairResult(Struct, frozen=True):
    """One pair of answers before the panel."""

    case: int
    seats: list[SeatVote]
    side: Side | None = None
    cause: Cause | None = None
    pair: Pair | None = None
    longer: Side = "tie"
    """The side of the longer answer."""


class SeatResult(Struct, frozen=True, kw_only=True):
    model: str
    wins: int
    losses: int
    ties: int
    both_bad: int
    order_conflicts: int
    ungraded: int
    picked_first: int
    picked_second: int
    prefers_first: float | None
    """Of the readings that picked an answer, the share that picked the one shown first."""
    prefers_longer: float | None
    same_family: bool
    counted: bool


class PanelResult(Struct, frozen=True, kw_only=True):
    arm: str
    baseline: str
    planned: int
    graded: int
    skipped: int
    wins: int
    losses: int
    ties: int
    both_bad: int
    ungraded: int
    ungraded_by_cause: dict[str, int]
    short_of_votes: int
    """Graded pairs on which some seat gave no vote, so that the others decided."""
    missing_votes: dict[str, int]
    """The readings that those lack, by cause."""
    fleiss_kappa: float | None
    seats: list[SeatResult]


def side_of(reading: Reading) -> Side | None:
    if reading.winner == "A" or reading.winner == "B":
        return "win" if (reading.winner == "A") == reading.swapped else "loss"
    return reading.winner


def seat_vote(readings: Sequence[Reading]) -> SeatVote:
    sides: list[Side | None] = [side_of(reading) for reading in readings]
    if not sides or None in sides:
        return SeatVote()
    return SeatVote(sides[0]) if sides[0] == sides[1] else SeatVote("tie", conflict=True)


def majority(sides: Sequence[Side]) -> Side:
    side, votes = Counter(sides).most_common(1)[0]
    return side if 2 * votes > len(sides) else "tie"


class PanelComparison:
    """The panel on one arm against the baseline."""

    def __init__(self, grid: GradeTable, panel: FrozenPanel, arm: FrozenArm) -> None:
        self.grid, self.panel, self.arm = grid, panel, arm
        families = {arm.family, grid.baseline.family} - {None}
        self.same_family = [seat.family in families for seat in panel.seats]
        self.counted = [not (same and panel.exclude_same_family) for same in self.same_family]
        self.pairs = [
            self._bout(case, repeat)
            for case in range(len(grid.ids))
            if not (grid.skips(arm, case) or grid.skips(grid.baseline, case))
            for repeat in grid.repeats
        ]

    def _bout(self, case: int, repeat: int) -> PairResult:
        grid, silent = self.grid, [SeatVote()] * len(self.panel.seats)
        theirs, ours = grid.answer(grid.baseline, case, repeat), grid.answer(self.arm, case, repeat)
        spec = joint_spec(grid.baseline.spec, self.arm.spec, self.panel.spec)
        pair = grid.state.units.get(Pair, spec, grid.design.cases[case], repeat)
        if pair is None or theirs is None or ours is None:
            cause = first_cause(answer.cause for answer in (theirs, ours) if answer)
            return PairResult(case, silent, cause=cause or "pending")
        seats = [
            seat_vote([r for r in pair.readings if r.seat == seat]) for seat in range(len(silent))
        ]
        longer = (
            "tie"
            if ours.length == theirs.length
            else "win"
            if ours.length > theirs.length
            else "loss"
        )
        if sides := self.counted_sides(seats):
            return PairResult(case, seats, majority(sides), None, pair, longer)
        cause = first_cause(
            reading.cause for reading in pair.readings if self.counted[reading.seat]
        )
        return PairResult(case, seats, None, cause or "not_applicable", pair, longer)

    def counted_sides(self, seats: Sequence[SeatVote]) -> list[Side]:
        return [
            vote.side
            for vote, counts in zip(seats, self.counted, strict=True)
            if counts and vote.side
        ]

    def result(self) -> PanelResult:
        sides = Counter(bout.side for bout in self.pairs)
        planned = len(self.grid.ids) * len(self.grid.repeats)
        absent = [
            [
                reading.cause
                for reading in bout.pair.readings
                if reading.cause and self.counted[reading.seat]
            ]
            for bout in self.pairs
            if bout.pair and bout.side
        ]
        return PanelResult(
            arm=self.arm.name,
            baseline=self.grid.baseline.name,
            planned=planned,
            graded=len(self.pairs) - sides[None],
            skipped=planned - len(self.pairs),
            wins=sides["win"],
            losses=sides["loss"],
            ties=sides["tie"],
            both_bad=sides["both_bad"],
            ungraded=sides[None],
            ungraded_by_cause=tally(bout.cause for bout in self.pairs),
            short_of_votes=sum(map(bool, absent)),
            missing_votes=tally(cause for causes in absent for cause in causes),
            fleiss_kappa=reliability(
                self.counted_sides(bout.seats) for bout in self.pairs
            ).fleiss_kappa,
            seats=[self._seat_result(seat) for seat in range(len(self.panel.seats))],
        )

    def _seat_result(self, seat: int) -> SeatResult:
        sides = Counter(bout.seats[seat].side for bout in self.pairs)
        picks = [
            (reading, bout.longer)
            for bout in self.pairs
            for reading in (bout.pair.readings if bout.pair else ())
            if reading.seat == seat and reading.winner in ("A", "B")
        ]
        first = sum(reading.winner == "A" for reading, _ in picks)
        for_longer = [side_of(reading) == longer for reading, longer in picks if longer != "tie"]
        return SeatResult(
            model=self.panel.seats[seat].model,
            wins=sides["win"],
            losses=sides["loss"],
            ties=sides["tie"],
            both_bad=sides["both_bad"],
            order_conflicts=sum(bout.seats[seat].conflict for bout in self.pairs),
            ungraded=sides[None],
            picked_first=first,
            picked_second=len(picks) - first,
            prefers_first=ratio(first, len(picks)),
            prefers_longer=ratio(sum(for_longer), len(for_longer)),
            same_family=self.same_family[seat],
            counted=self.counted[seat],
        )


def panel_comparisons(grid: GradeTable) -> list[PanelComparison]:
    panel = grid.design.panel
    return [PanelComparison(grid, panel, arm) for arm in grid.challengers] if panel else []
