"""pass@k and pass^k: how often any of k tries at a case passes, and how often all of them do.

Each case gets a chance from its graded repeats, and those are averaged as pass rates are. A case
with fewer than k graded repeats has no such chance, and is ungraded.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import product

from msgspec import Struct
from msgspec.structs import replace

from ...journal.design import FrozenArm
from ..formatting import Notice, counted
from ..grades.causes import is_failure
from ..grades.scores import Score
from ..grades.table import GradeTable, Rows
from ..stats.intervals import ALPHA, Interval, Sums, difference_interval, rate_interval
from ..stats.looks import Look
from ..stats.repeats import chance_all_pass, chance_any_passes
from .measures import CaseValues

_Chance = Callable[[int, int, int], float]


class PassChance(Struct, frozen=True):
    rate: float | None = None
    interval: Interval | None = None
    difference: float | None = None
    """From the baseline's, over the cases that are graded for both."""
    difference_interval: Interval | None = None


class PassK(Struct, frozen=True, kw_only=True):
    """Its counts are of cases, not of answers."""

    arm: str
    grader: str
    k: int
    graded: int
    skipped: int
    ungraded: int
    """Those with fewer than k graded repeats."""
    failed: int
    """Those of the ungraded in which a failure cost a repeat its grade."""
    pass_at: PassChance
    pass_all: PassChance


def pass_ks(table: GradeTable, ks: Sequence[int]) -> list[PassK]:
    found: list[PassK] = []
    for grader, k, arm in product(table.design.graders, ks, table.design.arms):
        rows = table.rows(arm, grader)
        baseline_rows = None
        if arm.name != table.design.baseline:
            baseline_rows = table.rows(table.baseline, grader)
        due = [row for row in rows if not row[0].skipped]
        short = [row for row in due if sum(cell.passed is not None for cell in row) < k]
        result = PassK(
            arm=arm.name,
            grader=grader.name,
            k=k,
            graded=len(due) - len(short),
            skipped=len(rows) - len(due),
            ungraded=len(short),
            failed=sum(any(is_failure(cell.cause) for cell in row) for row in short),
            pass_at=_estimate(table, arm, rows, baseline_rows, k, chance_any_passes),
            pass_all=_estimate(table, arm, rows, baseline_rows, k, chance_all_pass),
        )
        found.append(result)
    return found


def difference_confidence(arms: int) -> float:
    """Of each `difference_interval`, in an experiment of so many arms."""
    return 1 - Look(max(arms - 1, 1)).alpha


def _estimate(
    table: GradeTable,
    arm: FrozenArm,
    rows: Rows,
    baseline_rows: Rows | None,
    k: int,
    chance: _Chance,
) -> PassChance:
    ours = _case_chances(rows, k, chance)
    if not ours:
        return PassChance()
    sums = _sums(table, ours)
    found = PassChance(sums.mean, rate_interval(sums, table.alpha_for(ALPHA, arm)))

    theirs = _case_chances(baseline_rows or [], k, chance)
    differences = {case: ours[case] - theirs[case] for case in ours if case in theirs}
    if not differences:
        return found
    paired = _sums(table, differences)
    alpha = table.alpha_for(Look(len(table.challengers)).alpha, arm)
    interval = difference_interval(paired, alpha)
    return replace(found, difference=paired.mean, difference_interval=interval)


def _case_chances(rows: Rows, k: int, chance: _Chance) -> dict[int, float]:
    chances: dict[int, float] = {}
    for case, row in enumerate(rows):
        results = [cell.passed for cell in row if cell.passed is not None]
        if len(results) >= k:
            chances[case] = chance(sum(results), len(results), k)
    return chances


def _sums(table: GradeTable, by_case: Mapping[int, float]) -> Sums:
    return CaseValues(by_case, table.design.clusters).sums


def with_pass_k(score: Score, results: Sequence[PassK]) -> Score:
    own = [row for row in results if (row.arm, row.grader) == (score.arm, score.grader)]
    return replace(
        score,
        pass_at={str(row.k): row.pass_at.rate for row in own},
        pass_all={str(row.k): row.pass_all.rate for row in own},
    )


def about_too_few_repeats(results: Sequence[PassK]) -> Iterator[Notice]:
    """One warning does for all, since an arm's failures show under every grader and every k."""
    short = [row for row in results if row.failed]
    if not short:
        return
    worst = max(short, key=lambda row: (row.ungraded, row.k))
    message = (
        f'pass@{worst.k} and pass^{worst.k} of "{worst.arm}" under "{worst.grader}" leave out '
        f"{worst.ungraded:,} of {counted(worst.graded + worst.ungraded, 'case')} as ungraded, "
        f"for having fewer than {counted(worst.k, 'graded repeat')}."
    )
    if len(short) > 1:
        message += " Others leave out some too; each gives its own count."
    yield Notice("too_few_repeats", message)
