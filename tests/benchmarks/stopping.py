"""Simulates early stopping: the share of a file that it uses, and how often it decides otherwise.

Usage: uv run tests/benchmarks/stopping.py [RUNS]

Each run draws a file on which the arms differ on 30% of the cases. It is decided by the product's
`forecast` at each of its looks, and in full by its `by_interval`. Each figure is over RUNS (4,000)
seeded runs. `EXPECTED` has the figures of the separate simulation by which the rule was chosen, and
this exits with 1 if it is further from one of them than chance allows at 4,000 runs.
"""

import sys

import numpy as np

from evalledger.projections.comparison.decision import by_interval
from evalledger.projections.stats.intervals import ALPHA, Sums, difference_interval
from evalledger.projections.stats.looks import Look
from evalledger.projections.stats.stopping import forecast, looks_among

RUNS = int(sys.argv[1]) if len(sys.argv) > 1 else 4000
DISCORDANCE = 0.3
GAPS_AND_MARGINS = [(0, 0), (3, 0), (5, 0), (10, 0), (20, 0), (-3, 3), (0, 3), (5, 3)]
"""In points."""
EXPECTED = {
    200: [(84, 2.5), (86, 12), (88, 24), (85, 73), (44, 100), (91, 2.3), (90, 12), (90, 52)],
    1000: [(84, 2.5), (89, 39), (80, 83), (36, 100), (10, 100), (93, 2.8), (92, 41), (51, 100)],
    5000: [(84, 2.7), (63, 97), (31, 100), (8, 100), (2, 100), (91, 2.5), (64, 97), (13, 100)],
}
"""By the number of cases: the share used and the passes, in percent."""
ALLOWED_IN_SHARE = 2
ALLOWED_IN_PASSES = 2.5


def sums_of(wins, losses, cases):
    return Sums(
        clusters=cases,
        cases=cases,
        total=wins - losses,
        total_squared=wins + losses,
        total_times_size=wins - losses,
        size_squared=cases,
    )


def one_run(chance, cases, gap, margin):
    """The figures that `main` averages, in the order of its columns."""
    sizes = [*looks_among(cases), cases]
    odds = [(DISCORDANCE + gap) / 2, (DISCORDANCE - gap) / 2, 1 - DISCORDANCE]
    counts = chance.multinomial(np.diff(sizes, prepend=0), odds).cumsum(axis=0).tolist()
    *looks, whole = (
        sums_of(wins, losses, size) for (wins, losses, _), size in zip(counts, sizes, strict=True)
    )
    in_full = by_interval(whole, ALPHA, margin)
    seen, decision, interval = whole, in_full, difference_interval(whole)
    for sums in looks:
        found = forecast(sums, sums.cases / cases, cases - 1, Look())
        if settled := found.settled(margin):
            seen, decision, interval = sums, settled, found.interval
            break
    covered = interval[0] <= gap <= interval[1]
    return seen.cases / cases, decision == "pass", decision != in_full, covered, seen.mean - gap


def main():
    print("cases  gap  margin   used (expected)  passes (expected)  differs  covers   bias")
    misses = 0
    for cases, row in EXPECTED.items():
        for (gap, margin), (used_then, passes_then) in zip(GAPS_AND_MARGINS, row, strict=True):
            chance = np.random.default_rng([cases, gap + 100, margin])
            runs = [one_run(chance, cases, gap / 100, margin / 100) for _ in range(RUNS)]
            used, passes, differs, covers, bias = 100 * np.mean(runs, axis=0)
            is_off = abs(used - used_then) > ALLOWED_IN_SHARE
            is_off |= abs(passes - passes_then) > ALLOWED_IN_PASSES
            misses += is_off
            print(
                f"{cases:5} {gap:4} {margin:7} {used:6.1f} {used_then:10} {passes:7.1f} "
                f"{passes_then:10} {differs:8.2f} {covers:7.1f} {bias:+6.1f}",
                "OFF" if is_off else "",
            )
    print(f"{misses} settings are outside the allowances")
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main())
